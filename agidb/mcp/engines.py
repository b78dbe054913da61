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
    """`settings` are further keywords of `agidb.open`. A writer consolidates when idle."""
    return agidb.open(
        scope.path,
        namespace=scope.namespace,
        read_namespaces=scope.read_namespaces,
        user=scope.user,
        readonly=scope.readonly,
        **{"background": not scope.readonly, **settings},
    )


@dataclass(slots=True)
class _Place:
    engine: "agidb.Engine | None" = None
    borrowers: int = 0
    stale: bool = False
    folder: object = None
    """What told its folder from any other when it was opened."""
    opening: threading.Lock = field(default_factory=threading.Lock)


class Engines:
    """Every call blocks. The engine that has been idle longest makes way for a new one."""

    def __init__(self, opener: Opener, most: int = 1) -> None:
        self._opener, self._most = opener, most
        self._places: OrderedDict[Scope, _Place] = OrderedDict()
        self._closing = 0
        self._changed = threading.Condition()
        self._closed = False

    @contextmanager
    def borrowed(self, scope: Scope, *, reading: bool = False) -> Iterator["agidb.Engine"]:
        """It stays open until it is given back. A failure to open is tried again next time.

        One who is only `reading` waits neither for a place nor for another engine to close, since
        either may be waiting for a write lock. So the pool can be over its size for a while.
        """
        place, closers = self._enter(scope, reading)
        try:
            for closer in () if reading else closers:
                closer.join()
            with place.opening:
                if place.engine is None:
                    engine = self._opener(scope)
                    place.folder, place.engine = _identity(scope.path), engine
            yield place.engine
        except (agidb.StoreError, agidb.EncoderError):
            place.stale = True  # the store may have been reindexed under it
            raise
        finally:
            with self._changed:
                place.borrowers -= 1
                self._changed.notify_all()

    def close(self, patience_s: float | None = None) -> bool:
        """Waits for running calls. False if one outlasted the patience, and so is still open."""
        with self._changed:
            self._closed = True
            self._changed.notify_all()
            places = list(self._places.values())
            finished = self._changed.wait_for(
                lambda: not self._closing and not any(one.borrowers for one in places), patience_s
            )
            idle = [place.engine for place in places if not place.borrowers]
        for engine in idle:
            _close(engine)
        return finished

    def _enter(self, scope: Scope, reading: bool) -> tuple[_Place, list[threading.Thread]]:
        """Also returns the threads that are closing engines to make way."""
        closers: list[threading.Thread] = []
        with self._changed:
            while not self._closed:
                place = self._places.get(scope)
                if place and place.engine and place.folder != _identity(scope.path):
                    place.stale = True  # else writes would go to files that have lost their name
                if place and place.stale and (reading or not place.borrowers):
                    closers.append(self._evict(scope))
                    continue
                others = [one for one in self._places if one != scope]
                idle = next((one for one in others if not self._places[one].borrowers), None)
                if idle and len(others) >= self._most:
                    closers.append(self._evict(idle))
                elif not reading and (place.stale if place else len(others) >= self._most):
                    self._changed.wait()
                else:
                    place = self._places.setdefault(scope, _Place())
                    self._places.move_to_end(scope)
                    place.borrowers += 1
                    return place, closers
        raise agidb.StoreError("the server is shutting down; try again when it is back")

    def _evict(self, scope: Scope) -> threading.Thread:
        """The thread closes its engine, once the last borrower has given it back."""
        place = self._places[scope]

        def close_when_idle() -> None:
            try:
                with self._changed:
                    self._changed.wait_for(lambda: not place.borrowers)
                _close(place.engine)
            finally:
                with self._changed:
                    self._closing -= 1
                    self._changed.notify_all()

        closer = threading.Thread(target=close_when_idle, name="agidb-closing", daemon=True)
        closer.start()
        del self._places[scope]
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
    """Its trouble is not that of the caller who happens to need its place."""
    try:
        if engine:
            engine.close()
    except agidb.Error as error:
        _log.warning("a store did not close cleanly: %s", error)
