"""All that a program may rely on, a promise to a line. Run it to freeze what is new."""

import dataclasses
import enum
import importlib
import inspect
import pkgutil
import tempfile
from pathlib import Path

import click
from mcp import Client
from mcp_clients import blocking

import agidb
from agidb.cli import main
from agidb.cli.program import CALLS
from agidb.mcp.access import Access, Right, Scope
from agidb.mcp.engines import EnginePool, open_scope
from agidb.mcp.server import build_server

FROZEN = Path(__file__).parents[1] / "frozen"

ADAPTERS = ("langgraph", "mem0", "openai_agents")
SHOWN_IN_THE_MANUAL = (
    "agidb.integrations.hooks",
    "agidb.integrations.project.namespace_of",
    "agidb.mcp.http.team_app",
    *(f"agidb.mcp.tokens.Tokens.{name}" for name in ("__init__", "create", "all", "revoke")),
    "agidb.mcp.tokens.BearerToken",
)
"""The public names of modules that are otherwise private."""
PLAIN = (type(None), bool, int, float, str, tuple, type(...))


def python():
    yield from _module(agidb)
    for name in ADAPTERS:
        yield from _module(importlib.import_module(f"agidb.integrations.{name}"))
    for name in SHOWN_IN_THE_MANUAL:
        yield from _value(name.removesuffix(".__init__"), pkgutil.resolve_name(name))
    with tempfile.TemporaryDirectory() as folder, agidb.open(folder, encoder="lexical") as db:
        for name in _public(db):
            if type(group := getattr(db, name)).__module__.startswith("agidb._"):
                yield from _class(f"agidb.Engine.{name}", type(group), constructed=False)


def _module(module):
    for name in module.__all__:
        yield from _value(f"{module.__name__}.{name}", getattr(module, name))


def _value(name, value):
    if inspect.ismodule(value):
        yield from _module(value)
    elif inspect.isclass(value):
        yield from _class(name, value, constructed=not name.endswith(("Engine", "Opening")))
    elif inspect.isfunction(value):
        yield from _call(name, value)
    else:
        yield name


def _class(name, kind, constructed):
    yield name
    ours = [base for base in kind.__mro__ if base.__module__.startswith("agidb")]
    if issubclass(kind, BaseException):
        yield from (f"{name} is a {base.__name__}" for base in kind.__mro__[1:-2])
    elif issubclass(kind, enum.Enum):
        yield from (f"{name}.{member.name} = {member.value!r}" for member in kind)
    elif dataclasses.is_dataclass(kind):
        yield from (
            f"{name}.{one.name}: {'keyword-only field' if one.kw_only else f'field {at}'}"
            for at, one in enumerate(dataclasses.fields(kind))
        )
    elif constructed and "__init__" in vars(kind) and not getattr(kind, "_is_protocol", False):
        yield from _call(name, kind.__init__)
    for member in sorted(
        {member for base in ours for member in _public(base) if member in vars(base)}
    ):
        value = inspect.getattr_static(kind, member)
        if inspect.isfunction(value) or isinstance(value, classmethod | staticmethod):
            yield from _call(f"{name}.{member}", getattr(kind, member))
        elif not inspect.ismemberdescriptor(value) and not isinstance(value, enum.Enum):
            yield f"{name}.{member}"


def _call(name, function):
    yield f"{name}(){', awaited' * inspect.iscoroutinefunction(function)}"
    parameters = [
        one for one in inspect.signature(function).parameters.values() if one.name != "self"
    ]
    for at, one in enumerate(parameters):
        place = f"at {at}" if one.kind is one.POSITIONAL_OR_KEYWORD else one.kind.description
        yield f"{name}({one.name}): {place}"
        if one.default is not one.empty:
            default = one.default if isinstance(one.default, PLAIN) else "a default"
            yield f"{name}({one.name}) = {default!r}"


def _public(thing):
    return [name for name in dir(thing) if not name.startswith("_")]


def cli(command=main, name="agidb"):
    yield name
    for at, one in enumerate(one for one in command.params if isinstance(one, click.Argument)):
        yield f"{name} {one.name.upper()}: at {at}"
        yield from [f"{name} {one.name.upper()}: optional"] * (not one.required)
    for one in (one for one in command.params if isinstance(one, click.Option)):
        for flag in (*one.opts, *one.secondary_opts):
            yield f"{name} {flag}: takes {0 if one.is_flag else one.nargs}"
            yield from [f"{name} {flag}: repeatable"] * one.multiple
            yield from (f"{name} {flag} {choice}" for choice in getattr(one.type, "choices", ()))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for word in [*command.list_commands(context), *(CALLS if command is main else ())]:
            yield from cli(command.get_command(context, word), f"{name} {word}")


def mcp():
    with tempfile.TemporaryDirectory() as folder:
        access = Access(Scope(Path(folder)), ~Right(0))
        with blocking(Client(build_server(EnginePool(open_scope), lambda _: access))) as model:
            tools = model.tools()
    for name, tool in tools.items():
        yield name
        yield from _schema(f"{name} takes", tool.input_schema, lenient=True)
        yield from _schema(f"{name} gives", tool.output_schema, lenient=False)


def _schema(name, schema, lenient):
    """An argument is promised to stay optional, and a result to stay present."""
    types = schema.get("type", [])
    yield from (f"{name}: {one}" for one in ([types] if isinstance(types, str) else types))
    yield from (f"{name}: {one!r}" for one in schema.get("enum", ()))
    for one in schema.get("anyOf", ()):
        yield from _schema(name, one, lenient)
    if isinstance(items := schema.get("items"), dict):
        yield from _schema(f"{name}[]", items, lenient)
    for key, one in schema.get("properties", {}).items():
        if (key in schema.get("required", ())) != lenient:
            yield f"{name} .{key}: {'optional' if lenient else 'always'}"
        yield from _schema(f"{name} .{key}", one, lenient)


SURFACES = {"python": python, "cli": cli, "mcp": mcp}


def frozen(name):
    file = FROZEN / f"{name}.txt"
    return set(file.read_text("utf-8").splitlines()) if file.exists() else set()


if __name__ == "__main__":
    for name, surface in SURFACES.items():
        lines = sorted(frozen(name).union(surface()))
        (FROZEN / f"{name}.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")
