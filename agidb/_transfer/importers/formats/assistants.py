"""Coding assistants' transcripts, read and keyed as the hooks do, so as to store nothing twice."""

from collections.abc import Iterator
from pathlib import Path

from agidb._base import transcripts
from agidb._base.roles import TOOL
from agidb._base.secrets import MASK, masked
from agidb._base.transcripts.notes import Note, NoteTaker
from agidb._base.transcripts.steps import Reader
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats.export_helpers import left_out
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message, SkippedRecord
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError


class TranscriptFormat:
    def __init__(self, reader: type[Reader]) -> None:
        self.NAME, self._reader = reader.NAME, reader

    def recognises(self, record: Record) -> bool:
        return self._reader.recognises(record.fields)

    def read(self, document: Document, dates: DateParser) -> Iterator[Entry]:
        if document.path is None:
            raise InputError("line 1: transcripts are not read inside an archive; unpack it")
        try:
            yield from _entries(document.path, self._reader())
        except OSError as error:
            cause = error.strerror
            raise InputError(f"it cannot be read ({cause}); check its permissions") from None


TRANSCRIPTS = tuple(map(TranscriptFormat, transcripts.READERS))


def _entries(path: Path, reader: Reader) -> Iterator[Entry]:
    number = end = unspoken = 0
    taker = NoteTaker(reader)
    done: dict[str, Message] = {}  # these wait, since a failure's note grows when it is mended
    for number, line in enumerate(transcripts.read(path, reader), 1):
        end, place = line.end, f"line {number}"
        notes = [note for step in line.steps for note in taker.notes(step)]
        if line.damaged:
            yield SkippedRecord(place, f"it is not in {reader.TITLE}'s format")
        unspoken += not (notes or line.damaged)
        for note in notes:
            message = _message(place, note, reader.session_id or path.stem, reader.NAME)
            if note.speaker == TOOL:
                done[note.id] = message
            else:
                yield message
    yield from done.values()
    if end < path.stat().st_size:
        yield SkippedRecord(f"line {number + 1}", "it is cut short, or still being written")
    what = "line(s) of tool calls, subagents or bookkeeping"
    yield from left_out(f"lines 1 to {number}", unspoken, what)


def _message(place: str, note: Note, session_id: str, source: str) -> Message:
    text = masked(note.text)
    return Message(
        *(place, text, note.at, note.speaker, session_id, source),
        facts=[] if note.speaker == TOOL else None,
        metadata=note.metadata,
        id=f"{source}:{note.id}",
        masked=max(text.count(MASK) - note.text.count(MASK), 0),
    )
