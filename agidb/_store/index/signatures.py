"""The signature file: fixed-size segments of slots, written with calls and read through a map.

The file only grows, so nothing that a reader has mapped can vanish. It grows by holes, but only
committed slots are read and those were written, so no read asks a full disk for a page.
"""

import mmap
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agidb._base.atomic_write import sync_folder
from agidb._kernel.slots import SEGMENT_BYTES, SEGMENT_SLOTS, Slots, Summaries
from agidb._store.folder import GENERATION, SIGNATURES, UNFINISHED
from agidb._store.index.slot_files import Block, SlotFile, runs
from agidb.errors import DamagedStoreError

REBUILD = "run `agidb reindex --signatures` to rebuild it from the text"

_KEPT_WHEN_BLANK = ("episode", "first", "passages", "previous", "next")
_UNMAPPED: tuple[int, mmap.mmap | bytes, Summaries] = (0, b"", Summaries(0))


def segments(slots: Slots) -> Iterator[NDArray[np.uint32]]:
    for start in range(0, slots.count, SEGMENT_SLOTS):
        yield np.arange(start, min(start + SEGMENT_SLOTS, slots.count), dtype=np.uint32)


def bad_checksums(slots: Slots) -> int:
    blocks = (Block.of(slots, numbers) for numbers in segments(slots))
    return sum(int((~block.intact()).sum()) for block in blocks)


def generations(folder: Path) -> dict[int, Path]:
    return {int(path.stem): path for path in _files(folder, GENERATION)}


def remove_generations_before(folder: Path, generation: int) -> None:
    """Remove older signature files. A later one stays: it may be a moment from its commit."""
    remove_files(path for number, path in generations(folder).items() if number < generation)


def remove_other_generations(folder: Path, generation: int) -> None:
    """Remove every other signature file. Hold the write lock: then a later one never commits."""
    remove_files(path for number, path in generations(folder).items() if number != generation)


def unfinished(folder: Path) -> list[Path]:
    return _files(folder, UNFINISHED)


def _files(folder: Path, name: re.Pattern[str]) -> list[Path]:
    """List the files whose whole name fits, since a user's copy of one is not agidb's to remove."""
    paths = (folder / SIGNATURES).glob("*")
    return [path for path in paths if name.fullmatch(path.name) and path.is_file()]


def remove_unfinished(folder: Path, idle_for_s: float | None = None) -> None:
    """Remove drafts. A rewrite that is still alive carries on through its open handle."""
    for path in unfinished(folder):
        with suppress(FileNotFoundError):
            if idle_for_s is None or time.time() - path.stat().st_mtime > idle_for_s:
                remove_files([path])


def remove_files(paths: Iterable[Path]) -> None:
    """Remove files durably, so that a loss of power brings no erased signature back."""
    for path in paths:
        with suppress(FileNotFoundError, PermissionError):  # Windows keeps a file that is open
            os.unlink(path)
            sync_folder(path.parent)


class SignatureFile:
    _FILE: type[SlotFile] = SlotFile

    def __init__(self, folder: Path, generation: int) -> None:
        self.path, self.generation = folder / SIGNATURES / f"{generation:06}.slots", generation
        self._mapped = _UNMAPPED

    def open(self, flags: int, path: Path | None = None) -> SlotFile:
        """Open this file, or a draft of the same store."""
        return SlotFile(path or self.path, flags)

    def slots(self, count: int, committed: int | None = None) -> Slots:
        """Return a view of `count` slots, which pins the map for as long as it lives.

        A writer says how many of them are `committed`, since the rest may be rolled back.
        """
        if not count:
            return Slots(b"", 0)
        # Checked on every read, since touching a map past a truncated end kills the process.
        inode = self._require_whole(count).st_ino
        mapped_inode, mapped, summaries = self._mapped
        if inode != mapped_inode or len(mapped) < SlotFile.bytes_for(count):
            mapped = self._map()
            summaries = Summaries(len(mapped) // SEGMENT_BYTES)
            self._mapped = (inode, mapped, summaries)
        return Slots(mapped, count, summaries, committed=committed)

    def unmap(self) -> None:
        """Let go of the map. Views that are still in use keep it alive."""
        self._mapped = _UNMAPPED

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
        with self.open(os.O_RDWR | (0 if first else os.O_CREAT)) as file:
            if not first:
                file.assign(self.generation)
            file.append(first, Block(rows, prefixes, details), links)
            file.sync()
        if not first:
            sync_folder(self.path.parent)

    def blank(self, slots: Sequence[int] | NDArray[np.integer]) -> None:
        """Durably zero all that these slots say of their text. Hold the write lock.

        What is kept lets a walk pass over them. It can be repeated, and skips what a damaged file
        no longer holds, so that damage never stands in the way of an erasure.
        """
        numbers = np.unique(np.asarray(slots, np.int64))
        stretches = np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1)
        with suppress(FileNotFoundError), self.open(os.O_RDWR) as file:
            for stretch in filter(len, stretches):
                for first, run in runs(int(stretch[0]), len(stretch)):
                    old, blank = file.read(np.arange(first, first + run)), Block.zeros(run)
                    for field in _KEPT_WHEN_BLANK:
                        blank.rows[field] = old.rows[field]
                    file.overwrite(first, blank)
            file.sync()
        self.unmap()  # and with it the sketches of those slots

    def _map(self) -> mmap.mmap:
        with self.path.open("rb") as file:
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)

    def _require_whole(self, count: int) -> os.stat_result:
        try:
            status = os.stat(self.path)
        except FileNotFoundError:
            raise DamagedStoreError(
                f"the signature file {self.path} is missing; {REBUILD}"
            ) from None
        if status.st_size < self._FILE.bytes_for(count):
            raise DamagedStoreError(f"the signature file {self.path} is truncated; {REBUILD}")
        return status
