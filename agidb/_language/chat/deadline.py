"""Bounding the whole time of a call."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from agidb.errors import InputError

T = TypeVar("T")


def check_timeout(seconds: float) -> None:
    """Refuse a timeout that could never be met or waited for."""
    if not isinstance(seconds, int | float) or not 0 < seconds <= 86_400:
        raise InputError(f"timeout is {seconds!r}; give seconds, above 0 and at most a day")


def answer_within(seconds: float, ask: Callable[[], T]) -> T:
    """Return `ask()`, or raise `TimeoutError` and leave it to finish unheard.

    Socket timeouts bound each read, not their sum, and do not bound a DNS look-up at all.
    The thread is a daemon so that a call that hangs cannot keep the process from exiting.
    """
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(ask())
        except BaseException as error:
            answer.set_exception(error)

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(run,), name="agidb-llm", daemon=True).start()
    return answer.result(seconds)
