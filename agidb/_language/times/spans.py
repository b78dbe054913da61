"""Stretches of wall-clock time, and the calendar arithmetic on them.

Everything here is naive, so a day is always midnight to midnight. The zone goes on last.
"""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from enum import Enum, auto
from typing import Literal, NamedTuple

Direction = Literal["past", "future"]

DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)
SATURDAY = 5
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "decade": 120, "century": 1200}
DAYS_IN = {"day": 1, "workday": 1, "week": 7, "weekend": 7, "workweek": 7, "fortnight": 14}
SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600}


class Span(NamedTuple):
    """A half-open stretch. `OPEN_START` and `OPEN_END` stand for an open side."""

    start: datetime
    end: datetime
    edge: datetime | None = None
    """The instant that it means as a bound: "until 5 pm" stops at five, not at six."""


OPEN_START, OPEN_END = datetime.min, datetime.max  # noqa: DTZ901


class Doubt(Enum):
    """Why an expression might not be a time at all. Its neighbours settle that."""

    WORD = auto()  # "may", "sat", "spring"
    YEAR = auto()  # "2019"
    FRACTION = auto()  # "3/4"
    ORDINAL = auto()  # "the 5th"
    DOTTED = auto()  # "1.2.19"
    COUNT = auto()  # "3 May 19", which may go on "people came"
    CLOCK = auto()  # "3:16"
    GENERIC = auto()  # "the day"
    ELLIPSIS = auto()  # "the day before", which may go on "the wedding"
    AHEAD = auto()  # "in a week", which in the past tense is how long it took
    MISMATCH = auto()  # "Monday" with a date that is none; any other reading is better
    TO_DATE = auto()  # "to date", which may be "up to date" or "to date him"
    LENGTH = auto()  # "for three years"


class When(NamedTuple):
    """The spans that an expression can mean, in order. "Friday" has several; tense picks one."""

    spans: tuple[Span, ...]
    doubt: Doubt | None = None
    usual: int | None = None
    """The index of the span meant when tense says nothing. None means the nearest."""
    direction: Direction | None = None
    """A direction that the expression itself implies, as "since" does."""
    weekly: bool = False

    def map(self, change: Callable[[Span], Span]) -> "When":
        """Apply `change` to each span.

        The expression has more words now, so its doubt is cleared.
        """
        return When(tuple(map(change, self.spans)), None, self.usual, self.direction, self.weekly)


class Length(NamedTuple):
    """A duration. Months, days and seconds are apart because none is a fixed number of the next."""

    months: int = 0
    days: int = 0
    seconds: int = 0
    workdays: int = 0


class Now:
    """The moment of speaking, and whether ranges take in their last month or year."""

    def __init__(self, aware: datetime, *, generous: bool = False) -> None:
        self.generous = generous
        self.zone = aware.tzinfo
        self.moment = datetime.combine(aware.date(), aware.time())
        self.today = midnight(self.moment)

    def shift(self, moment: datetime, length: Length, sign: int = 1) -> datetime:
        """Move by the calendar for days and months, and by elapsed time for seconds."""
        if length.months:
            month = months(moment.year, moment.month + sign * length.months)
            same_day = min(month.start + (moment.day - 1) * DAY, month.end - DAY)
            moment = datetime.combine(same_day, moment.time())
        if length.days:
            moment += sign * length.days * DAY
        if length.workdays:
            moment = _add_workdays(moment, length.workdays, sign)
        if length.seconds:
            instant = moment.replace(tzinfo=self.zone).astimezone(UTC)
            instant += timedelta(seconds=sign * length.seconds)
            moment = instant.astimezone(self.zone).replace(tzinfo=None)
        return moment


def _add_workdays(moment: datetime, count: int, sign: int) -> datetime:
    weeks, rest = divmod(count - 1, 5)
    moment += sign * weeks * WEEK
    for _ in range(rest + 1):
        moment += sign * DAY
        while moment.weekday() >= SATURDAY:
            moment += sign * DAY
    return moment


