"""The loops of an encrypted store: opening many slots, and keeping their lanes.

The cipher is the caller's. All here holds the GIL, which is also the cache's only lock.
"""

cimport cython
from libc.stdint cimport int64_t
from libc.string cimport memcpy

from agidb._kernel.backend cimport HV_BYTES, LANE_BYTES, LANES, PREFIX_BYTES, prefetch
from agidb._kernel.slots cimport ROW_BYTES, Row

import numpy as np

cdef enum:
    CACHE_LINE = 64
    GROUP = 4  # lanes, as many as the back ends read at once
    GROUP_BYTES = GROUP * LANE_BYTES
    MAX_GROUPS = LANES // GROUP
    HEAD_BYTES = ROW_BYTES + PREFIX_BYTES


def aligned_zeros(size_t rows, size_t width):
    """Return a table of bytes that starts a cache line. Its untouched pages cost no memory."""
    spare = np.zeros(rows * width + CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % CACHE_LINE:][:rows * width].reshape(rows, width)


def decrypt_each(
    decrypt, failure, const uint8_t[::1] source not None, const int64_t[::1] offsets not None,
    size_t nonce_bytes, size_t size, list places not None,
):
    """Return `decrypt(nonce, rest, place)` of the `size` bytes at each offset.

    An item is None where that raises `failure`.
    """
    cdef Py_ssize_t i, count = offsets.shape[0]
    cdef size_t line
    cdef const char *sealed
    if len(places) != count or nonce_bytes > size:
        raise ValueError("each item needs a place, and room for its nonce")
    for i in range(count):
        if not 0 <= offsets[i] <= source.shape[0] - <int64_t>size:
            raise ValueError(f"there are no {size} bytes at offset {offsets[i]}")
    opened = []
    for i in range(count):
        # Items lie far apart, so the next is fetched while this one is decrypted.
        for line in range(size // CACHE_LINE + 1):
            prefetch(&source[offsets[min(i + 1, count - 1)]] + line * CACHE_LINE)
        sealed = <const char *>&source[offsets[i]]
        try:
            opened.append(decrypt(sealed[:nonce_bytes], sealed[nonce_bytes:size], places[i]))
        except failure:
            opened.append(None)
    return opened


@cython.final
cdef class LaneCache:
    """The used lanes of some of the first `slots` slots, packed into at most `size` bytes.

    It only grows, so what it has handed out stays valid for as long as it lives.
    """

    def __cinit__(self, size_t slots, size_t size):
        # A whole detail can be read from any place, whatever a damaged row says.
        self.groups = aligned_zeros(1 + size // GROUP_BYTES + MAX_GROUPS, GROUP_BYTES)
        self.places = np.zeros(slots, np.uint32)
        self.filled = 1  # a place of 0 means none

    @property
    def is_full(self):
        return self.filled + MAX_GROUPS > <size_t>self.groups.shape[0]

    def absent(self, size_t count):
        """Return those of the first `count` slots that it lacks."""
        return np.flatnonzero(np.asarray(self.places[:count]) == 0)

    def add(self, const uint32_t[::1] slots not None, list opened not None, uint32_t committed):
        """Keep the lanes of these decrypted slots, while there is room.

        None is passed over. So is a slot past `committed`, which may be written again.
        """
        cdef Py_ssize_t i
        cdef size_t groups
        cdef const char *slot
        if len(opened) != slots.shape[0] or committed > self.places.shape[0]:
            raise ValueError("the slots do not fit the cache")
        for i in range(slots.shape[0]):
            if self.filled + MAX_GROUPS > <size_t>self.groups.shape[0]:
                return
            if opened[i] is None or slots[i] >= committed or self.places[slots[i]]:
                continue
            slot = whole_slot(opened[i])
            groups = min(((<const Row *>slot).lanes + GROUP - 1) // GROUP, <int>MAX_GROUPS)
            memcpy(&self.groups[self.filled, 0], slot + HEAD_BYTES, groups * GROUP_BYTES)
            self.places[slots[i]] = self.filled
            self.filled += groups


cdef const char *whole_slot(bytes opened) except NULL:
    if opened is None or len(opened) != HEAD_BYTES + HV_BYTES:
        raise ValueError("a slot is a row, a prefix and a detail")
    return opened
