"""The types of record in an export, their fields, and what each may hold. See docs/export.md.

This is a public format. A version may gain nothing and lose nothing once it has been released.
"""

import base64
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Literal, NamedTuple

from agidb._base import arguments
from agidb._store.forgetting import tombstones
from agidb._store.store import Snapshot
from agidb._store.tables.claims import MAX_VAGUENESS
from agidb._store.transfer import reading
from agidb.errors import InputError
from agidb.types.beliefs import Trigger
from agidb.types.goals import GoalState
from agidb.types.media import MediaKind, Role

VERSION = 2
"""Each version has every type of record that the one before it had."""

Record = dict[str, Any]
"""Its `type` and every field of that type. Times are instants, and metadata is JSON text."""

Shape = Literal["text", "time", "flag", "count", "share", "number", "list", "json"]


class Field(NamedTuple):
    shape: Shape
    check: Callable[[str, Any], object]
    required: bool = False


def _matching(pattern: str, what: str) -> Field:
    fits = re.compile(pattern).fullmatch

    def check(name: str, value: object) -> object:
        if not isinstance(value, str) or not fits(value):
            raise InputError(f"{name} must be {what}, not {value!r:.60}")
        return value

    return Field("text", check)


def _one_of(*words: str) -> Field:
    return _matching("|".join(words), " or ".join(words))


def _id(*kinds: str) -> Field:
    return _matching(rf"(?:{'|'.join(kinds)})_[0-9a-f]{{1,64}}", "an id that agidb gave")


def _hex(size: int) -> Field:
    return _matching(rf"[0-9a-f]{{{2 * size}}}", f"{2 * size} hexadecimal digits")


def _words(name: str, value: object) -> object:
    """Derived from a caller's, so it may be empty or longer."""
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


def _list_of(entry: Field) -> Field:
    def check(name: str, value: object) -> object:
        if not isinstance(value, list):
            raise InputError(f"{name} must be a list, not {type(value).__name__}")
        return [entry.check(f"an entry of {name}", one) for one in value]

    return Field("list", check, True)


def _must(field: Field) -> Field:
    return field._replace(required=True)


_TIME = Field("time", lambda _, instant: instant)  # whoever reads a file has parsed it
_FLAG = Field("flag", arguments.checked_flag, True)
_COUNT = Field("count", partial(arguments.checked_count, least=0, most=2**53), True)
_SHARE = Field("share", arguments.checked_share)
_LABEL, _NOTE = Field("text", arguments.checked_label), Field("text", arguments.checked_note)
_TEXT = Field("text", partial(arguments.checked_text, most_bytes=arguments.MAX_TEXT_BYTES))
_WORDS, _LINES, _EPISODE = Field("text", _words), _list_of(_NOTE), _id("ep")
_ANY_ID = _id("[a-z]{1,16}")
_ORIGIN = {"source": _LABEL, "session_id": _LABEL, "trace_id": _LABEL}


def _telling(kind: str, **own: Field) -> dict[str, Field]:
    first = {"id": _must(_id(kind, "rev")), "revises": _id(kind), "recorded_at": _must(_TIME)}
    return first | own | _ORIGIN | {"extractor": _LABEL}


