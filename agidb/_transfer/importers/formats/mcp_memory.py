"""The MCP memory server's graph: an episode for each entity, observation and relation."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats.export_helpers import each, relation
from agidb._transfer.importers.formats.odd_fields import time_among
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "mcp-memory"

_WHOLE_GRAPH = ("entities", "relations")  # as its `read_graph` tool gives it
_TEXT = ("text", "content", "observation", "value")  # forks of the server store objects
_CONTENT = (*_TEXT, "name", "from", "to", "observations")


def recognises(record: Record) -> bool:
    fields = record.fields
    return "entityType" in fields or "relationType" in fields or set(fields) == set(_WHOLE_GRAPH)


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    return each(_records(document), lambda record: _entries(record, dates))


def _records(document: Document) -> Iterator[Record]:
    for record in document.records():
        if "entities" not in record.fields:
            yield record
        for name in _WHOLE_GRAPH:
            for number, item in enumerate(list_of(record.fields.get(name)), 1):
                yield Record(f"{record.place}, {name} {number}", dict_of(item))


def _entries(record: Record, dates: DateParser) -> Iterator[Entry]:
    place, fields = record

    def dated(message: Message, own: dict[str, Any]) -> Message:
        stamps = ({key: one[key] for key in one if key not in _CONTENT} for one in (own, fields))
        at = next(filter(None, (time_among(one, dates) for one in stamps)), None)
        return replace(message, at=at, keyed_as=message)

    if "relationType" in fields:
        text, facts = relation(fields.get("from"), fields["relationType"], fields.get("to"))
        yield dated(_about(text_of(fields["from"]), place, text, facts), {})
        return
    if not (name := text_of(fields.get("name"))):
        raise InputError("it is neither a relation nor an entity with a name")
    if kind := text_of(fields.get("entityType")):
        yield dated(_about(name, place, f"{name} ({kind})", [[name, "is", kind]]), {})
    for number, observation in enumerate(list_of(fields.get("observations")), 1):
        own = dict_of(observation)
        words = text_of(next(filter(None, map(own.get, _TEXT)), observation))
        yield dated(
            _about(name, f"{place}, observation {number}", words and f"{name}: {words}"), own
        )


def _about(name: str, place: str, text: str, facts: object = None) -> Message:
    session = f"{NAME}/{name}"
    return Message(
        place, text, session_id=session, source=NAME, facts=facts, metadata={"entity": name}
    )
