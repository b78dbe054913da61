"""A JSON value that refers to another's strings, so that erasing that one leaves none of them."""

from collections.abc import Callable, Mapping
from typing import Any

_SHARED, _OWN = "#", "="


def copy_of(value: object, original: object) -> Any:
    """`value`, with each string that `original` has too replaced by its number there."""
    numbers = {text: number for number, text in enumerate(_strings(original))}
    return _mapped(value, lambda one: f"{_SHARED}{numbers[one]}" if one in numbers else _OWN + one)


def restored(copy: object, original: object) -> Any:
    strings = _strings(original)
    return _mapped(copy, lambda one: strings[int(one[1:])] if one[0] == _SHARED else one[1:])


def _strings(value: object) -> list[str]:
    found: list[str] = []
    _mapped(value, found.append)
    return found


def _mapped(value: object, change: Callable[[str], object]) -> Any:
    if isinstance(value, Mapping):
        return {key: _mapped(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_mapped(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
