"""The MCP server that both transports share: it lists tools, and checks and runs each call.

A transport says who is calling. Here their rights choose the tools, and their scope the engine.
A tool sees that engine and its checked arguments, and nothing else.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import anyio
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

import agidb
from agidb._base.masking import tallied
from agidb.mcp.access import Access
from agidb.mcp.engines import EnginePool
from agidb.mcp.listing import INSTRUCTIONS, definitions, offered
from agidb.mcp.replies import as_text, counted, fit_to_budget
from agidb.mcp.tool import Tool, nearest
from agidb.mcp.tools import TOOLS
from agidb.types.prompt import quoted

Request = ServerRequestContext[Any, Any]

# Of each store's reads, and of its writes: a slow store holds up no other, and no write a read.
_CALLS_AT_ONCE = 8
_MAX_ERROR_CHARACTERS = 600
_ONLY_OWN = " Records of a namespace that you only read cannot be changed."

_log = logging.getLogger("agidb.mcp")


def build_server(engines: EnginePool, access_of: Callable[[Request], Access]) -> Server[Any]:
    """Build the server. Only a tool call touches a store, and that on a worker thread."""
    limiters: dict[tuple[Path, bool], anyio.CapacityLimiter] = defaultdict(
        lambda: anyio.CapacityLimiter(_CALLS_AT_ONCE)
    )

    async def list_tools(request: Request, _: object) -> types.ListToolsResult:
        listed = definitions(access_of(request))
        return types.ListToolsResult(tools=[*map(types.Tool.model_validate, listed)])

    async def call_tool(
        request: Request, call: types.CallToolRequestParams
    ) -> types.CallToolResult:
        access = access_of(request)
        return await anyio.to_thread.run_sync(
            answer,
            *(engines, access, call.name, call.arguments or {}),
            abandon_on_cancel=True,
            limiter=limiters[access.scope.path, call.name in TOOLS and TOOLS[call.name].read_only],
        )

    server = Server(
        "agidb",
        version=agidb.__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        get_tool_input_schema=lambda name: None,  # no argument travels in a header
    )
    server.middleware.clear()  # the SDK's default traces every request
    return server


def answer(
    engines: EnginePool, access: Access, name: str, arguments: Mapping[str, Any]
) -> types.CallToolResult:
    """Run a tool call. A failure is returned as a result too, so that the model reads it."""
    try:
        tool = _permitted(access, name)
        keywords, budget = tool.checked(arguments, access.attribution)
        with engines.borrowed(access.scope, reading=tool.read_only) as db:
            if not access.is_current():
                raise agidb.InputError(
                    "the token expired or was revoked while this call waited; ask for a new one"
                )
            with tallied() as masked:
                whole = tool.run(db, **keywords)
            if masked.count:
                whole["summary"] += (
                    f" {counted(masked.count, 'credential')} masked, and not stored."
                )
            reply = fit_to_budget(whole, budget)
    except Exception as error:
        text = _error_text(error, access, name)
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
    text = as_text(reply)
    return types.CallToolResult(content=[types.TextContent(text=text)], structured_content=reply)


def _permitted(access: Access, name: str) -> Tool:
    if (tool := TOOLS.get(name)) and tool.needs in access.rights:
        return tool
    if tool:
        raise agidb.InputError(
            f"{name} is not allowed on this connection; only the server's operator can allow it"
        )
    known = offered(access)
    raise agidb.InputError(
        f"there is no tool {quoted(name[:60])}{nearest(name, known)}; use {', '.join(known)}"
    )


def _error_text(error: Exception, access: Access, name: str) -> str:
    """Word an error for the model. A remote caller is not told the server's file names."""
    if isinstance(error, agidb.StoreError | agidb.EncoderError | OSError):
        _log.error("%s failed: %s", name, error)
        cause = "the server's log says why" if access.remote_name else _one_line(error)
        return f"Memory is unavailable: {cause}. Tell the user. The next call will try again."
    if not isinstance(error, agidb.Error):
        _log.error("%s failed", name, exc_info=error)
        return f"{name} hit a bug ({type(error).__name__}); the server's log has the details."
    message = _one_line(error)
    if not isinstance(error, agidb.NotFoundError):
        return f"{message}."
    tool = TOOLS[name]
    if tool.if_missing:  # an error is its cause, a semicolon and its remedy
        message = f"{message.rsplit('; ', 1)[0]}; {tool.if_missing}"
    return f"{message}.{_ONLY_OWN * bool(access.scope.read_namespaces and not tool.read_only)}"


def _one_line(error: Exception) -> str:
    """Put an error on one line. A long one keeps its end too, where the remedy is."""
    message, half = re.sub(r"\s+", " ", str(error)), _MAX_ERROR_CHARACTERS // 2
    short = message if len(message) <= 2 * half else f"{message[:half]}…{message[-half:]}"
    return short.encode(errors="backslashreplace").decode()
