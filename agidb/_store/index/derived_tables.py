"""The tables that are derived from the episodes' texts, as wholes: for comparing and rebuilding."""

from collections.abc import Iterator, Sequence

from agidb._base.instants import EARLIEST
from agidb._store.store import Snapshot, Transaction


def posting_blocks(snapshot: Snapshot) -> Iterator[tuple[int, str, bytes]]:
    """Yield each block's namespace, term and entries. A term's blocks come in their order."""
    yield from snapshot.stream("SELECT space, term, entries FROM postings ORDER BY seq")
    yield from snapshot.stream("SELECT space, term, tail FROM terms")


def witnesses(snapshot: Snapshot) -> dict[tuple[int, str], int | None]:
    """Map each namespace and spelling to an episode that has it, or None for a damaged row."""
    rows = snapshot.stream("SELECT space, word, witness, length, backwards FROM spellings")
    return {
        (space, word): witness if (length, backwards) == (len(word), word[::-1]) else None
        for space, word, witness, length, backwards in rows
    }


def stray_mentioned_times(snapshot: Snapshot) -> int:
    count: int = snapshot.value(
        "SELECT count(*) FROM mentioned_times"
        " WHERE (space, first_slot) NOT IN (SELECT space, first_slot FROM episodes)"
    )
    return count


def a_mentioned_time(snapshot: Snapshot) -> tuple[int, int, int] | None:
    found: tuple[int, int, int] | None = snapshot.value(
        f"SELECT start, end, first_slot FROM mentioned_times WHERE {snapshot.in_spaces}"
        " AND start < end LIMIT 1",
        *snapshot.space_numbers,
    )
    return found


def clear(transaction: Transaction) -> None:
    for table in ("terms", "postings", "spellings", "mentioned_times", "forgotten_mentioned_times"):
        transaction.run(f"DELETE FROM {table} WHERE space = ?", transaction.space)
    transaction.raise_revision()


def mentioned_after(snapshot: Snapshot, end: int, longest: int) -> list[tuple[int, int, int]]:
    """Return the start, end and first slot of the periods that end later, up to some length."""
    return snapshot.rows(
        f"SELECT start, end, first_slot FROM mentioned_times WHERE {snapshot.in_spaces}"
        " AND (start >= ? OR start = ?) AND end > ?",
        *snapshot.space_numbers,
        *(end - longest, EARLIEST, end),
    )


def add_mentioned_times(
    transaction: Transaction, first_slot: int, periods: Sequence[tuple[int, int]], *, live: bool
) -> None:
    transaction.run_many(
        f"INSERT INTO {'' if live else 'forgotten_'}mentioned_times VALUES (?, ?, ?, ?)",
        [(transaction.space, *period, first_slot) for period in periods],
    )
