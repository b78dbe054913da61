"""Reading mapped signature segments: the filtered prefix scan, lane matching, and neighbours.

A passage has one slot. A segment holds the rows of its slots, then their prefixes, then their
details, so that a scan reads prefixes alone, in long runs.
"""

cimport cython
from libc.stdint cimport INT64_MAX, INT64_MIN, UINT32_MAX
from libc.string cimport memcpy

from agidb._kernel.arena cimport Arena, release
from agidb._kernel.backend cimport LANE_BYTES, LANES, SKETCH_WORDS, active, prefetch
from agidb._kernel.keys cimport SlotList, append, ranked, sort_by_rank
from agidb._kernel.nearest cimport MAX_DISTANCE, Nearest, put_sketch, room_for, trim, trim_if_full
from agidb._kernel.sealed cimport LaneCache, whole_slot

import numpy as np

SEGMENT_SLOTS = SEGMENT
SEGMENT_BYTES = SEGMENT_SIZE
NO_SLOT = UINT32_MAX
ROW = np.dtype([
    ("at", "<i8"),  # microseconds since 1970, like every stored time
    ("recorded_at", "<i8"),
    ("digest", "<u8"),  # equal for episodes that repeat each other
    ("episode", "<u4"),
    ("space", "<u4"),  # the namespace
    ("session", "<u4"),  # 0 for none
    ("speaker", "<u4"),  # 0 for none
    ("first", "<u4"),  # the episode's first slot
    ("passages", "<u4"),
    ("previous", "<u4"),  # the first slot of the session's previous episode
    ("length", "<u2"),  # the episode's content words, saturating
    ("lanes", "u1"),  # how many are in use
    ("traits", "u1"),
    ("checksum", "<u4"),
    ("next", "<u4"),  # written later, so trusted only where that slot's `previous` agrees
])


include "scanning.pxi"


class SlotError(IndexError):
    """A slot was named that does not exist, as a damaged row may do."""


