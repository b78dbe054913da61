"""The loops over a text's words: cutting it up, and hashing words into a model's buckets.

They work on Python's strings, so they hold the GIL.
"""

from cpython.unicode cimport Py_UNICODE_ISSPACE
from libc.stdint cimport uint8_t, uint32_t

cdef extern from "Python.h":
    bint PyObject_IS_GC(object)
    void PyObject_GC_UnTrack(void *)

cdef uint32_t PAIR_MULTIPLIER = 40503
cdef uint32_t CRC_TABLE[256]

cdef uint32_t entry, value
for entry in range(256):
    value = entry
    for _ in range(8):
        value = (value >> 1) ^ (0xEDB88320U if value & 1 else 0U)
    CRC_TABLE[entry] = value


def split(str text not None, Py_ssize_t max_chunk, by_chunk, list starts=None):
    """The words of each run of up to `max_chunk` characters between white space.

    `by_chunk[run]` has a run's words, each with its `offset`. Their starts go to `starts`.
    """
    cdef list words = []
    cdef Py_ssize_t start = 0, end, size = len(text)
    while start < size:
        end = start
        while end < size and end - start < max_chunk and not Py_UNICODE_ISSPACE(text[end]):
            end += 1
        if end > start:
            for word in by_chunk[text[start:end]]:
                words.append(word)
                if starts is not None:
                    starts.append(start + <Py_ssize_t>word.offset)
        start = max(end, start + 1)
    return words


def untracked(record):
    """Hide a record that can be in no cycle from the garbage collector, and return it.

    A full collection stops every thread while it visits each object, so many records make it long.
    """
    if PyObject_IS_GC(record):
        PyObject_GC_UnTrack(<void *>record)
    return record


def gram_buckets(str lead not None, list words not None, uint32_t buckets, str first=None):
    """The CRC-32 of `lead + word` for each word, modulo `buckets`.

    With `first`, which stands before the first word, it is of `lead + previous + " " + word`.
    """
    _require_some(buckets)
    cdef uint32_t after_lead = _crc(0xFFFFFFFFU, lead), before = after_lead
    cdef list found = []
    for word in words:
        if first is not None:
            before, first = _crc(_crc(after_lead, first), " "), word
        found.append(~_crc(before, word) % buckets)
    return found


def with_pairs(list hashed not None, uint32_t buckets):
    """The distinct buckets of a sentence's words, and one for each pair of neighbours.

    A word has a tuple of buckets, whose first stands for it in a pair.
    """
    _require_some(buckets)
    cdef set pairs = set()
    cdef unsigned long long previous = 0, own
    for word in hashed:
        own = word[0]
        pairs.add((previous * PAIR_MULTIPLIER + own + 1) % buckets)
        previous = own
    return list(pairs.union(*hashed))


def add_rows(const float[:, ::1] matrix, list rows not None, float scale, float[::1] total):
    """Add `scale * matrix[rows].sum(axis=0)` to `total`."""
    cdef float sums[64]
    cdef Py_ssize_t row, i, width = matrix.shape[1]
    if width > 64 or total.shape[0] != width:
        raise ValueError("the total must be as wide as the matrix, and at most 64")
    for i in range(width):
        sums[i] = 0
    for row in rows:
        if not 0 <= row < matrix.shape[0]:
            raise ValueError("a row must lie within the matrix")
        for i in range(width):
            sums[i] += matrix[row, i]
    for i in range(width):
        total[i] += sums[i] * scale


cdef int _require_some(uint32_t buckets) except -1:
    if not buckets:
        raise ValueError("there must be a bucket")
    return 0


cdef uint32_t _crc(uint32_t state, str text) except? 0:
    cdef uint8_t byte
    for byte in <bytes>text.encode("utf-8", "replace"):
        state = CRC_TABLE[<uint8_t>state ^ byte] ^ (state >> 8)
    return state
