"""Frames, traces and access counts, which are buffered until the next write.

None is worth a sync of its own, and a recall must never take the write lock.
"""

import threading
from collections.abc import Iterable, Sequence
from typing import Generic, TypeVar

from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import frames, traces, usage
from agidb._store.tables.frames import FrameRow
from agidb.types.recall import AttentionTrace

T = TypeVar("T")

_USES_WAIT = 60_000_000  # microseconds, so that a busy agent's writes seldom carry them
_FRAMES_WAIT = 1_000_000


def forgettings(snapshot: Snapshot) -> int:
    return sum(space.forgettings for space in snapshot.spaces)


class Waiting(Generic[T]):
    """A bounded buffer of items by id. An unlearning voids those that were added before it."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._items: dict[str, tuple[int, T]] = {}

    def __len__(self) -> int:
        return len(self._items)

    def add(self, id: str, item: T, forgettings: int) -> None:
        with self._lock:
            self._items[id] = (forgettings, item)
            if len(self._items) > self._most:
                del self._items[next(iter(self._items))]

    def valid(self, forgettings: int) -> dict[str, T]:
        with self._lock:
            self._items = {id: one for id, one in self._items.items() if one[0] >= forgettings}
            return {id: item for id, (_, item) in self._items.items()}

    def discard(self, ids: Iterable[str]) -> None:
        with self._lock:
            for id in ids:
                self._items.pop(id, None)


class Deferred:
    def __init__(self) -> None:
        self.frames = Waiting[FrameRow](frames.RING)
        self.traces = Waiting[AttentionTrace](traces.KEPT)
        self.activity = 0
        """Rises with each recall and frame, so that idleness can be told."""
        self._uses: dict[int, tuple[int, int]] = {}
        self._frames_since = 0
        self._uses_since, self._lock = 0, threading.Lock()

    @property
    def is_empty(self) -> bool:
        return not (self.frames or self.traces or self._uses)

    def add_frame(self, row: FrameRow, forgettings: int) -> bool:
        """Buffer a frame. Return whether the frames have waited long enough for their own write."""
        if not self.frames:
            self._frames_since = row.recorded_at
        self.frames.add(row.id, row, forgettings)
        self.activity += 1
        return abs(row.recorded_at - self._frames_since) >= _FRAMES_WAIT

    def note_uses(self, episodes: Iterable[int], now: int) -> None:
        with self._lock:
            if not self._uses:
                self._uses_since = now
            for seq in episodes:
                self._uses[seq] = (self._uses.get(seq, (0,))[0] + 1, now)

    def write(self, transaction: Transaction, namespaces: Sequence[str]) -> list[str]:
        """Write what is waiting. Return the ids to `discard` once the transaction has committed."""
        if self._uses and transaction.now - self._uses_since >= _USES_WAIT:
            self.write_uses(transaction)
        if not (self.frames or self.traces):
            return []
        now = forgettings(Snapshot(transaction.connection, namespaces))
        sensed, traced = self.frames.valid(now), self.traces.valid(now)
        if sensed:
            frames.append(transaction, list(sensed.values()))
        if traced:
            traces.append(transaction, traced.values())
        return [*sensed, *traced]

    def write_uses(self, transaction: Transaction) -> None:
        with self._lock:
            uses, self._uses = self._uses, {}
        if uses:
            usage.note(transaction, uses)

    def unwritten_uses(self) -> set[int]:
        with self._lock:
            return set(self._uses)

    def discard(self, ids: list[str]) -> None:
        self.frames.discard(ids)
        self.traces.discard(ids)
