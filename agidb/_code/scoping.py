"""Laying out a file's scopes, and the names that each defines, imports or binds."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from agidb._code.expressions import Expressions, line_of, stepped
from agidb._code.languages.base import Captures, Language
from agidb._code.outline import (
    ANYWHERE,
    CALL,
    EACH,
    ENTER,
    IMPORTED,
    INSTANCE,
    NONE,
    UNKNOWN,
    Binding,
    Definition,
    Outline,
    Scope,
    last_name,
)
from agidb.types.code import UseKind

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

_TYPE_SCOPES = ("class", "extension")
_VALUES = {"type": INSTANCE, "value": "", "each": EACH, "entered": ENTER}  # the most telling first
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
        top = Scope(0, len(source) + 1, NONE, "module", NONE, "", {}, [], [])
        self.outline = Outline([], [top], expressions.imports, {})
        self.declared: set[int] = set()
        """The positions of names that are being defined or bound, and so are not uses."""
        self._prefixes = [""]
        self._getters = {one["getter"][0].start_byte for one in matches["getter"]}
        self._starts = {
            one["name"][0].start_byte: one["decorated"][0].start_byte
            for one in matches["decorated"]
        }
        self._open_scopes()
        self._import()
        self._bind()
        self._assign()
        self._attach()
        for scope in self.outline.scopes:
            for bindings in scope.names.values():
                bindings.sort()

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
            prefix = self._prefixes[parent]
            if span.role:
                definition = self._define(span, parent)
                prefix = f"{self.outline.definitions[definition].qualified}."
            elif span.kind == "extension":
                owner = self._expressions.of(span.captures["owner"][0])
                prefix += f"{last_name(owner)}.".removeprefix(f"{UNKNOWN}.")
            opened.append(len(scopes))
            scopes.append(Scope(*span[:2], parent, span.kind, definition, owner, {}, [], []))
            self._prefixes.append(prefix)

    def _define(self, span: _Span, home: int) -> int:
        definitions, scope = self.outline.definitions, self.outline.scopes[home]
        node, named = span.captures[span.role][0], span.captures["name"][0]
        body = span.captures.get("body", [node])[0]
        name, kind = self._expressions.text(named), span.role
        if kind == "function" and scope.kind in (*_TYPE_SCOPES, "members"):
            kind = "property" if named.start_byte in self._getters else "method"
            kind = "constructor" if name in self._language.constructors else kind
        elif kind == "constructor" and f".{self._prefixes[home]}".endswith(f".{name}."):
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
                    self._prefixes[home] + name,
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
        bindings.append(Binding(span.start, span.end, self._until(node, scope, bindings), "", at))
        return at

    def _signature(self, start: int, end: int, header_end: int | None) -> str:
        text = self._source[start : min(header_end or end, start + 1000)].decode(errors="ignore")
        text = text if header_end else text.partition("\n")[0].partition("{")[0]
        header = " ".join(text.split()).replace("( ", "(").replace(", )", ")").replace(" )", ")")
        return header.rstrip(":;={ ")[:_LONGEST_SIGNATURE]

    def _until(self, node: "Node | None", scope: Scope, earlier: list[Binding]) -> int:
        """Finding a parent is slow, and only matters once a name has been bound twice."""
        if earlier and (branches := self._language.branches):
            for _ in range(_DEEPEST):
                if node is None or node.type in branches:
                    return node.end_byte if node else scope.end
                node = node.parent
        return scope.end

    def _import(self) -> None:
        for captures in self._matches["import"]:
            node = captures["import"][0]
            scope = self.outline.scopes[self.outline.scope_at(node.start_byte)]
            for taken in self._language.imported(captures, self._expressions.text):
                line, position = line_of(taken.node), taken.node.start_byte
                value = self._expressions.module(line, taken.source, taken.name)
                value = taken.value or (stepped(value, taken.name) if taken.name else value)
                if taken.alias == "*":
                    scope.wildcards.append((value, taken.reach))
                elif taken.alias:
                    bindings = scope.names.setdefault(taken.alias, [])
                    until = self._until(node, scope, bindings)
                    bindings.append(Binding(position, node.end_byte, until, value, NONE))
                if taken.name:
                    mentions = self.outline.mentions.setdefault(taken.name, [])
                    mentions.append((position, line, "import", value))
        for captures in self._matches["export"]:
            self._export(captures)

    def _export(self, captures: Captures) -> None:
        node, named = captures["export"][0], captures["value"][0]
        name = self._expressions.text(node)
        name = self._language.default_export if "default" in captures else name
        if (value := self._expressions.of(named)) != name:
            binding = Binding(node.start_byte, named.end_byte, ANYWHERE, value, NONE)
            self.outline.scopes[0].names.setdefault(name, []).append(binding)

    def _bind(self) -> None:
        by_position: dict[int, Captures] = {}
        for captures in self._matches["bind"]:
            position = captures["bind"][0].start_byte
            if "within" in captures:
                self._narrow(captures)
            elif position not in self.declared:
                by_position[position] = captures | by_position.get(position, {})
        self.declared.update(at for at, captures in by_position.items() if "used" not in captures)
        for position, captures in sorted(by_position.items()):
            node, home = captures["bind"][0], self.outline.scope_at(position)
            scope, name = self.outline.scopes[home], self._expressions.text(node)
            if name == "_" or name in self._language.receivers:
                continue
            value, ready = self._value(captures, node)
            bindings = scope.names.setdefault(name, [])
            definition, is_import = NONE, value.startswith(IMPORTED) and CALL not in value
            if "key" in captures and value != UNKNOWN:  # unpacking uses the member
                mentions = self.outline.mentions.setdefault(last_name(value), [])
                kind: UseKind = "import" if is_import else "reference"
                mentions.append((position, line_of(node), kind, value))
            if scope.kind in ("module", *_TYPE_SCOPES) and not (is_import or "alias" in captures):
                definition = self._variable(node, home, ready, bindings)
            until = self._until(node, scope, bindings)
            bindings.append(Binding(position, ready, until, value, definition))

    def _narrow(self, captures: Captures) -> None:
        """A test of a name's type binds it anew, for one branch."""
        node, branch = captures["bind"][0], captures["within"][0]
        scope = self.outline.scopes[self.outline.scope_at(node.start_byte)]
        value, _ = self._value(captures, node)
        if (name := self._expressions.text(node)) not in self._language.receivers:
            narrowed = Binding(node.start_byte, branch.start_byte, branch.end_byte, value, NONE)
            scope.names.setdefault(name, []).append(narrowed)

    def _variable(self, node: "Node", home: int, end: int, earlier: list[Binding]) -> int:
        if earlier:
            return earlier[0].definition
        name, line, start = self._expressions.text(node), line_of(node), node.start_byte
        kind = "variable" if self.outline.scopes[home].kind == "module" else "field"
        end_line = line + self._source.count(b"\n", start, end)
        qualified = self._prefixes[home] + name
        self.outline.definitions.append(
            Definition(name, qualified, kind, line, end_line, start, end, "", home, NONE, [])
        )
        return len(self.outline.definitions) - 1

    def _value(self, captures: Captures, bound: "Node") -> tuple[str, int]:
        """And where it is ready."""
        value, ready = "", bound.end_byte
        for capture, step in _VALUES.items():
            if capture in captures:
                node = captures[capture][0]
                ready = max(ready, node.end_byte)
                if not value and (found := self._expressions.of(node)) != UNKNOWN:
                    value = stepped(found, step) if step else found
        if value and "key" in captures:
            value = stepped(value, self._expressions.text(captures["key"][0]))
        return value or UNKNOWN, ready

    def _assign(self) -> None:
        """These set a name that is declared elsewhere: in the class, or in a scope around."""
        scopes = self.outline.scopes
        for role in ("field", "assign"):
            for captures in self._matches[role]:
                node = captures[role][0]
                name, position = self._expressions.text(node), node.start_byte
                value, ready = self._value(captures, node)
                for at in self.outline.outward(self.outline.scope_at(position)):
                    scope = scopes[at]
                    if name in scope.names if role == "assign" else scope.kind in _TYPE_SCOPES:
                        binding = Binding(position, ready, ANYWHERE, value, NONE)
                        scope.names.setdefault(name, []).append(binding)
                        break

    def _attach(self) -> None:
        """Bases go to their class. A function's declared result is preferred to what it returns."""
        for captures in self._matches["base"]:
            node = captures["base"][0]
            if scope := self._around(node, (*_TYPE_SCOPES, "members")):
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

    def _around(self, node: "Node", kinds: tuple[str, ...]) -> Scope | None:
        for at in self.outline.outward(self.outline.scope_at(node.start_byte)):
            if self.outline.scopes[at].kind in kinds:
                return self.outline.scopes[at]
        return None
