"""An item as an episode. Its metadata has a term for the item, and one for each prefix."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime

from langgraph.store.base import PutOp, get_text_at_path

import agidb
from agidb.integrations._common.episodes import WORDING, wording_of
from agidb.integrations._common.json_values import Draft, masked_value, packed, searchable

SOURCE = "langgraph"
INDEXED = "langgraph_indexed"

_ADDRESS = "langgraph_item"
_MAX_LABELS, _MAX_ADDRESS_BYTES = 64, 4096
_MAX_LABEL_CHARACTERS = 80

Namespace = tuple[str, ...]
Address = tuple[Namespace, str]


def at_address(namespace: Namespace, key: str) -> dict[str, object]:
    return {_ADDRESS: [*namespace, key]}


def under(prefix: Namespace) -> dict[str, object]:
    digest = hashlib.blake2b(
        ".".join(prefix).encode(errors="surrogatepass"), digest_size=16
    ).hexdigest()
    return {f"langgraph_prefix_{len(prefix)}": digest}


def address_of(episode: "agidb.Episode") -> Address:
    *namespace, key = episode.metadata[_ADDRESS]
    return tuple(namespace), key


def created_at(episode: "agidb.Episode") -> datetime:
    first = episode.metadata.get("created_at")
    return (datetime.fromisoformat(first) if first else episode.at).astimezone(UTC)


def checked_paths(name: str, paths: object) -> Sequence[str]:
    if not isinstance(paths, list | tuple) or not all(isinstance(one, str) for one in paths):
        raise agidb.InputError(
            f"{name} must be a list of paths such as ['text'], not {paths!r:.60}"
        )
    return paths


def drafts_of(
    db: "agidb.Engine", op: PutOp, fields: Sequence[str], replaced: "agidb.Episode | None"
) -> list[Draft]:
    if not isinstance(op.value, Mapping):
        raise agidb.InputError(f"a value must be a dict, not {type(op.value).__name__}")
    size = len("".join([*op.namespace, op.key]).encode(errors="replace"))
    if len(op.namespace) > _MAX_LABELS or size > _MAX_ADDRESS_BYTES:
        raise agidb.LimitError(
            f"a namespace and key are over the limit of {_MAX_LABELS} labels or "
            f"{_MAX_ADDRESS_BYTES:,} bytes; shorten them"
        )
    metadata = at_address(op.namespace, op.key)
    for length in range(len(op.namespace) + 1):
        metadata |= under(op.namespace[:length])
    if replaced:
        metadata["created_at"] = created_at(replaced).isoformat()
    value = masked_value(db, "a value", op.value)
    # Without facts, since one item's "I" has nothing to do with another's.
    drafts = packed(db, "a value", value, {"source": SOURCE, "facts": [], "metadata": metadata})
    paths = fields if op.index is None else checked_paths("index", op.index or [])
    text = searchable(one for path in paths for one in _texts(value, path))
    drafts[-1]["text"] = text or "(not indexed)"
    drafts[-1]["metadata"] |= {INDEXED: bool(text), WORDING: wording_of(text)}
    return drafts


def _texts(value: Mapping[str, object], path: str) -> Iterator[str]:
    yield from _lines(value, "") if path == "$" else get_text_at_path(value, path)


def _lines(value: object, label: str) -> Iterator[str]:
    """Yield a value as plain lines, since JSON's escapes would run into words."""
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _lines(inner, f"{label}{key}: ")
    elif isinstance(value, list | tuple):
        for inner in value:
            yield from _lines(inner, label)
    elif value is not None:
        yield f"{label[-_MAX_LABEL_CHARACTERS:]}{value}"
