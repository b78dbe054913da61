"""The ways that files spell a time. One that could mean two is refused, never guessed."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone

from agidb.errors import InputError

_MONTHS = "january february march april may june july august september october november december"
_NUMBER = re.compile(r"\d{9,19}(\.\d+)?|\d+\.\d+")
_CLOCK = re.compile(
    r"""(?<![\d:])(?P<hour>\d\d?)(?=:\d\d|\s*[ap]\.?m\b)
    (?::(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?)?
    \s*(?:(?P<half>[ap])\.?m\b\.?)?
    \s*(?P<utc>z\b|utc|gmt)?
    \s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?![\d/.-]))?""",
    re.VERBOSE,
)
_FILLER = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?|on|at|of|the)\b"
    r"|(?<=\d)(?:st|nd|rd|th|t)\b|\([a-z ]+\)|[年月日]"
)

# 1973 to 5138 in seconds. Counts of milli-, micro- and nanoseconds lie in ranges of their own.
_EPOCH_SECONDS = (1e8, 1e11)


def parse_timestamp(value: object) -> datetime:
    """Naive unless the value names its zone."""
    text = str(value).strip()
    try:
        if not isinstance(value, str | int | float):
            raise ValueError("neither text nor a number")
        return _from_epoch(float(text)) if _NUMBER.fullmatch(text) else _from_text(text)
    except InputError:  # a ValueError too, but it has more to say
        raise
    except (ValueError, OverflowError):
        raise InputError(
            f"cannot read the time {text[:60]!r}; "
            "write it like 2025-03-14T09:30+01:00, or as seconds since 1970"
        ) from None


def is_time_of_day(value: object) -> bool:
    return isinstance(value, str) and bool(_CLOCK.fullmatch(value.strip().lower()))


def _from_epoch(count: float) -> datetime:
    least, most = _EPOCH_SECONDS
    for per_second in (1, 1e3, 1e6, 1e9):
        if least <= count / per_second < most:
            return datetime.fromtimestamp(count / per_second, UTC)
    raise ValueError("too small or too large for a count since 1970")


def _from_text(text: str) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text.upper())
    lower = text[:100].lower()
    clock = _CLOCK.search(lower)
    words = re.findall(r"\d+|[^\W\d]+", _FILLER.sub(" ", _CLOCK.sub(" ", lower, count=1)))
    return datetime.combine(_day(words, text), _time_of_day(clock) if clock else time.min)


def _time_of_day(clock: re.Match[str]) -> time:
    hour, minute, second, hours, minutes = (
        int(clock[name] or 0) for name in ("hour", "minute", "second", "hours", "minutes")
    )
    if clock["half"] and hour <= 12:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    offset = timedelta(hours=hours, minutes=minutes) * (-1 if clock["sign"] == "-" else 1)
    zone = timezone(offset) if clock["utc"] or clock["sign"] else None
    return time(hour, minute, second, int((clock["fraction"] or "")[:6].ljust(6, "0")), zone)


def _day(words: list[str], text: str) -> date:
    """Raises ValueError unless the words are a day, a month and a four-digit year."""
    (year,) = (word for word in words if len(word) == 4 and word.isdigit())
    first, second = (word for word in words if word != year)
    if not first.isdigit():
        return date(int(year), _month(first), int(second))
    if not second.isdigit():
        return date(int(year), _month(second), int(first))
    if words[0] == year:
        return date(int(year), int(first), int(second))
    smaller, larger = sorted((int(first), int(second)))
    if 0 < smaller < larger <= 12:
        raise InputError(
            f"the time {text!r} is ambiguous, since the day or the month may come first; "
            f"write {year}-{second:0>2}-{first:0>2} or {year}-{first:0>2}-{second:0>2}"
        )
    return date(int(year), smaller, larger)


def _month(word: str) -> int:
    (number,) = (
        at for at, name in enumerate(_MONTHS.split(), 1) if len(word) > 2 and name.startswith(word)
    )
    return number
