"""Checking that the database, the index and the signatures agree, and counting what is there.

The checks cover every namespace, and their messages name no content.
"""

import json
from collections.abc import Iterator

import numpy as np

from agidb._kernel.slots import NO_SLOT
from agidb._store.index import dead_slots, placements
from agidb._store.index.signatures import REBUILD
from agidb._store.index.slot_files import Block
from agidb._store.kinds import KINDS
from agidb._store.store import Snapshot
from agidb._store.tables.claims import IMPLIED

RESTORE = "restore the store from a backup"
REPAIR = "run `agidb doctor --repair`"

_BATCH_SLOTS = 1024
_HAS_OWN_ROW = " ".join(
    f"WHEN '{kind.name}' THEN EXISTS (SELECT 1 FROM {kind.table} WHERE record = r.seq)"
    for kind in KINDS
)

# Each counts what is wrong.
_RULES = {
    "rows refer to rows that are missing": "SELECT count(*) FROM pragma_foreign_key_check",
    "slots belong to no episode or to several": """
        SELECT total(abs(first_slot - expected)) FROM (
            SELECT first_slot, lag(first_slot + passages, 1, 0) OVER (ORDER BY first_slot) expected
            FROM (
                SELECT first_slot, passages FROM episodes
                UNION ALL SELECT first_slot, passages FROM dead_slots
                UNION ALL SELECT slots, 1 FROM state))
    """,
    "namespaces have a wrong count of episodes": """
        SELECT count(*) FROM spaces s WHERE (episodes, passages) != (
            SELECT count(*), total(passages) FROM episodes WHERE space = s.space)
    """,
    "unlearned episodes and their hidden slots do not pair up": """
        SELECT count(*) FROM (
            SELECT 1 FROM (
                SELECT space, first_slot, passages, 1 side FROM forgotten_episodes
                UNION ALL SELECT space, first_slot, passages, -1 FROM dead_slots
                WHERE state = 'forgotten')
            GROUP BY space, first_slot, passages HAVING sum(side))
    """,
    "unlearned records can be neither restored nor erased": """
        SELECT (SELECT count(*) FROM forgotten_episodes
                WHERE seq NOT IN (SELECT row FROM holds WHERE home = 'episodes'))
    """,
    "signatures of media are cut short": """
        SELECT count(*) FROM percepts WHERE NOT length(signatures) OR length(signatures) % 1024
    """,
    "goals, beliefs or procedures have lost their own row": f"""
        SELECT count(*) FROM records r WHERE NOT CASE kind {_HAS_OWN_ROW} ELSE 0 END
    """,
}


def database_problems(snapshot: Snapshot) -> Iterator[str]:
    """Yield the faults in data that cannot be derived again."""
    damage = [line for line in snapshot.column("PRAGMA integrity_check(10)") if line != "ok"]
    if damage:
        yield from (f"the database is damaged ({line}); {RESTORE}" for line in damage)
        return
    for fault, query in _RULES.items():
        if count := snapshot.value(query):
            yield f"{count:.0f} {fault}; {RESTORE}"


def index_problems(snapshot: Snapshot) -> Iterator[str]:
    if short := snapshot.value(
        "SELECT count(*) FROM terms t WHERE 4 * count != length(tail) + (SELECT"
        " total(length(entries)) FROM postings p WHERE p.space = t.space AND p.term = t.term)"
    ):
        yield f"{short} terms have lost entries from the index; {REPAIR}"


def signed_text_problems(snapshot: Snapshot) -> Iterator[str]:
    if bad := snapshot.value(
        "SELECT count(*) FROM (SELECT * FROM imprints UNION ALL SELECT * FROM forgotten_imprints)"
        " WHERE NOT length(prefixes) OR length(prefixes) % 128"
        " OR length(details) != 8 * length(prefixes)"
    ):
        yield f"{bad} goals, beliefs or procedures have a damaged signature; {REBUILD}"


def misfiled_episodes(snapshot: Snapshot) -> list[int]:
    """Return the episodes with a slot that fails its checksum, its columns or its links.

    An erasure may blank slots under the snapshot, so pass them to `still_held` in a later one.
    """
    slots, found = snapshot.slots, []
    for held in placements.batches(snapshot):
        block, expected = placements.mapped(slots, held), placements.rows_of(held)
        rows, starts = block.rows, placements.starts_of(held)
        fit = block.intact()
        for field in placements.PLACE:
            fit &= rows[field] == expected[field]
        linked = starts[fit[starts] & (rows["previous"][starts] != NO_SLOT)]
        fit[linked] = slots.rows(rows["previous"][linked])["next"] == rows["first"][linked]
        found += held["episode"][~np.logical_and.reduceat(fit, starts)].tolist()
    return found


def still_held(snapshot: Snapshot, seqs: list[int]) -> int:
    count: int = snapshot.value(
        "SELECT count(*) FROM json_each(?) WHERE value IN (SELECT seq FROM episodes)"
        " OR value IN (SELECT seq FROM forgotten_episodes)",
        json.dumps(seqs),
    )
    return count


def unblanked_slots(snapshot: Snapshot) -> int:
    """Count the slots that are recorded as zeroed, and are not."""
    runs = snapshot.rows("SELECT first_slot, passages FROM dead_slots WHERE state = 'blank'")
    blank, count = dead_slots.slots_of(*np.array(runs, np.int64).reshape(-1, 2).T), 0
    for start in range(0, len(blank), _BATCH_SLOTS):
        numbers = blank[start : start + _BATCH_SLOTS].astype(np.uint32)
        block = Block.of(snapshot.slots, numbers)
        has_content = block.prefixes.any(1) | block.details.any(1) | (block.rows["digest"] != 0)
        count += int((has_content | ~block.intact()).sum())
    return count


def pending_erasures(snapshot: Snapshot) -> int:
    count: int = snapshot.value("SELECT count(*) FROM pending_erasures")
    return count


def namespaces(snapshot: Snapshot) -> dict[str, int]:
    return dict(snapshot.rows("SELECT name, space FROM spaces ORDER BY space"))


def counts(snapshot: Snapshot) -> dict[str, int]:
    found = {
        "episodes": sum(space.episodes for space in snapshot.spaces),
        "passages": sum(space.passages for space in snapshot.spaces),
    }
    tables = {name: f"{name} WHERE" for name in ("sessions", "speakers", "claims", "concepts")}
    tables["claims"] += f" extractor != '{IMPLIED}' AND"
    for kind in KINDS:
        if kind.is_in_stats:
            tables[kind.table] = f"records WHERE kind = '{kind.name}' AND parent IS NULL AND"
    tables["media"] = "media CROSS JOIN episodes ON seq = episode WHERE"
    for name, rows in tables.items():
        found[name] = snapshot.value(
            f"SELECT count(*) FROM {rows} {snapshot.in_spaces}", *snapshot.space_numbers
        )
    return found


def used_namespaces(snapshot: Snapshot) -> list[str]:
    return snapshot.column(
        "SELECT name FROM spaces s WHERE episodes"
        " OR EXISTS (SELECT 1 FROM records WHERE space = s.space AND parent IS NULL) ORDER BY name"
    )
