"""Serving one assistant, which starts this process and ends it by closing its standard input."""

import gc
import logging
import os
import threading
from contextlib import suppress
from functools import partial
from types import ModuleType
from typing import Any, TextIO

from agidb._base.extras import import_extra
from agidb.mcp.access import Access
from agidb.mcp.engines import EnginePool, open_scope
from agidb.mcp.handshake import Handshake

_CLOSE_TIMEOUT_S = 1.5  # clients commonly wait two seconds, and then kill
_WARM_UP_DELAY_S = 0.5  # a client that only wanted the list has gone by then

_log = logging.getLogger("agidb.mcp")
_importing = threading.Lock()


def serve(access: Access, **settings: Any) -> None:
    """Serve until the input ends. `settings` are further keywords of `agidb.open`."""
    engines = EnginePool(partial(open_scope, **settings))
    requests, replies = _private_streams()
    handshake = Handshake(access, partial(print, file=replies, flush=True))

    def warm_up() -> None:
        """Load the SDK, the store and the model while the user is still typing."""
        try:
            _session()
            with engines.borrowed(access.scope):
                pass
        except Exception as error:  # the first call tries again, and tells the model
            if not timer.finished.is_set():
                _log.warning("the store cannot be opened yet: %s", error)

    timer = threading.Timer(_WARM_UP_DELAY_S, warm_up)
    timer.daemon = True
    try:
        for line in requests:
            is_handled = handshake.handled(line)
            if timer.ident is None and (handshake.has_listed or not is_handled):
                timer.start()
            if not is_handled:
                _session().run(engines, access, [*handshake.replay, line], requests, replies)
                break
    except* ConnectionError:
        pass  # the assistant was killed, which is one more way to hang up
    finally:
        timer.cancel()
        if not engines.close(_CLOSE_TIMEOUT_S):
            os._exit(0)  # a download or a long call cannot be stopped, and commits are atomic
        with suppress(OSError):  # a reply that nobody is left to read
            replies.close()


def _session() -> ModuleType:
    with _importing:  # two threads that import one package may each see half of it
        session: ModuleType = import_extra("agidb.mcp.stdio_session", "mcp")
        gc.freeze()  # or a call now and then would wait while the SDK's many objects are searched
    return session


def _private_streams() -> tuple[TextIO, TextIO]:
    """Take over standard input and output, so that what a library prints goes to the log."""
    # The input is never closed, since a thread may still be waiting on it.
    requests = os.fdopen(os.dup(0), encoding="utf-8", errors="replace", closefd=False)
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    with open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        try:
            os.dup2(2, 1)
        except OSError:  # there is no standard error
            os.dup2(nothing.fileno(), 1)
    return requests, replies
