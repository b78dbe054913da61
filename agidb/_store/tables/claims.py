"""Claims, and the predicates that users register for them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from agidb._base.instants import DAY, LATEST
from agidb._store.store import AMONG, Snapshot, Transaction, marks
from agidb._store.tables import events
from agidb.types.extraction import Predicate
from agidb.types.self_model import EventKind

CALLER = "caller"  # the `extractor` of a fact that was given with its text

IMPLIED = "<implied>"  # the `extractor` of a denial that a change only implies

MAX_VAGUENESS = 366 * DAY  # how far `precedence` may lie after `valid_from`


class NewClaim(NamedTuple):
    subject: str
    predicate: str
    object: str
    subject_key: str
    relation: str
    object_key: str
    head: str
    negated: bool
    confidence: float
    said_at: int
    valid_from: int
    valid_to: int
    precedence: int
    extractor: str


class ClaimRow(NamedTuple):
    """A stored claim. Rows sort in the order in which they overrule each other."""

    precedence: int
    said_at: int
    seq: int
    id: str
    episode: int
    subject: str
    predicate: str
    object: str
    subject_key: str
    relation: str
    object_key: str
    head: str
    negated: bool
    confidence: float
    valid_from: int
    valid_to: int
    known_from: int
    known_to: int
    extractor: str
    retraction: str | None

    @property
    def is_implied(self) -> bool:
        return self.extractor == IMPLIED


Source = tuple[str, str, int, str | None, str | None, str | None]
"""An episode's id, namespace, time of recording, source, session and trace."""

_SELECT = f"SELECT {', '.join(ClaimRow._fields)} FROM claims"
_OF_EPISODES = (
    f"SELECT {', '.join(f'c.{name}' for name in ClaimRow._fields)} FROM json_each(?)"
    " CROSS JOIN claims c INDEXED BY claims_by_episode ON episode = value"
)
_KNOWN = "known_from <= ? AND known_to > ?"
_STATED = f"extractor != '{IMPLIED}'"
_INSERT = (
    f"INSERT INTO claims (id, space, episode, known_from, known_to, {', '.join(NewClaim._fields)})"
    f" VALUES (?, ?, ?, ?, ?, {marks(NewClaim._fields)})"
)


def insert(transaction: Transaction, episode: int, claim: NewClaim, id: str | None = None) -> None:
    id = id or transaction.new_id("fact")
    seq = transaction.run(_INSERT, id, transaction.space, episode, transaction.now, LATEST, *claim)
    if claim.extractor != IMPLIED:
        events.log(transaction, EventKind.FACT_LEARNED, episode=episode, claim=seq)


def close(
    transaction: Transaction,
    rows: Sequence[ClaimRow],
    retraction: str | None,
    corrected_by: int | None = None,
) -> None:
    transaction.run_many(
        "UPDATE claims SET known_to = ?, retraction = ?, corrected_by = ? WHERE seq = ?",
        [(transaction.now, retraction, corrected_by, row.seq) for row in rows],
    )
    for row in rows:
        if not row.is_implied:
            events.log(transaction, EventKind.FACT_RETRACTED, episode=row.episode, claim=row.seq)


def _select(snapshot: Snapshot, index: str, condition: str, *bindings: object) -> list[ClaimRow]:
    rows = snapshot.rows(
        f"{_SELECT} {index and f'INDEXED BY {index}'} WHERE {snapshot.in_spaces} AND {condition}",
        *snapshot.space_numbers,
        *bindings,
    )
    return sorted(map(ClaimRow._make, rows))


def by_id(snapshot: Snapshot, id: str) -> ClaimRow | None:
    return next(iter(_select(snapshot, "", f"id = ? AND {_STATED}", id)), None)


def of_episodes(
    snapshot: Snapshot, episodes: Iterable[int], *, implied: bool = True
) -> list[ClaimRow]:
    """Return these episodes' claims. Like every `of_` query, it includes retracted ones."""
    rows = snapshot.rows(
        f"{_OF_EPISODES} WHERE {snapshot.in_spaces}{'' if implied else f' AND {_STATED}'}",
        json.dumps(list(set(episodes))),
        *snapshot.space_numbers,
    )
    return sorted(map(ClaimRow._make, rows))


