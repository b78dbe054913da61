"""Packing lines into a prompt, within a budget of tokens.

Every stored string goes in as a JSON string on one line, so none can pose as the prompt's own
headings, marks or further entries.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime, time, timedelta
from string import ascii_letters, digits

from agidb.types.extraction import Period

DEFAULT_BUDGET = 1500

_SHORTEST_EXCERPT = 16  # tokens
_MAX_SPEAKER_CHARACTERS = 60
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_YEAR = re.compile(r"\d{4}")
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069<](?<!<(?![/|]))")
_as_json = json.JSONEncoder(ensure_ascii=False).encode

_WIDE_SPACE_OR_DIGIT = re.compile(r"[^\0-\x7f](?<=[\s\d])")
_LETTERS = bytes(ord("a" if chr(code) in ascii_letters else " ") for code in range(256))
_DIGITS = bytes(ord("0" if chr(code) in digits else " ") for code in range(256))
_NOT_MARKS = f"{ascii_letters}{digits} \t\v\f\r\x1c\x1d\x1e\x1f".encode()


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens on the high side, so that a budget holds for any model.

    A token is up to six letters, up to two digits, a newline or any other mark.
    """
    tokens = 0
    if not text.isascii():
        tokens = (len(text.encode()) - len(text)) // 2
        text = _WIDE_SPACE_OR_DIGIT.sub(lambda hit: " " if hit[0].isspace() else "0", text)
    plain = text.encode("ascii", "replace") + b" "
    tokens += plain.translate(_LETTERS).replace(b"aaaaaa", b"a ").count(b"a ")
    tokens += plain.translate(_DIGITS).replace(b"00", b"0 ").count(b"0 ")
    return max(tokens + len(plain.translate(None, _NOT_MARKS)), -(-len(text) // 4))


def size(lines: Iterable[str]) -> int:
    return sum(estimate_tokens(line) + 1 for line in lines)


def packed(sections: Mapping[str, list[str]], room: int) -> list[str]:
    """Return headed lines, taking an entry from each section in turn while there is room."""
    headings = {name: f"{name} ({len(own)} left out):" for name, own in sections.items() if own}
    room -= size(headings.values())
    if room < 0 or not headings:
        return []
    shown: dict[str, list[str]] = {name: [] for name in headings}
    for depth in range(max(map(len, sections.values()))):
        for name in headings:
            for entry in sections[name][depth : depth + 1]:
                if len(entry) < 4 * room and (taken := estimate_tokens(entry) + 1) <= room:
                    shown[name].append(entry)
                    room -= taken
    lines = []
    for name, entries in shown.items():
        cut = len(sections[name]) - len(entries)
        lines += [f"{name} ({cut} left out):" if cut else f"{name}:", *entries]
    return lines


def fitted(line: Callable[[str], str], text: str, room: int) -> str | None:
    """Return `line` of as much of the text as fits, or None if too little would."""
    excerpt = text[: 4 * max(room, 0)]
    while estimate_tokens(line(excerpt)) >= room:
        excerpt = excerpt[: len(excerpt) * 3 // 4]
        if estimate_tokens(excerpt) < _SHORTEST_EXCERPT:
            return None
    return line(excerpt)


def day(moment: datetime) -> str:
    return f"{_WEEKDAYS[moment.weekday()]} {moment.date().isoformat()}"


def dated(
    periods: Iterable[Period], text: str, at: datetime, now: datetime | None
) -> dict[str, str]:
    """Map the words that name a time in `text`, said `at`, to their dates.

    Words that give their own year need none, unless they told of a plan, which may be over.
    """
    return {
        one.text: dates_of(one.start, one.end, now)
        for one in periods
        if one.text in text and (not _YEAR.search(one.text) or (one.start and one.start > at))
    }


def dates_of(start: datetime | None, end: datetime | None, now: datetime | None) -> str:
    """Write a period by its first and last day, or its hour, and say whether it is over."""
    last = end and (end - timedelta(microseconds=1)).date()
    if start is None or end is None:
        shown = f"from {start.date()}" if start else f"up to {last}"
    elif start.time() != time.min and end - start <= timedelta(hours=1):
        shown = f"{start.date()} {start:%H:%M}"
    else:
        is_one_day = end - start <= timedelta(hours=25)
        shown = str(start.date()) if is_one_day else f"{start.date()} to {last}"
    return f"{shown}, past" if now and end and end <= now else shown


def listed(texts: Iterable[str]) -> list[str]:
    return [f"- {quoted(text)}" for text in texts]


def joined(texts: Iterable[str]) -> str:
    return ", ".join(map(quoted, texts))


def said(speaker: str | None, text: str) -> str:
    named = f" {quoted(speaker[:_MAX_SPEAKER_CHARACTERS])}:" if speaker else ""
    return f"{named} {quoted(text)}"


def quoted(text: str) -> str:
    """Quote as JSON, also escaping line separators, direction marks and chat-template tags."""
    return _UNSAFE.sub(_escaped, _as_json(text))


def _escaped(hit: re.Match[str]) -> str:
    return f"\\u{ord(hit[0]):04x}"
