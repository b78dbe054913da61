"""Rules for periods that are given by their bounds: both of them, or only one."""

from collections.abc import Callable
from datetime import datetime
from functools import partial

from agidb._language.times import spans
from agidb._language.times.chart import GRAMMAR
from agidb._language.times.dates import Annual
from agidb._language.times.spans import (
    DAY,
    OPEN_END,
    OPEN_START,
    Doubt,
    Length,
    Now,
    Span,
    When,
    fixed,
)

rule, phrase, alias = GRAMMAR.rule, GRAMMAR.phrase, GRAMMAR.alias

Join = Callable[[Now, When, When], When]

_TO = "-|to|through|thru"
_UNTIL = "until|till|til"

phrase("INCLUSIVE", True, ",? inclusive|inclusively|included", "( inclusive )")
alias("BOUND", "DATE", "around DATE")


@rule("BOUND", "now", "the? present")
def this_moment(now: Now) -> When:
    return fixed(Span(now.moment, now.moment, now.moment), Doubt.GENERIC)


def _between(one: datetime, other: datetime) -> Span:
    return Span(min(one, other), max(one, other))


def _opening(span: Span) -> datetime:
    return span.edge or span.start


def _closing(span: Span) -> datetime:
    return span.edge or span.end


def _deadline(span: Span) -> datetime:
    """Return where "until" stops: after Friday, but as next week begins."""
    return _closing(span) if span.end - span.start <= DAY else _opening(span)


def _range_end(now: Now, span: Span) -> datetime:
    """Return where a range stops: "March to May" as May begins, and so for quarters and years."""
    count = round((span.end - span.start).days / 30.44)
    is_unit = count in (1, 3, 6, 12) and (span.start.month - 1) % count == 0
    if now.generous or not is_unit or not span.start.day == span.end.day == 1:
        return _closing(span)
    return _opening(span)


def _join(first: When, last: When, ends: list[datetime]) -> When:
    """Pair each start with the nearest end after it. A side that is certain decides the other."""
    starts = [_opening(span) for span in first.spans]
    shortest = {}
    for start in starts:
        end = next((end for end in ends if end > start), None)
        if end is not None:
            shortest[end] = Span(start, end)
    # Two doubtful numbers may be a score or a price range; anything else vouches for both.
    doubt = first.doubt if first.doubt is last.doubt and first.doubt is not Doubt.WORD else None
    if doubt is Doubt.YEAR and ends[0].year - starts[0].year > 150:
        return When(())
    return When(tuple(shortest.values()), doubt, -1 if first.weekly else None, None, first.weekly)


def _ends(last: When, ends: list[datetime]) -> list[datetime]:
    return [*ends, ends[-1] + spans.WEEK] if last.weekly else ends


@rule("RANGE", "BOUND -|to BOUND")
@rule("PERIOD", "between BOUND and BOUND")
def plain_range(now: Now, first: When, last: When) -> When:
    ends = [_range_end(now, span) for span in last.spans]
    if len(ends) == 1 and ends[0] <= first.spans[0].start:  # "1 May 2019 to May 2019"
        return inclusive(now, first, last)
    return _join(first, last, _ends(last, ends))


@rule("RANGE", "BOUND through|thru to? BOUND", "BOUND up? to|until|through and including BOUND")
@rule("RANGE", f"BOUND {_TO}|{_UNTIL} BOUND INCLUSIVE")
@rule("PERIOD", "between BOUND and BOUND INCLUSIVE")
@rule("PERIOD", "starting|beginning on|from|in? BOUND ,? and? ending on|in? BOUND")
def inclusive(now: Now, first: When, last: When, *_: bool) -> When:
    return _join(first, last, _ends(last, [_closing(span) for span in last.spans]))


@rule("RANGE", f"BOUND up? {_UNTIL} BOUND")
def exclusive(now: Now, first: When, last: When) -> When:
    return _join(first, last, _ends(last, [_deadline(span) for span in last.spans]))


alias("PERIOD", "DATE", "RANGE", "from|between|since|starting RANGE")


