"""The SDK's part of a connection over standard input and output, from the first tool call on."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Any, TextIO, cast

import anyio
from mcp import types
from mcp.server.stdio import stdio_server

from agidb.mcp.access import Access
from agidb.mcp.engines import EnginePool
from agidb.mcp.handshake import REPLAYED_ID
from agidb.mcp.server import build_server

_ANSWER_TIMEOUT_S = 5.0


def run(
    engines: EnginePool, access: Access, read: Iterable[str], requests: TextIO, replies: TextIO
) -> None:
    """Serve the lines that have been `read`, and then the rest of the input."""

    async def lines() -> AsyncIterator[str]:
        for line in read:
            yield line
        async for line in anyio.wrap_file(requests):
            yield line

    async def serve() -> None:
        server = build_server(engines, lambda _: access)
        async with (
            stdio_server(cast(Any, lines()), anyio.wrap_file(replies)) as wire,
            _answered_before_the_end(*wire) as streams,
        ):
            await server.run(*streams, server.create_initialization_options())

    anyio.run(serve)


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
                if (id := getattr(one.message, "id", None)) != REPLAYED_ID:
                    await responses.send(one)
                unanswered.discard(id)

    async with anyio.create_task_group() as relays:
        relays.start_soon(relay_requests)
        relays.start_soon(relay_responses)
        yield incoming, outgoing
