"""The edges of the graph: where a symbol is used, and what it uses."""

from collections.abc import Iterator
from typing import NamedTuple

from agidb._code import values
from agidb._code.graph import Graph, Key
from agidb._code.outline import IMPORTED, NONE, TYPES, VARIABLES, Import, Mention
from agidb._code.resolver import Resolver
from agidb._code.values import DEFINED, INSTANCE_OF, MISSING, Value, Values
from agidb.types.code import Certainty, Use, UseKind


class Edge(NamedTuple):
    path: str
    line: int
    user: Key
    used: Key
    kind: UseKind
    certainty: Certainty = "resolved"

    def record(self, graph: Graph) -> Use:
        user, used = graph.symbol(self.user), graph.symbol(self.used)
        return Use(user, used, self.kind, self.line, self.certainty)


def edges_to(graph: Graph, target: Key) -> list[Edge]:
    """Return a symbol's uses in the order of paths and lines, with one edge for each line."""
    if target.at == NONE:
        importers = graph.derived(_importers)
        modules = {target.path, *graph.files_under(target.path)}
        found = [edge for module in modules for edge in importers.get(module, ())]
        edges = [edge for edge in found if edge.path not in modules]
    else:
        edges = _Search(graph, target).edges()
    ranked = sorted(edges, key=lambda edge: (edge.certainty == "resolved", edge.kind == "call"))
    return sorted({(edge.path, edge.line, edge.user): edge for edge in ranked}.values())


def overrides_of(graph: Graph, target: Key) -> list[Edge]:
    """Return the methods that take its place in other types."""
    members, definition = graph.derived(Resolver).members, graph.definition(target)
    if definition.kind not in ("method", "property") or not (owners := members.owners(target)):
        return []
    return [
        Edge(key.path, graph.definition(key).line, key, target, "overrides")
        for key in graph.named(definition.name)
        for other in members.owners(key)
        if other not in owners and any(members.conforms(other, owner) for owner in owners)
    ]


def imported_module(graph: Graph, path: str, taken: Import) -> str | None:
    module = graph.module(path, taken.source)
    if module is None or not taken.name:
        return module
    return graph.language(path).submodule(graph.layout, module, taken.name) or module


def user_at(graph: Graph, path: str, position: int) -> Key:
    return Key(path, graph.outline(path).definition_at(position))


def _importers(graph: Graph) -> dict[str, list[Edge]]:
    found: dict[str, list[Edge]] = {}
    for path, imports in graph.all_imports().items():
        for taken in imports:
            if (module := imported_module(graph, path, taken)) not in (None, path):
                edge = Edge(path, taken.line, Key(path), Key(str(module)), "import")
                found.setdefault(edge.used.path, []).append(edge)
    return found


