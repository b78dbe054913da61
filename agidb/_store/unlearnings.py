"""The unlearnings that can still be restored, what they hold, and retention periods."""

from collections import defaultdict
from collections.abc import Collection

from agidb._arguments.moments import LATEST
from agidb._store.shadows import SHADOW, Rows, listed, not_held
from agidb._store.store import AMONG, Snapshot, Transaction


def add(transaction: Transaction, audit_id: str, held: Rows) -> None:
    seq = transaction.run(
        "INSERT INTO unlearnings VALUES (NULL, ?, ?, ?)",
        audit_id,
        transaction.space,
        transaction.now,
    )
    for home, rows in held.items():
        transaction.run(
            "INSERT INTO holds SELECT ?, ?, value FROM json_each(?)", seq, home, listed(rows)
        )


def find(snapshot: Snapshot, audit_id: str) -> tuple[int, int] | None:
    """Its seq and its time."""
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


def made_before(snapshot: Snapshot, instant: int) -> dict[int, str]:
    """Their audit ids, by seq."""
    return dict(
        snapshot.rows(
            f"SELECT seq, audit_id FROM unlearnings WHERE {snapshot.in_spaces} AND at < ?",
            *(*snapshot.space_numbers, instant),
        )
    )


def release(transaction: Transaction, seqs: Collection[int]) -> dict[str, set[int]]:
    """Ends these unlearnings, and returns what they held."""
    held: dict[str, set[int]] = defaultdict(set)
    for home, row in transaction.rows(
        f"DELETE FROM holds WHERE unlearning {AMONG} RETURNING home, row", listed(seqs)
    ):
        held[home].add(row)
    transaction.run(f"DELETE FROM unlearnings WHERE seq {AMONG}", listed(seqs))
    return held


def drop_holds(transaction: Transaction, erased: Rows) -> None:
    """An unlearning that is left with nothing to restore ends."""
    losers: set[int] = set()
    for home, rows in erased.items():
        losers.update(
            transaction.column(
                f"DELETE FROM holds WHERE home = ? AND row {AMONG} RETURNING unlearning",
                *(home, listed(rows)),
            )
        )
    transaction.run(
        f"DELETE FROM unlearnings WHERE seq {AMONG} AND seq NOT IN (SELECT unlearning FROM holds)",
        listed(losers),
    )


def unheld(transaction: Transaction, table: str, columns: str) -> list[tuple[int, ...]]:
    """The hidden rows that no unlearning holds, in order."""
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
    """What these claims' retractions were is kept, until it is restored or erased."""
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
    """Those that nothing holds, unless the claim has been retracted again."""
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
    """Of these claims, and of those that are no more."""
    transaction.run(
        f"DELETE FROM forgotten_retractions WHERE seq {AMONG} OR (seq NOT IN"
        " (SELECT seq FROM claims) AND seq NOT IN (SELECT seq FROM forgotten_claims))",
        listed(claims),
    )


def retention_days(snapshot: Snapshot) -> int | None:
    days: int | None = snapshot.value(
        f"SELECT days FROM retention_periods WHERE {snapshot.in_spaces}", *snapshot.space_numbers
    )
    return days


def set_retention_days(transaction: Transaction, days: int | None) -> None:
    transaction.run("DELETE FROM retention_periods WHERE space = ?", transaction.space)
    if days is not None:
        transaction.run("INSERT INTO retention_periods VALUES (?, ?)", transaction.space, days)
