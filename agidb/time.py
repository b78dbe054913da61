"""The times that a text names."""

from datetime import date, datetime

from agidb._base.instants import machine_zone_name, parse_moment, zone_named
from agidb._language import times
from agidb.errors import InputError
from agidb.types.extraction import Period

__all__ = ["Period", "find_times"]


def find_times(text: str, now: datetime | date | str) -> list[Period]:
    """Return the periods that an English text names, in the order of the text.

    For example, "We met last Friday" at 2024-03-06 gives the day that starts at 2024-03-01T00:00.

    Args:
        text: The text to read.
        now: When the text was said: a datetime, a date (its midnight) or ISO 8601 text. A naive one
            is read in the machine's zone. The periods are in the zone of `now`.
    """
    if not isinstance(text, str):
        raise InputError(f"text must be a str, not {type(text).__name__}")
    moment = parse_moment("now", now)
    if moment.utcoffset() is None:
        moment = moment.replace(tzinfo=zone_named(machine_zone_name()))
    return times.find_times(text, moment)
