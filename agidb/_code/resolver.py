"""Working out what an expression stands for, across files, when a question needs it.

Expressions, plain names and members are resolved in terms of each other, so all three are here.
"""

from collections.abc import Callable, Iterable
from typing import Any

from agidb._base.english import word_set
from agidb._code import values
from agidb._code.graph import Graph, Key
from agidb._code.outline import (
    ANYWHERE,
    CALL,
    DEFINES,
    EACH,
    ENTER,
    EXTENDS,
    IMPORTED,
    INDEX,
    INSTANCE,
    KEYED,
    LITERAL,
    MANY,
    NONE,
    TYPES,
    UNKNOWN,
    VARIABLES,
    Binding,
    Outline,
    last_name,
)
from agidb._code.values import (
    COLLECTION,
    DEFINED,
    INSTANCE_OF,
    MAPPING,
    MISSING,
    NOTHING,
    OUTSIDE,
    RETURNING,
    SUPER,
    Value,
    Values,
)

_MAX_DEPTH = 45  # well within Python's stack
_MAX_VALUES = 64
_HOLDERS = ("class", "extension", "members")
# The methods of built-in collections, in any language, that give one element or several.
_PICKING = word_set(
    "get get_mut pop popleft pop_front setdefault shift at find first last next remove"
)
_KEEPING = word_set("values copy filter slice sort iter iter_mut into_iter rev where toList concat")


