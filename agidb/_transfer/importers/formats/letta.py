"""Letta's agent files (`.af`): what was said, and the agent's blocks of memory."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import chats, notes
from agidb._transfer.importers.formats.export_helpers import each, left_out, text_in, turns_of
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser

NAME = "letta"


def recognises(record: Record) -> bool:
    match record.fields:
        case {"agents": list(), "blocks": list()} | {"core_memory": list(), "messages": list()}:
            return True
    return False


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    return each(document.records(), lambda record: _file(record, dates))


def _file(record: Record, dates: DateParser) -> Iterator[Entry]:
    place, fields = record
    agents = [
        Record(f"{place}, agent {number}", dict_of(agent))
        for number, agent in enumerate(list_of(fields.get("agents")), 1)
    ] or [record]
    for agent in agents:
        yield from _conversation(agent, dates)
    for block in map(dict_of, list_of(fields.get("blocks") or fields.get("core_memory"))):
        owners = (one for _, one in agents if block.get("id") in list_of(one.get("block_ids")))
        name, label = text_of(next(owners, fields).get("name")), text_of(block.get("label"))
        at = dates.optional(block.get("updated_at") or fields.get("created_at"))
        # The agent writes its memory, so the "I" of its persona is not the user.
        note = Message("", "", None, "assistant", f"{NAME}/{name}/{label}", NAME)
        for one in notes.passages(
            enumerate(text_of(block.get("value")).splitlines(), 1), note, dates
        ):
            yield replace(
                one, place=f"{place}, block {label}, {one.place}", at=one.at or at, keyed_as=one
            )
    yield from left_out(place, len(list_of(fields.get("files"))), "file(s), which are not read")


def _conversation(agent: Record, dates: DateParser) -> Iterator[Entry]:
    name = text_of(agent.fields.get("name"))

    def message(place: str, fields: dict[str, Any], omitted: chats.Omitted) -> Message | None:
        role = fields.get("role")
        text = _typed(fields) if role == "user" else _sent(fields) if role == "assistant" else ""
        if not text:
            omitted["message(s) of tools or the system"] += 1
            return None
        at = dates.optional(fields.get("created_at"))  # ids are numbered afresh in each export
        return Message(place, text, at, role, f"{NAME}/{name}", NAME, known_by=[NAME, role, text])

    return chats.spoken(turns_of(agent) if "messages" in agent.fields else (), message)


def _typed(fields: dict[str, Any]) -> str:
    """Return what the user typed. Logins and heartbeats come in the user's role too."""
    text = text_in(fields.get("content") or fields.get("text"))
    packed = _unpacked(text)
    if packed.get("type") == "user_message":
        return text_of(packed.get("message"))
    return "" if {"type", "time"} <= packed.keys() else text


def _sent(fields: dict[str, Any]) -> str:
    """Return what the agent said. Beside a tool call, its content is its inner monologue."""
    calls = [dict_of(dict_of(call).get("function")) for call in list_of(fields.get("tool_calls"))]
    sent = [
        _unpacked(call.get("arguments")) for call in calls if call.get("name") == "send_message"
    ]
    if calls:
        return "\n\n".join(text_of(one.get("message")) for one in sent)
    return text_in(fields.get("content") or fields.get("text"))


def _unpacked(value: object) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return dict_of(json.loads(value) if isinstance(value, str) else value)
    return {}
