# From signals to scores, and from scores to the best distinct episodes.
#
# No signal is scaled by the other candidates', so a store of three works like a large one.

cdef enum:
    ABOVE_AN_ECHO = 3  # possible answers

cdef float MAY_ANSWER = 0.25  # of an echo's rough score
cdef double ECHO_MARGIN = 0.1
cdef double TIE = 1e-4  # scores are compared to this step


@cython.final
cdef class Model:
    """The fitted weights of one encoder: a score's, and those of the two networks of confidence."""

    cdef readonly double weights[SIGNAL_COUNT]  # in the order of SIGNALS
    cdef Network right, answerable

    def __init__(self, weights, Network right not None, Network answerable not None):
        self.weights = [weights.get(name, 0.0) for name in SIGNALS]
        self.right, self.answerable = right, answerable


cdef void score(Model model, Finalist *finalists, size_t count, const double *extra) noexcept nogil:
    """Set each score to the weighted sum of the signals, plus `extra` if it is given."""
    cdef const float *signals
    cdef size_t i, signal
    cdef double total
    for i in range(count):
        signals, total = <const float *>&finalists[i].signals, 0
        for signal in range(<size_t>SIGNAL_COUNT):
            total += model.weights[signal] * signals[signal]
        finalists[i].score = total + (extra[i] if extra != NULL else 0)
    lower_echoes(finalists, count)


cdef void lower_echoes(Finalist *finalists, size_t count) noexcept nogil:
    """Put the echoes below the best few of what may be their answers."""
    cdef double best[ABOVE_AN_ECHO]
    cdef double highest = -INFINITY, passing
    cdef float roughest = -INFINITY
    cdef size_t i, place, answers = 0
    for i in range(count):
        if finalists[i].is_echo:
            highest, roughest = max(highest, finalists[i].score), max(roughest, finalists[i].rough)
    if highest == -INFINITY:
        return
    for i in range(count):
        if not finalists[i].is_echo and finalists[i].rough >= MAY_ANSWER * roughest:
            passing = finalists[i].score
            for place in range(answers):
                if passing > best[place]:
                    best[place], passing = passing, best[place]
            if answers < ABOVE_AN_ECHO:
                best[answers] = passing
                answers += 1
    for i in range(count if answers else 0):
        if finalists[i].is_echo:
            finalists[i].score -= max(highest - (best[answers - 1] - ECHO_MARGIN), 0)


cdef Py_ssize_t best_distinct(
    Arena *arena, const Finalist *finalists, size_t count, Choice *chosen, size_t wanted
) except -1 nogil:
    """Fill `chosen` with the best finalists, one for each text, and return how many there are."""
    cdef Numbering *digests = numbering(arena, count)
    cdef Leader *leaders = <Leader *>allocate(arena, count, sizeof(Leader))
    cdef uint64_t *order = <uint64_t *>allocate(arena, count, sizeof(uint64_t))
    cdef Leader entrant
    cdef size_t i, place, known, end
    for i in range(count):
        entrant, known = Leader(rank_of(&finalists[i]), &finalists[i], 0), digests.count
        place = number(digests, finalists[i].row.digest)
        if place < known:
            entrant.repeats = leaders[place].repeats = leaders[place].repeats + 1
        if place == known or compare(&entrant, &leaders[place]) < 0:
            leaders[place] = entrant
    for i in range(digests.count):
        order[i] = ranked(leaders[i].rank, i)
    sort_by_rank(arena, order, digests.count)
    # Only the best need their ties broken, with all that tie with the last of them.
    wanted = end = min(wanted, digests.count)
    while 0 < end < digests.count and order[end] >> 32 == order[end - 1] >> 32:
        end += 1
    cdef Leader *best = <Leader *>allocate(arena, end, sizeof(Leader))
    for i in range(end):
        best[i] = leaders[<uint32_t>order[i]]
    qsort(best, end, sizeof(Leader), compare)
    for i in range(wanted):
        chosen[i].finalist, chosen[i].repeats = best[i].finalist, best[i].repeats
    return wanted


cdef struct Leader:  # the best so far of the finalists with one text
    uint32_t rank
    const Finalist *finalist
    size_t repeats


cdef inline uint32_t rank_of(const Finalist *one) noexcept nogil:
    """Return a rank that puts exact matches first, and then goes by score."""
    cdef double steps = min(max(rint(one.score / TIE), 1 - (1 << 30)), 1 << 30)
    return <uint32_t>(not one.is_exact) << 31 | <uint32_t>((1 << 30) - steps)


cdef int compare(const void *one, const void *other) noexcept nogil:
    """Order two leaders by rank. The later wins a tie."""
    cdef const Leader *a = <const Leader *>one
    cdef const Leader *b = <const Leader *>other
    if a.rank != b.rank:
        return -1 if a.rank < b.rank else 1
    if a.finalist.row.at != b.finalist.row.at:
        return -1 if a.finalist.row.at > b.finalist.row.at else 1
    return -1 if a.finalist.row.episode > b.finalist.row.episode else 1
