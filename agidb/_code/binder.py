"""The names that a file imports, exports and assigns, and what each is bound to."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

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
    last_name,
)
from agidb._code.scope_builder import TYPE_SCOPES, Scoping
from agidb.types.code import UseKind

if TYPE_CHECKING:
    from tree_sitter import Node

_VALUES = {"type": INSTANCE, "value": "", "each": EACH, "entered": ENTER}  # the most telling first


class Binder:
    def __init__(
        self,
        source: bytes,
        language: Language,
        expressions: Expressions,
        matches: Mapping[str, list[Captures]],
        scoping: Scoping,
    ) -> None:
        self._source, self._language, self._expressions = source, language, expressions
        self._matches, self._scoping, self._outline = matches, scoping, scoping.outline

    def bind_all(self) -> None:
        self._import()
        self._bind()
        self._assign()
        for scope in self._outline.scopes:
            for bindings in scope.names.values():
                bindings.sort()

    def _import(self) -> None:
        for captures in self._matches["import"]:
            node = captures["import"][0]
            scope = self._outline.scopes[self._outline.scope_at(node.start_byte)]
            for taken in self._language.imported(captures, self._expressions.text):
                line, position = line_of(taken.node), taken.node.start_byte
                value = self._expressions.module(line, taken.source, taken.name)
                value = taken.value or (stepped(value, taken.name) if taken.name else value)
                if taken.alias == "*":
                    scope.wildcards.append((value, taken.reach))
                elif taken.alias:
                    bindings = scope.names.setdefault(taken.alias, [])
                    until = self._scoping.until(node, scope, bindings)
                    bindings.append(Binding(position, node.end_byte, until, value, NONE))
                if taken.name:
                    mentions = self._outline.mentions.setdefault(taken.name, [])
                    mentions.append((position, line, "import", value))
        for captures in self._matches["export"]:
            self._export(captures)

    def _export(self, captures: Captures) -> None:
        node, named = captures["export"][0], captures["value"][0]
        name = self._expressions.text(node)
        name = self._language.default_export if "default" in captures else name
        if (value := self._expressions.of(named)) != name:
            binding = Binding(node.start_byte, named.end_byte, ANYWHERE, value, NONE)
            self._outline.scopes[0].names.setdefault(name, []).append(binding)

    def _bind(self) -> None:
        by_position: dict[int, Captures] = {}
        for captures in self._matches["bind"]:
            position = captures["bind"][0].start_byte
            if "within" in captures:
                self._narrow(captures)
            elif position not in self._scoping.declared:
                by_position[position] = captures | by_position.get(position, {})
        self._scoping.declared.update(
            at for at, captures in by_position.items() if "used" not in captures
        )
        for position, captures in sorted(by_position.items()):
            node, home = captures["bind"][0], self._outline.scope_at(position)
            scope, name = self._outline.scopes[home], self._expressions.text(node)
            if name == "_" or name in self._language.receivers:
                continue
            value, ready = self._value(captures, node)
            bindings = scope.names.setdefault(name, [])
            definition, is_import = NONE, value.startswith(IMPORTED) and CALL not in value
            if "key" in captures and value != UNKNOWN:  # unpacking uses the member
                mentions = self._outline.mentions.setdefault(last_name(value), [])
                kind: UseKind = "import" if is_import else "reference"
                mentions.append((position, line_of(node), kind, value))
            if scope.kind in ("module", *TYPE_SCOPES) and not (is_import or "alias" in captures):
                definition = self._variable(node, home, ready, bindings)
            until = self._scoping.until(node, scope, bindings)
            bindings.append(Binding(position, ready, until, value, definition))

    def _narrow(self, captures: Captures) -> None:
        """Bind a name anew for the branch in which its type was tested."""
        node, branch = captures["bind"][0], captures["within"][0]
        scope = self._outline.scopes[self._outline.scope_at(node.start_byte)]
        value, _ = self._value(captures, node)
        if (name := self._expressions.text(node)) not in self._language.receivers:
            narrowed = Binding(node.start_byte, branch.start_byte, branch.end_byte, value, NONE)
            scope.names.setdefault(name, []).append(narrowed)

    def _variable(self, node: "Node", home: int, end: int, earlier: list[Binding]) -> int:
        if earlier:
            return earlier[0].definition
        name, line, start = self._expressions.text(node), line_of(node), node.start_byte
        kind = "variable" if self._outline.scopes[home].kind == "module" else "field"
        end_line = line + self._source.count(b"\n", start, end)
        qualified = self._scoping.prefixes[home] + name
        self._outline.definitions.append(
            Definition(name, qualified, kind, line, end_line, start, end, "", home, NONE, [])
        )
        return len(self._outline.definitions) - 1

    def _value(self, captures: Captures, bound: "Node") -> tuple[str, int]:
        """Return a binding's value, and the position from which it is ready."""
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
        """Record assignments to names declared elsewhere: in the class, or in an outer scope."""
        scopes = self._outline.scopes
        for role in ("field", "assign"):
            for captures in self._matches[role]:
                node = captures[role][0]
                name, position = self._expressions.text(node), node.start_byte
                value, ready = self._value(captures, node)
                for at in self._outline.outward(self._outline.scope_at(position)):
                    scope = scopes[at]
                    if name in scope.names if role == "assign" else scope.kind in TYPE_SCOPES:
                        binding = Binding(position, ready, ANYWHERE, value, NONE)
                        scope.names.setdefault(name, []).append(binding)
                        break
