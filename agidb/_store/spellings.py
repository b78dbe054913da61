"""The words of a namespace as they were spelt, for finding what a mistyped word meant."""

from collections.abc import Iterable

from agidb._store.store import Snapshot, Transaction

_MOST_PER_LOOKUP = 256
_PAST_EVERY_LETTER = "\U0010ffff"


def add(transaction: Transaction, words: Iterable[str]) -> None:
    transaction.run_many(
        "INSERT OR IGNORE INTO spellings VALUES (?, ?, ?, ?)",
        [(transaction.space, len(word), word, word[::-1]) for word in sorted(words)],
    )


def near(snapshot: Snapshot, word: str) -> set[str]:
    """Words that may be one edit away: an edit or a swap leaves one end of a word intact."""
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
                _MOST_PER_LOOKUP * len(word),
            )
        )
    return found
