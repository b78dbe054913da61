"""Remembering a session's new turns, and what was done in them, from its transcript."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from pathlib import Path
from typing import Any

import agidb
from agidb._base import transcripts
from agidb._base.loose_json import dict_of, text_of
from agidb._base.roles import TOOL
from agidb._base.transcripts import Line
from agidb._base.transcripts.notes import Note, NoteTaker
from agidb._base.transcripts.steps import Reader, Step, Turn
from agidb.integrations.hooks import commits, memory_files
from agidb.integrations.hooks.changed_files import changed_by
from agidb.integrations.hooks.clients import CLAUDE_CODE, OPENCODE
from agidb.integrations.hooks.corrections import is_correction
from agidb.integrations.hooks.events import Event, ProjectMemory
from agidb.integrations.hooks.ledger import Ledger, ledger_of
from agidb.integrations.hooks.safe_writes import OpenEngine, headline, observe_once, safe

_BATCH_STEPS, _BATCH_CHARACTERS = 200, 1 << 20
_REREAD_BYTES = 1 << 23  # for the calls and the failures that were open at the last capture
_GOAL_CHARACTERS = 300
_SHORTEST_GOAL_BYTES = 12  # "hi" and "continue" are none


def capture(memory: ProjectMemory, event: Event) -> bool:
    """Store what is new in a session. Return False if nothing was."""
    session_id = event.required("session_id")
    reader, transcript = transcripts.reader_named(event.client.source)(), None
    if event.client is not OPENCODE:  # whose plugin passes the session itself
        if event.fields.get("transcript_path", "") is None:  # the user has it keep none
            return False
        transcript = Path(event.required("transcript_path")).expanduser().resolve()
        if event.is_end and not transcript.exists():  # closed before its first prompt
            return False
        reader = transcripts.reader_for(transcript, type(reader))
    reader.folder = str(memory.folder)
    with ledger_of(memory, transcript) as ledger, ExitStack() as opened:
        engine = cache(lambda: opened.enter_context(memory.write()))  # only if there is news
        session = _Capture(engine, ledger, reader, session_id, memory)
        if transcript:
            session.take(transcripts.read(transcript, reader, ledger.offset - _REREAD_BYTES))
        else:
            session.take([transcripts.line_of(dict_of(event.fields.get("transcript")), reader, 1)])
        session.take_reply(text_of(event.fields.get("last_assistant_message")))
        if transcript and CLAUDE_CODE.source == reader.NAME:
            folder = memory_files.folder_of(transcript, memory.folder)
            memory_files.follow(folder, ledger.folder, engine)
        stored = engine.cache_info().currsize > 0
        if event.is_end and memory.exists():
            _end(engine(), session_id)
    if session.damaged:
        raise agidb.InputError(
            f"{session.damaged:,} line(s) of {transcript} are not in {reader.TITLE}'s format and "
            "were left out; if this goes on, upgrade agidb"
        )
    return stored


@dataclass(slots=True)
class _Capture:
    engine: OpenEngine
    ledger: Ledger
    reader: Reader
    session_id: str
    memory: ProjectMemory
    damaged: int = 0
    last_reply: str = ""
    """The transcript's, unless the user has spoken since."""
    steps: list[Step] = field(default_factory=list)
    notes: dict[str, Note] = field(default_factory=dict)

    def take(self, lines: Iterable[Line]) -> None:
        taker, start, characters = NoteTaker(self.reader), self.ledger.offset, 0
        end = start
        for line in lines:
            end = max(end, line.end)
            self.damaged += line.damaged and line.end > start
            for step in line.steps:
                notes = taker.notes(step)
                if isinstance(step.what, Turn):
                    self.last_reply = step.what.text if step.what.role == "assistant" else ""
                if line.end > start and not self.ledger.has(step.id):
                    self.steps.append(step)
                    self.notes |= {one.id: one for one in notes if not self._was_stored_ahead(one)}
                    characters += sum(len(note.text) for note in notes)
            if len(self.steps) >= _BATCH_STEPS or characters >= _BATCH_CHARACTERS:
                self._flush(end)
                characters = 0
        if self.steps or end != self.ledger.offset:
            self._flush(end)

    def take_reply(self, reply: str) -> None:
        """Store the Stop event's reply if the transcript does not have it yet."""
        ledger, last = self.ledger, self.last_reply
        id = f"{self.session_id}:after:{ledger.offset}"
        is_written = bool(last) and (reply.endswith(last) or last.endswith(reply))
        if reply and not (is_written or _checksum(reply) in ledger.ahead or ledger.has(id)):
            ledger.ahead.append(_checksum(reply))
            self.notes[id] = Note(id, "assistant", reply, None)
            self._flush(ledger.offset)

    def _was_stored_ahead(self, note: Note) -> bool:
        if note.speaker == "assistant" and _checksum(note.text) in self.ledger.ahead:
            self.ledger.ahead.remove(_checksum(note.text))
            return True
        return False

    def _flush(self, offset: int) -> None:
        files = changed_by(self.steps, self.memory.folder)
        if self.notes or files:
            self._store([*self.notes.values()], files)
        self.ledger.advance(offset, {*self.notes, *(step.id for step in self.steps)})
        self.steps, self.notes = [], {}

    def _store(self, notes: Sequence[Note], files: Sequence[str]) -> None:
        db = self.engine()
        new = [note for note in notes if not self.ledger.has(note.id)]
        ids = observe_once(db, [self._item(note) for note in new])
        stored = {note.id for note, id in zip(new, ids, strict=True) if id}
        for note in notes:
            if note.speaker == TOOL and note.id not in stored:
                _revise(db, note)
        _open_session(db, self.session_id, new, ids)
        made: list[str] = []
        if times := [step.at for step in self.steps if step.at]:
            # Git keeps whole seconds.
            period = min(times) - timedelta(seconds=1), max(times)
            commits.catch_up(db, self.memory, *period)
            made = commits.made_between(db, *period)
        db.sessions.touch(self.session_id, files=files, commits=made, at=max(times, default=None))

    def _item(self, note: Note) -> dict[str, Any]:
        corrects = note.speaker == "user" and is_correction(note.text)
        return {
            "text": note.text,
            "at": note.at,
            "speaker": note.speaker,
            "session_id": self.session_id,
            "source": self.reader.NAME,
            "facts": [] if note.speaker == TOOL else None,
            "metadata": {**note.metadata, **({"correction": True} if corrects else {})} or None,
            "key": f"{self.reader.NAME}:{note.id}",
        }


