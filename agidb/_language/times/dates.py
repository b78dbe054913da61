"""Rules for days, months and holidays. Where countries differ, a holiday is the United States'.

A `DATE` is any closed stretch. An `ANNUAL` still lacks its year.
"""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from agidb._language.times import spans
from agidb._language.times.chart import GRAMMAR
from agidb._language.times.numbers import full_year
from agidb._language.times.spans import DAY, Doubt, Now, Span, When, fixed

rule, phrase, alias = GRAMMAR.rule, GRAMMAR.phrase, GRAMMAR.alias


_MON, _THU, _SUN = 0, 3, 6


class Annual(NamedTuple):
    """A date or period that comes once a year, and still lacks its year."""

    in_year: Callable[[int], Span]
    doubt: Doubt | None = None


@rule("DATE", "ANNUAL")
def in_nearby_years(now: Now, annual: Annual) -> When:
    year = now.today.year
    found = spans.existing(annual.in_year, range(year - 2, year + 2))
    if len(found) < 4:  # a leap day
        found = spans.existing(annual.in_year, range(year - 8, year + 9))
    return When(found, annual.doubt)


@rule("DATE", "ANNUAL ,|of|in|-|/|.? YEAR", "ANNUAL of|in the? year YEAR")
def in_year(now: Now, annual: Annual, year: int) -> When:
    return fixed(annual.in_year(year))


@rule("DATE", "YEAR ,|-|/|.? ANNUAL")
def after_year(now: Now, year: int, annual: Annual) -> When:
    return in_year(now, annual, year)


@rule("ANNUAL", "MONTH", "the month of MONTH")
def month(now: Now, number: int) -> Annual:
    return Annual(lambda year: spans.months(year, number))


@rule("ANNUAL", "MONTH the|-|/|.? DAY_NUMBER")
def month_and_day(now: Now, month: int, day: int) -> Annual:
    return Annual(lambda year: spans.day(year, month, day))


@rule(
    "ANNUAL", "the? DAY_NUMBER of|-|/|.? MONTH", "the? ORDINAL day of MONTH", "the ORDINAL in MONTH"
)
def day_and_month(now: Now, day: int, month: int) -> Annual:
    return month_and_day(now, month, day)


@rule("DATE", "DAY_NUMBER -|/|. MONTH -|/|. TWO_DIGITS")
def day_month_short_year(now: Now, day: int, month: int, year: int) -> When:
    return fixed(spans.day(full_year(now, year), month, day))


@rule("DATE", "DAY_NUMBER of? MONTH ,? TWO_DIGITS")
def day_month_two_digits(now: Now, day: int, month: int, year: int) -> When:
    return day_month_short_year(now, day, month, year)._replace(doubt=Doubt.COUNT)


@rule("DATE", "MONTH - DAY_NUMBER - TWO_DIGITS", "MONTH ORDINAL ,? TWO_DIGITS")
def month_day_two_digits(now: Now, month: int, day: int, year: int) -> When:
    return day_month_two_digits(now, day, month, year)


@rule("DATE", "MONTH NUMBER ,? TWO_DIGITS")
def month_number_two_digits(now: Now, month: int, day: int, year: int) -> When | None:
    is_list_of_days = day < year <= 31
    return None if is_list_of_days else day_month_two_digits(now, day, month, year)


@rule("DATE", "MONTH .|-? DAY_DOT_YEAR")
def month_and_dotted(now: Now, month: int, day_and_year: tuple[int, int]) -> When:
    return month_and_slashed(now, month, day_and_year)


@rule("DATE", "NUMBER / NUMBER / NUMBER", "NUMBER - NUMBER - NUMBER", "NUMBER . NUMBER . NUMBER")
def loose_numeric_date(now: Now, first: int, second: int, third: int) -> When | None:
    """Read "1 / 3 / 2019"."""
    return numeric_date(now, f"{first}/{second}/{third}") if max(first, third) > 1900 else None


@rule("DATE", "NUMBER NUMBER YEAR_DIGITS")
def spaced_date_year_last(now: Now, first: int, second: int, year: int) -> When | None:
    when = loose_numeric_date(now, first, second, year)
    return when and when._replace(doubt=Doubt.DOTTED)


@rule("DATE", "SLASHED /|, YEAR_DIGITS")
def slashed_and_year(now: Now, numbers: tuple[int, int], year: int) -> When | None:
    return loose_numeric_date(now, *numbers, year)


@rule("DATE", "COMPACT_DATE")
def compact_date(now: Now, numbers: tuple[int, int, int]) -> When:
    return spaced_date(now, *numbers)


@rule("DATE", "MONTH / SLASHED", "MONTH / MONTH_YEAR")
def month_and_slashed(now: Now, month: int, day_and_year: tuple[int, int]) -> When:
    return day_month_short_year(now, day_and_year[0], month, day_and_year[1])


