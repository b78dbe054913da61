"""ChatGPT's export: a conversation a record, as a tree. The branch that was last shown is read.

Saved memories are read too. A conversation that is marked as not to be remembered is skipped, and
the markup of citations and cards is removed.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats.export_helpers import each, given, left_out, path_to
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "chatgpt"

_SPOKEN = ("text", "multimodal_text", "code")
# The app draws these as citations, links and cards: a kind and a payload, in private characters.
_WIDGET = re.compile("( ?)\ue200([a-z_]{1,40})\ue202([^\ue200\ue201]*+)\ue201|[\ue203\ue204]")
_CITATION = re.compile(
    r" ?(?:【[^【】†\n]{1,40}†[^【】]{0,500}】|:contentReference\[[\w:]+\]\{[\w=]+\})"
)
_MEMORY_TOOL = "bio"
_TICK = timedelta(milliseconds=1)


def recognises(record: Record) -> bool:
    return isinstance(record.fields.get("mapping"), dict) and (
        "current_node" in record.fields or "title" in record.fields
    )


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    return each(document.records(), lambda record: _conversation(record, dates))


def _conversation(record: Record, dates: DateParser) -> Iterator[Entry]:
    fields = record.fields
    if fields.get("is_do_not_remember"):
        raise InputError("the conversation is marked as not to be remembered")
    if not (nodes := {id: dict_of(node) for id, node in dict_of(fields.get("mapping")).items()}):
        raise InputError("the conversation has no 'mapping' of messages")
    session = text_of(fields.get("conversation_id") or fields.get("id"))
    at, said, pictures = dates.optional(fields.get("create_time")), 0, 0
    for number, id in enumerate(_branch(nodes, fields.get("current_node")), 1):
        message = dict_of(nodes[id].get("message"))
        if role := _speaker(message):
            stamp = dates.optional(message.get("create_time")) or at
            # A reply may be stamped before its prompt, by another server's clock.
            is_early = said and at and stamp and stamp.tzinfo == at.tzinfo and stamp < at
            at, said = at + _TICK if at and is_early else stamp, said + 1
            content = dict_of(message.get("content"))
            pictures += sum(
                "asset_pointer" in dict_of(one) for one in list_of(content.get("parts"))
            )
            text = _text(content)
            yield Message(
                f"{record.place}, message {number}",
                _CITATION.sub("", _WIDGET.sub(_as_shown, text)) if role == "assistant" else text,
                at,
                role,
                session or None,
                source=NAME,
                details=given(fields, "title")
                | ({"saved_memory": True} if message.get("recipient") == _MEMORY_TOOL else {}),
                id=f"{NAME}:{session}:{id}" if session else None,
            )
    others = sum(bool(node.get("message")) for node in nodes.values()) - said
    yield from left_out(record.place, others, "message(s) of tools, the system or other branches")
    yield from left_out(record.place, pictures, "attachment(s), which are not read")


def _branch(nodes: dict[str, dict[str, Any]], last: object) -> list[str]:
    if not isinstance(last, str) or last not in nodes:
        parents = {str(node.get("parent")) for node in nodes.values()}
        last = next((id for id in reversed(nodes) if id not in parents), None)
    return path_to(last, {id: node.get("parent") for id, node in nodes.items()})


def _speaker(message: dict[str, Any]) -> str | None:
    """Return the speaker, or None unless the user saw the message or it is a saved memory."""
    role = dict_of(message.get("author")).get("role")
    if role == "assistant" and message.get("recipient") == _MEMORY_TOOL:
        return "assistant"
    shown = (
        role in ("user", "assistant")
        and message.get("recipient") in ("all", None)
        and dict_of(message.get("content")).get("content_type", "text") in _SPOKEN
        and not dict_of(message.get("metadata")).get("is_visually_hidden_from_conversation")
    )
    return role if shown else None


def _text(content: dict[str, Any]) -> str:
    """Join a message's text. Transcribed speech has some, and images have none."""
    parts = [*list_of(content.get("parts")), content.get("text")]
    texts = (text_of(part.get("text") if isinstance(part, dict) else part) for part in parts)
    return "\n".join(filter(None, texts))


def _as_shown(widget: re.Match[str]) -> str:
    """Return a widget's text: a name or a link is part of its sentence, and others are not."""
    space, kind, payload = widget.groups()
    if kind in ("url", "video"):
        title, _, target = payload.partition("\ue202")
        return space + title + f" ({target})" * target.startswith("http")
    with suppress(ValueError, RecursionError):
        match json.loads(payload) if kind and kind.endswith("entity") else None:
            case [_, str(name), *_]:
                return space + name
    return ""
