"""Between mem0's dicts and episodes, whose metadata is a memory's fields and its id."""

import hashlib
import logging
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

import agidb
from agidb.integrations._common.episodes import WORDING
from agidb.integrations.mem0.filters import SCOPE_IDS, Fields

SOURCE = "mem0"
ID = "mem0_id"

_FIXED = (*SCOPE_IDS, "actor_id", "role", ID, WORDING)
_PROMOTED = (*SCOPE_IDS, "actor_id", "role", "expiration_date")
_NOT_METADATA = {*_FIXED, *_PROMOTED, "created_at"}

_log = logging.getLogger("agidb.mem0")


class ChatMessage(NamedTuple):
    text: str
    role: str
    name: str | None


def messages_in(given: object) -> Iterator[ChatMessage]:
    """Yield messages, except system prompts and those with no role or text, as in mem0."""
    if isinstance(given, str):
        given = {"role": "user", "content": given}
    for number, message in enumerate(given if isinstance(given, list | tuple) else [given], 1):
        if not isinstance(message, Mapping) or not isinstance(message.get("role"), str | None):
            raise agidb.InputError(
                f"a message must be a dict of 'role' and 'content', not {message!r:.60}"
            )
        role, content = message.get("role"), message.get("content")
        if role == "system" or content is None:
            continue
        if not role:
            _log.warning("message %d is left out, since it has no 'role'; give it one", number)
        elif (text := _text_of(content, number)).strip():
            yield ChatMessage(text, role, message.get("name") or None)


def _text_of(content: object, number: int) -> str:
    parts = content if isinstance(content, list | tuple) else [content]
    found = [part.get("text") if isinstance(part, Mapping) else part for part in parts]
    texts = [text for text in found if isinstance(text, str)]
    if len(texts) < len(found):
        _log.warning("what is not text in message %d is left out; describe it in words", number)
    return " ".join(texts)


def with_metadata(fields: Fields, metadata: object) -> dict[str, Any]:
    """Merge metadata into a memory's fields. It cannot move the memory to another scope."""
    if metadata is None:
        return dict(fields)
    if not isinstance(metadata, Mapping):
        raise agidb.InputError(f"metadata must be a dict, not {type(metadata).__name__}")
    for name in _FIXED:
        if name in metadata and metadata[name] != fields.get(name):
            raise agidb.InputError(f"metadata cannot set {name!r}; use another key")
    merged = {**fields, **metadata}
    if "expiration_date" in metadata:
        merged["expiration_date"] = checked_day(metadata["expiration_date"])
    return merged


def checked_day(value: Any) -> str | None:
    if value is None or isinstance(value, date):
        return value.isoformat()[:10] if value else None
    try:
        return date.fromisoformat(value).isoformat()
    except (TypeError, ValueError):
        raise agidb.InputError(f"expiration_date must be YYYY-MM-DD, not {value!r:.60}") from None


def has_expired(episode: "agidb.Episode", now: datetime) -> bool:
    day = episode.metadata.get("expiration_date")
    return bool(day and day < now.astimezone(UTC).date().isoformat())


def item_of(episode: "agidb.Episode") -> dict[str, Any]:
    fields, updated_at = episode.metadata, episode.at.astimezone(UTC).isoformat()
    return {
        "id": fields.get(ID, episode.id),  # an imported one has none until it is updated
        "memory": episode.text,
        "hash": hashlib.md5(episode.text.encode(), usedforsecurity=False).hexdigest(),
        "metadata": {name: fields[name] for name in fields if name not in _NOT_METADATA} or None,
        "created_at": fields.get("created_at", updated_at),
        "updated_at": updated_at,
        **{name: fields[name] for name in _PROMOTED if name in fields},
    }


def filterable(item: Fields) -> Fields:
    return {"data": item["memory"], **item, **(item["metadata"] or {})}


def change_of(episode: "agidb.Episode", before: "agidb.Episode | None") -> dict[str, Any]:
    item = item_of(episode)
    return {
        "id": episode.id,
        "memory_id": item["id"],
        "old_memory": before and before.text,
        "new_memory": episode.text,
        "event": "UPDATE" if before else "ADD",
        "is_deleted": False,
        **{name: item.get(name) for name in ("created_at", "updated_at", "actor_id", "role")},
    }