# In the order of a file.
FIELDS: dict[str, dict[str, Field]] = {
    "salt": {"salt": _must(_hex(16))},
    "restore": {"unlearning": _must(_ANY_ID)},
    "tombstone": {
        "id": _must(_ANY_ID),
        "erased": _FLAG,
        "key_hash": _hex(12),
        "unlearning": _ANY_ID,
        "only_in": _hex(16),
    },
    "predicate": {
        "name": _must(_LABEL),
        "single_valued": _FLAG,
        "wordings": _list_of(_LABEL),
        "ended_by_not": _list_of(_LABEL),
        "recorded_at": _must(_TIME),
    },
    "episode": {
        "id": _must(_EPISODE),
        "at": _must(_TIME),
        "recorded_at": _must(_TIME),
        "speaker": _LABEL,
        "text": _must(_TEXT),
        **_ORIGIN,
        "metadata": Field("json", arguments.checked_metadata),
        "key": _LABEL,
        "fingerprint": _hex(16),
        "facts_given": _FLAG,
        "extraction_error": _WORDS,
        "media_hashes": _matching("[0-9a-f]{64}( [0-9a-f]{64}){0,2}", "up to three SHA-256s"),
    },
    "medium": {
        "episode_id": _must(_EPISODE),
        "kind": _must(_one_of(*MediaKind)),
        "path": _LABEL,
        "sha256": _must(_hex(32)),
        "bytes": _COUNT,
        "duration_s": Field("number", _seconds),
        "silent": _FLAG,
        "transcript": _TEXT,
    },
    "percept": {
        "episode_id": _must(_EPISODE),
        "role": _must(_one_of(Role.VIDEO, Role.AUDIO, Role.TEXT)),
        "encoder": _must(_LABEL),
        "signatures": Field("text", _hypervectors, True),
    },
    "supersession": {
        "episode_id": _must(_EPISODE),
        "supersedes": _must(_EPISODE),
        "reason": _LABEL,
    },
    "dismissal": {
        "episode_id": _must(_EPISODE),
        "update_id": _must(_EPISODE),
        "recorded_at": _must(_TIME),
    },
    "fact": {
        "id": _must(_id("fact")),
        "episode_id": _must(_EPISODE),
        "subject": _must(_TEXT),
        "predicate": _must(_TEXT),
        "object": _must(_WORDS),
        "negated": _FLAG,
        "confidence": _must(_SHARE),
        "said_at": _must(_TIME),
        "valid_from": _must(_TIME),
        "valid_to": _TIME,
        "begun_by": _must(_TIME),
        "known_from": _must(_TIME),
        "known_to": _TIME,
        "extractor": _must(_LABEL),
        "retraction": _LABEL,
        "corrected_by": _EPISODE,
        "ends": _WORDS,
    },
    "mention": {
        "episode_id": _EPISODE,
        "concept": _must(_WORDS),
        "name": _TEXT,
        "concept_type": _TEXT,
        "known_from": _must(_TIME),
    },
    "alias": {
        "name": _must(_LABEL),
        "alias": _must(_WORDS),
        "concept": _must(_WORDS),
        "kind": _must(_one_of("given", "apart")),
        "known_from": _must(_TIME),
        "known_to": _TIME,
    },
    "goal": _telling(
        "goal",
        description=_NOTE,
        state=_one_of(*GoalState),
        sets_part_of=_FLAG,
        part_of=_id("goal"),
        sets_deadline=_FLAG,
        deadline=_TIME,
        criteria=_LINES._replace(required=False),
        reason=_NOTE,
    ),
    "belief": _telling(
        "belief",
        claim=_TEXT,
        holder=_LABEL,
        trigger=_must(_one_of(*Trigger)),
        confidence=_SHARE,
        cited=_COUNT,
        evidence=_list_of(_EPISODE),
        against=_list_of(_EPISODE),
        reason=_NOTE,
        episode_id=_EPISODE,
        rival=_id("belief"),
    ),
    "procedure": _telling(
        "procedure",
        name=_LABEL,
        trigger=_NOTE,
        preconditions=_LINES,
        steps=_LINES,
        succeeded=_FLAG._replace(required=False),
        note=_NOTE,
    ),
    "pin": _telling("pin", name=_must(_LABEL), text=_NOTE),
    "session_step": _telling(
        "session",
        step=_must(_one_of("start", "goal", "file", "commit", "outcome", "end")),
        at=_must(_TIME),
        text=_NOTE,
        episode_id=_EPISODE,
    ),
    "statement": {
        "episode_id": _must(_EPISODE),
        "seen_at": _must(_TIME),
        "cluster": _must(_EPISODE),
    },
    "use": {"episode_id": _must(_EPISODE), "count": _COUNT, "last_at": _must(_TIME)},
    "fading": {"episode_id": _must(_EPISODE), "since": _must(_TIME)},
}
TABLES = {type: f"{type}s" for type in FIELDS} | {"alias": "aliases", "medium": "media"}
TELLINGS = ("goal", "belief", "procedure", "pin", "session_step")

