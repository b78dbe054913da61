"""The signature file of an encrypted store.

    header    a random salt, a seal of the generation's number, and a mark that erasures change
    segment   its slots, each sealed alone, then a summary: all their rows and prefixes in one seal

The file's key comes from the store's data key and the salt, and a slot is sealed for its number.
So a slot opens only in its own store, generation and place. The summary lets a process start with
one decryption for each 1,024 slots. It is a copy: where it fails, the slots are read instead.
`next` is worked out from `previous` on loading, so that no committed slot is written twice.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.slots import ROW, SEGMENT_SLOTS
from agidb._store.encryption.ciphers import NONCE_BYTES, OVERHEAD, Bytes, Cipher, Source, derive
from agidb._store.encryption.key_ring import KeyRing
from agidb._store.index.slot_files import DETAIL_BYTES, PREFIX_BYTES, Block, SlotFile, runs

HEAD_BYTES = ROW.itemsize + PREFIX_BYTES
SLOT_BYTES = HEAD_BYTES + DETAIL_BYTES
SEALED_SLOT = SLOT_BYTES + OVERHEAD
SEALED_SUMMARY = SEGMENT_SLOTS * HEAD_BYTES + OVERHEAD

SALT = slice(0, 32)
GENERATION = slice(SALT.stop, SALT.stop + OVERHEAD)
MARK = slice(GENERATION.stop, GENERATION.stop + 8)

_HEADER_BYTES = 4096  # a page, so that writing a slot never tears it
_SEGMENT_BYTES = SEGMENT_SLOTS * SEALED_SLOT + SEALED_SUMMARY


def slot_offsets(slots: NDArray[np.integer]) -> NDArray[np.int64]:
    numbers = slots.astype(np.int64)
    return _HEADER_BYTES + numbers * SEALED_SLOT + numbers // SEGMENT_SLOTS * SEALED_SUMMARY


def summary_offset(segment: int) -> int:
    return _HEADER_BYTES + (segment + 1) * _SEGMENT_BYTES - SEALED_SUMMARY


class SlotCipher:
    """Seals and opens the parts of one file."""

    def __init__(self, keys: KeyRing, salt: bytes) -> None:
        self._cipher = Cipher(derive(keys.subkey("signatures"), salt, "signature file"))

    def seal_slots(self, first: int, block: Block) -> bytes:
        places = _places(np.arange(first, first + len(block.rows)))
        slots = zip(np.hstack(block.columns()), places, strict=True)
        return b"".join([self._cipher.seal(slot.data, place) for slot, place in slots])

    def open_slots(
        self, slots: NDArray[np.integer], source: Source, offsets: NDArray[np.int64]
    ) -> list[bytes | None]:
        """Decrypt slots. One that is not authentic comes back as None."""
        return self._cipher.unseal_each(source, offsets, SEALED_SLOT, _places(slots))

    def seal_summary(self, segment: int, block: Block) -> bytes:
        heads = block.rows.tobytes() + block.prefixes.tobytes()
        return self._cipher.seal(heads, b"summary %d" % segment)

    def open_summary(self, segment: int, sealed: Bytes) -> bytes | None:
        return self._cipher.unseal(sealed, b"summary %d" % segment)

    def seal_generation(self, generation: int) -> bytes:
        return self._cipher.seal(b"", b"generation %d" % generation)

    def is_generation(self, generation: int, sealed: Bytes) -> bool:
        return self._cipher.unseal(sealed, b"generation %d" % generation) is not None


def _places(slots: NDArray[np.integer]) -> list[bytes]:
    """Return each slot's number in eight bytes. Every other place is longer."""
    places: list[bytes] = slots.astype("<u8").view("V8").tolist()
    return places


