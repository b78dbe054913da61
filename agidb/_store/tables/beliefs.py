"""Queries on beliefs and their evidence."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from agidb._store.kinds import BELIEF, BeliefRow
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import records
from agidb._store.tables.records import Origin
from agidb.types.beliefs import Trigger
from agidb.types.extraction import StatedBelief


class Cited(NamedTuple):
    id: str
    supports: bool
    witness: tuple[object, ...]
    """Equal for episodes that are not independent of each other."""
    superseded_at: int | None = None


class BeliefSubject(NamedTuple):
    seq: int
    claim: str
    holder: str | None
    trigger: str
    recorded_at: int
    episode: int | None
    withdrawn: bool = False


CONSOLIDATION = "consolidation"  # the `extractor` of records that can be derived again

_SUPERSEDED_AT = (
    "(SELECT later.recorded_at FROM supersessions CROSS JOIN episodes later ON later.seq = new"
    " WHERE old = e.seq)"
)
WITNESS = "e.source, iif(e.source IS NULL, e.session, NULL), iif(e.source IS NULL, e.speaker, NULL)"


def add_stated(
    transaction: Transaction, episode: int, belief: StatedBelief, extractor: str
) -> None:
    row = BeliefRow(belief.claim, belief.holder, Trigger.STATED.value, belief.confidence, 0, None)
    labels = transaction.value(
        "SELECT source, (SELECT name FROM sessions WHERE seq = session), trace_id"
        " FROM episodes WHERE seq = ?",
        episode,
    )
    origin = Origin._make((*labels, extractor))
    records.add(transaction, BELIEF, row, origin, episode=episode)


def keep_stated(
    transaction: Transaction, episode: int, found: Sequence[StatedBelief]
) -> tuple[StatedBelief, ...]:
    """Withdraw what an extractor no longer finds in an episode, and return what is new."""
    stored = {
        (holder, claim): seq
        for seq, holder, claim in transaction.rows(
            "SELECT seq, holder, claim FROM records r CROSS JOIN beliefs ON record = seq"
            " WHERE episode = ? AND trigger = ? AND NOT EXISTS (SELECT 1 FROM records"
            " CROSS JOIN beliefs ON record = seq WHERE parent = r.seq AND trigger = ?)",
            *(episode, Trigger.STATED.value, Trigger.WITHDRAWN.value),
        )
    }
    row = BeliefRow(None, None, Trigger.WITHDRAWN.value, 0.0, 0, "no longer extracted")
    for lost in stored.keys() - {(belief.holder, belief.claim) for belief in found}:
        records.add(transaction, BELIEF, row, Origin(), parent=stored[lost])
    return tuple(belief for belief in found if (belief.holder, belief.claim) not in stored)


def cite(transaction: Transaction, record: int, stances: Mapping[int, bool]) -> None:
    transaction.run_many(
        "INSERT INTO evidence VALUES (?, ?, ?)", [(record, *stance) for stance in stances.items()]
    )


def cited_by(snapshot: Snapshot, seqs: Iterable[int]) -> dict[int, list[Cited]]:
    found: dict[int, list[Cited]] = defaultdict(list)
    for record, id, supports, superseded_at, *witness in snapshot.rows(
        f"SELECT record, e.id, supports, {_SUPERSEDED_AT}, {WITNESS} FROM evidence"
        " CROSS JOIN episodes e ON e.seq = episode WHERE record IN (SELECT value FROM json_each(?))"
        " ORDER BY record, episode",
        json.dumps(list(seqs)),
    ):
        found[record].append(Cited(id, bool(supports), tuple(witness), superseded_at))
    return found


def superseded_at(snapshot: Snapshot, episode_ids: Iterable[str]) -> dict[str, int | None]:
    return dict(
        snapshot.rows(
            f"SELECT id, {_SUPERSEDED_AT} FROM episodes e"
            " WHERE id IN (SELECT value FROM json_each(?))",
            json.dumps(list(episode_ids)),
        )
    )


def claims(snapshot: Snapshot) -> list[tuple[int, str, str | None]]:
    """Return every belief's seq, claim and holder."""
    return snapshot.rows(
        "SELECT seq, claim, holder FROM records CROSS JOIN beliefs ON record = seq"
        f" WHERE {snapshot.in_spaces} AND kind = 'belief' AND parent IS NULL ORDER BY seq",
        *snapshot.space_numbers,
    )


