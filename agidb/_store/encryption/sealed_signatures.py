"""Reading sealed signatures: a process's own decrypted copy, which the kernel scans.

Rows and prefixes, a sixth of the bytes, are all decrypted. Details are decrypted when a recall
asks for them, and their used lanes are kept while there is room. A process that goes on recalling
decrypts the rest in bulk, newest first, which one that answers once and ends never pays for.
"""

import mmap
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.sealed import LaneCache, aligned_zeros
from agidb._kernel.slots import NO_SLOT, ROW, SEGMENT_SLOTS, SlotError, Slots, Summaries
from agidb._store.encryption import sealed_files
from agidb._store.encryption.ciphers import NONCE_BYTES
from agidb._store.encryption.key_ring import KeyRing
from agidb._store.encryption.sealed_files import (
    HEAD_BYTES,
    SEALED_SUMMARY,
    SealedSlotFile,
    SlotCipher,
    block_of,
    slot_offsets,
    summary_offset,
    unreadable,
)
from agidb._store.index.signatures import REBUILD, SignatureFile
from agidb._store.index.slot_files import DETAIL_BYTES, PREFIX_BYTES, SlotFile, runs
from agidb.errors import DamagedStoreError

_MAX_COPY_BYTES = 256 << 20  # lanes get what rows and prefixes leave of this
_MIN_CACHE_BYTES = 16 << 20
_MISSES_BEFORE_FILL = 4096  # a few recalls
_MAX_FILL = 128 * SEGMENT_SLOTS  # which bounds the wait of the recall that does it
_FILL_BATCH = 256  # so that the decrypted slots stay in the processor's cache
_ROWS_BYTES = SEGMENT_SLOTS * ROW.itemsize
_TORN_READ_S = 0.05


class SealedSignatureFile(SignatureFile):
    _FILE = SealedSlotFile

    def __init__(self, folder: Path, generation: int, keys: KeyRing) -> None:
        super().__init__(folder, generation)
        self._keys = keys
        self._lock = threading.Lock()
        self._copy: _Copy | None = None

    def open(self, flags: int, path: Path | None = None) -> SlotFile:
        return SealedSlotFile(path or self.path, flags, self._keys)

    def slots(self, count: int, committed: int | None = None) -> Slots:
        if not count:
            return Slots(b"", 0)
        inode = self._require_whole(count).st_ino
        with self._lock:
            copy = self._copy
            if not (copy and copy.inode == inode and copy.is_of_its_file()):
                copy = _Copy(self._map(), inode, self._keys)
                if not copy.is_generation(self.generation):
                    raise DamagedStoreError(
                        f"the signature file {self.path} was altered or swapped; {REBUILD}"
                    )
                self._copy = copy
            elif len(copy.file) < SealedSlotFile.bytes_for(count):
                copy.file = self._map()
            return copy.view(count, count if committed is None else committed)

    def unmap(self) -> None:
        self._copy = None

    def blank(self, slots: Sequence[int] | NDArray[np.integer]) -> None:
        super().blank(slots)
        if copy := self._copy:  # other processes do this at their next read
            with suppress(DamagedStoreError):
                self.slots(copy.committed)


