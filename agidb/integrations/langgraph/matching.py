"""LangGraph's conditions on values and on namespaces."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from langgraph.store.base import MatchCondition

import agidb

Test = Callable[[Any], bool]

_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def value_test(filter: Mapping[str, Any] | None) -> Test:
    """Compile a filter up front, so that a bad one is refused even by an empty store."""
    if not isinstance(filter, Mapping | None):
        raise agidb.InputError(f"filter must be a dict, not {type(filter).__name__}")
    for key in filter or ():
        if str(key).startswith("$"):
            raise agidb.InputError(f"a filter starts with a field's name, not with {key!r}")
    return _fields_test(filter or {})


def namespace_matches(condition: MatchCondition, namespace: tuple[str, ...]) -> bool:
    step = -1 if condition.match_type == "suffix" else 1
    pairs = zip(condition.path[::step], namespace[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(want in ("*", has) for want, has in pairs)


def _fields_test(wanted: Mapping[str, Any]) -> Test:
    tests = {key: _test(one) for key, one in wanted.items()}
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(key)) for key, test in tests.items())
    )


def _test(wanted: Any) -> Test:
    if isinstance(wanted, Mapping):
        if not any(str(key).startswith("$") for key in wanted):
            return _fields_test(wanted)
        tests = [_operator_test(name, operand) for name, operand in wanted.items()]
        return lambda value: all(test(value) for test in tests)
    if isinstance(wanted, list | tuple):
        tests = [_test(one) for one in wanted]
        return lambda value: (
            isinstance(value, list)
            and len(value) == len(tests)
            and all(map(operator.call, tests, value))
        )
    return lambda value: bool(value == wanted)


def _operator_test(name: str, operand: Any) -> Test:
    if name in ("$eq", "$ne"):
        return lambda value: bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise agidb.InputError(f"a filter has no {name!r}; use $eq, $ne, {', '.join(_ORDERINGS)}")
    if (bound := _number(operand)) is None:
        raise agidb.InputError(f"{name} compares numbers, not {operand!r:.60}; pass a number")
    return lambda value: (number := _number(value)) is not None and _ORDERINGS[name](number, bound)


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return None
