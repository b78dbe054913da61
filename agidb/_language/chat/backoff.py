"""Leaving a busy server alone, on behalf of every call and thread that uses it."""

import re
import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

MAX_TRIES = 5
_MAX_BACKOFF_S, _MAX_RETRY_AFTER_S = 60, 86_400


class Backoff:
    """The time before which no request is sent. It doubles while the server keeps refusing."""

    def __init__(self, clock: Callable[[], float], sleep: Callable[[float], object]) -> None:
        self._clock, self._sleep = clock, sleep
        self._lock = threading.Lock()
        self._until = float("-inf")
        self._refusals = 0

    @property
    def seconds_left(self) -> float:
        return max(self._until - self._clock(), 0)

    def wait(self, deadline: float) -> bool:
        """Sleep until a request may be sent. Return False at once if that is not worth waiting for.

        So a batch does not wait anew, for each of its texts, on a server that stays busy.
        """
        slept_until = None
        while (until := self._until) != slept_until and (left := until - self._clock()) > 0:
            if until >= deadline or self._refusals >= MAX_TRIES:
                return False
            self._sleep(left)
            slept_until = until  # another thread may have put it off meanwhile
        return True

    def refused(self, sent_at: float, headers: Mapping[str, str]) -> None:
        with self._lock:
            # Requests that were under way together are one refusal.
            self._refusals += sent_at >= self._until or not self._refusals
            doubled = min(2 ** (self._refusals - 1), _MAX_BACKOFF_S)
            self._until = max(self._until, self._clock() + (_retry_after(headers) or doubled))

    def answered(self) -> None:
        with self._lock:
            self._refusals = 0


def _retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the server asks for, or 0. A date counts from the server's own."""
    value = headers.get("Retry-After", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return min(float(value), _MAX_RETRY_AFTER_S)
    if until := _date(value):
        now = _date(headers.get("Date", "")) or datetime.now(UTC)
        return min(max((until - now).total_seconds(), 0), _MAX_RETRY_AFTER_S)
    return 0


def _date(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
