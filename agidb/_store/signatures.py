"""The signature file: fixed-size segments of slots, written with calls and read through a map.

Writing with calls turns a full disk into an error, where a map would raise SIGBUS. The file only
grows, so nothing that a reader has mapped can vanish. `agidb._kernel.slots` has the layout.
"""

import mmap
import os
import sys
import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.slots import ROW, SEGMENT_BYTES, SEGMENT_SLOTS, Slots, unknown_zones
from agidb._store.folder import SIGNATURES, sync_folder
from agidb.errors import DamagedStoreError

REBUILD = "run `agidb reindex --signatures` to rebuild it from the text"

_CHECKED_ROW_BYTES = ROW.itemsize - 8  # all but `checksum` and `next`
_NEXT_OFFSET = ROW.itemsize - 4
_KEPT_WHEN_BLANK = ("episode", "first", "passages", "previous", "next")
_PREFIX_BYTES, _DETAIL_BYTES = 128, 1024
_UNMAPPED: tuple[int, mmap.mmap | bytes, NDArray[np.int64]] = (0, b"", unknown_zones(0))
_GROWTH = 16  # a file grows by a sixteenth, so that readers seldom have to map it again


def checksums(
    rows: NDArray[np.void], prefixes: NDArray[np.uint8], details: NDArray[np.uint8]
) -> list[int]:
    raw = rows.view(np.uint8).reshape(len(rows), -1)[:, :_CHECKED_ROW_BYTES]
    return [zlib.crc32(slot.data) for slot in np.hstack([raw, prefixes, details])]


def segments(slots: Slots) -> Iterator[NDArray[np.uint32]]:
    for start in range(0, slots.count, SEGMENT_SLOTS):
        yield np.arange(start, min(start + SEGMENT_SLOTS, slots.count), dtype=np.uint32)


def bad_checksums(slots: Slots) -> int:
    bad = 0
    for numbers in segments(slots):
        rows = slots.rows(numbers)
        bad += int((rows["checksum"] != checksums(rows, *slots.signatures(numbers))).sum())
    return bad


def remove_generations_before(folder: Path, generation: int) -> None:
    """A later one is left alone: it may be a moment from its commit."""
    for path in (folder / SIGNATURES).glob("*.slots"):
        if path.stem.isdecimal() and int(path.stem) < generation:
            SignatureFile(path).remove()


def remove_unfinished(folder: Path, idle_for_s: float | None = None) -> None:
    """A rebuild that is still alive finds its file gone, and stops without changing anything."""
    for path in (folder / SIGNATURES).glob("*.unfinished"):
        with suppress(FileNotFoundError):
            if idle_for_s is None or time.time() - path.stat().st_mtime > idle_for_s:
                SignatureFile(path).remove()


class SignatureFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._mapped = _UNMAPPED

    @classmethod
    def of(cls, folder: Path, generation: int) -> "SignatureFile":
        return cls(folder / SIGNATURES / f"{generation:06}.slots")

    @classmethod
    def unfinished(cls, folder: Path, token: str) -> "SignatureFile":
        return cls(folder / SIGNATURES / f"{token}.unfinished")

    def become(self, generation: int) -> None:
        self.path.replace(self.of(self.path.parent.parent, generation).path)
        sync_folder(self.path.parent)

    def slots(self, count: int) -> Slots:
        """A view of the committed slots, which pins the map for as long as it lives."""
        if not count:
            return Slots(b"", 0)
        # Checked on every read, since touching a map past a truncated end kills the process.
        inode = self._require_whole(count).st_ino
        mapped_inode, mapped, zones = self._mapped
        if inode != mapped_inode or len(mapped) < _bytes_for(count):
            with self.path.open("rb") as file:
                mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            zones = unknown_zones(len(mapped))
            self._mapped = (inode, mapped, zones)
        return Slots(mapped, count, zones)

    def append(
        self,
        first: int,
        rows: NDArray[np.void],
        prefixes: NDArray[np.uint8],
        details: NDArray[np.uint8],
        links: Mapping[int, int],
    ) -> None:
        """Write slots from `first` on, and the `next` of earlier ones, durably."""
        if first:
            self._require_whole(first)
        else:  # archives and version control drop empty folders
            self.path.parent.mkdir(mode=0o700, exist_ok=True)
        rows["checksum"] = checksums(rows, prefixes, details)
        with self._opened(create=not first) as file:
            size, needed = os.fstat(file.fileno()).st_size, _bytes_for(first + len(rows))
            if size < needed:
                file.truncate(needed + needed // SEGMENT_BYTES // _GROWTH * SEGMENT_BYTES)
            column_start = 0
            for column in (rows.view(np.uint8).reshape(len(rows), -1), prefixes, details):
                for slot, run in _runs(first, len(rows)):
                    file.seek(_offset(slot, column_start, column.shape[1]))
                    file.write(column[slot - first :][:run].data)
                column_start += SEGMENT_SLOTS * column.shape[1]
            for slot, following in links.items():
                file.seek(_offset(slot, 0, ROW.itemsize) + _NEXT_OFFSET)
                file.write(following.to_bytes(4, "little"))
            file.flush()
            _sync(file.fileno())
        if not first:
            sync_folder(self.path.parent)

    def blank(self, slots: Sequence[int] | NDArray[np.integer]) -> None:
        """Durably zero all that these slots say of their text. Hold the write lock.

        What is kept lets a walk pass over them. It can be repeated, and skips what a damaged file
        no longer holds, so that damage never stands in the way of an erasure.
        """
        numbers = np.unique(np.asarray(slots, np.int64))
        stretches = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
        with suppress(FileNotFoundError), self._opened(create=False) as file:
            size = os.fstat(file.fileno()).st_size
            for stretch in filter(len, stretches):
                for slot, run in _runs(int(stretch[0]), len(stretch)):
                    _blank_run(file, size, slot, run)
            file.flush()
            _sync(file.fileno())

    def remove(self) -> None:
        self._mapped = _UNMAPPED
        with suppress(FileNotFoundError, PermissionError):  # Windows keeps a file that is mapped
            self.path.unlink()

    @contextmanager
    def _opened(self, create: bool) -> Iterator[BinaryIO]:
        flags = os.O_RDWR | (os.O_CREAT if create else 0) | getattr(os, "O_BINARY", 0)
        with open(os.open(self.path, flags, 0o600), "r+b") as file:
            yield file

    def _require_whole(self, count: int) -> os.stat_result:
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            raise DamagedStoreError(
                f"the signature file {self.path} is missing; {REBUILD}"
            ) from None
        if status.st_size < _bytes_for(count):
            raise DamagedStoreError(f"the signature file {self.path} is truncated; {REBUILD}")
        return status


def _blank_run(file: BinaryIO, size: int, slot: int, run: int) -> None:
    file.seek(_offset(slot, 0, ROW.itemsize))
    old = np.frombuffer(file.read(run * ROW.itemsize).ljust(run * ROW.itemsize, b"\0"), ROW)
    rows = np.zeros(run, ROW)
    for field in _KEPT_WHEN_BLANK:
        rows[field] = old[field]
    prefixes, details = (np.zeros((run, n), np.uint8) for n in (_PREFIX_BYTES, _DETAIL_BYTES))
    rows["checksum"] = checksums(rows, prefixes, details)
    column_start = 0
    for column in (rows.view(np.uint8).reshape(run, -1), prefixes, details):
        offset = _offset(slot, column_start, column.shape[1])
        file.seek(offset)
        file.write(column.tobytes()[: max(size - offset, 0)])
        column_start += SEGMENT_SLOTS * column.shape[1]


def _bytes_for(count: int) -> int:
    return -(-count // SEGMENT_SLOTS) * SEGMENT_BYTES


def _offset(slot: int, column_start: int, width: int) -> int:
    segment, place = divmod(slot, SEGMENT_SLOTS)
    return segment * SEGMENT_BYTES + column_start + place * width


def _runs(first: int, count: int) -> Iterator[tuple[int, int]]:
    """The stretches of these slots that each lie in one segment."""
    end = first + count
    while first < end:
        run = min(end - first, SEGMENT_SLOTS - first % SEGMENT_SLOTS)
        yield first, run
        first += run


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # where fsync leaves the data in the drive's cache
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    else:
        getattr(os, "fdatasync", os.fsync)(descriptor)
