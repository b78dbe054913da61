"""What readers have worked out from one commit, kept until the database changes."""

from collections.abc import Hashable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import apsw

Memo = dict[Hashable, Any]

_MAX_ENTRIES = 256


class Memos:
    """A memo for each connection, since only that can tell whether the database has changed.

    One thread has a connection at a time, so a memo's values may be changed without a lock.
    """

    def __init__(self) -> None:
        self._memos = WeakKeyDictionary[apsw.Connection, tuple[int, dict[Hashable, Memo]]]()

    def of(self, connection: apsw.Connection, namespaces: Sequence[str]) -> Memo:
        """Return the memo of a read transaction that has already read something."""
        version, found = connection.data_version(), self._memos.get(connection)
        if found is None or found[0] != version:
            if found:
                self.clear()  # an idle connection's memo may hold text that has been erased
            found = self._memos[connection] = (version, {})
        memo = found[1].setdefault(tuple(namespaces), {})
        if len(memo) > _MAX_ENTRIES:
            memo.clear()
        return memo

    def clear(self) -> None:
        self._memos = WeakKeyDictionary()


def bounded(kept: dict[Any, Any], most: int) -> dict[Any, Any]:
    """Return a dictionary of a memo, emptied first if it has reached `most` items."""
    if len(kept) >= most:
        kept.clear()
    return kept
