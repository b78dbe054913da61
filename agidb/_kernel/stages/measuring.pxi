# Matching passages against the cue, and reducing them to their episodes.
#
# A match is a vector of floats: the gist, a rough score, the similarity of each of the cue's
# lanes, and the impact of each of its terms.

cdef enum:
    GIST = 0
    ROUGH = 1
    FIRST_LANE = 2

# Rough weights, for choosing passages and finalists before the fitted ones can be applied.
cdef float ROUGH_LANES = 10, ROUGH_GIST = 3.5, ROUGH_TERMS = 4


cdef struct Episode:
    Row row  # of its best passage, which is at `slot`
    uint32_t slot
    float *best  # the match of that passage
    float *whole  # the same, but with each lane's and each term's best in any of its passages
    float length  # the logarithm of its content words
    uint8_t traits  # of any of its passages
    bint names_the_time


@cython.final
cdef class Measured:
    """The episodes that one recall has matched so far. It also owns the stages' scratch memory."""

    cdef Arena arena
    cdef Slots store
    cdef Query query
    cdef list owners  # of the details that were read
    cdef size_t first_term, width  # of a match
    cdef Numbering *passages
    cdef Numbering *firsts
    cdef Episode *episodes  # in the order of `firsts`

    def __init__(self, Slots store, Query query):
        self.store, self.query, self.owners = store, query, []
        self.first_term = FIRST_LANE + query.lane_count
        self.width = self.first_term + query.term_count
        self.passages, self.firsts = numbering(&self.arena, 0), numbering(&self.arena, 0)

    def __dealloc__(self):
        release(&self.arena)

    cdef inline Episode *find(self, uint32_t first) noexcept nogil:
        cdef uint32_t place = cell_of(self.firsts, first)[0]
        return NULL if place == UINT32_MAX else &self.episodes[place]

    cdef inline Episode *episode(self, uint32_t first) except NULL nogil:
        """Return an episode that was added. Only a damaged row can make one go missing."""
        cdef Episode *found = self.find(first)
        if found == NULL:
            with gil:
                raise SlotError(f"slot {first} is not the first of an episode")
        return found

    cdef int mark_mentioning(self) except -1 nogil:
        cdef size_t i
        for i in range(self.query.mentioning.count):
            self.episode(self.query.mentioning.slots[i]).names_the_time = True
        return 0

    cdef int add(self, SlotList *slots) except -1 nogil:
        """Match the ascending passages that are new. Pointers to episodes do not outlive this."""
        cdef SlotList *new = slot_list(&self.arena, slots.count)
        cdef size_t i
        self.store.require(slots.slots, slots.count)
        self.reserve(slots.count)
        for i in range(slots.count):
            if not has(self.passages, slots.slots[i]):
                number(self.passages, slots.slots[i])
                append(new, slots.slots[i])
        cdef size_t size = self.width * sizeof(float)
        cdef float *matches = <float *>allocate(&self.arena, 2 * new.count, size)
        cdef float *spare = matches + new.count * self.width
        memset(matches, 0, new.count * size)
        self.query.postings.fill_impacts(new, matches + self.first_term, self.width)
        self.match_signatures(new, matches)
        for i in range(new.count):
            self.reduce(new.slots[i], matches + i * self.width, spare + i * self.width)
        return 0

    cdef int reserve(self, size_t more) except -1 nogil:
        cdef Episode *episodes = <Episode *>allocate(
            &self.arena, self.firsts.count + more, sizeof(Episode)
        )
        if self.firsts.count:
            memcpy(episodes, self.episodes, self.firsts.count * sizeof(Episode))
        self.episodes = episodes
        self.firsts = enlarged(&self.arena, self.firsts, more)
        self.passages = enlarged(&self.arena, self.passages, more)
        return 0

    cdef int match_signatures(self, SlotList *slots, float *matches) except -1 nogil:
        cdef const uint8_t **details = <const uint8_t **>allocate(
            &self.arena, slots.count, sizeof(void *)
        )
        cdef uint32_t distances[LANES]
        cdef size_t i, lane, lane_count = self.query.lane_count
        cdef uint32_t slot
        cdef float *match
        self.store.find_details(slots.slots, slots.count, details, self.owners)
        for i in range(slots.count):
            # Slots lie far apart, so each would otherwise wait for memory.
            if i + 12 < slots.count:
                prefetch(self.store.row(slots.slots[i + 12]))
            if i + 4 < slots.count:
                slot = slots.slots[i + 4]
                prefetch(self.store.prefix(slot))
                prefetch(self.store.prefix(slot) + 64)
                for lane in range(0, used_lanes(self.store.row(slot)), 2):
                    prefetch(details[i + 4] + lane * LANE_BYTES)
            slot, match = slots.slots[i], matches + i * self.width
            self.query.backend.nearest_lanes(
                &self.query.lanes[0, 0], lane_count, details[i], used_lanes(self.store.row(slot)),
                distances,
            )
            for lane in range(lane_count):
                match[FIRST_LANE + lane] = 1 - <float>distances[lane] / (4 * LANE_BYTES)
            match[GIST] = self.query.similarity(&self.query.prefix[0], self.store.prefix(slot))
            match[ROUGH] = (
                ROUGH_LANES * self.by_lanes(match)
                + ROUGH_GIST * match[GIST]
                + ROUGH_TERMS * self.by_terms(match)
            )
        return 0

    cdef void reduce(self, uint32_t slot, float *match, float *spare) noexcept nogil:
        """Merge a passage into its episode. Of two that match alike, the earlier is the best."""
        cdef Row row = self.store.row(slot)[0]
        cdef size_t known = self.firsts.count
        cdef Episode *episode = &self.episodes[number(self.firsts, row.first)]
        if self.firsts.count > known:
            memcpy(spare, match, self.width * sizeof(float))
            episode.row, episode.slot, episode.best, episode.whole = row, slot, match, spare
            episode.length, episode.traits = logf(1 + row.length), row.traits
            episode.names_the_time = False
            return
        episode.traits |= row.traits
        self.raise_to(episode.whole, match)
        if match[ROUGH] > episode.best[ROUGH] or (
            match[ROUGH] == episode.best[ROUGH] and slot < episode.slot
        ):
            episode.row, episode.slot, episode.best = row, slot, match
        episode.whole[GIST] = episode.best[GIST]

    cdef inline void raise_to(self, float *match, const float *other) noexcept nogil:
        cdef size_t i
        for i in range(self.width):
            match[i] = max(match[i], other[i])

    cdef inline float by_lanes(self, const float *match) noexcept nogil:
        return dot(&self.query.lane_weights[0], match + FIRST_LANE, self.query.lane_count)

    cdef inline float by_terms(self, const float *match) noexcept nogil:
        return dot(&self.query.term_weights[0], match + self.first_term, self.query.term_count)


cdef Numbering *enlarged(Arena *arena, Numbering *old, size_t more) except NULL nogil:
    cdef Numbering *new = numbering(arena, old.count + more)
    cdef size_t i
    for i in range(old.count):
        number(new, old.keys[i])
    return new
