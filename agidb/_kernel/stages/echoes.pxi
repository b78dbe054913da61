# Stored questions that only ask what the cue asks, and the replies that they got.
#
# Such an echo matches better than any answer can, so it passes its match on to its reply.

cdef enum:
    MAX_ECHOES = 32
    MAX_BURST = 3  # turns from a question to its reply, since the asker may go on

cdef float MIN_COVER = 0.5  # of the cue
cdef double MAX_WAIT = DAY / 24  # for a reply outside any session
# A reply may be "no idea", so a plain statement should still win.
cdef float PASSED_ON = 0.8, TERMS_PASSED_ON = 0.5


cdef struct Echoes:
    uint32_t questions[MAX_ECHOES]  # first slots
    uint32_t replies[MAX_ECHOES]  # UINT32_MAX for none
    size_t count


cdef int find_echoes(Measured measured, only_ask, Echoes *echoes) except -1 nogil:
    cdef Episode *suspects[MAX_ECHOES]
    cdef size_t i, count = 0, total = measured.firsts.count
    cdef uint64_t *order = <uint64_t *>allocate(&measured.arena, total, sizeof(uint64_t))
    echoes.count = 0
    if measured.query.asks_question:
        return 0
    for i in range(total):
        order[i] = ranked(descending(measured.episodes[i].best[ROUGH]), i)
    sort_by_rank(&measured.arena, order, total)
    for i in range(min(total, <size_t>MAX_ECHOES)):
        suspects[count] = &measured.episodes[<uint32_t>order[i]]
        count += may_be_echo(measured.query, suspects[count])
    return keep_echoes(measured, only_ask, suspects, count, echoes) if count else 0


cdef int keep_echoes(
    Measured measured, only_ask, Episode **suspects, size_t count, Echoes *echoes
) except -1 with gil:
    cdef size_t i
    asking = only_ask([suspects[i].row.episode for i in range(count)])
    for i in range(count):
        if asking[i]:
            echoes.questions[echoes.count] = suspects[i].row.first
            echoes.replies[echoes.count] = reply_to(
                measured.store, &suspects[i].row, measured.query.context
            )
            echoes.count += 1
    return 0


cdef bint may_be_echo(Query query, const Episode *episode) noexcept nogil:
    """Return whether an episode holds most of the cue and little else, and may be a question."""
    cdef float cover = 0
    cdef size_t lane, matched = 0
    for lane in range(query.lane_count):
        if episode.best[FIRST_LANE + lane] >= LOOSE:
            cover += query.lane_weights[lane]
            matched += 1
    return (
        cover >= MIN_COVER
        and episode.row.length <= 2 * matched + 2
        and (episode.row.traits & ASKS != 0 or episode.row.speaker != 0 or query.ends_asking)
    )


cdef uint32_t reply_to(Slots store, const Row *question, Scope scope) except? 0 nogil:
    """Return the next turn of somebody else, or just the next where nobody is named."""
    cdef uint32_t later[MAX_BURST]
    cdef size_t i, following = <size_t>question.first + question.passages
    cdef const Row *row
    store.require(&question.first, 1)
    if question.session:
        for i in range(store.walk(question.first, True, MAX_BURST, scope, later)):
            if store.row(later[i]).speaker != question.speaker or not question.speaker:
                return later[i]
    elif following < store.count and store.shows(following, scope):
        # Only a change of speaker tells a reply from the next note.
        row = store.row(following)
        if not row.session and row.speaker and row.speaker != question.speaker:
            if 0 <= <double>row.at - question.at <= MAX_WAIT:
                return following
    return UINT32_MAX


cdef int pass_on(Measured measured, const Echoes *echoes) except -1 nogil:
    """Let each reply match nearly as well as its question, since it need not repeat its words."""
    cdef Episode *question
    cdef Episode *reply
    cdef size_t echo, i
    cdef float share
    for echo in range(echoes.count):
        question = measured.episode(echoes.questions[echo])
        reply = measured.find(echoes.replies[echo])
        for i in range(measured.width if reply != NULL else 0):
            share = PASSED_ON if i < measured.first_term else TERMS_PASSED_ON
            reply.best[i] = max(reply.best[i], share * question.best[i])
            reply.whole[i] = max(reply.whole[i], share * question.whole[i])
    return 0
