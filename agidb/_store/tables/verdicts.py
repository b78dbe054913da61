"""The judge's verdicts, the episodes that await one, and the updates that callers dismiss."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from agidb._store.forgetting.shadows import listed
from agidb._store.store import AMONG, Snapshot, Transaction, marks

# What the chance of a verdict allows. Each step does more harm if it is wrong.
PLAUSIBLE = 0.02
"""The earlier statement is in doubt."""
LIKELY = 0.25
"""The later one leads."""
CERTAIN = 0.985
"""The earlier one is superseded."""


class Verdict(NamedTuple):
    """A row of `verdicts`."""

    earlier: int
    later: int
    question: int | None
    start: int
    end: int
    later_start: int
    claim: str | None
    chance: float
    reading: float


class Dated(NamedTuple):
    """A verdict, with the id and the time of its later episode."""

    verdict: Verdict
    id: str
    at: int


_COLUMNS = ", ".join(f"v.{name}" for name in Verdict._fields)
_WAITING = "FROM episodes WHERE +{} AND seq NOT IN judged"
_MISSING_JUDGE = "told that the judge is missing"


def _known(snapshot: Snapshot, known_at: int, condition: str, *bindings: object) -> list[Dated]:
    """Return the verdicts on texts known by then, less dismissed and retracted updates."""
    rows = snapshot.rows(
        f"SELECT {_COLUMNS}, e.id, e.at FROM verdicts v CROSS JOIN episodes e ON e.seq = v.later"
        " WHERE e.recorded_at <= ?1"
        " AND NOT EXISTS (SELECT 1 FROM episodes WHERE seq = v.question AND recorded_at > ?1)"
        " AND NOT EXISTS (SELECT 1 FROM dismissals d"
        "   WHERE (d.earlier, d.later) = (v.earlier, v.later) AND d.recorded_at <= ?1)"
        " AND NOT EXISTS (SELECT 1 FROM claims INDEXED BY claims_by_episode"
        "   WHERE episode = v.later AND retraction IS NOT NULL AND known_to <= ?1)"
        f" AND {condition} ORDER BY e.at, e.recorded_at, e.seq",
        known_at,
        *bindings,
    )
    return [Dated(Verdict._make(row[:-2]), *row[-2:]) for row in rows]


def _any(snapshot: Snapshot, condition: str = "1") -> bool:
    query = f"SELECT 1 FROM verdicts WHERE {condition} LIMIT 1"
    return snapshot.kept(query, lambda: bool(snapshot.value(query)))


def on_episodes(snapshot: Snapshot, earlier: Collection[int], known_at: int) -> list[Dated]:
    """Return the plausible verdicts on these episodes' sentences, in the order of the updates."""
    if not _any(snapshot):
        return []
    condition = f"v.claim IS NULL AND v.chance >= {PLAUSIBLE} AND v.earlier {AMONG}"
    return _known(snapshot, known_at, condition, listed(earlier))


def exists(snapshot: Snapshot, earlier: int, later: int) -> bool:
    query = "SELECT 1 FROM verdicts WHERE +earlier = ? AND later = ? LIMIT 1"
    return _any(snapshot) and bool(snapshot.value(query, earlier, later))


def by_episode(snapshot: Snapshot, later: int, known_at: int) -> list[Verdict]:
    return [one.verdict for one in _known(snapshot, known_at, "v.later = ?", later)]


def on_claims(snapshot: Snapshot, ids: Collection[str], known_at: int) -> list[Dated]:
    """Return the likely verdicts on these claims, in the order of the updates."""
    if not any_on_claims(snapshot):
        return []
    return _known(snapshot, known_at, f"v.chance >= {LIKELY} AND v.claim {AMONG}", listed(ids))


def endings(
    snapshot: Snapshot,
    subject_keys: Sequence[str],
    value: tuple[str, str, str, bool],
    known_at: int,
) -> list[Dated]:
    """Return the certain verdicts on a subject's claims with a (head, relation, object, sign)."""
    claims = (
        "SELECT id FROM claims INDEXED BY claims_by_head"
        f" WHERE {snapshot.in_spaces} AND subject_key IN ({marks(subject_keys)})"
        " AND (head, relation, object_key, negated) = (?, ?, ?, ?) AND known_from <= ?1"
    )
    bindings = (*snapshot.space_numbers, *subject_keys, *value)
    return _known(snapshot, known_at, f"v.chance >= {CERTAIN} AND v.claim IN ({claims})", *bindings)


