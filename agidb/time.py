"""The times that a text names."""

from datetime import date, datetime

from agidb._base.instants import machine_zone_name, parse_moment, zone_named
from agidb._language import times
from agidb.errors import InputError
from agidb.types.extraction import Period

__all__ = ["Period", "find_times"]


def find_times(text: str, now: datetime | date | str) -> list[Period]:
    """Return the periods that English `text` names, in text order, as understood at `now`.

    `now` is a datetime, a date (its midnight) or ISO 8601 text; a naive one is read in the
    machine's zone. Periods are half-open and in the zone of `now`.

    >>> [period] = find_times("We met last Friday", "2024-03-06T12:00+01:00")
    >>> period.text, period.start.isoformat()
    ('last Friday', '2024-03-01T00:00:00+01:00')
    """
    if not isinstance(text, str):
        raise InputError(f"text must be a str, not {type(text).__name__}")
    moment = parse_moment("now", now)
    if moment.utcoffset() is None:
        moment = moment.replace(tzinfo=zone_named(machine_zone_name()))
    return times.find_times(text, moment)
