"""Every tool: each function under `@tool` in any module of this package.

One that touches the file system needs `Right.PROJECT` or `Right.PATHS`, and so is never offered
over HTTP. The handshake waits for these modules, so they import neither the SDK nor the engine,
and annotations that name the engine's types are quoted.

To add a tool, write such a function as `tool.py` describes; it needs no registration. The server
fits its reply to the budget and writes the text. Name it in `listing.EVERYDAY` only if every
conversation should pay for it.
"""

from importlib import import_module
from pkgutil import iter_modules

from agidb.mcp.tool import Tool

TOOLS = {
    member.name: member
    for module in iter_modules(__path__, f"{__name__}.")
    for member in vars(import_module(module.name)).values()
    if isinstance(member, Tool)
}