def _year_said_last(join: Join, now: Now, first: Annual, last: When) -> When | None:
    """Read "March to May 2019"."""
    if len(last.spans) > 1 or last.doubt:
        return None
    year = last.spans[0].start.year
    starts = spans.existing(first.in_year, (year - 1, year))
    return join(now, When(starts), last) if starts else None


def _year_said_first(join: Join, now: Now, first: When, last: Annual) -> When | None:
    if len(first.spans) > 1 or first.doubt:
        return None
    year = first.spans[0].start.year
    ends = spans.existing(last.in_year, (year, year + 1))
    return join(now, first, When(ends)) if ends else None


for _symbol, _pattern, _joined in (
    ("RANGE", f"{{}} -|to|{_UNTIL} {{}}", plain_range),
    ("PERIOD", "between {} and {}", plain_range),
    ("RANGE", "{} through|thru {}", inclusive),
    ("RANGE", f"{{}} {_TO}|{_UNTIL} {{}} ,? inclusive", inclusive),
    ("PERIOD", "between {} and {} ,? inclusive", inclusive),
):
    rule(_symbol, _pattern.format("ANNUAL", "DATE"))(partial(_year_said_last, _joined))
    rule(_symbol, _pattern.format("DATE", "ANNUAL"))(partial(_year_said_first, _joined))


@rule("RANGE", f"DATE {_TO}|{_UNTIL} the ORDINAL")
def month_said_first(now: Now, first: When, number: int) -> When | None:
    """Read "from 9 April to the 17th"."""
    if first.doubt or not spans.is_day(first.spans[0]):
        return None

    def through(day: Span) -> Span:
        month = spans.unit_at(day.start, "month", 0 if number > day.start.day else 1)
        return Span(day.start, month.start.replace(day=number) + DAY)

    return first.map(through)


@rule("RANGE", "YEAR - TWO_DIGITS")
def short_last_year(now: Now, first: int, last: int) -> When | None:
    count = last - first % 100 + 1
    return (
        fixed(spans.months(first, 1, (count if now.generous else count - 1) * 12), Doubt.YEAR)
        if last > 12 and 1 < count < 16
        else None
    )


@rule("DAYS", f"the? DAY_NUMBER {_TO}|{_UNTIL}|and|& the? DAY_NUMBER")
def day_numbers(now: Now, first: int, last: int) -> tuple[int, int]:
    return first, last


@rule("ANNUAL", "MONTH from|between? DAYS")
def days_of_month(now: Now, month: int, days: tuple[int, int]) -> Annual | None:
    first, last = days

    def in_year(year: int) -> Span:
        return Span(spans.day(year, month, first).start, spans.day(year, month, last).end)

    return Annual(in_year) if first < last else None


@rule("ANNUAL", "from|between? DAYS of|in? MONTH")
def days_before_month(now: Now, days: tuple[int, int], month: int) -> Annual | None:
    first, last = days

    def from_month_before(year: int) -> Span:
        start = spans.first_of(year, month - 1).replace(day=first)
        return Span(start, spans.day(year, month, last).end)

    return days_of_month(now, month, days) or Annual(from_month_before)


@rule("PERIOD", "from|between? DAYS of? STEP month")
def days_of_stepped_month(now: Now, days: tuple[int, int], steps: int) -> When:
    start = spans.unit_at(now.today, "month", steps).start
    return fixed(Span(start.replace(day=days[0]), start.replace(day=days[1]) + DAY))


@rule("PERIOD", f"from? WEEKDAY {_TO}|{_UNTIL} WEEKDAY of? STEP week")
@rule("PERIOD", "between WEEKDAY and WEEKDAY of? STEP week")
def weekdays_of_week(now: Now, first: int, last: int, steps: int) -> When:
    monday = spans.unit_at(now.today, "week", steps).start
    return fixed(Span(monday + first * DAY, monday + (last + 1) * DAY))


@rule("PERIOD", "from? DATE for LENGTH")
def from_for(now: Now, when: When, length: Length) -> When | None:
    if when.doubt or when.spans[0].end - when.spans[0].start > DAY or length.seconds:
        return None
    return when.map(lambda span: Span(span.start, now.shift(span.start, length)))


