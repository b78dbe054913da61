cimport cython
from libc.stdint cimport uint32_t

from agidb._kernel.arena cimport Arena
from agidb._kernel.keys cimport SlotList
from agidb._kernel.slots cimport Scope, Slots
from agidb._kernel.topk cimport TopK

cdef enum:
    MAX_LISTS = 256


@cython.final
cdef class Postings:
    cdef readonly list arrays  # owns the memory behind `entries`
    cdef size_t count
    cdef const uint32_t *entries[MAX_LISTS]
    cdef size_t sizes[MAX_LISTS]
    cdef uint32_t weights[MAX_LISTS]

    cdef Py_ssize_t find_best(
        self, Arena *arena, Slots slots, size_t k, Scope scope, SlotList *found
    ) except -1 nogil
    cdef void offer(self, TopK *top, Slots slots, Scope scope) noexcept nogil
    cdef void fill_impacts(self, SlotList *slots, float *out, size_t stride) noexcept nogil
