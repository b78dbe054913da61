"""Remembering a session's new turns, from its transcript."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from datetime import timedelta
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import agidb
from agidb._base import transcripts
from agidb._base.transcripts import Line, Turn
from agidb.integrations.hooks import commits
from agidb.integrations.hooks.corrections import is_correction
from agidb.integrations.hooks.events import Event, ProjectMemory
from agidb.integrations.hooks.ledger import Ledger, ledger_of
from agidb.integrations.hooks.safe_writes import headline, observe_once
from agidb.integrations.project import repository_of

SOURCE = "claude-code"

_BATCH_LINES, _BATCH_CHARACTERS = 200, 1 << 20
_TAIL_BYTES = 1 << 21
_GOAL_CHARACTERS, _PATH_CHARACTERS = 300, 1000
_SHORTEST_GOAL_BYTES = 12  # "hi" and "continue" are none


def capture(memory: ProjectMemory, event: Event) -> bool:
    """Store a session's new turns. Return False if there were none."""
    session_id = event.required("session_id")
    transcript = Path(event.required("transcript_path")).expanduser().resolve()
    ending = event.text("hook_event_name") == "SessionEnd"
    if ending and not transcript.exists():  # closed before its first prompt
        return False
    with ledger_of(memory, transcript) as ledger, ExitStack() as opened:
        engine = cache(lambda: opened.enter_context(memory.write()))  # only if there is news
        damaged = 0
        for batch, offset in _batches(transcript, ledger):
            damaged += sum(line.damaged for line in batch)
            fresh = [line for line in batch if not _was_stored_ahead(line, ledger)]
            if any(line.turn or line.edits for line in fresh):
                _store(engine(), session_id, fresh, memory.folder)
            ledger.advance(offset, [line.id for line in batch if line.id])
        if reply := _missing_reply(event, transcript, ledger):
            _store(engine(), session_id, [reply], memory.folder)
            ledger.advance(ledger.offset, [reply.id])
        stored = engine.cache_info().currsize > 0
        if ending and memory.exists():
            _end(engine(), session_id)
    if damaged:
        raise agidb.InputError(
            f"{damaged:,} line(s) of {transcript} are not in Claude Code's format and were left "
            "out; if this goes on, upgrade agidb"
        )
    return stored


def _batches(transcript: Path, ledger: Ledger) -> Iterator[tuple[list[Line], int]]:
    """Yield the lines that matter and are new, and the offset that each batch reaches."""
    batch: list[Line] = []
    characters, offset = 0, ledger.offset
    for line in transcripts.read(transcript, offset):
        offset = line.end
        if line.damaged or (
            (line.turn or line.edits or line.failed_calls) and not ledger.has(line.id)
        ):
            batch.append(line)
            characters += len(line.turn.text) if line.turn else 0
        if len(batch) == _BATCH_LINES or characters >= _BATCH_CHARACTERS:
            yield batch, offset
            batch, characters = [], 0
    if batch or offset != ledger.offset:
        yield batch, offset


def _missing_reply(event: Event, transcript: Path, ledger: Ledger) -> Line | None:
    """Return the Stop event's reply if the transcript does not have it yet."""
    text = transcripts.well_formed(event.text("last_assistant_message") or "").strip()
    id = f"{event.text('session_id')}:after:{ledger.offset}"
    if not text or _checksum(text) in ledger.ahead or ledger.has(id):
        return None
    tail = transcripts.read(transcript, max(0, ledger.offset - _TAIL_BYTES))
    replies = (line.turn.text for line in tail if line.turn and line.turn.role == "assistant")
    if any(text.endswith(reply) or reply.endswith(text) for reply in replies):
        return None
    ledger.ahead.append(_checksum(text))
    return Line(ledger.offset, id, turn=Turn("assistant", text, None))


def _was_stored_ahead(line: Line, ledger: Ledger) -> bool:
    if line.turn and line.turn.role == "assistant" and _checksum(line.turn.text) in ledger.ahead:
        ledger.ahead.remove(_checksum(line.turn.text))
        return True
    return False


def _checksum(text: str) -> int:
    return zlib.crc32("".join(text.split()).encode())


def _store(db: "agidb.Engine", session_id: str, lines: Sequence[Line], folder: Path) -> None:
    turns = [line.turn for line in lines if line.turn]
    ids = observe_once(db, [_item(session_id, line.id, line.turn) for line in lines if line.turn])
    _open_session(db, session_id, turns, ids)
    made: list[str] = []
    if times := [turn.at for turn in turns if turn.at]:
        # Git keeps whole seconds.
        made = commits.made_between(db, min(times) - timedelta(seconds=1), max(times))
    db.sessions.touch(
        session_id, files=_edited(lines, folder), commits=made, at=max(times, default=None)
    )


def _item(session_id: str, id: str, turn: Turn) -> dict[str, Any]:
    corrects = turn.role == "user" and is_correction(turn.text)
    return {
        "text": turn.text,
        "at": turn.at,
        "speaker": turn.role,
        "session_id": session_id,
        "source": SOURCE,
        "metadata": {"correction": True} if corrects else None,
        "key": f"{SOURCE}:{id}",
    }


def _open_session(
    db: "agidb.Engine", session_id: str, turns: Sequence[Turn], ids: Sequence[str | None]
) -> None:
    """Open the session, with its first prompt that says anything as its goal."""
    known = _session(db, session_id)
    prompts = ((turn.text, id) for turn, id in zip(turns, ids, strict=True) if turn.role == "user")
    telling = (pair for pair in prompts if len(pair[0].encode()) >= _SHORTEST_GOAL_BYTES)
    first, id = next(telling, (None, None))
    goal = headline(first, _GOAL_CHARACTERS) if first and not (known and known.goal) else None
    if goal or not (known and known.is_open):
        db.sessions.start(session_id, goal=goal, at=turns[0].at if turns else None, episode_id=id)


def _end(db: "agidb.Engine", session_id: str) -> None:
    """End a session at its last turn, or closing an idle window would make it the latest."""
    if (session := _session(db, session_id)) and session.is_open:
        db.sessions.end(session_id, at=session.last_active_at)


def _session(db: "agidb.Engine", session_id: str) -> agidb.Session | None:
    with suppress(agidb.NotFoundError):
        return db.sessions.get(session_id)
    return None


def _edited(lines: Sequence[Line], folder: Path) -> list[str]:
    """Return edited paths from the repository's top, so that they hold in every worktree."""
    repository = repository_of(folder)
    root = repository.root if repository else folder
    failed = {call for line in lines for call in line.failed_calls}
    paths = [path for line in lines for call, path in line.edits.items() if call not in failed]
    return [headline(_within(root, path), _PATH_CHARACTERS) for path in dict.fromkeys(paths)]


def _within(root: Path, path: str) -> str:
    with suppress(OSError, ValueError, RuntimeError):
        return (root / path).resolve().relative_to(root).as_posix()
    return PurePath(path).as_posix()
