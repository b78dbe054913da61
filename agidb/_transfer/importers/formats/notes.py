"""Markdown and text: an episode for each paragraph or list item, under its headings.

The file's name, `title` and `aliases` go before each passage whose first line lacks them, so that
they find it. A name such as "2025-03-14" or "notes" does not. The properties are an episode too, if
the note has nothing else or they link to other notes.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain, islice
from pathlib import PurePosixPath
from urllib.parse import unquote

from agidb._base.english import SHORT_MONTHS
from agidb._transfer.importers.documents import Document
from agidb._transfer.importers.formats import vault_markup
from agidb._transfer.importers.formats.export_helpers import left_out
from agidb._transfer.importers.formats.front_matter import front_matter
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
_NOT_NOTES = re.compile(
    r"(?:^|/)(?:_?templates|logseq/(?:bak|version-files))/.*\.md$|\.excalidraw\.md$", re.IGNORECASE
)
_NO_TITLE = re.compile(r"[\W\d_]*(?:[a-z]|notes?|readme|index|untitled|memory)?[\W\d_]*")
_MARKDOWN = (".md", ".markdown")
_NAMING_FIELDS = ("title", "aliases", "alias")
_AUTHOR_FIELDS = ("author", "authors", "speaker")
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
    if _NOT_NOTES.search(document.name):
        return iter([SkippedRecord("line 1", "it is a template, a backup or a drawing")])
    return note(lines_of(document.chunks()), document.name, dates, document.saved_at)


def note(
    text: Iterable[str], name: str, dates: DateParser, saved_at: datetime | None = None
) -> Iterator[Entry]:
    """Yield a note's passages under its title, and its properties if they are what it says."""
    lines = enumerate((line.rstrip() for line in text), 1)
    opening = list(islice(lines, _MAX_FRONT_LINES))
    linked, length = front_matter([line for _, line in opening])
    front = {key: vault_markup.names(value) for key, value in linked.items()}
    details = {key: value[:_MAX_HEADING_CHARACTERS] for key, value in front.items()}
    at = None
    try:
        at = dates.optional(next(filter(None, map(front.get, _DATE_FIELDS)), None))
    except InputError as error:
        yield SkippedRecord("front matter", f"its date was not used: {error}")
    author = next(filter(None, map(details.get, _AUTHOR_FIELDS)), None)
    blank = Message("", "", at or _day_in_name(name, dates), author, name, details=details)
    titles, said, markup = _titles(name, details), 0, 0
    written = passages(chain(opening[length:], lines), blank, dates, saved_at)
    for passage in _without_markup(written) if name.lower().endswith(_MARKDOWN) else written:
        said, markup = said + bool(passage.text), markup + (not passage.text)
        if passage.text:
            yield _titled(passage, titles)
    has_links = any("[[" in value for key, value in linked.items() if key not in _AUTHOR_FIELDS)
    if front and (has_links or not said):
        body = "\n".join(f"{key}: {value}" for key, value in front.items())
        body = body[:_MAX_PASSAGE_CHARACTERS]
        known_by = [body, PurePosixPath(name).name]
        yield _titled(
            replace(blank, place="line 1", text=body, body=body, known_by=known_by), titles
        )
    elif not said and not markup:
        yield SkippedRecord("line 1", "no text")
    yield from left_out("from line 1", markup, "passage(s) with only markup, such as empty bullets")


def as_written(document: Document, dates: DateParser) -> Iterator[Message]:
    """Yield the passages of a text with no front matter, as they are keyed."""
    lines = enumerate((line.rstrip() for line in lines_of(document.chunks())), 1)
    blank = Message("", "", _day_in_name(document.name, dates), session_id=document.name)
    return passages(lines, blank, dates, document.saved_at)


def beginnings(passage: Message) -> Iterator[Message]:
    """Yield what a passage under no heading was before each of its lines was added."""
    body = passage.body
    while body := body.rpartition("\n")[0]:
        yield replace(passage, text=body, body=body, known_by=_known_by(body, "", passage))


def _known_by(body: str, headings: str, note: Message) -> list[str]:
    name = PurePosixPath(str(note.session_id)).name
    return [body] if len(body) >= _TELLING_CHARACTERS else [body, headings, name]


def _day_in_name(name: str, dates: DateParser) -> datetime | None:
    found = _DAY_IN_NAME.search(PurePosixPath(name).name)
    return _day(found[0].replace("_", "-"), dates) if found else None


def _titles(name: str, front: dict[str, str]) -> list[str]:
    """Return what a note is called. Logseq spells a slash in a file's name as `___`."""
    stem = unquote(PurePosixPath(name).stem).replace("___", "/")
    given = (front.get(key, "") for key in _NAMING_FIELDS)
    return [one for one in (stem, *given) if not _NO_TITLE.fullmatch(one.casefold())]


def _titled(passage: Message, titles: list[str]) -> Message:
    """Put the titles that a passage's first line lacks before it, so that they find it."""
    has_headings = "\n" in passage.text.removesuffix(passage.body) or not passage.body
    present, lacking = _words(passage.text.partition("\n")[0]), []
    for title in titles:
        if not _words(title) <= present:
            lacking.append(title)
            present |= _words(title)
    lead = ", ".join(lacking) + (" > " if has_headings else "\n") if lacking else ""
    return replace(passage, text=lead + passage.text, keyed_as=passage.keyed_as or passage)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.casefold()))


def _without_markup(written: Iterable[Message]) -> Iterator[Message]:
    """Yield each passage as a vault's app shows it, which may be as no text at all."""
    in_comment = False
    for passage in written:
        lead = passage.text.removesuffix(passage.body)
        headings, newline, mark = lead.rpartition("\n") if passage.body else (lead, "", "")
        block = "%%" * in_comment + mark + passage.body
        in_comment = vault_markup.opens_comment(block)
        block = vault_markup.plain(block + "%%" * in_comment)
        text = f"{vault_markup.plain(headings)}{newline}{block}".strip()
        is_empty = passage.body and not block
        yield replace(
            passage, text="" if is_empty else text, body=_unmarked(block), keyed_as=passage
        )


def _unmarked(block: str) -> str:
    return block[mark.end() :] if (mark := _ITEM.match(block)) else block


def passages(
    lines: Lines, note: Message, dates: DateParser, saved_at: datetime | None = None
) -> Iterator[Message]:
    """Yield a note's passages, each dated by a heading that is a date or, failing that, has one."""
    trail: list[tuple[int, str, datetime | None]] = []
    bare = 0  # the line of the last heading, until something stands under it

    def passage(number: int, body: str) -> Message:
        titles = " > ".join(title for _, title, _ in trail)
        return replace(
            note,
            place=f"line {number}",
            text=f"{titles}\n{body}".strip(),
            at=trail[-1][2] if trail else note.at,
            known_by=_known_by(body, titles, note),
            body=_unmarked(body),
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