def length_of(count: float, unit: str) -> Length:
    if unit in MONTHS_IN:
        months, fraction = divmod(count * MONTHS_IN[unit], 1)
        return Length(months=int(months), days=round(fraction * 30))
    if unit in SECONDS_IN:
        return Length(seconds=round(count * SECONDS_IN[unit]))
    if unit == "workday":
        return Length(workdays=round(count))
    return Length(days=int(count * DAYS_IN[unit]))


def fixed(span: Span, doubt: Doubt | None = None) -> When:
    return When((span,), doubt)


def existing(make: Callable[[int], Span], keys: Iterable[int]) -> tuple[Span, ...]:
    """Return the spans made from `keys`, less those that the calendar lacks (most leap days)."""
    spans = []
    for key in keys:
        try:
            spans.append(make(key))
        except (ValueError, OverflowError):
            continue
    return tuple(spans)


def midnight(moment: datetime) -> datetime:
    return datetime(moment.year, moment.month, moment.day)  # noqa: DTZ001


def day_of(moment: datetime) -> Span:
    start = midnight(moment)
    return Span(start, start + DAY)


def day(year: int, month: int, number: int) -> Span:
    start = datetime(year, month, number)  # noqa: DTZ001
    return Span(start, start + DAY)


def first_of(year: int, month: int) -> datetime:
    """Return the start of a month, whose number may run over into other years."""
    years, index = divmod(month - 1, 12)
    return datetime(year + years, index + 1, 1)  # noqa: DTZ001


def months(year: int, first: int, count: int = 1) -> Span:
    return Span(first_of(year, first), first_of(year, first + count))


def unit_at(moment: datetime, unit: str, steps: int = 0) -> Span:
    """Return the calendar unit that holds `moment`, or `steps` on. Weeks start on Monday."""
    if unit in MONTHS_IN:
        size = MONTHS_IN[unit]
        index = ((moment.year * 12 + moment.month - 1) // size + steps) * size
        return months(0, index + 1, size)
    if unit == "day":
        return day_of(moment + steps * DAY)
    if unit == "workday":
        return day_of(
            _add_workdays(moment, abs(steps), 1 if steps > 0 else -1) if steps else moment
        )
    monday = midnight(moment) + (steps * DAYS_IN[unit] - moment.weekday()) * DAY
    first, last = {"weekend": (5, 7), "workweek": (0, 5)}.get(unit, (0, DAYS_IN[unit]))
    return Span(monday + first * DAY, monday + last * DAY)


def nth_weekday(within: Span, weekday: int, nth: int) -> Span:
    """Return the `nth` such weekday of a span; -1 is the last."""
    if nth > 0:
        start = within.start + (weekday - within.start.weekday()) % 7 * DAY + (nth - 1) * WEEK
    else:
        start = within.end - ((within.end.weekday() - weekday - 1) % 7 + 1) * DAY
        start += (nth + 1) * WEEK
    if not within.start <= start < within.end:
        raise ValueError("no such weekday")
    return day_of(start)


def choose(when: When, now: Now, direction: Direction | None) -> Span:
    """Return the nearest span in `direction`. One that is under way counts for both."""
    spans = when.spans
    if direction == "past":
        # Nobody calls today "Friday" when speaking of the past.
        cutoff = now.today - DAY / 24 if when.weekly else now.moment
        begun = [s for s in spans if (s.end - DAY if s.start == OPEN_START else s.start) <= cutoff]
        return begun[-1] if begun else spans[0]
    if direction == "future":
        for span in spans:
            if span.start >= now.today if span.end == OPEN_END else span.end > now.moment:
                return span
        return spans[-1]
    if when.usual is not None:
        return spans[when.usual]
    return min(spans, key=lambda span: _distance(span, now.moment))


def _distance(span: Span, moment: datetime) -> timedelta:
    if span.start == OPEN_START or span.end == OPEN_END:
        return min(abs(span.start - moment), abs(span.end - moment))
    return max(span.start - moment, moment - span.end)


def is_day(span: Span) -> bool:
    return span.end - span.start == DAY