def any_on_claims(snapshot: Snapshot) -> bool:
    return _any(snapshot, "claim IS NOT NULL")


def stored(snapshot: Snapshot, later: int) -> list[Verdict]:
    """Return every verdict from the judging of an episode, dismissed or not."""
    rows = snapshot.rows(f"SELECT {_COLUMNS} FROM verdicts v WHERE later = ?", later)
    return list(map(Verdict._make, rows))


def save(transaction: Transaction, later: int, found: Sequence[Verdict]) -> None:
    """Replace an episode's verdicts. If one of their texts has gone, it stays in the queue."""
    needed = {later, *(one.earlier for one in found), *(one.question or later for one in found)}
    present = transaction.value(f"SELECT count(*) FROM episodes WHERE seq {AMONG}", listed(needed))
    if present == len(needed):
        transaction.run("DELETE FROM verdicts WHERE later = ?", later)
        transaction.run_many(f"INSERT INTO verdicts VALUES ({marks(Verdict._fields)})", found)
        transaction.run("INSERT OR IGNORE INTO judged VALUES (?)", later)


def waiting(snapshot: Snapshot) -> list[int]:
    """Return the episodes that await the judge, the latest to arrive first."""
    query = f"SELECT seq {_WAITING.format(snapshot.in_spaces)} ORDER BY seq DESC"
    return snapshot.column(query, *snapshot.space_numbers)


def count_waiting(snapshot: Snapshot) -> int:
    query = f"SELECT count(*) {_WAITING.format(snapshot.in_spaces)}"
    return int(snapshot.value(query, *snapshot.space_numbers))


def judged_among(snapshot: Snapshot, seqs: Collection[int]) -> set[int]:
    return set(snapshot.column(f"SELECT episode FROM judged WHERE episode {AMONG}", listed(seqs)))


def last_judged_at(snapshot: Snapshot) -> int | None:
    """Return when the latest of the judged episodes was said."""
    at: int | None = snapshot.value(
        "SELECT max(at) FROM judged CROSS JOIN episodes ON seq = episode"
        f" WHERE +{snapshot.in_spaces}",
        *snapshot.space_numbers,
    )
    return at


def requeue(transaction: Transaction, seqs: Collection[int]) -> None:
    """Queue these episodes again, and those judged against them, since other pairs may move up."""
    transaction.run(
        "WITH these AS (SELECT value FROM json_each(?)) DELETE FROM judged WHERE episode IN"
        " (SELECT * FROM these UNION SELECT later FROM verdicts WHERE earlier IN these"
        " UNION SELECT later FROM verdicts WHERE question IN these)",
        listed(seqs),
    )


def dismiss(transaction: Transaction, earlier: int, later: int, at: int) -> bool:
    """Dismiss an update, and return whether that is news. The earliest dismissal holds."""
    transaction.run(
        "INSERT INTO dismissals VALUES (?1, ?2, ?3)"
        " ON CONFLICT DO UPDATE SET recorded_at = ?3 WHERE recorded_at > ?3",
        *(earlier, later, at),
    )
    return bool(transaction.connection.changes())


def dismissed(snapshot: Snapshot, known_at: int) -> frozenset[tuple[int, int]]:
    """Return the earlier and the later episode of each dismissed update."""
    query = "SELECT earlier, later FROM dismissals WHERE recorded_at <= ?"
    return snapshot.kept((query, known_at), lambda: frozenset(snapshot.rows(query, known_at)))


def was_told_of_missing_judge(snapshot: Snapshot) -> bool:
    return bool(snapshot.value("SELECT 1 FROM settings WHERE name = ?", _MISSING_JUDGE))


def note_told_of_missing_judge(transaction: Transaction) -> None:
    transaction.run("INSERT OR IGNORE INTO settings VALUES (?, 1)", _MISSING_JUDGE)
