"""Turning syntax nodes into an outline's expressions, by the shapes that a query gave them."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from agidb._code.languages.base import Captures, Language
from agidb._code.outline import (
    CALL,
    IMPORTED,
    INDEX,
    INSTANCE,
    KEYED,
    LITERAL,
    MANY,
    UNKNOWN,
    Import,
    last_name,
)

if TYPE_CHECKING:
    from tree_sitter import Node

# Where a node has several shapes, the last of these counts.
SHAPES = ("call", "member", "index", "many", "keyed", "instance", "same", "require")

_STEPS = {"call": CALL, "many": MANY, "keyed": KEYED, "instance": INSTANCE}
_NAME = re.compile(r"(?!\d)[\w$#]+(?:\.(?!\d)\w+)*")  # dotted in an annotation that is a string
_DEEPEST, _LONGEST = 40, 500


class Expressions:
    def __init__(
        self, source: bytes, language: Language, matches: Mapping[str, list[Captures]]
    ) -> None:
        self._source, self._language = source, language
        self.imports: list[Import] = []
        self._known: dict[int, str] = {}
        self._shapes: dict[int, tuple[str, list[Captures]]] = {}
        for shape in SHAPES:
            for captures in matches.get(shape, ()):
                key = captures[shape][0].id
                if (earlier := self._shapes.get(key)) and earlier[0] is shape:
                    earlier[1].append(captures)
                else:
                    self._shapes[key] = (shape, [captures])

    def text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def module(self, line: int, source: str, name: str = "") -> str:
        """Note an import, and return the expression for its module."""
        self.imports.append(Import(line, source, name))
        return f"{IMPORTED}{len(self.imports) - 1}"

    def of(self, node: "Node | None", depth: int = 0) -> str:
        if node is None or depth > _DEEPEST:
            return UNKNOWN
        key = node.id
        if (expression := self._known.get(key)) is None:
            shaped = self._shapes.get(key)
            expression = self._shaped(node, *shaped, depth + 1) if shaped else self._plain(node)
            self._known[key] = expression = expression if len(expression) < _LONGEST else UNKNOWN
        return expression

    def named(self, node: "Node | None") -> "tuple[Node, Node] | None":
        """Return the name or member that a node is, under any wrapping, and its name's node."""
        for _ in range(_DEEPEST):
            if node is None:
                break
            if not (shaped := self._shapes.get(node.id)):
                return None if node.child_count else (node, node)
            shape, (captures, *others) = shaped
            if shape == "member":
                return node, captures["name"][0]
            if (shape != "same" or others) and (shape != "index" or "argument" not in captures):
                break
            node = operand(node, captures)
        return None

    def _plain(self, node: "Node") -> str:
        if node.type in self._language.literals:
            return LITERAL
        if node.child_count > 1:
            return UNKNOWN
        text = self.text(node)
        if text in self._language.vague or not (text.isidentifier() or _NAME.fullmatch(text)):
            return UNKNOWN
        return text.replace(".", " ")

    def _shaped(self, node: "Node", shape: str, matches: list[Captures], depth: int) -> str:
        first = matches[0]
        if shape == "same":
            return "|".join(dict.fromkeys(self.of(operand(node, one), depth) for one in matches))
        if shape == "require":
            return self.module(line_of(node), self.text(first["source"][0]))
        inner = self.of(operand(node, first), depth)
        if shape == "member":
            name = self.text(first["name"][0])
            return stepped(inner, name) if name and name not in self._language.vague else UNKNOWN
        if shape == "index":
            return self._indexed(inner, matches, depth)
        return stepped(inner, _STEPS[shape])

    def _indexed(self, inner: str, matches: list[Captures], depth: int) -> str:
        """Return the expression for an element, or for a generic type such as a list."""
        generic = self._language.generics.get(last_name(inner))
        nodes = [captures["argument"][0] for captures in matches if "argument" in captures]
        if generic is None or not nodes:
            return stepped(inner, INDEX)
        arguments = [self.of(node, depth) for node in nodes]
        match generic:
            case "many":
                return stepped(arguments[0], MANY)
            case "keyed":
                return stepped(arguments[-1], KEYED)
            case "any":
                return "|".join(arguments)
        return arguments[0]


def operand(node: "Node", captures: Captures) -> "Node | None":
    """Return what a link applies to. Some grammars leave a chain flat, so that it comes before."""
    if "of" in captures:
        return captures["of"][0]
    return node.prev_named_sibling or (node.parent and node.parent.prev_named_sibling)


def stepped(expression: str, step: str) -> str:
    return f"{expression.replace('|', f' {step}|') if '|' in expression else expression} {step}"


def line_of(node: "Node") -> int:
    return node.start_point[0] + 1
