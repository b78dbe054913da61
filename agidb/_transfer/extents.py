"""Telling whether a vault's file still starts with the bytes that a sync has read."""

import os
import zlib
from pathlib import Path
from typing import BinaryIO, NamedTuple

_CHUNK_BYTES = 1 << 18


class Extent(NamedTuple):
    """The whole lines that a file starts with."""

    size: int = 0
    lines: int = 0
    checksum: int = 0
    stamp: str = ""
    """Changes with any write to the file. Empty where its times are too coarse to tell."""


def grown(file: Path, known: Extent) -> Extent | None:
    """Return the extent of a file that has only gained whole lines since it was `known`."""
    with file.open("rb") as opened:
        stamp = _stamp(opened)
        if stamp and stamp == known.stamp:
            return known
        checksum = 0
        while chunk := opened.read(min(_CHUNK_BYTES, known.size - opened.tell())):
            checksum = zlib.crc32(chunk, checksum)
        is_same = (opened.tell(), checksum) == (known.size, known.checksum)
        return _with_rest(opened, known, stamp) if is_same else None


def appended(file: Path, known: Extent) -> Extent | None:
    """Return the extent of a file that was as `known` until this device appended to it just now."""
    with file.open("rb") as opened:
        opened.seek(known.size)
        return _with_rest(opened, known, _stamp(opened))


def _with_rest(opened: BinaryIO, known: Extent, stamp: str) -> Extent | None:
    lines, checksum, is_whole = known.lines, known.checksum, True
    while chunk := opened.read(_CHUNK_BYTES):
        lines, checksum = lines + chunk.count(b"\n"), zlib.crc32(chunk, checksum)
        is_whole = chunk.endswith(b"\n")
    is_whole &= opened.tell() == os.fstat(opened.fileno()).st_size
    return Extent(opened.tell(), lines, checksum, stamp) if is_whole else None


def _stamp(opened: BinaryIO) -> str:
    stat = os.fstat(opened.fileno())
    is_fine = stat.st_mtime_ns % 1_000_000_000
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}" if is_fine else ""
