"""Rules for the days of the week: "last Friday", "Monday in two weeks"."""

from agidb._language.times import spans
from agidb._language.times.chart import GRAMMAR
from agidb._language.times.relative import offset
from agidb._language.times.spans import DAY, WEEK, Doubt, Length, Now, Span, When, fixed

rule = GRAMMAR.rule


@rule("DATE", "WEEKDAY")
def weekday(now: Now, number: int) -> When:
    coming = (number - now.today.weekday()) % 7
    days = spans.existing(lambda n: spans.unit_at(now.today, "day", n), (coming - 7, coming))
    return When(days, usual=-1, weekly=True)


def _in_week(week: Span, number: int) -> Span:
    return spans.day_of(week.start + (number - week.start.weekday()) * DAY)


@rule("DATE", "the? last WEEKDAY", "this|the? past WEEKDAY")
def last_weekday(now: Now, number: int) -> When:
    return fixed(weekday(now, number).spans[0])


@rule("DATE", "this|the? coming|upcoming WEEKDAY")
def coming_weekday(now: Now, number: int) -> When:
    return fixed(spans.day_of(now.today + ((number - now.today.weekday() - 1) % 7 + 1) * DAY))


@rule("DATE", "STEP WEEKDAY")
def stepped_weekday(now: Now, steps: int, number: int) -> When:
    days = tuple(_in_week(spans.unit_at(now.today, "week", steps + n), number) for n in (-1, 0, 1))
    # "This Monday", with a verb in the future, cannot be the one just gone.
    return When(days, usual=1) if steps == 0 else fixed(days[1])


@rule("DATE", "the? WEEKDAY TWO_STEPS")
def twice_stepped_weekday(now: Now, number: int, steps: int) -> When:
    if steps < 0:
        return fixed(spans.day_of(last_weekday(now, number).spans[0].start - WEEK))
    return stepped_weekday(now, steps, number)


@rule("DATE", "WEEKDAY ,|of|in|-|(? DATE", "WEEKDAY ( DATE )")
def weekday_of(now: Now, number: int, when: When) -> When | None:
    """Read a weekday of a week ("Friday next week"), or beside its date ("Friday 3 May")."""
    first = when.spans[0]
    if first.end - first.start == WEEK:
        return when.map(lambda week: _in_week(week, number))
    if not spans.is_day(first) or when.weekly or when.doubt is Doubt.ORDINAL:
        return None
    if len(when.spans) == 1 and first.start.weekday() != number:
        return fixed(first, Doubt.MISMATCH)
    nearby = (day for day in when.spans if abs(day.start - now.today) < 366 * DAY)
    return When(tuple(day for day in nearby if day.start.weekday() == number) or when.spans)


@rule("WEEKS_AWAY", "in LENGTH time?", "LENGTH from now|today", "LENGTH later")
def weeks_ahead(now: Now, length: Length) -> int | None:
    weeks, rest = divmod(length.days, 7)
    return weeks if weeks and not rest and not length.months else None


@rule("WEEKS_AWAY", "LENGTH ago|back")
def weeks_back(now: Now, length: Length) -> int | None:
    weeks = weeks_ahead(now, length)
    return weeks and -weeks


@rule("DATE", "WEEKDAY ,|of? WEEKS_AWAY")
def weekday_weeks_away(now: Now, number: int, weeks: int) -> When:
    return fixed(_in_week(spans.unit_at(now.today, "week", weeks), number))


@rule("DATE", "WEEKS_AWAY ,? on? WEEKDAY")
def weeks_away_on_weekday(now: Now, weeks: int, number: int) -> When:
    return weekday_weeks_away(now, number, weeks)


@rule("DATE", "a week on WEEKDAY", "WEEKDAY week")
def week_on_weekday(now: Now, number: int) -> When:
    day = spans.day_of(coming_weekday(now, number).spans[0].start + WEEK)
    return fixed(day, Doubt.ELLIPSIS)


@rule("DATE", "COUNT WEEKDAYS|WEEKDAY from now|today", "in COUNT WEEKDAYS time?")
def weekdays_ahead(now: Now, count: float, number: int) -> When:
    return fixed(spans.day_of(coming_weekday(now, number).spans[0].start + int(count - 1) * WEEK))


@rule("DATE", "COUNT WEEKDAYS ago|back")
def weekdays_ago(now: Now, count: float, number: int) -> When:
    return fixed(spans.day_of(last_weekday(now, number).spans[0].start - int(count - 1) * WEEK))


@rule("DATE", "STEP WEEKDAY ,? DATE", "STEP WEEKDAY ( DATE )")
def stepped_weekday_with_date(now: Now, steps: int, number: int, when: When) -> When | None:
    """Read "next Friday, 3 May": the date is the surer of the two."""
    return weekday_of(now, number, when) if spans.is_day(when.spans[0]) else None


@rule("DATE", "DATE ,|on? WEEKDAY", "DATE ( WEEKDAY )")
def weekday_after(now: Now, when: When, number: int) -> When | None:
    is_other_day = spans.is_day(when.spans[0]) and len(when.spans) == 1
    if when.doubt or (is_other_day and when.spans[0].start.weekday() != number):
        return None
    return weekday_of(now, number, when)


@rule("DATE", "WEEKDAY last")
def weekday_last(now: Now, number: int) -> When:
    return last_weekday(now, number)._replace(doubt=Doubt.ELLIPSIS)


@rule("DATE", "WEEKDAY next")
def weekday_next(now: Now, number: int) -> When:
    return stepped_weekday(now, 1, number)._replace(doubt=Doubt.ELLIPSIS)


@rule("DATE", "LENGTH SIGN DATE ,? on WEEKDAY")
def offset_to_weekday(now: Now, length: Length, sign: int, when: When, number: int) -> When | None:
    moved = offset(now, length, sign, when)
    return moved and moved.map(
        lambda day: spans.nth_weekday(Span(day.start, day.start + WEEK), number, 1)
    )


@rule("DATE", "the WEEKDAY SIGN DATE")
def neighbouring_weekday(now: Now, number: int, sign: int, when: When) -> When:
    def neighbour(origin: Span) -> Span:
        start = origin.start - WEEK if sign < 0 else origin.end
        return spans.nth_weekday(Span(start, start + WEEK), number, 1)

    return when.map(neighbour)
