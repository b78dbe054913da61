"""Reading coding assistants' transcripts, for the hooks and for imports alike.

A reader for each client turns records into steps, and `notes` picks what is worth remembering.
None of the formats is documented, so a kind of record that is unknown is passed over.
"""

import io
import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from agidb._base.loose_json import parsed
from agidb._base.text_files import detect_encoding
from agidb._base.transcripts.claude_code import ClaudeCodeReader
from agidb._base.transcripts.codex import CodexReader
from agidb._base.transcripts.gemini import GeminiReader
from agidb._base.transcripts.opencode import OpencodeReader
from agidb._base.transcripts.steps import DamagedRecordError, Reader, Record, Step
from agidb.errors import InputError

__all__ = ["READERS", "Line", "line_of", "read", "reader_for", "reader_named"]

MAX_LINE_BYTES = 1 << 26

READERS: tuple[type[Reader], ...] = (CodexReader, GeminiReader, OpencodeReader, ClaudeCodeReader)


class Line(NamedTuple):
    end: int
    """The offset from which to read on."""
    steps: tuple[Step, ...] = ()
    damaged: bool = False


def reader_named(name: str) -> type[Reader]:
    return next(reader for reader in READERS if name == reader.NAME)


def reader_for(path: str | os.PathLike[str], default: type[Reader]) -> Reader:
    """Return a reader of the client that wrote a transcript."""
    with open(path, "rb") as file:
        first = next(_records(file), None) or {}
    return next((reader for reader in READERS if reader.recognises(first)), default)()


def read(path: str | os.PathLike[str], reader: Reader, start: int = 0) -> Iterator[Line]:
    """Yield the first line, which tells of the session, and those from about `start` on.

    A last line that is still being written is left for later.
    """
    with open(path, "rb") as file:
        if "16" in detect_encoding(io.BytesIO(file.read(4))):
            raise InputError(f"{os.fspath(path)} is in UTF-16; save it as UTF-8")
        file.seek(0)
        for record in _records(file):
            yield line_of(record, reader, file.tell())
            if file.tell() < start:
                file.seek(start - 1)
                file.readline()


def line_of(record: Record | None, reader: Reader, end: int) -> Line:
    try:
        return Line(end, damaged=True) if record is None else Line(end, tuple(reader.steps(record)))
    except DamagedRecordError:
        return Line(end, damaged=True)


def _records(file: BinaryIO) -> Iterator[Record | None]:
    """Yield each record, or None for a line that holds none."""
    while raw := file.readline(MAX_LINE_BYTES):
        if raw.strip(b"\xef\xbb\xbf \r\n") == b"{" and file.tell() == len(
            raw
        ):  # one object, indented
            raw = (raw + file.read(MAX_LINE_BYTES - len(raw))).rstrip()
        record = parsed(raw.strip() or b"{}")
        if record is None and not raw.endswith(b"\n") and not _skip_line(file, len(raw)):
            return
        yield record


def _skip_line(file: BinaryIO, read_so_far: int) -> bool:
    """Skip the rest of an overlong line. Return False if the line has no end yet."""
    while read_so_far == MAX_LINE_BYTES and (rest := file.readline(MAX_LINE_BYTES)):
        if rest.endswith(b"\n"):
            return True
        read_so_far = len(rest)
    return False
