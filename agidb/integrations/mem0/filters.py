"""mem0's scopes and filters. A scope is applied by the store, so no filter can widen it."""

import operator
import uuid
from collections.abc import Callable, Mapping
from typing import Any

import agidb

SCOPE_IDS = ("user_id", "agent_id", "run_id")

Fields = Mapping[str, Any]
Test = Callable[[Any], bool]

_ORDERINGS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
_OPERATORS = ("eq", "ne", "in", "nin", "contains", "icontains", *_ORDERINGS)


def scope_of(user_id: object, agent_id: object, run_id: object) -> dict[str, str]:
    scope = _given(user_id, agent_id, run_id)
    if not scope:
        raise agidb.InputError("say whose memories: pass at least one of user_id, agent_id, run_id")
    return scope


def scope_and_test(
    filters: Fields | None, user_id: object, agent_id: object, run_id: object
) -> tuple[dict[str, str], Test]:
    """Split filters into a scope and a test. Ids may come beside them, as before mem0 2."""
    rest = dict(_checked_dict({} if filters is None else filters))
    scope = _given(user_id, agent_id, run_id)
    for name in SCOPE_IDS:
        if name in rest and scope.setdefault(name, id := _checked_id(name, rest.pop(name))) != id:
            raise agidb.InputError(f"{name} differs from the one in filters; pass it once")
    return scope_of(*map(scope.get, SCOPE_IDS)), _test(rest)


def _given(*ids: object) -> dict[str, str]:
    named = zip(SCOPE_IDS, ids, strict=True)
    return {name: _checked_id(name, id) for name, id in named if id is not None}


def _checked_id(name: str, value: object) -> str:
    words = str(value).split()
    if not isinstance(value, str | int | uuid.UUID) or len(words) != 1 or words == ["*"]:
        raise agidb.InputError(f"{name} must be one id, without spaces or '*', not {value!r:.60}")
    return words[0]


def _checked_dict(filters: object) -> Fields:
    if not isinstance(filters, Mapping):
        raise agidb.InputError(f"a filter must be a dict, not {type(filters).__name__}")
    return filters


def _test(filters: object) -> Test:
    tests = [_clause(name, wanted) for name, wanted in _checked_dict(filters).items()]
    return lambda fields: all(test(fields) for test in tests)


def _clause(name: str, wanted: Any) -> Test:
    if name in ("AND", "OR", "NOT"):
        if not isinstance(wanted, list) or not wanted:
            raise agidb.InputError(f"{name} takes a list of one or more filters")
        tests, joined = list(map(_test, wanted)), all if name == "AND" else any
        return lambda fields: joined(test(fields) for test in tests) != (name == "NOT")
    if wanted == "*":
        return lambda fields: fields.get(name) is not None
    if not isinstance(wanted, Mapping):
        wanted = {"in" if isinstance(wanted, list) else "eq": wanted}
    tests = [_comparison(kind, operand) for kind, operand in wanted.items()]
    return lambda fields: all(test(fields.get(name)) for test in tests)


def _comparison(kind: str, operand: Any) -> Test:
    if kind not in _OPERATORS:
        raise agidb.InputError(f"a filter has no operator {kind!r}; use {', '.join(_OPERATORS)}")
    if kind in ("ne", "nin"):
        opposite = _comparison("eq" if kind == "ne" else "in", operand)
        return lambda value: not opposite(value)
    test = _single_comparison(kind, operand)
    return lambda value: test(value) or (isinstance(value, list) and any(map(test, value)))


def _single_comparison(kind: str, operand: Any) -> Test:
    if kind == "eq":
        return lambda value: bool(value == operand)
    if kind == "in" and isinstance(operand, list | tuple):
        return lambda value: value in operand
    if kind in ("contains", "icontains") and isinstance(operand, str):
        fold = str.casefold if kind == "icontains" else str
        return lambda value: isinstance(value, str) and fold(operand) in fold(value)
    if kind in _ORDERINGS and isinstance(operand, str | int | float):
        alike = (str,) if isinstance(operand, str) else (int, float)
        return lambda value: isinstance(value, alike) and _ORDERINGS[kind](value, operand)
    raise agidb.InputError(f"a filter's {kind!r} cannot take {operand!r:.60}")
