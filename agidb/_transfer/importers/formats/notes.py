"""Markdown and text: an episode for each paragraph or list item, under its headings."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain, islice
from pathlib import PurePosixPath

from agidb._base.english import SHORT_MONTHS
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.message import Entry, Message, SkippedRecord
from agidb._transfer.importers.text_stream import lines_of
from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

NAME = "notes"

Lines = Iterable[tuple[int, str]]

_MAX_FRONT_LINES = 200
_MAX_PASSAGE_CHARACTERS = 16_000
_MAX_HEADING_CHARACTERS = 200
_TELLING_CHARACTERS = 80  # a shorter passage may well recur in another note, about something else
_FRONT_FIELD = re.compile(r"(\w[\w -]{0,40})[:=](.*)")
_DATE_FIELDS = ("date", "created", "created_at", "creation date", "date created", "published")
_DAY_IN_NAME = re.compile(r"(?<!\d)(?:\d{4}[-_.]\d\d[-_.]\d\d|\d\d?[-_.]\d\d?[-_.]\d{4})(?!\d)")
_MONTH = rf"(?:{'|'.join(SHORT_MONTHS)})[a-z]{{0,6}}\.?"
_DAY_IN_TITLE = re.compile(
    rf"""(?<![\w.])(?:\d{{4}}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\d\d?[-/.]\d{{4}}
    |(?:\d\d?(?:st|nd|rd|th)?\ {_MONTH}|{_MONTH}\ \d\d?(?:st|nd|rd|th)?),?\ \d{{4}})(?!\d)""",
    re.VERBOSE | re.IGNORECASE,
)
_HEADING = re.compile(r"(#{1,6})[ \t]+(\S.*)")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]+")
_FENCE = re.compile(r"\s{0,8}(```+|~~~+)")
_RULE = re.compile(r"[-*_= \t]{3,}")


def read(document: Document, dates: DateParser) -> Iterator[Entry]:
    lines = enumerate((line.rstrip() for line in lines_of(document.chunks())), 1)
    opening = list(islice(lines, _MAX_FRONT_LINES))
    front, length = _front_matter([line for _, line in opening])
    in_name = _DAY_IN_NAME.search(PurePosixPath(document.name).name)
    at = None
    try:
        at = dates.optional(next(filter(None, map(front.get, _DATE_FIELDS)), None))
    except InputError as error:
        yield SkippedRecord("front matter", f"its date was not used: {error}")
    note = Message(
        "",
        "",
        at=at or _day(in_name[0].replace("_", "-") if in_name else "", dates),
        speaker=front.get("author") or front.get("speaker"),
        session_id=document.name,
        details=front,
    )
    empty = True
    for passage in passages(chain(opening[length:], lines), note, dates, document.saved_at):
        empty = False
        yield passage
    if empty:
        yield SkippedRecord("line 1", "no text")


def passages(
    lines: Lines, note: Message, dates: DateParser, saved_at: datetime | None = None
) -> Iterator[Message]:
    """Yield a note's passages, each dated by a heading that is a date or, failing that, has one."""
    trail: list[tuple[int, str, datetime | None]] = []
    bare = 0  # the line of the last heading, until something stands under it

    def passage(number: int, body: str) -> Message:
        titles = " > ".join(title for _, title, _ in trail)
        name = PurePosixPath(str(note.session_id)).name
        return replace(
            note,
            place=f"line {number}",
            text=f"{titles}\n{body}".strip(),
            at=trail[-1][2] if trail else note.at,
            known_by=[body] if len(body) >= _TELLING_CHARACTERS else [body, titles, name],
            body=body[mark.end() :] if (mark := _ITEM.match(body)) else body,
        )

    for number, block in _blocks(lines):
        heading = _HEADING.fullmatch(block) if len(block) <= _MAX_HEADING_CHARACTERS else None
        if not heading:
            bare = 0
            yield passage(number, block)
            continue
        level, title = len(heading[1]), heading[2]
        if bare and level <= trail[-1][0]:
            yield passage(bare, "")
        trail[:] = [one for one in trail if one[0] < level]
        above = trail[-1][2] if trail else note.at
        at = _day(title, dates) or above or _day_within(title, dates, saved_at)
        trail.append((level, title, at))
        bare = number
    if bare:
        yield passage(bare, "")


def _blocks(lines: Lines) -> Iterator[tuple[int, str]]:
    held: list[str] = []
    first, size, fence = 0, 0, ""
    for number, line in chain(lines, [(0, "")]):
        parting = not fence and (not line or bool(_RULE.fullmatch(line)))
        opening = not fence and bool(_HEADING.match(line) or _ITEM.match(line))
        full = size + len(line) > _MAX_PASSAGE_CHARACTERS
        if held and (parting or opening or full or not number or _HEADING.match(held[0])):
            yield first, "\n".join(held).strip()
            held, size = [], 0
        if mark := _FENCE.match(line):
            fence = "" if fence and mark[1].startswith(fence) else fence or mark[1]
        while len(line) > _MAX_PASSAGE_CHARACTERS:
            cut = line.rfind(" ", 1, _MAX_PASSAGE_CHARACTERS) + 1 or _MAX_PASSAGE_CHARACTERS
            yield number, line[:cut].strip()
            line = line[cut:]
        if not parting:
            first = first if held else number
            held.append(line)
            size += len(line) + 1


def _front_matter(lines: list[str]) -> tuple[dict[str, str], int]:
    """Return the top-level fields of YAML or TOML front matter, and its number of lines."""
    start = next((at for at, line in enumerate(lines) if line), 0)
    mark, rest = "".join(lines[start : start + 1]), lines[start + 1 :]
    if mark not in ("---", "+++") or mark not in rest:
        return {}, 0
    inside = rest[: rest.index(mark)]
    fields: dict[str, str] = {}
    for line in inside:
        if field := _FRONT_FIELD.fullmatch(line):
            fields[field[1].strip().lower()] = field[2].strip().strip("\"'")
        elif fields and line[:1] in " \t-":
            last = next(reversed(fields))
            fields[last] = ", ".join(filter(None, [fields[last], line.lstrip(" \t-")]))
        elif line and line[0] not in "#[]":  # prose between two rules
            return {}, 0
    kept = {name: value[:_MAX_HEADING_CHARACTERS] for name, value in fields.items() if value}
    return kept, start + len(inside) + 2


def _day_within(title: str, dates: DateParser, saved_at: datetime | None) -> datetime | None:
    """Return the day in a title, unless it came after the note was saved: that is a plan."""
    found = _DAY_IN_TITLE.findall(title)
    day = _day(found[0], dates) if len(found) == 1 else None
    is_ahead = day and saved_at and (day.date() - saved_at.date()).days > 1  # zones differ
    return None if is_ahead else day


def _day(text: str, dates: DateParser) -> datetime | None:
    """Parse a day with its year in full, since "1.2.10" is more likely a version."""
    with suppress(InputError):
        return dates.parse(text) if re.search(r"(?<!\d)(19|20)\d\d(?!\d)", text) else None
    return None
