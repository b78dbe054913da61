"""Checking callers' text, numbers, metadata and callbacks against their limits."""

import json
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

from agidb.errors import InputError, LimitError

MAX_TEXT_BYTES = 1 << 20
MAX_CUE_BYTES = 1 << 16
MAX_LABEL_BYTES = 1 << 12
MAX_NOTE_BYTES = 1 << 14
MAX_LINES = 1000
MAX_METADATA_BYTES = 1 << 16
MAX_METADATA_DEPTH = 32
MAX_MATCHES = 10_000

# The plain types come first, since a test of an abstract one is slow.
_WHOLE, _REAL = (int, numbers.Integral), (int, float, numbers.Real)
_MAX_INTEGER_BITS = 4096  # Python refuses to print much larger ones


def checked_text(name: str, value: object, most_bytes: int, remedy: str = "shorten it") -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} must be a str, not {type(value).__name__}")
    if len(value) > most_bytes or _utf8_size(name, value) > most_bytes:
        raise LimitError(f"{name} is over the limit of {_size(most_bytes)} of UTF-8; {remedy}")
    if not value or value.isspace():
        raise InputError(f"{name} is blank; pass some text")
    return str.__str__(value)  # plain, since enums and NumPy's strings print differently


def checked_label(name: str, value: object) -> str:
    return checked_text(name, value, MAX_LABEL_BYTES)


def optional_label(name: str, value: object) -> str | None:
    return None if value is None else checked_label(name, value)


def checked_note(name: str, value: object) -> str:
    """Check a text of a goal, a belief, a procedure, a pin or a session."""
    return checked_text(name, value, MAX_NOTE_BYTES, "shorten it, or observe it as an episode")


def optional_note(name: str, value: object) -> str | None:
    return None if value is None else checked_note(name, value)


def checked_lines(name: str, value: object) -> list[str]:
    """Check a list of texts. One text counts as a list of one, and None as an empty list."""
    if value is None or isinstance(value, str | os.PathLike):
        value = [] if value is None else [value]
    if isinstance(value, bytes | Mapping) or not isinstance(value, Iterable):
        raise InputError(f"{name} must be a list of texts, not {type(value).__name__}")
    lines = list(islice(value, MAX_LINES + 1))
    if len(lines) > MAX_LINES:
        raise LimitError(f"{name} is over the limit of {MAX_LINES:,} entries; pass fewer")
    texts = [os.fspath(line) if isinstance(line, os.PathLike) else line for line in lines]
    return [checked_note(f"an entry of {name}", text) for text in texts]


def checked_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be True or False, not {value!r:.60}")
    return value


def checked_count(name: str, value: object, least: int, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, _WHOLE):
        raise InputError(f"{name} must be a whole number, not {type(value).__name__}")
    count = int(value)
    if count < least:
        raise InputError(f"{name} is too small; pass {least} or more")
    if most is not None and count > most:
        raise LimitError(f"{name} is over the limit of {most:,}; pass a smaller number")
    return count


def checked_share(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, _REAL) or value < 0 or not value <= 1:
        raise InputError(f"{name} must be a number from 0 to 1, not {value!r}")
    return float(value)


def checked_metadata(name: str, value: object) -> str | None:
    """Check metadata and return it as JSON, or None if it is empty."""
    if value is None:
        return None
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a dict, not {type(value).__name__}")
    plain = _JsonChecker(name).plain(value, depth=1)
    encoded = json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
    if _utf8_size(name, encoded) > MAX_METADATA_BYTES:
        raise _too_large(name)
    return encoded if value else None


def comparable(metadata: str | None) -> list[str]:
    """Return each key and value as canonical text: in any order, and 1.0 as 1."""
    items = json.loads(metadata, parse_float=_whole_if_equal).items() if metadata else ()
    return sorted(json.dumps(item, sort_keys=True) for item in items)


def _whole_if_equal(text: str) -> float:
    number = float(text)
    return int(number) if number.is_integer() else number


class _JsonChecker:
    """Checks a JSON value, counting so that a huge or circular one is refused early."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._room = MAX_METADATA_BYTES

    def plain(self, value: object, depth: int) -> object:
        self._room -= 1 + (len(value) if isinstance(value, str) else 0)
        if self._room < 0:
            raise _too_large(self._name)
        if not isinstance(value, Mapping | list | tuple):
            return self._scalar(value)
        if depth > MAX_METADATA_DEPTH:
            raise LimitError(
                f"{self._name} is nested over the limit of {MAX_METADATA_DEPTH} deep; flatten it"
            )
        if isinstance(value, Mapping):
            return {self._key(key): self.plain(item, depth + 1) for key, item in value.items()}
        return [self.plain(item, depth + 1) for item in value]

    def _key(self, key: object) -> object:
        if not isinstance(key, str):
            raise InputError(f"{self._name} has a key of type {type(key).__name__}; use str keys")
        return self.plain(key, 0)

    def _scalar(self, value: object) -> object:
        if isinstance(value, float) and not math.isfinite(value):
            raise InputError(f"{self._name} holds {value}, which JSON cannot; use None or text")
        if isinstance(value, int) and value.bit_length() > _MAX_INTEGER_BITS:
            raise LimitError(f"{self._name} holds an integer over 4,096 bits; pass it as text")
        if value is None or isinstance(value, str | int | float):
            return value
        raise InputError(
            f"{self._name} holds a {type(value).__name__}, which JSON cannot; "
            "convert it to text, a number, a list or a dict"
        )


def _too_large(name: str) -> LimitError:
    return LimitError(
        f"{name} is over the limit of {_size(MAX_METADATA_BYTES)} as JSON; "
        "keep large values elsewhere and refer to them"
    )


def _utf8_size(name: str, text: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError as error:
        raise InputError(
            f"{name} has a lone surrogate at character {error.start}; "
            "decode its source with the right encoding, or remove that character"
        ) from None


def _size(count: int) -> str:
    return f"{count >> 20} MiB" if count >= 1 << 20 else f"{count >> 10} KiB"


Progress = Callable[[int, int], None]
"""It is told the count done and the total."""


def checked_progress(progress: Progress | None) -> Progress:
    if progress is not None and not callable(progress):
        raise InputError("progress must be a function that takes the count done and the total")
    return progress or (lambda done, total: None)
