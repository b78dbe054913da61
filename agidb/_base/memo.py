"""A cache for what is looked up once for every word."""

from collections.abc import Callable
from typing import TypeVar

V = TypeVar("V")

_MAX_KEY = 24  # characters; longer words seldom come again


class Memo(dict[str, V]):
    """A function's results, by subscript. It is emptied when full, and safe for threads.

    A hit costs half as much as one of `lru_cache`, which keeps its entries in order.
    """

    def __init__(self, function: Callable[[str], V], size: int) -> None:
        self._function, self._size = function, size

    def __missing__(self, key: str) -> V:
        value = self._function(key)
        if len(key) <= _MAX_KEY:
            if len(self) >= self._size:
                self.clear()
            self[key] = value
        return value