class _Copy:
    """One file's decrypted rows and prefixes, and its cache of lanes."""

    def __init__(self, file: mmap.mmap, inode: int, keys: KeyRing) -> None:
        self.file, self.inode = file, inode
        self.committed = 0
        """How many slots are loaded for good. Later ones may yet be rolled back."""
        self._header, self._mark = file[: sealed_files.MARK.start], file[sealed_files.MARK]
        self._cipher = SlotCipher(keys, self._header[sealed_files.SALT])
        self._lock = threading.Lock()
        self._heads = np.zeros((0, SEGMENT_SLOTS * HEAD_BYTES), np.uint8)
        self._summaries = Summaries(0)
        self._nonces: dict[int, bytes] = {}  # of the summaries that were loaded
        self._damaged: set[int] = set()
        self.cache = LaneCache(0, 0)
        self._misses = 0

    def is_of_its_file(self) -> bool:
        return self.file[: len(self._header)] == self._header

    def is_generation(self, generation: int) -> bool:
        return self._cipher.is_generation(generation, self._header[sealed_files.GENERATION])

    def view(self, count: int, committed: int) -> Slots:
        with self._lock:
            if (mark := self.file[sealed_files.MARK]) != self._mark:
                self._follow_erasures()
                self._mark = mark
            if count > self.committed:
                self._grow(-(-count // SEGMENT_SLOTS))
                for first, run in runs(self.committed, count - self.committed):
                    self._load(first, run, is_new=True)
                self.committed = max(self.committed, committed)
            return Slots(self._heads.ravel(), count, self._summaries, self, committed)

    def require_whole(self) -> None:
        """Refuse a scan that would pass over a slot in silence."""
        if self._damaged:
            time.sleep(_TORN_READ_S)  # an erasure may have been rewriting it
            with self._lock:
                for segment in list(self._damaged):
                    self._reload(segment)
                if self._damaged:
                    raise SlotError("a slot was altered or swapped")

    def details(self, slots: NDArray[np.uint32]) -> NDArray[np.uint8]:
        """Decrypt details afresh."""
        return np.ascontiguousarray(block_of(_authentic(self._open(slots))).details)

    def open_missing(self, slots: NDArray[np.uint32]) -> list[bytes | None]:
        """Decrypt slots that the cache lacks, and add them to it."""
        # Taken first, so that no cache gets what an erasure or a rollback has outdated meanwhile.
        with self._lock:
            cache, committed = self.cache, self.committed
            is_due = self._misses >= _MISSES_BEFORE_FILL
            self._misses = 0 if is_due else self._misses + len(slots)
        opened = _authentic(self._open(slots))
        cache.add(slots, opened, committed)
        if is_due and not cache.is_full:
            self._fill(cache, committed)
        return opened

    def _fill(self, cache: LaneCache, committed: int) -> None:
        newest_first = cache.absent(committed)[::-1][:_MAX_FILL].astype(np.uint32)
        for start in range(0, len(newest_first), _FILL_BATCH):
            if not cache.is_full:
                batch = newest_first[start : start + _FILL_BATCH]
                cache.add(batch, self._open(batch), committed)

    def _empty_cache(self) -> None:
        slots = len(self._heads) * SEGMENT_SLOTS
        loaded = max(self.committed, slots // 2)  # `_grow` makes twice the room that it needs
        room = max(_MAX_COPY_BYTES - loaded * HEAD_BYTES, _MIN_CACHE_BYTES)
        self.cache, self._misses = LaneCache(slots, min(room, slots * DETAIL_BYTES)), 0

    def _grow(self, segments: int) -> None:
        """Make room. Pages that are never touched cost nothing, so it takes plenty."""
        if segments > len(self._heads):
            heads = aligned_zeros(2 * segments, SEGMENT_SLOTS * HEAD_BYTES)
            heads[: len(self._heads)] = self._heads
            self._heads = heads
            self._summaries = Summaries(len(heads))
            self._empty_cache()

    def _follow_erasures(self) -> None:
        self._empty_cache()
        for segment in range(-(-self.committed // SEGMENT_SLOTS)):
            offset = summary_offset(segment)
            if self.file[offset : offset + NONCE_BYTES] != self._nonces.get(segment):
                self._reload(segment)

    def _reload(self, segment: int) -> None:
        first = segment * SEGMENT_SLOTS
        self._damaged.discard(segment)
        self._summaries = Summaries(len(self._heads))
        if first < self.committed:
            self._load(first, min(self.committed - first, SEGMENT_SLOTS), is_new=False)

    def _load(self, first: int, count: int, *, is_new: bool) -> None:
        """Decrypt rows and prefixes within one segment, while other threads may be scanning it."""
        segment, place = divmod(first, SEGMENT_SLOTS)
        numbers = np.arange(first, first + count)
        if count == SEGMENT_SLOTS and (summary := self._summary(segment)):
            rows, prefixes = _columns(np.frombuffer(summary, np.uint8))
            rows = rows.view(np.uint8).copy().view(ROW)
        else:
            rows, prefixes, _ = block_of(self._open(numbers))
        own_rows, own_prefixes = _columns(self._heads[segment])
        own_rows, own_prefixes = own_rows[place:][:count], own_prefixes[place:][:count]
        rows["next"] = NO_SLOT if is_new else own_rows["next"]
        own_rows.view(np.uint8)[:], own_prefixes[:] = rows.view(np.uint8), prefixes
        if unreadable(rows).any():
            self._damaged.add(segment)
        if is_new:
            linked = (rows["first"] == numbers) & (rows["previous"] < numbers)
            every_row = self._heads[:, :_ROWS_BYTES].view(ROW)
            every_row["next"][np.divmod(rows["previous"][linked], SEGMENT_SLOTS)] = numbers[linked]

    def _summary(self, segment: int) -> bytes | None:
        offset = summary_offset(segment)
        sealed = self.file[offset : offset + SEALED_SUMMARY]
        if summary := self._cipher.open_summary(segment, memoryview(sealed)):
            self._nonces[segment] = sealed[:NONCE_BYTES]
        return summary

    def _open(self, slots: NDArray[np.integer]) -> list[bytes | None]:
        return self._cipher.open_slots(slots, self.file, slot_offsets(slots))


def _authentic(opened: list[bytes | None]) -> list[bytes | None]:
    if not all(opened):
        raise SlotError("a slot was altered or swapped")
    return opened


def _columns(heads: NDArray[np.uint8]) -> tuple[NDArray[np.void], NDArray[np.uint8]]:
    return heads[:_ROWS_BYTES].view(ROW), heads[_ROWS_BYTES:].reshape(-1, PREFIX_BYTES)
