"""Working out what an expression stands for, across files, when a question needs it."""

from collections.abc import Callable, Iterable
from typing import Any

from agidb._code import values
from agidb._code.graph import Graph, Key
from agidb._code.members import Members
from agidb._code.names import Names
from agidb._code.outline import (
    CALL,
    EACH,
    ENTER,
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

_DEEPEST = 45  # well within Python's stack
_MAX_VALUES = 64


class Resolver:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.names, self.members = Names(self), Members(self)
        self._known: dict[object, Any] = {}
        self._tentative: dict[object, Any] = {}
        self._open: set[object] = set()
        self._cuts = 0

    def once(self, work: Callable[..., Any], *arguments: object) -> Any:
        """Remembers `work(*arguments)`, and gives NOTHING where it depends on itself.

        A result that rests on such a cut lasts only for the question that is being asked, so
        that no answer depends on the questions before it.
        """
        key = (work, *arguments)
        if key in self._known:
            return self._known[key]
        if key in self._tentative or key in self._open or len(self._open) > _DEEPEST:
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
        """In the scope at that position, unless another is given."""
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
