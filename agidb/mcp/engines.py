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
        self._changed = threading.Condition()
        self._closed = False

    @contextmanager
    def borrowed(self, scope: Scope) -> Iterator["agidb.Engine"]:
        """It stays open until it is given back. A failure to open is tried again next time."""
        place, evicted = self._enter(scope)
        try:
            with place.opening:
                _close(evicted)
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
                lambda: not any(place.borrowers for place in places), patience_s
            )
            idle = [place.engine for place in places if not place.borrowers]
        for engine in idle:
            _close(engine)
        return finished

    def _enter(self, scope: Scope) -> tuple[_Place, "agidb.Engine | None"]:
        with self._changed:
            while not self._closed:
                place, evicted = self._places.get(scope), None
                if place and place.engine and place.folder != _identity(scope.path):
                    place.stale = True  # else writes would go to files that have lost their name
                if place.stale if place else len(self._places) >= self._most:
                    candidates = [scope] if place else self._places
                    idle = next(
                        (one for one in candidates if not self._places[one].borrowers), None
                    )
                    if idle is None:
                        self._changed.wait()
                        continue
                    evicted = self._places.pop(idle).engine
                place = self._places.setdefault(scope, _Place())
                self._places.move_to_end(scope)
                place.borrowers += 1
                return place, evicted
        raise agidb.StoreError("the server is shutting down; try again when it is back")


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