@rule("DATE", "YEAR_MONTH / MONTH")
def year_day_month(now: Now, year_and_day: tuple[int, int], month: int) -> When:
    return fixed(spans.day(year_and_day[0], month, year_and_day[1]))


@rule("ANNUAL", "SLASHED")
def slashed_day(now: Now, numbers: tuple[int, int]) -> Annual:
    month, day = numbers if numbers[0] <= 12 else numbers[::-1]
    return month_and_day(now, month, day)._replace(doubt=Doubt.FRACTION)


@rule("DATE", "NUMERIC_DATE")
def numeric_date(now: Now, digits: str) -> When | None:
    parts = re.split("[-/.]", digits)
    first, second, third = map(int, parts)
    if len(parts[0]) == 4 and len(parts[2]) <= 2 and 1000 <= first <= 2999:
        is_padded = len(digits) == 10
        doubt = Doubt.DOTTED if "." in digits and not is_padded else None
        return fixed(spans.day(first, second, third), doubt)
    if len(parts[2]) not in (2, 4) or (len(parts[2]) == 4 and not 1000 <= third <= 2999):
        return None
    # Dots are the European way, which puts the day first.
    is_day_first = first > 12 or ("." in digits and second <= 12)
    month, day = (second, first) if is_day_first else (first, second)
    doubt = Doubt.DOTTED if len(parts[2]) == 2 and "/" not in digits else None
    return fixed(spans.day(full_year(now, third), month, day), doubt)


@rule("DATE", "TIMESTAMP")
def timestamp(now: Now, text: str) -> When:
    moment = datetime.fromisoformat(text.upper()).astimezone(now.zone).replace(tzinfo=None)
    return fixed(Span(moment, now.shift(moment, spans.Length(seconds=1)), moment))


@rule("DATE", "MONTH_YEAR", "YEAR_MONTH")
def numeric_month(now: Now, numbers: tuple[int, int]) -> When | None:
    month, year = sorted(numbers)
    is_month = 1 <= month <= 12 and 1900 <= year < 2100
    return fixed(spans.months(year, month)) if is_month else None


@rule("DATE", "NUMBER - YEAR_DIGITS")
def month_dash_year(now: Now, month: int, year: int) -> When | None:
    return numeric_month(now, (month, year))


@rule("DATE", "YEAR_DIGITS TWO_DIGITS TWO_DIGITS")
def spaced_date(now: Now, year: int, month: int, day: int) -> When:
    return fixed(spans.day(year, month, day), Doubt.DOTTED)


@rule("DATE", "ANNUAL of TWO_DIGITS")
def of_short_year(now: Now, annual: Annual, year: int) -> When | None:
    return in_year(now, annual, full_year(now, year)) if year > 31 else None


@rule("DATE", "ANNUAL -|/? TWO_DIGITS")
def in_short_year(now: Now, annual: Annual, year: int) -> When | None:
    if year <= 31:
        return None
    return in_year(now, annual, full_year(now, year))._replace(doubt=Doubt.COUNT)


@rule("DATE", "YEAR - TWO_DIGITS")
def iso_month(now: Now, year: int, month: int) -> When | None:
    return fixed(spans.months(year, month), Doubt.YEAR) if 1 <= month <= 12 else None


@rule("DATE", "ANNUAL of|in|,? DATE")
def within_year(now: Now, annual: Annual, container: When) -> When | None:
    """Read "May last year"."""
    start, end, _ = container.spans[0]
    if container.doubt is Doubt.YEAR or not 365 <= (end - start).days <= 366:
        return None
    return container.map(lambda span: annual.in_year(span.start.year))


@rule("DATE", "STEP year ,|in|on? ANNUAL")
def in_stepped_year(now: Now, steps: int, annual: Annual) -> When:
    return in_year(now, annual, now.today.year + steps)


@rule("DATE", "the ORDINAL", "the ORDINAL day", "ORDINAL_DIGITS")
def day_of_some_month(now: Now, number: int, reach: int = 2) -> When:
    def in_month(steps: int) -> Span:
        return spans.day_of(spans.unit_at(now.today, "month", steps).start.replace(day=number))

    return When(spans.existing(in_month, range(-reach, reach + 1)), Doubt.ORDINAL)


@rule("DATE", "the NUMBER")
def day_by_cardinal(now: Now, number: int) -> When | None:
    return day_of_some_month(now, number) if 12 < number <= 31 else None


@rule("DATE", "WEEKDAY ,? the? DAY_NUMBER")
def weekday_and_day(now: Now, weekday: int, number: int) -> When:
    days = day_of_some_month(now, number, reach=14).spans
    matching = tuple(day for day in days if day.start.weekday() == weekday)
    return When(matching, Doubt.ORDINAL)


