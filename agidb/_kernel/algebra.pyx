"""Hypervector algebra, and exact search."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t

from agidb._kernel.backend cimport HV_BYTES, Backend, active
from agidb._kernel.topk cimport TopK, topk_over, topk_push

import numpy as np

cdef enum:
    RUN = 256
    INDEX_BITS = 48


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
