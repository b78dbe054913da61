"""Grouping the few hundred columns of one recall, where NumPy's own overhead is most of the cost.

A matrix has one column for each passage or episode.
"""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, UINT32_MAX, uint32_t, uint64_t
from libc.string cimport memcpy

import numpy as np

cdef uint64_t GOLDEN_RATIO = 0x9E3779B97F4A7C15  # multiplying by it mixes a key into its high bits


def union(*arrays):
    """The slots in any of the arrays, ascending, and without NO_SLOT."""
    joined = np.concatenate(arrays, axis=None)
    joined.sort()
    cdef uint32_t[::1] slots = joined
    cdef Py_ssize_t i, kept = 0
    with nogil:
        for i in range(slots.shape[0]):
            if slots[i] != UINT32_MAX and (not kept or slots[i] != slots[kept - 1]):
                slots[kept] = slots[i]
                kept += 1
    return joined[:kept]


def descending(const float[::1] scores):
    """The columns by score, best first; the earlier wins a tie."""
    result = np.empty(scores.shape[0], np.uint64)
    cdef uint64_t[::1] keys = result
    cdef Py_ssize_t i
    cdef float score
    cdef uint32_t bits
    with nogil:
        for i in range(scores.shape[0]):
            score = scores[i] if scores[i] else 0  # not -0
            memcpy(&bits, &score, sizeof(bits))
            # As integers, negative floats already descend, and come after the others.
            keys[i] = <uint64_t>(bits if bits >> 31 else bits ^ INT32_MAX) << 32 | i
    result.sort()
    return result.astype(np.uint32).astype(np.intp)


def grouped(keys):
    """A group for each integer key, numbered in order of appearance; and how many there are."""
    cdef const uint64_t[::1] given = np.ascontiguousarray(keys, np.uint64)
    cdef size_t bits = int(given.shape[0]).bit_length() + 1, cell
    result = np.empty(given.shape[0], np.intp)
    cdef Py_ssize_t[::1] groups = result
    # An open hash table, at most half full. A cell is 0, or 1 + where its key first appeared.
    cdef Py_ssize_t[::1] table = np.zeros(<size_t>1 << bits, np.intp)
    cdef Py_ssize_t i, count = 0
    with nogil:
        for i in range(given.shape[0]):
            cell = given[i] * GOLDEN_RATIO >> (64 - bits)
            while table[cell] and given[table[cell] - 1] != given[i]:
                cell = (cell + 1) & (table.shape[0] - 1)
            if table[cell]:
                groups[i] = groups[table[cell] - 1]
            else:
                table[cell], groups[i] = i + 1, count
                count += 1
    return result, count


def group_maxima(const float[:, ::1] matrix, const Py_ssize_t[::1] groups, Py_ssize_t count):
    """One column for each of `count` groups, with the greatest of its members in each row."""
    if groups.shape[0] != matrix.shape[1]:
        raise ValueError("there must be one group for each column")
    require_below(&groups[0], groups.shape[0], count)
    result = np.empty((matrix.shape[0], count), np.float32)
    cdef float[:, ::1] out = result
    cdef Py_ssize_t row, i
    with nogil:
        for row in range(matrix.shape[0]):
            for i in range(count):
                out[row, i] = -INFINITY
            for i in range(groups.shape[0]):
                out[row, groups[i]] = max(out[row, groups[i]], matrix[row, i])
    return result


def window_maxima(const float[:, ::1] matrix, const Py_ssize_t[:, ::1] windows):
    """`matrix[:, windows].max(axis=1)`: each column of `windows` lists columns of the matrix."""
    require_below(&windows[0, 0], windows.shape[0] * windows.shape[1], matrix.shape[1])
    result = np.empty((matrix.shape[0], windows.shape[1]), np.float32)
    cdef float[:, ::1] out = result
    cdef Py_ssize_t row, i, member
    cdef float greatest
    with nogil:
        for row in range(matrix.shape[0]):
            for i in range(windows.shape[1]):
                greatest = -INFINITY
                for member in range(windows.shape[0]):
                    greatest = max(greatest, matrix[row, windows[member, i]])
                out[row, i] = greatest
    return result


cdef int require_below(const Py_ssize_t *indices, Py_ssize_t count, Py_ssize_t bound) except -1:
    cdef Py_ssize_t i
    for i in range(count):
        if not 0 <= indices[i] < bound:
            raise IndexError(f"{indices[i]} is not among the {bound} columns")
    return 0