def own_claims(snapshot: Snapshot) -> list[tuple[int, str]]:
    """Return the seq and claim of each belief that has no holder."""
    return [(seq, claim) for seq, claim, holder in claims(snapshot) if holder is None]


def asserted_as(snapshot: Snapshot, claim: str, origin: Origin) -> list[int]:
    return snapshot.column(
        "SELECT seq FROM beliefs CROSS JOIN records ON seq = record"
        f" WHERE claim = ? AND trigger = 'asserted' AND +{snapshot.in_spaces}"
        " AND source IS ? AND session_id IS ? ORDER BY seq",
        *(claim, *snapshot.space_numbers, origin.source, origin.session_id),
    )


def subjects(snapshot: Snapshot) -> list[BeliefSubject]:
    """Return every belief, for evidence to be weighed against."""
    rows = snapshot.rows(
        "SELECT r.seq, claim, holder, trigger, r.recorded_at, r.episode,"
        " (SELECT trigger FROM records CROSS JOIN beliefs ON record = seq WHERE parent = r.seq"
        "  AND confidence IS NOT NULL ORDER BY recorded_at DESC, seq DESC LIMIT 1)"
        " IS 'withdrawn'"
        " FROM records r CROSS JOIN beliefs ON record = r.seq"
        f" WHERE {snapshot.in_spaces} AND kind = 'belief' AND parent IS NULL ORDER BY r.seq",
        *snapshot.space_numbers,
    )
    return list(map(BeliefSubject._make, rows))


def weighed(snapshot: Snapshot, belief: int) -> list[tuple[int, bool, tuple[object, ...]]]:
    """Return each episode that a belief or its revisions cite, with its side and witness."""
    rows = snapshot.rows(
        f"SELECT e.seq, supports, {WITNESS} FROM evidence CROSS JOIN episodes e ON e.seq = episode"
        " WHERE record IN (SELECT ?1 UNION ALL SELECT seq FROM records WHERE parent = ?1)",
        belief,
    )
    return [(row[0], bool(row[1]), row[2:]) for row in rows]


def derived_from(snapshot: Snapshot, episodes: Iterable[int]) -> list[int]:
    """Return the beliefs that consolidation drew from these episodes, or revised for them."""
    return snapshot.column(
        "SELECT DISTINCT coalesce(parent, seq) FROM records WHERE extractor = ?"
        " AND episode IN (SELECT value FROM json_each(?))",
        *(CONSOLIDATION, json.dumps(list(episodes))),
    )


def derived_revisions(snapshot: Snapshot, beliefs: Iterable[int]) -> list[int]:
    return snapshot.column(
        "SELECT seq FROM records WHERE extractor = ?"
        " AND parent IN (SELECT value FROM json_each(?))",
        *(CONSOLIDATION, json.dumps(list(beliefs))),
    )


def is_plainly_held(snapshot: Snapshot, seq: int) -> bool:
    """Return whether a belief was asserted and has never been withdrawn."""
    return bool(
        snapshot.value(
            "SELECT 1 FROM beliefs WHERE record = ?1 AND trigger = 'asserted' AND NOT EXISTS"
            " (SELECT 1 FROM beliefs INDEXED BY beliefs_withdrawn CROSS JOIN records"
            "  ON seq = record WHERE trigger = 'withdrawn' AND parent = ?1)",
            seq,
        )
    )
