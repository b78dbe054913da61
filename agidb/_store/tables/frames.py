"""The ring buffer of sensory frames."""

from collections.abc import Sequence
from typing import NamedTuple

from agidb._store.store import Snapshot, Transaction

RING = 1000


class FrameRow(NamedTuple):
    id: str
    namespace: str
    at: int
    recorded_at: int
    surprise: float
    episode_id: str | None
    speaker: str | None
    session_id: str | None
    source: str | None
    trace_id: str | None
    metadata: str | None
    text: str
    senses: str | None = None
    signature: bytes | None = None


_SELECT = """
    SELECT id, spaces.name, at, recorded_at, surprise,
        (SELECT id FROM episodes WHERE seq = episode),
        speaker, session_id, source, trace_id, metadata, text, senses, signature
    FROM frames CROSS JOIN spaces USING (space)
"""


def append(transaction: Transaction, rows: Sequence[FrameRow]) -> None:
    transaction.run_many(
        "INSERT OR IGNORE INTO frames VALUES"
        " (NULL, ?, ?, ?, ?, ?, (SELECT seq FROM episodes WHERE id = ?), ?, ?, ?, ?, ?, ?, ?, ?)",
        [(row.id, transaction.space, *row[2:]) for row in rows],
    )
    transaction.run(
        "DELETE FROM frames WHERE space = ?1 AND seq <="
        " (SELECT seq FROM frames WHERE space = ?1 ORDER BY seq DESC LIMIT 1 OFFSET ?2)",
        *(transaction.space, RING),
    )


def ring(snapshot: Snapshot) -> list[FrameRow]:
    """Return the frames in the ring, oldest first."""
    rows = snapshot.rows(
        f"{_SELECT} WHERE {snapshot.in_spaces} ORDER BY seq", *snapshot.space_numbers
    )
    return list(map(FrameRow._make, rows))


def by_id(snapshot: Snapshot, id: str) -> FrameRow | None:
    row = snapshot.value(
        f"{_SELECT} WHERE id = ? AND +frames.{snapshot.in_spaces}", id, *snapshot.space_numbers
    )
    return FrameRow._make(row) if row else None
