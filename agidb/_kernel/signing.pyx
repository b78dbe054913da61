"""Making signatures: word vectors from hashes, and the signs of their projections."""

cimport cython
from libc.math cimport fabsf, rint, sqrtf
from libc.stdint cimport int8_t, int16_t, uint8_t
from libc.string cimport memcpy

from agidb._kernel.backend cimport HV_BYTES, LANE_BYTES, LANES, PREFIX_BYTES, Backend, active

import numpy as np

cdef enum:
    # With matrix entries within a byte, sums over MAX_DIMENSIONS columns fit in 32 bits.
    QUANTUM = 2047
    MAX_DIMENSIONS = 8192
    PREFIX_ROWS = 4  # a prefix is as long as this many lanes


def weighted_votes(bytes voters not None, size_t width, double lead, double other):
    """Each bit votes 1 or -1, the first voter with the weight `lead`. Sums are rounded to int8.

    A voter is `width` bits, padded to whole bytes.
    """
    cdef size_t size = (width + 7) // 8, given = len(voters)
    if not 0 < size <= given or given % size:
        raise ValueError(f"there must be one or more voters of {width} bits")
    result = bytearray(8 * size)
    cdef int8_t *out = <int8_t *><char *>result
    cdef const uint8_t *bits = voters
    cdef size_t others = given // size - 1, byte, voter, bit
    cdef int ones[8]
    cdef double total
    with nogil:
        for byte in range(size):
            for bit in range(8):
                ones[bit] = 0
            for voter in range(1, others + 1):
                for bit in range(8):
                    ones[bit] += bits[voter * size + byte] >> (7 - bit) & 1
            for bit in range(8):
                total = lead * (2 * (bits[byte] >> (7 - bit) & 1) - 1)
                total += other * (2 * ones[bit] - <int>others)
                out[8 * byte + bit] = <int8_t>max(-127, min(127, rint(total)))
    return bytes(result[:width])


