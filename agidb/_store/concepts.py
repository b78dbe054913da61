"""Concepts, and the aliases that join them."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from agidb._arguments.moments import LATEST
from agidb._store.store import Snapshot, Transaction, marks

Kind = Literal["given", "first name", "acronym", "apart"]


class Alias(NamedTuple):
    alias_key: str
    concept_key: str
    alias: str
    kind: Kind


def note(transaction: Transaction, key: str, name: str, type: str | None) -> bool:
    """Add a concept, or give a type to one that has none. Returns whether either happened."""
    changed = transaction.value(
        "INSERT INTO concepts VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET type = excluded.type"
        " WHERE type IS NULL AND excluded.type IS NOT NULL RETURNING 1",
        *(transaction.space, key, name, type, transaction.now),
    )
    return bool(changed)


def set_type(transaction: Transaction, key: str, type: str) -> None:
    transaction.run(
        "UPDATE concepts SET type = ? WHERE space = ? AND key = ?", type, transaction.space, key
    )


def find(snapshot: Snapshot, key: str, known_at: int) -> tuple[str, str | None] | None:
    """Its name and type."""
    found: tuple[str, str | None] | None = snapshot.value(
        f"SELECT name, type FROM concepts WHERE {snapshot.in_spaces} AND key = ?"
        " AND known_from <= ? LIMIT 1",
        *(*snapshot.space_numbers, key, known_at),
    )
    return found


def proper_names(snapshot: Snapshot, keys: Sequence[str]) -> set[str]:
    """Those of the keys whose concept was first written with a capital."""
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


def add_alias(transaction: Transaction, alias: Alias) -> None:
    transaction.run(
        "INSERT INTO aliases SELECT NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE NOT EXISTS"
        " (SELECT 1 FROM aliases INDEXED BY aliases_by_concept WHERE space = ?1 AND alias_key = ?2"
        " AND concept_key = ?3 AND kind = ?5 AND known_to = ?7)",
        *(transaction.space, *alias, transaction.now, LATEST),
    )


def close_given(transaction: Transaction, alias_key: str) -> None:
    transaction.run(
        "UPDATE aliases SET known_to = ?"
        " WHERE space = ? AND alias_key = ? AND kind = 'given' AND known_to = ?",
        *(transaction.now, transaction.space, alias_key, LATEST),
    )


def aliases(
    snapshot: Snapshot, column: Literal["alias_key", "concept_key"], key: str, known_at: int
) -> list[Alias]:
    rows = snapshot.rows(
        f"SELECT alias_key, concept_key, alias, kind FROM aliases WHERE {snapshot.in_spaces}"
        f" AND {column} = ? AND known_from <= ? AND known_to > ?",
        *(*snapshot.space_numbers, key, known_at, known_at),
    )
    return list(map(Alias._make, rows))
