"""Consolidating on a thread of its own, whenever the engine has been left alone."""

import numbers
import os
import threading
from collections.abc import Callable

from agidb._base.warn import warn
from agidb._context import Context
from agidb._store.tables import events
from agidb.errors import InputError, UpkeepWarning

EVERY_S = 300.0

_QUIET_SHARE = 1 / 30  # of the interval: ten seconds of five minutes


Run = Callable[[bool, threading.Event], object]
"""Consolidates, given `dry_run` and an event that stops it."""


class StoppedError(Exception):
    """The engine is closing. What was written stands, and the next consolidation goes on."""


def checked_interval(every: object, readonly: bool) -> float | None:
    if every and readonly:
        raise InputError("a read-only engine cannot consolidate; leave out background or readonly")
    if every is None or isinstance(every, bool):
        return EVERY_S if every else None
    if not isinstance(every, numbers.Real) or not 0 < float(every) <= threading.TIMEOUT_MAX:
        raise InputError(
            f"background must be True, False or a number of seconds, not {every!r:.60}"
        )
    return float(every)


class Background:
    def __init__(self, context: Context, run: Run, every_s: float) -> None:
        self._context, self._run, self._every_s = context, run, every_s
        self._stop, self._process = threading.Event(), os.getpid()
        self._thread = threading.Thread(target=self._loop, name="agidb-consolidation", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Stop the thread, waiting only for the slice that is being written."""
        if self._process == os.getpid() and threading.current_thread() is not self._thread:
            self._stop.set()
            self._thread.join()

    def _loop(self) -> None:
        while not self._stop.is_set():  # at the first lull too, since an engine may not live long
            try:
                self._await_quiet()
                self._run(False, self._stop)
            except StoppedError:
                return
            except Exception as error:  # a full disk may be gone by the next turn
                message = f"consolidation failed, and will be tried again: {error}"
                warn(message, UpkeepWarning)
            self._stop.wait(self._every_s)

    def _await_quiet(self) -> None:
        before = None
        while before != (before := self._activity()):
            if self._stop.wait(self._every_s * _QUIET_SHARE):
                raise StoppedError

    def _activity(self) -> tuple[int, int]:
        """Return counters of this engine's recalls and frames, and of anybody's writes."""
        with self._context.read_own() as snapshot:
            return self._context.deferred.activity, events.latest(snapshot)
