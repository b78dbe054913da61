"""Reading and writing slots with calls, which turn a full disk or a short file into an error.

A map would raise SIGBUS instead. `agidb._kernel.slots` has the layout.
"""

import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from agidb._base.atomic_write import sync
from agidb._kernel.slots import ROW, SEGMENT_BYTES, SEGMENT_SLOTS, SlotError, Slots
from agidb._store.folder import write_all

PREFIX_BYTES, DETAIL_BYTES = 128, 1024
_CHECKED_ROW_BYTES = ROW.itemsize - 8  # all but `checksum` and `next`
_NEXT_OFFSET = ROW.itemsize - 4
_GROWTH = 16  # a file grows by a sixteenth, so that readers seldom have to map it again


class Block(NamedTuple):
    """Copies of some slots, as one array a column."""

    rows: NDArray[np.void]
    prefixes: NDArray[np.uint8]
    details: NDArray[np.uint8]

    @classmethod
    def zeros(cls, count: int) -> Self:
        prefixes, details = (np.zeros((count, n), np.uint8) for n in (PREFIX_BYTES, DETAIL_BYTES))
        return cls(np.zeros(count, ROW), prefixes, details)

    @classmethod
    def of(cls, slots: Slots, numbers: NDArray[np.uint32]) -> Self:
        """Copy slots. A sealed one that is not authentic comes back as zeros, so not `intact`."""
        rows = slots.rows(numbers)
        with suppress(SlotError):
            return cls(rows, *slots.signatures(numbers))
        block = cls.zeros(len(numbers))
        for at in range(len(numbers)):
            with suppress(SlotError):
                block.prefixes[at], block.details[at] = slots.signatures(numbers[at : at + 1])
                block.rows[at] = rows[at]
        return block

    def columns(self) -> list[NDArray[np.uint8]]:
        return [self.rows.view(np.uint8).reshape(-1, ROW.itemsize), self.prefixes, self.details]

    def checksums(self) -> list[int]:
        rows, *signatures = self.columns()
        checked = np.hstack([rows[:, :_CHECKED_ROW_BYTES], *signatures])
        return [zlib.crc32(slot.data) for slot in checked]

    def intact(self) -> NDArray[np.bool_]:
        same: NDArray[np.bool_] = self.rows["checksum"] == self.checksums()
        return same


class SlotFile:
    """An open file of slots. It stays usable if its name is removed."""

    HEADER_BYTES, SEGMENT_BYTES = 0, SEGMENT_BYTES

    def __init__(self, path: Path, flags: int) -> None:
        self._descriptor = os.open(path, flags | getattr(os, "O_BINARY", 0), 0o600)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)

    def size(self) -> int:
        return os.fstat(self._descriptor).st_size

    @classmethod
    def bytes_for(cls, count: int) -> int:
        return cls.HEADER_BYTES + -(-count // SEGMENT_SLOTS) * cls.SEGMENT_BYTES

    def capacity(self) -> int:
        return -((self.HEADER_BYTES - self.size()) // self.SEGMENT_BYTES) * SEGMENT_SLOTS

    def assign(self, generation: int) -> None:
        """Bind the file to its generation. A plain one has only its name for that."""

    def has_bad_summary(self, count: int) -> bool:
        """Whether a summary of the first `count` slots was altered. A plain file has none."""
        return False

    def read(self, slots: NDArray[np.integer]) -> Block:
        """Read slots. Those that the file is too short for come back as zeros."""
        block, segments = Block.zeros(len(slots)), slots // SEGMENT_SLOTS
        for segment in np.unique(segments):
            places = np.flatnonzero(segments == segment)
            first, column_start = int(slots[places].min()), 0
            wanted = slots[places] - first
            for column in block.columns():
                width = column.shape[1]
                span = self._read(
                    _offset(first, column_start, width), (int(wanted.max()) + 1) * width
                )
                column[places] = np.frombuffer(span, np.uint8).reshape(-1, width)[wanted]
                column_start += width
        return block

    def rows_by_segment(self) -> Iterator[NDArray[np.void]]:
        for start in range(0, self.size(), SEGMENT_BYTES):
            yield np.frombuffer(self._read(start, SEGMENT_SLOTS * ROW.itemsize), ROW)

    def append(self, first: int, block: Block, links: Mapping[int, int]) -> None:
        """Write slots from `first` on, and the `next` of earlier ones."""
        self._reserve(first + len(block.rows))
        self.overwrite(first, block)
        for slot, following in links.items():
            offset = _offset(slot, 0, ROW.itemsize) + _NEXT_OFFSET
            self._write(offset, following.to_bytes(4, "little"))

    def overwrite(self, first: int, block: Block) -> None:
        """Write slots and their checksums. The file never grows, so truncation stays visible."""
        block.rows["checksum"] = block.checksums()
        column_start = 0
        for column in block.columns():
            for slot, run in runs(first, len(column)):
                offset = _offset(slot, column_start, column.shape[1])
                self._write_within(offset, column[slot - first :][:run].tobytes())
            column_start += column.shape[1]

    def zero_from(self, count: int) -> None:
        """Zero whatever lies after the first `count` slots."""
        for first, run in runs(count, self.capacity() - count):
            block = self.read(np.arange(first, first + run))
            if block.prefixes.any() or block.details.any() or block.rows["digest"].any():
                self.overwrite(first, Block.zeros(run))

    def sync(self) -> None:
        sync(self._descriptor)

    def _reserve(self, count: int) -> None:
        if self.size() < (needed := self.bytes_for(count)):
            spare = needed // self.SEGMENT_BYTES // _GROWTH * self.SEGMENT_BYTES
            os.ftruncate(self._descriptor, needed + spare)

    def _write_within(self, offset: int, data: bytes) -> None:
        self._write(offset, data[: max(self.size() - offset, 0)])

    def _read(self, offset: int, count: int) -> bytes:
        os.lseek(self._descriptor, offset, os.SEEK_SET)
        data = b""
        while len(data) < count and (more := os.read(self._descriptor, count - len(data))):
            data += more
        return data.ljust(count, b"\0")

    def _write(self, offset: int, data: bytes) -> None:
        os.lseek(self._descriptor, offset, os.SEEK_SET)
        write_all(self._descriptor, data)


def runs(first: int, count: int) -> Iterator[tuple[int, int]]:
    """Split a range of slots into (first, count) pairs that each lie in one segment."""
    end = first + count
    while first < end:
        run = min(end - first, SEGMENT_SLOTS - first % SEGMENT_SLOTS)
        yield first, run
        first += run


def _offset(slot: int, column_start: int, width: int) -> int:
    """Return a slot's place in a column. `column_start` is its bytes in the earlier columns."""
    segment, place = divmod(slot, SEGMENT_SLOTS)
    return segment * SEGMENT_BYTES + column_start * SEGMENT_SLOTS + place * width
