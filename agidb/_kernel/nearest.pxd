# Keeping the nearest of many by Hamming distance, where a heap would mispredict at every step.

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from agidb._kernel.arena cimport Arena, allocate
from agidb._kernel.backend cimport PREFIX_BYTES, SKETCH_GROUP, SKETCH_WORDS

cdef enum:
    MAX_DISTANCE = 8 * PREFIX_BYTES
    MAX_RUN = 1024  # keys that may be written after the last, between two calls of `trim_if_full`


# The nearest so far, in ascending order. Those that were passed by are dropped in batches.
cdef struct Nearest:
    uint64_t *keys  # ranked by distance
    size_t count, wanted
    uint32_t limit  # no greater distance can be among the wanted


cdef inline uint64_t *room_for(Arena *arena, size_t wanted) except NULL nogil:
    return <uint64_t *>allocate(arena, 2 * wanted + 2 * MAX_RUN, sizeof(uint64_t))


cdef inline void trim_if_full(Nearest *near) noexcept nogil:
    if near.count > 2 * near.wanted + MAX_RUN // 2:
        trim(near)


cdef inline void trim(Nearest *near) noexcept nogil:
    """Drop all but the wanted, and lower the limit to the farthest of them."""
    cdef uint32_t counts[MAX_DISTANCE + 1]
    cdef uint32_t distance, limit = 0
    cdef size_t i, within, kept = 0
    cdef Py_ssize_t spare  # of the slots at the limit; the earliest go
    cdef uint64_t key
    if near.count <= near.wanted:
        return
    memset(counts, 0, (near.limit + 1) * sizeof(uint32_t))
    for i in range(near.count):
        counts[near.keys[i] >> 32] += 1
    within = counts[0]
    while within < near.wanted:
        limit += 1
        within += counts[limit]
    spare = within - near.wanted
    for i in range(near.count):
        key = near.keys[kept] = near.keys[i]
        distance = key >> 32
        spare -= distance == limit
        kept += distance + (spare >= 0) <= limit
    near.count, near.limit = kept, limit


cdef inline void put_sketch(uint64_t *sketches, size_t at, const uint8_t *prefix) noexcept nogil:
    """Store the start of a prefix in the layout that `near_sketches` reads."""
    cdef uint64_t *group = sketches + (at - at % SKETCH_GROUP) * SKETCH_WORDS
    cdef size_t word
    for word in range(<size_t>SKETCH_WORDS):
        memcpy(&group[word * SKETCH_GROUP + at % SKETCH_GROUP], prefix + 8 * word, 8)