@rule(
    "PERIOD",
    "for? LENGTH ,? starting|beginning|commencing on|from? DATE",
    "for LENGTH ,? from DATE",
)
def for_from(now: Now, length: Length, when: When) -> When:
    return when.map(lambda span: Span(span.start, now.shift(span.start, length)))


def _opened(when: When, changed: When) -> When:
    """Clear a doubt about a name after a word such as "since". "After 2000" may go on "steps"."""
    return changed._replace(doubt=None if when.doubt is Doubt.WORD else when.doubt)


@rule(
    "PERIOD",
    "starting|beginning|effective|commencing on|from|in|at? BOUND",
    "as of|from BOUND",
    "as early as BOUND",
    "on|in or after BOUND",
    "no|not earlier|sooner than BOUND",
    "not before BOUND",
    "from? BOUND onward|onwards",
    "from BOUND on",
    "BOUND and|or later|above|beyond|greater|newer",
    "> = BOUND",
)
def onwards(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(_opening(span), OPEN_END)))


@rule("PERIOD", "BOUND and|or after")
def and_after(now: Now, when: When) -> When:
    return onwards(now, when)._replace(doubt=Doubt.ELLIPSIS)


@rule("PERIOD", "BOUND and|or before")
def and_before(now: Now, when: When) -> When:
    return at_the_latest(now, when)._replace(doubt=Doubt.ELLIPSIS)


@rule("PERIOD", "since BOUND")
def since(now: Now, when: When) -> When:
    return onwards(now, when)._replace(direction="past")


@rule("PERIOD", "after BOUND", "later|greater|newer than BOUND", "post - BOUND", "> BOUND")
def after(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(_closing(span), OPEN_END)))


@rule(
    "PERIOD",
    "before BOUND",
    "prior to BOUND",
    "earlier|older than BOUND",
    "pre -? BOUND",
    "< BOUND",
)
def before(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(OPEN_START, _opening(span))))


@rule("PERIOD", f"up? {_UNTIL} BOUND")
def until(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(OPEN_START, _deadline(span))))


@rule("PERIOD", "by BOUND", "up to BOUND")
def by(now: Now, when: When) -> When:
    return until(now, when)._replace(doubt=when.doubt)  # "a song by June"


@rule(
    "PERIOD",
    "through|thru BOUND",
    "as late as BOUND",
    "on|in or before BOUND",
    "no|not later than BOUND",
    "not after BOUND",
    "BOUND and|or earlier|below|older",
    "BOUND at the latest",
    "up? to|until|through and including BOUND",
    "ending on|in|with? BOUND",
    "< = BOUND",
)
def at_the_latest(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(OPEN_START, _closing(span))))


@rule("PERIOD", "more than LENGTH ago", "LENGTH or more ago", "more than LENGTH before today|now")
def longer_ago(now: Now, length: Length) -> When:
    return fixed(
        Span(OPEN_START, now.shift(now.moment if length.seconds else now.today, length, -1))
    )


@rule("PERIOD", "less than LENGTH ago", "less than LENGTH before today|now")
def less_long_ago(now: Now, length: Length) -> When:
    return fixed(Span(longer_ago(now, length).spans[0].end, now.moment))


@rule("PERIOD", "less|fewer than LENGTH SIGN DATE")
def closer_than(now: Now, length: Length, sign: int, when: When) -> When:
    return when.map(lambda day: _between(day.start, now.shift(day.start, length, sign)))


@rule("PERIOD", "more than LENGTH SIGN DATE")
def further_than(now: Now, length: Length, sign: int, when: When) -> When:
    def beyond(day: Span) -> Span:
        limit = now.shift(day.start, length, sign)
        return Span(OPEN_START, limit) if sign < 0 else Span(limit, OPEN_END)

    return when.map(beyond)


@rule("PERIOD", "within LENGTH of DATE", "LENGTH before or|and after DATE")
def around(now: Now, length: Length, when: When) -> When:
    return when.map(lambda day: Span(now.shift(day.start, length, -1), now.shift(day.end, length)))
