# The first stage: finding a few hundred passages, without reading any lanes.

cdef enum:
    MAX_REACH = 1 << 16
    MAX_COPIES = 64  # of one text, that are measured


cdef struct Arms:  # how many passages each way of searching found
    size_t prefixes, terms, prefixes_then, terms_then, their_prefixes, their_terms


cdef struct Copies:  # how many episodes were found with each text, if some were then left out
    Numbering *digests
    uint32_t *counts


cdef SlotList *gather(
    Arena *arena, Slots store, Query query, Arms *arms, Copies *copies, Arena *lasting
) except NULL nogil:
    """Return the candidates, ascending. Go deeper if repeats or one episode fill a round.

    What `copies` points to is allocated from `lasting`.
    """
    cdef size_t i, half = query.depth // 2, quarter = max(query.depth // 4, 2 * query.k)
    # Where the cue names a speaker who is searched apart, the others seldom have the answer.
    cdef size_t reach = query.depth if query.theirs is None else quarter
    cdef const uint8_t *prefix = &query.prefix[0]
    cdef SlotList *found
    while True:
        found = slot_list(
            arena, 2 * (reach + half + quarter) + query.fact_count + query.mentioning.count
        )
        arms.terms = query.postings.find_best(arena, store, reach, query.matches, found)
        if not (query.trusts_terms and arms.terms == reach):
            arms.prefixes = store.find_nearest(arena, prefix, reach, query.matches, True, found)
            if arms.prefixes < reach:
                break
        if reach >= MAX_REACH:
            break
        if <size_t>distinct_episodes(arena, store, found) >= 2 * query.k:
            break
        reach, arms.prefixes = 8 * reach, 0
    if reach > query.depth:
        drop_copies(arena, store, found, copies, lasting)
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


cdef int drop_copies(
    Arena *arena, Slots store, SlotList *found, Copies *copies, Arena *lasting
) except -1 nogil:
    """Count the episodes with each text, and keep the last few stored and the last said."""
    sort_distinct(arena, found)
    copies.digests = numbering(lasting, found.count)
    copies.counts = <uint32_t *>allocate(lasting, found.count, sizeof(uint32_t))
    cdef int64_t *latest = <int64_t *>allocate(arena, found.count, sizeof(int64_t))
    cdef size_t i, text, known, kept = found.count
    cdef uint32_t first = UINT32_MAX
    cdef bint is_kept = False
    cdef const Row *row
    for i in range(found.count, 0, -1):
        row = store.row(found.slots[i - 1])
        if row.first != first:
            first, known = row.first, copies.digests.count
            text = number(copies.digests, row.digest)
            if text == known:
                copies.counts[text], latest[text] = 0, row.at
            is_kept = copies.counts[text] < MAX_COPIES or row.at > latest[text]
            copies.counts[text], latest[text] = copies.counts[text] + 1, max(latest[text], row.at)
        if is_kept:
            kept -= 1
            found.slots[kept] = found.slots[i - 1]
    found.count -= kept
    memmove(found.slots, found.slots + kept, found.count * sizeof(uint32_t))
    return 0


cdef inline size_t copies_of(const Copies *copies, uint64_t digest) noexcept nogil:
    """Return how many episodes with a text were counted, or 0."""
    cdef uint32_t text = cell_of(copies.digests, digest)[0] if copies.digests else UINT32_MAX
    return 0 if text == UINT32_MAX else copies.counts[text]
