"""Rules for years of every kind, their numbered parts, and decades and centuries."""

from datetime import datetime

from agidb._language.times import spans
from agidb._language.times.chart import GRAMMAR
from agidb._language.times.dates import Annual
from agidb._language.times.numbers import full_year
from agidb._language.times.spans import Doubt, Now, Span, When, fixed

rule, phrase, alias = GRAMMAR.rule, GRAMMAR.phrase, GRAMMAR.alias

_SCHOOL_OPENS, _SCHOOL_MONTHS = 9, 10


@rule("DATE", "YEAR")
def bare_year(now: Now, year: int) -> When:
    return fixed(spans.months(year, 1, 12), Doubt.YEAR)


@rule("DATE", "the? calendar|fiscal|financial|tax? year of? YEAR", "cy|fy|fiscal|calendar YEAR")
@rule("DATE", "the? YEAR calendar|fiscal|financial|tax year", "YEAR ad|ce")
@rule("DATE", "calendar|fiscal|financial year TWO_DIGITS")
@rule("DATE", "LABELLED_YEAR", "cy|fy TWO_DIGITS")
def labelled_year(now: Now, year: int) -> When:
    return fixed(spans.months(full_year(now, year), 1, 12))


@rule("DATE", "DECADE_DIGITS", "the DECADE_DIGITS", "YEAR_DIGITS s")
def decade(now: Now, year: int) -> When | None:
    doubt = Doubt.GENERIC if year < 100 else None  # "30s" is also an age, and half a minute
    if year < 100:
        year = now.today.year - (now.today.year - year) % 100
    return None if year % 10 else fixed(spans.months(year, 1, 120), doubt)


@rule("DATE", "the? SPELLED -? DECADE_DIGITS")
def spelled_decade(now: Now, century: int, tens: int) -> When | None:
    return decade(now, century * 100 + tens) if 17 <= century <= 20 and tens < 100 else None


@rule("DATE", "the two thousands")
def two_thousands(now: Now) -> When | None:
    return decade(now, 2000)


@rule("DATE", "the? school|academic year of? YEAR", "the? YEAR school|academic year")
@rule("DATE", "SCHOOL_YEAR_DIGITS", "sy YEAR|TWO_DIGITS")
def school_year(now: Now, year: int) -> When:
    return fixed(spans.months(full_year(now, year), _SCHOOL_OPENS, _SCHOOL_MONTHS))


@rule("DATE", "the? school|academic year YEAR - YEAR|TWO_DIGITS")
@rule("DATE", "the? YEAR - YEAR|TWO_DIGITS school|academic year")
def school_year_by_both(now: Now, first: int, last: int) -> When | None:
    return school_year(now, first) if (last - first) % 100 == 1 else None


@rule("DATE", "STEP school|academic year")
def stepped_school_year(now: Now, steps: int) -> When:
    is_spring_term = now.today.month < _SCHOOL_OPENS + _SCHOOL_MONTHS - 12
    return school_year(now, now.today.year - is_spring_term + steps)


@rule("DATE", "the? ORDINAL -? century")
def century(now: Now, nth: int) -> When:
    return fixed(spans.months((nth - 1) * 100, 1, 1200))


@rule("ANNUAL", "the? SEASON")
def season(now: Now, first_month: int) -> Annual:
    return Annual(lambda year: spans.months(year, first_month, 3), Doubt.WORD)


@rule(
    "ANNUAL",
    "QUARTER",
    "the? ORDINAL fiscal|calendar? quarter|qtr",
    "quarter|qtr|q NUMBER",
    "NUMBER q",
)
def quarter(now: Now, nth: int) -> Annual | None:
    return Annual(lambda year: spans.months(year, nth * 3 - 2, 3)) if 1 <= nth <= 4 else None


@rule("ANNUAL", "HALF")
def half_year(now: Now, nth: int) -> Annual:
    return Annual(lambda year: spans.months(year, nth * 6 - 5, 6), Doubt.WORD)


@rule("DATE", "NUMBER h YEAR", "the? ORDINAL half ,? YEAR")
def half_of_year(now: Now, nth: int, year: int) -> When | None:
    return fixed(half_year(now, nth).in_year(year)) if nth in (1, 2) else None


@rule("DATE", "YEAR ,? ORDINAL half")
def year_and_half(now: Now, year: int, nth: int) -> When | None:
    return half_of_year(now, nth, year)


@rule("DATE", "NUMBER q TWO_DIGITS")
def quarter_of_short_year(now: Now, nth: int, year: int) -> When | None:
    annual = quarter(now, nth)
    return annual and fixed(annual.in_year(full_year(now, year)))


@rule("DATE", "YEAR -? ISO_WEEK")
def year_and_week(now: Now, year: int, nth: int) -> When:
    return fixed(iso_week(now, nth).in_year(year))


@rule("ANNUAL", "calendar? week|wk|cw number|no|#? .? NUMBER|HASHED", "WEEK_NUMBER")
def iso_week(now: Now, nth: int) -> Annual:
    return Annual(lambda year: spans.unit_at(datetime.fromisocalendar(year, nth, 1), "week"))


@rule("ANNUAL", "weeks|week NUMBER -|to|through NUMBER")
def iso_weeks(now: Now, first: int, last: int) -> Annual | None:
    def in_year(year: int) -> Span:
        return Span(iso_week(now, first).in_year(year).start, iso_week(now, last).in_year(year).end)

    return Annual(in_year, Doubt.COUNT) if first < last else None
