"""What an expression may stand for. An empty set means that nothing is known."""

from typing import NamedTuple

from agidb._code.graph import Key


class Value(NamedTuple):
    kind: str
    key: Key = Key("")
    held: "frozenset[Value]" = frozenset()


Values = frozenset[Value]

DEFINED = "defined"  # a module, or something that one defines
INSTANCE_OF = "instance"
SUPER = "super"  # an instance, seen from above its class
COLLECTION, MAPPING = "collection", "mapping"
RETURNING = "returning"  # a built-in method whose result is known

NOTHING: Values = frozenset()
OUTSIDE = Value("outside")
"""Built in, or from a package that is not in the repository."""
MISSING = Value("missing")
"""From a module that should be in the repository and was not found."""


def one(kind: str, key: Key) -> Values:
    return frozenset({Value(kind, key)})


def holding(kind: str, held: Values) -> Values:
    return frozenset({Value(kind, held=held)})


def defined(values: Values) -> list[Key]:
    return sorted(value.key for value in values if value.kind == DEFINED)
