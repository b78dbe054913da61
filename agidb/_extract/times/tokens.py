"""Cuts text into words, and gives each the readings that it has by itself."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from agidb._extract.times import lexicon
from agidb._extract.times.chart import GRAMMAR

Reading = tuple[str, object]

_ABBREVIATED = "jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
_TOKEN = re.compile(
    rf"""
      \d{{4}}-\d\d-\d\d[t ]\d\d:\d\d          # a timestamp with a zone
      (?:z|:\d\d(?:\.\d{{1,9}})?(?:z|[+-]\d\d:\d\d)|\+\d\d:\d\d)\b
    | (?:\d\d?-\d\d?-\d{{4}}|\d{{4}}-\d\d-\d\d)(?=-\d++-\d++-\d)  # the first date of a range
    | \d++(?:-\d++){{2,}}+                      # a date, or else one long identifier
    | [$€£¥\#]?\d++(?:[.,:/]\d++(?<!,\d{{4}}))*+%?
      (?:(?:st|nd|rd|th|['’]?s)\b|(?=(?:[ap]m?|h|hrs?|d|w|y|mins?|{_ABBREVIATED})\b|t\d\d:)|\w*+)
    | (?<=\d)t(?=\d\d:)
    | [ap]\.m\b\.?
    | (?:{_ABBREVIATED})(?:\.(?=\ ?\d)|(?=\d))
    | (?:mon|tues?|wed|thu|thurs?|fri|sat|sun)\.(?=,?\ (?:\d|{_ABBREVIATED}))
    | ['’]\d\ds?\b
    | [^\W_]++(?:['’][^\W\d_]*+)?
    | \n\s*?\n
    | \S
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SPELLING = str.maketrans("’–—~", "'---")
_LONGEST_WORD = 40

_NUMERIC_SHAPES = {
    "ORDINAL": r"(\d\d?)(?:st|nd|rd|th)",
    "ORDINAL_DIGITS": r"(\d\d?)(?:st|nd|rd|th)",
    "YEAR_DIGITS": r"(1\d{3}|2[01]\d\d)",
    "SHORT_YEAR": r"'(\d\d)",
    "TWO_DIGITS": r"(\d\d)",
    "DECADE_DIGITS": r"'?((?:1\d|20)?\d0)'?s",
    "QUARTER": r"q([1-4])",
    "HALF": r"h([12])",
    "LABELLED_YEAR": r"[cf]y(\d\d|\d{4})",
    "COLON_TIME": r"(\d\d?):([0-5]\d)(?::[0-5]\d)?",
    "LOOSE_TIME": r"(\d\d?)\.?([0-5]\d)",
    "SLASHED": r"(\d\d?)/(\d\d?)",
    "MONTH_YEAR": r"(\d\d?)/(\d{4})",
    "YEAR_MONTH": r"(\d{4})/(\d\d?)",
    "NUMBER": r"(\d{1,4})",
}
_SHAPES = {symbol: re.compile(shape, re.ASCII) for symbol, shape in _NUMERIC_SHAPES.items()}
_OTHER_SHAPES = {
    "NUMERIC_DATE": re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}", re.ASCII),
    "TIMESTAMP": re.compile(r"\d{4}-\d\d-\d\d[t ].*", re.ASCII),
    "DECIMAL": re.compile(r"\d{1,3}\.\d\d?", re.ASCII),
}
_TABLES: dict[str, Mapping[str, object]] = {
    "MONTH": lexicon.MONTHS,
    "WEEKDAY": lexicon.WEEKDAYS,
    "SEASON": lexicon.SEASONS,
    "DAYS_FROM_TODAY": lexicon.DAYS_FROM_TODAY,
    "CARDINAL": lexicon.CARDINALS,
    "TENS": lexicon.TENS,
    "DECADE_DIGITS": lexicon.DECADES,
    "ORDINAL": lexicon.ORDINALS,
    "UNIT": lexicon.UNITS,
    "PART_OF_DAY": lexicon.PARTS_OF_DAY,
}
_PLAIN_NUMBERS = frozenset({"NUMBER", "TWO_DIGITS", "LOOSE_TIME", "DECIMAL", "CARDINAL", "TENS"})


class Token(NamedTuple):
    word: str
    start: int
    end: int
    readings: tuple[Reading, ...]


def runs(text: str) -> Iterator[list[Token]]:
    """The stretches of words that the grammar knows and that might name a time."""
    run: list[Token] = []
    promising = False
    for match in _TOKEN.finditer(text):
        word, readings, is_trigger = _read(match[0][: _LONGEST_WORD + 1])
        if readings:
            run.append(Token(word, match.start(), match.end(), readings))
            promising = promising or is_trigger
        elif run:
            if promising:
                yield run
            run, promising = [], False
    if promising:
        yield run


@lru_cache(maxsize=4096)
def _read(spelling: str) -> tuple[str, tuple[Reading, ...], bool]:
    """A token's normal form, its readings, and whether it makes its run worth parsing."""
    word = spelling.lower().translate(_SPELLING)
    if word[0].isalpha():
        word = word.removesuffix("'s").replace("'", "").replace(".", "")
    readings: list[Reading] = [(name, t[word]) for name, t in _TABLES.items() if word in t]
    if not word.isalpha():
        readings += _numeric_readings(word)
    is_trigger = (
        word in lexicon.TRIGGERS
        or word == "am"
        or any(symbol not in _PLAIN_NUMBERS for symbol, _ in readings)
    )
    if word in GRAMMAR.words:
        readings.append((word, None))
    return word, tuple(readings), is_trigger


def _numeric_readings(word: str) -> Iterator[Reading]:
    for symbol, shape in _SHAPES.items():
        if match := shape.fullmatch(word):
            numbers = tuple(map(int, match.groups()))
            yield symbol, numbers if len(numbers) > 1 else numbers[0]
    for symbol, shape in _OTHER_SHAPES.items():
        if shape.fullmatch(word):
            yield symbol, word
