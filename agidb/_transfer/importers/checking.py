"""Refusing a message that `observe` would refuse, before any of its file is stored."""

from agidb._base import arguments
from agidb._base.instants import Calendar
from agidb._transfer.importers.message import Message
from agidb.errors import InputError

_LABELS = ("speaker", "session_id", "source", "trace_id", "key", "id")
_FACT_PARTS = ("subject", "predicate", "object")


def check_message(message: Message, calendar: Calendar) -> None:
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
