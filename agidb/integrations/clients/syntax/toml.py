"""TOML, through tomlkit, which keeps what it is not asked to change."""

import re
import tomllib
from typing import Any

import tomlkit
from tomlkit.items import Comment, InlineTable, Table, Whitespace

from agidb.integrations.clients.syntax.jsonc import Keys

NAME = "TOML"

_COMMENTED = re.compile(r"^(#.*\n(?:#.*\n|\n)*)(\[.*\].*\n)", re.MULTILINE)


def load(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value. A new table goes last, so as not to part a comment from its subject."""
    document = tomlkit.parse(text)
    container = _container(document, keys[:-1])
    if isinstance(value, dict) and keys[-1] not in container:
        nested: Any = value
        for key in reversed(keys):
            nested = {key: nested}
        appended = f"{text}\n{tomlkit.dumps(nested)}" if text else tomlkit.dumps(nested)
        try:
            load(appended)
            return appended
        except tomllib.TOMLDecodeError:  # its parent is an inline table, which is closed
            value = _inline(value)
    if keys[-1] not in container and (following := _comments_after(container)):
        line = tomlkit.dumps({str(keys[-1]): value})
        container[keys[-1]] = value
        return _ahead_of(tomlkit.dumps(document), line, following)
    container[keys[-1]] = value
    return tomlkit.dumps(document)


def remove(text: str, keys: Keys) -> str:
    document = tomlkit.parse(text)
    container = _container(document, keys[:-1])
    following = _comments_after(container[keys[-1]])
    del container[keys[-1]]
    kept = tomlkit.dumps(document)
    for comments, header in _COMMENTED.findall(text):  # tomlkit loses them after a scattered table
        if comments not in kept:
            kept = kept.replace(header, comments + header, 1)
    if following and kept.count(following) < text.count(following):
        tail = text[text.rindex(following) + len(following) :]
        head = kept.removesuffix(tail) if kept.endswith(tail) else kept
        return head + following + kept[len(head) :]
    return kept[:-1] if kept.endswith("\n\n") and not text.endswith("\n\n") else kept


def _ahead_of(text: str, line: str, comments: str) -> str:
    """Move a new line above the comments that belong to the next table."""
    return text.replace(comments + line, line + comments, 1)


def _container(document: Any, keys: Keys) -> Any:
    for key in keys:
        document = document[key]
    return document


def _inline(value: Any) -> InlineTable:
    table = tomlkit.inline_table()
    table.update(
        {key: _inline(one) if isinstance(one, dict) else one for key, one in value.items()}
    )
    return table


def _comments_after(table: object) -> str:
    """Return the comments above the next table, which tomlkit counts as this one's."""
    trailing = ""
    for _, item in reversed(table.value.body if isinstance(table, Table) else []):
        if not isinstance(item, Comment | Whitespace):
            trailing = _comments_after(item) + trailing
            break
        trailing = item.as_string() + trailing
    return trailing.lstrip("\n")
