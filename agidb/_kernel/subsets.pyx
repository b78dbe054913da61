"""Finding the nearest prefixes among some of a store's slots."""

cimport cython
from libc.stdint cimport INT64_MIN, int64_t, uint8_t, uint32_t, uint64_t

from agidb._kernel.arena cimport Arena, release
from agidb._kernel.backend cimport PREFIX_BYTES, SKETCH_GROUP, SKETCH_WORDS, prefetch
from agidb._kernel.nearest cimport (
    MAX_DISTANCE,
    MAX_RUN,
    Nearest,
    put_sketch,
    room_for,
    trim,
    trim_if_full,
)
from agidb._kernel.slots cimport Slots
from agidb._kernel.topk cimport TopK, topk_over, topk_push

import numpy as np

from agidb._kernel.slots import SlotError

cdef enum:
    MAX_FOUND = 64
    SURVIVORS = 512  # whose prefixes are read whole
    SURVIVORS_EACH = 12  # and so many more for each one that is wanted
    AHEAD = 16

SKETCH_BYTES = 8 * SKETCH_WORDS


@cython.final
cdef class Subset:
    """Some slots, each with its time and its sketch, which is the start of its prefix.

    A search returns (place, similarity) pairs, best first. The earlier place wins a tie.
    Only those with the nearest sketches are read whole, so among many a distant one may be missed.
    """

    cdef const uint32_t[::1] slots
    cdef const int64_t[::1] times
    cdef uint64_t[::1] sketches
    cdef uint32_t end

    def __init__(self, slots, times, const uint8_t[:, ::1] sketches):
        if not len(times) == len(slots) == sketches.shape[0] or sketches.shape[1] != SKETCH_BYTES:
            raise ValueError("there must be one time and one sketch for each slot")
        self.slots, self.times = slots, times
        self.sketches = np.zeros((len(slots) + SKETCH_GROUP) * SKETCH_WORDS, np.uint64)
        self.end = int(slots.max()) + 1 if len(slots) else 0
        cdef Py_ssize_t place
        with nogil:
            for place in range(sketches.shape[0]):
                put_sketch(&self.sketches[0], place, &sketches[place, 0])

    def nearest(
        self, Slots store not None, const uint8_t[::1] query, const Py_ssize_t[::1] places, size_t k
    ):
        """The k nearest of these places."""
        if query.shape[0] != PREFIX_BYTES:
            raise ValueError(f"a prefix has {PREFIX_BYTES} bytes, not {query.shape[0]}")
        cdef bytearray is_listed = bytearray(self.slots.shape[0])
        cdef char *listed = is_listed
        cdef Py_ssize_t i
        for i in range(places.shape[0]):
            if <size_t>places[i] >= <size_t>self.slots.shape[0]:
                raise IndexError(f"there is no place {places[i]}")
            listed[places[i]] = True
        return self.search(store, &query[0], listed, places.shape[0], INT64_MIN, k)

    def nearest_since(self, Slots store not None, uint32_t slot, int64_t since, size_t k):
        """The k nearest to a slot's prefix, of those whose time is `since` or later."""
        store.require(&slot, 1)
        return self.search(store, store.prefix(slot), NULL, 0, since, k)

    cdef list search(
        self, Slots store, const uint8_t *query, const char *listed, size_t count, int64_t since,
        size_t k,
    ):
        """Search the `count` places that are `listed`, or else all from the time `since` on."""
        if k > MAX_FOUND:
            raise ValueError(f"at most {MAX_FOUND} can be found")
        if self.end > store.count:
            raise SlotError(f"slot {self.end - 1} is not among the {store.count} committed")
        cdef uint64_t[MAX_FOUND] keys
        cdef TopK top = topk_over(keys, k)
        cdef Arena arena = Arena(NULL)
        cdef uint64_t key
        cdef size_t i, wanted = SURVIVORS + SURVIVORS_EACH * k
        cdef Nearest survivors = Nearest(room_for(&arena, wanted), 0, wanted, MAX_DISTANCE)
        with nogil:
            if listed != NULL and count <= wanted:
                for i in range(<size_t>self.slots.shape[0]):
                    survivors.keys[survivors.count] = i
                    survivors.count += listed[i]
            else:
                self.scan_sketches(store, query, listed, since, &survivors)
            self.scan_survivors(store, query, &survivors, &top)
            release(&arena)
        return [
            (<uint32_t>key, 1 - <double>(key >> 32) / (4 * PREFIX_BYTES))
            for key in sorted([keys[i] for i in range(top.size)])
        ]

    cdef void scan_sketches(
        self, Slots store, const uint8_t *query, const char *listed, int64_t since, Nearest *near
    ) noexcept nogil:
        cdef size_t first = 0, run, i, place, count = self.slots.shape[0]
        cdef uint64_t *added
        while first < count:
            run = min(count - first + SKETCH_GROUP - 1, <size_t>MAX_RUN)
            added = near.keys + near.count
            for i in range(store.backend.near_sketches(
                query, <const uint8_t *>&self.sketches[first * SKETCH_WORDS],
                run - run % SKETCH_GROUP, near.limit, first, added,
            )):
                near.keys[near.count], place = added[i], <uint32_t>added[i]
                if place < count and self.times[place] >= since:
                    near.count += listed == NULL or listed[place] != 0
            trim_if_full(near)
            first += MAX_RUN
        trim(near)

    cdef void scan_survivors(
        self, Slots store, const uint8_t *query, const Nearest *survivors, TopK *top
    ) noexcept nogil:
        cdef const uint8_t *ahead
        cdef uint32_t distance, place
        cdef uint64_t key
        cdef size_t i
        for i in range(survivors.count):
            place = <uint32_t>survivors.keys[min(i + AHEAD, survivors.count - 1)]
            ahead, place = store.prefix(self.slots[place]), <uint32_t>survivors.keys[i]
            prefetch(ahead)
            prefetch(ahead + 64)
            store.backend.prefix_distances(query, store.prefix(self.slots[place]), 1, &distance)
            key = <uint64_t>distance << 32 | place
            if key < top.bound:
                topk_push(top, key)
