"""Callers' times to instants and back. An instant is microseconds since 1970, in UTC."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from agidb.errors import InputError
from agidb.types.extraction import Period

Clock = Callable[[], datetime | float]

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_OFFSET = re.compile(r"(?:UTC)?([+-])([01]\d|2[0-3]):?([0-5]\d)")

# A day inside Python's range, so that every instant can be shown in every zone.
_FIRST = (datetime(1, 1, 2, tzinfo=UTC) - _EPOCH) // _MICROSECOND
_LAST = (datetime(9999, 12, 31, tzinfo=UTC) - _EPOCH) // _MICROSECOND

EARLIEST, LATEST = -(2**63), 2**63 - 1  # the open ends of periods
DAY = 86_400_000_000


class Calendar:
    """A store's zone and its clock."""

    def __init__(self, zone: tzinfo, clock: Clock | None = None) -> None:
        self.zone = zone
        self._clock = clock

    def now(self) -> int:
        reading = self._clock() if self._clock else datetime.now(UTC)
        if isinstance(reading, int | float):
            try:
                reading = datetime.fromtimestamp(reading, UTC)
            except (ValueError, OverflowError, OSError):
                raise InputError(
                    f"the clock's time is out of range ({reading}); return seconds since 1970"
                ) from None
        return self.instant("the clock's time", reading)

    def instant(self, name: str, value: object) -> int:
        moment = parse_moment(name, value)
        if moment.utcoffset() is None:
            moment = moment.replace(tzinfo=self.zone)
        instant = instant_of(moment)
        if not _FIRST <= instant <= _LAST:
            raise InputError(f"{name} is out of range; use 0001-01-02 to 9999-12-31, or None")
        return instant

    def optional(self, name: str, value: object, default: int) -> int:
        return default if value is None else self.instant(name, value)

    def period(self, start_name: str, start: object, end_name: str, end: object) -> tuple[int, int]:
        first = self.optional(start_name, start, EARLIEST)
        last = self.optional(end_name, end, LATEST)
        if last < first:
            raise InputError(f"{end_name} ({end}) is before {start_name} ({start}); swap them")
        return first, last

    def moment(self, instant: int) -> datetime:
        return (_EPOCH + timedelta(0, 0, instant)).astimezone(self.zone)

    def optional_moment(self, instant: int) -> datetime | None:
        return None if instant in (EARLIEST, LATEST) else self.moment(instant)


def instant_of(moment: datetime) -> int:
    """Return a time's instant, by the base class: pendulum and pandas redefine subtraction."""
    return datetime.__sub__(moment, _EPOCH) // _MICROSECOND


def bounds_of(period: Period) -> tuple[int, int]:
    start = EARLIEST if period.start is None else instant_of(period.start)
    return start, LATEST if period.end is None else instant_of(period.end)


def parse_moment(name: str, value: object) -> datetime:
    """Parse a caller's time. The result is naive if the value is."""
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime.combine(value, datetime.min.time())
    if not isinstance(value, str):
        raise InputError(
            f"{name} must be a datetime, a date or ISO 8601 text, not {type(value).__name__}"
        )
    try:
        return datetime.fromisoformat(value.strip().upper())
    except ValueError:
        raise InputError(
            f"{name} is not an ISO 8601 time: {value[:60]!r}; "
            "write it like 2025-03-14 or 2025-03-14T09:30+01:00"
        ) from None


def named_period(since: str | None, until: str | None) -> tuple[datetime | None, datetime | None]:
    """Parse `since` and `until`, which `between` would call start and end in its errors."""
    return (
        None if since is None else parse_moment("since", since),
        None if until is None else parse_moment("until", until),
    )


def zone_name(zone: tzinfo) -> str:
    """Return the name from which `zone_named` makes this zone."""
    return str(zone) if isinstance(zone, ZoneInfo) else str(zone).removeprefix("UTC") or "UTC"


def zone_named(name: str) -> tzinfo:
    if name.upper() in ("UTC", "Z"):
        return UTC
    if offset := _OFFSET.fullmatch(name):
        sign, hours, minutes = offset.groups()
        return timezone(timedelta(hours=int(sign + hours), minutes=int(sign + minutes)))
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(
            f"there is no time zone {name[:60]!r}; use a name like Europe/Lisbon, or +09:00"
        ) from None


def checked_zone_name(zone: object) -> str:
    if not isinstance(zone, str | tzinfo):
        raise InputError(f"timezone must be a name or a tzinfo, not {type(zone).__name__}")
    if isinstance(zone, timezone):  # its name may be any abbreviation
        zone = timezone(zone.utcoffset(None))
    return str(zone_named(getattr(zone, "key", None) or str(zone)))


def machine_zone_name() -> str:
    """Return the zone's name if the system's agrees with its clock, else its offset."""
    from pendulum.tz.local_timezone import get_local_timezone

    now = datetime.now(UTC).astimezone()
    try:
        zone = get_local_timezone()
        if now.astimezone(zone).utcoffset() == now.utcoffset():
            return checked_zone_name(zone.name)
    except (RuntimeError, ValueError, KeyError, OSError):
        pass
    return checked_zone_name(now.strftime("%z"))
