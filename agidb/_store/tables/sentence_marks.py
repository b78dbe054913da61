"""The sentences that are marked as lasting statements, and the episodes that await marking."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from agidb._store.store import Snapshot, Transaction

MarkRow = tuple[int, int, str, float, float, float]
"""A sentence's start and end, its kind, and the three chances of the table."""

_CHANGES = "changes to marks"


class Placed(NamedTuple):
    """An episode's columns that say where its sentences are, and whose."""

    seq: int
    first_slot: int
    starts: bytes | None
    speaker: str | None


_PLACED = "e.seq, first_slot, starts, (SELECT name FROM speakers WHERE seq = e.speaker)"


def add(transaction: Transaction, seq: int, marks: Iterable[MarkRow]) -> None:
    if rows := [(seq, *mark) for mark in marks]:
        transaction.run_many("INSERT INTO sentence_marks VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def replace(transaction: Transaction, marks: Mapping[int, Sequence[MarkRow]]) -> None:
    """Give episodes new marks, and take them off the queue. One that has gone is passed over."""
    for seq, own in marks.items():
        if transaction.value("SELECT 1 FROM episodes WHERE seq = ?", seq):
            transaction.run("DELETE FROM sentence_marks WHERE episode = ?", seq)
            transaction.run("DELETE FROM unmarked WHERE episode = ?", seq)
            add(transaction, seq, own)
    transaction.run(
        "INSERT INTO settings VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", _CHANGES
    )


def changes(snapshot: Snapshot) -> int:
    """Return a number that rises whenever marks are replaced, so that caches can tell."""
    return snapshot.value("SELECT value FROM settings WHERE name = ?", _CHANGES) or 0


def after(snapshot: Snapshot, seq: int) -> list[tuple[Placed, MarkRow]]:
    """Return the marks of the episodes that were stored after this one, in that order."""
    rows = snapshot.stream(
        f"SELECT {_PLACED}, start, end, kind, chance, guides, always"
        " FROM sentence_marks CROSS JOIN episodes e ON e.seq = episode"
        f" WHERE episode > ? AND +{snapshot.in_spaces} ORDER BY episode",
        seq,
        *snapshot.space_numbers,
    )
    return [(Placed._make(row[:4]), row[4:]) for row in rows]


def waiting(snapshot: Snapshot, limit: int) -> list[tuple[Placed, str]]:
    """Return the latest episodes that await marking, with their texts."""
    rows = snapshot.stream(
        f"SELECT {_PLACED}, text FROM unmarked CROSS JOIN episodes e ON e.seq = episode"
        f" WHERE +{snapshot.in_spaces} ORDER BY episode DESC LIMIT ?",
        *snapshot.space_numbers,
        limit,
    )
    return [(Placed._make(row[:4]), row[4]) for row in rows]


def count_waiting(snapshot: Snapshot) -> int:
    query = "SELECT count(*) FROM unmarked CROSS JOIN episodes ON seq = episode WHERE +"
    return int(snapshot.value(query + snapshot.in_spaces, *snapshot.space_numbers))
