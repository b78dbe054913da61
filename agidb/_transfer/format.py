"""The types of record in an export, their fields, and what each may hold. See docs/export.md.

This is a public format. A version may gain nothing and lose nothing once it has been released.

An erasure on request has no `unlearning`. The tombstone of a reason or a note has a hash of its
record's id, and the record then has "[forgotten]" there.
"""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

from agidb._base import arguments
from agidb._store.fields import (
    COUNT,
    EPISODE_ID,
    FLAG,
    LABEL,
    ORIGIN,
    SHARE,
    TEXT,
    TIME,
    Field,
    id_of,
    list_of,
    matching,
    one_of,
    required,
)
from agidb._store.forgetting import tombstones
from agidb._store.kinds import KINDS, KINDS_BY_TYPE
from agidb._store.store import Snapshot
from agidb._store.tables.beliefs import CONSOLIDATION
from agidb._store.tables.claims import MAX_VAGUENESS
from agidb._store.transfer import export_rows
from agidb._store.transfer.sync_marks import Marks
from agidb.errors import InputError
from agidb.types.media import MediaKind, Role

VERSION = 2
"""Each version has every type of record that the one before it had."""

ExportRecord = dict[str, Any]
"""Its `type` and every field of that type. Times are instants, and metadata is JSON text."""


T = TypeVar("T")

_CHARACTERS_A_RECORD = 256
_LONG_FIELDS = ("text", "metadata", "signatures", "transcript")


def _hex(size: int) -> Field:
    return matching(rf"[0-9a-f]{{{2 * size}}}", f"{2 * size} hexadecimal digits")


def _words(name: str, value: object) -> object:
    """Check text that was derived from a caller's, and so may be empty or longer."""
    is_blank = isinstance(value, str) and len(value) < 99 and not value.strip()
    return value if is_blank else arguments.checked_text(name, value, arguments.MAX_TEXT_BYTES)