@cython.final
cdef class Scope:
    """Which slots a read may see. `listed`, ascending, narrows it to those slots."""

    def __init__(self, spaces, *, since=INT64_MIN, until=INT64_MAX, known_at=INT64_MAX,
                 listed=None):
        self.spaces = np.asarray(spaces, np.uint32)
        self.since, self.until, self.known_at = since, until, known_at
        self.has_list = listed is not None
        if not self.has_list:
            return
        self.listed = listed
        self.last_listed = listed.max(initial=0)
        self.is_listed = np.zeros(self.last_listed // 8 + 1, np.uint8)
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.listed.shape[0]):
                self.is_listed[self.listed[i] // 8] |= 1 << self.listed[i] % 8


@cython.final
cdef class Slots:
    """The first `count` slots of a buffer of whole segments, which this keeps alive.

    `summaries` is shared by the views of one buffer. It takes in only the `committed` slots, by
    default all, since others may be rolled back.
    With `sealed`, the buffer's segments end after their prefixes, and that object has the details.
    """

    def __init__(
        self, const uint8_t[::1] mapped, uint32_t count, Summaries summaries=None, sealed=None,
        committed=None,
    ):
        self.sealed = sealed
        self.stride = SEGMENT_SIZE if sealed is None else HEADS_SIZE
        if <size_t>mapped.shape[0] < (<size_t>count + SEGMENT - 1) // SEGMENT * self.stride:
            raise ValueError(f"the buffer is too short for {count} slots")
        self.mapped = mapped
        self.count = count
        self.backend = active()
        self.settled = (count if committed is None else min(count, committed)) // SEGMENT
        self.summaries = Summaries(self.settled) if summaries is None else summaries
        if self.summaries.capacity < self.settled:
            raise ValueError("there must be room to summarise each segment")

    def hide(self, const uint8_t[::1] dead not None):
        """Take the slots whose bits are set out of every scope, and out of their sessions."""
        self.dead = dead
        self.dead_bytes = dead.shape[0]

    cdef Overlap overlap(self, size_t segment, Scope scope) noexcept nogil:
        """Return how much of a segment is in a scope's times and namespaces, as far as is known."""
        if segment >= self.summarised:
            return PART
        cdef const Zone *zone = &self.summaries.zones[segment]
        if zone.earliest >= scope.until or zone.latest < scope.since:
            return NONE
        if not zone.space:
            return PART
        if not scope.has_space(zone.space):
            return NONE
        if scope.since <= zone.earliest and zone.latest < scope.until:
            return WHOLE if zone.last_recorded <= scope.known_at else PART
        return PART

    cdef size_t walk(
        self, uint32_t slot, bint forwards, size_t hops, Scope scope, uint32_t *reached
    ) noexcept nogil:
        """List the first slots of up to `hops` episodes along a session, and return how many.

        It passes over dead episodes, and stops at the first other that is out of scope.
        """
        cdef size_t count = 0
        cdef uint32_t step
        while count < hops:
            if forwards:
                step = self.row(slot).next
                if not (slot < step < self.count and self.row(step).previous == slot):
                    break
            else:
                step = self.row(slot).previous
                if step >= slot:
                    break
            slot = step
            if not self.is_dead(slot):
                if not scope.admits(self.row(slot), slot):
                    break
                reached[count] = slot
                count += 1
        return count

    cdef int require(self, const uint32_t *slots, size_t count) except -1 nogil:
        cdef size_t i
        for i in range(count):
            if slots[i] >= self.count:
                with gil:
                    raise SlotError(f"slot {slots[i]} is not among the {self.count} committed")
        return 0

    cdef int require_scannable(self, Scope scope) except -1:
        if scope.has_list and scope.listed.shape[0]:
            self.require(&scope.last_listed, 1)
        if self.sealed is not None:
            self.sealed.require_whole()
        return 0

    cdef int find_details(
        self, const uint32_t *slots, size_t count, const uint8_t **found, list owners
    ) except -1 nogil:
        """Point `found` at each slot's used lanes. They stay valid while `owners` is kept."""
        cdef size_t i
        if self.sealed is None:
            for i in range(count):
                found[i] = self.detail(slots[i])
        elif count:
            with gil:
                find_sealed(self.sealed, slots, count, found, owners)
        return 0

    cdef Py_ssize_t find_nearest(
        self, Arena *arena, const uint8_t *query, size_t k, Scope scope, bint by_sketch,
        SlotList *found,
    ) except -1 nogil:
        """Append what `nearest` returns, and return how many. Call `require_scannable` first."""
        k = min(k, <size_t>self.count)
        return nearest_prefixes(arena, self, query, k, scope, by_sketch, found)

    def nearest(
        self, const uint8_t[::1] query, size_t k, Scope scope not None, *, bint by_sketch=False
    ):
        """The k slots in scope with the nearest prefixes, best first; the later wins a tie.

        `by_sketch` reads a quarter of the bytes in a large scope, and misses a few far ones.
        """
        require_prefix(query)
        self.require_scannable(scope)
        result = np.empty(min(k, self.count), np.uint32)
        cdef uint32_t[::1] out = result
        cdef SlotList found = SlotList(&out[0], 0)
        cdef Arena arena = Arena(NULL)
        with nogil:
            try:
                self.find_nearest(&arena, &query[0], k, scope, by_sketch, &found)
            finally:
                release(&arena)
        return result[:found.count]

    def admitted(self, const uint32_t[::1] slots, Scope scope not None):
        """Whether each slot is in scope."""
        self.require(&slots[0], slots.shape[0])
        result = np.empty(slots.shape[0], np.uint8)
        cdef uint8_t[::1] out = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(slots.shape[0]):
                overlap = self.overlap(slots[i] // SEGMENT, scope)
                out[i] = self.shows_within(slots[i], scope, overlap)
        return result.view(np.bool_)

    def rows(self, const uint32_t[::1] slots):
        self.require(&slots[0], slots.shape[0])
        result = np.empty(slots.shape[0] * ROW_BYTES, np.uint8)
        cdef uint8_t[::1] out = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(slots.shape[0]):
                prefetch(self.row(slots[min(i + 16, slots.shape[0] - 1)]))
                memcpy(&out[i * ROW_BYTES], self.row(slots[i]), ROW_BYTES)
        return result.view(ROW)

    def runs(self, const uint32_t[::1] firsts, const uint32_t[::1] lengths):
        """`lengths[i]` consecutive slots from each `firsts[i]`."""
        cdef size_t total = 0
        cdef Py_ssize_t i
        cdef uint32_t step
        if firsts.shape[0] != lengths.shape[0]:
            raise ValueError("there must be one length for each first slot")
        for i in range(firsts.shape[0]):
            if <size_t>firsts[i] + lengths[i] > self.count:
                raise SlotError(f"a run from slot {firsts[i]} passes the {self.count} committed")
            total += lengths[i]
        result = np.empty(total, np.uint32)
        cdef uint32_t[::1] out = result
        with nogil:
            total = 0
            for i in range(firsts.shape[0]):
                for step in range(lengths[i]):
                    out[total + step] = firsts[i] + step
                total += lengths[i]
        return result

    def prefixes(self, const uint32_t[::1] slots, size_t width=PREFIX_BYTES):
        """Copies of the first `width` bytes of the prefixes."""
        if not 0 < width <= PREFIX_BYTES:
            raise ValueError(f"a prefix has {PREFIX_BYTES} bytes, not {width}")
        self.require(&slots[0], slots.shape[0])
        result = np.empty((slots.shape[0], width), np.uint8)
        cdef uint8_t[:, ::1] out = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(slots.shape[0]):
                prefetch(self.prefix(slots[min(i + 16, slots.shape[0] - 1)]))
                memcpy(&out[i, 0], self.prefix(slots[i]), width)
        return result

    def signatures(self, const uint32_t[::1] slots):
        """Copies of the prefixes and the details."""
        prefixes = self.prefixes(slots)
        if self.sealed is not None:
            return prefixes, self.sealed.details(np.asarray(slots))
        details = np.empty((slots.shape[0], HV_BYTES), np.uint8)
        cdef uint8_t[:, ::1] out = details
        cdef Py_ssize_t i
        with nogil:
            for i in range(slots.shape[0]):
                memcpy(&out[i, 0], self.detail(slots[i]), HV_BYTES)
        return prefixes, details

    def match_prefixes(self, const uint8_t[::1] query, const uint32_t[::1] slots):
        """Each slot's similarity to the query: 1 for the same bits, 0 at chance."""
        require_prefix(query)
        self.require(&slots[0], slots.shape[0])
        result = np.empty(slots.shape[0], np.float32)
        cdef float[::1] out = result
        cdef uint32_t distance
        cdef const uint8_t *ahead
        cdef Py_ssize_t i
        with nogil:
            for i in range(slots.shape[0]):
                ahead = self.prefix(slots[min(i + 8, slots.shape[0] - 1)])
                prefetch(ahead)
                prefetch(ahead + 64)
                self.backend.prefix_distances(&query[0], self.prefix(slots[i]), 1, &distance)
                out[i] = 1 - <float>distance / (4 * PREFIX_BYTES)
        return result

    def match_lanes(self, const uint8_t[:, ::1] cue, const uint32_t[::1] slots):
        """The similarity of each cue lane (rows) to the best lane of each slot (columns)."""
        if cue.shape[1] != LANE_BYTES or cue.shape[0] > LANES:
            raise ValueError(f"a cue has at most {LANES} lanes of {LANE_BYTES} bytes")
        self.require(&slots[0], slots.shape[0])
        result = np.empty((cue.shape[0], slots.shape[0]), np.float32)
        cdef float[:, ::1] out = result
        cdef uint32_t found[LANES]
        cdef Py_ssize_t i, lane, count = slots.shape[0]
        cdef size_t[::1] places = np.empty(count, np.uintp)
        cdef const uint8_t **details = <const uint8_t **>&places[0]
        cdef list owners = []
        with nogil:
            self.find_details(&slots[0], count, details, owners)
            for i in range(count):
                self.backend.nearest_lanes(
                    &cue[0, 0], cue.shape[0], details[i], used_lanes(self.row(slots[i])), found,
                )
                for lane in range(cue.shape[0]):
                    out[lane, i] = 1 - <float>found[lane] / (4 * LANE_BYTES)
        return result

    def neighbours(self, const uint32_t[::1] firsts, size_t hops, Scope scope not None):
        """The first slots of the episodes around each one in its session, or NO_SLOT.

        The rows are 1 to `hops` episodes before, then 1 to `hops` after.
        """
        self.require(&firsts[0], firsts.shape[0])
        result = np.full((firsts.shape[0], 2 * hops), NO_SLOT, np.uint32)
        cdef uint32_t[:, ::1] out = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(firsts.shape[0]):
                self.walk(firsts[i], False, hops, scope, &out[i, 0])
                self.walk(firsts[i], True, hops, scope, &out[i, hops])
        return result.T


cdef int find_sealed(
    sealed, const uint32_t *slots, size_t count, const uint8_t **found, list owners
) except -1:
    cdef LaneCache cache = sealed.cache
    cdef size_t i, absent = 0
    owners.append(cache)
    for i in range(count):
        found[i] = cache.get(slots[i])
        absent += found[i] == NULL
    if not absent:
        return 0
    cdef uint32_t[::1] missing = np.empty(absent, np.uint32)
    absent = 0
    for i in range(count):
        if found[i] == NULL:
            missing[absent] = slots[i]
            absent += 1
    owners.append(sealed.open_missing(np.asarray(missing)))
    opened = iter(owners[len(owners) - 1])
    for i in range(count):
        if found[i] == NULL:
            found[i] = <const uint8_t *>whole_slot(next(opened)) + ROW_BYTES + PREFIX_BYTES
    return 0


cdef int require_prefix(const uint8_t[::1] query) except -1:
    if query.shape[0] != PREFIX_BYTES:
        raise ValueError(f"a prefix has {PREFIX_BYTES} bytes, not {query.shape[0]}")
    return 0
