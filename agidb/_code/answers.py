"""The answers to the questions about structure, callers and dependencies."""

from agidb._code import dangling_uses, symbol_lookup, values
from agidb._code.graph import Graph, Key
from agidb._code.outline import NONE, Import
from agidb._code.resolver import Resolver
from agidb._code.uses import Edge, edges_to, imported_module, user_at
from agidb.errors import NotFoundError
from agidb.types.code import Callers, Dependencies, FileStructure, Structure, Use


def structure(graph: Graph, name: str | None, limit: int) -> Structure:
    target = Key("") if name is None else symbol_lookup.find_place(graph, name)
    paths = sorted(graph.files_under(target.path))
    files = []
    for path in paths[:limit]:
        outline = graph.outline(path)
        keys = inside(graph, target) if target.at != NONE else inside(graph, Key(path))
        shown = [
            key for key in keys if key == target or not outline.is_local(graph.definition(key))
        ]
        symbols = sorted(map(graph.symbol, shown), key=lambda one: (one.line, -one.end_line))
        lines = graph.rows[path].lines
        files.append(FileStructure(path, graph.language(path).name, lines, tuple(symbols)))
    return Structure(graph.root, tuple(files), len(paths) - len(files))


def callers(graph: Graph, name: str) -> Callers:
    try:
        target = symbol_lookup.find(graph, name)
    except NotFoundError:
        if not (left := dangling_uses.called(graph, name)):
            raise
        return Callers(left[0].used, (), (), (), (), left)
    groups: dict[str, list[Use]] = {"resolved": [], "dispatch": [], "name": [], "import": []}
    for edge in graph.derived(edges_to, target):
        is_import = edge.kind == "import" and edge.certainty == "resolved"
        groups["import" if is_import else edge.certainty].append(edge.record(graph))
    resolved, dispatched, by_name, imports = map(tuple, groups.values())
    left = dangling_uses.around(graph, target)
    return Callers(graph.symbol(target), resolved, dispatched, by_name, imports, left)


def dependencies(graph: Graph, name: str) -> Dependencies:
    target = dangling_uses.require_known(graph, name)
    found = _Dependencies(graph, target)
    for path, start, end in _stretches(graph, target):
        found.add(path, start, end)
    first = {edge.used: edge for edge in sorted(found.edges, reverse=True)}
    return Dependencies(
        graph.symbol(target),
        tuple(edge.record(graph) for edge in sorted(first.values())),
        tuple(sorted(found.external)),
        tuple(sorted(found.unresolved)),
        dangling_uses.records(graph, found.loose),
    )


def inside(graph: Graph, target: Key) -> list[Key]:
    """Return a symbol and all that it holds, with the methods that other files give a type."""
    return [
        Key(path, at)
        for path, start, end in _stretches(graph, target)
        for at, definition in enumerate(graph.outline(path).definitions)
        if start <= definition.start < end
    ]


def _stretches(graph: Graph, target: Key) -> list[tuple[str, int, int]]:
    if target.at == NONE:
        return [
            (path, 0, graph.outline(path).scopes[0].end) for path in graph.files_under(target.path)
        ]
    definition = graph.definition(target)
    found = [(target.path, definition.start, definition.end)]
    for path, at in graph.derived(Resolver).members.scopes_of(target):
        if (scope := graph.outline(path).scopes[at]).owner:
            found.append((path, scope.start, scope.end))
    return found


class _Dependencies:
    def __init__(self, graph: Graph, target: Key) -> None:
        self._graph, self._target, self._resolver = graph, target, graph.derived(Resolver)
        self._own = {target, *inside(graph, target)}
        self.edges: list[Edge] = []
        self.loose: list[dangling_uses.DanglingUse] = []
        self.external: set[str] = set()
        self.unresolved: set[str] = set()

    def add(self, path: str, start: int, end: int) -> None:
        outline = self._graph.outline(path)
        for name, mentions in outline.mentions.items():
            for mention in mentions:
                position, line, kind, expression = mention
                if not start <= position < end:
                    continue
                loose = dangling_uses.at(self._graph, path, mention)
                self.loose += loose
                if loose or kind == "import":
                    continue
                found = self._resolver.evaluate(path, position, expression)
                user = user_at(self._graph, path, position)
                keys = [key for key in values.defined(found) if key.at != NONE]
                named = [key for key in keys if self._graph.definition(key).name == name]
                used = (key for key in named or keys if key not in self._own)
                self.edges += [Edge(path, line, user, key, kind) for key in used]
                if not found and kind == "call" and " " in expression:
                    self.unresolved.add(name)
                self._note_head(path, position, expression.partition(" ")[0])
        if self._target.at == NONE:
            for taken in outline.imports:
                self._note_import(path, taken)

    def _note_head(self, path: str, position: int, head: str) -> None:
        outline = self._graph.outline(path)
        for binding in outline.nearest_bindings(position, head):
            if taken := outline.import_of(binding):
                self._note_external(path, taken)

    def _note_import(self, path: str, taken: Import) -> None:
        module = imported_module(self._graph, path, taken)
        if module is None:
            self._note_external(path, taken)
        elif module not in (self._target.path, *self._graph.files_under(self._target.path)):
            self.edges.append(Edge(path, taken.line, Key(path), Key(module), "import"))

    def _note_external(self, path: str, taken: Import) -> None:
        is_lost = any((one.path, one.line) == (path, taken.line) for one in self.loose)
        if self._graph.module(path, taken.source) is None and not is_lost:
            self.external.add(taken.source)
