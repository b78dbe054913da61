"""Which episodes an extractor may read, and those on which it failed."""

from agidb._store.store import Snapshot, Transaction


def clear_failure(transaction: Transaction, episode: int) -> None:
    transaction.run("DELETE FROM failed_extractions WHERE episode = ?", episode)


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
    """Return every episode but those whose facts the caller gave."""
    return snapshot.column(
        f"SELECT seq FROM episodes WHERE {snapshot.in_spaces} AND NOT facts_given ORDER BY seq",
        *snapshot.space_numbers,
    )
