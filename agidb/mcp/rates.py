"""How often each caller may ask."""

import time
from collections.abc import Callable


class RateLimit:
    """A bucket for each caller that holds a minute's requests, and refills evenly."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._size, self._per_second, self._clock = per_minute, per_minute / 60, clock
        self._buckets: dict[str, tuple[float, float]] = {}

    def wait_s(self, caller: str) -> float:
        """0 if the request may go ahead, and it is then counted. Else how long until one may."""
        now = self._clock()
        level, then = self._buckets.get(caller, (self._size, now))
        level = min(self._size, level + (now - then) * self._per_second)
        if level < 1:
            return (1 - level) / self._per_second
        self._buckets[caller] = level - 1, now
        return 0
