"""The callback by which long work says how far it is."""

from collections.abc import Callable

from agidb.errors import InputError

Progress = Callable[[int, int], None]
"""It is told the count done and the total."""


def checked_progress(progress: Progress | None) -> Progress:
    if progress is not None and not callable(progress):
        raise InputError("progress must be a function that takes the count done and the total")
    return progress or (lambda done, total: None)
