"""Letting one process at a time consolidate a store."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from agidb._store.connections import explained

_LOCK = "consolidation.lock"
_POLL_S = 0.05


@contextmanager
def consolidating(folder: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    """The operating system holds the lock, so it goes with a process that is killed."""
    import filelock  # slow to import

    lock = filelock.FileLock(folder / _LOCK, mode=0o600)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=_POLL_S)
        except filelock.Timeout:
            while_waiting()
        except OSError as error:
            raise explained(error, folder) from error
    try:
        yield
    finally:
        lock.release()