def _seconds(name: str, value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value < 2**53:
        raise InputError(f"{name} must be a number of seconds, not {value!r:.60}")
    return float(value)


def _hypervectors(name: str, value: object) -> object:
    size = 0
    with suppress(TypeError, ValueError):
        size = len(base64.b64decode(value, validate=True)) if isinstance(value, str) else 0
    if not size or size % 1024:
        raise InputError(f"{name} must be hypervectors of 1,024 bytes each, in Base64")
    return value


_WORDS = Field("text", _words)
_ANY_ID = id_of("[a-z]{1,16}")._replace(holds_ids=False)  # a tombstone's id is never renewed

# In the order of a file.
FIELDS: dict[str, dict[str, Field]] = {
    "salt": {"salt": required(_hex(16))},
    "restore": {"unlearning": required(_ANY_ID)},
    "tombstone": {
        "id": required(_ANY_ID),
        "erased": FLAG,
        "key_hash": _hex(12),
        "unlearning": _ANY_ID,
        "only_in": _hex(16),
    },
    "predicate": {
        "name": required(LABEL),
        "single_valued": FLAG,
        "wordings": list_of(LABEL),
        "ended_by_not": list_of(LABEL),
        "recorded_at": required(TIME),
    },
    "episode": {
        "id": required(EPISODE_ID),
        "at": required(TIME),
        "recorded_at": required(TIME),
        "speaker": LABEL,
        "text": required(TEXT),
        **ORIGIN,
        "metadata": Field("json", arguments.checked_metadata),
        "key": LABEL,
        "fingerprint": _hex(16),
        "facts_given": FLAG,
        "extraction_error": _WORDS,
        "media_hashes": matching("[0-9a-f]{64}( [0-9a-f]{64}){0,2}", "up to three SHA-256s"),
    },
    "medium": {
        "episode_id": required(EPISODE_ID),
        "kind": required(one_of(*MediaKind)),
        "path": LABEL,
        "sha256": required(_hex(32)),
        "bytes": COUNT,
        "duration_s": Field("number", _seconds),
        "silent": FLAG,
        "transcript": TEXT,
    },
    "percept": {
        "episode_id": required(EPISODE_ID),
        "role": required(one_of(Role.VIDEO, Role.AUDIO, Role.TEXT)),
        "encoder": required(LABEL),
        "signatures": Field("text", _hypervectors, required=True),
    },
    "supersession": {
        "episode_id": required(EPISODE_ID),
        "supersedes": required(EPISODE_ID),
        "reason": LABEL,
    },
    "dismissal": {
        "episode_id": required(EPISODE_ID),
        "update_id": required(EPISODE_ID),
        "recorded_at": required(TIME),
    },
    "fact": {
        "id": required(id_of("fact")),
        "episode_id": required(EPISODE_ID),
        "subject": required(TEXT),
        "predicate": required(TEXT),
        "object": required(_WORDS),
        "negated": FLAG,
        "confidence": required(SHARE),
        "said_at": required(TIME),
        "valid_from": required(TIME),
        "valid_to": TIME,
        "begun_by": required(TIME),
        "known_from": required(TIME),
        "known_to": TIME,
        "extractor": required(LABEL),
        "retraction": LABEL,
        "corrected_by": EPISODE_ID,
        "ends": _WORDS,
    },
    "mention": {
        "episode_id": EPISODE_ID,
        "concept": required(_WORDS),
        "name": TEXT,
        "concept_type": TEXT,
        "known_from": required(TIME),
    },
    "alias": {
        "name": required(LABEL),
        "alias": required(_WORDS),
        "concept": required(_WORDS),
        "kind": required(one_of("given", "apart")),
        "known_from": required(TIME),
        "known_to": TIME,
    },
    **{kind.export_type: kind.export_fields for kind in KINDS},
    "statement": {
        "episode_id": required(EPISODE_ID),
        "seen_at": required(TIME),
        "cluster": required(EPISODE_ID),
    },
    "use": {"episode_id": required(EPISODE_ID), "count": COUNT, "last_at": required(TIME)},
    "fading": {"episode_id": required(EPISODE_ID), "since": required(TIME)},
}
TABLES = {type: f"{type}s" for type in FIELDS} | {"alias": "aliases", "medium": "media"}
COUNTED_TYPES = ("episode", *KINDS_BY_TYPE)
"""The types that an import's report counts."""
DERIVING_EXTRACTORS = (CONSOLIDATION, "judge")

_TRANSACTION_TIMES = ("recorded_at", "known_from", "known_to", "seen_at", "since")


def stored(snapshot: Snapshot, type: str, after: Marks | None = None) -> Iterator[ExportRecord]:
    """Yield the namespace's records of one type, or only those that are newer than the marks."""
    shapes = {name: field.shape for name, field in FIELDS[type].items()}
    parse = str.splitlines if type == "predicate" else json.loads
    changes: list[tuple[str, Callable[[Any], object]]] = [
        (name, bool if shape == "flag" else parse)
        for name, shape in shapes.items()
        if shape in ("flag", "list")
    ]
    if type == "percept":
        changes.append(("signatures", lambda blob: base64.b64encode(blob).decode()))
    for row in export_rows.rows(snapshot, type, after):
        for name, change in changes:
            if row[name] is not None:
                row[name] = change(row[name])
        yield {"type": type, **row}


def checked(given: object, instant: Callable[[str, Any], int]) -> ExportRecord:
    """Check a record from a file, whose metadata is an object and whose times `instant` reads."""
    type = given.get("type") if isinstance(given, dict) else None
    if not isinstance(given, dict) or not isinstance(type, str) or type not in FIELDS:
        raise InputError(f"this is no type of record that this agidb knows ({type!r:.40})")
    fields, record = FIELDS[type], ExportRecord(type=type)
    if unknown := given.keys() - fields.keys() - {"type"}:
        raise InputError(f"a record of the type {type} has no field {min(unknown)!r:.40}")
    for name, field in fields.items():
        if (value := given.get(name)) is not None:
            value = instant(name, value) if field.shape == "time" else field.check(name, value)
        elif field.required:
            raise InputError(f"the {type} has no {name}")
        record[name] = value
    if fault := _fault(record):
        raise InputError(f"the {type} {fault}")
    return record


def written_at(record: ExportRecord) -> int | None:
    """Return a record's latest transaction time. A use has none, since it notes a read."""
    return max((at for name in _TRANSACTION_TIMES if (at := record.get(name))), default=None)


def cause_of(tombstone: ExportRecord) -> str | None:
    """Return why a tombstone stands, as `_store/forgetting/tombstones.py` names it."""
    if tombstone["only_in"]:
        return tombstones.LOCAL
    origin: str | None = tombstone["unlearning"]
    return origin or (None if tombstone["erased"] else tombstone["id"])


def _fault(record: ExportRecord) -> str | None:
    """Return what in a record breaks an assumption of the floors or the timeline."""
    type = record["type"]
    if type == "fact":
        start, end = record["valid_from"], record["valid_to"]
        if not 0 <= record["begun_by"] - start <= MAX_VAGUENESS or (end or start) < start:
            return "has a valid time that runs backwards"
    if not (kind := KINDS_BY_TYPE.get(type)):
        return None
    is_first = record["revises"] is None
    if is_first == record["id"].startswith("rev_") or not (is_first or kind.required_in_first):
        return "has an id that disagrees with its `revises`"
    if is_first and (lacking := [name for name in kind.required_in_first if record[name] is None]):
        return f"has no {lacking[0]}"
    return kind.fault(record)


def is_derived(record: ExportRecord) -> bool:
    """Return whether consolidation made the record, so that any store can make it again."""
    is_weighed = record["type"] == "belief" and record["extractor"] in DERIVING_EXTRACTORS
    return is_weighed or record["type"] == "statement"


def batches(
    items: Iterable[T], most: int, record_of: Callable[[T], Any] = lambda item: item
) -> Iterator[list[T]]:
    """Cut a stream of records into lists that are small in memory, however long their texts."""
    batch: list[T] = []
    characters = 0
    for item in items:
        batch.append(item)
        record = record_of(item)
        characters += sum(len(record.get(name) or "") for name in _LONG_FIELDS)
        if len(batch) == most or characters >= most * _CHARACTERS_A_RECORD:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
