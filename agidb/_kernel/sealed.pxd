cimport cython
from libc.stdint cimport uint8_t, uint32_t


@cython.final
cdef class LaneCache:
    cdef uint8_t[:, ::1] groups
    cdef uint32_t[::1] places
    cdef size_t filled

    cdef inline const uint8_t *get(self, uint32_t slot) noexcept:
        if slot >= self.places.shape[0] or not self.places[slot]:
            return NULL
        return &self.groups[self.places[slot], 0]


cdef const char *whole_slot(bytes opened) except NULL
