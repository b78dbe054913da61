"""The time to which a plan is moved. "The 18th", "Thursday" and "4pm" lean on the old one."""

import re
from dataclasses import replace
from datetime import date, datetime, timedelta

from agidb._base import english
from agidb._base.patterns import lazy_pattern
from agidb._language.plans.mentions import Span
from agidb._language.times import find_times
from agidb.types.extraction import Period

_WEEKDAY = rf"(?:{'|'.join(english.WEEKDAYS)}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)"
_MONTH = "|".join([*english.MONTHS, *english.SHORT_MONTHS, "sept"])
_ORDINAL = rf"\d\d?(?:st|nd|rd|th)|(?:twenty[- ]|thirty[- ])?(?:{'|'.join(english.ORDINALS)})"
_CLOCK = r"\d\d?(?:[:.]\d\d)? ?[ap]\.?m\b|\d\d?:\d\d|noon|midday"
_ENDS = r"(?=\s*(?:$|[^\w\s]|(?:instead|now|then|as|at|in|after|for|and|not|same|with)\b))"
_PARTIAL = lazy_pattern(
    rf"(?:(?:{_WEEKDAY},? )?(?:the )?(?P<day>{_ORDINAL})\b(?! (?:of|{_MONTH})\b){_ENDS}"
    rf"|(?:the )?(?P<following>following )?(?P<weekday>{_WEEKDAY})\b"
    rf"(?!,? (?:\d\d?(?:st|nd|rd|th)? (?:of )?(?:{_MONTH})|{_MONTH}|the \d|next|this|week)))"
    rf"(?:,? (?:at )?(?P<at>{_CLOCK}))?"
    rf"|(?P<clock>{_CLOCK})(?! (?:on|tomorrow|today|next|this|{_WEEKDAY})\b)",
    re.I | re.A,
)
_COUNTS = {"a": 1, "an": 1, "another": 1, "a couple of": 2} | {
    word: at for at, word in enumerate(english.CARDINALS, 1)
}
_HOURS = {"hour": 1, "day": 24, "week": 168, "fortnight": 336, "month": 0}
_SHIFT = lazy_pattern(
    rf"(?:(?:by )?(?P<count>{'|'.join(_COUNTS)}|\d\d?) "
    r"|the (?:following |(?=\w+ (?:after|before))))"
    rf"(?P<unit>{'|'.join(_HOURS)})s?\b(?! (?:ago|on|from|after next))",
    re.I | re.A,
)
_REACH = 80  # characters that a time may take
_NEAR_DAYS = 10  # from the 28th, "the 2nd" is next month's


def names_time(text: str, start: int, said: datetime) -> bool:
    return bool(_PARTIAL.match(text, start) or _whole(text, start, said))


def names_shift(text: str, start: int) -> bool:
    return bool(_SHIFT.match(text, start))


def new_time(text: str, start: int, said: datetime, old: Period | None, way: int) -> Period | None:
    """Return the time named at `start`. `way` is 1 for later, -1 for earlier and 0 for either."""
    former = old.start if old else None
    if hit := _SHIFT.match(text, start):
        return _shifted(old, hit, way or 1) if old else None
    if not (hit := _PARTIAL.match(text, start)):
        return _whole(text, start, said)
    today = said.date()
    was = former.date() if former else today
    if hit["clock"]:
        day = was if former else None
    else:
        day = _nearest(hit, was, today, way if former else 1)
    clock = hit["clock"] or hit["at"]
    found = find_times(f"{day} at {clock}" if clock else str(day), said) if day else []
    return _placed(found[0], text, hit.span()) if found else None


def _whole(text: str, start: int, said: datetime) -> Period | None:
    """Read a time as if "moved to" or "was" did not stand before it, and so as one to come."""
    for lead in ("will be on ", "will be in "):
        for one in find_times(lead + text[start : start + _REACH], said, generous=True)[:1]:
            if text[start : start + max(one.span[0] - len(lead), 0)].strip() in ("", "the"):
                return _placed(one, text, (start, start + one.span[1] - len(lead)))
    return None


def _placed(period: Period, text: str, span: Span) -> Period:
    return replace(period, text=text[slice(*span)], span=span)


def _nearest(hit: re.Match[str], was: date, today: date, way: int) -> date | None:
    """Return the named day in the old one's month or week, or else the nearest that fits."""
    first, last = max(today.toordinal(), was.toordinal() - 31), was.toordinal() + 62
    days = [date.fromordinal(one) for one in range(first, min(last, date.max.toordinal()))]
    if hit["day"]:
        days = [day for day in days if day.day == _number(hit["day"].lower())]
        usual = [day for day in days if 0 < (day - was).days <= _NEAR_DAYS]
        usual += [day for day in days if day.month == was.month]
    else:
        weekday = english.SHORT_WEEKDAYS.index(hit["weekday"][:3].lower())
        days = [day for day in days if day.weekday() == weekday]
        week = was + timedelta(weeks=bool(hit["following"]))
        usual = [day for day in days if day.isocalendar()[:2] == week.isocalendar()[:2]]
    by_distance = sorted(days, key=lambda day: (day < was and way >= 0, abs(day - was)))
    # Only a new hour can keep the day.
    fitting = (
        d for d in usual + by_distance if way * (d - was).days >= 0 and (d != was or hit["at"])
    )
    return next(fitting, by_distance[0] if by_distance else None)


def _number(ordinal: str) -> int:
    if ordinal[0].isdigit():
        return int(ordinal[:-2])
    *tens, unit = re.split("[- ]", ordinal)
    return english.ORDINALS.index(unit) + 1 + sum(20 + 10 * english.TENS.index(t) for t in tens)


def _shifted(old: Period, hit: re.Match[str], way: int) -> Period | None:
    import pendulum

    written, unit = (hit["count"] or "a").lower(), hit["unit"].lower()
    count = way * (_COUNTS.get(written) or int(written))
    step = (
        pendulum.duration(months=count)
        if unit == "month"
        else timedelta(hours=count * _HOURS[unit])
    )
    if old.start is None or old.end is None or old.end.year > date.max.year - 10:
        return None
    wall = pendulum.naive(*old.start.timetuple()[:6]) + step
    start = datetime(*wall.timetuple()[:6], tzinfo=old.start.tzinfo)
    return Period(start, start + (old.end - old.start), hit[0], hit.span())
