"""Laying out a file's scopes, and the functions and types that each defines."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from agidb._base.secrets import masked_credentials
from agidb._code.expressions import Expressions, line_of, stepped
from agidb._code.languages.base import Captures, Language
from agidb._code.outline import (
    INSTANCE,
    NONE,
    UNKNOWN,
    Binding,
    Definition,
    NameScope,
    Outline,
    last_name,
)

if TYPE_CHECKING:
    from tree_sitter import Node

# The kinds of definition, and of the scope that each opens. For one name, the first counts.
DEFINITIONS = {
    "constructor": "function",
    "function": "function",
    "interface": "class",
    "enum": "class",
    "class": "class",
    "object": "class",
    "namespace": "module",
}
NAMELESS = {"extension": "extension", "members": "members", "closure": "function", "block": "block"}

TYPE_SCOPES = ("class", "extension")
_LONGEST_SIGNATURE = 200
_DEEPEST = 100  # scopes nested further count as part of the one around them


class _Span(NamedTuple):
    start: int
    end: int
    kind: str
    captures: Captures
    role: str = ""


class Scoping:
    def __init__(
        self,
        source: bytes,
        language: Language,
        expressions: Expressions,
        matches: Mapping[str, list[Captures]],
    ) -> None:
        self._source, self._language, self._expressions = source, language, expressions
        self._matches = matches
        top = NameScope(0, len(source) + 1, NONE, "module", NONE, "", {}, [], [])
        self.outline = Outline([], [top], expressions.imports, {})
        self.declared: set[int] = set()
        """The positions of names that are being defined or bound, and so are not uses."""
        self.prefixes = [""]
        """For each scope, what leads the qualified names in it."""
        self._getters = {one["getter"][0].start_byte for one in matches["getter"]}
        self._starts = {
            one["name"][0].start_byte: one["decorated"][0].start_byte
            for one in matches["decorated"]
        }
        self._open_scopes()
        self._attach()

    def _spans(self) -> list[_Span]:
        spans, bodies = [], set()
        for role, kind in DEFINITIONS.items():
            for captures in self._matches[role]:
                if (named_at := captures["name"][0].start_byte) not in self.declared:
                    self.declared.add(named_at)
                    node, body = captures[role][0], captures.get("body", captures[role])[0]
                    start, end = node.start_byte, max(node.end_byte, body.end_byte)
                    spans += [_Span(start, end, "extension", captures)] * ("owner" in captures)
                    spans.append(_Span(start, end, kind, captures, role))
                    bodies.add(body.id)
        for role, kind in NAMELESS.items():
            for captures in self._matches[role]:
                if (node := captures[role][0]).id not in bodies:
                    spans.append(_Span(node.start_byte, node.end_byte, kind, captures))
        return sorted(spans, key=lambda span: (span.start, -span.end))

    def _open_scopes(self) -> None:
        scopes, opened = self.outline.scopes, [0]
        for span in self._spans():
            while scopes[opened[-1]].end <= span.start:
                opened.pop()
            if len(opened) > _DEEPEST:
                continue
            parent, owner, definition = opened[-1], "", NONE
            prefix = self.prefixes[parent]
            if span.role:
                definition = self._define(span, parent)
                prefix = f"{self.outline.definitions[definition].qualified}."
            elif span.kind == "extension":
                owner = self._expressions.of(span.captures["owner"][0])
                prefix += f"{last_name(owner)}.".removeprefix(f"{UNKNOWN}.")
            opened.append(len(scopes))
            scopes.append(NameScope(*span[:2], parent, span.kind, definition, owner, {}, [], []))
            self.prefixes.append(prefix)

    def _define(self, span: _Span, home: int) -> int:
        definitions, scope = self.outline.definitions, self.outline.scopes[home]
        node, named = span.captures[span.role][0], span.captures["name"][0]
        body = span.captures.get("body", [node])[0]
        name, kind = self._expressions.text(named), span.role
        if kind == "function" and scope.kind in (*TYPE_SCOPES, "members"):
            kind = "property" if named.start_byte in self._getters else "method"
            kind = "constructor" if name in self._language.constructors else kind
        elif kind == "constructor" and f".{self.prefixes[home]}".endswith(f".{name}."):
            name = self._language.constructors[0]  # it must not hide its class
        end_line = max(node.end_point[0], body.end_point[0]) + 1
        bindings = scope.names.setdefault(name, [])
        at = len(definitions) - 1
        while at >= 0 and definitions[at].home > home:
            at -= 1
        if span.kind == "function" and bindings and bindings[-1].definition == at:
            # Overloads, and a property's setter, are one symbol with what they follow.
            definitions[at] = definitions[at]._replace(end=span.end, end_line=end_line)
        else:
            at = len(definitions)
            header_end = body.start_byte if body.start_byte > span.start else None
            header_end = header_end or (span.end if span.kind == "function" else None)
            definitions.append(
                Definition(
                    name,
                    self.prefixes[home] + name,
                    kind,
                    line_of(named),
                    end_line,
                    self._starts.get(named.start_byte, span.start),
                    span.end,
                    self._signature(span.start, span.end, header_end),
                    home,
                    len(self.outline.scopes),
                    [],
                )
            )
        bindings.append(Binding(span.start, span.end, self.until(node, scope, bindings), "", at))
        return at

    def _signature(self, start: int, end: int, header_end: int | None) -> str:
        text = self._source[start : min(header_end or end, start + 1000)].decode(errors="ignore")
        text, _ = masked_credentials(text)  # before it is cut again
        text = text if header_end else text.partition("\n")[0].partition("{")[0]
        header = " ".join(text.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
        return header.rstrip(":;={ ")[:_LONGEST_SIGNATURE]

    def until(self, node: "Node | None", scope: NameScope, earlier: list[Binding]) -> int:
        """Return where a binding ends. The slow search for a parent is only for rebound names."""
        if earlier and (branches := self._language.branches):
            for _ in range(_DEEPEST):
                if node is None or node.type in branches:
                    return node.end_byte if node else scope.end
                node = node.parent
        return scope.end

    def _attach(self) -> None:
        """Attach bases to classes and results to functions, preferring a declared result."""
        for captures in self._matches["base"]:
            node = captures["base"][0]
            if scope := self._around(node, (*TYPE_SCOPES, "members")):
                scope.bases.append(self._expressions.of(node))
        declared: set[int] = set()
        for role in ("returns", "result"):
            for captures in self._matches[role]:
                node = captures[role][0]
                scope = self._around(node, ("function",))
                if scope is None or scope.definition == NONE:
                    continue
                if role == "returns":
                    declared.add(scope.definition)
                    value = stepped(self._expressions.of(node), INSTANCE)
                elif scope.definition in declared:
                    continue
                else:
                    value = self._expressions.of(node)
                if "|" in value or not value.startswith(UNKNOWN):
                    results = self.outline.definitions[scope.definition].results
                    results.append((node.start_byte, value))

    def _around(self, node: "Node", kinds: tuple[str, ...]) -> NameScope | None:
        for at in self.outline.outward(self.outline.scope_at(node.start_byte)):
            if self.outline.scopes[at].kind in kinds:
                return self.outline.scopes[at]
        return None
