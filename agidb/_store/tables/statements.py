"""The episodes that consolidation has seen, and their clusters of paraphrases."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from agidb._kernel.words import untracked
from agidb._store.store import AMONG, Snapshot, Transaction
from agidb._store.tables.beliefs import WITNESS

_MAX_NAMED_TOGETHER = 16  # an episode that names more says little about any pair


class StatementRow(NamedTuple):
    episode: int
    first_slot: int
    cluster: int
    guard: int | None
    names: int
    words: int


class Member(NamedTuple):
    """An episode as evidence. `seen_at` is None until consolidation has seen it."""

    seq: int
    id: str
    first_slot: int
    at: int
    recorded_at: int
    seen_at: int | None
    witness: tuple[object, ...]


_STATEMENT = (
    "SELECT episode, first_slot, cluster, guard, names, words FROM statements s"
    " CROSS JOIN episodes ON seq = episode"
)
_MEMBER = f"e.seq, e.id, e.first_slot, e.at, e.recorded_at, s.seen_at, {WITNESS}"


def through(snapshot: Snapshot) -> int:
    """Return the last episode that a finished consolidation saw, in any of the namespaces."""
    last: int | None = snapshot.value(
        f"SELECT max(through) FROM consolidated WHERE {snapshot.in_spaces}", *snapshot.space_numbers
    )
    return last or 0


def any_seen(snapshot: Snapshot) -> bool:
    """Return whether any consolidation, finished or not, has seen an episode."""
    found = f"SELECT 1 FROM statements WHERE {snapshot.in_spaces} LIMIT 1"
    return bool(through(snapshot) or snapshot.value(found, *snapshot.space_numbers))


def finish(transaction: Transaction, last: int) -> None:
    transaction.run("INSERT OR REPLACE INTO consolidated VALUES (?, ?)", transaction.space, last)
    transaction.raise_revision()


def texts_after(snapshot: Snapshot, seq: int) -> Iterator[tuple[int, int, str | None, str | None]]:
    """Yield each later episode's seq, first slot, speaker and, if it is one passage, its text."""
    return snapshot.stream(
        "SELECT seq, first_slot, (SELECT name FROM speakers WHERE speakers.seq = speaker),"
        f" iif(passages = 1, text, NULL) FROM episodes WHERE seq > ? AND +{snapshot.in_spaces}"
        " ORDER BY seq",
        *(seq, *snapshot.space_numbers),
    )


def text_of(snapshot: Snapshot, seq: int) -> tuple[int, str | None, str | None]:
    """Return an episode's first slot, speaker and, if it is one passage, its text."""
    found: tuple[int, str | None, str | None] = snapshot.value(
        "SELECT first_slot, (SELECT name FROM speakers WHERE speakers.seq = speaker),"
        " iif(passages = 1, text, NULL) FROM episodes WHERE seq = ?",
        seq,
    )
    return found


def with_guards(snapshot: Snapshot, guards: Iterable[int], last: int) -> list[StatementRow]:
    rows = snapshot.stream(
        f"{_STATEMENT} WHERE s.{snapshot.in_spaces} AND guard {AMONG} AND +episode <= ?",
        *(*snapshot.space_numbers, json.dumps(list(guards)), last),
    )
    return [untracked(StatementRow(*row)) for row in rows]


def of_episodes(snapshot: Snapshot, seqs: Iterable[int]) -> list[StatementRow]:
    rows = snapshot.rows(f"{_STATEMENT} WHERE episode {AMONG}", json.dumps(list(seqs)))
    return list(map(StatementRow._make, rows))


def save(transaction: Transaction, rows: Sequence[StatementRow], seen_at: int) -> None:
    """Store statements. For one that is there already, only the cluster changes."""
    transaction.run_many(
        "INSERT INTO statements VALUES (?, ?, ?, ?, ?, ?, ?)"
        " ON CONFLICT DO UPDATE SET cluster = excluded.cluster",
        [(row.episode, transaction.space, seen_at, *row[2:]) for row in rows],
    )
    if rows:
        transaction.raise_revision()


def next_seen_at(snapshot: Snapshot, seq: int) -> int | None:
    seen_at: int | None = snapshot.value(
        f"SELECT seen_at FROM statements WHERE {snapshot.in_spaces} AND episode > ?"
        " ORDER BY episode LIMIT 1",
        *(*snapshot.space_numbers, seq),
    )
    return seen_at


def followers(snapshot: Snapshot, clusters: Iterable[int], known_at: int) -> dict[int, list[int]]:
    """Map each cluster of more than one episode to its episodes after the first."""
    found: dict[int, list[int]] = {}
    for cluster, episode in snapshot.rows(
        f"SELECT cluster, episode FROM statements WHERE cluster {AMONG} AND cluster != episode"
        " AND seen_at <= ? ORDER BY cluster, episode",
        *(json.dumps(list(clusters)), known_at),
    ):
        found.setdefault(cluster, []).append(episode)
    return found


def clusters_of(snapshot: Snapshot, seqs: Sequence[int], known_at: int) -> dict[int, int]:
    """Map episodes to their clusters, leaving out those that are alone in theirs."""
    return dict(
        snapshot.rows(
            f"SELECT episode, cluster FROM statements own WHERE episode {AMONG} AND seen_at <= ?"
            " AND EXISTS (SELECT 1 FROM statements WHERE cluster = own.cluster"
            " AND cluster != episode)",
            *(json.dumps(seqs), known_at),
        )
    )


