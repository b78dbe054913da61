"""Rules for periods that are given by their bounds: both of them, or only one."""

from datetime import datetime

from agidb._extract.times import spans
from agidb._extract.times.chart import GRAMMAR
from agidb._extract.times.dates import Annual
from agidb._extract.times.spans import DAWN, DAY, DUSK, Doubt, Length, Now, Span, When, fixed

rule, phrase, alias = GRAMMAR.rule, GRAMMAR.phrase, GRAMMAR.alias

_TO = "-|to|through|thru"
_UNTIL = "until|till|til"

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
    """ "Until Friday" takes Friday in, but "until next week" stops as that week begins."""
    return _closing(span) if span.end - span.start <= DAY else _opening(span)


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


@rule("RANGE", f"BOUND {_TO} BOUND")
@rule("PERIOD", "between BOUND and BOUND")
def inclusive(now: Now, first: When, last: When) -> When:
    return _join(first, last, _ends(last, [_closing(span) for span in last.spans]))


@rule("RANGE", f"BOUND up? {_UNTIL} BOUND")
def exclusive(now: Now, first: When, last: When) -> When:
    return _join(first, last, _ends(last, [_deadline(span) for span in last.spans]))


alias("PERIOD", "DATE", "RANGE", "from|between|since|starting RANGE")


def _same_year(now: Now, first: Annual, last: When) -> When:
    year = last.spans[0].start.year
    return inclusive(now, When(spans.existing(first.in_year, (year - 1, year))), last)


@rule("RANGE", f"ANNUAL {_TO}|{_UNTIL} DATE")
@rule("PERIOD", "between ANNUAL and DATE")
def year_said_last(now: Now, first: Annual, last: When) -> When | None:
    """As in "March to May 2019"."""
    return _same_year(now, first, last) if len(last.spans) == 1 and not last.doubt else None


@rule("RANGE", f"DATE {_TO}|{_UNTIL} ANNUAL")
@rule("PERIOD", "between DATE and ANNUAL")
def year_said_first(now: Now, first: When, last: Annual) -> When | None:
    if len(first.spans) > 1 or first.doubt:
        return None
    year = first.spans[0].start.year
    return inclusive(now, first, When(spans.existing(last.in_year, (year, year + 1))))


@rule("RANGE", f"DATE {_TO}|{_UNTIL} the ORDINAL")
def month_said_first(now: Now, first: When, number: int) -> When | None:
    """As in "from 9 April to the 17th"."""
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
        fixed(spans.months(first, 1, count * 12), Doubt.YEAR)
        if last > 12 and 1 < count < 16
        else None
    )


@rule("DAYS", f"the? DAY_NUMBER {_TO}|{_UNTIL}|and the? DAY_NUMBER")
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
    """An opening word vouches for a name, but "after 2000" may still go on "steps"."""
    return changed._replace(doubt=None if when.doubt is Doubt.WORD else when.doubt)


@rule(
    "PERIOD",
    "starting|beginning|effective|commencing on|from|in|at? BOUND",
    "as of|from BOUND",
    "as early as BOUND",
    "on|in or after BOUND",
    "no|not earlier than BOUND",
    "from? BOUND onward|onwards",
    "from BOUND on",
    "BOUND and|or later",
    "> = BOUND",
)
def onwards(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(_opening(span), DUSK)))


@rule("PERIOD", "BOUND and|or after")
def and_after(now: Now, when: When) -> When:
    return onwards(now, when)._replace(doubt=Doubt.ELLIPSIS)


@rule("PERIOD", "BOUND and|or before")
def and_before(now: Now, when: When) -> When:
    return at_the_latest(now, when)._replace(doubt=Doubt.ELLIPSIS)


@rule("PERIOD", "since BOUND")
def since(now: Now, when: When) -> When:
    return onwards(now, when)._replace(lean="past")


@rule("PERIOD", "after BOUND", "later|greater than BOUND")
def after(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(_closing(span), DUSK)))


@rule("PERIOD", "before BOUND", "prior to BOUND", "earlier than BOUND")
def before(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(DAWN, _opening(span))))


@rule("PERIOD", f"up? {_UNTIL} BOUND")
def until(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(DAWN, _deadline(span))))


@rule("PERIOD", "by BOUND")
def by(now: Now, when: When) -> When:
    return until(now, when)._replace(doubt=when.doubt)  # "a song by June"


@rule(
    "PERIOD",
    "through|thru BOUND",
    "as late as BOUND",
    "on|in or before BOUND",
    "no|not later than BOUND",
    "BOUND and|or earlier",
    "< = BOUND",
)
def at_the_latest(now: Now, when: When) -> When:
    return _opened(when, when.map(lambda span: Span(DAWN, _closing(span))))


@rule("PERIOD", "more than LENGTH ago", "more than LENGTH before today|now")
def longer_ago(now: Now, length: Length) -> When:
    return fixed(Span(DAWN, now.shift(now.moment if length.seconds else now.today, length, -1)))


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
        return Span(DAWN, limit) if sign < 0 else Span(limit, DUSK)

    return when.map(beyond)


@rule("PERIOD", "within LENGTH of DATE")
def around(now: Now, length: Length, when: When) -> When:
    return when.map(lambda day: Span(now.shift(day.start, length, -1), now.shift(day.end, length)))
