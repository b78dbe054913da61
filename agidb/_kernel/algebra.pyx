"""Hypervector algebra, exact search, and the projection that makes signatures."""

from libc.math cimport fabsf, rint
from libc.stdint cimport int16_t, uint8_t, uint32_t, uint64_t

from agidb._kernel.backend cimport HV_BYTES, Backend, active
from agidb._kernel.topk cimport TopK, topk_over, topk_push

import numpy as np

cdef enum:
    RUN = 256
    INDEX_BITS = 48
    # With matrix entries within a byte, sums over MOST_DIMENSIONS columns fit in 32 bits.
    QUANTUM = 2047
    MOST_DIMENSIONS = 8192


cdef int require_width(Py_ssize_t width) except -1:
    if width != HV_BYTES:
        raise ValueError(f"a hypervector has {HV_BYTES} bytes, not {width}")
    return 0


def bind(const uint8_t[::1] a, const uint8_t[::1] b):
    require_width(a.shape[0])
    require_width(b.shape[0])
    cdef const Backend *backend = active()
    result = np.empty(HV_BYTES, np.uint8)
    cdef uint8_t[::1] out = result
    with nogil:
        backend.bind(&a[0], &b[0], &out[0])
    return result


def majority(const uint8_t[:, ::1] vectors, const uint8_t[::1] tie_break):
    require_width(vectors.shape[1])
    require_width(tie_break.shape[0])
    if not 0 < vectors.shape[0] <= 1 << 30:
        raise ValueError("a majority needs from 1 to 2**30 voters")
    cdef const Backend *backend = active()
    result = np.empty(HV_BYTES, np.uint8)
    cdef uint8_t[::1] out = result
    with nogil:
        backend.majority(&vectors[0, 0], vectors.shape[0], &tie_break[0], &out[0])
    return result


def rotate(const uint8_t[::1] vector, size_t bits):
    """Move bit i to i + bits, counting from the high bit of the first byte, and wrap around."""
    require_width(vector.shape[0])
    result = np.empty(HV_BYTES, np.uint8)
    cdef uint8_t[::1] out = result
    cdef size_t at, pair
    with nogil:
        for at in range(<size_t>HV_BYTES):
            pair = vector[(at + HV_BYTES - 1) % HV_BYTES] << 8 | vector[at]
            out[(at + bits // 8) % HV_BYTES] = <uint8_t>(pair >> bits % 8)
    return result


def distances(const uint8_t[::1] query, const uint8_t[:, ::1] vectors):
    require_width(query.shape[0])
    require_width(vectors.shape[1])
    cdef const Backend *backend = active()
    result = np.empty(vectors.shape[0], np.uint32)
    cdef uint32_t[::1] out = result
    with nogil:
        backend.distances(&query[0], &vectors[0, 0], vectors.shape[0], &out[0])
    return result


def nearest(const uint8_t[::1] query, const uint8_t[:, ::1] vectors, size_t k):
    """The indices and distances of the k nearest rows, ordered by (distance, index)."""
    require_width(query.shape[0])
    require_width(vectors.shape[1])
    cdef const Backend *backend = active()
    cdef size_t count = vectors.shape[0], first = 0, run, i
    result = np.empty(min(k, count), np.uint64)
    cdef uint64_t[::1] keys = result
    cdef TopK top = topk_over(&keys[0], keys.shape[0])
    cdef uint32_t found[RUN]
    cdef uint64_t key
    with nogil:
        while first < count:
            run = min(<size_t>RUN, count - first)
            backend.distances(&query[0], &vectors[first, 0], run, found)
            for i in range(run):
                key = <uint64_t>found[i] << INDEX_BITS | (first + i)
                if key < top.bound:
                    topk_push(&top, key)
            first += run
    result.sort()
    packed = result.view(np.int64)
    return packed & ((<uint64_t>1 << INDEX_BITS) - 1), packed >> <int>INDEX_BITS


def weighted_votes(const uint8_t[:, ::1] voters, size_t width, double lead, double other):
    """Each bit votes 1 or -1, the first voter with the weight `lead`. Sums are rounded to int8."""
    if voters.shape[0] < 1 or 8 * <size_t>voters.shape[1] < width:
        raise ValueError(f"there must be a voter, of at least {width} bits")
    result = bytearray(width)
    cdef signed char *out = <signed char *><char *>result
    cdef Py_ssize_t voter, others = voters.shape[0] - 1
    cdef size_t at
    cdef int ones, shift
    cdef double total
    with nogil:
        for at in range(width):
            ones, shift = 0, 7 - at % 8
            for voter in range(1, others + 1):
                ones += voters[voter, at // 8] >> shift & 1
            total = lead * (2 * (voters[0, at // 8] >> shift & 1) - 1) + other * (2 * ones - others)
            out[at] = <signed char>max(-127, min(127, rint(total)))
    return bytes(result)


def project(const int16_t[:, ::1] matrix, const float[:, ::1] vectors):
    """sign(matrix @ vector) for each finite vector, packed into bytes."""
    cdef size_t bits = matrix.shape[0], width = matrix.shape[1], row, i
    if bits % 8 or not 0 < width <= MOST_DIMENSIONS or <size_t>vectors.shape[1] != width:
        raise ValueError("the matrix and the vectors do not fit each other")
    cdef const Backend *backend = active()
    result = np.empty((vectors.shape[0], bits // 8), np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef int16_t quantised[MOST_DIMENSIONS]
    cdef float largest, scale
    with nogil:
        for row in range(<size_t>vectors.shape[0]):
            largest = 1e-30
            for i in range(width):
                largest = max(largest, fabsf(vectors[row, i]))
            scale = QUANTUM / largest
            for i in range(width):
                quantised[i] = <int16_t>(vectors[row, i] * scale)
            backend.project(&matrix[0, 0], bits, width, quantised, &out[row, 0])
    return result
