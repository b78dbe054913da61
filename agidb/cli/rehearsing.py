"""Trying a command before a store is made for it, so that refused input leaves none behind."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from agidb.cli.options import store_path


def store_exists() -> bool:
    """Also true of whatever else is in its place, so that opening it says what is wrong."""
    folder = Path(store_path())
    return folder.exists() and (not folder.is_dir() or any(folder.iterdir()))


def check_only(work: Callable[..., object], *arguments: object, **keywords: object) -> None:
    """Run `work` up to its first report of progress, which comes after its checks."""

    def stop(done: int, total: int) -> None:
        raise _AcceptedError

    with suppress(_AcceptedError):
        work(*arguments, **keywords, progress=stop)


class _AcceptedError(Exception):
    """Ends a rehearsal."""
