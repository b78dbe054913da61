"""What mem0's `get_all` returns, saved as JSON: its memories, and a graph's relations."""

from collections.abc import Iterator

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats.export_helpers import each, given, relation
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser

NAME = "mem0"

_LISTS = ("results", "memories", "relations")
_SCOPES = ("user_id", "agent_id", "app_id", "run_id")


def recognises(record: Record) -> bool:
    first = next(_items(record), record).fields
    return {"id", "memory"} <= first.keys() or {"source", "relationship", "target"} <= first.keys()


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    items = (item for record in document.records() for item in _items(record))
    return each(items, lambda item: [_message(item, dates)])


def _items(record: Record) -> Iterator[Record]:
    if not any(name in record.fields for name in _LISTS):
        yield record
    for name in _LISTS:
        for number, item in enumerate(list_of(record.fields.get(name)), 1):
            yield Record(f"{record.place}, {name} {number}", dict_of(item))


def _message(record: Record, dates: DateParser) -> Message:
    place, fields = record
    if "relationship" in fields:
        target = fields.get("target") or fields.get("destination")
        text, facts = relation(fields.get("source"), fields["relationship"], target)
        return Message(place, text, source=NAME, facts=facts, known_by=facts)
    id, categories = text_of(fields.get("id")), list_of(fields.get("categories"))
    return Message(
        place,
        text_of(fields.get("memory")),
        # A memory is rewritten in place, so its words date from the last change.
        at=dates.optional(fields.get("updated_at") or fields.get("created_at")),
        speaker=text_of(fields.get("actor_id") or fields.get("user_id")) or None,
        session_id=text_of(fields.get("run_id")) or None,
        source=NAME,
        metadata=dict_of(fields.get("metadata")) | given(fields, *_SCOPES),
        details=given(fields, "created_at", "role")
        | ({"categories": categories} if categories else {}),
        id=f"{NAME}:{id}" if id else None,
    )