def of_subject(snapshot: Snapshot, keys: Sequence[str], relation: str | None) -> list[ClaimRow]:
    condition = f"subject_key IN ({marks(keys)}) AND {_STATED}"
    if relation is None:
        return _select(snapshot, "claims_by_time", condition, *keys)
    return _select(snapshot, "claims_by_time", f"{condition} AND relation = ?", *keys, relation)


def of_object(snapshot: Snapshot, keys: Sequence[str], heads: Sequence[str]) -> list[ClaimRow]:
    condition = f"head IN ({marks(heads)}) AND object_key IN ({marks(keys)}) AND {_STATED}"
    return _select(snapshot, "claims_by_head", condition, *heads, *keys)


def of_heads(snapshot: Snapshot, heads: Iterable[str], relations: Sequence[str]) -> list[ClaimRow]:
    condition = f"head {AMONG} AND relation {AMONG} AND {_STATED}"
    return _select(snapshot, "claims_by_head", condition, *map(json.dumps, ([*heads], relations)))


def subjects_among(snapshot: Snapshot, keys: Sequence[str]) -> list[str]:
    """Return the keys that are the subject of any claim."""
    return snapshot.column(
        "SELECT value FROM json_each(?) WHERE EXISTS"
        f" (SELECT 1 FROM claims WHERE {snapshot.in_spaces} AND subject_key = value)",
        *(json.dumps(keys), *snapshot.space_numbers),
    )


def of_relation(snapshot: Snapshot, relation: str | None) -> list[ClaimRow]:
    return _select(snapshot, "", f"relation = coalesce(?, relation) AND {_STATED}", relation)


def sources(snapshot: Snapshot, episodes: Iterable[int]) -> dict[int, Source]:
    """Return where these episodes came from, without reading their texts."""
    rows = snapshot.rows(
        "SELECT seq, e.id, name, recorded_at, source,"
        " (SELECT name FROM sessions WHERE seq = session), trace_id"
        " FROM json_each(?) CROSS JOIN episodes e ON seq = value CROSS JOIN spaces USING (space)",
        json.dumps(list(episodes)),
    )
    return {row[0]: row[1:] for row in rows}


def latest_of_each(
    snapshot: Snapshot, keys: Sequence[str], relation: str, known_at: int, begun_by: int, limit: int
) -> list[ClaimRow]:
    rows = snapshot.rows(
        f"SELECT max(precedence), {', '.join(ClaimRow._fields[1:])} FROM claims"
        f" INDEXED BY claims_by_time WHERE {snapshot.in_spaces} AND subject_key IN ({marks(keys)})"
        f" AND relation = ? AND {_KNOWN} AND {_STATED} AND valid_from <= ?"
        " GROUP BY object_key, negated ORDER BY 1 DESC LIMIT ?",
        *(*snapshot.space_numbers, *keys, relation, known_at, known_at, begun_by, limit),
    )
    return list(map(ClaimRow._make, rows))


def vagueness(snapshot: Snapshot, subject_keys: Sequence[str]) -> int:
    """Return the most by which a subject's claim may have begun after its `valid_from`."""
    longest: int | None = snapshot.value(
        f"SELECT max(precedence - valid_from) FROM claims WHERE {snapshot.in_spaces}"
        f" AND subject_key IN ({marks(subject_keys)}) AND precedence > valid_from",
        *snapshot.space_numbers,
        *subject_keys,
    )
    return longest or 0


def with_heads(
    snapshot: Snapshot,
    heads: Sequence[str],
    subject_keys: Sequence[str],
    relations: Sequence[str],
    negated: bool,
    known_at: int,
) -> list[ClaimRow]:
    return _select(
        snapshot,
        "claims_by_head",
        f"head IN ({marks(heads)}) AND subject_key IN ({marks(subject_keys)})"
        f" AND relation IN ({marks(relations)}) AND negated = ? AND {_KNOWN}",
        *(*heads, *subject_keys, *relations, negated, known_at, known_at),
    )


