"""When episodes were last recalled, and which have faded from disuse."""

import json
from collections.abc import Iterable, Mapping, Sequence

from agidb._store.store import AMONG, Snapshot, Transaction

# Decided when read, because unlearning can take away what made an episode important.
_IMPORTANT = """(
    coalesce(json_extract(e.metadata, '$.important') = 1, 0)
    OR EXISTS (SELECT 1 FROM evidence WHERE evidence.episode = e.seq)
    OR (SELECT count(*) FROM (SELECT 1 FROM statements s
        WHERE s.cluster = (SELECT cluster FROM statements WHERE statements.episode = e.seq)
        AND s.cluster != s.episode LIMIT 2)) = 2
)"""


def note(transaction: Transaction, uses: Mapping[int, tuple[int, int]]) -> None:
    """Record recalls. `uses` maps an episode's seq to their number and the time of the last."""
    transaction.run_many(
        "INSERT INTO uses SELECT seq, ?2, ?3 FROM episodes WHERE seq = ?1 ON CONFLICT DO UPDATE"
        " SET count = count + excluded.count, last_at = max(last_at, excluded.last_at)",
        [(seq, *use) for seq, use in sorted(uses.items())],
    )
    transaction.run(f"DELETE FROM faded WHERE episode {AMONG}", json.dumps(list(uses)))


def unused(snapshot: Snapshot, since: int) -> list[tuple[int, bool]]:
    """Return the unfaded episodes not used since then, each with whether it is important."""
    return snapshot.rows(
        f"SELECT seq, {_IMPORTANT} FROM episodes e WHERE +{snapshot.in_spaces}"
        " AND seq <= (SELECT episode FROM events"
        f"  WHERE {snapshot.in_spaces} AND at <= ? AND kind = 'observed'"
        "  ORDER BY at DESC, seq DESC LIMIT 1)"
        " AND seq NOT IN (SELECT episode FROM faded)"
        " AND seq NOT IN (SELECT episode FROM uses WHERE last_at > ?)",
        *(*snapshot.space_numbers, *snapshot.space_numbers, since, since),
    )


def fade(transaction: Transaction, seqs: Sequence[int], since: int) -> None:
    transaction.run(
        "INSERT OR IGNORE INTO faded SELECT value, ? FROM json_each(?)"
        " WHERE NOT EXISTS (SELECT 1 FROM uses WHERE episode = value AND last_at > ?)",
        *(transaction.now, json.dumps(seqs), since),
    )
    transaction.raise_revision()


def any_faded(snapshot: Snapshot) -> bool:
    return bool(snapshot.value("SELECT 1 FROM faded LIMIT 1"))


def faded_among(snapshot: Snapshot, seqs: Iterable[int], known_at: int) -> set[int]:
    return set(
        snapshot.column(
            f"SELECT seq FROM faded CROSS JOIN episodes e ON seq = episode WHERE episode {AMONG}"
            f" AND since <= ? AND NOT {_IMPORTANT}",
            *(json.dumps(list(seqs)), known_at),
        )
    )
