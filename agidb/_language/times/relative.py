"""Rules for times counted from now or from another time: "two days ago", "within a week"."""

from agidb._language.times import spans
from agidb._language.times.chart import GRAMMAR
from agidb._language.times.dates import Annual, in_nearby_years
from agidb._language.times.spans import (
    DAY,
    OPEN_END,
    OPEN_START,
    WEEK,
    Doubt,
    Length,
    Now,
    Span,
    When,
    fixed,
)

rule, phrase, alias = GRAMMAR.rule, GRAMMAR.phrase, GRAMMAR.alias


phrase("STEP", -1, "the? last|previous|prev|prior|preceding", "this|the? past")
phrase("STEP", 0, "this", "the? current", "the same")
phrase("DAYS_FROM_TODAY", 0, "the? current|today date")
phrase("STEP", 1, "the? next|nxt|following", "this|the? coming|upcoming")
phrase("SIGN", -1, "before|prior|ago to?")
phrase("SIGN", 1, "after|from")
phrase("TWO_STEPS", -2, "before last")
phrase("TWO_STEPS", 2, "after next")


@rule("DATE", "DAYS_FROM_TODAY")
def day_from_today(now: Now, steps: int) -> When:
    return fixed(spans.unit_at(now.today, "day", steps))


@rule("DATE", "the other day")
def the_other_day(now: Now) -> When:
    return fixed(Span(now.today - WEEK, now.today))


@rule("DATE", "STEP UNIT")
def stepped_unit(now: Now, steps: int, unit: str) -> When | None:
    if unit in spans.SECONDS_IN:  # "last minute" and "this second" are idioms
        return rolling(now, steps, spans.length_of(1, unit)) if unit == "hour" else None
    return fixed(spans.unit_at(now.today, unit, steps))


@rule("DATE", "today STEP UNIT", "this|same day|time|date STEP UNIT", "the same day|time STEP UNIT")
def same_day(now: Now, steps: int, unit: str) -> When | None:
    is_longer = unit in ("week", "month", "year")
    return _from_now(now, spans.length_of(1, unit), steps) if is_longer else None


@rule("DATE", "the? UNIT TWO_STEPS")
def twice_stepped_unit(now: Now, unit: str, steps: int) -> When | None:
    return None if unit in spans.SECONDS_IN else stepped_unit(now, steps, unit)


@rule("DATE", "all this UNIT", "this whole|entire UNIT")
def whole_unit(now: Now, unit: str) -> When | None:
    return stepped_unit(now, 0, unit) if unit in ("week", "month", "year") else None


@rule("DATE", "the UNIT")
def current_unit(now: Now, unit: str) -> When | None:
    if unit == "weekend":
        weekends = spans.existing(lambda steps: spans.unit_at(now.today, unit, steps), (-1, 0))
        return When(weekends, Doubt.WORD, usual=-1)
    if unit not in ("day", "week", "fortnight", "month", "year"):
        return None
    return fixed(spans.unit_at(now.today, unit), Doubt.GENERIC)


phrase("CLOSING", "day", "eod")
phrase("CLOSING", "week", "eow")
phrase("CLOSING", "month", "eom", "month -? end")
phrase("CLOSING", "year", "eoy", "year -? end")


@rule("DATE", "CLOSING")
def last_day(now: Now, unit: str) -> When:
    end = spans.unit_at(now.today, unit).end
    return fixed(Span(end - DAY, end, end))


@rule("DATE", "YEAR year -? end", "year -? end of? YEAR")
def last_day_of_year(now: Now, year: int) -> When:
    day = spans.day(year, 12, 31)
    return fixed(day._replace(edge=day.end))


@rule("DATE", "a week DAYS_FROM_TODAY", "DAYS_FROM_TODAY week")
def week_on_day(now: Now, steps: int) -> When:
    return day_from_today(now, steps + 7)._replace(doubt=Doubt.ELLIPSIS)


@rule("DATE", "DATE , DATE", "DATE ( DATE )")
def restated(now: Now, loose: When, exact: When) -> When | None:
    """Read "tomorrow, 3 May"."""
    same = tuple(span for span in exact.spans if span in loose.spans)
    return When(same) if spans.is_day(loose.spans[0]) else None


@rule("DATE", "STEP ANNUAL")
def stepped_annual(now: Now, steps: int, annual: Annual) -> When | None:
    nearby = in_nearby_years(now, annual).spans
    if not nearby or nearby[0].end - nearby[0].start == WEEK:  # "this week 8 people came"
        return None
    if steps == 0:
        # The winter under way may have begun last year.
        current = [span for span in nearby if span.start <= now.today < span.end]
        return fixed(current[0] if current else annual.in_year(now.today.year))
    if steps < 0:
        return When(tuple(span for span in nearby if span.end <= now.today)[-1:])
    return When(tuple(span for span in nearby if span.start > now.today)[:1])