def block_of(opened: list[bytes | None]) -> Block:
    """Split decrypted slots into columns. None becomes zeros, as `unreadable` finds."""
    joined = bytearray().join([slot or bytes(SLOT_BYTES) for slot in opened])
    table = np.frombuffer(joined, np.uint8).reshape(-1, SLOT_BYTES)
    rows = table[:, : ROW.itemsize].copy().view(ROW).ravel()
    return Block(rows, table[:, ROW.itemsize : HEAD_BYTES], table[:, HEAD_BYTES:])


def unreadable(rows: NDArray[np.void]) -> NDArray[np.bool_]:
    found: NDArray[np.bool_] = (rows["passages"] | rows["checksum"]) == 0
    return found


class SealedSlotFile(SlotFile):
    HEADER_BYTES, SEGMENT_BYTES = _HEADER_BYTES, _SEGMENT_BYTES

    def __init__(self, path: Path, flags: int, keys: KeyRing) -> None:
        super().__init__(path, flags)
        self._changed: set[int] = set()
        try:
            if flags & os.O_CREAT:
                self._write(0, os.urandom(SALT.stop).ljust(_HEADER_BYTES, b"\0"))
            self._cipher = SlotCipher(keys, self._read(0, SALT.stop))
        except BaseException:
            self.close()
            raise

    def assign(self, generation: int) -> None:
        self._write(GENERATION.start, self._cipher.seal_generation(generation))

    def has_bad_summary(self, count: int) -> bool:
        return not all(
            self._cipher.open_summary(segment, self._read(summary_offset(segment), SEALED_SUMMARY))
            for segment in range(count // SEGMENT_SLOTS)
        )

    def read(self, slots: NDArray[np.integer]) -> Block:
        sealed = b"".join([self._read(at, SEALED_SLOT) for at in slot_offsets(slots).tolist()])
        offsets = np.arange(0, len(sealed), SEALED_SLOT, dtype=np.int64)
        return block_of(self._cipher.open_slots(slots, sealed, offsets))

    def rows_by_segment(self) -> Iterator[NDArray[np.void]]:
        for first, run in runs(0, self.capacity()):
            yield self.read(np.arange(first, first + run)).rows

    def append(self, first: int, block: Block, links: Mapping[int, int]) -> None:
        self._reserve(first + len(block.rows))
        self._write_slots(first, block)
        for segment in range(first // SEGMENT_SLOTS, (first + len(block.rows)) // SEGMENT_SLOTS):
            self._summarise(segment)

    def overwrite(self, first: int, block: Block) -> None:
        self._write_slots(first, block)
        self._changed |= {slot // SEGMENT_SLOTS for slot, _ in runs(first, len(block.rows))}

    def zero_from(self, count: int) -> None:
        [start] = slot_offsets(np.array([count])).tolist()
        for offset in range(start, self.size(), SEALED_SLOT * 64):
            if (held := self._read(offset, SEALED_SLOT * 64)).strip(b"\0"):
                self._write_within(offset, bytes(len(held.rstrip(b"\0"))))

    def sync(self) -> None:
        """Make it durable, and tell other processes which summaries `overwrite` has outdated."""
        for segment in sorted(self._changed):
            if any(self._read(summary_offset(segment), NONCE_BYTES)):
                self._summarise(segment)
        if self._changed:
            self._write_within(MARK.start, os.urandom(MARK.stop - MARK.start))
        self._changed.clear()
        super().sync()

    def _write_slots(self, first: int, block: Block) -> None:
        block.rows["checksum"] = block.checksums()
        for slot, run in runs(first, len(block.rows)):
            within = slice(slot - first, slot - first + run)
            part = Block(block.rows[within], block.prefixes[within], block.details[within])
            [offset] = slot_offsets(np.array([slot])).tolist()
            self._write_within(offset, self._cipher.seal_slots(slot, part))

    def _summarise(self, segment: int) -> None:
        block = self.read(np.arange(segment * SEGMENT_SLOTS, (segment + 1) * SEGMENT_SLOTS))
        self._write_within(summary_offset(segment), self._cipher.seal_summary(segment, block))
