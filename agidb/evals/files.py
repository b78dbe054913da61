"""Reading the files that evaluations are given, so that a bad one gets one clear line."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agidb.errors import InputError

PathLike = str | os.PathLike[str]

_MISSHAPEN = (LookupError, ValueError, TypeError, AttributeError, OverflowError, RecursionError)


def read_json(path: PathLike) -> Any:
    """Read a JSON file of UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    try:
        return json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; name a JSON file") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not Unicode text (byte {error.start}); name a JSON file saved as UTF-8"
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} is not valid JSON ({error}); name another file, or fetch it again"
        ) from error


@contextmanager
def expecting(what: str, place: object) -> Iterator[None]:
    """Blame the file, at `place`, for whatever goes wrong while its JSON is picked apart."""
    try:
        yield
    except InputError:
        raise
    except _MISSHAPEN as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{place}: {cause}; expected {what}") from error


def objects(value: object, name: str) -> list[dict[str, Any]]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise ValueError(f"{name} is not a list of objects")
    return value


def text(record: dict[str, Any], key: str) -> str:
    value = record[key]
    if not isinstance(value, str):
        raise ValueError(f"{key!r} is not text")
    return value


def whole_number(value: object, name: str) -> int:
    """Return a whole number, also when it is written as 7.0 or "7"."""
    digits = str(value).strip().removesuffix(".0")
    if not digits.isdecimal():
        raise ValueError(f"{name} is {value!r:.40}, not a whole number")
    return int(digits)
