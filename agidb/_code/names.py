"""What a plain name means at a place in a file."""

from typing import TYPE_CHECKING

from agidb._code import values
from agidb._code.graph import Key
from agidb._code.outline import ANYWHERE, INSTANCE, NONE, VARIABLES, Binding, Outline
from agidb._code.values import DEFINED, INSTANCE_OF, NOTHING, OUTSIDE, SUPER, Value, Values

if TYPE_CHECKING:
    from agidb._code.resolving import Resolver

_HOLDERS = ("class", "extension", "members")


class Names:
    def __init__(self, resolver: "Resolver") -> None:
        self._resolver, self._graph = resolver, resolver.graph

    def look_up(self, path: str, position: int, name: str, start: int) -> Values:
        outline, language = self._graph.outline(path), self._graph.language(path)
        start = outline.scope_at(position) if start == NONE else start
        if (special := self._special(path, start, name)) is not None:
            return special
        later = False  # whether the code runs after the scope that is being searched has
        for at in outline.outward(start):
            scope = outline.scopes[at]
            bindings = outline.bindings(at, name)
            if scope.kind in _HOLDERS and (later or language.plain_members != "body"):
                bindings = [one for one in bindings if _is_type_parameter(one)]
                if language.plain_members == "methods" and (found := self._own(path, at, name)):
                    return found
            seen_from = scope.end - 1 if later and scope.kind == "module" else position
            if visible := self._visible(path, at, bindings, seen_from, later):
                return self.bound(path, visible)
            if scope.wildcards and (found := self.through_wildcards(path, at, name, True)):
                return found
            later = later or scope.kind == "function"
        if (home := language.home(path)) != path and (found := self.in_package(home, name)):
            return found
        module = language.ambient(self._graph.layout, path, name)
        return frozenset({OUTSIDE}) if module is None else values.one(DEFINED, Key(module))

    def in_scope(self, path: str, scope: int, name: str) -> Values | None:
        """As seen from outside, once all of it has run. None if it does not bind the name."""
        outline = self._graph.outline(path)
        if not (bindings := outline.bindings(scope, name)):
            return None
        end = max(outline.scopes[scope].end - 2, *(binding.ready for binding in bindings))
        return self.bound(path, self._visible(path, scope, bindings, end, True))

    def in_package(self, folder: str, name: str) -> Values:
        return frozenset(self._resolver.once(self._in_package, folder, name))

    def through_wildcards(self, path: str, scope: int, name: str, from_inside: bool) -> Values:
        return frozenset(self._resolver.once(self._through, path, scope, name, from_inside))

    def bound(self, path: str, bindings: list[Binding]) -> Values:
        found = NOTHING
        for binding in bindings:
            if binding.value:
                found |= self._resolver.evaluate(path, binding.start, binding.value)
            if binding.definition != NONE:
                key = Key(path, binding.definition)
                found |= values.one(DEFINED, key)
                if self._graph.definition(key).kind == "property":
                    found |= self._resolver.results(key)
        return found

    def _visible(
        self, path: str, at: int, bindings: list[Binding], position: int, later: bool
    ) -> list[Binding]:
        """The bindings that may be in force at a position."""
        if not bindings:
            return bindings
        outline, has_branches = self._graph.outline(path), bool(self._graph.language(path).branches)
        is_ordered = has_branches or outline.scopes[at].kind in ("function", "block")
        loose = [one for one in bindings if one.until == ANYWHERE]
        earlier = [one for one in bindings if one.until != ANYWHERE and one.ready <= position]
        if not earlier or not is_ordered:
            is_hoisted = (
                later or not is_ordered or (has_branches and outline.scopes[at].kind != "class")
            )
            return [
                one
                for one in bindings
                if _is_declaration(outline, one)
                or (is_hoisted and (later or not one.start <= position < one.ready))
            ]
        last = max((n for n, one in enumerate(earlier) if position < one.until), default=0)
        # A declared type outlasts an assignment.
        declared = [one for one in earlier[:last] if has_branches and one.value.endswith(INSTANCE)]
        is_told = earlier[last].value.endswith(INSTANCE) or earlier[last].definition != NONE
        return loose + earlier[last:] + ([] if is_told else declared[:1])

    def _special(self, path: str, start: int, name: str) -> Values | None:
        """The names of the instance, its class, its base and the module around."""
        outline, language = self._graph.outline(path), self._graph.language(path)
        if name == language.parent_module:
            modules = [at for at in outline.outward(start) if outline.scopes[at].kind == "module"]
            outer = [Key(path, outline.scopes[at].definition) for at in modules[1:2]]
            return values.one(DEFINED, outer[0]) if outer else None
        if name not in (*language.receivers, *language.own_types, "super"):
            return None
        kind = DEFINED if name in language.own_types else SUPER if name == "super" else INSTANCE_OF
        in_method = False
        for at in outline.outward(start):
            scope = outline.scopes[at]
            if scope.kind in _HOLDERS and (in_method or not _is_literal(outline, at)):
                types = self._resolver.members.types_of_scope(path, at)
                return frozenset(Value(kind, key) for key in types)
            in_method = scope.kind == "function" and scope.definition != NONE
        return NOTHING

    def _own(self, path: str, scope: int, name: str) -> Values:
        members = self._resolver.members
        found = NOTHING.union(
            *(
                members.of(Value(INSTANCE_OF, key), name)
                for key in members.types_of_scope(path, scope)
            )
        )
        return (found - {OUTSIDE} and found) or self.in_scope(path, scope, name) or NOTHING

    def _in_package(self, folder: str, name: str) -> Values:
        found = NOTHING
        for path in self._resolver.members.files_defining(folder, name):
            bindings = self._graph.outline(path).bindings(0, name)
            found |= self.bound(path, [one for one in bindings if one.definition != NONE])
        return found

    def _through(self, path: str, at: int, name: str, from_inside: bool) -> Values:
        scope = self._graph.outline(path).scopes[at]
        for expression, reach in reversed(scope.wildcards):
            if reach == "private" and not from_inside:
                continue
            for module in self._resolver.evaluate(path, max(scope.end - 2, 0), expression, at):
                if module.kind != DEFINED:
                    continue
                found = self._resolver.members.of(module, name)
                if not found and reach == "whole" and from_inside:
                    found = self.through_wildcards(module.key.path, 0, name, True)
                if found - {OUTSIDE}:
                    return found
        return NOTHING


def _is_declaration(outline: Outline, binding: Binding) -> bool:
    """Of a function or a type, which is known before it and inside it."""
    at = binding.definition
    return at != NONE and outline.definitions[at].kind not in (*VARIABLES, "method", "property")


def _is_type_parameter(binding: Binding) -> bool:
    return binding.definition == NONE and binding.until != ANYWHERE


def _is_literal(outline: Outline, at: int) -> bool:
    """An object that is written in place is `this` only to its own methods."""
    scope = outline.scopes[at]
    if scope.definition == NONE:
        return scope.kind == "members"
    return outline.definitions[scope.definition].kind == "object"
