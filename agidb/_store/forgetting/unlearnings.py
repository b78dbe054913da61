"""The unlearnings that can still be restored, what they hold, and retention periods."""

from collections import defaultdict
from collections.abc import Collection, Container
from typing import NamedTuple

from agidb._base.instants import LATEST
from agidb._store.forgetting import derived_ids
from agidb._store.forgetting.reasons import HOMES, MASK
from agidb._store.forgetting.shadows import SHADOW, Rows, listed, not_held
from agidb._store.store import AMONG, Snapshot, Transaction

WITH_IDS = ("episodes", "records", "frames", "traces")
UNNAMED = "unnamed"
"""Stands for the origin of an unlearning from format 1, where each id that it holds is its own."""


class Hold(NamedTuple):
    id: str
    origin: str
    """Names the unlearning on every device."""
    unlearning: int
    table: str
    row: int


def add(transaction: Transaction, audit_id: str, origin: str, held: Rows) -> None:
    seq = transaction.run(
        "INSERT INTO unlearnings VALUES (NULL, ?, ?, ?)",
        audit_id,
        transaction.space,
        transaction.now,
    )
    if origin != UNNAMED:
        transaction.run("INSERT INTO unlearning_origins VALUES (?, ?)", seq, origin)
    for home, rows in held.items():
        transaction.run(
            "INSERT INTO holds SELECT ?, ?, value FROM json_each(?)", seq, home, listed(rows)
        )


def origin_of(snapshot: Snapshot, seq: int) -> str:
    query = "SELECT origin FROM unlearning_origins WHERE unlearning = ?"
    return snapshot.value(query, seq) or UNNAMED


def holds(snapshot: Snapshot) -> list[Hold]:
    """Return each id that an unlearning of the namespace holds, once for each unlearning."""
    return _holds(snapshot, "1")


def holds_of(snapshot: Snapshot, unlearning: int) -> list[Hold]:
    return _holds(snapshot, "seq = ?", unlearning)


def holds_on(snapshot: Snapshot, rows: Rows, ids: Container[str]) -> list[Hold]:
    """Return the holds on these ids, which are those of these rows."""
    seqs = listed({seq for table in WITH_IDS for seq in rows[table]})
    found = _holds(snapshot, f"(row {AMONG} OR home NOT IN {WITH_IDS})", seqs)
    return [hold for hold in found if hold.id in ids]


def _holds(snapshot: Snapshot, condition: str, *bindings: object) -> list[Hold]:
    found = snapshot.rows(
        "SELECT seq, origin, home, row FROM unlearnings CROSS JOIN holds h ON h.unlearning = seq"
        " LEFT JOIN unlearning_origins o ON o.unlearning = seq"
        f" WHERE {snapshot.in_spaces} AND {condition} ORDER BY seq",
        *(*snapshot.space_numbers, *bindings),
    )
    held = defaultdict(list)
    for _, _, home, row in found:
        held[home].append(row)
    ids = defaultdict(list)
    for table in held.keys() & WITH_IDS:
        query = f"SELECT seq, id FROM {SHADOW}{table} WHERE seq {AMONG}"
        for row, id in snapshot.stream(query, listed(held[table])):
            ids[table, row].append(id)
    for one in derived_ids.of_rows(snapshot, hidden=True) if held.keys() - WITH_IDS else ():
        ids[one.table, one.seq].append(one.id)
    return [
        Hold(id, origin or id, seq, home, row)
        for seq, origin, home, row in found
        for id in ids.get((home, row), ())
    ]


def restored(snapshot: Snapshot) -> list[str]:
    """Return the origins of the unlearnings that have been restored, on any device."""
    query = f"SELECT origin FROM restores WHERE {snapshot.in_spaces} ORDER BY origin"
    return snapshot.column(query, *snapshot.space_numbers)


def note_restored(transaction: Transaction, origins: Collection[str]) -> None:
    transaction.run(
        "INSERT OR IGNORE INTO restores SELECT ?, value FROM json_each(?)",
        *(transaction.space, listed(origins)),
    )


