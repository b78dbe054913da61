"""The words of time, and what each stands for."""

from collections.abc import Iterable

from agidb._base import english
from agidb._base.english import word_list, word_set


def _numbered(entries: Iterable[str], first: int, step: int = 1) -> dict[str, int]:
    """Number the entries in order. An entry lists its spellings with "|" between."""
    return {
        word: first + index * step
        for index, entry in enumerate(entries)
        for word in entry.split("|")
    }


MONTHS = _numbered(english.MONTHS, 1) | _numbered(english.SHORT_MONTHS, 1) | {"sept": 9}
WEEKDAYS = _numbered(english.WEEKDAYS, 0) | _numbered(english.SHORT_WEEKDAYS, 0)
WEEKDAYS |= {"tues": 1, "weds": 2, "thur": 3, "thurs": 3}
PLURAL_WEEKDAYS = {f"{name}s": day for day, name in enumerate(english.WEEKDAYS)}
SEASONS = _numbered(word_list("spring summer autumn|fall winter"), 3, 3)
_TOMORROW = "tomorrow|tmr|tmrw|tmw|tomorow|tommorow|tommorrow"
DAYS_FROM_TODAY = _numbered(("yesterday|yday", "today|otd", _TOMORROW, "overmorrow"), -1)
CARDINALS = _numbered(english.CARDINALS, 1)
TENS = _numbered(english.TENS, 20, 10)
DECADES = {f"{name[:-1]}ies": number for name, number in TENS.items()}
ORDINALS = _numbered(english.ORDINALS, 1) | {"thirtieth": 30}
UNITS = {
    word: entry.partition("|")[0]
    for entry in word_set(
        "second|seconds|sec|secs minute|minutes|min|mins hour|hours|hr|hrs|h day|days|d "
        "workday|workdays|weekdays week|weeks|wk|wks|w weekend|weekends|wknd workweek "
        "fortnight|fortnights month|months|mo|mos|mth|mths quarter|quarters|qtr "
        "year|years|yr|yrs|y decade|decades century|centuries"
    )
    for word in entry.split("|")
}
PARTS_OF_DAY = {
    "morning": (5, 12),
    "afternoon": (12, 18),
    "evening": (17, 24),
    "night": (18, 30),  # runs on to six the next morning
    "lunchtime": (11, 14),
}
"""From and to, in hours after midnight."""

AMBIGUOUS = word_set("may march mar april june jan august dec sep mon wed sat sun spring fall")
"""Names of times that are also names of people, or ordinary words."""

_HOLIDAY_WORDS = word_set(
    "christmas xmas new easter halloween thanksgiving juneteenth nye pentecost mardi"
)
_OTHER_WORDS = word_set(
    "nineteen twenty thousand date tonight tonite noon midday midnight oclock clock pm "
    "eod eow eom eoy ytd mtd qtd wtd q thousands hundred"
)
# "On the fifteenth" is a date, but "on the third" as often means a try.
_LATE_ORDINALS = [word for word, number in ORDINALS.items() if number > 3]

TRIGGERS = _HOLIDAY_WORDS.union(
    _OTHER_WORDS,
    MONTHS,
    WEEKDAYS,
    PLURAL_WEEKDAYS,
    SEASONS,
    DAYS_FROM_TODAY,
    DECADES,
    UNITS,
    PARTS_OF_DAY,
    _LATE_ORDINALS,
)
"""Every expression holds one of these or a digit, so most text is dismissed without parsing."""
