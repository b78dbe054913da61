"""The tests that reach some symbols, also by ways that no name resolves.

Tests mostly call code through an untyped fixture, a command line or a route. Those ways are
followed by their words, so what they find is only likely.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from agidb._code import source_files
from agidb._code.graph import Graph, Key, is_test
from agidb._code.outline import NONE
from agidb._code.uses import Edge, edges_to

_MAX_SYMBOLS = 500
_MAX_NAMESAKES = 3  # past that, a name says too little
_DECORATORS = re.compile(r"(?:^[ \t]*@.*\n(?:(?:[ \t]+[^@\s]|\)).*\n)*)+\Z", re.MULTILINE)
_ROUTE_OR_COMMAND = re.compile(r"""(?:command\((?:name=)?|\((?=./))["']([^"'{<:]{2,})""")
_MAX_DECORATOR_LINES = 40
_HOLDS_TESTS = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test|tests)\.py$|(?<!\.py)$")


class ReachingTests(NamedTuple):
    sure: tuple[str, ...]
    likely: tuple[str, ...]


def in_tests(graph: Graph, key: Key) -> bool:
    return is_test(key.path) or ".tests." in graph.symbol(key).full_name


def reaching_tests(
    graph: Graph, changed: list[Key], edges: Callable[[Graph, Key], list[Edge]]
) -> ReachingTests:
    """Return the test files, nearest first. `edges` gives a symbol's resolved uses."""

    def users(key: Key) -> Iterator[tuple[Key, bool]]:
        """Yield each user, and whether its own users count. Not so a file's, as a rule."""
        return ((edge.user, edge.user.at != NONE or key.at == NONE) for edge in edges(graph, key))

    def likely_users(key: Key) -> Iterator[tuple[Key, bool]]:
        found = list(users(key))
        yield from found
        if key.at != NONE:
            yield from ((one, one.at != NONE) for one in _unresolved(graph, key, not found))

    sure = _test_files(graph, _walk(changed, users))
    likely = _test_files(graph, _walk(changed, likely_users))
    return ReachingTests(sure, tuple(path for path in likely if path not in sure))


def _walk(start: list[Key], users: Callable[[Key], Iterable[tuple[Key, bool]]]) -> list[Key]:
    reached: dict[Key, None] = {}
    waiting, seen = deque(start), set(start)
    for _ in range(_MAX_SYMBOLS):
        for user, goes_on in users(waiting.popleft()) if waiting else ():
            reached[user] = None
            if goes_on and user not in seen:
                seen.add(user)
                waiting.append(user)
    return list(reached)


def _test_files(graph: Graph, keys: list[Key]) -> tuple[str, ...]:
    paths = (key.path for key in keys if in_tests(graph, key) and _HOLDS_TESTS.search(key.path))
    return tuple(dict.fromkeys(paths))


def _unresolved(graph: Graph, key: Key, is_unused: bool) -> Iterator[Key]:
    """Yield what likely uses a symbol, though no name resolves to it."""
    definition = graph.definition(key)
    if (
        len([one for one in graph.named(definition.name) if not is_test(one.path)])
        <= _MAX_NAMESAKES
    ):
        for edge in graph.derived(edges_to, key):
            if edge.certainty == "name" and (is_unused or is_test(edge.path)):
                yield edge.user
    if definition.kind != "function":
        return
    above = graph.derived(_text, key.path).split("\n")[: definition.line - 1]
    found = _DECORATORS.search("".join(f"{line}\n" for line in above[-_MAX_DECORATOR_LINES:]))
    if found and "fixture" in found[0]:
        yield from _fixture_users(graph, key, definition.name)
    elif found and is_unused and not is_test(key.path):
        name = definition.name.strip("_")
        names = _ROUTE_OR_COMMAND.findall(found[0]) or [name, name.replace("_", "-")]
        said = re.compile(rf"""["'](?:{"|".join(map(re.escape, names))})(?:["'?]|(?<=/))""")
        yield from (Key(path) for path in _tests(graph) if said.search(graph.derived(_text, path)))
    elif is_unused:
        yield from _module_holders(graph, key.path)


def _fixture_users(graph: Graph, key: Key, name: str) -> Iterator[Key]:
    """Yield the tests and fixtures that ask pytest for a fixture."""
    folder, _, file = key.path.rpartition("/")
    below = [path for path in _tests(graph) if path.startswith(f"{folder}/".lstrip("/"))]
    asks = re.compile(rf"[(,]\s*{re.escape(name)}\s*[,):]")
    for path in below if file == "conftest.py" else [key.path]:
        if asks.search(graph.derived(_text, path)):
            definitions = enumerate(graph.outline(path).definitions)
            yield from (Key(path, at) for at, one in definitions if asks.search(one.signature))


def _module_holders(graph: Graph, path: str) -> Iterator[Key]:
    """Yield what holds a module as a value, as a table of plug-ins does."""
    name = graph.module_name(path).rpartition(".")[2]
    as_value = re.compile(rf"(?<![\w.]){re.escape(name)}(?![\w.])")
    for importer in dict.fromkeys(edge.path for edge in graph.derived(edges_to, Key(path))):
        lines = graph.derived(_text, importer).split("\n")
        outline = graph.outline(importer)
        for position, line, kind, _ in outline.mentions.get(name, ()):
            if kind == "reference" and as_value.search("".join(lines[line - 1 : line])):
                yield Key(importer, outline.definition_at(position))


def _tests(graph: Graph) -> list[str]:
    return sorted(filter(is_test, graph.indexed))


def _text(graph: Graph, path: str) -> str:
    with suppress(source_files.UnreadableError):  # it has gone since the refresh
        return source_files.decoded(source_files.read(graph.root / path))
    return ""