def release_origins(transaction: Transaction, origins: Collection[str]) -> dict[str, set[int]]:
    """End the holds that have these origins, and return what they held."""
    ended = [hold for hold in _holds(transaction, "origin IS NULL") if hold.origin in origins]
    named = transaction.column(
        "SELECT seq FROM unlearnings CROSS JOIN unlearning_origins ON unlearning = seq"
        f" WHERE space = ? AND origin {AMONG}",
        *(transaction.space, listed(origins)),
    )
    held = release(transaction, named)
    for hold in ended:
        held[hold.table].add(hold.row)
    transaction.run_many(
        "DELETE FROM holds WHERE (unlearning, home, row) = (?, ?, ?)", [one[2:] for one in ended]
    )
    _end_if_empty(transaction, {hold.unlearning for hold in ended})
    return held


def find(snapshot: Snapshot, audit_id: str) -> tuple[int, int] | None:
    """Return the seq and the time of the restorable unlearning with this audit id."""
    found: tuple[int, int] | None = snapshot.value(
        f"SELECT seq, at FROM unlearnings WHERE audit_id = ? AND {snapshot.in_spaces}",
        *(audit_id, *snapshot.space_numbers),
    )
    return found


def audited_action(snapshot: Snapshot, audit_id: str) -> str | None:
    action: str | None = snapshot.value(
        f"SELECT action FROM audit WHERE id = ? AND {snapshot.in_spaces}",
        *(audit_id, *snapshot.space_numbers),
    )
    return action


def was_synced(snapshot: Snapshot, audit_id: str) -> bool:
    """Return whether a sync has followed an unlearning, so that a vault has its tombstones."""
    return bool(
        snapshot.value(
            "SELECT 1 FROM audit own JOIN audit later USING (space) WHERE own.id = ?"
            " AND later.position > own.position AND later.action = 'sync' LIMIT 1",
            audit_id,
        )
    )


def made_before(snapshot: Snapshot, instant: int) -> dict[int, str]:
    """Map the seq of each unlearning made before then to its audit id."""
    return dict(
        snapshot.rows(
            f"SELECT seq, audit_id FROM unlearnings WHERE {snapshot.in_spaces} AND at < ?",
            *(*snapshot.space_numbers, instant),
        )
    )


def release(transaction: Transaction, seqs: Collection[int]) -> dict[str, set[int]]:
    """End these unlearnings, and return what they held."""
    held: dict[str, set[int]] = defaultdict(set)
    for home, row in transaction.rows(
        f"DELETE FROM holds WHERE unlearning {AMONG} RETURNING home, row", listed(seqs)
    ):
        held[home].add(row)
    transaction.run(f"DELETE FROM unlearnings WHERE seq {AMONG}", listed(seqs))
    return held


def drop_holds(transaction: Transaction, erased: Rows) -> None:
    """Remove the holds on erased rows. An unlearning with nothing left to restore ends."""
    losers: set[int] = set()
    for home, rows in erased.items():
        losers.update(
            transaction.column(
                f"DELETE FROM holds WHERE home = ? AND row {AMONG} RETURNING unlearning",
                *(home, listed(rows)),
            )
        )
    _end_if_empty(transaction, losers)


def _end_if_empty(transaction: Transaction, seqs: Collection[int]) -> None:
    transaction.run(
        f"DELETE FROM unlearnings WHERE seq {AMONG} AND seq NOT IN (SELECT unlearning FROM holds)",
        listed(seqs),
    )


def unheld(transaction: Transaction, table: str, columns: str) -> list[tuple[int, ...]]:
    """Return the hidden rows that no unlearning holds, in order."""
    return transaction.rows(
        f"SELECT {columns} FROM forgotten_{table} WHERE space = ? AND {not_held(table)}"
        " ORDER BY seq",
        transaction.space,
    )


def live(snapshot: Snapshot, table: str, seqs: Collection[int]) -> set[int]:
    return set(snapshot.column(f"SELECT seq FROM {table} WHERE seq {AMONG}", listed(seqs)))


def change_retractions(
    transaction: Transaction, undone: Collection[int], masked: Collection[int], mask: str
) -> None:
    """Undo or mask these claims' retractions, keeping the originals until restored or erased."""
    for table in ("claims", SHADOW + "claims") if undone or masked else ():
        transaction.run(
            "INSERT OR IGNORE INTO forgotten_retractions SELECT seq, known_to, retraction,"
            f" corrected_by FROM {table} WHERE seq {AMONG} AND retraction NOT NULL",
            listed([*undone, *masked]),
        )
        transaction.run(
            f"UPDATE {table} SET known_to = ?, retraction = NULL, corrected_by = NULL"
            f" WHERE seq {AMONG} AND corrected_by NOT IN (SELECT seq FROM episodes)",
            *(LATEST, listed(undone)),
        )
        transaction.run(
            f"UPDATE {table} SET retraction = ? WHERE seq {AMONG} AND retraction NOT NULL",
            *(mask, listed(masked)),
        )