class Resolver:
    """Resolves expressions, and caches the results."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.names, self.members = Names(self), Members(self)
        self._known: dict[object, Any] = {}
        self._tentative: dict[object, Any] = {}
        self._open: set[object] = set()
        self._cuts = 0

    def once(self, work: Callable[..., Any], *arguments: object) -> Any:
        """Cache `work(*arguments)`, and return NOTHING where it depends on itself.

        A result that rests on such a cut lasts only for the question that is being asked, so
        that no answer depends on the questions before it.
        """
        key = (work, *arguments)
        if key in self._known:
            return self._known[key]
        if key in self._tentative or key in self._open or len(self._open) > _MAX_DEPTH:
            self._cuts += 1
            return self._tentative.get(key, NOTHING)
        cuts = self._cuts
        self._open.add(key)
        try:
            result = work(*arguments)
        finally:
            self._open.discard(key)
            if not self._open:
                self._tentative.clear()
        (self._tentative if self._open and self._cuts != cuts else self._known)[key] = result
        return result

    def evaluate(self, path: str, position: int, expression: str, scope: int = NONE) -> Values:
        """Resolve an expression in the scope at that position, unless another is given."""
        found: Values = self.once(self._evaluate, path, position, expression, scope)
        return found

    def step(self, operands: Iterable[Value], step: str) -> Values:
        if step in (MANY, KEYED):
            return values.holding(COLLECTION if step == MANY else MAPPING, frozenset(operands))
        found = NOTHING
        for value in operands:
            found |= self._apply(value, step) if step[0] in "([<" else self.members.of(value, step)
        return found

    def results(self, key: Key) -> Values:
        results = self.graph.definition(key).results
        return NOTHING.union(*(self.evaluate(key.path, *result) for result in results))

    def _evaluate(self, path: str, position: int, expression: str, scope: int) -> Values:
        found = NOTHING
        for alternative in expression.split("|"):
            head, *steps = alternative.split(" ")
            current = self._head(path, position, head, scope)
            for step in steps:
                current = self.step(current, step)
            found |= current
        return found if len(found) <= _MAX_VALUES else NOTHING

    def _head(self, path: str, position: int, head: str, scope: int) -> Values:
        if head == UNKNOWN:
            return NOTHING
        if head == LITERAL:
            return frozenset({OUTSIDE})
        if not head.startswith(IMPORTED):
            return self.names.look_up(path, position, head, scope)
        source = self.graph.outline(path).imports[int(head[1:])].source
        if (module := self.graph.module(path, source)) is not None:
            return values.one(DEFINED, Key(module))
        return frozenset({MISSING if self.graph.language(path).is_local(source) else OUTSIDE})

    def _apply(self, value: Value, step: str) -> Values:
        if value.kind == DEFINED:
            return self._apply_to_defined(value.key, step)
        if value.kind in (COLLECTION, MAPPING):
            if step == INSTANCE:
                return values.holding(value.kind, self.step(value.held, INSTANCE))
            is_element = step == INDEX or (value.kind == COLLECTION and step in (EACH, ENTER))
            return value.held if is_element else NOTHING
        if value.kind == INSTANCE_OF:
            method = self.graph.language(value.key.path).operators.get(step)
            found = self.step(self.members.of(value, method), CALL) if method else NOTHING
            return found or (frozenset({value}) if step in (ENTER, INSTANCE) else NOTHING)
        if value.kind == RETURNING:
            return value.held
        keeps = step == CALL if value.kind == SUPER else value == OUTSIDE and step == INSTANCE
        return frozenset({value}) if keeps else NOTHING

    def _apply_to_defined(self, key: Key, step: str) -> Values:
        if key.at == NONE:  # a CommonJS module is what it exports
            return self.step(self.members.default_export(key.path), step)
        definition = self.graph.definition(key)
        if definition.kind in VARIABLES or definition.kind == "property":
            return NOTHING  # their values come along with them
        if step == INDEX:  # the arguments of a generic
            return values.one(DEFINED, key)
        if step == INSTANCE or (step == CALL and definition.kind in TYPES):
            is_named_constructor = definition.kind == "constructor"
            return (
                self.members.receiver(key) if is_named_constructor else values.one(INSTANCE_OF, key)
            )
        if step != CALL:
            return NOTHING
        return self.members.receiver(key) if definition.kind == "constructor" else self.results(key)


class Names:
    """Resolves a plain name at a place in a file."""

    def __init__(self, resolver: Resolver) -> None:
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
        """Resolve a name as seen from outside a finished scope. None if it is not bound there."""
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
        """Return the bindings that may be in force at a position."""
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
        """Resolve the names of the instance, its class, its base and the module around."""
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
    """Return whether it declares a function or a type, known before and inside itself."""
    at = binding.definition
    return at != NONE and outline.definitions[at].kind not in (*VARIABLES, "method", "property")


def _is_type_parameter(binding: Binding) -> bool:
    return binding.definition == NONE and binding.until != ANYWHERE


def _is_literal(outline: Outline, at: int) -> bool:
    """Return whether a scope is an object literal, which is `this` only to its own methods."""
    scope = outline.scopes[at]
    if scope.definition == NONE:
        return scope.kind == "members"
    return outline.definitions[scope.definition].kind == "object"


class Members:
    """Resolves the members of modules, types and instances, and the bases of types."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver, self._graph = resolver, resolver.graph

    def of(self, value: Value, name: str) -> Values:
        if value.kind in (DEFINED, INSTANCE_OF, SUPER):
            return frozenset(self._resolver.once(self._of, value, name))
        if value.kind not in (COLLECTION, MAPPING):
            return NOTHING if value.kind == RETURNING else frozenset({value})
        if name in _PICKING:
            return values.holding(RETURNING, value.held)
        if name in _KEEPING:
            return values.holding(RETURNING, values.holding(COLLECTION, value.held))
        return frozenset({OUTSIDE})

    def lineage(self, key: Key) -> list[Key]:
        """Return a type, and then those that it derives from, each before its own bases."""
        return list(self._resolver.once(self._lineage, key)) or [key]

    def own(self, key: Key, name: str) -> Values | None:
        """Return a type's own member, not an inherited one, or None if it has none."""
        found = [self._resolver.names.in_scope(*scope, name) for scope in self.scopes_of(key)]
        bound = [one for one in found if one is not None]
        return NOTHING.union(*bound) if bound else None

    def scopes_of(self, key: Key) -> list[tuple[str, int]]:
        """Return a type's own body, and its extensions, wherever they are."""
        return list(self._resolver.once(self._scopes_of, key))

    def types_of_scope(self, path: str, at: int) -> list[Key]:
        """Return the type whose members a scope holds."""
        scope = self._graph.outline(path).scopes[at]
        if scope.owner:
            owners = self._resolver.evaluate(path, scope.start, scope.owner, scope.parent)
            return [key for key in values.defined(owners) if key.at != NONE]
        return [Key(path, scope.definition)] if scope.kind == "class" else []

    def owners(self, key: Key) -> list[Key]:
        return self.types_of_scope(key.path, self._graph.definition(key).home)

    def receiver(self, method: Key) -> Values:
        return frozenset(Value(INSTANCE_OF, key) for key in self.owners(method))

    def default_export(self, module: str) -> Values:
        name = self._graph.language(module).default_export
        return (name and self._resolver.names.in_scope(module, 0, name)) or NOTHING

    def files_defining(self, folder: str, name: str) -> list[str]:
        paths = self._graph.paths_with(DEFINES + name)
        return [path for path in paths if self._graph.language(path).home(path) == folder]

    def conforms(self, key: Key, interface: Key) -> bool:
        """Return whether it derives from a type or, if that suffices, has all its methods."""
        if interface in self.lineage(key):
            return True
        is_interface = self._graph.definition(interface).kind == "interface"
        if not is_interface or not self._graph.language(interface.path).structural:
            return False
        return self._member_names(interface) <= self._member_names(key)

    def _member_names(self, key: Key) -> set[str]:
        scopes = (scope for one in self.lineage(key) for scope in self.scopes_of(one))
        return {name for path, at in scopes for name in self._graph.outline(path).scopes[at].names}

    def _of(self, value: Value, name: str) -> Values:
        key = value.key
        if key.at == NONE:
            return self._of_module(key.path, name)
        definition = self._graph.definition(key)
        if definition.kind == "namespace":
            if name == self._graph.language(key.path).parent_module:
                return self._resolver.names.look_up(key.path, 0, name, definition.body)
            return self._in_module_scope(key.path, definition.body, name) or NOTHING
        found = NOTHING
        for owner in self.lineage(key)[value.kind == SUPER :]:
            found |= self.own(owner, name) or NOTHING
            if any(not self._is_variable(one) for one in found):  # or a base may tell its type
                break
        if found or definition.kind not in TYPES:
            return found
        if name in self._graph.language(key.path).passthrough:
            return values.holding(RETURNING, values.one(INSTANCE_OF, key))
        is_foreign = any(OUTSIDE in self._bases(owner) for owner in self.lineage(key))
        return frozenset({OUTSIDE}) if is_foreign else NOTHING

    def _is_variable(self, value: Value) -> bool:
        is_defined = value.kind == DEFINED and value.key.at != NONE
        return is_defined and self._graph.definition(value.key).kind in VARIABLES

    def _of_module(self, module: str, name: str) -> Values:
        language, is_file = self._graph.language(module), module in self._graph.indexed
        found = (
            self._in_module_scope(module, 0, name)
            if is_file
            else self._resolver.names.in_package(module, name)
        )
        if found:
            return found
        if (inner := language.submodule(self._graph.layout, module, name)) is not None:
            return values.one(DEFINED, Key(inner))
        if not is_file or not language.default_export:
            return NOTHING
        if name == language.default_export:  # CommonJS, imported as if it had one
            return values.one(DEFINED, Key(module))
        return self._resolver.step(self.default_export(module), name)

    def _in_module_scope(self, path: str, scope: int, name: str) -> Values | None:
        names = self._resolver.names
        found = names.in_scope(path, scope, name)
        if found is None and self._graph.outline(path).scopes[scope].wildcards:
            return names.through_wildcards(path, scope, name, False)
        return found

    def _scopes_of(self, key: Key) -> list[tuple[str, int]]:
        definition = self._graph.definition(key)
        scopes = [(key.path, definition.body)] * (definition.kind in TYPES)
        for path in self._graph.paths_with(EXTENDS + definition.name):
            for at, scope in enumerate(self._graph.outline(path).scopes):
                is_named = scope.owner and last_name(scope.owner) == definition.name
                if is_named and key in self.types_of_scope(path, at):
                    scopes.append((path, at))
        return scopes

    def _bases(self, key: Key) -> list[Value]:
        found: list[Value] = []
        for path, at in self.scopes_of(key):
            scope = self._graph.outline(path).scopes[at]
            for base in scope.bases:
                bases = self._resolver.evaluate(path, scope.start, base, scope.parent)
                for module in (one for one in values.defined(bases) if one.at == NONE):
                    bases |= self.default_export(module.path)
                found += sorted(bases, key=lambda value: value.key)
        return found

    def _lineage(self, key: Key) -> list[Key]:
        """List bases depth first, a shared one after all that derive from it, as Python does."""
        found = []
        for base in self._bases(key):
            if base.kind == DEFINED and base.key.at != NONE and not self._is_variable(base):
                found += self.lineage(base.key)
        return [key, *(one for one in reversed(dict.fromkeys(reversed(found))) if one != key)]
