"""A clock that tests set."""

from datetime import UTC, datetime, timedelta


class Clock:
    """Stands still until it is set or advanced. Pass it to `open_db` as `clock=`."""

    def __init__(self):
        self.now = datetime(2025, 6, 1, 12, tzinfo=UTC)

    def __call__(self):
        return self.now

    def set(self, moment):
        """A datetime or ISO 8601 text; a naive one is in UTC."""
        moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
        self.now = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        return self.now

    def advance(self, **span):
        """Takes the keywords of `timedelta`."""
        self.now += timedelta(**span)
        return self.now
