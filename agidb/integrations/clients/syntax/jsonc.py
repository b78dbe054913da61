"""Editing JSON settings in place, keeping their comments and layout."""

import json
import re
from typing import NamedTuple

from agidb._base.jsonc import load as load
from agidb._base.jsonc import to_strict

Keys = tuple[str | int, ...]

NAME = "JSON"

_NEXT_COMMA = re.compile(r"(?>\s|//[^\r\n]*|/\*(?s:.*?)\*/)*+,")
_SPACE = re.compile(r"\s*")
_REST_OF_LINE = re.compile(r"(?>[ \t]|/\*[^\n]*?\*/)*+(?://[^\r\n]*)?(?=\r?\n)")
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def put(text: str, keys: Keys, value: object) -> str:
    """Set a value in an existing container. An index past an array's end appends."""
    if not to_strict(text).strip():
        text = f"{text.rstrip()}\n{{}}\n".lstrip()
    plain = to_strict(text)
    opening, items, closing = _container(plain, keys[:-1])
    unit = next(iter(re.findall(r"\n([ \t]+)\S", plain[:4096])), "  ")
    if old := _find(items, keys[-1]):
        shown = _rendered(value, _indent(plain, old.start), unit)
        return text[: old.value] + shown + text[old.end :]
    name = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
    if not items:
        outer = _indent(plain, opening)
        inside = text[opening + 1 : closing].rstrip()
        added = f"\n{outer}{unit}{name}{_rendered(value, outer + unit, unit)}\n{outer}"
        return text[: opening + 1] + inside + added + text[closing:]
    last = items[-1]
    comma = _comma_after(text, last)
    after = last.end if comma is None else comma + 1
    own_comma, trailing = (",", "") if comma is None else ("", ",")
    if "\n" in plain[opening:closing]:
        indent = _indent(plain, last.start)
        line_end = rest.end() if (rest := _REST_OF_LINE.match(text, after)) else after
        added = f"\n{indent}{name}{_rendered(value, indent, unit)}"
    else:
        line_end, added = after, f" {name}{json.dumps(value, ensure_ascii=False)}"
    return text[:after] + own_comma + text[after:line_end] + added + trailing + text[line_end:]


def remove(text: str, keys: Keys) -> str:
    """Remove a value. Comments around it stay."""
    opening, items, closing = _container(to_strict(text), keys[:-1])
    old = _find(items, keys[-1])
    if old is None:
        return text
    start, end = len(text[: old.start].rstrip(" \t")), old.end
    comma = _comma_after(text, old)
    between = "" if comma is None else text[end:comma].lstrip(" \t")
    rest = between + text[end if comma is None else comma + 1 :]
    before = text[:start]
    if before.endswith("\n") and re.match(r"[ \t]*\r?\n", rest):  # it had its lines to itself
        before, rest = before[:-1].removesuffix("\r"), rest.lstrip(" \t")
    if comma is None and len(items) > 1 and (earlier := _comma_after(text, items[-2])):
        before = before[:earlier] + before[earlier + 1 :]
    kept = before + rest
    closing -= len(text) - len(kept)
    is_empty = not kept[opening + 1 : closing].strip()
    return kept[: opening + 1] + kept[closing:] if is_empty else kept


def _container(plain: str, keys: Keys) -> tuple[int, list[_Item], int]:
    opening = _skip(plain, 0)
    items, closing = _items(plain, opening)
    for key in keys:
        found = _find(items, key)
        if found is None:
            raise KeyError(key)
        opening = found.value
        items, closing = _items(plain, opening)
    return opening, items, closing


def _items(plain: str, opening: int) -> tuple[list[_Item], int]:
    items: list[_Item] = []
    at = _skip(plain, opening + 1)
    while plain[at] not in "]}":
        key, value = len(items), at
        if plain[opening] == "{":
            key, colon = _DECODER.raw_decode(plain, at)
            value = _skip(plain, _skip(plain, colon) + 1)
        end = _DECODER.raw_decode(plain, value)[1]
        items.append(_Item(key, at, value, end))
        at = _skip(plain, end)
        at = _skip(plain, at + 1) if plain[at] == "," else at
    return items, at


def _find(items: list[_Item], key: str | int) -> _Item | None:
    """Return the item with a key: the last of two with one name, as parsers do."""
    return next((item for item in reversed(items) if item.key == key), None)


def _comma_after(text: str, item: _Item) -> int | None:
    found = _NEXT_COMMA.match(text, item.end)
    return found.end() - 1 if found else None


def _skip(plain: str, at: int) -> int:
    return spaces.end() if (spaces := _SPACE.match(plain, at)) else at


def _indent(plain: str, at: int) -> str:
    line = plain[plain.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def _rendered(value: object, indent: str, unit: str) -> str:
    """Format a value. A list of texts stays on one line, as a command's arguments do."""
    inner = indent + unit
    if isinstance(value, dict) and value:
        lines = [f"{json.dumps(key)}: {_rendered(one, inner, unit)}" for key, one in value.items()]
    elif isinstance(value, list) and not all(isinstance(one, str) for one in value):
        lines = [_rendered(one, inner, unit) for one in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    opening, closing = ("{", "}") if isinstance(value, dict) else ("[", "]")
    return opening + ",".join(f"\n{inner}{line}" for line in lines) + f"\n{indent}{closing}"
