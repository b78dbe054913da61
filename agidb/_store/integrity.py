"""Checking that the database, the index and the signatures agree, and counting what is there."""

from collections.abc import Iterator

from agidb._kernel.slots import NO_SLOT, Slots
from agidb._store.appending import Placement
from agidb._store.signatures import REBUILD, bad_checksums, segments
from agidb._store.store import Snapshot

_RESTORE = "restore the store from a backup"
_PLACEMENT = "seq, space, session, speaker, at, recorded_at, first_slot"


def database_problems(snapshot: Snapshot) -> Iterator[str]:
    """Covers every namespace, and names no content."""
    damage = [line for line in snapshot.column("PRAGMA integrity_check(10)") if line != "ok"]
    if damage:
        yield from (f"the database is damaged ({line}); {_RESTORE}" for line in damage)
        return
    if orphans := len(snapshot.rows("PRAGMA foreign_key_check")):
        yield f"{orphans} rows refer to rows that are missing; {_RESTORE}"
    if snapshot.value("SELECT total(passages) FROM episodes") != snapshot.slot_count:
        yield f"the count of slots disagrees with the episodes; {_RESTORE}"
    if short := snapshot.value(
        "SELECT count(*) FROM terms t WHERE 4 * count != length(tail) + (SELECT"
        " total(length(entries)) FROM postings p WHERE p.space = t.space AND p.term = t.term)"
    ):
        yield f"{short} terms have lost entries from the index; {_RESTORE}"


def signature_problems(snapshot: Snapshot) -> Iterator[str]:
    if bad := bad_checksums(snapshot.slots):
        yield f"{bad} slots of the signature file fail their checksum; {REBUILD}"
    elif bad := _misplaced(snapshot, snapshot.slots):
        yield f"{bad} slots of the signature file disagree with the database; {REBUILD}"


def _misplaced(snapshot: Snapshot, slots: Slots) -> int:
    """Rows that name the wrong episode, or whose predecessor does not link to them."""
    bad = 0
    for numbers in segments(slots):
        rows = slots.rows(numbers)
        rows = rows[rows["first"] == numbers]
        if not len(rows):
            continue
        stored = snapshot.rows(
            "SELECT seq, space, at, first_slot FROM episodes WHERE seq BETWEEN ? AND ?",
            *(int(rows["episode"][0]), int(rows["episode"][-1])),
        )
        bad += len(set(rows[["episode", "space", "at", "first"]].tolist()) - set(stored))
        linked = rows[rows["previous"] != NO_SLOT]
        bad += int((slots.rows(linked["previous"].copy())["next"] != linked["first"]).sum())
    return bad


def placements_after(
    snapshot: Snapshot, seq: int, limit: int
) -> list[tuple[Placement, int, str | None, str]]:
    """Each episode's place, passage count, speaker and text, across every namespace."""
    rows = snapshot.rows(
        f"SELECT {_PLACEMENT}, passages, (SELECT name FROM speakers WHERE speakers.seq = speaker),"
        " text FROM episodes WHERE seq > ? ORDER BY seq LIMIT ?",
        *(seq, limit),
    )
    return [(Placement(*place), count, speaker, text) for *place, count, speaker, text in rows]


def counts(snapshot: Snapshot) -> dict[str, int]:
    found = {
        "episodes": sum(space.episodes for space in snapshot.spaces),
        "passages": sum(space.passages for space in snapshot.spaces),
    }
    for table in ("sessions", "speakers", "claims", "concepts"):
        found[table] = snapshot.value(
            f"SELECT count(*) FROM {table} WHERE {snapshot.in_spaces}", *snapshot.space_numbers
        )
    return found
