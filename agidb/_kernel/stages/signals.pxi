# The signals that a score is made of. More of each is better, so every weight is positive.
#
# A signal that cannot apply to a cue is 0. Context counts only by what it adds to an episode's own
# words, so a lone note is neither favoured nor held back.

cdef struct Signals:
    # An episode's own words.
    float lanes_unweighted, lanes_loosely, lanes_by_salience, lanes_faintly
    float gist, gist_unweighted, terms, terms_by_breadth
    # The neighbouring turns.
    float window_lanes, window_lanes_by_breadth, window_terms, window_gist
    float replies, replies_to_a_match, continues_a_match, opens_a_session
    # A longer stretch of talk, since chat spreads a thought over many lines.
    float stretch_lanes, stretch_lanes_by_breadth, changes_the_subject, adds_to_a_list
    # The whole session.
    float session_lanes, session_lanes_by_breadth, session_lanes_for_one_answer, sessions_best
    # Length and form.
    float brevity, not_very_long, one_passage, names_something, ends_telling, not_of_the_listener
    float says_much, says_when, gives_a_number, speaks_of_self
    # Whom and when the cue names.
    float named_speaker, first_named_speaker, own_words, not_the_assistant
    float said_within, said_within_of_no_other_time, said_near, said_since, names_the_time
    float fact


SIGNALS = (  # the names of those fields, in their order
    "lanes, unweighted", "lanes, loosely", "lanes, by salience", "lanes, faintly",
    "gist", "gist, unweighted", "terms", "terms, by breadth",
    "window lanes", "window lanes, by breadth", "window terms", "window gist",
    "replies", "replies to a match", "continues a match", "opens a session",
    "stretch lanes", "stretch lanes, by breadth", "changes the subject", "adds to a list",
    "session lanes", "session lanes, by breadth", "session lanes, for one answer", "session's best",
    "brevity", "not very long", "one passage", "names something", "ends telling",
    "not of the listener", "says much", "says when", "gives a number", "speaks of self",
    "named speaker", "first named speaker", "own words", "not the assistant",
    "said within", "said within, of no other time", "said near", "said since", "names the time",
    "fact",
)

cdef enum:
    SIGNAL_COUNT = 44
    LEADERS = 12  # the good matches that an item of a list is compared with

cdef float FAINT = 0.25  # the lane similarity of words of one field, as "Mexico" and "country"
cdef float LONG_EPISODE = logf(45)
cdef double NARROW_PERIOD = 40 * DAY, FADING = 20 * DAY
# People tell of a day's events for some days after it.
cdef double BEFORE = DAY, AFTER = 7 * DAY

TOLD_BEFORE, TOLD_AFTER = int(BEFORE), int(AFTER)


cdef set inapplicable(Query query):
    """Return the names of the signals that this cue gives no meaning to."""
    applies = {
        "adds to a list": query.asks_several,
        "says much": query.asks_summary,
        "says when": query.asks_time,
        "gives a number": query.asks_number,
        "speaks of self": query.named.count or query.own.count,
        "named speaker": query.named.count,
        "first named speaker": query.first_named.count,
        "own words": query.own.count,
        "not the assistant": query.assistant.count,
        "fact": query.fact_count,
    } | dict.fromkeys(SIGNALS[SIGNALS.index("said within"):SIGNALS.index("fact")], query.has_period)
    return {name for name in applies if not applies[name]}


cdef int compute_signals(
    Measured measured, const Echoes *echoes, Finalist *finalists, size_t count, Arena *arena
) except -1 nogil:
    """Fill in the finalists. What must outlive `measured` is allocated from `arena`."""
    cdef size_t i, lane_count = measured.query.lane_count, term_count = measured.query.term_count
    cdef size_t width = 2 * lane_count + term_count
    cdef float *kept = <float *>allocate(arena, count * width, sizeof(float))
    cdef float *scratch = <float *>allocate(&measured.arena, measured.width, sizeof(float))
    cdef SlotList questions = SlotList(<uint32_t *>echoes.questions, echoes.count)
    cdef Finalist *one
    cdef Episode *own
    for i in range(count):  # before replies gain from echoes: an exact match needs its own words
        one, own = &finalists[i], measured.episode(finalists[i].first)
        one.lanes = kept + i * width
        one.window_lanes, one.impacts = one.lanes + lane_count, one.lanes + 2 * lane_count
        memcpy(one.impacts, own.whole + measured.first_term, term_count * sizeof(float))
        one.is_exact = measured.query.is_look_up and has_every_term(one, term_count)
    pass_on(measured, echoes)
    for i in range(count):
        one, own = &finalists[i], measured.episode(finalists[i].first)
        one.row, one.slot, one.rough = own.row, own.slot, own.best[ROUGH]
        one.is_echo = holds(&questions, one.first)
        memcpy(one.lanes, own.whole + FIRST_LANE, lane_count * sizeof(float))
        of_own_words(measured, own, &one.signals)
        of_neighbours(measured, own, one, scratch)
        of_speaker_and_time(measured.query, own, &one.signals)
        of_form(measured.query, own, &one.signals)
    of_sessions(measured, finalists, count)
    of_facts(measured.query, finalists, count)
    if measured.query.asks_several:
        of_lists(measured, finalists, count)
    return 0


