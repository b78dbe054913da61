"""Reading mapped signature segments: the filtered prefix scan, lane matching, and neighbours.

A passage has one slot. A segment holds the rows of its slots, then their prefixes, then their
details, so that a scan reads prefixes alone, in long runs.
"""

cimport cython
from libc.stdint cimport INT64_MAX, INT64_MIN, UINT32_MAX
from libc.string cimport memcpy

from agidb._kernel.backend cimport LANE_BYTES, LANES, Backend, active, prefetch
from agidb._kernel.sealed cimport LaneCache, whole_slot
from agidb._kernel.topk cimport TopK, topk_over, topk_push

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


def unknown_zones(size_t mapped_bytes):
    """The earliest and the latest time of each segment, before anything is known."""
    return np.tile(np.array([INT64_MIN, INT64_MAX], np.int64), (mapped_bytes // SEGMENT_SIZE, 1))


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
        self.is_listed = np.zeros(int(listed.max(initial=0)) // 8 + 1, np.uint8)
        cdef Py_ssize_t i
        with nogil:
            for i in range(self.listed.shape[0]):
                self.is_listed[self.listed[i] // 8] |= 1 << self.listed[i] % 8

    cdef bint admits(self, const Row *row, uint32_t slot) noexcept nogil:
        cdef Py_ssize_t i
        if self.has_list and not (
            slot // 8 < self.is_listed.shape[0] and self.is_listed[slot // 8] >> slot % 8 & 1
        ):
            return False
        if not self.since <= row.at < self.until or row.recorded_at > self.known_at:
            return False
        for i in range(self.spaces.shape[0]):
            if self.spaces[i] == row.space:
                return True
        return False


@cython.final
cdef class Slots:
    """The first `count` slots of a buffer of whole segments, which this keeps alive.

    `zones`, from `unknown_zones`, is where views of one buffer share what they learn of its times.
    With `sealed`, the buffer's segments end after their prefixes, and that object has the details.
    """

    def __init__(self, const uint8_t[::1] mapped, uint32_t count, zones=None, sealed=None):
        self.sealed = sealed
        self.stride = SEGMENT_SIZE if sealed is None else HEADS_SIZE
        if <size_t>mapped.shape[0] < (<size_t>count + SEGMENT - 1) // SEGMENT * self.stride:
            raise ValueError(f"the buffer is too short for {count} slots")
        self.mapped = mapped
        self.count = count
        self.zones = unknown_zones(mapped.shape[0]) if zones is None else zones
        if self.zones.shape[0] < count // SEGMENT or self.zones.shape[1] != 2:
            raise ValueError("there must be one zone for each segment")

    def hide(self, const uint8_t[::1] dead not None):
        """Take the slots whose bits are set out of every scope, and out of their sessions."""
        self.dead = dead
        self.dead_bytes = dead.shape[0]

    cdef bint may_hold(self, uint32_t slot, Scope scope) noexcept nogil:
        """False if nothing in this slot's segment was said in the scope's time.

        A full segment never changes, so its span is worked out once. Threads that race here write
        the same numbers, and each number is a true bound without the other.
        """
        cdef uint32_t segment = slot // SEGMENT, i
        cdef int64_t earliest = INT64_MAX, latest = INT64_MIN
        if segment >= self.count // SEGMENT:
            return True
        if scope.since == INT64_MIN and scope.until == INT64_MAX:
            return True
        if self.zones[segment, 1] == INT64_MAX:
            for i in range(segment * SEGMENT, (segment + 1) * SEGMENT):
                earliest, latest = min(earliest, self.row(i).at), max(latest, self.row(i).at)
            self.zones[segment, 0], self.zones[segment, 1] = earliest, latest
        return self.zones[segment, 0] < scope.until and self.zones[segment, 1] >= scope.since

    cdef uint32_t before(self, uint32_t slot) noexcept nogil:
        """The session's previous episode that is not dead, or NO_SLOT."""
        while self.row(slot).previous < slot:
            slot = self.row(slot).previous
            if not self.is_dead(slot):
                return slot
        return UINT32_MAX

    cdef uint32_t after(self, uint32_t slot) noexcept nogil:
        cdef uint32_t step = self.row(slot).next
        while slot < step < self.count and self.row(step).previous == slot:
            if not self.is_dead(step):
                return step
            slot, step = step, self.row(step).next
        return UINT32_MAX

    cdef int require(self, const uint32_t[::1] slots) except -1:
        cdef Py_ssize_t i
        for i in range(slots.shape[0]):
            if slots[i] >= self.count:
                raise SlotError(f"slot {slots[i]} is not among the {self.count} committed")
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

    def nearest(self, const uint8_t[::1] query, size_t k, Scope scope not None):
        """The k slots in scope with the nearest prefixes, best first; the later wins a tie."""
        require_prefix(query)
        if scope.has_list:
            self.require(scope.listed)
        if self.sealed is not None:
            self.sealed.require_whole()
        cdef const Backend *backend = active()
        result = np.empty(min(k, self.count), np.uint64)
        cdef uint64_t[::1] keys = result
        cdef TopK top = topk_over(&keys[0], keys.shape[0])
        cdef size_t total = scope.listed.shape[0] if scope.has_list else self.count
        cdef size_t done = 0, run, passed, i
        cdef uint32_t first, slot, limit
        cdef uint32_t survivors[SEGMENT]
        cdef uint32_t found[SEGMENT]
        cdef uint64_t key
        with nogil:
            while done < total:
                first = scope.listed[done] if scope.has_list else done
                run = min(total - done, SEGMENT - first % SEGMENT)
                if scope.has_list:
                    run = consecutive(&scope.listed[done], run)
                    prefetch(self.prefix(scope.listed[min(done + 16, total - 1)]))
                done += run
                if not self.may_hold(first, scope):
                    continue
                backend.prefix_distances(&query[0], self.prefix(first), run, found)
                # The survivors' rows are asked for together, so that their waits overlap.
                passed, limit = 0, top.bound >> 32
                for i in range(run):
                    if found[i] <= limit:
                        prefetch(self.row(first + i))
                        survivors[passed] = i
                        passed += 1
                for i in range(passed):
                    slot = first + survivors[i]
                    key = <uint64_t>found[survivors[i]] << 32 | <uint32_t>~slot
                    if key < top.bound and self.shows(slot, scope):
                        topk_push(&top, key)
        return ~np.sort(result[:top.size]).astype(np.uint32)

    def admitted(self, const uint32_t[::1] slots, Scope scope not None):
        """Whether each slot is in scope."""
        self.require(slots)
        result = np.empty(slots.shape[0], np.uint8)
        cdef uint8_t[::1] out = result
        cdef Py_ssize_t i
        with nogil:
            for i in range(slots.shape[0]):
                out[i] = self.shows(slots[i], scope)
        return result.view(np.bool_)

    def rows(self, const uint32_t[::1] slots):
        self.require(slots)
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
        self.require(slots)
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
        self.require(slots)
        cdef const Backend *backend = active()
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
                backend.prefix_distances(&query[0], self.prefix(slots[i]), 1, &distance)
                out[i] = 1 - <float>distance / (4 * PREFIX_BYTES)
        return result

    def match_lanes(self, const uint8_t[:, ::1] cue, const uint32_t[::1] slots):
        """The similarity of each cue lane (rows) to the best lane of each slot (columns)."""
        if cue.shape[1] != LANE_BYTES or cue.shape[0] > LANES:
            raise ValueError(f"a cue has at most {LANES} lanes of {LANE_BYTES} bytes")
        self.require(slots)
        cdef const Backend *backend = active()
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
                backend.nearest_lanes(
                    &cue[0, 0], cue.shape[0], details[i], used_lanes(self.row(slots[i])), found,
                )
                for lane in range(cue.shape[0]):
                    out[lane, i] = 1 - <float>found[lane] / (4 * LANE_BYTES)
        return result

    def neighbours(self, const uint32_t[::1] firsts, size_t hops, Scope scope not None):
        """The first slots of the episodes around each one in its session, or NO_SLOT.

        The rows are 1 to `hops` episodes before, then 1 to `hops` after. A walk passes over
        dead episodes, and stops at the first other that is out of scope.
        """
        self.require(firsts)
        result = np.full((2 * hops, firsts.shape[0]), NO_SLOT, np.uint32)
        cdef uint32_t[:, ::1] out = result
        cdef Py_ssize_t i
        cdef size_t hop
        cdef uint32_t slot
        with nogil:
            for i in range(firsts.shape[0]):
                slot = firsts[i]
                for hop in range(hops):
                    slot = self.before(slot)
                    if slot >= self.count or not scope.admits(self.row(slot), slot):
                        break
                    out[hop, i] = slot
                slot = firsts[i]
                for hop in range(hops):
                    slot = self.after(slot)
                    if slot >= self.count or not scope.admits(self.row(slot), slot):
                        break
                    out[hops + hop, i] = slot
        return result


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


cdef inline size_t consecutive(const uint32_t *slots, size_t most) noexcept nogil:
    cdef size_t count = 1
    while count < most and slots[count] == slots[0] + count:
        count += 1
    return count


cdef inline Py_ssize_t used_lanes(const Row *row) noexcept nogil:
    """Rounded up to what the back ends take; spare lanes repeat a real one."""
    return min((row.lanes + 3) // 4 * 4, <int>LANES)
