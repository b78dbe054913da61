"""Refusing misspelt keywords and enum names, with the likely one suggested."""

import functools
from collections.abc import Callable, Collection, Iterable
from enum import Enum
from typing import ParamSpec, TypeVar

from agidb.errors import InputError, KeywordError

P = ParamSpec("P")
R = TypeVar("R")
E = TypeVar("E", bound=Enum)


def refuse_unknown(given: Iterable[object], known: Collection[str], owner: str) -> None:
    for name in given:
        if name not in known:
            from difflib import get_close_matches

            close = get_close_matches(str(name), known, n=1)
            hint = f"did you mean {close[0]!r}?" if close else f"it takes: {', '.join(known)}"
            raise KeywordError(f"{owner} has no keyword {name!r}; {hint}")


def strict_keywords(function: Callable[P, R]) -> Callable[P, R]:
    """Make an unknown keyword an `agidb.Error` as well as a `TypeError`."""
    code = function.__code__
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    known = dict.fromkeys(name for name in names if name != "self")

    @functools.wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> R:
        refuse_unknown(kwargs, known, function.__name__)
        return function(*args, **kwargs)

    return checked


def checked_member(name: str, value: object, kind: type[E]) -> E:
    if isinstance(value, kind):
        return value
    if isinstance(value, str) and value.upper() in kind.__members__:
        return kind[value.upper()]
    choices = ", ".join(member.lower() for member in kind.__members__)
    raise InputError(f"{name} must be one of {choices}; not {value!r}")
