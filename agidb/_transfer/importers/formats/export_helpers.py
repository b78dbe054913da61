"""Reading programs' exports, whose shapes are not promised: an odd record is skipped."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from agidb._base.loose_json import dict_of, list_of, text_of
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.message import Entry, SkippedRecord
from agidb.errors import InputError


def each(records: Iterable[Record], read: Callable[[Record], Iterable[Entry]]) -> Iterator[Entry]:
    for record in records:
        try:
            yield from read(record)
        except InputError as error:
            yield SkippedRecord(record.place, str(error))


def label_of(value: object) -> str:
    return str(value) if isinstance(value, int) else text_of(value)


def text_in(content: object) -> str:
    """Return a string, or the text blocks of a list, without its thinking and tool calls."""
    blocks = (one for one in map(dict_of, list_of(content)) if one.get("type", "text") == "text")
    return text_of(content) or "\n\n".join(filter(None, (text_of(b.get("text")) for b in blocks)))


def turns_of(record: Record) -> Iterator[Record]:
    """Yield a record's `messages`, or itself if it is one."""
    if "messages" not in record.fields:
        yield record
    for number, turn in enumerate(list_of(record.fields.get("messages")), 1):
        yield Record(f"{record.place}, message {number}", dict_of(turn))


def given(fields: dict[str, Any], *names: str) -> dict[str, str]:
    return {name: text for name in names if (text := text_of(fields.get(name)))}


def relation(*parts: object, **period: object) -> tuple[str, list[dict[str, object]]]:
    """Return a subject, a predicate and an object, as a sentence and as its facts."""
    subject, predicate, thing = map(text_of, parts)
    if not (subject and predicate and thing):
        raise InputError("the relation lacks one of its ends, or its name")
    fact = {"subject": subject, "predicate": predicate, "object": thing, **period}
    return f"{subject} {predicate.replace('_', ' ').lower()} {thing}", [fact]


def left_out(place: str, count: int, what: str) -> Iterator[SkippedRecord]:
    """Yield one entry for many omissions, since these can outnumber what was said."""
    if count:
        yield SkippedRecord(place, f"{count:,} {what}")


def path_to(last: object, parents: Mapping[str, object]) -> list[str]:
    """Return the ids of one branch of a conversation, from its first message."""
    path: dict[str, None] = {}
    while isinstance(last, str) and last in parents and last not in path:
        path[last] = None
        last = parents[last]
    return list(reversed(path))
