cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from agidb._kernel.backend cimport HV_BYTES, PREFIX_BYTES

cdef enum:
    SEGMENT = 1024  # slots
    ROW_BYTES = 64
    HEADS_SIZE = SEGMENT * (ROW_BYTES + PREFIX_BYTES)
    SEGMENT_SIZE = HEADS_SIZE + SEGMENT * HV_BYTES


# The same layout as `ROW`, which describes the fields.
cdef struct Row:
    int64_t at
    int64_t recorded_at
    uint64_t digest
    uint32_t episode
    uint32_t space
    uint32_t session
    uint32_t speaker
    uint32_t first
    uint32_t passages
    uint32_t previous
    uint16_t length
    uint8_t lanes
    uint8_t traits
    uint32_t checksum
    uint32_t next


@cython.final
cdef class Scope:
    cdef const uint32_t[::1] spaces
    cdef const uint32_t[::1] listed
    cdef uint8_t[::1] is_listed
    cdef bint has_list
    cdef int64_t since, until, known_at

    cdef bint admits(self, const Row *row, uint32_t slot) noexcept nogil


@cython.final
cdef class Slots:
    cdef const uint8_t[::1] mapped
    cdef int64_t[:, ::1] zones
    cdef const uint8_t[::1] dead
    cdef size_t dead_bytes
    cdef readonly uint32_t count
    cdef size_t stride
    cdef object sealed

    cdef bint may_hold(self, uint32_t slot, Scope scope) noexcept nogil
    cdef uint32_t before(self, uint32_t slot) noexcept nogil
    cdef uint32_t after(self, uint32_t slot) noexcept nogil
    cdef int require(self, const uint32_t[::1] slots) except -1
    cdef int find_details(
        self, const uint32_t *slots, size_t count, const uint8_t **found, list owners
    ) except -1 nogil

    cdef inline const uint8_t *segment(self, uint32_t slot) noexcept nogil:
        return &self.mapped[0] + <size_t>(slot // SEGMENT) * self.stride

    cdef inline const Row *row(self, uint32_t slot) noexcept nogil:
        return <const Row *>self.segment(slot) + slot % SEGMENT

    cdef inline bint is_dead(self, uint32_t slot) noexcept nogil:
        return slot // 8 < self.dead_bytes and self.dead[slot // 8] >> slot % 8 & 1

    cdef inline bint shows(self, uint32_t slot, Scope scope) noexcept nogil:
        return not self.is_dead(slot) and scope.admits(self.row(slot), slot)

    cdef inline const uint8_t *prefix(self, uint32_t slot) noexcept nogil:
        return self.segment(slot) + SEGMENT * ROW_BYTES + slot % SEGMENT * PREFIX_BYTES

    cdef inline const uint8_t *detail(self, uint32_t slot) noexcept nogil:
        return self.segment(slot) + HEADS_SIZE + slot % SEGMENT * HV_BYTES
