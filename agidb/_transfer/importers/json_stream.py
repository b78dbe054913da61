"""From text to JSON objects, one at a time: JSON Lines, indented objects, or an array of them."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from agidb.errors import InputError, LimitError

MAX_RECORD_CHARACTERS = 64 << 20  # a record may be a whole conversation, with its tool calls

# Joining files leaves byte-order marks and DOS end marks between records.
_BETWEEN_RECORDS = re.compile("[\\s,\ufeff\x1a]*")
_WRAPPER = re.compile(r'\{\s*"(?:results|memories|conversations)"\s*:\s*(?=\[)')
_KEY = re.compile(r'"((?:[^"\\]|\\.){0,200})"\s*:')
_AROUND_CHATS = ("chats", "left_chats", "list")
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)  # pandas writes NaN for "missing"
_LONGEST_KEY = 1000
_LONGEST_TOKEN = 16  # an error nearer than this to the end of the text may only mean "read on"


class Record(NamedTuple):
    place: str
    fields: dict[str, Any]


class ChatTurn(NamedTuple):
    chat: dict[str, Any]
    """The fields that come before the chat's messages."""
    fields: dict[str, Any]


def read_chat_turns(chunks: Iterator[str]) -> Iterator[tuple[str, ChatTurn]]:
    """Stream the `messages` of a file that is one object, which years of chat make very large."""
    cursor = _Cursor(chunks)
    while cursor.next_mark():
        yield from _turns_in(cursor, f"line {cursor.line}", 0)


def first_chat(chunks: Iterator[str]) -> Record | None:
    """Return the first chat of a file's first object, with its first message alone."""
    cursor = _Cursor(chunks)
    with suppress(InputError):
        for place, (chat, first) in _turns_in(cursor, "line 1", 0) if cursor.next_mark() else ():
            return Record(place, chat | {"messages": [first]})
    return None


def _turns_in(cursor: "_Cursor", place: str, depth: int) -> Iterator[tuple[str, ChatTurn]]:
    chat: dict[str, Any] = {}
    for _ in cursor.members("{}"):
        name = cursor.take_key()
        mark = cursor.next_mark()
        if name == "messages" and mark == "[":
            for number, _ in enumerate(cursor.members("[]"), 1):
                fields = cursor.take_value(here := f"{place}, message {number}")
                yield here, ChatTurn(chat, fields if isinstance(fields, dict) else {})
        elif name in _AROUND_CHATS and mark == "{" and not depth:
            yield from _turns_in(cursor, place, 1)
        elif name in _AROUND_CHATS and mark == "[" and depth == 1:
            for _ in cursor.members("[]"):
                yield from _turns_in(cursor, f"line {cursor.line}", 2)
        else:
            chat[name] = cursor.take_value(f"line {cursor.line}")


def read_records(chunks: Iterator[str]) -> Iterator[Record]:
    cursor = _Cursor(chunks)
    depth, number = 0, 0
    wrapped = bool(cursor.next_mark()) and cursor.skip(_WRAPPER)  # so that its list is streamed
    while mark := cursor.next_mark():
        if mark == "[" or (mark == "]" and depth):
            depth += 1 if mark == "[" else -1
            cursor.skip_mark()
            if wrapped and not depth:
                wrapped, place = False, f"line {cursor.line}"
                rest = cursor.take_rest_of_object(place)
                if any(one and isinstance(one, list) for one in rest.values()):
                    yield Record(place, rest)
            continue
        number += 1
        place = f"line {cursor.line}" + f", record {number}" * (depth > 0)
        if mark == '"' and number == 1 and not depth and cursor.glimpse().startswith('"{'):
            yield from read_records(iter([cursor.take_value(place)]))  # JSON, saved as a string
            continue
        if mark != "{":
            raise InputError(
                f"{place}: found {cursor.glimpse()!r} where a JSON object should start; "
                'write one message a line, like {"text": "Hello"}'
            )
        yield Record(place, cursor.take_object(place))
    if depth:
        raise InputError(
            f"line {cursor.line}: the array has no closing ']'; is the file cut short?"
        )


class _Cursor:
    """A position in a stream of text. It holds little more than the record that it is at."""

    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._text, self._at = chunks, "", 0
        self.line = 1

    def next_mark(self) -> str:
        """Return the next character that matters, or "" at the end."""
        while True:
            if filler := _BETWEEN_RECORDS.match(self._text, self._at):
                self._move_to(filler.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def skip_mark(self) -> None:
        self._at += 1

    def skip(self, pattern: re.Pattern[str]) -> bool:
        if hit := pattern.match(self._text, self._at):
            self._move_to(hit.end())
        return bool(hit)

    def take_rest_of_object(self, place: str) -> dict[str, Any]:
        self.next_mark()
        self._text, self._at = "{" + self._text[self._at :], 0
        return self.take_object(place)

    def glimpse(self) -> str:
        return self._text[self._at : self._at + 30].partition("\n")[0]

    def members(self, brackets: str) -> Iterator[None]:
        """Stop at each member of an object or an array, for the caller to take."""
        if self.next_mark() != brackets[0]:
            raise self._expected(repr(brackets[0]))
        self.skip_mark()
        while (mark := self.next_mark()) != brackets[1]:
            if not mark:
                raise self._expected(repr(brackets[1]))
            yield
        self.skip_mark()

    def take_key(self) -> str:
        while not (key := _KEY.match(self._text, self._at)):
            if len(self._text) - self._at > _LONGEST_KEY or not self._read_more():
                raise self._expected("a field's name")
        self._move_to(key.end())
        return key[1]

    def _expected(self, what: str) -> InputError:
        return InputError(
            f"line {self.line}: not valid JSON (expecting {what}); is the file cut short?"
        )

    def take_object(self, place: str) -> dict[str, Any]:
        return dict(self.take_value(place))

    def take_value(self, place: str) -> Any:
        if len(self._text) - self._at < _LONGEST_KEY:  # or a number might be cut in two
            self._read_more()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                self._read_on_or_refuse(place, error)
            except (RecursionError, ValueError):
                raise LimitError(
                    f"{place}: it is nested too deep or holds too long a number; simplify it"
                ) from None
            else:
                self._move_to(end)
                return value

    def _read_on_or_refuse(self, place: str, error: json.JSONDecodeError) -> None:
        near_end = error.pos > len(self._text) - _LONGEST_TOKEN
        unfinished = near_end or error.msg.startswith("Unterminated string")
        if unfinished and len(self._text) - self._at > MAX_RECORD_CHARACTERS:
            raise LimitError(f"{place}: the record is over the limit of 64 MiB; split it")
        if not unfinished or not self._read_more():
            line = self.line + self._text.count("\n", self._at, error.pos)
            where = f"line {line}, " * (line != self.line) + f"column {error.colno}"
            raise InputError(
                f"{place}: not valid JSON ({error.msg.removesuffix(' at')} at {where}); "
                "repair or remove that record"
            ) from None

    def _read_more(self) -> bool:
        """Double what is held, so that parsing a long record again and again stays linear."""
        pieces = [self._text[self._at :]]
        wanted = min(len(pieces[0]), MAX_RECORD_CHARACTERS - len(pieces[0]))
        for chunk in self._chunks:
            pieces.append(chunk)
            if (wanted := wanted - len(chunk)) < 0:
                break
        if len(pieces) > 1:
            self._text, self._at = "".join(pieces), 0
        return len(pieces) > 1

    def _move_to(self, position: int) -> None:
        self.line += self._text.count("\n", self._at, position)
        self._at = position
