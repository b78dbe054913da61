"""The times that a text names."""

from datetime import date, datetime, time

from agidb._extract import times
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
    return times.find_times(text, _aware(now))


def _aware(now: datetime | date | str) -> datetime:
    if isinstance(now, str):
        try:
            now = datetime.fromisoformat(now)
        except ValueError:
            raise InputError(
                f"now is not an ISO 8601 time: {now!r:.60}; write it like 2024-03-01T09:30"
            ) from None
    if not isinstance(now, date):
        raise InputError(
            f"now must be a datetime, a date or ISO 8601 text, not {type(now).__name__}"
        )
    if not isinstance(now, datetime):
        now = datetime.combine(now, time())
    if now.utcoffset() is None:
        # Not `astimezone()`: its fixed offset would be wrong for days across a clock change.
        import pendulum

        return now.replace(tzinfo=pendulum.local_timezone())
    return now
