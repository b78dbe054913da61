"""The episodes that an import has made findable, and what is still to be done for each."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from agidb._store.forgetting.shadows import listed
from agidb._store.store import AMONG, Snapshot, Transaction

NOT_EXTRACTED = "it was exported before its import was refined"
"""An export's `extraction_error` for an episode whose facts are still to be read."""

_TABLES = ("unrefined", "forgotten_unrefined")
_OWN = "CROSS JOIN episodes e ON e.seq = episode WHERE +{}"


class Reader(NamedTuple):
    """Who "I" was, and the zone, for the engine that imported. None stands for the store's own."""

    user: str | None = None
    timezone: str | None = None


def count(snapshot: Snapshot) -> int:
    both = "(SELECT episode FROM unrefined UNION SELECT episode FROM unextracted)"
    query = f"SELECT count(*) FROM {both} {_OWN.format(snapshot.in_spaces)}"
    return int(snapshot.value(query, *snapshot.space_numbers))


def steps_left(snapshot: Snapshot) -> tuple[int, int]:
    """Count the episodes that are still to be extracted, and those still to be signed."""
    own = _OWN.format(snapshot.in_spaces)
    left: tuple[int, int] = snapshot.value(
        f"SELECT (SELECT count(*) FROM unextracted {own}),"
        f" (SELECT count(*) FROM unrefined {own} AND signatures IS NULL)",
        *snapshot.space_numbers * 2,
    )
    return left


def defer_extraction(transaction: Transaction, episode: int, reader: Reader) -> None:
    transaction.run("INSERT INTO unextracted VALUES (?, ?, ?)", episode, *reader)


def to_extract(snapshot: Snapshot, most: int) -> dict[int, Reader]:
    """Return the first episodes whose facts are unread, in the order of arrival."""
    rows = snapshot.rows(
        f"SELECT episode, user, timezone FROM unextracted {_OWN.format(snapshot.in_spaces)}"
        " ORDER BY episode LIMIT ?",
        *(*snapshot.space_numbers, most),
    )
    return {episode: Reader(*reader) for episode, *reader in rows}


def take_to_extract(transaction: Transaction, seqs: Collection[int]) -> set[int]:
    """Take episodes out of that queue, and return those that were still in it."""
    query = f"DELETE FROM unextracted WHERE episode {AMONG} RETURNING episode"
    return set(transaction.column(query, listed(seqs)))


def add_times(transaction: Transaction, episode: int, periods: Iterable[tuple[int, int]]) -> None:
    transaction.run_many(
        "INSERT OR IGNORE INTO mentioned_times"
        " SELECT space, ?, ?, first_slot FROM episodes WHERE seq = ?",
        [(*period, episode) for period in periods],
    )


def to_sign(snapshot: Snapshot, user: str, most: int) -> list[tuple[int, int]]:
    """Return the seqs and lengths of the next to sign: the user's own turns, and newest first."""
    return snapshot.rows(
        f"SELECT episode, passages FROM unrefined {_OWN.format(snapshot.in_spaces)}"
        " AND signatures IS NULL ORDER BY ifnull((SELECT lower(name) = 'user' OR name = ?"
        " FROM speakers WHERE seq = e.speaker), TRUE) DESC, at DESC, episode DESC LIMIT ?",
        *(*snapshot.space_numbers, user, most),
    )


def hold(transaction: Transaction, signatures: Mapping[int, bytes]) -> None:
    """Keep final signatures until the signature file is next written."""
    transaction.run_many(
        "UPDATE unrefined SET signatures = ?2 WHERE episode = ?1", list(signatures.items())
    )


def held(snapshot: Snapshot, first: int, last: int) -> dict[int, bytes]:
    """Return the final signatures of the episodes from `first` to `last`, unlearned or not."""
    where = "WHERE episode BETWEEN ?1 AND ?2 AND signatures IS NOT NULL"
    query = " UNION ALL ".join(f"SELECT episode, signatures FROM {one} {where}" for one in _TABLES)
    return dict(snapshot.rows(query, first, last))


def held_bytes(snapshot: Snapshot) -> int:
    own = _OWN.format(snapshot.in_spaces)
    query = f"SELECT total(length(signatures)) FROM unrefined {own}"
    return int(snapshot.value(query, *snapshot.space_numbers))


def finish(transaction: Transaction, seqs: Collection[int]) -> None:
    for table in _TABLES:
        transaction.run(f"DELETE FROM {table} WHERE episode {AMONG}", listed(seqs))


def drop_held(transaction: Transaction) -> None:
    """Drop the signatures that are held, in every namespace, since the encoder has changed."""
    for table in _TABLES:
        transaction.run(f"UPDATE {table} SET signatures = NULL")


def among(snapshot: Snapshot, seqs: Collection[int]) -> set[int]:
    """Return those of these episodes whose slots are quick."""
    return set(
        snapshot.column(f"SELECT episode FROM unrefined WHERE episode {AMONG}", listed(seqs))
    )