cdef inline bint has_every_term(const Finalist *one, size_t term_count) noexcept nogil:
    cdef size_t term
    for term in range(term_count):
        if not one.impacts[term]:
            return False
    return True


cdef void of_own_words(Measured measured, const Episode *own, Signals *found) noexcept nogil:
    cdef size_t lane
    cdef float loose
    for lane in range(measured.query.lane_count):
        loose = min(own.whole[FIRST_LANE + lane], LOOSE)
        found.lanes_unweighted += own.best[FIRST_LANE + lane]
        found.lanes_loosely += measured.query.lane_weights[lane] * loose
        found.lanes_by_salience += measured.query.lane_saliences[lane] * loose
        found.lanes_faintly += measured.query.lane_weights[lane] * min(loose, FAINT)
    found.lanes_unweighted /= measured.query.lane_count
    found.gist = own.best[GIST]
    found.gist_unweighted = measured.query.similarity(
        &measured.query.plain_prefix[0], measured.store.prefix(own.slot)
    )
    found.terms = measured.by_terms(own.best)
    found.terms_by_breadth = found.terms * measured.query.breadth


cdef int of_neighbours(
    Measured measured, const Episode *own, Finalist *one, float *most
) except -1 nogil:
    """Set the signals from the turns around a finalist. `most` is room for one match."""
    cdef Signals *found = &one.signals
    cdef const Episode *before[HOPS]
    cdef size_t hop, lane
    cdef float likeness, most_alike = -INFINITY
    memcpy(most, own.whole, measured.width * sizeof(float))
    for hop in range(<size_t>HOPS):
        # An episode stands in for a neighbour that it lacks, so that context adds nothing there.
        before[hop], likeness = own, 0
        if hop < one.before_count:
            before[hop] = measured.episode(one.before[hop])
            likeness = measured.query.similarity(
                measured.store.prefix(own.slot), measured.store.prefix(before[hop].slot)
            )
        most_alike = max(most_alike, likeness)
        measured.raise_to(most, before[hop].whole)
        if hop < one.after_count:
            measured.raise_to(most, measured.episode(one.after[hop]).whole)
    memcpy(one.window_lanes, most + FIRST_LANE, measured.query.lane_count * sizeof(float))
    found.window_lanes = measured.by_lanes(most)
    found.window_lanes_by_breadth = found.window_lanes * measured.query.breadth
    found.window_terms, found.window_gist = measured.by_terms(most), most[GIST]
    found.changes_the_subject = -most_alike
    found.opens_a_session = one.after_count and not one.before_count
    if one.before_count and before[0].traits & ASKS:
        found.replies = before[0].row.speaker != own.row.speaker or not own.row.speaker
    found.replies_to_a_match = found.replies * max(before[0].best[ROUGH] - own.best[ROUGH], 0)
    for lane in range(measured.query.lane_count):
        found.continues_a_match += measured.query.lane_weights[lane] * max(
            before[1].whole[FIRST_LANE + lane] - own.whole[FIRST_LANE + lane], 0
        )

    for hop in range(HOPS, one.before_count):
        raise_if_measured(measured, most, one.before[hop])
    for hop in range(HOPS, one.after_count):
        raise_if_measured(measured, most, one.after[hop])
    found.stretch_lanes = measured.by_lanes(most)
    found.stretch_lanes_by_breadth = found.stretch_lanes * measured.query.breadth
    return 0


cdef inline void raise_if_measured(Measured measured, float *most, uint32_t first) noexcept nogil:
    """Count a farther turn only if it has been measured: the others are poor matches."""
    cdef const Episode *other = measured.find(first)
    if other != NULL:
        measured.raise_to(most, other.whole)


