"""A ±1 projection to 8,192 bits that needs no matrix.

The matrix is a stack of Hadamard matrices, each with some of its columns negated. Its rows are
orthogonal within a block, and the fast transform applies one in n log n additions.
"""

from libc.math cimport fabsf
from libc.stdint cimport int32_t, uint8_t

from agidb._kernel.backend cimport HV_BYTES

import numpy as np

cdef enum:
    BITS = 8192
    QUANTUM = 131071  # integers give the same bits everywhere, and sums of these fit in 32 bits


def signs(const float[:, ::1] vectors, const uint8_t[::1] flips):
    """A hypervector for each finite row. The bits of `flips` say which columns are negated."""
    cdef size_t width = vectors.shape[1], block = 1
    if not 0 < width <= BITS or flips.shape[0] != HV_BYTES:
        raise ValueError(f"vectors have 1 to {BITS} dimensions, and flips is a hypervector")
    while block < width:
        block *= 2
    result = np.zeros((vectors.shape[0], HV_BYTES), np.uint8)
    cdef uint8_t[:, ::1] out = result
    cdef Py_ssize_t row
    with nogil:
        for row in range(vectors.shape[0]):
            project(&vectors[row, 0], width, block, &flips[0], &out[row, 0])
    return result


cdef void project(
    const float *vector, size_t width, size_t block, const uint8_t *flips, uint8_t *out
) noexcept nogil:
    cdef int32_t sums[BITS]
    cdef int32_t value
    cdef float largest = 1e-30
    cdef size_t i, column
    for i in range(width):
        largest = max(largest, fabsf(vector[i]))
    for i in range(<size_t>BITS):
        column = i & (block - 1)
        value = <int32_t>(<double>vector[column] / largest * QUANTUM) if column < width else 0
        sums[i] = value * (1 - 2 * (flips[i >> 3] >> (7 - (i & 7)) & 1))
    transform(sums, block)
    for i in range(<size_t>BITS):
        out[i >> 3] |= (sums[i] > 0) << (7 - (i & 7))


cdef void transform(int32_t *sums, size_t block) noexcept nogil:
    """Walsh-Hadamard, on every block at once."""
    cdef size_t span = 1, start, i
    cdef int32_t left, right
    while span < block:
        start = 0
        while start < BITS:
            for i in range(start, start + span):
                left, right = sums[i], sums[i + span]
                sums[i], sums[i + span] = left + right, left - right
            start += 2 * span
        span *= 2
