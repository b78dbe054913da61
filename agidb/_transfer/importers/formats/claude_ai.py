"""Claude.ai's export: its conversations, and the summaries that Claude keeps as its memory."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import notes
from agidb._transfer.importers.formats.export_helpers import each, left_out, path_to
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "claude-ai"

_MEMORIES = ("conversations_memory", "project_memories", "memory_files")
_ATTACHED = ("attachments", "files")
_NO_PARENT = "00000000-0000-4000-8000-000000000000"


def recognises(record: Record) -> bool:
    return not record.fields.keys().isdisjoint(("chat_messages", *_MEMORIES))


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    return each(document.records(), lambda record: _entries(record, dates))


def _entries(record: Record, dates: DateParser) -> Iterator[Entry]:
    fields = record.fields
    if not fields.keys().isdisjoint(_MEMORIES):
        yield from _memories(record, dates)
        return
    if not (turns := list(map(dict_of, list_of(fields.get("chat_messages"))))):
        raise InputError("the conversation has no messages")
    session, title = text_of(fields.get("uuid")), text_of(fields.get("name"))
    at = dates.optional(fields.get("created_at"))
    shown = _latest_branch(turns)
    for number, turn in enumerate(shown, 1):
        sender, id = text_of(turn.get("sender")), text_of(turn.get("uuid"))
        at = dates.optional(turn.get("created_at")) or at
        yield Message(
            f"{record.place}, message {number}",
            _text(turn),
            at,
            "user" if sender == "human" else sender or None,
            session or None,
            source=NAME,
            details={"title": title} if title else {},
            id=f"{NAME}:{session}:{id}" if id else None,
        )
    attached = sum(max(len(list_of(turn.get(one))) for one in _ATTACHED) for turn in shown)
    yield from left_out(record.place, len(turns) - len(shown), "message(s) of other branches")
    yield from left_out(record.place, attached, "attachment(s), which are not read")


def _latest_branch(turns: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Drop the turns that an edit or a retry replaced. Older exports do not link them."""
    by_id = {text_of(turn.get("uuid")): turn for turn in turns}
    parents = {id: text_of(turn.get("parent_message_uuid")) for id, turn in by_id.items()}
    is_linked = all(parent in by_id or parent == _NO_PARENT for parent in parents.values())
    if not is_linked or "" in by_id or len(by_id) < len(turns):
        return turns
    followed = set(parents.values())
    last = next((id for id in reversed(by_id) if id not in followed), None)
    return [by_id[id] for id in path_to(last, parents)]


def _text(turn: dict[str, Any]) -> str:
    """Return a turn's text, from its blocks if any: `text` also holds thinking and tool calls."""
    blocks = list(map(dict_of, list_of(turn.get("content"))))
    texts = [text_of(block.get("text")) for block in blocks if block.get("type") == "text"]
    return "\n\n".join(filter(None, texts)) if blocks else text_of(turn.get("text"))


def _memories(record: Record, dates: DateParser) -> Iterator[Entry]:
    projects = dict_of(record.fields.get("project_memories"))
    for name, text in {"memory": record.fields.get("conversations_memory"), **projects}.items():
        lines = enumerate(text_of(text).splitlines(), 1)
        for message in notes.passages(lines, Message("", "", session_id=f"{NAME}/{name}"), dates):
            yield replace(message, place=f"{record.place}, {name}, {message.place}", source=NAME)
    for number, file in enumerate(map(dict_of, list_of(record.fields.get("memory_files"))), 1):
        name = text_of(file.get("path")).lstrip("/") or f"memory file {number}"
        at = dates.optional(file.get("updated_at") or file.get("created_at"))
        written = text_of(file.get("content")).splitlines()
        for one in notes.note(written, f"{NAME}/{name}", dates):
            place = f"{record.place}, {name}, {one.place}"
            if isinstance(one, Message):  # the file's time is a first guess, and no part of a key
                yield replace(one, place=place, source=NAME, at=one.at or at)
            else:
                yield one._replace(place=place)
