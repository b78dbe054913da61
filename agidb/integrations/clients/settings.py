"""A file of settings as data, whatever its syntax. Every edit is checked by reading it again."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Protocol

import agidb
from agidb._base.extras import import_extra
from agidb.integrations.clients.files import PlannedFile
from agidb.integrations.clients.syntax.jsonc import Keys

_MODULES = {".toml": "toml", ".yaml": "yaml", ".yml": "yaml"}


class Syntax(Protocol):
    NAME: str

    def load(self, text: str) -> Any: ...
    def put(self, text: str, keys: Keys, value: Any) -> str: ...
    def remove(self, text: str, keys: Keys) -> str: ...


class SettingsFile:
    def __init__(self, file: PlannedFile) -> None:
        self._file, self.path = file, file.path
        module = _MODULES.get(file.path.suffix.lower(), "jsonc")
        self._syntax: Syntax = import_extra(f"agidb.integrations.clients.syntax.{module}", "mcp")
        try:
            self._data = self._syntax.load(file.text or "")
        except (ValueError, RecursionError) as error:
            raise self._refusal(f"is not valid {self._syntax.NAME} ({error})") from None
        if not isinstance(self._data, dict):
            raise self._refusal("does not hold named settings")

    def get(self, *keys: str | int, kind: type | None = None) -> Any:
        """Return a value, or None if it is missing. One that is not of the `kind` is refused."""
        value = _at(self._data, keys)
        if kind and value is not None and not isinstance(value, kind):
            wanted = "a list" if kind is list else "a table of named settings"
            raise self._refusal(f"has a {'.'.join(map(str, keys))} that is not {wanted}")
        return value

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, making missing containers. An index past a list's end appends."""
        if self.get(*keys) == value:
            return
        *outer, key = keys
        if self.get(*outer, kind=list if isinstance(key, int) else dict) is None:
            self.put(tuple(outer), [value] if isinstance(key, int) else {key: value})
            return
        expected = _copied_along(self._data, outer)
        place = slice(key, key + 1) if isinstance(key, int) else key
        _at(expected, outer)[place] = [value] if isinstance(key, int) else value
        self._edit(lambda text: self._syntax.put(text, keys, value), expected)

    def remove(self, keys: Keys) -> None:
        """Remove a value, and the containers that this empties unless the user had them before."""
        expected = _copied_along(self._data, keys[:-1])
        del _at(expected, keys[:-1])[keys[-1]]
        self._edit(lambda text: self._syntax.remove(text, keys), expected)
        outer = keys[:-1]
        if (self._file.text or "").strip() in ("", "{}"):
            self._file.discard()
        elif outer and self.get(*outer) in ({}, []) and not self._was_there(outer):
            self.remove(outer)

    def _was_there(self, keys: Keys) -> bool:
        with suppress(ValueError):
            return _at(self._syntax.load(self._file.original() or ""), keys) in ({}, [])
        return False

    def _edit(self, change: Callable[[str], str], expected: Any) -> None:
        with suppress(ValueError, LookupError):
            text = change(self._file.text or "")
            found = self._syntax.load(text)
            # TOML drops a table that only its children implied.
            if _without_empties(found) == _without_empties(expected):
                self._file.text, self._data = text, found
                return
        raise agidb.InputError(
            f"{self.path} is laid out in a way that agidb cannot edit safely; edit it by hand"
        )

    def _refusal(self, fault: str) -> agidb.InputError:
        return agidb.InputError(f"{self.path} {fault}, so it was left alone; fix it and try again")


def _at(data: Any, keys: Sequence[str | int]) -> Any:
    for key in keys:
        if isinstance(key, int):
            data = data[key] if isinstance(data, list) and key < len(data) else None
        else:
            data = data.get(key) if isinstance(data, dict) else None
    return data


def _copied_along(data: Any, keys: Sequence[str | int]) -> Any:
    """Copy only the containers on one path, so that an edit through a YAML alias shows up."""
    copied = data.copy()
    if keys:
        copied[keys[0]] = _copied_along(data[keys[0]], keys[1:])
    return copied


def _without_empties(data: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if value != {}}
