"""GitHub Copilot: the events of its CLI, and VS Code's chat sessions, whole or as a log."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import chats
from agidb._transfer.importers.formats.export_helpers import each, left_out
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser

NAME = "copilot"

_ROLES = {"user.message": "user", "assistant.message": "assistant"}
_INITIAL, _SET, _PUSH = 0, 1, 2


def recognises(record: Record) -> bool:
    match record.fields:
        case {"type": str(kind), "data": dict()}:
            return kind in _ROLES or kind.startswith("session.")
        case {"kind": 0, "v": {"requests": list()}} | {"requests": list(), "responderUsername": _}:
            return True
        case {"requests": list(), "sessionId": _}:
            return True
    return False


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    place, first = next(document.records())
    name = Path(document.address).stem
    if "data" in first:
        return _events(document, text_of(dict_of(first["data"]).get("sessionId")) or name, dates)
    session = first if "requests" in first else _replayed(document.records())
    requests = [
        Record(f"{place}, request {number}", dict_of(request))
        for number, request in enumerate(list_of(session.get("requests")), 1)
    ]
    name = text_of(session.get("sessionId")) or name
    return each(requests, lambda request: _exchange(request, name, dates))


def _events(document: Document, session: str, dates: DateParser) -> Iterator[Entry]:
    def message(place: str, fields: dict[str, Any], omitted: chats.Omitted) -> Message | None:
        data, role = dict_of(fields.get("data")), _ROLES.get(text_of(fields.get("type")))
        is_injected = role == "user" and text_of(data.get("source")) not in ("", "user")
        is_subagent = data.get("parentToolCallId") or fields.get("agentId")
        if not role or is_injected or is_subagent or not (text := text_of(data.get("content"))):
            omitted["event(s) of tool calls, subagents or bookkeeping"] += 1
            return None
        omitted[chats.ATTACHMENTS] += len(list_of(data.get("attachments")))
        at, known_by = dates.optional(fields.get("timestamp")), [NAME, fields.get("id"), role, text]
        return Message(place, text, at, role, f"{NAME}/{session}", NAME, known_by=known_by)

    return chats.spoken(document.records(), message)


def _exchange(request: Record, session: str, dates: DateParser) -> Iterator[Entry]:
    place, fields = request
    at, id = dates.optional(fields.get("timestamp")), text_of(fields.get("requestId"))
    prompt = text_of(dict_of(fields.get("message")).get("text", fields.get("message")))
    parts = [_shown(dict_of(part)) for part in list_of(fields.get("response"))]
    for role, text in (("user", prompt), ("assistant", text_of("".join(parts)))):
        key = f"{NAME}:{id}:{role}" if id else None
        yield Message(place, text, at, role, f"{NAME}/{session}", NAME, id=key)
    yield from left_out(place, parts.count(""), "part(s) of the reply that are tool calls or edits")


def _shown(part: dict[str, Any]) -> str:
    match part:
        case {"kind": "inlineReference", "inlineReference": dict(target)}:
            name = part.get("name") or target.get("name") or target.get("path")
            return text_of(name).rpartition("/")[2]
        case {"kind": "markdownContent", "content": {"value": str(text)}}:
            return text
        case {"value": str(text)} if "kind" not in part:
            return text
    return ""


def _replayed(log: Iterable[Record]) -> dict[str, Any]:
    """Return the session that a log of changes leads to. `k` is a path in it, and `v` a value."""
    session: dict[str, Any] = {}
    for _, change in log:
        if change.get("kind") == _INITIAL:
            session = dict_of(change.get("v"))
            continue
        with suppress(LookupError, TypeError, ValueError):  # a part that is not read
            *path, last = change["k"]
            holder: Any = session
            for step in path:
                holder = holder[step]
            if change["kind"] == _SET:
                holder[last] = change.get("v")
            elif change["kind"] == _PUSH:
                kept = list_of(holder.get(last) if isinstance(holder, dict) else holder[last])
                holder[last] = kept[: change.get("i")] + list_of(change.get("v"))
    return session
