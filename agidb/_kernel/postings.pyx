"""Scoring posting lists. An entry is `slot << 4 | impact`, and a list ascends."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from agidb._kernel.arena cimport Arena, allocate
from agidb._kernel.keys cimport SlotList, append
from agidb._kernel.slots cimport SEGMENT, Scope, Slots
from agidb._kernel.topk cimport TopK, topk_over, topk_push

import numpy as np

cdef enum:
    SHIFT = 4
    IMPACT = (1 << SHIFT) - 1
    WINDOW = 4096  # slots whose sums fit in the first-level cache
    MAX_WEIGHT = 1 << 16

IMPACT_BITS = SHIFT
MAX_IMPACT = IMPACT


@cython.final
cdef class Postings:
    """The posting lists of a cue's terms, each with a weight of at most 1."""

    def __init__(self, lists, weights):
        if len(lists) != len(weights) or len(lists) > MAX_LISTS:
            raise ValueError(f"there must be one weight a list, and at most {MAX_LISTS} lists")
        cdef const uint32_t[::1] view
        cdef size_t i
        self.arrays = list(lists)
        self.count = len(lists)
        for i in range(self.count):
            view = self.arrays[i]
            self.entries[i] = &view[0]
            self.sizes[i] = view.shape[0]
            self.weights[i] = max(1, round(min(weights[i], 1.0) * <int>MAX_WEIGHT))

    def best(self, Slots slots not None, size_t k, Scope scope not None):
        """The k slots in scope with the most weighted impact, best first; the later wins a tie."""
        result = np.empty(min(k, slots.count), np.uint64)
        cdef uint64_t[::1] keys = result
        cdef TopK top = topk_over(&keys[0], keys.shape[0])
        with nogil:
            self.offer(&top, slots, scope)
        return ~np.sort(result[:top.size]).astype(np.uint32)

    cdef Py_ssize_t find_best(
        self, Arena *arena, Slots slots, size_t k, Scope scope, SlotList *found
    ) except -1 nogil:
        """Append what `best` returns, in any order, and return how many."""
        cdef size_t i
        k = min(k, <size_t>slots.count)
        cdef TopK top = topk_over(<uint64_t *>allocate(arena, k, sizeof(uint64_t)), k)
        self.offer(&top, slots, scope)
        for i in range(top.size):
            append(found, ~<uint32_t>top.keys[i])
        return top.size

    cdef void offer(self, TopK *top, Slots slots, Scope scope) noexcept nogil:
        """Offer each slot in scope with its weighted impact.

        Sums are kept for one window of slots at a time, so the work follows the length of the
        lists and not the size of the store. Windows go backwards, so that ties are rejected.
        """
        cdef uint32_t sums[WINDOW]
        cdef size_t starts[MAX_LISTS]
        cdef size_t ends[MAX_LISTS]
        cdef size_t i, at
        cdef uint32_t floor, entry, slot, weight
        cdef uint64_t key
        cdef const uint32_t *entries
        cdef bint more
        memset(sums, 0, sizeof(sums))
        for i in range(self.count):
            starts[i] = self.sizes[i]
        while True:
            more, floor = False, 0
            for i in range(self.count):
                ends[i] = starts[i]
                if ends[i]:
                    more, floor = True, max(floor, self.entries[i][ends[i] - 1])
            if not more:
                break
            floor -= floor % (WINDOW << SHIFT)

            for i in range(self.count):
                entries, weight, at = self.entries[i], self.weights[i], ends[i]
                while at and entries[at - 1] >= floor:
                    at -= 1
                    entry = entries[at]
                    sums[(entry >> SHIFT) % WINDOW] += weight * (entry & IMPACT)
                starts[i] = at

            for i in range(self.count):
                entries = self.entries[i]
                for at in range(ends[i], starts[i], -1):
                    slot = entries[at - 1] >> SHIFT
                    key = ~(<uint64_t>sums[slot % WINDOW] << 32 | slot)
                    if key < top.bound and sums[slot % WINDOW] and slot < slots.count:
                        if slots.shows_within(slot, scope, slots.overlap(slot // SEGMENT, scope)):
                            topk_push(top, key)
                    sums[slot % WINDOW] = 0

    cdef void fill_impacts(self, SlotList *slots, float *out, size_t stride) noexcept nogil:
        """Set `out[i * stride + j]` to list j's impact, from 0 to 1, if it has ascending slot i."""
        cdef size_t term, i, at, size
        cdef const uint32_t *entries
        for term in range(self.count):
            entries, size, at = self.entries[term], self.sizes[term], 0
            for i in range(slots.count):
                at = gallop(entries, at, size, slots.slots[i])
                if at == size:
                    break
                if entries[at] >> SHIFT == slots.slots[i]:
                    out[i * stride + term] = <float>(entries[at] & IMPACT) / IMPACT


def without(const uint32_t[::1] entries, const uint8_t[::1] dead):
    """The entries whose slot's bit is not set."""
    result = np.empty(entries.shape[0], np.uint32)
    cdef uint32_t[::1] out = result
    cdef Py_ssize_t i, kept = 0
    cdef uint32_t slot
    with nogil:
        for i in range(entries.shape[0]):
            slot = entries[i] >> SHIFT
            out[kept] = entries[i]
            kept += not (slot // 8 < dead.shape[0] and dead[slot // 8] >> slot % 8 & 1)
    return result[:kept]


cdef inline size_t gallop(
    const uint32_t *entries, size_t low, size_t size, uint32_t slot
) noexcept nogil:
    """The first position from `low` on whose slot is not below `slot`."""
    cdef size_t high = low, step = 1, middle
    while high < size and entries[high] >> SHIFT < slot:
        low = high + 1
        high += step
        step *= 2
    high = min(high, size)
    while low < high:
        middle = (low + high) // 2
        if entries[middle] >> SHIFT < slot:
            low = middle + 1
        else:
            high = middle
    return low
