"""Finding the uses of names that are gone, as a rename, a move or a deletion leaves them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from agidb._code import symbol_lookup
from agidb._code.gaps import Gaps, Place
from agidb._code.graph import Graph, Key
from agidb._code.outline import NONE, Mention
from agidb._code.uses import user_at
from agidb.errors import InputError, NotFoundError
from agidb.types.code import Symbol, Use, UseKind


class DanglingUse(NamedTuple):
    path: str
    line: int
    place: Place
    user: Key
    kind: UseKind


def at(graph: Graph, path: str, mention: Mention) -> list[DanglingUse]:
    position, line, kind, _ = mention
    place = graph.derived(Gaps).of(path, mention)
    return [DanglingUse(path, line, place, user_at(graph, path, position), kind)] if place else []


def called(graph: Graph, text: str) -> tuple[Use, ...]:
    """Return the dangling uses of a name, written in any of the ways that name a symbol."""
    owner, name = symbol_lookup.split(text)
    found = graph.derived(_named, name) if name else []
    if not owner:
        return records(graph, found)
    meant = None
    with suppress(NotFoundError, InputError):
        if (module := symbol_lookup.find(graph, owner)).at == NONE:
            meant = graph.derived(Gaps).in_module(
                graph.language(module.path).home(module.path), name
            )
    ending = f".{owner}.{name}"
    return records(
        graph,
        (
            one
            for one in found
            if one.place == meant or f".{_symbol(graph, one.place).full_name}".endswith(ending)
        ),
    )


def around(graph: Graph, target: Key) -> tuple[Use, ...]:
    """Return dangling uses that may mean a symbol: of its name, or of any its module lacks."""
    found: list[DanglingUse] = []
    if target.at != NONE:
        definition = graph.definition(target)
        family = graph.language(target.path).family
        same_name = graph.derived(_named, definition.name)
        found += [one for one in same_name if graph.language(one.path).family == family]
        if definition.home != 0:
            return records(graph, found)
    modules = frozenset(graph.language(path).home(path) for path in graph.files_under(target.path))
    return records(graph, found + graph.derived(_into, modules))


def require_known(graph: Graph, text: str) -> Key:
    """Find a symbol. The error also tells of a name that is gone and still in use."""
    try:
        return symbol_lookup.find(graph, text)
    except NotFoundError:
        if not (uses := called(graph, text)):
            raise
    first = uses[0]
    raise NotFoundError(
        f"{first.used.full_name} is not defined, but {first.user.path}:{first.line} still uses it;"
        " `callers` lists every such use"
    )


def records(graph: Graph, found: Iterable[DanglingUse]) -> tuple[Use, ...]:
    """Return uses in the order of paths and lines, with one for each line and name."""
    ranked = sorted(found, key=lambda one: (one[:3], one.kind == "call"))
    return tuple(
        Use(graph.symbol(one.user), _symbol(graph, one.place), one.kind, one.line)
        for one in {one[:3]: one for one in ranked}.values()
    )


def _symbol(graph: Graph, place: Place) -> Symbol:
    full_name = f"{graph.module_name(place.module)}.{place.lost}"
    return Symbol(_name(place), full_name, "missing", place.module or ".", 1, 1)


def _name(place: Place) -> str:
    return place.lost.rpartition(".")[2]


def _named(graph: Graph, name: str) -> list[DanglingUse]:
    """Find the dangling uses of a name, also under the names that it is imported as."""
    found: list[DanglingUse] = []
    names = [name]
    for written in names:  # which grows
        for path in graph.paths_with(written):
            outline = graph.outline(path)
            mentions = outline.mentions.get(written, ())
            loose = [one for mention in mentions for one in at(graph, path, mention)]
            if own := [one for one in loose if _name(one.place) == name]:
                found += own
                names += {alias for _, alias, _ in outline.aliases(written)}.difference(names)
    return found


def _into(graph: Graph, modules: frozenset[str]) -> list[DanglingUse]:
    names = {
        _name(one.place)
        for path in _suspects(graph, modules)
        for mentions in graph.outline(path).mentions.values()
        for mention in mentions
        for one in at(graph, path, mention)
        if one.place.module in modules
    }
    found = (one for name in names for one in graph.derived(_named, name))
    return [one for one in found if one.place.module in modules]


def _suspects(graph: Graph, modules: frozenset[str]) -> Iterator[str]:
    """Yield the modules' files and importers, except those that take only existing names."""
    for path, imports in graph.derived(Graph.all_imports).items():
        language = graph.language(path)
        if language.home(path) in modules:
            yield path
            continue
        for taken in imports:
            module = graph.module(path, taken.source)
            if module is None:
                package = language.split(taken.source)[0]
                is_suspect = bool(package) and graph.module(path, package) in modules
            elif module in modules and taken.name:
                is_suspect = module not in graph.indexed or not any(
                    one.definition != NONE for one in graph.outline(module).bindings(0, taken.name)
                )
            else:
                inner = taken.name and language.submodule(graph.layout, module, taken.name)
                is_suspect = (inner or module) in modules
            if is_suspect:
                yield path
                break
