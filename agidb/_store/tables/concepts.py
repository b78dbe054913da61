"""Concepts, their mentions, and the aliases that join them."""

import json
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from agidb._base.instants import LATEST
from agidb._store.store import AMONG, Snapshot, Transaction, marks

AliasKind = Literal["given", "first name", "acronym", "apart"]

_GUESSES_FIRST = {"first name": 0, "acronym": 1, "given": 2, "apart": 2}


class Alias(NamedTuple):
    alias_key: str
    concept_key: str
    alias: str
    kind: AliasKind


class Mention(NamedTuple):
    key: str
    episode: int | None
    name: str | None
    type: str | None
    known_from: int


def note(transaction: Transaction, mention: Mention) -> bool:
    """Add a concept, or give a type to one that has none. Return whether either happened."""
    changed = transaction.value(
        "INSERT INTO concepts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET type = excluded.type"
        " WHERE type IS NULL AND excluded.type IS NOT NULL RETURNING 1",
        *(transaction.space, mention.key, mention.name, mention.type, mention.known_from),
    )
    return bool(changed)


def add_mentions(transaction: Transaction, mentions: Iterable[tuple[Mention, bool]]) -> None:
    """Store mentions, each with whether it changed its concept. A repeat can only add a type."""
    transaction.run_many(
        "INSERT INTO mentions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
        " SET type = excluded.type, decisive = 1 WHERE type IS NULL AND excluded.type IS NOT NULL",
        [(transaction.space, *mention, decisive) for mention, decisive in mentions],
    )


def decided_by(snapshot: Snapshot, episodes: Iterable[int], mentions: Iterable[int]) -> list[str]:
    """Return the concepts that may have their name or type from these episodes or mentions."""
    return _keys(snapshot, "decisive", episodes, mentions)


def named_by(snapshot: Snapshot, episodes: Iterable[int], mentions: Iterable[int]) -> list[str]:
    return _keys(snapshot, "1", episodes, mentions)


def _keys(snapshot: Snapshot, condition: str, *seqs: Iterable[int]) -> list[str]:
    select = (
        f"SELECT key FROM mentions WHERE {condition} AND {{}} IN (SELECT value FROM json_each(?))"
    )
    return snapshot.column(
        f"{select.format('episode')} UNION {select.format('seq')}",
        *(json.dumps(list(some)) for some in seqs),
    )


def clear(transaction: Transaction, keys: Sequence[str]) -> list[Mention]:
    """Remove these concepts and their guessed aliases, and return the mentions that decide them.

    Those are the first with a name, the first with a type, and the last type that a caller set.
    """
    bindings = (transaction.space, json.dumps(keys))
    among = "IN (SELECT value FROM json_each(?2))"
    transaction.run(f"DELETE FROM concepts WHERE space = ?1 AND key {among}", *bindings)
    transaction.run(
        f"DELETE FROM aliases INDEXED BY aliases_by_concept WHERE space = ?1"
        f" AND concept_key {among} AND kind IN ('first name', 'acronym')",
        *bindings,
    )
    picks = " UNION ALL ".join(
        f"SELECT (SELECT seq FROM mentions INDEXED BY mentions_by_key WHERE space = ?1"
        f" AND mentions.key = value AND {pick} LIMIT 1) FROM json_each(?2)"
        for pick in (
            "name IS NOT NULL ORDER BY seq",
            "name IS NOT NULL AND mentions.type IS NOT NULL ORDER BY seq",
        )
    )
    picks += (
        " UNION ALL SELECT max(seq) FROM mentions WHERE episode IS NULL AND +space = ?1"
        f" AND type IS NOT NULL AND +key {among} GROUP BY +key"
    )
    rows = transaction.rows(
        f"UPDATE mentions SET decisive = 1 WHERE seq IN ({picks})"
        f" RETURNING seq, {', '.join(Mention._fields)}",
        *bindings,
    )
    return [Mention._make(row[1:]) for row in sorted(rows)]


def set_type(transaction: Transaction, key: str, type: str) -> None:
    transaction.run(
        "UPDATE concepts SET type = ? WHERE space = ? AND key = ?", type, transaction.space, key
    )


def find(snapshot: Snapshot, key: str, known_at: int) -> tuple[str, str | None] | None:
    """Return a concept's name and type."""
    found: tuple[str, str | None] | None = snapshot.value(
        f"SELECT name, type FROM concepts WHERE {snapshot.in_spaces} AND key = ?"
        " AND known_from <= ? LIMIT 1",
        *(*snapshot.space_numbers, key, known_at),
    )
    return found


def known_among(snapshot: Snapshot, keys: Sequence[str], known_at: int) -> list[str]:
    """Return the keys that are those of concepts, in the order given."""
    return snapshot.column(
        "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM concepts c"
        f" WHERE {snapshot.in_spaces} AND c.key = value AND known_from <= ?)",
        *(json.dumps(keys), *snapshot.space_numbers, known_at),
    )


def proper_names(snapshot: Snapshot, keys: Sequence[str]) -> set[str]:
    """Return the keys whose concept was first written with a capital."""
    rows = snapshot.rows(
        f"SELECT key, name FROM concepts WHERE {snapshot.in_spaces} AND key IN ({marks(keys)})",
        *snapshot.space_numbers,
        *keys,
    )
    return {key for key, name in rows if name[0].isupper()}


def names(snapshot: Snapshot) -> list[str]:
    return snapshot.column(
        f"SELECT name FROM concepts WHERE {snapshot.in_spaces} ORDER BY key",
        *snapshot.space_numbers,
    )


def add_alias(transaction: Transaction, alias: Alias, known_from: int | None = None) -> None:
    transaction.run(
        "INSERT INTO aliases SELECT NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT EXISTS"
        " (SELECT 1 FROM aliases INDEXED BY aliases_by_concept WHERE space = ?1 AND alias_key = ?2"
        " AND concept_key = ?3 AND kind = ?5 AND known_to = ?7)",
        *(transaction.space, *alias, transaction.now if known_from is None else known_from, LATEST),
    )


def close_given(transaction: Transaction, alias_key: str) -> None:
    transaction.run(
        "UPDATE aliases SET known_to = ?"
        " WHERE space = ? AND alias_key = ? AND kind = 'given' AND known_to = ?",
        *(transaction.now, transaction.space, alias_key, LATEST),
    )


def aliases(
    snapshot: Snapshot,
    column: Literal["alias_key", "concept_key"],
    keys: Iterable[str],
    known_at: int,
) -> list[Alias]:
    """Return the aliases from these keys, or to them."""
    index = "aliases_by_alias" if column == "alias_key" else "aliases_by_concept"
    rows = snapshot.rows(
        f"SELECT alias_key, concept_key, alias, kind FROM aliases INDEXED BY {index}"
        f" WHERE {snapshot.in_spaces} AND {column} {AMONG} AND known_from <= ? AND known_to > ?",
        *(*snapshot.space_numbers, json.dumps(list(keys)), known_at, known_at),
    )
    # Guesses first, since they are derived again at times and their order of arrival means nothing.
    return sorted(map(Alias._make, rows), key=lambda row: _GUESSES_FIRST[row.kind])