_OF_A_FIRST = {"goal": ("description",), "belief": ("claim",), "procedure": ("name", "trigger")}
_TRANSACTION_TIMES = ("recorded_at", "known_from", "known_to", "seen_at", "since")


def stored(snapshot: Snapshot, type: str) -> Iterator[Record]:
    shapes = {name: field.shape for name, field in FIELDS[type].items()}
    parse = str.splitlines if type == "predicate" else json.loads
    changes: list[tuple[str, Callable[[Any], object]]] = [
        (name, bool if shape == "flag" else parse)
        for name, shape in shapes.items()
        if shape in ("flag", "list")
    ]
    if type == "percept":
        changes.append(("signatures", lambda blob: base64.b64encode(blob).decode()))
    for row in reading.rows(snapshot, type):
        for name, change in changes:
            if row[name] is not None:
                row[name] = change(row[name])
        yield {"type": type, **row}


def checked(given: object, instant: Callable[[str, Any], int]) -> Record:
    """From a file's record, whose metadata is an object and whose times `instant` reads."""
    type = given.get("type") if isinstance(given, dict) else None
    if not isinstance(given, dict) or not isinstance(type, str) or type not in FIELDS:
        raise InputError(f"this is no type of record that this agidb knows ({type!r:.40})")
    fields, record = FIELDS[type], Record(type=type)
    if unknown := given.keys() - fields.keys() - {"type"}:
        raise InputError(f"a record of the type {type} has no field {min(unknown)!r:.40}")
    for name, (shape, check, required) in fields.items():
        if (value := given.get(name)) is not None:
            value = instant(name, value) if shape == "time" else check(name, value)
        elif required:
            raise InputError(f"the {type} has no {name}")
        record[name] = value
    if fault := _fault(record):
        raise InputError(f"the {type} {fault}")
    return record


def written_at(record: Record) -> int | None:
    """Return its latest transaction time. A use has none, since it notes a read."""
    return max((at for name in _TRANSACTION_TIMES if (at := record.get(name))), default=None)


def cause_of(tombstone: Record) -> str | None:
    """Return why a tombstone stands, as `_store/forgetting/tombstones.py` names it."""
    if tombstone["only_in"]:
        return tombstones.LOCAL
    origin: str | None = tombstone["unlearning"]
    return origin or (None if tombstone["erased"] else tombstone["id"])


def _fault(record: Record) -> str | None:
    """What the folds and the timeline take for granted."""
    type = record["type"]
    if type == "fact":
        start, end = record["valid_from"], record["valid_to"]
        if not 0 <= record["begun_by"] - start <= MAX_VAGUENESS or (end or start) < start:
            return "has a valid time that runs backwards"
    if type not in TELLINGS:
        return None
    is_first = record["revises"] is None
    if is_first == record["id"].startswith("rev_") or not (is_first or type in _OF_A_FIRST):
        return "has an id that disagrees with its `revises`"
    if is_first and (lacking := [n for n in _OF_A_FIRST.get(type, ()) if record[n] is None]):
        return f"has no {lacking[0]}"
    if type == "procedure" and not is_first and record["trigger"]:
        return "is a version, and so cannot revise another"
    if type == "belief":
        cited = record["evidence"] + record["against"]
        if len(cited) > min(record["cited"], len(set(cited))):
            return "repeats its evidence, or has more than `cited` says"
        if record["rival"] and (is_first or record["confidence"] is not None):
            return "has a rival, and a claim or a confidence too"
    return None
