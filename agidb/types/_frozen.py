"""Frozen dataclasses that cost little until they are used.

`dataclass` compiles six methods for each class, and a short process uses few of the classes.
"""

from copy import copy
from dataclasses import dataclass, field, fields, make_dataclass
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")

_GENERATED = (
    *("__init__", "__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__"),
    *("__getstate__", "__setstate__", "__dataclass_params__"),
)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """Do as `dataclass(frozen=True, slots=True)` does, but compile the methods on first use."""
    cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works one out, slowly
    made = dataclass(cls, init=False, repr=False, eq=False, slots=True)
    for name in _GENERATED:
        if name == "__dataclass_params__" or name not in vars(cls):
            setattr(made, name, _Deferred(made, name))
    return made


class _Deferred:
    def __init__(self, cls: Any, name: str) -> None:
        self._cls, self._name = cls, name

    def __get__(self, instance: object, owner: type) -> Any:
        """Take every method from a plain dataclass of the same fields. Threads may both do so."""
        cls = self._cls
        plain = make_dataclass(
            cls.__name__,
            [(one.name, one.type, copy(one)) for one in fields(cls)],
            namespace={n: v for n, v in vars(cls).items() if n in ("__doc__", "__post_init__")},
            frozen=True,
            slots=True,
        )
        for name in _GENERATED:
            if isinstance(vars(cls)[name], _Deferred):
                setattr(cls, name, vars(plain)[name])
        found = vars(cls)[self._name]
        return found.__get__(instance, owner) if callable(found) else found
