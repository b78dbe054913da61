"""Rules for periods that begin or end now: "within a week", "for two years", "so far today"."""

from agidb._language.times import spans
from agidb._language.times.chart import GRAMMAR
from agidb._language.times.relative import ago, ahead, past_unit
from agidb._language.times.spans import DAWN, DAY, DUSK, Doubt, Length, Now, Span, When, fixed

rule, phrase, alias = GRAMMAR.rule, GRAMMAR.phrase, GRAMMAR.alias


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
    return fixed(Span(ago(now, length).spans[0].start, DUSK), Doubt.LENGTH)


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
    return fixed(Span(DAWN, now.moment), Doubt.TO_DATE)
