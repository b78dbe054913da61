"""Finding the nearest prefixes among some of a store's slots."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from agidb._kernel.backend cimport LANE_BYTES, LANES, PREFIX_BYTES, Backend, active, prefetch
from agidb._kernel.slots cimport Slots
from agidb._kernel.topk cimport TopK, topk_over, topk_push

from agidb._kernel.slots import SlotError

cdef enum:
    TILE = LANES  # sketches, which a back end compares with another at once
    MAX_TILES = 96  # whose prefixes are read whole
    MAX_FOUND = 64
    AHEAD = 16

SKETCH_BYTES = LANE_BYTES


@cython.final
cdef class Subset:
    """Some slots, each with its time and its sketch, which is the start of its prefix.

    A search returns (place, similarity) pairs, best first. The earlier place wins a tie.
    """

    cdef const uint32_t[::1] slots
    cdef const int64_t[::1] times
    cdef const uint8_t[:, ::1] sketches
    cdef const int64_t[::1] latest  # of each whole tile
    cdef uint32_t end

    def __init__(self, slots, times, sketches):
        if len(times) != len(slots) or sketches.shape != (len(slots), LANE_BYTES):
            raise ValueError("there must be one time and one sketch for each slot")
        self.slots, self.times, self.sketches = slots, times, sketches
        self.latest = times[:len(times) // TILE * TILE].reshape(-1, TILE).max(axis=1)
        self.end = int(slots.max()) + 1 if len(slots) else 0

    def nearest(
        self, Slots store not None, const uint8_t[::1] query, const Py_ssize_t[::1] places, size_t k
    ):
        """The k nearest of these places."""
        if query.shape[0] != PREFIX_BYTES:
            raise ValueError(f"a prefix has {PREFIX_BYTES} bytes, not {query.shape[0]}")
        cdef Py_ssize_t i
        for i in range(places.shape[0]):
            if <size_t>places[i] >= <size_t>self.slots.shape[0]:
                raise IndexError(f"there is no place {places[i]}")
        return self.best_of(store, &query[0], &places[0], places.shape[0], k)

    def nearest_since(self, Slots store not None, uint32_t slot, int64_t since, size_t k):
        """The k nearest to a slot's prefix, of those whose time is `since` or later.

        Only the tiles with the nearest sketches are read, so among many a distant one may be missed.
        """
        if slot >= store.count:
            raise SlotError(f"slot {slot} is not among the {store.count} committed")
        cdef const Backend *backend = active()
        cdef const uint8_t *query = store.prefix(slot)
        cdef uint64_t[MAX_TILES + 1] tiles
        cdef Py_ssize_t[(MAX_TILES + 1) * TILE] places
        cdef TopK top = topk_over(tiles, MAX_TILES)
        cdef Py_ssize_t tile, place, count = 0
        cdef size_t i
        cdef uint32_t distance
        cdef uint64_t key
        with nogil:
            for tile in range(self.latest.shape[0]):
                if self.latest[tile] >= since:
                    backend.nearest_lanes(query, 1, &self.sketches[tile * TILE, 0], TILE, &distance)
                    key = <uint64_t>distance << 32 | tile
                    if key < top.bound:
                        topk_push(&top, key)
            tiles[top.size] = self.latest.shape[0]  # which is not whole
            for i in range(top.size + 1):
                tile = <uint32_t>tiles[i]
                for place in range(tile * TILE, min((tile + 1) * TILE, self.slots.shape[0])):
                    places[count] = place
                    count += self.times[place] >= since
        return self.best_of(store, query, places, count, k)

    cdef list best_of(
        self, Slots store, const uint8_t *query, const Py_ssize_t *places, size_t count, size_t k
    ):
        if k > MAX_FOUND:
            raise ValueError(f"at most {MAX_FOUND} can be found")
        if self.end > store.count:
            raise SlotError(f"slot {self.end - 1} is not among the {store.count} committed")
        cdef const Backend *backend = active()
        cdef uint64_t[MAX_FOUND] keys
        cdef TopK top = topk_over(keys, k)
        cdef const uint8_t *ahead
        cdef uint32_t distance
        cdef uint64_t key
        cdef size_t i
        with nogil:
            for i in range(count):
                ahead = store.prefix(self.slots[places[min(i + AHEAD, count - 1)]])
                prefetch(ahead)
                prefetch(ahead + 64)
                backend.prefix_distances(query, store.prefix(self.slots[places[i]]), 1, &distance)
                key = <uint64_t>distance << 32 | places[i]
                if key < top.bound:
                    topk_push(&top, key)
        return [
            (<uint32_t>key, 1 - <double>(key >> 32) / (4 * PREFIX_BYTES))
            for key in sorted([keys[i] for i in range(top.size)])
        ]
