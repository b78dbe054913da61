"""The words of a namespace as they were spelt, for finding what a mistyped word meant."""

import json
from collections.abc import Iterable, Mapping

from agidb._store.store import Snapshot, Transaction

_MAX_PER_LOOKUP = 256
_PAST_EVERY_LETTER = "\U0010ffff"


def add(transaction: Transaction, witnesses: Mapping[str, int]) -> None:
    """Add words, each with an episode that has it: its witness."""
    transaction.run_many(
        "INSERT OR IGNORE INTO spellings VALUES (?, ?, ?, ?, ?)",
        [
            (transaction.space, len(word), word, word[::-1], witnesses[word])
            for word in sorted(witnesses)
        ],
    )


def witnessed_by(transaction: Transaction, episodes: Iterable[int]) -> list[str]:
    return transaction.column(
        "SELECT word FROM spellings WHERE space = ?"
        " AND witness IN (SELECT value FROM json_each(?))",
        *(transaction.space, json.dumps(list(episodes))),
    )


def change_witnesses(transaction: Transaction, witnesses: Mapping[str, int | None]) -> None:
    """Give words other witnesses, and remove those that have none."""
    row, space = "space = ? AND length = ? AND word = ?", transaction.space
    transaction.run_many(
        f"UPDATE spellings SET witness = ? WHERE {row}",
        [(seq, space, len(word), word) for word, seq in witnesses.items() if seq],
    )
    transaction.run_many(
        f"DELETE FROM spellings WHERE {row}",
        [(space, len(word), word) for word, seq in witnesses.items() if not seq],
    )


def near(snapshot: Snapshot, word: str) -> set[str]:
    """Return words that may be one edit away: an edit or a swap leaves one end of a word intact."""
    middle = len(word) // 2
    found: set[str] = set()
    for column, end in (("word", word[:middle]), ("backwards", word[:middle:-1])):
        found.update(
            snapshot.column(
                f"SELECT word FROM spellings WHERE {snapshot.in_spaces} AND length IN (?, ?, ?)"
                f" AND {column} >= ? AND {column} < ? LIMIT ?",
                *snapshot.space_numbers,
                *range(len(word) - 1, len(word) + 2),
                end,
                end + _PAST_EVERY_LETTER,
                _MAX_PER_LOOKUP * len(word),
            )
        )
    return found