@cython.final
cdef class Projection:
    """sign(matrix @ vector) for finite vectors. The prefix's int8 rows precede the lanes'."""

    cdef bytes owner
    cdef const int8_t *prefix_rows
    cdef const int8_t *lane_rows
    cdef Py_ssize_t width

    def __cinit__(self, bytes matrix not None, Py_ssize_t width):
        cdef Py_ssize_t rows = 8 * (PREFIX_BYTES + LANE_BYTES)
        if not 0 < width <= MAX_DIMENSIONS or len(matrix) != rows * width:
            raise ValueError(f"the matrix does not fit vectors of {width} dimensions")
        self.owner, self.width = matrix, width
        self.prefix_rows = <const int8_t *><const char *>matrix
        self.lane_rows = self.prefix_rows + 8 * PREFIX_BYTES * width

    def prefix(self, const float[::1] gist):
        self.require_width(gist.shape[0])
        cdef const Backend *backend = active()
        result = np.empty(PREFIX_BYTES, np.uint8)
        cdef uint8_t[::1] out = result
        with nogil:
            self.project(backend, self.prefix_rows, PREFIX_BYTES, &gist[0], &out[0])
        return result

    def lanes(self, const float[:, ::1] vectors):
        self.require_width(vectors.shape[1])
        cdef const Backend *backend = active()
        result = np.empty((vectors.shape[0], LANE_BYTES), np.uint8)
        cdef uint8_t[:, ::1] out = result
        cdef Py_ssize_t row
        with nogil:
            for row in range(vectors.shape[0]):
                self.project(backend, self.lane_rows, LANE_BYTES, &vectors[row, 0], &out[row, 0])
        return result

    def cue(self, const float[:, ::1] vectors, list laned, list weights):
        """A cue's lanes, its weighted and its plain prefix, and the lengths of the lanes' vectors.

        The rows in `laned` take a lane each, and add to the weighted gist by their `weights`.
        """
        self.require_width(vectors.shape[1])
        cdef size_t used = len(laned), lane
        cdef size_t rows[LANES]
        cdef float shares[LANES]
        cdef float lengths[LANES]
        if not 0 < used <= LANES or used != <size_t>len(weights):
            raise ValueError(f"a cue has 1 to {LANES} lanes, each with a weight")
        for lane in range(used):
            if not 0 <= laned[lane] < vectors.shape[0]:
                raise ValueError("a lane's word must lie within its cue")
            rows[lane], shares[lane] = laned[lane], weights[lane]
        result = np.empty((2 * PREFIX_ROWS + used, LANE_BYTES), np.uint8)
        cdef uint8_t[:, ::1] out = result
        cdef const Backend *backend = active()
        cdef float gist[MAX_DIMENSIONS]
        cdef const float *own
        cdef float squares
        cdef Py_ssize_t i
        with nogil:
            self.add_up(&vectors[0, 0], vectors.shape[0], gist)
            self.project(backend, self.prefix_rows, PREFIX_BYTES, gist, &out[used + PREFIX_ROWS, 0])
            for lane in range(used):
                own, squares = &vectors[rows[lane], 0], 0
                for i in range(self.width):
                    gist[i] += shares[lane] * own[i]
                    squares += own[i] * own[i]
                lengths[lane] = sqrtf(squares)
                self.project(backend, self.lane_rows, LANE_BYTES, own, &out[lane, 0])
            self.project(backend, self.prefix_rows, PREFIX_BYTES, gist, &out[used, 0])
        weighted, plain = result[used:].reshape(2, PREFIX_BYTES)
        return result[:used], weighted, plain, [lengths[lane] for lane in range(used)]

    def sign(self, const float[:, ::1] vectors, size_t lead, size_t start, size_t stop, content):
        """The prefix and the detail of the passage `vectors[start:stop]`, as bytes.

        Its gist takes in `vectors[:lead]`. Its rows in `content` take a lane each, and spare lanes
        repeat the last.
        """
        self.require_width(vectors.shape[1])
        cdef size_t used = len(content), lane
        cdef size_t rows[LANES]
        if not (lead <= start < stop <= <size_t>vectors.shape[0] and 0 < used <= LANES):
            raise ValueError(f"a passage lies within the vectors, and has 1 to {LANES} lanes")
        for lane in range(used):
            if not 0 <= content[lane] < stop - start:
                raise ValueError("a lane's word must lie within its passage")
            rows[lane] = start + content[lane]
        cdef const Backend *backend = active()
        cdef float gist[MAX_DIMENSIONS]
        cdef float leading[MAX_DIMENSIONS]
        cdef uint8_t prefix[PREFIX_BYTES]
        cdef uint8_t detail[HV_BYTES]
        cdef uint8_t *out = detail
        cdef Py_ssize_t i
        with nogil:
            self.add_up(&vectors[0, 0], lead, leading)
            self.add_up(&vectors[start, 0], stop - start, gist)
            for i in range(self.width):
                gist[i] += leading[i]
            self.project(backend, self.prefix_rows, PREFIX_BYTES, gist, prefix)
            for lane in range(<size_t>LANES):
                if lane < used:
                    self.project(backend, self.lane_rows, LANE_BYTES, &vectors[rows[lane], 0], out)
                else:
                    memcpy(out, out - LANE_BYTES, LANE_BYTES)
                out += LANE_BYTES
        return prefix[:PREFIX_BYTES], detail[:HV_BYTES]

    def sign_sum(self, vectors, bint as_lane=False):
        """The prefix, or else the lane, of a sum of int8 vectors that are given as bytes."""
        cdef const Backend *backend = active()
        cdef const int8_t *rows = self.lane_rows if as_lane else self.prefix_rows
        cdef size_t size = LANE_BYTES if as_lane else PREFIX_BYTES
        cdef float total[MAX_DIMENSIONS]
        cdef uint8_t out[PREFIX_BYTES]
        cdef const int8_t *values
        cdef Py_ssize_t i, width = self.width
        cdef bytes vector
        for i in range(width):
            total[i] = 0
        for vector in vectors:
            self.require_width(len(vector))
            values = <const int8_t *><const char *>vector
            for i in range(width):
                total[i] += values[i]
        self.project(backend, rows, size, total, out)  # too brief to give up the GIL for
        return out[:size]

    cdef int require_width(self, Py_ssize_t width) except -1:
        if width != self.width:
            raise ValueError(f"the matrix does not fit vectors of {width} dimensions")
        return 0

    cdef void add_up(self, const float *vectors, Py_ssize_t count, float *total) noexcept nogil:
        cdef Py_ssize_t row, i, width = self.width
        for i in range(width):
            total[i] = 0
        for row in range(count):
            for i in range(width):
                total[i] += vectors[row * width + i]

    cdef void project(
        self, const Backend *backend, const int8_t *rows, size_t size, const float *vector,
        uint8_t *out,
    ) noexcept nogil:
        cdef int16_t quantised[MAX_DIMENSIONS]
        cdef float largest = 1e-30, scale
        cdef Py_ssize_t i
        for i in range(self.width):
            largest = max(largest, fabsf(vector[i]))
        scale = QUANTUM / largest
        for i in range(self.width):
            quantised[i] = <int16_t>(vector[i] * scale)
        backend.project(rows, 8 * size, self.width, quantised, out)
