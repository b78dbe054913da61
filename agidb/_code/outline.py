"""What one file says on its own. Nothing here depends on another file, so an edit outdates one.

An expression is kept as text: a name and then steps, such as "self cart () total". Alternatives
are joined by "|". Positions are offsets in the file's UTF-8.
"""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from agidb.types.code import UseKind

UNKNOWN, LITERAL, IMPORTED = "?", "!", "@"  # "@2" is the module of the file's third import
CALL, INDEX, EACH, ENTER, INSTANCE, MANY, KEYED = "()", "[]", "[:]", "(:)", "<>", "[*]", "{*}"

NONE = -1
ANYWHERE = -1
"""The `until` of a binding that another function makes, at a time that cannot be told."""

DEFINES, EXTENDS = "=", "+"  # what leads a name in the index, unless the file merely uses it

Reach = Literal["public", "private", "whole"]
"""Whether a wildcard passes its names on. A whole one also takes what the module keeps private."""

TYPES = frozenset({"class", "interface", "enum", "object"})
VARIABLES = frozenset({"variable", "field"})


class Definition(NamedTuple):
    name: str
    qualified: str
    kind: str
    line: int
    end_line: int
    start: int
    end: int
    signature: str
    home: int
    """The scope that it is defined in."""
    body: int
    """The scope that it opens, or NONE."""
    results: list[tuple[int, str]]
    """What a function returns, each with its position."""


class Binding(NamedTuple):
    start: int
    ready: int
    """Where its value has been worked out."""
    until: int
    """Up to here it hides the bindings before it. Past it, its branch may not have been taken."""
    value: str
    definition: int


class NameScope(NamedTuple):
    start: int
    end: int
    parent: int
    kind: str
    """One of module, class, extension, members (of a type with no name), function and block."""
    definition: int
    owner: str
    """The type that an extension adds to."""
    names: dict[str, list[Binding]]
    bases: list[str]
    wildcards: list[tuple[str, Reach]]
    """The modules whose names it takes in."""


class Import(NamedTuple):
    line: int
    source: str
    name: str
    """What is taken from the module, if anything. It may be a module itself."""


Mention = tuple[int, int, UseKind, str]
"""A use's position, line, kind and expression."""


class Exemptions(NamedTuple):
    """The reasons why a name may exist although no scope binds it."""

    is_dynamic: bool
    """Whether the module makes names that cannot be listed."""
    unlisted: list[str]
    """The names that it binds in ways that the graph does not follow."""
    guarded: list[tuple[int, int]]
    """The stretches that are ready for a name to be missing."""
    planted: list[tuple[str, int, str]]
    """The names that it gives to other modules, with a position and the owner, or "" for any."""


class Outline:
    def __init__(
        self,
        definitions: list[Definition],
        scopes: list[NameScope],
        imports: list[Import],
        mentions: dict[str, list[Mention]],
        exemptions: Exemptions | None = None,
    ) -> None:
        """Take the scopes in the order of their starts, the outer first."""
        self.definitions, self.scopes = definitions, scopes
        self.imports, self.mentions = imports, mentions
        self.exemptions = exemptions or Exemptions(False, [], [], [])

    @classmethod
    def from_json(cls, text: str) -> "Outline":
        """Load an outline. Bindings stay plain lists until asked for, since few ever are."""
        definitions, scopes, imports, mentions, exemptions = json.loads(text)
        return cls(
            list(map(Definition._make, definitions)),
            list(map(NameScope._make, scopes)),
            list(map(Import._make, imports)),
            mentions,
            Exemptions._make(exemptions),
        )

    def to_json(self) -> str:
        parts = (self.definitions, self.scopes, self.imports, self.mentions, self.exemptions)
        return json.dumps(parts, separators=(",", ":"), check_circular=False)

    def index_keys(self) -> set[str]:
        defined = {DEFINES + definition.name for definition in self.definitions}
        extended = {EXTENDS + last_name(scope.owner) for scope in self.scopes if scope.owner}
        planted = {name for name, _, owner in self.exemptions.planted if not owner}
        return {*self.mentions, *defined, *extended, *planted}

    def bindings(self, scope: int, name: str) -> list[Binding]:
        return list(map(Binding._make, self.scopes[scope].names.get(name, ())))

    def nearest_bindings(self, position: int, name: str) -> list[Binding]:
        """Return a name's bindings in the innermost scope that has any."""
        scopes = self.outward(self.scope_at(position))
        return next(filter(None, (self.bindings(at, name) for at in scopes)), [])

    def is_guarded(self, position: int) -> bool:
        return any(start <= position < end for start, end in self.exemptions.guarded)

    def import_of(self, binding: Binding) -> Import | None:
        """Return the import that made a binding, if one did."""
        head = binding.value.partition(" ")[0].partition("|")[0]
        if head.startswith(IMPORTED):
            return self.imports[int(head[1:])]
        return None

    def scope_at(self, position: int) -> int:
        starts, scopes = self._scope_runs
        return scopes[bisect_right(starts, position) - 1]

    def outward(self, scope: int) -> Iterator[int]:
        while scope != NONE:
            yield scope
            scope = self.scopes[scope].parent

    def definition_at(self, position: int) -> int:
        """Return the innermost definition at a position, or NONE."""
        starts, definitions = self._definition_runs
        return definitions[bisect_right(starts, position) - 1]

    def is_local(self, definition: Definition) -> bool:
        homes = self.outward(definition.home)
        return any(self.scopes[home].kind in ("function", "block", "members") for home in homes)

    def aliases(self, name: str) -> Iterator[tuple[int, str, Binding]]:
        """Yield the bindings of other names to something of this name, each with its scope.

        IMPORTED finds those to a whole module.
        """
        for scope, alias, binding in self._aliases.get(name, ()):
            yield scope, alias, Binding._make(binding)

    @cached_property
    def _aliases(self) -> dict[str, list[tuple[int, str, Binding]]]:
        found: dict[str, list[tuple[int, str, Binding]]] = {}
        for at, scope in enumerate(self.scopes):
            for alias, bindings in scope.names.items():
                for binding in bindings:
                    for value in binding[3].split("|"):
                        name = value.rpartition(" ")[2]
                        name = IMPORTED if name.startswith(IMPORTED) else name
                        if name != alias and name[:1] not in "([{<?!":
                            found.setdefault(name, []).append((at, alias, binding))
        return found

    @cached_property
    def _scope_runs(self) -> tuple[list[int], list[int]]:
        return _runs(self.scopes, 0)

    @cached_property
    def _definition_runs(self) -> tuple[list[int], list[int]]:
        return _runs(self.definitions, NONE)


def last_name(expression: str) -> str:
    steps = expression.rpartition("|")[2].split(" ")
    return next((step for step in reversed(steps) if step[0] not in "([{<"), UNKNOWN)


def _runs(spans: Sequence[NameScope | Definition], outside: int) -> tuple[list[int], list[int]]:
    """Return where each stretch of the file starts, and the innermost span that covers it."""
    starts, covering = [-1], [outside]
    opened: list[tuple[int, int]] = []
    ordered = sorted((span.start, -span.end, at) for at, span in enumerate(spans))
    for start, minus_end, at in [*ordered, (1 << 62, 0, outside)]:
        while opened and opened[-1][0] <= start:
            starts.append(max(opened.pop()[0], starts[-1]))
            covering.append(opened[-1][1] if opened else outside)
        opened.append((-minus_end, at))
        starts.append(start)
        covering.append(at)
    return starts, covering