class _Search:
    """A search for uses, in only the files that mention the symbol's name or an alias."""

    def __init__(self, graph: Graph, target: Key) -> None:
        self._graph, self._target = graph, target
        self._resolver = graph.derived(Resolver)
        self._members = self._resolver.members
        self._definition = graph.definition(target)
        self._language = graph.language(target.path)
        self._owners = self._members.owners(target)
        self._value = Value(DEFINED, target)

    def edges(self) -> list[Edge]:
        found = list(self._named())
        if self._definition.name in self._language.constructors:
            found += self._constructions()
        return found

    def _named(self) -> Iterator[Edge]:
        name, path = self._definition.name, self._target.path
        is_private = not self._owners and self._graph.outline(path).is_local(self._definition)
        pending = [(name, one, False) for one in ([path] if is_private else self._paths(name))]
        pending += [(name, path, False)]
        searched = set()
        while pending:
            name, path, calls_only = pending.pop()
            if (name, path) in searched:
                continue
            searched.add((name, path))
            outline = self._graph.outline(path)
            for mention in outline.mentions.get(name, ()):
                if (not calls_only or mention[2] == "call") and (edge := self._edge(path, mention)):
                    yield edge
            pending += self._aliases(path, name)

    def _paths(self, name: str) -> list[str]:
        family = self._language.family
        paths = self._graph.paths_with(name)
        return [path for path in paths if self._graph.language(path).family == family]

    def _aliases(self, path: str, name: str) -> Iterator[tuple[str, str, bool]]:
        """Yield each alias, a file to look for it in, and whether only calls of it are uses."""
        outline = self._graph.outline(path)
        if name == self._language.default_export and path == self._target.path:
            yield from self._whole_module_aliases(path)
        for scope, alias, binding in outline.aliases(name):
            if not self._is_target(self._resolver.evaluate(path, binding.start, binding.value)):
                continue
            kind = outline.scopes[scope].kind
            is_copy = self._definition.kind in VARIABLES and IMPORTED not in binding.value
            calls_only = is_copy or (kind != "module" and IMPORTED not in binding.value)
            if alias == self._language.default_export:
                yield from self._whole_module_aliases(path)
            elif kind in ("function", "block") or name == IMPORTED:
                yield alias, path, calls_only
            else:
                yield from ((alias, one, calls_only) for one in (path, *self._paths(alias)))

    def _whole_module_aliases(self, path: str) -> Iterator[tuple[str, str, bool]]:
        """Yield the aliases of a default export, from the files that import it."""
        for edge in self._graph.derived(_importers).get(path, ()):
            yield self._language.default_export, edge.path, False
            yield IMPORTED, edge.path, False

    def _is_target(self, found: Values) -> bool:
        modules = (value.key.path for value in found if value[:2] == (DEFINED, Key(value.key.path)))
        return self._value in found or any(
            self._value in self._members.default_export(module) for module in modules
        )

    def _edge(self, path: str, mention: Mention) -> Edge | None:
        position, line, kind, expression = mention
        found = self._resolver.evaluate(path, position, expression)
        certainty: Certainty | None = None
        if self._value in found or (kind != "reference" and self._is_target(found)):
            certainty = "resolved"
        elif expression.rpartition(" ")[2] == self._definition.name:
            certainty = self._weak_match(path, position, expression, found)
        if certainty is None:
            return None
        return Edge(path, line, user_at(self._graph, path, position), self._target, kind, certainty)

    def _weak_match(
        self, path: str, position: int, expression: str, found: Values
    ) -> Certainty | None:
        """Return how an unresolved use of the same name may still reach the symbol."""
        if not self._owners or self._definition.kind == "constructor":
            return "name" if MISSING in found else None
        receiver = "|".join(one.rpartition(" ")[0] for one in expression.split("|"))
        if not receiver and self._language.plain_members != "methods":
            return None
        if not receiver and not values.defined(found):
            return None
        receivers = self._resolver.evaluate(path, position, receiver or self._language.receivers[0])
        is_own = receiver in self._language.own_types
        types = [one.key for one in receivers if one.kind == INSTANCE_OF or is_own]
        if any(self._members.conforms(owner, key) for owner in self._owners for key in types):
            return "dispatch"
        return "name" if not found or MISSING in found else None

    def _constructions(self) -> Iterator[Edge]:
        """Yield calls of a constructor's class, or of a subclass that has no constructor."""
        name, heirs = self._definition.name, list(self._owners)
        for heir in heirs:  # which grows
            for edge in self._graph.derived(edges_to, heir):
                if edge.kind == "call" and edge.certainty == "resolved":
                    yield edge._replace(used=self._target)
                elif edge.kind == "inherits":
                    yield from self._from_subclass(edge.user, name, heirs)
            for own_type in self._language.own_types:
                yield from self._calls_within(heir, own_type)

    def _from_subclass(self, subclass: Key, name: str, heirs: list[Key]) -> Iterator[Edge]:
        if subclass.at == NONE or self._graph.definition(subclass).kind not in TYPES:
            return
        if self._value in self._members.of(Value(DEFINED, subclass), name):
            heirs += [subclass] * (subclass not in heirs)
        elif self._language.super_constructs:
            yield from self._calls_within(subclass, "super")

    def _calls_within(self, owner: Key, name: str) -> Iterator[Edge]:
        definition = self._graph.definition(owner)
        for position, line, kind, expression in self._graph.outline(owner.path).mentions.get(
            name, ()
        ):
            if (
                kind == "call"
                and expression == name
                and definition.start <= position < definition.end
            ):
                user = user_at(self._graph, owner.path, position)
                yield Edge(owner.path, line, user, self._target, "call")
