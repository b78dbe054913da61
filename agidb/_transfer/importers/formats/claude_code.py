"""Claude Code's transcripts, read and keyed as the hooks do, so that no turn is stored twice."""

from collections.abc import Iterator
from pathlib import Path

from agidb._base import transcripts
from agidb._base.secrets import MASK, masked
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats.export_helpers import left_out
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message, SkippedRecord
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "claude-code"

_ONLY_HERE = ("parentUuid", "leafUuid", "isSidechain", "isSnapshotUpdate", "snapshot")
_PLAIN_MESSAGE = ("text", "content", "body", "message")


def recognises(record: Record) -> bool:
    fields = record.fields
    if "type" not in fields:
        return False
    if any(name in fields for name in _ONLY_HERE) or fields["type"] == "queue-operation":
        return True
    return ("sessionId" in fields or "uuid" in fields) and not any(
        isinstance(fields.get(name), str) for name in _PLAIN_MESSAGE
    )


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    if document.path is None:
        raise InputError("line 1: transcripts are not read inside an archive; unpack it")
    try:
        yield from _entries(document.path)
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror}); check its permissions") from None


def _entries(path: Path) -> Iterator[Entry]:
    number = end = unspoken = 0
    for number, line in enumerate(transcripts.read(path), 1):
        end = line.end
        if line.damaged:
            yield SkippedRecord(f"line {number}", "it is not in Claude Code's format")
        elif turn := line.turn:
            session, key = line.session_id or path.stem, f"{NAME}:{line.id}"
            text = masked(turn.text)
            lost = max(text.count(MASK) - turn.text.count(MASK), 0)
            yield Message(
                f"line {number}", text, turn.at, turn.role, session, NAME, id=key, masked=lost
            )
        else:
            unspoken += 1
    if end < path.stat().st_size:
        yield SkippedRecord(f"line {number + 1}", "it is cut short, or still being written")
    what = "line(s) of tool calls, subagents or bookkeeping"
    yield from left_out(f"lines 1 to {number}", unspoken, what)
