"""Replacing the signatures of goals, beliefs and procedures, live and unlearned alike."""

from collections.abc import Mapping

from agidb._store.store import Snapshot, Transaction


def texts(snapshot: Snapshot) -> dict[int, str]:
    """By record, in every namespace."""
    return dict(
        snapshot.rows(
            "SELECT record, text FROM imprints"
            " UNION ALL SELECT record, text FROM forgotten_imprints"
        )
    )


def replace(transaction: Transaction, signatures: Mapping[int, tuple[bytes, bytes]]) -> None:
    """`signatures` has the prefixes and the details of every record."""
    for table in ("imprints", "forgotten_imprints"):
        rows = transaction.rows(f"SELECT rowid, record FROM {table}")
        transaction.run_many(
            f"UPDATE {table} SET prefixes = ?, details = ? WHERE rowid = ?",
            [(*signatures[record], rowid) for rowid, record in rows],
        )
    transaction.run("UPDATE spaces SET revision = revision + 1")
