"""Finding a record's speaker and time where they are nested, or under names of its own."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from agidb._transfer.importers.message import Message, located
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

_MAX_DEPTH = 4
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d\S{0,20}")
_LIKE_A_DATE = re.compile(r"\d{9}|\d+[-/.]\d+[-/.]\d|\b(?:19|20)\d\d\b.*\d|\d.*\b(?:19|20)\d\d\b")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PERSON = _set(
    "speaker author sender from user username who by creator poster writer actor participant person"
    " nick nickname handle contact member owner role said talker commenter"
)
_NAME = _set("name nickname nick username displayname fullname realname login handle first")
_ADDRESS = _set("id email address phone number jid uid role")
_OF_A_PERSON = _set(
    "display full real screen profile info data details meta metadata header headers envelope"
    " message msg created sent posted written account properties attributes context extra payload"
)
_TIME = _set("time timestamp date datetime ts at when created sent posted published epoch stamp")
_LATER = _set("updated edited modified")
_NOT_ITS_OWN = _set(
    "to recipient recipients receiver reply replied quote quoted parent mention mentions reaction"
    " reactions attachment attachments due deadline expires expiry birth end until deleted read"
    " joined last next valid id zone"
)
_MACHINES = _set("assistant ai bot model agent gpt chatgpt claude gemini copilot")

_Leaf = tuple[frozenset[str], object]


def completed(message: Message, dates: DateParser, has_time: bool) -> Message:
    """Return a message with the speaker and the time that its other fields hold."""
    if message.key or not message.metadata or (message.speaker and has_time):
        return message
    with located(message.place):
        speaker = message.speaker or _speaker(message.metadata)
        at = (None if has_time else time_among(message.metadata, dates)) or message.at
    if (speaker, at) == (message.speaker, message.at):
        return message
    return replace(message, speaker=speaker, at=at, keyed_as=message)


def time_among(fields: Mapping[str, Any], dates: DateParser) -> datetime | None:
    """Return the time among these fields. One that is there and cannot be read is refused."""
    found = [
        (bool(words & _LATER), not words & _TIME, number, value)
        for number, (words, value) in enumerate(_leaves(fields))
        if not words & _NOT_ITS_OWN
        and (_LIKE_A_DATE.search if words & _TIME else _STAMP.fullmatch)(str(value)[:100])
        and not (isinstance(value, float) and value < 1e8)  # a duration
    ]
    return dates.parse(min(found)[-1]) if found else None


def _speaker(fields: Mapping[str, Any]) -> str | None:
    found, unread = [], None
    for number, (words, value) in enumerate(_leaves(fields)):
        if isinstance(value, bool) or (value in (0, 1) and "me" in words):
            if words - {"is", "from", "key"} in ({"me"}, {"user"}, {"outgoing"}, {"out"}):
                found.append((-1 if value else 4, number, "user" if value else "Unknown sender"))
        elif words in ({"type"}, {"kind"}) and str(value).lower() in {"human", "user", *_MACHINES}:
            found.append((3, number, "assistant" if str(value).lower() in _MACHINES else "user"))
        elif words & _PERSON or {"name"} < words <= _NAME | _OF_A_PERSON - {"meta", "metadata"}:
            if words <= _PERSON | _NAME | _ADDRESS | _OF_A_PERSON:
                rank = 2 if words & _ADDRESS else 0 if words & _NAME else 1
                found.append((rank, number, str(value).strip()))
            elif words & {"speaker", "author", "sender"} and not words & (_NOT_ITS_OWN | _TIME):
                unread = value
    if unread is not None and not found:
        raise InputError(
            f"cannot tell whether {unread!r:.60} is the speaker; put the name in a 'speaker' field"
        )
    return min(found)[-1] if found else None


def _leaves(value: object, words: frozenset[str] = frozenset(), depth: int = 0) -> Iterator[_Leaf]:
    """Yield each plain value, with the words of the names that lead to it."""
    if isinstance(value, Mapping) and depth < _MAX_DEPTH:
        for name, inner in value.items():
            yield from _leaves(
                inner, words | {one.lower() for one in _WORD.findall(name)}, depth + 1
            )
    elif isinstance(value, list) and len(value) == 1 and depth < _MAX_DEPTH:
        yield from _leaves(value[0], words, depth + 1)
    elif isinstance(value, str | int | float) and str(value).strip():
        yield words, value