def clusters_of_size(snapshot: Snapshot, least: int, known_at: int) -> list[int]:
    return snapshot.column(
        "SELECT cluster FROM statements INDEXED BY statements_by_cluster WHERE cluster != episode"
        f" AND seen_at <= ? AND {snapshot.in_spaces} GROUP BY cluster HAVING count(*) + 1 >= ?",
        *(known_at, *snapshot.space_numbers, least),
    )


def summary(snapshot: Snapshot, cluster: int, known_at: int) -> tuple[int, int, int, int]:
    """Count a cluster's episodes and witnesses, and say when the first and last were said."""
    found: tuple[int, int, int, int] = snapshot.value(
        "SELECT sum(count), count(*), min(first), max(last) FROM ("
        " SELECT count(*) AS count, min(at) AS first, max(at) AS last FROM episodes e"
        " WHERE seq IN (SELECT ?1 UNION ALL SELECT episode FROM statements"
        f"  WHERE cluster = ?1 AND cluster != episode AND seen_at <= ?2) GROUP BY {WITNESS})",
        *(cluster, known_at),
    )
    return found


def members(snapshot: Snapshot, seqs: Iterable[int]) -> list[Member]:
    return _members(snapshot, f"e.seq {AMONG}", json.dumps(list(seqs)))


def members_of_cluster(snapshot: Snapshot, cluster: int, known_at: int, limit: int) -> list[Member]:
    return _members(
        snapshot,
        "e.seq IN (SELECT ?1 UNION ALL SELECT episode FROM (SELECT episode FROM statements"
        " WHERE cluster = ?1 AND cluster != episode AND seen_at <= ?2 ORDER BY episode LIMIT ?3))",
        *(cluster, known_at, limit - 1),
    )


def _members(snapshot: Snapshot, condition: str, *bindings: object) -> list[Member]:
    rows = snapshot.rows(
        f"SELECT {_MEMBER} FROM episodes e LEFT JOIN statements s ON s.episode = e.seq"
        f" WHERE {condition} ORDER BY e.seq",
        *bindings,
    )
    return [Member._make((*row[:6], row[6:])) for row in rows]


def places(snapshot: Snapshot, after: int, through: int) -> list[tuple[int, int]]:
    """Return the seq and first slot of each episode in this range."""
    return snapshot.rows(
        f"SELECT seq, first_slot FROM episodes WHERE seq > ? AND seq <= ? AND +{snapshot.in_spaces}"
        " ORDER BY seq",
        *(after, through, *snapshot.space_numbers),
    )


def slots_before(snapshot: Snapshot, seq: int, limit: int) -> list[int]:
    """Return the first slots of the latest statements up to this one, oldest first."""
    return snapshot.column(
        "SELECT first_slot FROM statements s CROSS JOIN episodes ON seq = episode"
        f" WHERE s.{snapshot.in_spaces} AND episode <= ? ORDER BY episode DESC LIMIT ?",
        *(*snapshot.space_numbers, seq, limit),
    )[::-1]


def last_stored_before(snapshot: Snapshot, instant: int) -> int:
    seq: int | None = snapshot.value(
        f"SELECT episode FROM events WHERE {snapshot.in_spaces} AND at < ? AND kind = 'observed'"
        " ORDER BY at DESC, seq DESC LIMIT 1",
        *(*snapshot.space_numbers, instant),
    )
    return seq or 0


def seen(snapshot: Snapshot, known_at: int) -> Iterator[tuple[int, str, int]]:
    """Yield when each statement was seen, its id and its first slot, in order."""
    return snapshot.stream(
        "SELECT seen_at, id, first_slot FROM statements s CROSS JOIN episodes ON seq = episode"
        f" WHERE s.{snapshot.in_spaces} AND seen_at <= ? ORDER BY episode",
        *(*snapshot.space_numbers, known_at),
    )


def relations_stated_after(snapshot: Snapshot, seq: int) -> list[tuple[str, str]]:
    """Return the subject keys and relations of the claims in later episodes."""
    return snapshot.rows(
        "SELECT DISTINCT subject_key, relation FROM claims INDEXED BY claims_by_episode"
        f" WHERE episode > ? AND {snapshot.in_spaces}",
        *(seq, *snapshot.space_numbers),
    )


_PAIRS = f"""
    FROM mentions a CROSS JOIN mentions b ON b.episode = a.episode AND b.key != a.key
    WHERE (SELECT count(*) FROM (SELECT 1 FROM mentions WHERE episode = a.episode
        LIMIT {_MAX_NAMED_TOGETHER + 1})) <= {_MAX_NAMED_TOGETHER}
"""


def pairs_named_after(snapshot: Snapshot, seq: int) -> int:
    count: int = snapshot.value(
        f"SELECT count(*) FROM (SELECT DISTINCT a.key, b.key {_PAIRS} AND a.episode > ?"
        f" AND a.key < b.key AND +a.{snapshot.in_spaces})",
        *(seq, *snapshot.space_numbers),
    )
    return count


def named_with(snapshot: Snapshot, keys: Sequence[str], known_at: int) -> list[tuple[str, int]]:
    """Return each concept named along with these, and the consolidated episode that does so."""
    return snapshot.rows(
        f"SELECT b.key, b.episode {_PAIRS} AND a.{snapshot.in_spaces} AND a.key {AMONG}"
        " AND (SELECT seen_at FROM statements WHERE episode = a.episode) <= ?",
        *(*snapshot.space_numbers, json.dumps(keys), known_at),
    )
