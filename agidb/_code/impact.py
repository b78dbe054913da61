"""What a change may break: its users, their users, and so on."""

from dataclasses import dataclass

from agidb._code import dangling_uses
from agidb._code.answers import inside
from agidb._code.graph import Graph, Key
from agidb._code.memories import CodeSubject
from agidb._code.outline import DEFINES, NONE, VARIABLES
from agidb._code.reaching_tests import ReachingTests, in_tests, reaching_tests
from agidb._code.uses import Edge, edges_to, overrides_of
from agidb.types.code import Affected, Symbol, Use

_MAX_SUBJECTS = 60


@dataclass(frozen=True, slots=True)
class ImpactScope:
    symbol: Symbol
    affected: tuple[Affected, ...]
    by_name: tuple[Use, ...]
    dangling: tuple[Use, ...]
    truncated: bool
    tests: ReachingTests
    subjects: tuple[CodeSubject, ...]
    """What to look for in memory."""


def spread(graph: Graph, name: str, depth: int | None, limit: int) -> ImpactScope:
    target = dangling_uses.require_known(graph, name)
    changed = list(dict.fromkeys([target, *_reachable_parts(graph, target)]))
    own = {*changed, *inside(graph, target)}
    if target.at == NONE:
        own.update(map(Key, graph.files_under(target.path)))
    reached, truncated = _reach(graph, changed, own, depth, limit)
    affected = []
    for key, (distance, edge) in reached.items():
        affected.append(
            Affected(graph.symbol(key), distance, edge.record(graph), in_tests(graph, key))
        )
    doubtful = [edge for edge in graph.derived(edges_to, target) if edge.certainty == "name"]
    near = [key for key, one in zip(reached, affected, strict=True) if not one.is_test]
    about = dict.fromkeys([target, Key(target.path), *changed[: _MAX_SUBJECTS // 2], *near])
    return ImpactScope(
        graph.symbol(target),
        tuple(affected),
        tuple(edge.record(graph) for edge in doubtful),
        dangling_uses.around(graph, target),
        truncated,
        reaching_tests(graph, changed, _edges),
        tuple(_subject(graph, key, key == target) for key in list(about)[:_MAX_SUBJECTS]),
    )


def _reachable_parts(graph: Graph, target: Key) -> list[Key]:
    parts = inside(graph, target)
    return [key for key in parts if not graph.outline(key.path).is_local(graph.definition(key))]


def _reach(
    graph: Graph, frontier: list[Key], own: set[Key], depth: int | None, limit: int
) -> tuple[dict[Key, tuple[int, Edge]], bool]:
    """Search users breadth first. A file's importers count only if it imports a changed file."""
    reached: dict[Key, tuple[int, Edge]] = {}
    distance = 0
    while frontier:
        distance += 1
        current, frontier = frontier, []
        for edge in (edge for key in current for edge in _edges(graph, key)):
            if edge.user in own or edge.user in reached:
                continue
            if len(reached) == limit or (depth is not None and distance > depth):
                return reached, True
            reached[edge.user] = (distance, edge)
            if edge.user.at != NONE or edge.used.at == NONE:
                frontier.append(edge.user)
    return reached, False


def _edges(graph: Graph, key: Key) -> list[Edge]:
    edges = [edge for edge in graph.derived(edges_to, key) if edge.certainty != "name"]
    if key.at == NONE:
        return edges
    definition, outline = graph.definition(key), graph.outline(key.path)
    if outline.is_local(definition):  # whatever holds it may hand it on, to who knows where
        holders = (outline.scopes[at].definition for at in outline.outward(definition.home))
        holder = Key(key.path, next((at for at in holders if at != NONE), NONE))
        edges.append(Edge(key.path, definition.line, holder, key, "reference"))
    return sorted(edges + overrides_of(graph, key), key=lambda edge: edge.kind == "import")


def _subject(graph: Graph, key: Key, is_target: bool) -> CodeSubject:
    symbol = graph.symbol(key)
    if key.at == NONE:
        file = symbol.path.rpartition("/")[2]
        is_unique = sum(f"/{path}".endswith(f"/{file}") for path in graph.indexed) == 1
        dotted = [symbol.full_name] * ("." in symbol.full_name)
        return CodeSubject((symbol.path, *dotted, *[file] * is_unique), None, is_target)
    is_unique = len(graph.paths_with(DEFINES + symbol.name)) == 1 == len(graph.named(symbol.name))
    with_owner = ".".join(symbol.full_name.split(".")[-2:])
    is_telling = is_unique and symbol.kind not in VARIABLES
    name = symbol.name if is_target or is_unique else None
    return CodeSubject((with_owner,), name, is_target and (is_telling or symbol.kind == "function"))
