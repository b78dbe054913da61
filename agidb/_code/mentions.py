"""Collecting the places where a file uses a name."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from agidb._code.expressions import Expressions, operand
from agidb._code.languages.base import Captures
from agidb._code.outline import IMPORTED, LITERAL, NONE, UNKNOWN, Outline
from agidb._code.scope_builder import Scoping
from agidb.types.code import UseKind

if TYPE_CHECKING:
    from tree_sitter import Node


def add(scoping: Scoping, expressions: Expressions, matches: Mapping[str, list[Captures]]) -> None:
    outline = scoping.outline
    seen = bytearray(outline.scopes[0].end)
    imported = (mention[0] for imports in outline.mentions.values() for mention in imports)
    for position in (*scoping.declared, *imported):
        seen[position] = True
    for captures in matches["label"]:
        start, end = captures["label"][0].byte_range
        seen[start:end] = b"\1" * (end - start)
    for captures in matches["require"]:  # an import, even if nothing is bound to it
        expressions.of(captures["require"][0])
    for kind, whole, named in _candidates(expressions, matches):
        if seen[position := named.start_byte]:
            continue
        seen[position] = True
        expression = expressions.of(whole)
        name = expression.rpartition(" ")[2]
        if name in (UNKNOWN, LITERAL):
            continue
        if name == expression and kind == "reference" and _is_local(outline, name, position):
            continue
        kind = "import" if kind == "reference" and _is_taken(expression) else kind
        mention = (position, named.start_point[0] + 1, kind, expression)
        outline.mentions.setdefault(name, []).append(mention)


def _candidates(
    expressions: Expressions, matches: Mapping[str, list[Captures]]
) -> Iterator[tuple[UseKind, "Node", "Node"]]:
    """Yield each use's kind, its expression and its name. The most telling kind comes first."""
    called = [operand(one["call"][0], one) for one in matches["call"]]
    called += [one["callee"][0] for one in matches["callee"]]
    telling: dict[UseKind, list[Node | None]] = {
        "inherits": [one["base"][0] for one in matches["base"]],
        "call": called,
    }
    for kind, nodes in telling.items():
        for node in nodes:
            if named := expressions.named(node):
                yield kind, *named
    for captures in matches["member"]:
        whole = captures["member"][0]
        yield "reference", whole, captures["name"][0]
        if (head := operand(whole, captures)) and not head.child_count:
            yield "reference", head, head
    for captures in matches["reference"]:
        node = captures["reference"][0]
        yield "reference", node, node


def _is_taken(expression: str) -> bool:
    """Return whether it is taken straight from an import, as `require("./tax").levy` is."""
    return expression.startswith(IMPORTED) and expression.count(" ") == 1


def _is_local(outline: Outline, name: str, position: int) -> bool:
    """Return whether it is a function's plain variable, which nobody will ask about."""
    scope = outline.scopes[outline.scope_at(position)]
    while scope.parent != NONE:
        if scope.kind in ("function", "block") and (bindings := scope.names.get(name)):
            return bindings[0].definition == NONE and IMPORTED not in bindings[0].value
        scope = outline.scopes[scope.parent]
    return False
