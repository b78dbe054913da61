"""Likeness among signatures that are held in arrays: 1 for the same bits, 0 at chance."""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from agidb._kernel.backend cimport HV_BYTES, LANE_BYTES, LANES, PREFIX_BYTES, Backend, active

import numpy as np

cdef enum:
    # A prefix's first lane estimates its whole distance, give or take 7 of 256 bits.
    SKETCH_SLACK = 24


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
    cdef uint32_t limit

    def __init__(self, prefixes, names, words, double least_similarity):
        if prefixes.shape != (len(names), PREFIX_BYTES) or len(words) != len(names):
            raise ValueError("there must be one prefix and two filters for each statement")
        self.prefixes, self.names, self.words = prefixes, names, words
        sketches = np.zeros(((len(names) // LANES + 1) * LANES, LANE_BYTES), np.uint8)
        sketches[:len(names)] = prefixes[:, :LANE_BYTES]
        self.sketches = sketches
        self.limit = int((1 - least_similarity) * 4 * PREFIX_BYTES)

    def earliest(self, const int64_t[::1] asked, const int64_t[::1] after):
        """For each row asked, the first earlier one past `after` that is alike, or -1.

        Two are alike if their prefixes are near and each has the other's names among its words.
        Sketches are compared 32 against 32, which rules out nearly every tile at once.
        """
        cdef Py_ssize_t count = asked.shape[0], i, first, size, tile, end
        if after.shape[0] != count:
            raise ValueError("there must be one `after` for each row asked")
        for i in range(count):
            if not 0 <= asked[i] < self.prefixes.shape[0]:
                raise IndexError(f"there is no row {asked[i]}")
        cdef const Backend *backend = active()
        result = np.full(count, -1, np.int64)
        cdef int64_t[::1] out = result
        cdef const uint8_t[:, ::1] cues = np.asarray(self.sketches)[np.asarray(asked)]
        cdef uint32_t found[LANES]
        with nogil:
            first = 0
            while first < count:
                size, tile, end = min(count - first, <int>LANES), 0, 1
                while tile < end:
                    backend.nearest_lanes(
                        &cues[first, 0], size, &self.sketches[tile, 0], LANES, found
                    )
                    end = 0
                    for i in range(first, first + size):
                        if out[i] < 0 and found[i - first] <= self.limit // 4 + SKETCH_SLACK:
                            out[i] = self.first_in(tile, asked[i], after[i], backend)
                        if out[i] < 0:
                            end = max(end, asked[i])
                    tile += LANES
                first += size
        return result

    cdef int64_t first_in(
        self, int64_t tile, int64_t row, int64_t after, const Backend *backend
    ) noexcept nogil:
        cdef int64_t other
        cdef uint32_t distance
        for other in range(max(tile, after + 1), min(tile + LANES, row)):
            if self.names[row] & ~self.words[other] or self.names[other] & ~self.words[row]:
                continue
            backend.prefix_distances(&self.prefixes[row, 0], &self.prefixes[other, 0], 1, &distance)
            # The pair's own sketches must pass, or the answer would depend on their tile.
            if distance <= self.limit and self.sketches_pass(row, other):
                return other
        return -1

    cdef bint sketches_pass(self, int64_t row, int64_t other) noexcept nogil:
        cdef uint32_t distance = 0, at
        cdef uint8_t bits
        for at in range(LANE_BYTES):
            bits = self.sketches[row, at] ^ self.sketches[other, at]
            while bits:
                bits &= bits - 1
                distance += 1
        return distance <= self.limit // 4 + SKETCH_SLACK
