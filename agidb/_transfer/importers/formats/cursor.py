"""Cursor: an agent's transcript as JSON Lines or text, and a chat exported as Markdown."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agidb._base.loose_json import dict_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import chats
from agidb._transfer.importers.formats.export_helpers import text_in
from agidb._transfer.importers.formats.odd_fields import time_among
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.text_stream import lines_of
from agidb._transfer.importers.timestamps import DateParser

NAME = "cursor"

_AS_TEXT = re.compile(r"\s*user:\s*\n\s*<\w+>|(?:#.*\n\s*)?_Exported on .* from Cursor")
_ROLE = re.compile(r"(user|assistant):|\*\*(User|Cursor)\*\*")
_QUERY = re.compile(r"<user_query>(.*?)</user_query>", re.DOTALL)
_CONTEXT = re.compile(r"\A(?:\s*<(timestamp|[a-z]+[_-][\w-]+)\b[^<>]*>.*?</\1>)+", re.DOTALL)
_STAMP = re.compile(r"<timestamp>([^<]*\d{4}[^<]*)</timestamp>")
_WORKINGS = re.compile(
    r"^\[(?:Thinking|Tool call|Tool result)\].*(?:\n[ \t].*)*"
    r"|<think>(?s:.*?)</think>|\[REDACTED\]$",
    re.MULTILINE,
)

_Turn = tuple[str, str, dict[str, Any]]
"""A role, its text, and the record's other fields."""


def recognises(record: Record) -> bool:
    match record.fields:
        case {"role": "user" | "assistant", "message": {"content": _}}:
            return record.fields.keys().isdisjoint(("uuid", "sessionId"))
    return False


def recognises_text(opening: str) -> bool:
    return bool(_AS_TEXT.match(opening))


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    path, at = Path(document.address), None
    session, is_subagent = f"{NAME}/{path.stem}", path.parent.name == "subagents"

    def message(place: str, turn: _Turn, omitted: chats.Omitted) -> Message | None:
        nonlocal at
        role, text, fields = turn
        at = time_among(fields, dates) or at
        if role == "user":
            if stamp := _STAMP.search(text.partition("<user_query>")[0]):
                at = dates.parse(re.sub("[()]", "", stamp[1]))  # replies have none of their own
            text = "\n\n".join(_QUERY.findall(text)) or _CONTEXT.sub("", text)
        else:
            text = re.sub(r"\n{3,}", "\n\n", _WORKINGS.sub("", text))
        if is_subagent or role not in ("user", "assistant") or not (text := text.strip()):
            omitted["record(s) of tool calls, subagents or bookkeeping"] += 1
            return None
        return Message(place, text, at, role, session, NAME, known_by=[session, role, text])

    is_text = recognises_text(next(document.chunks(), ""))
    return chats.spoken(_in_text(document) if is_text else _in_json(document), message)


def _in_json(document: Document) -> Iterator[tuple[str, _Turn]]:
    for place, fields in document.records():
        content = dict_of(fields.pop("message", None)).get("content")
        yield place, (text_of(fields.get("role")), text_in(content), fields)


def _in_text(document: Document) -> Iterator[tuple[str, _Turn]]:
    first, role = 1, ""
    held: list[str] = []
    for number, line in enumerate(lines_of(document.chunks()), 1):
        if found := _ROLE.fullmatch(line.rstrip()):
            if held:
                yield f"line {first}", (role, "".join(held).rstrip().removesuffix("\n---"), {})
            first, role, held = number, "user" if "user" in found[0].lower() else "assistant", []
        else:
            held.append(line)
    yield f"line {first}", (role, "".join(held).rstrip().removesuffix("\n---"), {})
