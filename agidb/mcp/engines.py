"""A bounded pool of open engines, one for each scope in use."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import agidb
from agidb.mcp.access import Scope

Opener = Callable[[Scope], "agidb.Engine"]

_log = logging.getLogger("agidb.mcp")


def open_scope(scope: Scope, **settings: Any) -> "agidb.Engine":
    """Open an engine, with further keywords of `agidb.open`. A writer consolidates when idle."""
    return agidb.open(
        scope.path,
        namespace=scope.namespace,
        read_namespaces=scope.read_namespaces,
        user=scope.user,
        readonly=scope.readonly,
        **{"background": not scope.readonly, **settings},
    )


@dataclass(slots=True)
class _Entry:
    engine: "agidb.Engine | None" = None
    borrowers: int = 0
    stale: bool = False
    folder: object = None
    """The folder's device and inode when the engine was opened."""
    opening: threading.Lock = field(default_factory=threading.Lock)


class EnginePool:
    """Lends open engines, closing the longest idle to make room. Every call blocks."""

    def __init__(self, opener: Opener, max_size: int = 1) -> None:
        self._opener, self._max_size = opener, max_size
        self._entries: OrderedDict[Scope, _Entry] = OrderedDict()
        self._closing = 0
        self._changed = threading.Condition()
        self._closed = False

    @contextmanager
    def borrowed(self, scope: Scope, *, reading: bool = False) -> Iterator["agidb.Engine"]:
        """Lend the scope's engine, which stays open meanwhile. A failed open is retried next time.

        A caller that is only `reading` waits neither for room nor for another engine to close, as
        either may be waiting for a write lock. So the pool can be over its size for a while.
        """
        entry, closers = self._enter(scope, reading)
        try:
            for closer in () if reading else closers:
                closer.join()
            with entry.opening:
                if entry.engine is None:
                    engine = self._opener(scope)
                    entry.folder, entry.engine = _identity(scope.path), engine
            yield entry.engine
        except (agidb.StoreError, agidb.EncoderError):
            entry.stale = True  # the store may have been reindexed under it
            raise
        finally:
            with self._changed:
                entry.borrowers -= 1
                self._changed.notify_all()

    def close(self, timeout_s: float | None = None) -> bool:
        """Close the engines once their calls end. Return False if one outlasted the timeout."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            entries = list(self._entries.values())
            finished = self._changed.wait_for(
                lambda: not self._closing and not any(one.borrowers for one in entries), timeout_s
            )
            idle = [entry.engine for entry in entries if not entry.borrowers]
        for engine in idle:
            _close(engine)
        return finished

    def _enter(self, scope: Scope, reading: bool) -> tuple[_Entry, list[threading.Thread]]:
        """Reserve the scope's entry. Return it, and the threads closing engines to make room."""
        closers: list[threading.Thread] = []
        with self._changed:
            while not self._closed:
                entry = self._entries.get(scope)
                if entry and entry.engine and entry.folder != _identity(scope.path):
                    entry.stale = True  # else writes would go to files that have lost their name
                if entry and entry.stale and (reading or not entry.borrowers):
                    closers.append(self._evict(scope))
                    continue
                others = [one for one in self._entries if one != scope]
                idle = next((one for one in others if not self._entries[one].borrowers), None)
                if idle and len(others) >= self._max_size:
                    closers.append(self._evict(idle))
                elif not reading and (entry.stale if entry else len(others) >= self._max_size):
                    self._changed.wait()
                else:
                    entry = self._entries.setdefault(scope, _Entry())
                    self._entries.move_to_end(scope)
                    entry.borrowers += 1
                    return entry, closers
        raise agidb.StoreError("the server is shutting down; try again when it is back")

    def _evict(self, scope: Scope) -> threading.Thread:
        """Remove an entry, and start a thread that closes its engine after the last borrower."""
        entry = self._entries[scope]

        def close_when_idle() -> None:
            try:
                with self._changed:
                    self._changed.wait_for(lambda: not entry.borrowers)
                _close(entry.engine)
            finally:
                with self._changed:
                    self._closing -= 1
                    self._changed.notify_all()

        closer = threading.Thread(target=close_when_idle, name="agidb-closing", daemon=True)
        closer.start()
        del self._entries[scope]
        self._closing += 1
        self._changed.notify_all()
        return closer


def _identity(folder: Path) -> object:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _close(engine: "agidb.Engine | None") -> None:
    """Close an engine, and only log a failure: it is not the fault of whoever needs the room."""
    try:
        if engine:
            engine.close()
    except agidb.Error as error:
        _log.warning("a store did not close cleanly: %s", error)