def _checksum(text: str) -> int:
    return zlib.crc32("".join(text.split()).encode())


def _revise(db: "agidb.Engine", note: Note) -> None:
    """Put a note in the place of its earlier version. If that was unlearned, so is this."""
    versions = db.between(newest_first=True, speaker=TOOL, where={"call": note.id})
    current = next((one for one in versions if not one.superseded_by), None)
    if current and len(text := safe(note.text)) > len(current.text):  # notes only grow
        at = max(note.at, current.at) if note.at else None
        db.supersede(current.id, text, at=at, facts=[], metadata=note.metadata)


def _open_session(
    db: "agidb.Engine", session_id: str, notes: Sequence[Note], ids: Sequence[str | None]
) -> None:
    """Open the session, with its first prompt that says anything as its goal."""
    known = _session(db, session_id)
    first, id = next(_telling_prompts(notes, ids), (None, None))
    goal = headline(first, _GOAL_CHARACTERS) if first and not (known and known.goal) else None
    if goal or not (known and known.is_open):
        db.sessions.start(session_id, goal=goal, at=notes[0].at if notes else None, episode_id=id)


def _telling_prompts(
    notes: Sequence[Note], ids: Sequence[str | None]
) -> Iterator[tuple[str, str | None]]:
    for note, id in zip(notes, ids, strict=True):
        is_prompt = note.speaker == "user" and "decision" not in note.metadata
        if is_prompt and len(note.text.encode()) >= _SHORTEST_GOAL_BYTES:
            yield note.text, id


def _end(db: "agidb.Engine", session_id: str) -> None:
    """End a session at its last turn, or closing an idle window would make it the latest."""
    if (session := _session(db, session_id)) and session.is_open:
        db.sessions.end(session_id, at=session.last_active_at)


def _session(db: "agidb.Engine", session_id: str) -> agidb.Session | None:
    with suppress(agidb.NotFoundError):
        return db.sessions.get(session_id)
    return None