def _moved(now: Now, origin: Span, length: Length, sign: int) -> Span:
    if length.seconds:
        start = now.shift(origin.edge or (origin.start if sign < 0 else origin.end), length, sign)
        return Span(start, now.shift(start, Length(seconds=60)), start)
    return spans.day_of(now.shift(origin.start if sign < 0 else origin.end - DAY, length, sign))


def _from_now(now: Now, length: Length, sign: int) -> When:
    return fixed(_moved(now, Span(now.today, now.today + DAY, now.moment), length, sign))


@rule("DATE", "LENGTH ago|back|earlier", "LENGTH before now")
def ago(now: Now, length: Length) -> When:
    return _from_now(now, length, -1)


@rule("DATE", "in LENGTH time", "in? LENGTH from now", "LENGTH later|hence|afterwards|afterward")
def ahead(now: Now, length: Length) -> When:
    return _from_now(now, length, 1)


@rule("DATE", "in LENGTH")
def perhaps_ahead(now: Now, length: Length) -> When:
    return ahead(now, length)._replace(doubt=Doubt.AHEAD)


@rule("DATE", "COUNT weekends ago|back")
def weekends_ago(now: Now, count: float) -> When:
    return fixed(spans.unit_at(now.today, "weekend", -round(count)))


@rule("DATE", "COUNT weekends from now", "in COUNT weekends")
def weekends_ahead(now: Now, count: float) -> When:
    is_under_way = now.today.weekday() >= spans.SATURDAY
    return fixed(spans.unit_at(now.today, "weekend", round(count) - 1 + is_under_way))


@rule("DATE", "LENGTH SIGN DATE")
def offset(now: Now, length: Length, sign: int, when: When) -> When | None:
    is_doubtful = when.doubt not in (None, Doubt.ORDINAL)
    if is_doubtful or when.spans[0].end - when.spans[0].start > 366 * DAY:
        return None
    moved = when.map(lambda origin: _moved(now, origin, length, sign))
    return moved._replace(doubt=when.doubt and Doubt.COUNT)


@rule("DATE", "the NUMBER UNIT before|preceding DATE", "the NUMBER UNIT prior|leading up? to DATE")
def stretch_before(now: Now, count: int, unit: str, when: When) -> When:
    length = spans.length_of(count, unit)
    return when.map(lambda origin: Span(now.shift(origin.start, length, -1), origin.start))


@rule("DATE", "the NUMBER UNIT after|following DATE")
def stretch_after(now: Now, count: int, unit: str, when: When) -> When:
    length = spans.length_of(count, unit)
    return when.map(lambda origin: Span(origin.end, now.shift(origin.end, length)))


@rule("DATE", "the? UNIT SIGN DATE")
def neighbouring_unit(now: Now, unit: str, *sign_and_date: int | When) -> When | None:
    match sign_and_date:
        case (int(sign), When(doubt=None) as when) if unit not in spans.SECONDS_IN:
            return when.map(lambda origin: _neighbour(origin, unit, sign))
    return None


def _neighbour(origin: Span, unit: str, sign: int) -> Span:
    inside = origin.start if sign < 0 else origin.end - DAY
    if unit == "weekend" and sign > 0 and inside.weekday() < spans.SATURDAY:
        return spans.unit_at(inside, unit)
    return spans.unit_at(inside, unit, sign)


@rule("DATE", "the UNIT SIGN")
def neighbour_of_now(now: Now, unit: str, sign: int) -> When | None:
    when = None if unit in spans.SECONDS_IN else stepped_unit(now, sign, unit)
    return when and when._replace(doubt=Doubt.ELLIPSIS)


@rule("DATE", "STEP LENGTH")
def rolling(now: Now, steps: int, length: Length) -> When | None:
    """Read "the past two weeks". The days to come are counted from tomorrow."""
    if steps == 0:
        return None
    if steps < 0:
        origin = now.moment if length.seconds else now.today
        return fixed(Span(now.shift(origin, length, -1), now.moment))
    if length.seconds:
        return fixed(Span(now.moment, now.shift(now.moment, length)))
    return fixed(Span(now.today + DAY, now.shift(now.today, length) + DAY))


