"""The MCP memory server's graph: an episode for each entity, observation and relation."""

from collections.abc import Iterator

from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats.export_helpers import (
    dict_of,
    each,
    list_of,
    relation,
    text_of,
)
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, Message
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "mcp-memory"

_WHOLE_GRAPH = ("entities", "relations")  # as its `read_graph` tool gives it


def recognises(record: Record) -> bool:
    fields = record.fields
    return "entityType" in fields or "relationType" in fields or set(fields) == set(_WHOLE_GRAPH)


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    return each(_records(document), _entries)


def _records(document: Document) -> Iterator[Record]:
    for record in document.records():
        if "entities" not in record.fields:
            yield record
        for name in _WHOLE_GRAPH:
            for number, item in enumerate(list_of(record.fields.get(name)), 1):
                yield Record(f"{record.place}, {name} {number}", dict_of(item))


def _entries(record: Record) -> Iterator[Entry]:
    place, fields = record
    if "relationType" in fields:
        text, facts = relation(fields.get("from"), fields["relationType"], fields.get("to"))
        yield _about(text_of(fields["from"]), place, text, facts)
        return
    if not (name := text_of(fields.get("name"))):
        raise InputError("it is neither a relation nor an entity with a name")
    if kind := text_of(fields.get("entityType")):
        yield _about(name, place, f"{name} ({kind})", [[name, "is", kind]])
    for number, observation in enumerate(map(text_of, list_of(fields.get("observations"))), 1):
        text = f"{name}: {observation}" if observation else ""
        yield _about(name, f"{place}, observation {number}", text)


def _about(name: str, place: str, text: str, facts: object = None) -> Message:
    session = f"{NAME}/{name}"
    return Message(
        place, text, session_id=session, source=NAME, facts=facts, metadata={"entity": name}
    )
