"""Likeness among signatures that are held in arrays: 1 for the same bits, 0 at chance."""

from libc.stdint cimport INT64_MAX, int64_t, uint8_t, uint32_t, uint64_t

from agidb._kernel.backend cimport HV_BYTES, LANE_BYTES, LANES, PREFIX_BYTES, Backend, active

import numpy as np

cdef enum:
    # A prefix's first lane estimates its whole distance, give or take 7 of 256 bits.
    SKETCH_SLACK = 18


def prefix_similarities(const uint8_t[::1] query, const uint8_t[:, ::1] prefixes):
    if query.shape[0] != PREFIX_BYTES or prefixes.shape[1] != PREFIX_BYTES:
        raise ValueError(f"a prefix has {PREFIX_BYTES} bytes")
    cdef const Backend *backend = active()
    distances = np.empty(prefixes.shape[0], np.uint32)
    cdef uint32_t[::1] out = distances
    if prefixes.shape[0]:
        with nogil:
            backend.prefix_distances(&query[0], &prefixes[0, 0], prefixes.shape[0], &out[0])
    return 1 - distances.astype(np.float32) / (4 * PREFIX_BYTES)


def lane_similarities(const uint8_t[:, ::1] cue, const uint8_t[:, ::1] details):
    """Of each cue lane (rows) to the best lane of each detail (columns)."""
    if cue.shape[1] != LANE_BYTES or cue.shape[0] > LANES or details.shape[1] != HV_BYTES:
        raise ValueError(f"a cue has at most {LANES} lanes, and a detail has {HV_BYTES} bytes")
    cdef const Backend *backend = active()
    result = np.empty((cue.shape[0], details.shape[0]), np.float32)
    cdef float[:, ::1] out = result
    cdef uint32_t found[LANES]
    cdef Py_ssize_t i, lane
    with nogil:
        for i in range(details.shape[0] if cue.shape[0] else 0):
            backend.nearest_lanes(&cue[0, 0], cue.shape[0], &details[i, 0], LANES, found)
            for lane in range(cue.shape[0]):
                out[lane, i] = 1 - <float>found[lane] / (4 * LANE_BYTES)
    return result


def nearest_before(const uint8_t[:, ::1] prefixes, size_t reach):
    """Each row's best similarity to the `reach` rows before it, and no less than 0."""
    if prefixes.shape[1] != PREFIX_BYTES:
        raise ValueError(f"a prefix has {PREFIX_BYTES} bytes")
    cdef const Backend *backend = active()
    result = np.zeros(prefixes.shape[0], np.float32)
    cdef float[::1] out = result
    cdef uint32_t[::1] found = np.empty(reach + 1, np.uint32)
    cdef size_t i, j, count
    cdef uint32_t least
    with nogil:
        for i in range(1, <size_t>prefixes.shape[0]):
            count, least = min(i, reach), 4 * PREFIX_BYTES
            backend.prefix_distances(&prefixes[i, 0], &prefixes[i - count, 0], count, &found[0])
            for j in range(count):
                least = min(least, found[j])
            out[i] = 1 - <float>least / (4 * PREFIX_BYTES)
    return result


cdef class Paraphrases:
    """Statements in order, each with a prefix and Bloom filters of its names and of its words."""

    cdef const uint8_t[:, ::1] prefixes
    cdef const uint8_t[:, ::1] sketches
    cdef const uint64_t[::1] names, words
    cdef uint32_t limit, sketch_limit

    def __init__(self, prefixes, names, words, double least_similarity):
        if prefixes.shape != (len(names), PREFIX_BYTES) or len(words) != len(names):
            raise ValueError("there must be one prefix and two filters for each statement")
        self.prefixes, self.names, self.words = prefixes, names, words
        sketches = np.zeros(((len(names) // LANES + 1) * LANES, LANE_BYTES), np.uint8)
        sketches[:len(names)] = prefixes[:, :LANE_BYTES]
        self.sketches = sketches
        self.limit = int((1 - least_similarity) * 4 * PREFIX_BYTES)
        self.sketch_limit = self.limit // 4 + SKETCH_SLACK

    def nearest(self, const int64_t[::1] asked, Py_ssize_t most):
        """For each row asked, the `most` nearest earlier ones that are alike, and then -1.

        Two are alike if their prefixes are near and each has the other's names among its words.
        Sketches are compared 32 against 32, which rules out most tiles at once.
        """
        cdef Py_ssize_t count = asked.shape[0], i, first, size, tile, end
        if most < 1:
            raise ValueError("most must be positive")
        for i in range(count):
            if not 0 <= asked[i] < self.prefixes.shape[0]:
                raise IndexError(f"there is no row {asked[i]}")
        cdef const Backend *backend = active()
        result = np.full((count, most), INT64_MAX, np.int64)
        cdef int64_t[:, ::1] keys = result
        cdef const uint8_t[:, ::1] cues = np.asarray(self.sketches)[np.asarray(asked)]
        cdef uint32_t found[LANES]
        with nogil:
            first = 0
            while first < count:
                size, tile, end = min(count - first, <int>LANES), 0, 0
                for i in range(first, first + size):
                    end = max(end, asked[i])
                while tile < end:
                    backend.nearest_lanes(
                        &cues[first, 0], size, &self.sketches[tile, 0], LANES, found
                    )
                    for i in range(first, first + size):
                        if tile < asked[i] and found[i - first] <= self.sketch_limit:
                            self.search_tile(tile, asked[i], &keys[i, 0], most, backend)
                    tile += LANES
                first += size
        return np.where(result == INT64_MAX, -1, result & 0xFFFFFFFF)

    cdef void search_tile(
        self, int64_t tile, int64_t row, int64_t *keys, Py_ssize_t most, const Backend *backend
    ) noexcept nogil:
        """Keeps `keys`, each a distance above a row, ascending."""
        cdef uint32_t distances[LANES]
        cdef Py_ssize_t size = min(row - tile, <int>LANES), at
        cdef int64_t other, key
        backend.prefix_distances(&self.prefixes[row, 0], &self.prefixes[tile, 0], size, distances)
        for other in range(tile, tile + size):
            key = <int64_t>distances[other - tile] << 32 | other
            if distances[other - tile] > self.limit or key > keys[most - 1]:
                continue
            if self.names[row] & ~self.words[other] or self.names[other] & ~self.words[row]:
                continue
            # The pair's own sketches must pass, or the answer would depend on their tile.
            if self.sketch_distance(row, other) > self.sketch_limit:
                continue
            at = most - 1
            while at and keys[at - 1] > key:
                keys[at] = keys[at - 1]
                at -= 1
            keys[at] = key

    cdef uint32_t sketch_distance(self, int64_t row, int64_t other) noexcept nogil:
        cdef uint32_t distance = 0
        cdef Py_ssize_t at
        cdef uint8_t bits
        for at in range(LANE_BYTES):
            bits = self.sketches[row, at] ^ self.sketches[other, at]
            while bits:
                bits &= bits - 1
                distance += 1
        return distance
