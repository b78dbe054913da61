"""The episodes that bootstrap has stored."""

import json
from typing import Any, NamedTuple

from agidb._store.store import Snapshot


class Seeded(NamedTuple):
    id: str
    metadata: dict[str, Any]


def seeded(snapshot: Snapshot, source: str) -> list[Seeded]:
    """Return the episodes from a source that nothing has superseded, oldest first."""
    rows = snapshot.stream(
        f"SELECT id, metadata FROM episodes WHERE {snapshot.in_spaces} AND source = ?"
        " AND seq NOT IN (SELECT old FROM supersessions) ORDER BY seq",
        *snapshot.space_numbers,
        source,
    )
    return [Seeded(id, json.loads(metadata or "{}")) for id, metadata in rows]
