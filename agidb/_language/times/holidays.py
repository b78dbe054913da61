"""Rules for named days. Where countries differ, the date is that of the United States."""

from collections.abc import Callable

from agidb._language.times import spans
from agidb._language.times.chart import GRAMMAR
from agidb._language.times.dates import Annual
from agidb._language.times.spans import DAY, Now, Span

_MON, _THU, _SUN = 0, 3, 6


def _on(month: int, day: int) -> Callable[[int], Span]:
    return lambda year: spans.day(year, month, day)


def _nth(nth: int, weekday: int, month: int, days_after: int = 0) -> Callable[[int], Span]:
    return lambda year: spans.day_of(
        spans.nth_weekday(spans.months(year, month), weekday, nth).start + days_after * DAY
    )


def _easter(days_after: int) -> Callable[[int], Span]:
    """Western Easter: the Sunday after the first ecclesiastical full moon from 21 March."""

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
    GRAMMAR.phrase("HOLIDAY", Annual(_in_year), _pattern)
GRAMMAR.alias("ANNUAL", "HOLIDAY")


@GRAMMAR.rule("ANNUAL", "HOLIDAY weekend")
def holiday_weekend(now: Now, holiday: Annual) -> Annual:
    """The nearest weekend, stretched to take the holiday in."""

    def in_year(year: int) -> Span:
        day = holiday.in_year(year)
        weekend = spans.unit_at(day.start - 2 * DAY, "weekend")
        return Span(min(day.start, weekend.start), max(day.end, weekend.end))

    return Annual(in_year)


@GRAMMAR.rule("ANNUAL", "HOLIDAY week")
def holiday_week(now: Now, holiday: Annual) -> Annual:
    return Annual(lambda year: spans.unit_at(holiday.in_year(year).start, "week"))


@GRAMMAR.rule("DATE", "HOLIDAY YEAR weekend")
def holiday_weekend_in_year(now: Now, holiday: Annual, year: int) -> spans.When:
    return spans.fixed(holiday_weekend(now, holiday).in_year(year))
