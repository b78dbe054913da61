# The first stage: finding a few hundred passages, without reading any lanes.

cdef enum:
    MAX_REACH = 1 << 16


cdef struct Arms:  # how many passages each way of searching found
    size_t prefixes, terms, prefixes_then, terms_then, their_prefixes, their_terms


cdef SlotList *gather(Arena *arena, Slots store, Query query, Arms *arms) except NULL nogil:
    """Return the candidates, ascending. Go deeper if repeats or one episode fill a round."""
    cdef size_t i, half = query.depth // 2, quarter = max(query.depth // 4, 2 * query.k)
    # Where the cue names a speaker who is searched apart, the others seldom have the answer.
    cdef size_t reach = query.depth if query.theirs is None else quarter
    cdef const uint8_t *prefix = &query.prefix[0]
    cdef SlotList *found
    while True:
        found = slot_list(
            arena, 2 * (reach + half + quarter) + query.fact_count + query.mentioning.count
        )
        arms.prefixes = store.find_nearest(arena, prefix, reach, query.matches, True, found)
        if arms.prefixes < reach or reach >= MAX_REACH:
            break
        if <size_t>distinct_episodes(arena, store, found) >= 2 * query.k:
            break
        reach *= 8
    arms.terms = query.postings.find_best(arena, store, reach, query.matches, found)
    if query.then is not None:
        arms.prefixes_then = store.find_nearest(arena, prefix, half, query.then, True, found)
        arms.terms_then = query.postings.find_best(arena, store, half, query.then, found)
    if query.theirs is not None:
        arms.their_prefixes = store.find_nearest(arena, prefix, quarter, query.theirs, True, found)
        arms.their_terms = query.postings.find_best(arena, store, quarter, query.theirs, found)
    for i in range(query.fact_count):
        append(found, query.facts[i].first)
    for i in range(query.mentioning.count):
        append(found, query.mentioning.slots[i])
    sort_distinct(arena, found)
    return found


cdef Py_ssize_t distinct_episodes(Arena *arena, Slots store, SlotList *found) except -1 nogil:
    """Return how many episodes these passages are of, counting repeats as one."""
    cdef Numbering *digests = numbering(arena, found.count)
    cdef size_t i
    for i in range(found.count):
        number(digests, store.row(found.slots[i]).digest)
    return digests.count
