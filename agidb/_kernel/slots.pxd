cimport cython
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t, uint64_t

from agidb._kernel.arena cimport Arena
from agidb._kernel.backend cimport HV_BYTES, LANES, PREFIX_BYTES, Backend
from agidb._kernel.keys cimport SlotList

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


cdef struct Zone:  # what the rows of one segment have in common
    int64_t earliest, latest, last_recorded
    uint32_t space  # 0 if they differ, as where one is blanked


cdef enum Overlap:  # of a segment with a scope
    NONE
    PART
    WHOLE


@cython.final
cdef class Scope:
    cdef const uint32_t[::1] spaces
    cdef const uint32_t[::1] listed
    cdef uint8_t[::1] is_listed
    cdef bint has_list
    cdef uint32_t last_listed
    cdef int64_t since, until, known_at

    cdef inline bint lists(self, uint32_t slot) noexcept nogil:
        return not self.has_list or (
            slot <= self.last_listed and self.is_listed[slot // 8] >> slot % 8 & 1
        )

    cdef inline bint has_space(self, uint32_t space) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.spaces.shape[0]):
            if self.spaces[i] == space:
                return True
        return False

    cdef inline bint admits(self, const Row *row, uint32_t slot) noexcept nogil:
        return (
            self.lists(slot)
            and self.since <= row.at < self.until
            and row.recorded_at <= self.known_at
            and self.has_space(row.space)
        )


@cython.final
cdef class Summaries:
    cdef cython.pymutex lock
    cdef size_t count, capacity  # in segments
    cdef object memory
    cdef Zone *zones
    cdef uint64_t *sketches


@cython.final
cdef class Slots:
    cdef const uint8_t[::1] mapped
    cdef const uint8_t[::1] dead
    cdef size_t dead_bytes
    cdef readonly uint32_t count
    cdef size_t stride
    cdef object sealed
    cdef const Backend *backend
    cdef Summaries summaries
    cdef size_t settled, summarised  # the segments that can be summarised, and that are

    cdef int require(self, const uint32_t *slots, size_t count) except -1 nogil
    cdef int require_scannable(self, Scope scope) except -1
    cdef int find_details(
        self, const uint32_t *slots, size_t count, const uint8_t **found, list owners
    ) except -1 nogil
    cdef Py_ssize_t find_nearest(
        self, Arena *arena, const uint8_t *query, size_t k, Scope scope, bint by_sketch,
        SlotList *found,
    ) except -1 nogil
    cdef Overlap overlap(self, size_t segment, Scope scope) noexcept nogil
    cdef size_t walk(
        self, uint32_t slot, bint forwards, size_t hops, Scope scope, uint32_t *reached
    ) noexcept nogil

    cdef inline const uint8_t *segment(self, uint32_t slot) noexcept nogil:
        return &self.mapped[0] + <size_t>(slot // SEGMENT) * self.stride

    cdef inline const Row *row(self, uint32_t slot) noexcept nogil:
        return <const Row *>self.segment(slot) + slot % SEGMENT

    cdef inline bint is_dead(self, uint32_t slot) noexcept nogil:
        return slot // 8 < self.dead_bytes and self.dead[slot // 8] >> slot % 8 & 1

    cdef inline bint shows(self, uint32_t slot, Scope scope) noexcept nogil:
        return not self.is_dead(slot) and scope.admits(self.row(slot), slot)

    cdef inline bint shows_within(self, uint32_t slot, Scope scope, Overlap overlap) noexcept nogil:
        """Return `shows`, but read the row only if its segment's overlap leaves a doubt."""
        if overlap == WHOLE:
            return not self.is_dead(slot) and scope.lists(slot)
        return overlap == PART and self.shows(slot, scope)

    cdef inline const uint8_t *prefix(self, uint32_t slot) noexcept nogil:
        return self.segment(slot) + SEGMENT * ROW_BYTES + slot % SEGMENT * PREFIX_BYTES

    cdef inline const uint8_t *detail(self, uint32_t slot) noexcept nogil:
        return self.segment(slot) + HEADS_SIZE + slot % SEGMENT * HV_BYTES


cdef inline size_t used_lanes(const Row *row) noexcept nogil:
    """Rounded up to what the back ends take; spare lanes repeat a real one."""
    return min((row.lanes + 3) // 4 * 4, <int>LANES)
