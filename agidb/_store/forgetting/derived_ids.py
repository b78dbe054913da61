"""Ids for the rows that hold a caller's words and have none, so that tombstones can name them.

Those are given aliases, names and types, registered predicates and retractions' reasons. Each id
is a hash of the words and of the microsecond of their writing, and so is the same in every store.
That of a decision's reason is a hash of the decision's id alone.
"""

import hashlib
import json
from collections.abc import Iterator
from typing import NamedTuple

from agidb._store.forgetting.reasons import HOMES, MASK
from agidb._store.store import Snapshot


class DerivedId(NamedTuple):
    """A derived id, with the row that it names."""

    id: str
    table: str
    """As an unlearning's plan names it."""
    seq: int
    at: int


def derived_id(kind: str, *parts: object) -> str:
    return f"{kind}_{hashlib.blake2b(json.dumps(parts).encode(), digest_size=14).hexdigest()}"


_REGISTRATIONS = " UNION ".join(
    f"SELECT at, detail FROM {table} WHERE space = ?1 AND detail NOT NULL"
    " AND kind = 'predicate_registered'"
    for table in ("events", "forgotten_events")
)
_ALIASES = (
    "SELECT seq, known_from, alias_key, concept_key, kind FROM {}aliases"
    " WHERE space = ?1 AND kind IN ('given', 'apart')"
)
_MENTIONS = (
    "SELECT seq, known_from, key, name, type FROM {}mentions WHERE +space = ?1 AND episode IS NULL"
)
_PREDICATES = (  # one id for each time that it was defined
    f"SELECT seq, at, name FROM {{}}predicates JOIN ({_REGISTRATIONS}) ON detail = name"
    " WHERE space = ?1"
)
_LIVE = {
    ("alias", "aliases"): _ALIASES.format(""),
    ("mention", "mentions"): _MENTIONS.format(""),
    ("predicate", "predicates"): _PREDICATES.format(""),
    ("reason", "retractions"): (
        "SELECT seq, known_to, id, retraction FROM claims WHERE space = ?1 AND retraction NOT NULL"
        " AND seq NOT IN (SELECT seq FROM forgotten_retractions)"
    ),
}
_HIDDEN = {
    ("alias", "aliases"): _ALIASES.format("forgotten_"),
    ("mention", "mentions"): _MENTIONS.format("forgotten_"),
    ("predicate", "predicates"): _PREDICATES.format("forgotten_")
    + " AND name NOT IN (SELECT name FROM predicates WHERE space = ?1)",
    ("reason", "retractions"): " UNION ALL ".join(
        "SELECT seq, r.known_to, id, r.retraction FROM forgotten_retractions r"
        f" JOIN {table} USING (seq) WHERE space = ?1"
        for table in ("claims", "forgotten_claims")
    ),
}
for _home, (_table, _column, _row, _owners) in HOMES.items():
    _LIVE["reason", _home] = " UNION ALL ".join(
        f"SELECT seq, 0, id FROM {prefix}{_table} own CROSS JOIN {prefix}{_owners} o"
        f" ON o.seq = own.{_row} WHERE own.{_column} != '{MASK}' AND +space = ?1"
        for prefix in ("", "forgotten_")
    )
    _HIDDEN["reason", _home] = " UNION ALL ".join(
        f"SELECT seq, 0, id FROM forgotten_reasons CROSS JOIN {prefix}{_owners} USING (seq)"
        f" WHERE home = '{_home}' AND +space = ?1"
        for prefix in ("", "forgotten_")
    )


def of_rows(snapshot: Snapshot, *, hidden: bool) -> Iterator[DerivedId]:
    """Yield the derived ids of the live rows, or with `hidden` of the unlearned ones."""
    for space in snapshot.space_numbers:
        for (kind, table), query in (_HIDDEN if hidden else _LIVE).items():
            for seq, at, *words in snapshot.rows(query, space):
                yield DerivedId(derived_id(kind, at, *words), table, seq, at)
