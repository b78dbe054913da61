"""An engine's choice of `secrets`, applied to its arguments, and the warning that says so."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from operator import ne
from typing import Any, Self, TypeVar, cast

from agidb._base import arguments
from agidb._base.secrets import masked_credentials, masked_pieces
from agidb._base.warn import warn
from agidb.errors import BatchError, InputError, SecretWarning

T = TypeVar("T")

_MAX_FIELD_CHARACTERS = 40


@dataclass(slots=True)
class Tally:
    count: int = 0


_TALLY: ContextVar[Tally | None] = ContextVar("agidb_masked", default=None)


@contextmanager
def tallied() -> Iterator[Tally]:
    """Count what this thread masks, in place of warning of it."""
    token = _TALLY.set(tally := Tally())
    try:
        yield tally
    finally:
        _TALLY.reset(token)


@contextmanager
def warning_once() -> Iterator[None]:
    """Issue one warning for all that a call masks, once it is stored. Also a decorator."""
    try:
        with tallied() as tally:
            yield
    except BatchError as error:
        report_masked(tally.count if error.stored else 0)
        raise
    report_masked(tally.count)


def report_masked(count: int) -> None:
    """Add to the tally, or if none is kept, warn at the line that called agidb."""
    if tally := _TALLY.get():
        tally.count += count
    elif count:
        warn(
            f"masked {count:,} credential(s), such as keys, tokens or passwords in URLs; "
            'to store them as given, use secrets="keep" (--secrets keep)',
            SecretWarning,
        )


@dataclass(frozen=True)
class Masking:
    """Masks arguments. The `checked_` and `optional_` methods then check them too."""

    keeps: bool
    tells: bool = True

    @classmethod
    def of(cls, secrets: object) -> Self:
        if not isinstance(secrets, str) or secrets not in ("mask", "keep"):
            raise InputError('secrets must be "mask" or "keep"')
        return cls(secrets == "keep")

    @cached_property
    def quiet(self) -> "Masking":
        """Return a copy that never warns, for what is looked up or compared, and not stored."""
        return Masking(self.keeps, tells=False)

    def text(self, text: T) -> T:
        """Mask a text. Anything but a str is left for a check to refuse."""
        return cast(T, self._masked(text, tagged=False))

    def label(self, label: T, field: str = "") -> T:
        """Mask a label, keeping different ones apart. `field` names it, as "Authorization"."""
        if field and isinstance(label, str):
            lead = f"{self.quiet.label(field)[-_MAX_FIELD_CHARACTERS:]}: "
            if (whole := self._masked(lead + label, tagged=True)).startswith(lead):
                return cast(T, whole.removeprefix(lead))
        return cast(T, self._masked(label, tagged=True))

    def value(self, value: Any, field: str = "") -> Any:
        """Mask each string in a JSON value of checked depth, as a label."""
        if self.keeps:
            return value
        if isinstance(value, Mapping):
            return {self.label(key): self.value(one, key) for key, one in value.items()}
        if isinstance(value, list | tuple):
            is_lines = all(isinstance(one, str) for one in value)
            return [self.value(one, field) for one in (self._lines(value) if is_lines else value)]
        return self.label(value, field)

    def checked_label(self, name: str, value: object) -> str:
        return arguments.checked_label(name, self.label(value))

    def optional_label(self, name: str, value: object) -> str | None:
        return arguments.optional_label(name, self.label(value))

    def checked_note(self, name: str, value: object) -> str:
        return arguments.checked_note(name, self.text(value))

    def optional_note(self, name: str, value: object) -> str | None:
        return arguments.optional_note(name, self.text(value))

    def checked_lines(self, name: str, value: object) -> list[str]:
        lines = self._lines(arguments.checked_lines(name, value))
        return arguments.checked_lines(name, map(self.text, lines))

    def metadata(self, checked: str | None) -> str | None:
        """Mask the JSON that `arguments.checked_metadata` returns."""
        if checked is None or self.keeps:
            return checked
        masked = self.value(given := json.loads(checked))
        return checked if masked == given else arguments.checked_metadata("metadata", masked)

    def _lines(self, lines: Sequence[str]) -> Sequence[str]:
        masked = lines if self.keeps else masked_pieces(lines)
        if self.tells:
            report_masked(any(map(ne, lines, masked)))
        return masked

    def _masked(self, text: Any, tagged: bool) -> Any:
        if self.keeps or not isinstance(text, str):
            return text
        masked, count = masked_credentials(text, tagged=tagged)
        if count and self.tells:
            report_masked(count)
        return masked if count else text
