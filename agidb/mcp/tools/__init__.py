"""Every tool, in the order in which a model is shown them.

Each is a function under `@tool` in one of these modules. One that touches the file system needs
`Right.PROJECT` or `Right.PATHS`, and so is never offered over HTTP.
"""

from agidb.mcp.tool import Tool
from agidb.mcp.tools import (
    beliefs,
    code,
    consolidate,
    goals,
    observe,
    procedures,
    recall,
    sessions,
    unlearn,
)

_MODULES = (observe, recall, sessions, goals, beliefs, procedures, consolidate, unlearn, code)

TOOLS = {
    member.name: member
    for module in _MODULES
    for member in vars(module).values()
    if isinstance(member, Tool)
}
