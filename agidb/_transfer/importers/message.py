"""The message that every format turns its records into, and its checks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from agidb._base import arguments
from agidb._base.instants import Calendar
from agidb.errors import InputError

_AS_IN_OBSERVE = ("text", "at", "speaker", "session_id", "source", "trace_id", "key", "facts")
_LABELS = ("speaker", "session_id", "source", "trace_id", "key", "id")
_FACT_PARTS = ("subject", "predicate", "object")


@dataclass(frozen=True, slots=True)
class Message:
    """The arguments of one `observe`, not yet checked, and how to know the record again."""

    place: str
    text: str
    at: datetime | None = None
    speaker: object = None
    session_id: object = None
    source: object = None
    trace_id: object = None
    key: str | None = None
    facts: object = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    details: Mapping[str, Any] = field(default_factory=dict)
    """More metadata, such as a conversation's title, whose change is no edit of the message."""
    id: str | None = None
    """Its own program's name for it, the same in every export. It becomes the key."""
    replaces: str | None = None
    """The `id` of an earlier record."""
    known_by: object = None
    """Without a key or an id: what tells it from others, if that is not all of it."""
    body: str = ""
    """Its own words, if the text has more, such as the headings above it."""
    masked: int = 0
    """How many secrets its text has lost already."""
    keyed_as: "Message | None" = None
    """The record as it is written, if its key comes from that: a better reading keeps the key."""
    other_names: tuple[str, ...] = ()
    """The speaker's handles and ids, by any of which the user may say that it is they."""

    def keywords(self) -> dict[str, Any]:
        metadata = {**self.details, **self.metadata}
        return {name: getattr(self, name) for name in _AS_IN_OBSERVE} | {"metadata": metadata}


class SkippedRecord(NamedTuple):
    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}" if self.place else self.reason


Entry = Message | SkippedRecord


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a place in front of any refusal raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(at_place(place, error)) from None


def at_place(place: object, error: InputError) -> str:
    return f"{place}{', ' if str(error).startswith('line ') else ': '}{error}"


def check_message(message: Message, calendar: Calendar) -> None:
    """Refuse a message that `observe` would refuse, before any of its file is stored."""
    arguments.checked_text("text", message.text, arguments.MAX_TEXT_BYTES, "split the message")
    for name in _LABELS:
        arguments.optional_label(name, getattr(message, name))
    arguments.checked_metadata("metadata", {**message.details, **message.metadata} or None)
    calendar.optional("the time", message.at, 0)
    if not isinstance(message.facts, list | None):
        raise InputError('facts is not a list; write it like [["Ana", "speaks", "Greek"]]')
    for fact in message.facts or ():
        _check_fact(fact, calendar)


def _check_fact(fact: object, calendar: Calendar) -> None:
    if isinstance(fact, list) and len(fact) == len(_FACT_PARTS):
        fact = dict(zip(_FACT_PARTS, fact, strict=True))
    if not isinstance(fact, dict) or not all(part in fact for part in _FACT_PARTS):
        raise InputError(f"{fact!r:.60} is not a fact; give its subject, predicate and object")
    for part in _FACT_PARTS:
        if not (part == "object" and fact.get("negated") and fact[part] == ""):
            arguments.checked_label(f"a fact's {part}", fact[part])
    arguments.checked_share("a fact's confidence", fact.get("confidence", 1))
    calendar.period("valid_from", fact.get("valid_from"), "valid_to", fact.get("valid_to"))
