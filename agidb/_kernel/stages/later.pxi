# Finding, among the finalists, the later passages that are most like an earlier one.

cdef enum:
    MAX_LATER = 3  # that are read against one statement

cdef float MIN_NEARNESS = 0.08


cdef struct Later:
    const Finalist *finalist
    float to_earlier, to_cue
    float nearness  # the mean of those two


cdef size_t find_later(
    Evidence evidence, const Finalist *earlier, int64_t until, Later *best
) noexcept nogil:
    """Fill `best`, which has room for one more than MAX_LATER, and return how many there are."""
    cdef const uint8_t *prefix = evidence.store.prefix(earlier.slot)
    cdef const uint8_t *asked
    cdef const Finalist *one
    cdef Later later
    cdef size_t column, at, count = 0
    for column in range(evidence.count, 0, -1):  # the last stored wins a tie
        one = later.finalist = &evidence.finalists[column - 1]
        if one.is_echo or one.row.digest == earlier.row.digest:
            continue
        if not earlier.row.at < one.row.at <= until:
            continue
        later.to_earlier = evidence.query.similarity(prefix, evidence.store.prefix(one.slot))
        later.to_cue = one.signals.gist
        if one.signals.replies:  # its question lends it a topic
            asked = evidence.store.prefix(one.before[0])
            later.to_earlier = max(later.to_earlier, evidence.query.similarity(prefix, asked))
            later.to_cue = max(
                later.to_cue, evidence.query.similarity(&evidence.query.prefix[0], asked)
            )
        later.nearness = (later.to_earlier + later.to_cue) / 2
        if later.nearness >= MIN_NEARNESS:
            at, count = count, min(count + 1, <size_t>MAX_LATER)
            while at and best[at - 1].nearness < later.nearness:
                best[at] = best[at - 1]
                at -= 1
            best[at] = later
    return count