def lacks_sign(
    snapshot: Snapshot,
    subject_keys: Sequence[str],
    relations: Sequence[str],
    negated: bool,
    limit: int,
) -> bool:
    """Return whether there are fewer than `limit` such claims, and none has this sign."""
    count, found = snapshot.value(
        "SELECT count(*), max(negated = ?) FROM (SELECT negated FROM claims"
        f" INDEXED BY claims_by_time WHERE {snapshot.in_spaces} AND subject_key"
        f" IN ({marks(subject_keys)}) AND relation IN ({marks(relations)}) LIMIT ?)",
        *(negated, *snapshot.space_numbers, *subject_keys, *relations, limit),
    )
    return count < limit and not found


def streams(
    snapshot: Snapshot,
    subject_keys: Sequence[str],
    relation: str,
    known_at: int,
    *,
    after: ClaimRow | None,
    backwards: bool,
    begun_by: int,
) -> list[Iterator[ClaimRow]]:
    """Return a lazy, ordered stream of claims for each namespace and subject key.

    With `after`, only later claims that differ from that one are included.
    """
    later, bindings = "", list[object]()
    if after:
        later = "AND (precedence, said_at, seq) > (?, ?, ?) AND (object_key, negated) != (?, ?)"
        bindings = [*after[:3], after.object_key, after.negated]
    if begun_by < LATEST - MAX_VAGUENESS:  # the first test lets the index skip what came later
        later += " AND precedence <= ? AND valid_from <= ?"
        bindings += [begun_by + MAX_VAGUENESS, begun_by]
    order = "DESC" if backwards else "ASC"
    sql = (
        f"{_SELECT} INDEXED BY claims_by_time WHERE space = ? AND subject_key = ? AND relation = ?"
        f" AND {_KNOWN} {later} ORDER BY precedence {order}, said_at {order}, seq {order}"
    )
    return [
        map(
            ClaimRow._make,
            snapshot.stream(sql, space, key, relation, known_at, known_at, *bindings),
        )
        for space in snapshot.space_numbers
        for key in subject_keys
    ]


def wordings(snapshot: Snapshot) -> list[str]:
    """Return the predicates in use. Unlearned claims count, so `set_relations` updates them too."""
    return snapshot.column(
        f"SELECT predicate FROM claims WHERE {snapshot.in_spaces}"
        f" UNION SELECT predicate FROM forgotten_claims WHERE {snapshot.in_spaces}",
        *snapshot.space_numbers * 2,
    )


def set_relations(transaction: Transaction, relations: Mapping[str, str]) -> None:
    """Update each claim's `relation`, which is derived, so nothing that was stated changes."""
    for table in ("claims", "forgotten_claims"):
        rows = transaction.rows(
            f"SELECT seq, predicate, relation FROM {table} WHERE space = ?", transaction.space
        )
        transaction.run_many(
            f"UPDATE {table} SET relation = ? WHERE seq = ?",
            [(relations[wording], seq) for seq, wording, old in rows if relations[wording] != old],
        )


def register(transaction: Transaction, predicate: Predicate) -> None:
    transaction.run(
        "INSERT OR REPLACE INTO predicates VALUES (NULL, ?, ?, ?, ?, ?)",
        *(transaction.space, predicate.name, predicate.single_valued),
        *("\n".join(predicate.wordings), "\n".join(predicate.ended_by_not)),
    )
    # Other stores tell its definitions apart by their times, even if the clock has stood still.
    at = max([transaction.now, *(at + 1 for at in registrations(transaction, predicate.name))])
    events.log(transaction, EventKind.PREDICATE_REGISTERED, detail=predicate.name, at=at)


def registrations(transaction: Transaction, name: str) -> list[int]:
    """Return the times at which a predicate was defined."""
    return transaction.column(
        "SELECT at FROM events WHERE space = ? AND detail = ? AND kind = ?",
        *(transaction.space, name, EventKind.PREDICATE_REGISTERED.value),
    )


def registered(snapshot: Snapshot) -> tuple[Predicate, ...]:
    rows = snapshot.rows(
        "SELECT name, single_valued, wordings, ended_by_not FROM predicates"
        f" WHERE {snapshot.in_spaces} ORDER BY space, name",
        *snapshot.space_numbers,
    )
    return tuple(
        Predicate(name, bool(single), tuple(wordings.splitlines()), tuple(enders.splitlines()))
        for name, single, wordings, enders in rows
    )
