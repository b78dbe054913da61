"""Keeping a hook out of the assistant's way: a time limit, and work that goes on without it."""

import atexit
import gc
import json
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from agidb.integrations.hooks import failures
from agidb.integrations.hooks.events import Event

# -P keeps the working folder, which is somebody's project, off the import path.
THIS_PROGRAM = (sys.executable, "-P", "-m", "agidb")


@contextmanager
def time_limit(hook: str, seconds: float) -> Iterator[None]:
    """Exit with status 0 when time is up, since a wait on a lock or pipe cannot be interrupted."""

    def give_up() -> None:
        cause = f"it gave up after {seconds:g} s; the store may be locked, or the machine busy"
        with suppress(OSError):
            os.write(2, f"error: {failures.note_failure(hook, cause)}\n".encode())
        os._exit(0)

    timer = threading.Timer(seconds, give_up)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def speed_up_process() -> None:
    """Cut the time spent on imports and exit, in a process that the assistant waits for."""
    os.environ["HF_HUB_OFFLINE"] = "1"  # a missing model is an error here, and not a download
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    atexit.register(os._exit, 0)  # after later handlers, and in place of freeing every module


def run_detached(arguments: Sequence[str], event: Event) -> None:
    """Run agidb in a process that outlives this one. The event goes by pipe, never by disk."""
    import subprocess

    apart = 0
    if sys.platform == "win32":
        apart = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    worker = subprocess.Popen(
        [*THIS_PROGRAM, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,  # the assistant waits for whoever holds its pipes
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=apart,
    )
    assert worker.stdin is not None
    # It need not read a commit's event, and Windows reports a closed pipe as EINVAL.
    with suppress(OSError if sys.platform == "win32" else BrokenPipeError), worker.stdin:
        worker.stdin.write(json.dumps(event.fields).encode())