@rule("DATE", "STEP NUMBER -|to|or NUMBER UNIT")
def rolling_at_most(now: Now, steps: int, least: int, most: int, unit: str) -> When | None:
    return rolling(now, steps, spans.length_of(most, unit)) if least < most else None


@rule("DATE", "the? most? recent LENGTH")
def recent(now: Now, length: Length) -> When | None:
    return rolling(now, -1, length)


@rule("DATE", "the? NUMBER STEP UNIT")
def rolling_count_first(now: Now, count: int, steps: int, unit: str) -> When | None:
    return rolling(now, steps, spans.length_of(count, unit)) if count > 1 else None


@rule("DATE", "the|this? past UNIT")
def past_unit(now: Now, unit: str) -> When | None:
    if unit == "weekend":
        return stepped_unit(now, -1, unit)
    return rolling(now, -1, spans.length_of(1, unit))


@rule("WHOLE_UNITS", "NUMBER quarters", "NUMBER calendar UNIT")
def counted_whole_units(now: Now, count: int, unit: str = "quarter") -> tuple[int, str]:
    return count, unit


@rule("DATE", "STEP WHOLE_UNITS")
def whole_units(now: Now, steps: int, counted: tuple[int, str]) -> When | None:
    count, unit = counted
    if steps == 0 or unit in spans.SECONDS_IN:
        return None
    near, far = (spans.unit_at(now.today, unit, steps * n) for n in (1, count))
    return fixed(Span(min(near.start, far.start), max(near.end, far.end)))


@rule(
    "PERIOD", "within LENGTH", "within LENGTH from|of now|today", "within the? next|coming LENGTH"
)
def within(now: Now, length: Length) -> When:
    if length.seconds:
        return fixed(Span(now.moment, now.shift(now.moment, length)))
    return fixed(Span(now.today, now.shift(now.today, length) + DAY))


@rule("PERIOD", "within the last UNIT")
def within_last(now: Now, unit: str) -> When | None:
    return past_unit(now, unit)


@rule("PERIOD", "in less|fewer than LENGTH", "in under LENGTH")
def sooner_than(now: Now, length: Length) -> When:
    return within(now, length)._replace(doubt=Doubt.AHEAD)


@rule("PERIOD", "in NUMBER -|to|or NUMBER UNIT")
def roughly_ahead(now: Now, least: int, most: int, unit: str) -> When | None:
    if least >= most:  # "in twenty-one days"
        return None
    first, last = (ahead(now, spans.length_of(count, unit)).spans[0] for count in (least, most))
    return fixed(Span(first.start, last.end), Doubt.AHEAD)


@rule("PERIOD", "for over? LENGTH", "for more than LENGTH")
def lasting(now: Now, length: Length) -> When:
    return fixed(Span(ago(now, length).spans[0].start, OPEN_END), Doubt.LENGTH)


@rule("PERIOD", "for over? LENGTH now|already")
def lasting_until_now(now: Now, length: Length) -> When:
    return lasting(now, length)._replace(doubt=None)


phrase("CURRENT", "day", "in? today", "in the day")
alias("CURRENT", "in? this UNIT", "in the UNIT")
phrase("TO_DATE", "year", "ytd")
phrase("TO_DATE", "month", "mtd")
phrase("TO_DATE", "quarter", "qtd")
phrase("TO_DATE", "week", "wtd")
alias(
    "TO_DATE",
    "this|the? UNIT -? to|till -? date",
    "earlier CURRENT",
    "so far CURRENT",
    "CURRENT so far",
)


@rule("PERIOD", "TO_DATE")
def so_far(now: Now, unit: str) -> When | None:
    if unit in spans.SECONDS_IN:
        return None
    whole = spans.unit_at(now.today, unit)
    return fixed(Span(whole.start, now.moment) if whole.start < now.moment else whole)


@rule(
    "PERIOD",
    "later CURRENT",
    "the? rest|remainder|remaining|balance of? the|this|my? current? UNIT",
)
@rule("PERIOD", "within the UNIT", "the? remaining days|weeks|months of|in the|this UNIT")
def remainder(now: Now, unit: str) -> When | None:
    if unit in spans.SECONDS_IN:
        return None
    start = now.moment if unit == "day" else now.today
    return fixed(Span(start, spans.unit_at(now.today, unit).end))


@rule("PERIOD", "the? rest|remainder of DATE")
def remainder_of(now: Now, when: When) -> When:
    return When(tuple(Span(now.today, s.end) for s in when.spans if s.start <= now.today < s.end))


@rule("PERIOD", "to date")
def to_date(now: Now) -> When:
    return fixed(Span(OPEN_START, now.moment), Doubt.TO_DATE)
