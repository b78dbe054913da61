"""A JSON value of any size, kept in an episode's metadata.

A copy refers to its original's strings, so that erasing the original leaves none of them.
"""

import json
import math
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar

import agidb
from agidb._base.masking import Masking

MAX_CHARACTERS = 1 << 26
MAX_DEPTH = 100
SEARCHED_CHARACTERS = 20_000

_INLINE_BYTES, _INLINE_DEPTH = 32_000, 30
_PART_CHARACTERS = 15_000  # of up to four bytes each

T = TypeVar("T")
Draft = dict[str, Any]
"""An item for `observe_many`."""
_SHARED, _OWN = "#", "="


def masked_value(db: "agidb.Engine", name: str, value: T) -> T:
    """Mask a value before it is cut or made searchable, since a cut could part a credential."""
    _depth(name, value, 1)
    masked: T = Masking.of(db.secrets).value(value)
    return masked


def packed(db: "agidb.Engine", name: str, value: object, draft: Draft) -> list[Draft]:
    """Return the episodes to store, in order. The last is the draft, which leads to the value."""
    depth = _depth(name, value, 1)
    encoded = json.dumps(value, ensure_ascii=False, default=dict)
    if len(encoded) > MAX_CHARACTERS:
        raise agidb.LimitError(
            f"{name} is over the limit of {MAX_CHARACTERS:,} characters as JSON; "
            "keep it elsewhere and refer to it"
        )
    try:
        inline = len(encoded.encode()) <= _INLINE_BYTES and depth <= _INLINE_DEPTH
    except UnicodeEncodeError:  # a lone surrogate, which only an escape can carry
        inline, encoded = False, json.dumps(value, default=dict)
    if inline:
        return [{**draft, "metadata": {**draft["metadata"], "value": json.loads(encoded)}}]
    token = uuid.uuid4().hex
    parts = [
        {
            **draft,
            "text": "(part of a large value)",
            "facts": [],
            "metadata": {"part_of": token, "start": at, "json": piece},
        }
        for at, piece in _pieces(encoded, Masking.of(db.secrets).quiet)
    ]
    pointer = {"parts": token, "characters": len(encoded)}
    return [*parts, {**draft, "metadata": {**draft["metadata"], **pointer}}]


def unpacked(db: "agidb.Engine", episode: "agidb.Episode") -> Any:
    """Return an episode's value, or None if a part has been unlearned."""
    if "value" in episode.metadata:
        return episode.metadata["value"]
    parts = sorted(_parts(db, episode), key=lambda part: part.metadata["start"])
    encoded = "".join([part.metadata["json"] for part in parts])
    return json.loads(encoded) if len(encoded) == episode.metadata["characters"] else None


def ids_with_parts(db: "agidb.Engine", episodes: Iterable["agidb.Episode"]) -> list[str]:
    return [one.id for episode in episodes for one in (episode, *_parts(db, episode))]


def searchable(texts: Iterable[str]) -> str:
    """Join texts as an episode's text, which is empty if there are none."""
    return "\n".join(texts).strip()[:SEARCHED_CHARACTERS].encode(errors="replace").decode()


def _pieces(encoded: str, masking: Masking) -> Iterator[tuple[int, str]]:
    """Yield pieces with their starts. None looks like a credential, which masking would spoil."""
    at = 0
    while piece := encoded[at : at + _PART_CHARACTERS]:
        while masking.text(piece) != piece:
            piece = piece[: len(piece) // 2]
        yield at, piece
        at += len(piece)


def _parts(db: "agidb.Engine", episode: "agidb.Episode") -> Iterator["agidb.Episode"]:
    if token := episode.metadata.get("parts"):
        yield from db.between(where={"part_of": token})


def _depth(name: str, value: object, level: int) -> int:
    """Return a value's depth, refusing whatever JSON would change or cannot hold."""
    if level > MAX_DEPTH:
        raise agidb.LimitError(f"{name} is nested over the limit of {MAX_DEPTH} deep; flatten it")
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise agidb.InputError(f"{name} has a key that is not a str; use str keys")
        value = list(value.values())
    if isinstance(value, list | tuple):
        return max([_depth(name, one, level + 1) for one in value], default=level)
    if value is None or isinstance(value, str | int):
        return level
    if isinstance(value, float) and math.isfinite(value):
        return level
    raise agidb.InputError(
        f"{name} holds {value!r:.60}, which JSON cannot; "
        "convert it to text, a number, a list or a dict"
    )


def copy_of(value: object, original: object) -> Any:
    """Return `value`, with each string that `original` has too replaced by its number there."""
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
