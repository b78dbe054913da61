"""LoCoMo: one conversation a record. Only its turns are read, never its questions or summaries."""

import hashlib
import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message, located
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "locomo"

_SESSION = re.compile(r"session_(\d{1,9})")


def recognises(record: Record) -> bool:
    return bool(_sessions(_conversation(record)))


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    for record in document.records():
        yield from _turns(record, dates)


def _turns(record: Record, dates: DateParser) -> Iterator[Message]:
    conversation = _conversation(record)
    if not (sessions := _sessions(conversation)):
        raise InputError(f"{record.place}: there is no conversation with a 'session_1'; add one")
    sample = _lower_case(record.fields).get("sample_id")
    if sample is None:
        sample = _name_from_opening(conversation[sessions[0]])
    for session in sessions:
        place, stamp = f"{record.place}, {session}", conversation.get(f"{session}_date_time")
        with located(place):
            at = dates.optional(stamp)
        for number, turn in enumerate(conversation[session], 1):
            yield _message(f"{place}, turn {number}", turn, at, f"{sample}/{session}")


def _message(place: str, turn: object, at: datetime | None, session_id: str) -> Message:
    fields = _lower_case(turn)
    if "text" not in fields or not isinstance(fields["text"], str | None):
        raise InputError(f"{place}: the turn has no 'text' string; add one, or remove the turn")
    caption = fields.get("blip_caption")
    return Message(
        place,
        text=(fields["text"] or "") + (f" [shares {caption}]" if caption else ""),
        at=at,
        speaker=fields.get("speaker") or None,
        session_id=session_id,
        metadata={"dia_id": fields["dia_id"]} if "dia_id" in fields else {},
    )


def _conversation(record: Record) -> dict[str, Any]:
    return _lower_case(_lower_case(record.fields).get("conversation"))


def _sessions(conversation: dict[str, Any]) -> list[str]:
    hits = [hit for name in conversation if (hit := _SESSION.fullmatch(name))]
    hits.sort(key=lambda hit: int(hit[1]))
    return [hit[0] for hit in hits if isinstance(conversation[hit[0]], list)]


def _name_from_opening(turns: list[object]) -> str:
    """Name a conversation by its opening, since other files share its position."""
    opening = json.dumps(turns[:2], sort_keys=True).encode()
    return f"conv-{hashlib.blake2b(opening, digest_size=4).hexdigest()}"


def _lower_case(value: object) -> dict[str, Any]:
    return {name.lower(): item for name, item in value.items()} if isinstance(value, dict) else {}
