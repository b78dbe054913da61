"""The ways that files spell a time. One that could mean two is refused, never guessed.

A number is seconds, milliseconds, microseconds or nanoseconds since 1970, from 1973 on, or else a
spreadsheet's count of days. A two-digit year must come last, and means 1969 to 2068.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone

from agidb._base.english import MONTHS
from agidb.errors import InputError

_NUMBER = re.compile(r"\d{9,19}(\.\d+)?|\d+\.\d+")
_CLOCK = re.compile(
    r"""(?<![\d:])(?P<hour>\d\d?)(?=:\d\d|\s*[ap]\.?m\b)
    (?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?
    \s*(?:(?P<half>[ap])\.?m\b\.?)?
    \s*(?P<utc>z\b|utc|gmt)?
    \s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d/.-]))?""",
    re.VERBOSE,
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|on|at|of|the)\b"
    r"|(?<=\d)(?:st|nd|rd|th|t)\b|\([a-z ]+\)|[年月日]"
)

# 1973 to 5138 in seconds. Counts of milli-, micro- and nanoseconds lie in ranges of their own.
_EPOCH_SECONDS = (1e8, 1e11)
_SERIAL = re.compile(r"[2-6]\d{4}([.,]\d+)?")  # a spreadsheet's count of days: 1954 to 2091
_SERIAL_ZERO = datetime.fromisoformat("1899-12-30")
_FULL_YEAR = re.compile(r"\d{4}")
_FIRST_SHORT_YEAR = 69  # as in POSIX

_NumberedDay = Callable[[int, int, int, str], date]


class DateParser:
    """Reads one file's times, and learns from them whether the day or the month comes first.

    Until that is known, 03/04/2025 is read provisionally and leaves a `doubt`. The file must then
    be read again with what `settled` returns.
    """

    def __init__(self, day_first: bool | None = None) -> None:
        self.day_first = day_first
        self.shown: set[bool] = set()
        self.doubt = self._place = ""

    def parse(self, value: object) -> datetime:
        """Parse a time. The result is naive unless the value names its zone."""
        text = str(value).strip() if isinstance(value, str | int | float) else type(value).__name__
        try:
            if isinstance(value, str) and _SERIAL.fullmatch(text):
                days = float(text.replace(",", "."))
                return _SERIAL_ZERO + timedelta(seconds=round(days * 86_400))
            if _NUMBER.fullmatch(text):
                return _from_epoch(float(text))
            return _from_text(text, self._numbered_day)
        except (ValueError, OverflowError):
            order = {None: "", True: " with the day first", False: " with the month first"}
            raise InputError(
                f"cannot read the time {text[:60]!r}{order[self.day_first]}; "
                "write it like 2025-03-14T09:30+01:00, or as seconds since 1970"
            ) from None

    def optional(self, value: object) -> datetime | None:
        return self.parse(value) if value else None

    def locate(self, place: str) -> None:
        """Note where the times just read stand. Call it after each record."""
        if self.doubt and not self._place:
            self._place = place

    def settled(self, shown_elsewhere: set[bool], prefix: str) -> "DateParser":
        if len(shown := self.shown or shown_elsewhere) == 1:
            return DateParser(True in shown)
        raise InputError(
            f"{prefix}{self._place}: {self.doubt}, and the other dates "
            f"{'disagree' if shown else 'do not settle it'}; "
            "pass --day-first or --month-first (in Python, day_first=True or False)"
        )

    def _numbered_day(self, year: int, first: int, second: int, text: str) -> date:
        if self.day_first is not None:
            return date(year, second, first) if self.day_first else date(year, first, second)
        day = date(year, min(first, second), max(first, second))
        if day.day > 12:
            self.shown.add(first > second)
        elif first != second and not self.doubt:
            self.doubt = (
                f"the time {text[:60]!r} is ambiguous, since it may be "
                f"{year}-{second:02}-{first:02} or {year}-{first:02}-{second:02}"
            )
        return day


def is_time_of_day(value: object) -> bool:
    return isinstance(value, str) and bool(_CLOCK.fullmatch(value.strip().lower()))


def _from_epoch(count: float) -> datetime:
    least, most = _EPOCH_SECONDS
    for per_second in (1, 1e3, 1e6, 1e9):
        if least <= count / per_second < most:
            return datetime.fromtimestamp(count / per_second, UTC)
    raise ValueError("too small or too large for a count since 1970")


def _from_text(text: str, numbered_day: _NumberedDay) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper())
    lower = text[:100].lower()
    clock = _CLOCK.search(lower)
    words = re.findall(r"\d+|[^\W\d]+", _FILLER.sub(" ", _CLOCK.sub(" ", lower, count=1)))
    day = _day(words, text, numbered_day)
    return datetime.combine(day, _time_of_day(clock) if clock else time.min)


def _time_of_day(clock: re.Match[str]) -> time:
    hour, minute, second, hours, minutes = (
        int(clock[name] or 0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    offset = timedelta(hours=hours, minutes=minutes) * (-1 if clock["sign"] == "-" else 1)
    zone = timezone(offset) if clock["utc"] or clock["sign"] else None
    return time(hour, minute, second, int((clock["fraction"] or "")[:6].ljust(6, "0")), zone)


def _day(words: list[str], text: str, numbered_day: _NumberedDay) -> date:
    """Parse a day, a month and a year, or raise ValueError."""
    if len(words) == 3 and len(words[2]) == 2 and not any(map(_FULL_YEAR.fullmatch, words)):
        words = [*words[:2], ("19" if int(words[2]) >= _FIRST_SHORT_YEAR else "20") + words[2]]
    (year,) = (word for word in words if _FULL_YEAR.fullmatch(word))
    first, second = (word for word in words if word != year)
    if not first.isdigit():
        return date(int(year), _month(first), int(second))
    if not second.isdigit():
        return date(int(year), _month(second), int(first))
    if words[0] == year:
        return date(int(year), int(first), int(second))
    return numbered_day(int(year), int(first), int(second), text)


def _month(word: str) -> int:
    (number,) = (at for at, name in enumerate(MONTHS, 1) if len(word) > 2 and name.startswith(word))
    return number
