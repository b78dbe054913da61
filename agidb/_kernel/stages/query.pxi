# What a recall asks, in the form that the stages read.

cdef enum:
    # The traits of a passage, as `agidb._encode.traits` stores them.
    ASKS = 1
    ENDS_ASKING = 2
    OF_SELF = 4
    OF_LISTENER = 8
    NAMES_TIME = 16
    HAS_NUMBER = 32
    HAS_NAME = 64

cdef double DAY = 86_400e6  # in microseconds
cdef float LOOSE = 0.45  # about the lane similarity of a near synonym

LOOSE_MATCH = round(LOOSE, 2)


cdef struct Fact:
    uint32_t first  # the slot of an episode with a claim that fits the question
    float fit
    bint is_exact


@cython.final
cdef class Query:
    """A cue, where to search for it, and what the tables know of it."""

    cdef Arena arena
    cdef const Backend *backend

    cdef size_t lane_count, term_count
    cdef const uint8_t[:, ::1] lanes
    cdef const uint8_t[::1] prefix, plain_prefix
    cdef const float[::1] lane_weights, lane_rarities, lane_saliences, term_weights
    cdef bint is_name[LANES]
    cdef bint is_light[LANES]
    cdef bint is_unseen[LANES]
    cdef Postings postings
    cdef float breadth  # grows with the cue's length, since a mean of more words varies less

    cdef bint asks_time, asks_number, asks_several, asks_summary, asks_question, ends_asking
    # The speakers that each signal looks for.
    cdef SlotList *named
    cdef SlotList *first_named
    cdef SlotList *own
    cdef SlotList *assistant
    cdef bint has_period
    cdef double start, end

    cdef Py_ssize_t asked_lane
    cdef double unseen_share, corrected_share
    cdef bint names_the_unknown, is_look_up, lacks_its_code, is_never_stated

    cdef Scope matches, context
    cdef Scope then, theirs  # of the period and of the speakers that the cue names, or None
    cdef size_t passages, k, depth
    cdef bint trusts_terms  # whether the scan can be spared, if the index finds enough
    cdef SlotList *mentioning
    cdef Fact *facts
    cdef size_t fact_count

    def __init__(
        self, cue, *, Scope matches not None, Scope context not None, Scope then, Scope theirs,
        size_t passages, size_t k, size_t depth, bint trusts_terms, mentioning, facts,
        bint is_never_stated, bint is_look_up, bint lacks_its_code,
    ):
        self.backend = active()
        self.read_words(cue)
        self.read_intent(cue)
        self.matches, self.context, self.then, self.theirs = matches, context, then, theirs
        self.passages, self.k, self.depth, self.trusts_terms = passages, k, depth, trusts_terms
        self.is_never_stated, self.is_look_up = is_never_stated, is_look_up
        self.lacks_its_code = lacks_its_code
        self.mentioning = self.copied(mentioning)
        self.facts = <Fact *>allocate(&self.arena, len(facts), sizeof(Fact))
        for first, fit, is_exact in facts:
            self.facts[self.fact_count] = Fact(first, fit, is_exact)
            self.fact_count += 1

    def __dealloc__(self):
        release(&self.arena)

    cdef int read_words(self, cue) except -1:
        cdef size_t lane
        self.lanes, self.prefix, self.plain_prefix = cue.lanes, cue.prefix, cue.plain_prefix
        self.lane_weights, self.lane_rarities = cue.lane_weights, cue.lane_rarities
        self.lane_saliences = cue.lane_saliences
        self.postings, self.term_weights = <Postings?>cue.postings, cue.term_weights
        self.lane_count, self.term_count = self.lanes.shape[0], self.term_weights.shape[0]
        if not (
            0 < self.lane_count <= LANES
            and self.lanes.shape[1] == LANE_BYTES
            and self.prefix.shape[0] == self.plain_prefix.shape[0] == PREFIX_BYTES
            and self.lanes.shape[0] == self.lane_weights.shape[0]
            and self.lanes.shape[0] == self.lane_rarities.shape[0] == self.lane_saliences.shape[0]
            and self.term_count == self.postings.count
        ):
            raise ValueError("a cue has two prefixes, 1 to 32 lanes, and a weight for each word")
        for lane in range(self.lane_count):
            self.is_name[lane] = cue.lane_is_name[lane]
            self.is_light[lane] = cue.lane_is_light[lane]
            self.is_unseen[lane] = cue.lane_is_unseen[lane]
        self.breadth = sqrt(self.lane_count) - 1
        self.asked_lane = -1 if cue.asked_lane is None else range(self.lane_count)[cue.asked_lane]
        self.unseen_share, self.names_the_unknown = cue.unseen_share, cue.names_the_unknown
        self.corrected_share = min(<double>len(cue.corrections) / self.lane_count, 1)
        return 0

    cdef int read_intent(self, cue) except -1:
        asks, speakers = cue.asks, cue.speakers
        self.asks_time, self.asks_number, self.asks_question = asks.time, asks.number, asks.question
        self.asks_several, self.asks_summary = asks.several, asks.summary
        self.ends_asking = cue.text.endswith("?")
        of_the_assistant = asks.advice or asks.summary
        self.named = self.copied(speakers.named or (speakers.assistant if asks.advice else ()))
        self.first_named = self.copied(speakers.named[:1] if len(speakers.named) > 1 else ())
        self.own = self.copied(() if of_the_assistant else speakers.own)
        self.assistant = self.copied(() if of_the_assistant else speakers.assistant)
        self.has_period = cue.period is not None
        if self.has_period:
            self.start, self.end = cue.period
        return 0

    cdef SlotList *copied(self, numbers) except NULL:
        cdef SlotList *copy = slot_list(&self.arena, len(numbers))
        for one in numbers:
            append(copy, one)
        return copy

    cdef inline float similarity(self, const uint8_t *prefix, const uint8_t *other) noexcept nogil:
        """Return 1 for two prefixes with the same bits, and 0 at chance."""
        cdef uint32_t distance
        self.backend.prefix_distances(prefix, other, 1, &distance)
        return 1 - <float>distance / (4 * PREFIX_BYTES)


cdef inline bint holds(SlotList *numbers, uint32_t one) noexcept nogil:
    cdef size_t i
    for i in range(numbers.count):
        if numbers.slots[i] == one:
            return True
    return False


cdef inline float dot(const float *weights, const float *values, size_t count) noexcept nogil:
    cdef float total = 0
    cdef size_t i
    for i in range(count):
        total += weights[i] * values[i]
    return total
