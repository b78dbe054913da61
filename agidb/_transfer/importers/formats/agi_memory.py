"""An agi-memory vault: logs of observations and of a graph, in which later lines amend earlier."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from agidb._base.loose_json import list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats.export_helpers import each, given, relation
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.keys import hashed_id
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "agi-memory"

_LISTS = ("facts", "concepts", "files_read", "files_modified")


def recognises(record: Record) -> bool:
    fields = record.fields
    if "_tombstone" in fields or ("narrative" in fields and _guid(fields)):
        return True
    return fields.get("kind") in ("edge", "node") and ("relation" in fields or "name" in fields)


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    amendments = _Amendments(document)
    return each(document.records(), lambda record: _entries(record, amendments, dates))


class _Amendments:
    """Tracks replaced records. An episode supersedes one; the others are left out."""

    def __init__(self, document: Document) -> None:
        self.deleted = {
            _guid(fields) for _, fields in document.records() if fields.get("_tombstone")
        }
        self.predecessors: dict[str, str] = {}
        replaced, seen = set[str](), set[str]()
        for _, fields in document.records():
            if (guid := _guid(fields)) in self.deleted or guid in seen:
                continue
            refs = list(map(text_of, _listed(fields.get("supersedes_refs"))))
            replaced.update(refs)
            if earlier := next((ref for ref in refs if ref in seen), None):
                self.predecessors[guid] = earlier
            seen.add(guid)
        self.outdated = replaced - set(self.predecessors.values())


def _entries(record: Record, amendments: _Amendments, dates: DateParser) -> Iterator[Message]:
    if record.fields.get("kind") == "edge":
        yield _edge(record, dates)
    elif record.fields.get("kind") == "node":
        yield _node(record)
    elif not record.fields.get("_tombstone"):
        yield _observation(record, amendments, dates)


def _observation(record: Record, amendments: _Amendments, dates: DateParser) -> Message:
    place, fields = record
    guid = _guid(fields)
    if guid and guid in amendments.deleted:
        raise InputError("it was deleted in the vault")
    if guid and guid in amendments.outdated:
        raise InputError("it was superseded in the vault")
    earlier = amendments.predecessors.get(guid)
    return Message(
        place,
        text_of(fields.get("narrative")) or text_of(fields.get("title")),
        at=dates.optional(fields.get("created_at_epoch") or fields.get("created_at")),
        session_id=text_of(fields.get("memory_session_id")) or None,
        source=NAME,
        details=given(fields, "project", "type", "title", "subtitle", "rationale")
        | {name: items for name in _LISTS if (items := _listed(fields.get(name)))},
        id=f"{NAME}:{guid}" if guid else None,
        replaces=earlier and f"{NAME}:{earlier}",
    )


def _edge(record: Record, dates: DateParser) -> Message:
    place, fields = record
    start, end = (dates.optional(fields.get(name)) for name in ("valid_from", "valid_until"))
    if (fields.get("is_active") == 0 and not end) or (end and start in (None, end)):
        raise InputError("the edge has ended, and the vault does not say when it held")
    ends = (fields.get(name) for name in ("source", "relation", "target"))
    text, facts = relation(*ends, valid_from=start and str(start), valid_to=end and str(end))
    return Message(
        place,
        text_of(fields.get("fact")) or text,
        start,
        source=NAME,
        facts=facts,
        metadata=given(fields, "project", "valid_until"),
        id=hashed_id(NAME, [text, fields.get("project"), fields.get("fact")]),
    )


def _node(record: Record) -> Message:
    name, description = (text_of(record.fields.get(one)) for one in ("name", "description"))
    metadata = given(record.fields, "project", "entity_type")
    text = description and f"{name}: {description}"
    id = hashed_id(NAME, [name.lower(), metadata.get("project")])
    return Message(record.place, text, source=NAME, metadata=metadata, id=id)


def _guid(fields: dict[str, Any]) -> str:
    return text_of(fields.get("content_hash") or fields.get("guid"))


def _listed(value: object) -> list[Any]:
    """Return a list, which the vault writes as JSON inside a string."""
    with suppress(ValueError, RecursionError):
        return list_of(json.loads(value) if isinstance(value, str) else value)
    return []
