"""The reference of the MCP tools, from the schemas that the server lists."""

import json

from agidb.mcp.access import Right
from agidb.mcp.listing import EVERYDAY, INSTRUCTIONS
from agidb.mcp.tool import Schema, Tool
from agidb.mcp.tools import TOOLS
from tools.reference.page import Page, escaped

INTRODUCTION = """\
Every tool, in the words that a model is given. [The MCP server](../mcp.md) explains how to run it
and how replies read. To save tokens, the schemas describe only what a name leaves unclear. Most
arguments and results mean what they do in [the Python call](python.md) of the same name."""

FLAGS = {Right.ERASE: "--allow-erase", Right.PATHS: "--allow-paths", Right.PROJECT: "--project"}
BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "maxItems": "at most {} entries",
    "maxLength": "at most {} characters",
    "default": "default `{}`",
}


def build() -> Page:
    page = Page("MCP reference", INTRODUCTION)
    page.add("## Instructions", "The server gives these to the model when it connects.")
    page.add("\n>\n".join(f"> {line}" for line in INSTRUCTIONS.splitlines()))
    page.add("## Everyday tools", "These are listed by default.")
    for name in EVERYDAY:
        _tool(page, TOOLS[name])
    page.add("## Other tools", "`--all-tools` lists these too, and a program may call them anyway.")
    for name in sorted(TOOLS.keys() - EVERYDAY.keys()):
        _tool(page, TOOLS[name])
    return page


def _tool(page: Page, tool: Tool) -> None:
    definition = tool.definition
    page.add(
        f"### `{tool.name}`",
        escaped(page.described(f"the tool {tool.name}", definition["description"])),
        _behaviour(tool),
    )
    schema = definition["inputSchema"]
    listed = EVERYDAY.get(tool.name, schema["properties"])
    fields = {name: _field(name, schema) for name in schema["properties"]}
    page.add_list((one for name, one in fields.items() if name in listed), "**Arguments**")
    page.add_list(
        (one for name, one in fields.items() if name not in listed),
        "**Arguments that only `--all-tools` lists**",
    )
    result = definition["outputSchema"]
    page.add_list(
        (_field(name, result) for name in result["properties"] if name != "summary"),
        "**Result**, beside its `summary`",
    )


def _behaviour(tool: Tool) -> str:
    sentences = ["It only reads." if tool.read_only else "It writes."]
    sentences += ["It is destructive."] * tool.destructive
    sentences += ["It is safe to repeat."] * (tool.idempotent and not tool.read_only)
    sentences += [f"It needs `{flag}`." for right, flag in FLAGS.items() if right in tool.needs]
    return " ".join(sentences)


def _field(name: str, parent: Schema) -> str:
    schema = parent["properties"][name]
    details = [_type(schema), *["required"] * (name in parent.get("required", ()))]
    details += [
        words.format(json.dumps(schema[key])) for key, words in BOUNDS.items() if key in schema
    ]
    description = escaped(schema.get("description", ""))
    return f"`{name}` ({'; '.join(details)}){': ' * bool(description)}{description}"


def _type(schema: Schema) -> str:
    if "enum" in schema:
        return " or ".join(f"`{json.dumps(one)}`" for one in schema["enum"])
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if schema.get("items"):
        return f"array of {_type(schema['items'])}"
    if schema.get("properties"):
        return f"object with {', '.join(f'`{name}`' for name in schema['properties'])}"
    return schema.get("type", "any")