cdef int of_sessions(Measured measured, Finalist *finalists, size_t count) except -1 nogil:
    cdef Numbering *sessions = numbering(&measured.arena, count)
    cdef size_t i, width = measured.width
    cdef uint32_t place
    cdef Signals *found
    for i in range(count):
        number(sessions, session_key(&finalists[i].row))
    cdef float *most = <float *>allocate(&measured.arena, sessions.count * width, sizeof(float))
    for i in range(sessions.count * width):
        most[i] = -INFINITY
    for i in range(measured.firsts.count):
        place = cell_of(sessions, session_key(&measured.episodes[i].row))[0]
        if place != UINT32_MAX:
            measured.raise_to(most + place * width, measured.episodes[i].whole)
    for i in range(count):
        found, place = &finalists[i].signals, number(sessions, session_key(&finalists[i].row))
        found.session_lanes = measured.by_lanes(most + place * width)
        found.session_lanes_by_breadth = found.session_lanes * measured.query.breadth
        found.session_lanes_for_one_answer = found.session_lanes * (not measured.query.asks_several)
        found.sessions_best = most[place * width + ROUGH]
    return 0


cdef inline uint32_t session_key(const Row *row) noexcept nogil:
    """An episode without a session is in one of its own."""
    return row.session if row.session else ~row.first


cdef int of_lists(Measured measured, Finalist *finalists, size_t count) except -1 nogil:
    """Hold against each finalist its likeness to the good matches that were said before it."""
    cdef uint64_t *order = <uint64_t *>allocate(&measured.arena, count, sizeof(uint64_t))
    cdef const Finalist *leader
    cdef size_t i, place
    cdef float likeness, most_alike
    for i in range(count):
        order[i] = ranked(descending(finalists[i].rough), i)
    sort_by_rank(&measured.arena, order, count)
    for i in range(count):
        most_alike = -INFINITY
        for place in range(min(count, <size_t>LEADERS)):
            leader, likeness = &finalists[<uint32_t>order[place]], 0
            if leader.row.at < finalists[i].row.at:
                likeness = measured.query.similarity(
                    measured.store.prefix(leader.slot), measured.store.prefix(finalists[i].slot)
                )
            most_alike = max(most_alike, likeness)
        finalists[i].signals.adds_to_a_list = -most_alike
    return 0


cdef void of_form(Query query, const Episode *own, Signals *found) noexcept nogil:
    """Long episodes get more chances to match, and statements answer more than questions do."""
    found.brevity, found.not_very_long = -own.length, min(LONG_EPISODE - own.length, 0)
    found.one_passage = own.row.passages == 1
    found.names_something = own.traits & HAS_NAME != 0
    found.ends_telling = own.traits & ENDS_ASKING == 0
    found.not_of_the_listener = own.traits & (OF_SELF | OF_LISTENER) != OF_LISTENER
    found.says_much = query.asks_summary * own.length
    found.says_when = query.asks_time and own.traits & NAMES_TIME != 0
    found.gives_a_number = query.asks_number and own.traits & HAS_NUMBER != 0
    if own.traits & OF_SELF:
        found.speaks_of_self = found.named_speaker if query.named.count else found.own_words


cdef void of_speaker_and_time(Query query, const Episode *own, Signals *found) noexcept nogil:
    cdef double at = own.row.at
    cdef float strength = period_strength(query)
    found.named_speaker = holds(query.named, own.row.speaker)
    found.first_named_speaker = holds(query.first_named, own.row.speaker)
    found.own_words = holds(query.own, own.row.speaker)
    found.not_the_assistant = -holds(query.assistant, own.row.speaker)
    if query.has_period:
        found.said_within = strength * (query.start <= at < query.end)
        found.said_within_of_no_other_time = found.said_within * (own.row.traits & NAMES_TIME == 0)
        found.said_near = said_near(query, own.row.at)
        found.said_since = strength * (at >= query.start) * exp(min(query.end - at, 0) / FADING)
        found.names_the_time = strength * own.names_the_time


cdef inline float period_strength(Query query) noexcept nogil:
    return 1 if query.end - query.start < NARROW_PERIOD else 0.5


cdef inline float said_near(Query query, int64_t at) noexcept nogil:
    return period_strength(query) * (query.start - BEFORE <= at < query.end + AFTER)


cdef void of_facts(Query query, Finalist *finalists, size_t count) noexcept nogil:
    """Mark the finalists that hold a fact. Both lists ascend."""
    cdef size_t i, at = 0
    for i in range(count):
        if at < query.fact_count and query.facts[at].first == finalists[i].first:
            finalists[i].signals.fact = query.facts[at].fit
            finalists[i].is_exact |= query.facts[at].is_exact
            at += 1