def restore_retractions(transaction: Transaction) -> None:
    """Put back each retraction that no unlearning holds, unless its claim was retracted again."""
    for table in ("claims", SHADOW + "claims"):
        transaction.run(
            f"UPDATE {table} AS c SET (known_to, retraction, corrected_by)"
            " = (r.known_to, r.retraction, r.corrected_by) FROM forgotten_retractions r"
            f" WHERE r.seq = c.seq AND r.{not_held('retractions')}"
            " AND c.known_to IN (r.known_to, ?)",
            LATEST,
        )
    transaction.run(f"DELETE FROM forgotten_retractions WHERE {not_held('retractions')}")


def erase_retractions(transaction: Transaction, claims: Collection[int]) -> None:
    """Delete the kept retractions of these claims, and of claims that no longer exist."""
    transaction.run(
        f"DELETE FROM forgotten_retractions WHERE seq {AMONG} OR (seq NOT IN"
        " (SELECT seq FROM claims) AND seq NOT IN (SELECT seq FROM forgotten_claims))",
        listed(claims),
    )


def mask_reasons(transaction: Transaction, rows: Rows) -> None:
    """Mask these reasons, keeping the originals until they are restored or erased."""
    for home, (table, column, row, _) in HOMES.items():
        for prefix in ("", SHADOW) if rows[home] else ():
            chosen, seqs = f"{row} {AMONG} AND {column} != '{MASK}'", listed(rows[home])
            transaction.run(
                f"INSERT OR IGNORE INTO forgotten_reasons SELECT '{home}', {row}, {column}"
                f" FROM {prefix}{table} WHERE {chosen}",
                seqs,
            )
            transaction.run(f"UPDATE {prefix}{table} SET {column} = ? WHERE {chosen}", MASK, seqs)
    _copy_version_reasons(transaction, rows["version_reasons"])


def restore_reasons(transaction: Transaction) -> None:
    """Put back each masked reason that no unlearning holds."""
    for home, (table, column, row, _) in HOMES.items():
        free = transaction.rows(
            f"DELETE FROM forgotten_reasons WHERE home = ? AND {not_held(home)}"
            " RETURNING reason, seq",
            home,
        )
        for prefix in ("", SHADOW) if free else ():
            transaction.run_many(f"UPDATE {prefix}{table} SET {column} = ? WHERE {row} = ?", free)
        if table == "versions":
            _copy_version_reasons(transaction, [seq for _, seq in free])


def erase_reasons(transaction: Transaction, rows: Rows) -> None:
    """Delete the originals of these masked reasons, and of those whose rows no longer exist."""
    for home, (*_, owners) in HOMES.items():
        transaction.run(
            f"DELETE FROM forgotten_reasons WHERE home = ? AND (seq {AMONG} OR (seq NOT IN"
            f" (SELECT seq FROM {owners}) AND seq NOT IN (SELECT seq FROM forgotten_{owners})))",
            *(home, listed(rows[home])),
        )


def _copy_version_reasons(transaction: Transaction, episodes: Collection[int]) -> None:
    if episodes:
        transaction.run(
            "UPDATE supersessions SET reason = (SELECT reason FROM versions WHERE episode = new)"
            f" WHERE new {AMONG}",
            listed(episodes),
        )


def retention_days(snapshot: Snapshot) -> int | None:
    days: int | None = snapshot.value(
        f"SELECT days FROM retention_periods WHERE {snapshot.in_spaces}", *snapshot.space_numbers
    )
    return days


def is_retention_shared(snapshot: Snapshot) -> bool:
    query = f"SELECT 1 FROM shared_retention WHERE {snapshot.in_spaces}"
    return bool(snapshot.value(query, *snapshot.space_numbers))


def set_retention(transaction: Transaction, days: int | None, shared: bool) -> None:
    for table in ("retention_periods", "shared_retention"):
        transaction.run(f"DELETE FROM {table} WHERE space = ?", transaction.space)
    if days is not None:
        transaction.run("INSERT INTO retention_periods VALUES (?, ?)", transaction.space, days)
        if shared:
            transaction.run("INSERT INTO shared_retention VALUES (?)", transaction.space)
