"""Serving one assistant, which starts this process and ends it by closing its standard input."""

import logging
import os
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import Any

import anyio
from mcp import types
from mcp.server.stdio import stdio_server

from agidb.mcp.access import Access
from agidb.mcp.engines import EnginePool, open_scope
from agidb.mcp.server import build_server

_ANSWER_TIMEOUT_S = 5.0
_CLOSE_TIMEOUT_S = 1.5  # clients commonly wait two seconds, and then kill

_log = logging.getLogger("agidb.mcp")


def serve(access: Access, **settings: Any) -> None:
    """Serve until the input ends. `settings` are further keywords of `agidb.open`."""
    engines = EnginePool(partial(open_scope, **settings))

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
        async with stdio_server() as wire, _answered_before_the_end(*wire) as streams:
            await server.run(*streams, server.create_initialization_options())

    try:
        anyio.run(run)
    except* ConnectionError:
        pass  # the assistant was killed, which is one more way to hang up
    finally:
        if not engines.close(_CLOSE_TIMEOUT_S):
            os._exit(0)  # a download or a long call cannot be stopped, and commits are atomic


@asynccontextmanager
async def _answered_before_the_end(requests: Any, responses: Any) -> AsyncIterator[tuple[Any, Any]]:
    """Hold back the end of the input, at which the SDK would drop the calls that it has read."""
    to_server, incoming = anyio.create_memory_object_stream[Any]()
    outgoing, from_server = anyio.create_memory_object_stream[Any]()
    unanswered: set[object] = set()

    async def relay_requests() -> None:
        async with requests, to_server:
            async for one in requests:
                match getattr(one, "message", None):
                    case types.JSONRPCRequest(id=id):
                        unanswered.add(id)
                    case types.JSONRPCNotification(params={"requestId": str(id) | int(id)}):
                        unanswered.discard(id)  # cancelled
                await to_server.send(one)
            with anyio.move_on_after(_ANSWER_TIMEOUT_S):
                while unanswered:
                    await anyio.sleep(0.01)

    async def relay_responses() -> None:
        async with responses, from_server:
            async for one in from_server:
                await responses.send(one)
                unanswered.discard(getattr(one.message, "id", None))

    async with anyio.create_task_group() as relays:
        relays.start_soon(relay_requests)
        relays.start_soon(relay_responses)
        yield incoming, outgoing
