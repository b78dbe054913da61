# The second stage: choosing the finalists, and measuring the turns around them.

cdef enum:
    HOPS = 2  # to each side, in a finalist's window
    STRETCH_HOPS = 4
    SESSION_HOPS = 20  # around the few best, whose session lifts even its weak matches
    LEADING_PASSAGES = 3  # read of every episode, beside those of its passages that were gathered

cdef float ROUGH_BREVITY = 0.4, ROUGH_NAMED = 2, ROUGH_OWN = 1.2
cdef float ROUGH_SAID_NEAR = 4, ROUGH_NAMES_TIME = 2


cdef Finalist *choose_finalists(
    Measured measured, const Echoes *echoes, Arena *arena, size_t *count
) except NULL nogil:
    """Return the finalists in slot order, allocated from `arena`, with their windows measured."""
    cdef SlotList *firsts = finalist_slots(measured, echoes)
    cdef Finalist *finalists = <Finalist *>allocate(arena, firsts.count, sizeof(Finalist))
    cdef SlotList *passages = slot_list(
        &measured.arena, firsts.count * (1 + 2 * HOPS) * LEADING_PASSAGES
    )
    cdef Numbering *listed = numbering(&measured.arena, firsts.count * (1 + 2 * HOPS))
    cdef Finalist *one
    cdef size_t i, hop
    memset(finalists, 0, firsts.count * sizeof(Finalist))
    for i in range(firsts.count):
        prefetch_around(measured.store, firsts.slots[min(i + 4, firsts.count - 1)])
        one = &finalists[i]
        one.first = firsts.slots[i]
        one.before_count = measured.store.walk(
            one.first, False, STRETCH_HOPS, measured.query.context, one.before
        )
        one.after_count = measured.store.walk(
            one.first, True, STRETCH_HOPS, measured.query.context, one.after
        )
        list_leading(measured.store, one.first, listed, passages)
        for hop in range(min(one.before_count, <size_t>HOPS)):
            list_leading(measured.store, one.before[hop], listed, passages)
        for hop in range(min(one.after_count, <size_t>HOPS)):
            list_leading(measured.store, one.after[hop], listed, passages)
    sort_distinct(&measured.arena, passages)
    measured.add(passages)
    count[0] = firsts.count
    return finalists


cdef SlotList *finalist_slots(Measured measured, const Echoes *echoes) except NULL nogil:
    """Choose the roughly best, the very best's neighbours, fact holders, echoes and replies."""
    cdef SlotList *best = roughly_best(measured)
    cdef size_t near = min(measured.query.depth // 8, best.count)
    cdef size_t far = min(measured.query.depth // 60, best.count)
    cdef size_t others = 2 * (HOPS * near + SESSION_HOPS * far + MAX_ECHOES)
    cdef SlotList *chosen = slot_list(
        &measured.arena, best.count + others + measured.query.fact_count
    )
    cdef uint32_t around[2 * SESSION_HOPS]
    cdef size_t i, j, hops, reached
    measured.store.require(best.slots, best.count)
    for i in range(best.count):
        append(chosen, best.slots[i])
    for i in range(near):
        prefetch_around(measured.store, best.slots[min(i + 4, near - 1)])
        hops = SESSION_HOPS if i < far else HOPS
        reached = measured.store.walk(best.slots[i], False, hops, measured.query.context, around)
        reached += measured.store.walk(
            best.slots[i], True, hops, measured.query.context, around + reached
        )
        for j in range(reached):
            if measured.store.shows(around[j], measured.query.matches):
                append(chosen, around[j])
    for i in range(measured.query.fact_count):
        append(chosen, measured.query.facts[i].first)
    for i in range(echoes.count):
        append(chosen, echoes.questions[i])
        if echoes.replies[i] != UINT32_MAX:
            if measured.store.shows(echoes.replies[i], measured.query.matches):
                append(chosen, echoes.replies[i])
    sort_distinct(&measured.arena, chosen)
    return chosen


cdef SlotList *roughly_best(Measured measured) except NULL nogil:
    """Return the first slots of the best episodes so far, best first, with their repeats."""
    cdef size_t i, total = measured.firsts.count
    cdef size_t wanted = measured.query.depth * 2 // 5 + measured.query.k
    cdef uint64_t *order = <uint64_t *>allocate(&measured.arena, total, sizeof(uint64_t))
    cdef Numbering *digests = numbering(&measured.arena, total)
    cdef SlotList *best = slot_list(&measured.arena, total)
    cdef Episode *episode
    for i in range(total):
        order[i] = ranked(descending(steered(measured.query, &measured.episodes[i])), i)
    sort_by_rank(&measured.arena, order, total)
    for i in range(total):
        episode = &measured.episodes[<uint32_t>order[i]]
        if number(digests, episode.row.digest) < wanted:
            append(best, episode.row.first)
    return best


cdef inline float steered(Query query, const Episode *episode) noexcept nogil:
    """Return a rough score that allows for length, and for whom and when the cue names."""
    cdef float rough = episode.best[ROUGH]
    if not query.asks_summary:
        rough -= ROUGH_BREVITY * episode.length
    rough += ROUGH_NAMED * holds(query.named, episode.row.speaker)
    rough += ROUGH_OWN * holds(query.own, episode.row.speaker)
    if query.has_period:
        rough += ROUGH_SAID_NEAR * said_near(query, episode.row.at)
        rough += ROUGH_NAMES_TIME * period_strength(query) * episode.names_the_time
    return rough


cdef inline void list_leading(
    Slots store, uint32_t first, Numbering *listed, SlotList *passages
) noexcept nogil:
    """Add an episode's leading passages to the list, unless they are on it."""
    cdef size_t known = listed.count
    cdef uint32_t step
    if number(listed, first) == known:
        for step in range(min(store.row(first).passages, <uint32_t>LEADING_PASSAGES)):
            append(passages, first + step)


cdef inline void prefetch_around(Slots store, uint32_t slot) noexcept nogil:
    """Ask for the rows that a walk is likely to read: a session's turns mostly lie together."""
    cdef size_t near, first = slot - min(slot, <uint32_t>STRETCH_HOPS)
    for near in range(first, min(<size_t>slot + STRETCH_HOPS + 1, store.count)):
        prefetch(store.row(near))
