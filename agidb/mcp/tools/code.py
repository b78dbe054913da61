"""Questions about the repository that the server runs in."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

import agidb
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import Entry, Reply, counted
from agidb.mcp.tool import about, tool

if TYPE_CHECKING:
    from agidb.types import code

Name = Annotated[str, about("Such as levy, shop.tax.levy, shop/tax.py or shop/tax.py:12")]

_LOCAL = Right.READ | Right.PROJECT
_BY_NAME = " In by_name only the name matches: check those."


class PlaceEntry(Entry):
    symbol: str
    place: str
    kind: str | None


class IndexReply(Reply):
    root: str
    skipped: list[str]
    syntax_errors: list[str]


class StructureReply(Reply):
    files: list[str]
    symbols: list[PlaceEntry]


class CallersReply(Reply):
    symbol: str
    dangling: list[PlaceEntry]
    callers: list[PlaceEntry]
    dispatched: list[PlaceEntry]
    imports: list[str]
    by_name: list[PlaceEntry]


class DependenciesReply(Reply):
    symbol: str
    dangling: list[PlaceEntry]
    uses: list[PlaceEntry]
    external: list[str]


class ImpactReply(Reply):
    symbol: str
    dangling: list[PlaceEntry]
    affected: list[PlaceEntry]
    tests: list[str]
    episodes: list[entries.Episode]
    beliefs: list[entries.Belief]
    by_name: list[PlaceEntry]


@tool(_LOCAL)
def code_index(db: "agidb.Engine") -> IndexReply:
    """Say how much of the project's code is indexed. The other code tools refresh it unasked."""
    report = db.code.index()
    return IndexReply(
        summary=f"{counted(report.files, 'file')}, {report.symbols} symbols.",
        root=str(report.root),
        skipped=[f"{one.path}: {one.reason}" for one in report.skipped],
        syntax_errors=list(report.syntax_errors),
    )


@tool(_LOCAL)
def code_structure(db: "agidb.Engine", name: str | None = None) -> StructureReply:
    """List the symbols of a class or a file, or the files of a folder or of the project."""
    found = db.code.structure(name)
    is_one = len(found.files) == 1
    symbols = [one for file in found.files for one in file.symbols] if is_one else []
    return StructureReply(
        summary=f"{counted(len(found.files) + found.more_files, 'file')}.",
        files=[_file(file, not is_one) for file in found.files],
        symbols=[
            PlaceEntry(symbol=one.signature or one.name, place=_place(one), kind=None)
            for one in symbols
        ],
    )


@tool(_LOCAL)
def code_callers(db: "agidb.Engine", name: Name) -> CallersReply:
    """Find the uses of a function, method or class, through imports and aliases, unlike grep."""
    found = db.code.callers(name)
    notes = " Those dispatched may reach it through a base type." * bool(found.dispatched)
    notes += _BY_NAME * bool(found.by_name)
    is_gone = found.symbol.kind == "missing"
    count = "It is not defined" if is_gone else counted(len(found.callers), "use")
    return CallersReply(
        summary=f"{count}.{_warning(found.dangling)}{notes}",
        symbol=_titled(found.symbol),
        dangling=_dangling(found.dangling),
        callers=_users(found.callers),
        dispatched=_users(found.dispatched),
        imports=[f"{use.user.path}:{use.line}" for use in found.imports],
        by_name=_users(found.by_name),
    )


@tool(_LOCAL)
def code_dependencies(db: "agidb.Engine", name: Name) -> DependenciesReply:
    """List what a symbol or a file uses."""
    found = db.code.dependencies(name)
    return DependenciesReply(
        summary=f"{counted(len(found.uses), 'dependency', 'dependencies')} in the project."
        + _warning(found.dangling),
        symbol=_titled(found.symbol),
        dangling=_dangling(found.dangling),
        uses=[
            PlaceEntry(symbol=use.used.full_name, place=_place(use.used), kind=use.kind)
            for use in found.uses
        ],
        external=list(found.external),
    )


@tool(_LOCAL)
def code_impact(
    db: "agidb.Engine", name: Name, depth: Annotated[int, Field(ge=1, le=100)] = 4
) -> ImpactReply:
    """Before changing code: what may break, the tests to run, and past decisions and fixes."""
    found = db.code.impact(name, depth=depth)
    more = " There are more, further away." * found.truncated
    return ImpactReply(
        summary=f"{counted(len(found.affected), 'symbol')} affected, nearest first.{more}"
        + _warning(found.dangling)
        + _BY_NAME * bool(found.by_name),
        symbol=_titled(found.symbol),
        dangling=_dangling(found.dangling),
        affected=[
            {**_user(one.through), "kind": f"{one.through.kind}: {one.through.used.name}"}
            for one in found.affected
        ],
        tests=list(found.tests),
        episodes=[*map(entries.episode, found.episodes)],
        beliefs=[*map(entries.belief, found.beliefs)],
        by_name=_users(found.by_name),
    )


def _file(file: "code.FileStructure", with_names: bool) -> str:
    end, names = 0, []
    for one in file.symbols if with_names else ():
        if one.line > end and one.kind != "variable" and not one.name.startswith("_"):
            end = one.end_line
            names.append(one.name)
    return f"{file.path}: {', '.join(names)}" if names else file.path


def _warning(dangling: Sequence["code.Use"]) -> str:
    count = counted(len(dangling), "dangling use")
    return f" {count}: the module has no such name." * bool(dangling)


def _dangling(uses: Iterable["code.Use"]) -> list[PlaceEntry]:
    return [{**_user(use), "kind": f"{use.kind}: {use.used.full_name}"} for use in uses]


def _users(uses: Iterable["code.Use"]) -> list[PlaceEntry]:
    return [*map(_user, uses)]


def _user(use: "code.Use") -> PlaceEntry:
    kind = None if use.kind == "call" else use.kind
    return PlaceEntry(symbol=use.user.full_name, place=f"{use.user.path}:{use.line}", kind=kind)


def _titled(symbol: "code.Symbol") -> str:
    return f"{symbol.full_name} ({_place(symbol)})"


def _place(symbol: "code.Symbol") -> str:
    return symbol.path if symbol.kind == "missing" else f"{symbol.path}:{symbol.line}"
