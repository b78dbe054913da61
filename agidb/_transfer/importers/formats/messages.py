"""Messages, alone or in lists, under the field names that chat programs commonly use.

Names match in any letter case, with or without underscores and spaces. A text may be a list of
blocks, and a date and a time of day are combined. Other fields become metadata, as `record.NAME`
where the record's own metadata has that name too.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats.odd_fields import completed, time_among
from agidb._transfer.importers.json_stream import Record
from agidb._transfer.importers.keys import hashed_id, is_brief
from agidb._transfer.importers.message import Entry, Message, located
from agidb._transfer.importers.timestamps import DateParser, is_time_of_day
from agidb.errors import InputError

NAME = "messages"

# In order of preference, as `_folded` spells them.
_TEXT = ("text", "content", "message", "body")
_OTHER_TEXT = (
    "memory",
    "note",
    "notes",
    "comment",
    "entry",
    "contents",
)  # only where those are absent
_SPEAKER = ("speaker", "name", "author", "sender", "from", "user", "username", "who", "role")
_TIME = (
    *("at", "timestamp", "createdat", "datetime", "time", "date"),
    *("created", "sentat", "when", "ts"),
)
_SESSION = ("sessionid", "session", "conversationid", "conversation", "threadid", "chatid")
_LISTS = ("messages", "conversation", "history", "turns")
_NOT_IN_NAMES = re.compile(r"[\s_-]")

_Read = tuple[Message, bool, dict[str, Any]]
"""A message, whether its time is its own, and its conversation's other fields."""


def recognises(record: Record) -> bool:
    return True  # the last resort, whose refusals say what a record should hold


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    for message, has_time, around in _records(document, dates):
        whole = completed(message, dates, has_time)
        if whole.at is None and around:
            with located(message.place):
                whole = replace(whole, at=time_among(around, dates), keyed_as=message)
        yield whole


def read_plainly(document: Document, dates: DateParser) -> Iterator[Message]:
    """Yield the messages by the usual names of fields alone, which is how they are keyed."""
    return (message for message, _, _ in _records(document, dates))


def _records(document: Document, dates: DateParser) -> Iterator[_Read]:
    for record in document.records():
        fields = _Fields(record.fields)
        turns = None if any(map(fields.has, _TEXT)) else fields.take(*_LISTS, kinds=(list,))
        if turns is None:
            message = message_of(record, dates)
            yield message, message.at is not None, {}
        else:
            yield from _conversation(record.place, fields, turns, dates)


def known_columns(names: Iterable[str]) -> int:
    """Return how many purposes these names serve, or 0 if none is for the text."""
    folded = set(map(_folded, names))
    purposes = (_TEXT + _OTHER_TEXT, _SPEAKER, _TIME, _SESSION)
    served = [not folded.isdisjoint(purpose) for purpose in purposes]
    return sum(served) if served[0] else 0


def _conversation(
    place: str, fields: "_Fields", turns: list[Any], dates: DateParser
) -> Iterator[_Read]:
    """Yield a conversation's messages, with its time and id unless they have their own."""
    with located(place):
        at = _time(fields, dates)
    opening = [turn for turn in turns if isinstance(turn, dict) and turn.get("role") != "system"]
    id = fields.take_label(*_SESSION, "id")
    session = id or hashed_id("chat", opening[:1])[:17]
    for number, turn in enumerate(turns, 1):
        here = f"{place}, message {number}"
        if not isinstance(turn, dict):
            raise InputError(f'{here}: write it like {{"role": "user", "content": "Hello"}}')
        message = message_of(Record(here, turn), dates)
        if not (id or message.session_id or is_brief(message)):  # outlives an edit of the opening
            message = replace(message, known_by=[message.text, message.speaker, message.facts])
        placed = replace(message, at=message.at or at, session_id=message.session_id or session)
        yield placed, message.at is not None, fields.rest


def message_of(record: Record, dates: DateParser) -> Message:
    fields = _Fields(record.fields)
    with located(record.place):
        names = _TEXT if any(map(fields.has, _TEXT)) else _OTHER_TEXT
        if not any(map(fields.has, (*names, "toolcalls", "functioncall"))):
            found = ", ".join(map(repr, list(record.fields)[:8])) or "none"
            raise InputError(
                f"there is no 'text' or 'content' field (found {found:.200}), so this format is "
                "not supported; if the file is your own, add one"
            )
        if not (text := _text(fields.take(*names))):
            return Message(record.place, "")
        return Message(
            record.place,
            text=text,
            at=_time(fields, dates),
            speaker=fields.take_label(*_SPEAKER),
            session_id=fields.take_label(*_SESSION),
            source=fields.take_label("source"),
            trace_id=fields.take_label("traceid"),
            key=fields.take_label("key"),
            facts=fields.take("facts"),
            metadata=_metadata(fields.take("metadata"), fields.rest),
        )


class _Fields:
    """A record's fields by any spelling of their names. What is never taken stays in `rest`."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.rest = dict(fields)
        self._spellings: dict[str, list[str]] = {}
        for spelling in fields:
            self._spellings.setdefault(_folded(spelling), []).append(spelling)

    def has(self, name: str) -> bool:
        return name in self._spellings

    def take(self, *names: str, kinds: tuple[type, ...] = (object,)) -> Any:
        """Return the first of these fields that holds something, or None."""
        for name in names:
            for spelling in self._spellings.get(name, ()):
                value = self.rest.get(spelling)
                if value is None or (isinstance(value, str) and not value.strip()):
                    self.rest.pop(spelling, None)
                elif isinstance(value, kinds):
                    return self.rest.pop(spelling)
        return None

    def take_label(self, *names: str) -> str | None:
        """Take a field as a label, even a number. Any other shape is left for the metadata."""
        value = self.take(*names, kinds=(str, int, float))
        if isinstance(value, float) and value.is_integer():  # pandas, in a column with gaps
            value = int(value)
        return None if value is None else str(value).strip()


def _folded(name: str) -> str:
    return _NOT_IN_NAMES.sub("", name).lower()


def _text(content: object) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_of_block, content)))
    if isinstance(content, int | float) and not isinstance(content, bool):
        return str(content)  # a reply of "42", after a trip through a spreadsheet
    raise InputError(
        f"the text is {content!r:.40}, a format that is not supported; "
        "write a string, or a list of text blocks"
    )


def _text_of_block(block: object) -> str:
    """Return a block's text. Images and tool calls have none."""
    text = _Fields(block).take("text") if isinstance(block, dict) else block
    return text if isinstance(text, str) else ""


def _time(fields: _Fields, dates: DateParser) -> datetime | None:
    value = fields.take(*_TIME)
    if is_time_of_day(value) and (day := fields.take("date", "day")):
        value = f"{day} {value}"
    return None if value is None else dates.parse(value)


def _metadata(given: object, rest: dict[str, Any]) -> dict[str, Any]:
    if given is None:
        return rest
    if not isinstance(given, dict):
        return {**rest, "metadata": given}
    clashes = {
        f"record.{name}": rest[name] for name in given if rest.get(name, given[name]) != given[name]
    }
    return rest | clashes | given