@rule("DATE", "the ORDINAL ,|(? WEEKDAY")
def ordinal_and_weekday(now: Now, number: int, weekday: int) -> When | None:
    """Read "the 12th, Friday". Up to five it counts Fridays instead, as no month has six."""
    return weekday_and_ordinal(now, weekday, number) if number > 5 else None


@rule("DATE", "WEEKDAY ,|-? the ORDINAL", "WEEKDAY ,|-? ORDINAL")
def weekday_and_ordinal(now: Now, weekday: int, number: int) -> When:
    return weekday_and_day(now, weekday, number)._replace(doubt=None)


def _on(month: int, day: int) -> Callable[[int], Span]:
    return lambda year: spans.day(year, month, day)


def _nth(nth: int, weekday: int, month: int, days_after: int = 0) -> Callable[[int], Span]:
    return lambda year: spans.day_of(
        spans.nth_weekday(spans.months(year, month), weekday, nth).start + days_after * DAY
    )


def _easter(days_after: int) -> Callable[[int], Span]:
    """Count from Western Easter, the Sunday after the ecclesiastical full moon from 21 March."""

    def in_year(year: int) -> Span:
        golden, century = year % 19, year // 100
        moon = (19 * golden + 15 + century - century // 4 - (8 * century + 13) // 25) % 30
        if moon == 29 or (moon == 28 and golden > 10):
            moon -= 1
        full_moon = spans.day(year, 3, 21).start + moon * DAY
        return spans.day_of(full_moon + (7 - full_moon.isoweekday() % 7 + days_after) * DAY)

    return in_year


_HOLIDAYS = {
    "new year|years day?": _on(1, 1),
    "groundhog day": _on(2, 2),
    "saint|st? valentine|valentines day": _on(2, 14),
    "international? women|womens day": _on(3, 8),
    "saint|st .? patrick|patricks day": _on(3, 17),
    "april fool|fools day?": _on(4, 1),
    "earth day": _on(4, 22),
    "may day": _on(5, 1),
    "international? workers|worker day": _on(5, 1),
    "juneteenth": _on(6, 19),
    "canada day": _on(7, 1),
    "independence day": _on(7, 4),
    "bastille day": _on(7, 14),
    "halloween": _on(10, 31),
    "all saints day": _on(11, 1),
    "all souls day": _on(11, 2),
    "guy fawkes day|night": _on(11, 5),
    "bonfire night": _on(11, 5),
    "flag day": _on(6, 14),
    "australia day": _on(1, 26),
    "anzac day": _on(4, 25),
    "veterans|veteran|remembrance|armistice day": _on(11, 11),
    "christmas|xmas eve": _on(12, 24),
    "christmas|xmas day?": _on(12, 25),
    "boxing day": _on(12, 26),
    "new year|years eve": _on(12, 31),
    "nye": _on(12, 31),
    "mlk day": _nth(3, _MON, 1),
    "martin luther king jr? .? day": _nth(3, _MON, 1),
    "presidents|president day": _nth(3, _MON, 2),
    "mother|mothers day": _nth(2, _SUN, 5),
    "memorial day": _nth(-1, _MON, 5),
    "father|fathers day": _nth(3, _SUN, 6),
    "labor|labour day": _nth(1, _MON, 9),
    "columbus day": _nth(2, _MON, 10),
    "thanksgiving day?": _nth(4, _THU, 11),
    "black friday": _nth(4, _THU, 11, days_after=1),
    "cyber monday": _nth(4, _THU, 11, days_after=4),
    "mardi gras": _easter(-47),
    "shrove tuesday": _easter(-47),
    "ash wednesday": _easter(-46),
    "palm sunday": _easter(-7),
    "maundy thursday": _easter(-3),
    "good friday": _easter(-2),
    "easter day|sunday?": _easter(0),
    "easter monday": _easter(1),
    "ascension day": _easter(39),
    "pentecost": _easter(49),
}
for _pattern, _in_year in _HOLIDAYS.items():
    phrase("HOLIDAY", Annual(_in_year), _pattern)
alias("ANNUAL", "HOLIDAY")


@rule("ANNUAL", "HOLIDAY weekend")
def holiday_weekend(now: Now, holiday: Annual) -> Annual:
    """Return the nearest weekend, stretched to take the holiday in."""

    def in_year(year: int) -> Span:
        day = holiday.in_year(year)
        weekend = spans.unit_at(day.start - 2 * DAY, "weekend")
        return Span(min(day.start, weekend.start), max(day.end, weekend.end))

    return Annual(in_year)


@rule("ANNUAL", "HOLIDAY week")
def holiday_week(now: Now, holiday: Annual) -> Annual:
    return Annual(lambda year: spans.unit_at(holiday.in_year(year).start, "week"))


@rule("DATE", "HOLIDAY YEAR weekend")
def holiday_weekend_in_year(now: Now, holiday: Annual, year: int) -> When:
    return fixed(holiday_weekend(now, holiday).in_year(year))
