"""Every record of one namespace, streamed in an order in which none needs a later one.

A query's columns are named after the fields in `_transfer/format.py`. Lists come as JSON text.
"""

from collections.abc import Iterator
from typing import Any

from agidb._base.instants import LATEST
from agidb._store.fields import select_id, select_list
from agidb._store.forgetting import tombstones, unlearnings
from agidb._store.forgetting.derived_ids import derived_id
from agidb._store.forgetting.reasons import MASK
from agidb._store.kinds import KINDS, Exported, RecordKind
from agidb._store.store import Snapshot
from agidb._store.tables import media
from agidb._store.tables.claims import IMPLIED
from agidb._store.tables.unrefined import NOT_EXTRACTED
from agidb._store.transfer.sync_marks import Marks

REASON_FIELDS = {"supersession": "reason", "fact": "retraction"} | {
    kind.export_type: kind.reason for kind in KINDS if kind.reason
}


def _of_kind(kind: RecordKind[Any]) -> str:
    columns = (
        f"{field.sql or (select_list(name) if name in kind.lists else name)} AS {name}"
        for name, field in kind.export_fields.items()
    )
    return (
        f"SELECT {', '.join(columns)} FROM {kind.table} CROSS JOIN records r ON r.seq = record"
        " WHERE +space = ?1 AND record > ?2 ORDER BY record"
    )


def _of_episodes(table: str, columns: str, only: str = "1") -> str:
    return (
        f"SELECT e.id episode_id, {columns} FROM {table} own CROSS JOIN episodes e"
        f" ON e.seq = own.episode WHERE +e.space = ?1 AND own.episode > ?2 AND {only}"
        " ORDER BY own.episode"
    )


_QUERIES = {
    "predicate": """
        SELECT name, single_valued, wordings, ended_by_not, (
            SELECT ifnull(max(at), 0) FROM events WHERE space = ?1 AND detail = name
            AND kind = 'predicate_registered') recorded_at
        FROM predicates WHERE space = ?1 ORDER BY seq""",
    "episode": f"""
        SELECT id, at, recorded_at, (SELECT name FROM speakers WHERE seq = e.speaker) speaker,
            text, source, (SELECT name FROM sessions WHERE seq = e.session) session_id, trace_id,
            metadata, key, nullif(lower(hex(fingerprint)), '') fingerprint, facts_given,
            iif(e.seq IN (SELECT episode FROM unextracted), '{NOT_EXTRACTED}',
                (SELECT error FROM failed_extractions WHERE episode = e.seq)) extraction_error,
            {media.hashes_column()} media_hashes
        FROM episodes e WHERE +space = ?1 AND seq > ?2 ORDER BY seq""",
    "medium": _of_episodes("media", "kind, path, sha256, bytes, duration_s, silent, transcript"),
    "percept": _of_episodes("percepts", "role, encoder, signatures"),
    "supersession": f"""
        SELECT id episode_id, {select_id("episodes", "old")} supersedes, reason
        FROM supersessions CROSS JOIN episodes ON seq = new WHERE +space = ?1 AND new > ?2
        ORDER BY new""",
    "dismissal": f"""
        SELECT id episode_id, {select_id("episodes", "later")} update_id, d.recorded_at
        FROM dismissals d CROSS JOIN episodes ON seq = earlier WHERE +space = ?1
        ORDER BY earlier, later""",
    "fact": f"""
        SELECT id, {select_id("episodes", "c.episode")} episode_id, subject, predicate, object,
            negated, confidence, said_at, valid_from, nullif(valid_to, {LATEST}) valid_to,
            precedence begun_by, known_from, nullif(known_to, {LATEST}) known_to, extractor,
            retraction, {select_id("episodes", "c.corrected_by")} corrected_by,
            iif(extractor = '{IMPLIED}', object_key, NULL) ends
        FROM claims c WHERE +space = ?1 AND seq > ?2 ORDER BY seq""",
    "mention": f"""
        SELECT {select_id("episodes", "m.episode")} episode_id, key concept, name,
            type concept_type, known_from
        FROM mentions m WHERE +space = ?1 AND seq > ?2 ORDER BY seq""",
    "alias": f"""
        SELECT alias name, alias_key alias, concept_key concept, kind, known_from,
            nullif(known_to, {LATEST}) known_to
        FROM aliases WHERE +space = ?1 AND kind IN ('given', 'apart') ORDER BY seq""",
    **{kind.export_type: _of_kind(kind) for kind in KINDS},
    "statement": _of_episodes(
        "statements",
        f"seen_at, {select_id('episodes', 'own.cluster')} cluster",
        "own.episode <= (SELECT through FROM consolidated WHERE space = ?1)",
    ),
    "use": _of_episodes("uses", "count, last_at"),
    "fading": _of_episodes("faded", "since"),
}
# The table whose seq a query's `?2` is compared with.
_MARKED_BY = {
    **dict.fromkeys(
        ("episode", "medium", "percept", "supersession", "statement", "use", "fading"), "episodes"
    ),
    "fact": "claims",
    "mention": "mentions",
    **{kind.export_type: "records" for kind in KINDS},
}


def rows(snapshot: Snapshot, type: str, after: Marks | None = None) -> Iterator[dict[str, Any]]:
    """Yield the rows of one type, or only those that are newer than marks which still stand."""
    table = _MARKED_BY.get(type)
    if not snapshot.spaces or (after and not table):
        return
    if type == "salt":
        if snapshot.spaces[0].forgettings:
            yield from ({"salt": salt.hex()} for salt in tombstones.salts(snapshot))
    elif type == "restore":
        yield from ({"unlearning": origin} for origin in unlearnings.restored(snapshot))
    elif type == "tombstone":
        store = tombstones.own_salt(snapshot).hex()
        for id, erased, digest, cause in tombstones.every(snapshot):
            yield {
                "id": id,
                "erased": erased,
                "key_hash": digest.hex() if digest else None,
                "unlearning": None if cause == tombstones.LOCAL else cause,
                "only_in": store if cause == tombstones.LOCAL else None,
            }
    else:
        least = [after[table] if after else 0] if table else []
        cursor = snapshot.connection.execute(_QUERIES[type], [*snapshot.space_numbers, *least])
        names: list[str] = []
        for row in cursor:
            names = names or [name for name, _ in cursor.get_description()]
            yield dict(zip(names, row, strict=True))


def own_id(record: Exported) -> str | None:
    """Return the id that a tombstone for this record would have."""
    type = record["type"]
    if type == "alias":
        words = (record["alias"], record["concept"], record["kind"])
        return derived_id(type, record["known_from"], *words)
    if type == "mention" and not record["episode_id"]:
        words = (record["concept"], record["name"], record["concept_type"])
        return derived_id(type, record["known_from"], *words)
    if type == "predicate":
        return derived_id(type, record["recorded_at"], record["name"])
    return record.get("id")


def reason_id(record: Exported) -> str | None:
    """Return the id of a record's reason, which can be forgotten without the decision."""
    reason = record.get(REASON_FIELDS.get(record["type"], ""))
    if reason is None:
        return None
    if record["type"] == "fact":
        return derived_id("reason", record["known_to"], record["id"], reason)
    owner = record.get("id") or record["episode_id"]
    return None if reason == MASK else derived_id("reason", 0, owner)
