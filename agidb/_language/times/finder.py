"""Cuts a text into tokens, parses them, and turns the longest matches into periods."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from functools import cache, lru_cache

from agidb._base import english
from agidb._base.memo import Memo

# Importing a module of rules adds them to the grammar.
from agidb._language.times import (  # noqa: F401
    clock,
    dates,
    lexicon,
    parts,
    ranges,
    relative,
    weekdays,
    years,
)
from agidb._language.times.chart import GRAMMAR, Cell, Item
from agidb._language.times.context import Surroundings
from agidb._language.times.spans import OPEN_END, OPEN_START, Direction, Now, When, choose
from agidb.types.extraction import Period

_ABBREVIATED = "|".join(name for name in ("sept", *english.SHORT_MONTHS) if name != "may")
_MONTH = rf"(?:{_ABBREVIATED})(?:uary|ruary|ch|il|e|y|ust|ember|ober)?|may"
_UNIT = "[ap]m?|[hdwyq]|(?:hr|hour|min|day|wk|week|month|yr|year)s?"
_TOKEN = re.compile(
    rf"""
      [a-z]++(?![\w.'’])                        # most are plain words
    | \d{{4}}-\d\d-\d\d[t ]\d\d:\d\d          # a timestamp with a zone
      (?:z|:\d\d(?:\.\d{{1,9}})?(?:z|[+-]\d\d:\d\d)|\+\d\d:\d\d)\b
    | (?:\d\d?-\d\d?-\d{{4}}|\d{{4}}-\d\d-\d\d)(?=-\d++-\d++-\d)  # the first date of a range
    | \d++(?>-\d++){{2,}}+                      # a date, or else one long identifier
    | [$€£¥\#]?\d++(?>[.,:/]\d++(?<!,\d{{4}}))*+%?
      (?:['’]?s\b                               # a number ends where a word of time is glued on
      | (?:st|nd|rd|th)?(?:\b|(?=(?:{_MONTH})\d{{0,4}}\b))
      | (?=(?:{_UNIT}|[qh][1-4]|[qw]\d\d|[qh]\d{{4}})\b|t\d\d:)
      | \w*+)
    | (?<=\d)t(?=\d\d:)
    | (?<=\b[1-4])[qh](?=\d)
    | [qh][1-4](?=[cf]y\d)
    | [ap]\.m\b\.?
    | (?:{_ABBREVIATED})\.(?=\ ?\d|\ (?-i:[a-z]))
    | (?:{_MONTH})(?=\d{{1,4}}(?:st|nd|rd|th)?\b)
    | (?:mon|tues?|wed|thu|thurs?|fri|sat|sun)\.(?=,?\ (?:\d|next|last|this|the\ \d|{_ABBREVIATED}))
    | ['’]\d\ds?\b
    | [^\W_]++(?:['’](?!\d)[^\W\d_]*+)?
    | \n\s*?\n
    | \S
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SPELLING = str.maketrans("’–—~−‐‑\\", "'------/")
_MAX_WORD_LENGTH = 40

_NUMERIC_SHAPES = {
    "ORDINAL": r"(\d{1,3})(?:st|nd|rd|th)",
    "ORDINAL_DIGITS": r"(\d\d?)(?:st|nd|rd|th)",
    "YEAR_DIGITS": r"(1\d{3}|2[01]\d\d)",
    "SHORT_YEAR": r"'(\d\d)",
    "TWO_DIGITS": r"(\d\d)",
    "DECADE_DIGITS": r"'?((?:1\d|20)?\d0)'?s",
    "QUARTER": r"q([1-4])",
    "HALF": r"h([12])",
    "LABELLED_YEAR": r"[cf]y(\d\d|\d{4})",
    "SCHOOL_YEAR_DIGITS": r"sy(\d\d|\d{4})",
    "WEEK_NUMBER": r"(?:cw|wk|week)(\d\d?)",
    "ISO_WEEK": r"w(\d\d)",
    "HASHED": r"#(\d\d?)",
    "COMPACT_DATE": r"((?:19|20)\d\d)([01]\d)([0-3]\d)",
    "COLON_TIME": r"(\d\d?):([0-5]\d)(?::[0-5]\d)?",
    "LOOSE_TIME": r"(\d\d?)\.?([0-5]\d)",
    "SLASHED": r"(\d\d?)/(\d\d?)",
    "DAY_DOT_YEAR": r"(\d\d?)\.(\d{4})",
    "MONTH_YEAR": r"(\d\d?)/(\d{4})",
    "YEAR_MONTH": r"(\d{4})/(\d\d?)",
    "NUMBER": r"(\d{1,4})",
}
_OTHER_SHAPES = {
    "NUMERIC_DATE": r"\d{1,4}([-/.])\d\d?\1\d{1,4}",
    "TIMESTAMP": r"\d{4}-\d\d-\d\d[t ].*",
    "DECIMAL": r"\d{1,3}\.\d\d?",
}
_TABLES: dict[str, Mapping[str, object]] = {
    "MONTH": lexicon.MONTHS,
    "WEEKDAY": lexicon.WEEKDAYS,
    "WEEKDAYS": lexicon.PLURAL_WEEKDAYS,
    "SEASON": lexicon.SEASONS,
    "DAYS_FROM_TODAY": lexicon.DAYS_FROM_TODAY,
    "CARDINAL": lexicon.CARDINALS,
    "TENS": lexicon.TENS,
    "DECADE_DIGITS": lexicon.DECADES,
    "ORDINAL": lexicon.ORDINALS,
    "UNIT": lexicon.UNITS,
    "PART_OF_DAY": lexicon.PARTS_OF_DAY,
}
_TABLE_WORDS = frozenset(word for table in _TABLES.values() for word in table)
_PLAIN_NUMBERS = frozenset({"NUMBER", "TWO_DIGITS", "LOOSE_TIME", "DECIMAL", "CARDINAL", "TENS"})

_MAX_RUN_WORDS = 256  # words parsed at once, which bounds the chart's memory
_MAX_PIECE_LENGTH = 64  # a longer one is not cut into tokens twice

_Token = tuple[str, tuple[Item, ...], int, int]
"""A word's normal form, its symbols, and where it starts and ends."""


def _sort_of(piece: str) -> str:
    """Sort what stands between two spaces: "-" ends every run, "!" may name a time, else "."."""
    if piece.isalpha():
        word = piece.lower()
        if word not in _TABLE_WORDS and word not in GRAMMAR.words:
            return "-"
    elif len(piece) > _MAX_PIECE_LENGTH or any(map(str.isdigit, piece)):
        return "!"
    tokens = _TOKEN.findall(piece)
    return "!" if any(_read(token[: _MAX_WORD_LENGTH + 1])[2] for token in tokens) else "."


_SORTS = Memo(_sort_of, 1 << 15)


def _runs(text: str) -> Iterator[list[_Token]]:
    """Yield the runs of words that the grammar knows and that might name a time."""
    pieces = text.split(" ")
    sorts = "".join(map(_SORTS.__getitem__, pieces)) + "-"
    last = end = 0
    while (trigger := sorts.find("!", last)) >= 0:
        first = sorts.rfind("-", 0, trigger) + 1
        start = end + len("".join(pieces[last:first])) + first - last
        last = sorts.find("-", trigger)
        end = start + len("".join(pieces[first:last])) + last - first
        run: list[_Token] = []
        promising = False
        for match in _TOKEN.finditer(text, start):
            word, readings, is_trigger = _read(match[0][: _MAX_WORD_LENGTH + 1])
            if readings:
                run.append((word, readings, match.start(), match.end()))
                promising = promising or is_trigger
                continue
            if promising:
                yield run
            run, promising = [], False
            if match.start() >= end:
                break
        if promising:
            yield run


@lru_cache(maxsize=4096)
def _read(spelling: str) -> tuple[str, tuple[Item, ...], bool]:
    """Return a token's normal form, its symbols, and whether it makes its run worth parsing."""
    word = spelling.lower().translate(_SPELLING)
    if word[0].isalpha():
        word = word.removesuffix("'s").replace("'", "").replace(".", "")
    if word.isalpha() and word not in _TABLE_WORDS and word not in GRAMMAR.words:
        return word, (), False
    readings = [(name, t[word]) for name, t in _TABLES.items() if word in t]
    if any(map(str.isdigit, word)):
        readings += _numeric_readings(word)
    is_trigger = (
        word in lexicon.TRIGGERS
        or word == "am"
        or any(symbol not in _PLAIN_NUMBERS for symbol, _ in readings)
    )
    if word in GRAMMAR.words:
        readings.append((word, None))
    return word, tuple((symbol, 1, value) for symbol, value in readings), is_trigger


def _numeric_readings(word: str) -> Iterator[tuple[str, object]]:
    for symbol, shape in _compiled_shapes()[0]:
        if match := shape.fullmatch(word):
            numbers = tuple(map(int, match.groups()))
            yield symbol, numbers if len(numbers) > 1 else numbers[0]
    for symbol, shape in _compiled_shapes()[1]:
        if shape.fullmatch(word):
            yield symbol, word


@cache
def _compiled_shapes() -> list[list[tuple[str, re.Pattern[str]]]]:
    """Compile the patterns of numbers on first use, since a text without digits needs none."""
    return [
        [(symbol, re.compile(shape, re.ASCII)) for symbol, shape in shapes.items()]
        for shapes in (_NUMERIC_SHAPES, _OTHER_SHAPES)
    ]


def periods_in(text: str, said: datetime, prefer: Direction | None, generous: bool) -> list[Period]:
    now = Now(said, generous=generous)
    known: dict[tuple[str, ...], Cell] = {}
    periods: list[Period] = []
    for run in _runs(text):
        for offset in range(0, len(run), _MAX_RUN_WORDS):
            words, readings, starts, ends = zip(*run[offset : offset + _MAX_RUN_WORDS])  # noqa: B905
            taken = 0
            for position, cell in enumerate(GRAMMAR.parse(words, readings, now, known)):
                if position < taken or "PERIOD" not in cell:
                    continue
                for size in sorted(cell["PERIOD"], reverse=True):
                    span = starts[position], ends[position + size - 1]
                    if period := _resolve(text, span, cell["PERIOD"][size], now, prefer):
                        periods.append(period)
                        taken = position + size
                        break
    return periods


def _resolve(
    text: str, span: tuple[int, int], when: When, now: Now, prefer: Direction | None
) -> Period | None:
    context = Surroundings(text, *span)
    if not context.confirms(when.doubt):
        return None
    try:
        chosen = when.spans[0]
        if len(when.spans) > 1:
            chosen = choose(when, now, when.direction or context.tense() or prefer)
        start, end = _in_zone(chosen.start, now), _in_zone(chosen.end, now)
    except (ValueError, OverflowError):  # at the very ends of the calendar
        return None
    if not (start or end) or (start and end and start.astimezone(UTC) >= end.astimezone(UTC)):
        return None
    return Period(start, end, text[span[0] : span[1]], span)


def _in_zone(moment: datetime, now: Now) -> datetime | None:
    if moment in (OPEN_START, OPEN_END):
        return None
    # The round trip moves a time that the clocks skipped to one that exists.
    return datetime.combine(moment, moment.time(), now.zone).astimezone(UTC).astimezone(now.zone)
