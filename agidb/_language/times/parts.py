"""Rules for a part of a longer time: "the first Monday of May", "late 2019", "the week of"."""

from collections.abc import Callable
from datetime import datetime, timedelta

from agidb._language.times import spans
from agidb._language.times.chart import GRAMMAR
from agidb._language.times.spans import DAY, SATURDAY, WEEK, Doubt, Now, Span, When, fixed

rule, phrase, alias = GRAMMAR.rule, GRAMMAR.phrase, GRAMMAR.alias

Part = Callable[[Span], Span]
_THURSDAY = 3

alias("NTH", "ORDINAL")
phrase("NTH", -1, "last|final|latter")
phrase("NTH", -2, "penultimate", "second|2nd|next -? to -? last", "second|2nd -? last")
alias("OF_DATE", "of|in DATE")


@rule("OF_DATE", "STEP month")
def of_stepped_month(now: Now, steps: int) -> When:
    return fixed(spans.unit_at(now.today, "month", steps))


@rule("OF_DATE", "of|in the UNIT")
def of_current_unit(now: Now, unit: str) -> When | None:
    return None if unit in spans.SECONDS_IN else fixed(spans.unit_at(now.today, unit))


@rule("DATE", "the? PART OF_DATE")
def part_of_date(now: Now, part: Part, container: When) -> When | None:
    whole = container.spans
    if whole[0].end - whole[0].start <= DAY:
        return None
    return When(spans.existing(lambda index: part(whole[index]), range(len(whole))))


@rule("PART", "NTH WEEKDAY")
def nth_weekday(now: Now, nth: int, weekday: int) -> Part:
    return lambda whole: spans.nth_weekday(whole, weekday, nth)


@rule("DATE", "the? ORDINAL of? STEP month", "the ORDINAL of the month")
@rule("DATE", "the? NUMBER of STEP month")
def day_of_stepped_month(now: Now, number: int, steps: int = 0) -> When:
    return fixed(spans.day_of(spans.unit_at(now.today, "month", steps).start.replace(day=number)))


@rule("DATE", "the first|1st of the year")
def first_of_year(now: Now) -> When:
    return When(spans.existing(lambda steps: spans.day(now.today.year + steps, 1, 1), (0, 1)))


@rule("DATE", "STEP month ,? on? the? ORDINAL", "STEP month on the? NUMBER")
def stepped_month_and_day(now: Now, steps: int, number: int) -> When:
    return day_of_stepped_month(now, number, steps)


def _nth_unit(whole: Span, unit: str, nth: int) -> Span:
    if unit in ("week", "workweek", "weekend"):
        # As in ISO 8601, a week belongs where its Thursday falls.
        inside = spans.nth_weekday(whole, SATURDAY if unit == "weekend" else _THURSDAY, nth)
        return spans.unit_at(inside.start, unit)
    if nth < 0:
        return spans.unit_at(whole.end, unit, nth)
    part = spans.unit_at(whole.start - DAY, unit, nth)
    if part.start >= whole.end:
        raise ValueError("beyond the container")
    return part


@rule("PART", "NTH UNIT", "NTH COUNT UNIT")
def nth_units(now: Now, nth: int, *count_and_unit: float | str) -> Part | None:
    *counts, unit = count_and_unit
    more = int(counts[0]) - 1 if counts else 0
    if not isinstance(unit, str) or unit in spans.SECONDS_IN or more < 0:
        return None

    def part(whole: Span) -> Span:
        one = _nth_unit(whole, unit, nth)
        other = spans.unit_at(one.start, unit, more if nth > 0 else -more)
        return Span(min(one.start, other.start), max(one.end, other.end))

    return part


@rule("PART", "UNIT NUMBER")
def numbered_unit(now: Now, unit: str, nth: int) -> Part | None:
    """Read "week 2 of May"."""
    return nth_units(now, nth, unit) if nth else None


@rule("PART", "NTH half")
def nth_half(now: Now, nth: int) -> Part:
    def part(whole: Span) -> Span:
        middle = _cut(whole, 1 / 2)
        return Span(whole.start, middle) if nth == 1 else Span(middle, whole.end)

    return part


def _cut(whole: Span, share: float) -> datetime:
    """Return the point `share` of the way through, rounded to a unit that suits the whole."""
    size = whole.end - whole.start
    if size <= DAY:
        return whole.start + timedelta(hours=round(size * share / timedelta(hours=1)))
    if size <= 5 * WEEK:
        return whole.start + int(size.days * share) * DAY
    step = 12 if size.days > 3000 else 1
    count = round(size.days / 30.44 * share / step) * step
    return spans.first_of(whole.start.year, whole.start.month + count)


phrase("STAGE", "early", "early|earlier -|in?", "the? early|earlier|first part of")
phrase("STAGE", "middle", "mid -?", "the? middle|mid of", "midway|halfway through")
phrase("STAGE", "late", "late|later -|in?", "the? later|latter|last part of")
phrase("STAGE", "start", "the? very? beginning|start of")
phrase("STAGE", "end", "the? tail|very? end|close of")


@rule("DATE", "STAGE DATE")
def stage_of(now: Now, stage: str, when: When) -> When | None:
    if when.doubt is Doubt.ORDINAL:
        return None
    return when.map(lambda whole: _stage(whole, stage))


@rule("DATE", "STAGE the? UNIT")
def stage_of_current(now: Now, stage: str, unit: str) -> When | None:
    if unit in spans.SECONDS_IN:
        return None
    return fixed(_stage(spans.unit_at(now.today, unit), stage))


def _stage(whole: Span, stage: str) -> Span:
    # A month or less is thought of in halves; anything longer in thirds.
    share = 1 / 2 if whole.end - whole.start <= 5 * WEEK else 1 / 3
    if stage == "middle":
        return Span(_cut(whole, 0.32), _cut(whole, 2 / 3))  # a month's starts on the 10th
    if stage in ("early", "start"):
        return Span(whole.start, _cut(whole, share), whole.start if stage == "start" else None)
    return Span(_cut(whole, 1 - share), whole.end, whole.end if stage == "end" else None)


@rule("DATE", "w / c DATE")
def week_commencing(now: Now, when: When) -> When | None:
    return week_of(now, "week", when)


@rule("DATE", "the? UNIT of|beginning|starting|commencing|ending on|from? DATE")
def week_of(now: Now, unit: str, when: When) -> When | None:
    if unit not in ("week", "weekend", "workweek") or not spans.is_day(when.spans[0]):
        return None
    return when.map(lambda day: spans.unit_at(day.start, unit))
