"""What a module, a type or an instance has under a name, and what a type derives from."""

from typing import TYPE_CHECKING

from agidb._code import values
from agidb._code.graph import Key
from agidb._code.outline import DEFINES, EXTENDS, NONE, TYPES, VARIABLES, last_name
from agidb._code.values import (
    COLLECTION,
    DEFINED,
    INSTANCE_OF,
    MAPPING,
    NOTHING,
    OUTSIDE,
    RETURNING,
    SUPER,
    Value,
    Values,
)

if TYPE_CHECKING:
    from agidb._code.resolving import Resolver

# The methods of built-in collections, in any language, that give one element or several.
_PICKING = frozenset(
    [
        "get",
        "get_mut",
        "pop",
        "popleft",
        "pop_front",
        "setdefault",
        "shift",
        "at",
        "find",
        "first",
        "last",
        "next",
        "remove",
    ]
)
_KEEPING = frozenset(
    [
        "values",
        "copy",
        "filter",
        "slice",
        "sort",
        "iter",
        "iter_mut",
        "into_iter",
        "rev",
        "where",
        "toList",
        "concat",
    ]
)


class Members:
    def __init__(self, resolver: "Resolver") -> None:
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
        """A type, and then those that it derives from, each before its own bases."""
        return list(self._resolver.once(self._lineage, key)) or [key]

    def own(self, key: Key, name: str) -> Values | None:
        """Without what it inherits. None if it has nothing of that name."""
        found = [self._resolver.names.in_scope(*scope, name) for scope in self.scopes_of(key)]
        bound = [one for one in found if one is not None]
        return NOTHING.union(*bound) if bound else None

    def scopes_of(self, key: Key) -> list[tuple[str, int]]:
        """A type's own body, and its extensions, wherever they are."""
        return list(self._resolver.once(self._scopes_of, key))

    def types_of_scope(self, path: str, at: int) -> list[Key]:
        """The type whose members a scope holds."""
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
        """Whether it derives from a type or, where that is enough, has an interface's methods."""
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
        """Depth first, with a shared base after all that derive from it, much as Python does."""
        found = []
        for base in self._bases(key):
            if base.kind == DEFINED and base.key.at != NONE and not self._is_variable(base):
                found += self.lineage(base.key)
        return [key, *(one for one in reversed(dict.fromkeys(reversed(found))) if one != key)]
