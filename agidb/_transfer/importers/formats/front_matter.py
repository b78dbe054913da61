"""The properties at the top of a note: blocks of YAML or TOML, or Logseq's `name:: value` lines."""

import re
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from agidb._transfer.importers.formats import vault_markup

_MAX_VALUES, _MAX_DEPTH = 100, 4  # YAML's aliases can make a few lines hold millions
_FIELD = re.compile(r"(\w[\w -]{0,40})[:=](.*)")
_PROPERTY = re.compile(r"(?:- |  )?([\w-]+):: ?(.*)")


def front_matter(lines: list[str]) -> tuple[dict[str, str], int]:
    """Return the properties as text, by lower-case name, and the number of lines that they take."""
    fields: dict[str, Any] = {}
    end = 0
    while block := _block(lines, end):
        fields, end = block[0] | fields, block[1]
    if not end:
        found = list(takewhile(bool, map(_PROPERTY.fullmatch, lines)))
        fields = {one[1]: one[2] for one in found if one and one[1] not in vault_markup.INTERNAL}
        end = len(found)
    texts = {
        str(name).strip().lower(): ", ".join(islice(_values(value), _MAX_VALUES))
        for name, value in fields.items()
    }
    return {name: text for name, text in texts.items() if text}, end


def _block(lines: list[str], start: int) -> tuple[dict[str, Any], int] | None:
    at = next((at for at in range(start, len(lines)) if lines[at]), len(lines))
    mark, rest = "".join(lines[at : at + 1]), lines[at + 1 :]
    if mark not in ("---", "+++") or mark not in rest:
        return None
    inside = rest[: rest.index(mark)]
    fields = _parsed(inside, mark)
    if fields is None:
        fields = _field_by_field(inside, mark)
    return None if fields is None or (start and not fields) else (fields, at + len(inside) + 2)


def _parsed(lines: list[str], mark: str) -> dict[str, Any] | None:
    text = "\n".join(lines)
    with suppress(YAMLError, ValueError, TypeError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        fields = tomllib.loads(text) if mark == "+++" else YAML(typ="base").load(text)
        return fields if isinstance(fields, dict) else None
    return None


def _field_by_field(lines: list[str], mark: str) -> dict[str, Any] | None:
    """Read a block that is not valid as a whole, as with `title: Bees: a guide`."""
    groups: list[tuple[re.Match[str], list[str]]] = []
    for line in lines:
        if field := _FIELD.fullmatch(line):
            groups.append((field, [line]))
        elif groups and line[:1] in " \t-":
            groups[-1][1].append(line.expandtabs(2))
        elif line and line[0] not in "#[]":  # prose between two rules
            return None
    fields: dict[str, Any] = {}
    for field, group in groups:
        fields |= _parsed(group, mark) or {field[1]: field[2].strip().strip("\"'")}
    return fields


def _values(value: object, depth: int = 0) -> Iterator[str]:
    if depth > _MAX_DEPTH:
        yield "..."
    elif isinstance(value, dict):
        for name, inner in value.items():
            if isinstance(name, str):  # otherwise it is a template's {{placeholder}}
                label = "" if name == "name" else f"{name}: "
                yield from (label + one for one in _values(inner, depth + 1))
    elif isinstance(value, list):
        match value:
            case [[str(name)]]:  # a [[link]] without quotes
                yield f"[[{name}]]"
            case _:
                for inner in value:
                    yield from _values(inner, depth + 1)
    elif (text := " ".join(str(value).split())) not in ("", "~", "null", "None"):
        yield text
