"""Serving one assistant, which starts this process and ends it by closing its standard input."""

import logging
import os
import threading
from functools import cache, partial
from typing import Any

import anyio
from mcp.server.stdio import stdio_server

from agidb.mcp.access import Access
from agidb.mcp.engines import Engines, open_scope
from agidb.mcp.server import build_server

_CLOSING_PATIENCE_S = 1.5  # clients commonly wait two seconds, and then kill

_log = logging.getLogger("agidb.mcp")


def serve(access: Access, **settings: Any) -> None:
    """Until the input ends. `settings` are further keywords of `agidb.open`."""
    engines = Engines(partial(open_scope, **settings))

    def open_early() -> None:
        try:
            with engines.borrowed(access.scope):
                pass
        except Exception as error:  # the first call tries again, and tells the model
            _log.warning("the store cannot be opened yet: %s", error)

    async def run() -> None:
        # The model loads once the handshake is over, while the user is still typing.
        warm_up = cache(threading.Thread(target=open_early, daemon=True).start)
        server = build_server(engines, lambda _: access, on_listing=warm_up)
        async with stdio_server() as (requests, responses):
            await server.run(requests, responses, server.create_initialization_options())

    try:
        anyio.run(run)
    finally:
        if not engines.close(_CLOSING_PATIENCE_S):
            os._exit(0)  # a download or a long call cannot be stopped, and commits are atomic
