"""What extraction leaves beside claims: stated beliefs, and a record of each failure."""

import json
from collections.abc import Iterable

from agidb._arguments.moments import LATEST
from agidb._store.store import Snapshot, Transaction
from agidb.types.extraction import StatedBelief
from agidb.types.facts import Belief


def add_beliefs(
    transaction: Transaction, episode: int, beliefs: Iterable[StatedBelief], extractor: str
) -> None:
    known = (extractor, transaction.now, LATEST)
    transaction.run_many(
        "INSERT INTO stated_beliefs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
        [(transaction.space, episode, b.holder, b.claim, b.confidence, *known) for b in beliefs],
    )


def beliefs(snapshot: Snapshot, episodes: Iterable[int], known_at: int) -> tuple[Belief, ...]:
    rows = snapshot.rows(
        "SELECT claim, confidence, holder, e.id FROM stated_beliefs"
        " CROSS JOIN episodes e ON e.seq = episode"
        " WHERE episode IN (SELECT value FROM json_each(?)) AND known_from <= ? AND known_to > ?",
        *(json.dumps(list(episodes)), known_at, known_at),
    )
    return tuple(Belief(*row) for row in rows)


def start_over(transaction: Transaction, episode: int) -> None:
    transaction.run("DELETE FROM failed_extractions WHERE episode = ?", episode)
    transaction.run(
        "UPDATE stated_beliefs SET known_to = ? WHERE episode = ? AND known_to = ?",
        *(transaction.now, episode, LATEST),
    )


def record_failure(transaction: Transaction, episode: int, error: str) -> None:
    transaction.run("INSERT OR REPLACE INTO failed_extractions VALUES (?, ?)", episode, error)


def failure(snapshot: Snapshot, episode: int) -> str | None:
    error: str | None = snapshot.value(
        "SELECT error FROM failed_extractions WHERE episode = ?", episode
    )
    return error


def failed(snapshot: Snapshot) -> list[int]:
    return snapshot.column(
        "SELECT episode FROM failed_extractions CROSS JOIN episodes ON seq = episode"
        f" WHERE {snapshot.in_spaces}",
        *snapshot.space_numbers,
    )


def extractable(snapshot: Snapshot) -> list[int]:
    """Every episode but those whose facts the caller gave."""
    return snapshot.column(
        f"SELECT seq FROM episodes WHERE {snapshot.in_spaces} AND NOT facts_given ORDER BY seq",
        *snapshot.space_numbers,
    )
