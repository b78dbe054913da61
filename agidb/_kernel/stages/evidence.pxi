# What the ranking gives back. An array has a column for each finalist, and is made when first read.

cdef struct Finalist:
    Row row  # of its best passage, which is at `slot`
    uint32_t slot
    uint32_t first
    # The first slots of the turns before it and after it, nearest first.
    uint32_t before[STRETCH_HOPS]
    uint32_t after[STRETCH_HOPS]
    size_t before_count, after_count
    Signals signals
    float rough
    float *lanes  # the best of each of the cue's lanes in any of its passages
    float *window_lanes  # and in any turn of its window
    float *impacts
    bint is_echo, is_exact
    double score


cdef struct Choice:
    const Finalist *finalist
    size_t repeats  # the other finalists that say the same
    double confidence
    Grounds grounds


@cython.final
cdef class Evidence:
    """The finalists of one recall with their signals, and the best of them."""

    cdef Arena arena
    cdef Slots store
    cdef Query query
    cdef Arms arms
    cdef Copies copies
    cdef Finalist *finalists
    cdef Choice *choices
    cdef size_t count, choice_count
    cdef object _rows, _signals

    def __init__(self):
        raise TypeError("evidence comes from `rank`")

    def __dealloc__(self):
        release(&self.arena)

    def __len__(self):
        return self.count

    cdef int select(self, Model model, size_t wanted, const double *lifts) except -1 nogil:
        cdef Arena scratch = Arena(NULL)
        cdef double highest = -INFINITY
        cdef size_t i
        if lifts != NULL:
            for i in range(self.count):
                self.finalists[i].score += lifts[i]
                highest = max(highest, self.finalists[i].score)
            for i in range(self.count):
                self.finalists[i].is_exact &= self.finalists[i].score == highest
        wanted = min(max(wanted, <size_t>RIVALS), self.count)  # so that k changes no confidence
        self.choices, self.choice_count = <Choice *>allocate(&self.arena, wanted, sizeof(Choice)), 0
        try:
            self.choice_count = best_distinct(
                &scratch, self.finalists, self.count, self.choices, wanted
            )
        finally:
            release(&scratch)
        if self.choice_count:
            set_grounds(self.query, self.finalists, self.count, self.choices, self.choice_count)
            set_confidences(self.query, model, self.choices, self.choice_count)
        return 0

    def rescore(self, Model model not None, size_t count, const double[::1] extra=None):
        """Score and choose again, with `extra` added to the weighted signals."""
        score(model, self.finalists, self.count, self.one_each(extra))
        self.select(model, count, NULL)

    def lift(self, Model model not None, size_t count, const double[::1] lifts not None):
        """Add to the scores, and choose again. Only the best can stay an exact match."""
        self.select(model, count, self.one_each(lifts))

    cdef const double *one_each(self, const double[::1] values) except? NULL:
        if values is not None and <size_t>values.shape[0] != self.count:
            raise ValueError("there must be one value for each finalist")
        if values is None:
            return NULL
        return &values[0]

    def chosen(self):
        """Return the seq, slot, time, confidence, column and repeats of the best, best first."""
        cdef const Choice *choice
        cdef const Finalist *one
        found = []
        for choice in self.choices[:self.choice_count]:
            one = choice.finalist
            found.append((
                one.row.episode, one.slot, one.row.at, choice.confidence, one - self.finalists,
                max(choice.repeats + 1, copies_of(&self.copies, one.row.digest)) - 1,
            ))
        return found

    def grounds(self):
        """Return the inputs of confidence, a row for each of the chosen."""
        return copied(
            &self.choices[0].grounds, sizeof(Choice), self.choice_count, sizeof(Grounds), np.float64
        ).reshape(-1, GROUND_COUNT)

    def overlap(self, size_t column):
        """Return the weighted share of the cue's terms that a finalist holds."""
        cdef const Finalist *one = self.finalist(column)
        return sum([
            self.query.term_weights[term]
            for term in range(<Py_ssize_t>self.query.term_count)
            if one.impacts[term]
        ], 0.0)

    def nearest_later(self, size_t column, int64_t until):
        """Return the finalists after one, up to `until`, that are most like it and like the cue.

        Each has its seq, its slot, the traits of either passage, and three similarities: of the
        two, and of the cue to the later and to the earlier. Repeats and echoes are left out.
        """
        cdef const Finalist *earlier = self.finalist(column)
        cdef const Finalist *one
        cdef Later best[MAX_LATER + 1]
        cdef size_t i
        found = []
        for i in range(find_later(self, earlier, until, best)):
            one = best[i].finalist
            similarities = best[i].to_earlier, best[i].to_cue, earlier.signals.gist
            traits = one.row.traits | earlier.row.traits
            found.append((one.row.episode, one.slot, traits, similarities))
        return found

    cdef const Finalist *finalist(self, size_t column) except NULL:
        if column >= self.count:
            raise IndexError(f"there is no column {column} among {self.count}")
        return &self.finalists[column]

    @property
    def gathered(self):
        """How many passages each way of searching found."""
        arms = {
            "prefixes": self.arms.prefixes, "terms": self.arms.terms, "facts": self.query.fact_count
        }
        if self.query.then is not None:
            arms["prefixes, at the time"] = self.arms.prefixes_then
            arms["terms, at the time"] = self.arms.terms_then
            arms["mentioned time"] = self.query.mentioning.count
        if self.query.theirs is not None:
            arms["prefixes, of the speaker"] = self.arms.their_prefixes
            arms["terms, of the speaker"] = self.arms.their_terms
        return arms

    @property
    def rows(self):
        """The row of each finalist's best passage."""
        if self._rows is None:
            self._rows = self.field(&self.finalists[0].row, sizeof(Row), ROW)
        return self._rows

    @property
    def slots(self):
        return self.field(&self.finalists[0].slot, sizeof(uint32_t), np.uint32)

    @property
    def scores(self):
        return self.field(&self.finalists[0].score, sizeof(double), np.float64)

    @property
    def exact(self):
        return self.field(&self.finalists[0].is_exact, sizeof(bint), np.intc) != 0

    @property
    def echoes(self):
        """Which only ask what the cue asks."""
        return self.field(&self.finalists[0].is_echo, sizeof(bint), np.intc) != 0

    @property
    def lanes(self):
        """The best match of each of the cue's lanes (rows) in each finalist."""
        cdef size_t lane_count = self.query.lane_count
        return copied(
            self.finalists[0].lanes if self.count else NULL,
            (2 * lane_count + self.query.term_count) * sizeof(float),
            self.count, lane_count * sizeof(float), np.float32,
        ).reshape(-1, lane_count).T

    @property
    def signals(self):
        """The signals that apply to the cue, by name."""
        if self._signals is None:
            found = self.field(&self.finalists[0].signals, sizeof(Signals), np.float32)
            absent = inapplicable(self.query)
            self._signals = {
                name: signal
                for name, signal in zip(SIGNALS, found.reshape(-1, SIGNAL_COUNT).T)
                if name not in absent
            }
        return self._signals

    cdef field(self, const void *first, size_t size, dtype):
        return copied(first, sizeof(Finalist), self.count, size, dtype)


cdef copied(const void *first, size_t stride, size_t count, size_t size, dtype):
    """Return `count` pieces of `size` bytes, which lie `stride` apart, as one array."""
    cdef bytearray copy = bytearray(count * size)
    cdef char *target = copy
    cdef size_t i
    for i in range(count):
        memcpy(target + i * size, <const char *>first + i * stride, size)
    return np.frombuffer(copy, dtype)
