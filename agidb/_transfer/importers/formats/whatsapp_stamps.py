"""The stamp that starts a WhatsApp message, which is written as the phone's locale has it."""

import re
from collections.abc import Iterable
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

from agidb._transfer.importers.timestamps import DateParser
from agidb.errors import InputError

BIDI = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069\u061c]")

_WORDS = r"[^\d\[\]\n:\u2013-]{0,20}?"
_GAP = r"\u200f?(?:[/.年月년월-] ?)"
_DAY = rf"(?P<a>\d{{1,4}}){_GAP}(?P<b>\d\d?|[A-Za-z]{{3}}){_GAP}(?P<c>\d{{1,4}})(?!\d)"
_CLOCK = r"(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?"
_DAY_THEN_CLOCK = rf"{_DAY}(?P<before>{_WORDS}){_CLOCK}(?P<after>{_WORDS})"
_CLOCK_THEN_DAY = rf"(?P<before>{_WORDS}){_CLOCK}(?P<after>{_WORDS}){_DAY}"
_SHAPES = [
    re.compile(rf"(?:{BIDI.pattern}| )*{shape}")
    for shape in (
        rf"{_DAY_THEN_CLOCK}\s[\u2013-]\s",  # Android
        rf"\[\u200f?{_DAY_THEN_CLOCK}\]:?\s",  # iOS
        rf"{_DAY_THEN_CLOCK}:\s",  # iOS, until 2017
        rf"\[{_CLOCK_THEN_DAY}\]\s",  # copied from the desktop app
        rf"{_CLOCK_THEN_DAY}\s[\u2013-]\s",
    )
]
_FILLER = re.compile(r"\b(?:klo?|à|às|um|om|alle|a las?|at|pukul|uhr|h|hs|г|ч|р|น)\b|[日일]")
# The hour at which each part of the day starts. It lasts for twelve at most.
_DAY_PARTS = {
    word: start
    for start, words in {
        0: "am vorm morgens vormittags damanhã damadrugada delamañana delamadrugada fm ap de dop öö"
        " πμ дп ص قظ sa pg pagi 上午 凌晨 清晨 早上 午前 오전 सुबह पूर्वाह्न",
        10: "mittags meiodia delmediodía 中午 दोपहर",
        12: "pm nachm nachmittags abends datarde delatarde em ip du odp ös μμ пп م بظ ch ptg"
        " 下午 傍晚 午後 오후 शाम अपराह्न",
        18: "nachts danoite delanoche meianoite 晚上 午夜 रात",
    }.items()
    for word in words.split()
}
_MIN_TELLING_DAYS = 3
_BUDDHIST_ERA, _FIRST_YEAR, _LAST_YEAR = 543, 2000, 2400

_Day = tuple[str, str, str]


class Stamp(NamedTuple):
    shape: int
    day: _Day
    clock: tuple[int, int, int]
    words: str
    marks: str
    """Its punctuation, which is the same throughout an export."""

    @property
    def is_readable(self) -> bool:
        return not self.words or self.words in _DAY_PARTS


def stamped(line: str) -> tuple[Stamp, str] | None:
    """Return the stamp that a line starts with, and the rest of the line."""
    for shape, pattern in enumerate(_SHAPES):
        if found := pattern.match(line):
            a, b, c = (f"{int(one):02}" if one.isdigit() else one for one in found.group(*"abc"))
            clock = int(found["hour"]), int(found["minute"]), int(found["second"] or 0)
            words = _FILLER.sub("", f"{found['before']} {found['after']}".lower())
            words = re.sub(r"[\s.,،]", "", BIDI.sub("", words))
            marks = re.sub(r"[^/,-]", "", found[0]) + "~" * bool(words)
            return Stamp(shape, (a, b, c), clock, words, marks), line[found.end() :]
    return None


class StampReader:
    """Reads one chat's stamps. That they run forward often shows which number is the day."""

    def __init__(self, stamps: Iterable[Stamp], dates: DateParser) -> None:
        self._dates = dates
        days, is_east_asian = list[_Day](), False
        for stamp in stamps:
            is_east_asian |= stamp.words[:1] >= "\u3040"
            if days[-1:] != [stamp.day]:
                days.append(stamp.day)
        spans = {order: _span(days, order) for order in ("dmy", "mdy", "ymd")}
        forward = [order for order, span in spans.items() if span is not None]
        if len(forward) > 1 and "ymd" in forward:  # days taken for years would span far longer
            is_closest = all((spans["ymd"] or 0) < (spans[one] or 0) for one in forward[:-1])
            is_year_first = is_east_asian or (is_closest and len(days) >= _MIN_TELLING_DAYS)
            forward = ["ymd"] if is_year_first else forward[:-1]
        self._order = forward[0] if len(forward) == 1 and dates.day_first is None else None

    def read(self, stamp: Stamp) -> datetime:
        (hour, minute, second), day = stamp.clock, stamp.day
        if not stamp.is_readable:
            raise InputError(
                f"cannot tell what {stamp.words!r} means in a time; "
                "set the phone to a 24-hour clock, and export the chat again"
            )
        if stamp.words and hour <= 12:
            start = _DAY_PARTS[stamp.words]
            hour = (start + (hour - start) % 12) % 24
        if len(day[0]) == 4 or self._order:
            spelt = "/".join(_year_first(day, "ymd" if len(day[0]) == 4 else self._order or ""))
        else:
            spelt = f"{day[0]}/{day[1]}/{_year(day[2])}"
        at = self._dates.parse(f"{spelt} {hour:02}:{minute:02}:{second:02}")
        if at.year < _FIRST_YEAR:
            raise InputError(
                f"the year {at.year} is of a calendar that is not supported; "
                "set the phone to the Gregorian one, and export the chat again"
            )
        return at


def _year(digits: str) -> str:
    year = int(digits)
    return str(year + _FIRST_YEAR if year < 100 else year - _BUDDHIST_ERA * (year > _LAST_YEAR))


def _year_first(day: _Day, order: str) -> _Day:
    return _year(day[order.index("y")]), day[order.index("m")], day[order.index("d")]


def _span(days: list[_Day], order: str) -> int | None:
    """Return the days from first to last, or None unless they run forward in this order."""
    try:
        read = [date(*map(int, _year_first(day, order))) for day in days]
    except ValueError:
        return None
    steps = [(later - one).days for one, later in pairwise(read)]
    return sum(steps) if min(steps, default=0) >= -1 else None  # a flight west goes back a day
