"""Examining many files on several cores.

Parsing holds the GIL, so the helpers are processes. They are plain children, because
multiprocessing would fork an open store or else import the caller's script again.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from agidb._code.file_rows import Examined, Task, examined
from agidb._encode.runtime import cores

BYTES_A_HELPER = 600_000  # about twice what is parsed while one starts

_MAX_HELPERS, _SHARE = 7, 8
# Isolated, so that no module is loaded from the repository that is being read.
_START = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer);"
    "from agidb._code.workers import serve; serve()"
)


def examined_all(root: Path, tasks: list[Task], size: int) -> Generator[Examined, None, None]:
    """Yield each file's rows, in no order. This process works too, and covers for failures."""
    waiting: deque[Task] = deque(tasks)
    done: deque[Examined] = deque()
    is_python = bool(sys.executable) and not getattr(sys, "frozen", False)
    helpers = min(cores() - 1, size // BYTES_A_HELPER, _MAX_HELPERS) * is_python
    with ThreadPoolExecutor(max(helpers, 1)) as pool:
        try:
            feeders = [pool.submit(_feed, root, waiting, done) for _ in range(helpers)]
            while taken := _take(waiting, 1):
                yield examined(root, taken[0])
                while done:
                    yield done.popleft()
            left = [task for feeder in feeders for task in feeder.result()]
        finally:
            waiting.clear()
    yield from done
    yield from (examined(root, task) for task in left)


def serve() -> None:
    pickle.dump([], sys.stdout.buffer)  # ready
    with suppress(EOFError):
        while True:
            sys.stdout.buffer.flush()
            root, share = pickle.load(sys.stdin.buffer)
            pickle.dump([examined(root, task) for task in share], sys.stdout.buffer)


def _feed(root: Path, waiting: deque[Task], done: deque[Examined]) -> list[Task]:
    """Feed tasks to a helper process, and return those that it took and did not finish."""
    share: list[Task] = []
    command, pipe = [sys.executable, "-I", "-c", _START], subprocess.PIPE
    with (
        suppress(OSError, EOFError, pickle.PickleError),
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as helper,
    ):
        assert helper.stdin is not None
        assert helper.stdout is not None
        message: object = [path for path in sys.path if os.path.isabs(path)]
        while True:
            pickle.dump(message, helper.stdin)
            helper.stdin.flush()
            done.extend(pickle.load(helper.stdout))
            if not (share := _take(waiting, _SHARE)):
                break
            message = (root, share)
    return share


def _take(waiting: deque[Task], count: int) -> list[Task]:
    taken: list[Task] = []
    with suppress(IndexError):
        while len(taken) < count:
            taken.append(waiting.popleft())
    return taken
