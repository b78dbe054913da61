"""What earlier imports stored."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from agidb._base.instants import LATEST
from agidb._store.forgetting import reach
from agidb._store.store import Snapshot
from agidb._store.tables import episodes
from agidb._store.tables.episodes import EpisodeRow

EDITED, STORED_TWICE = "changed in its source", "stored twice under one key"
"""Why an import, and a merge, supersede an episode."""

DERIVED_KEY = re.compile(r"import:(?:[0-9a-f]{16}/)?([0-9a-f]{32}):(\d{1,12})(?:#v\d+)?")
"""Matches the key of a message that brought none: stem, content, number among repeats, version."""


def all_namespaces(snapshot: Snapshot) -> list[str]:
    return snapshot.column("SELECT name FROM spaces")


def has_key(snapshot: Snapshot, key: str) -> bool:
    query = f"SELECT 1 FROM episodes WHERE {snapshot.in_spaces} AND key = ? LIMIT 1"
    return bool(snapshot.value(query, *snapshot.space_numbers, key))


def may_hold_derived_keys(snapshot: Snapshot) -> bool:
    """Return whether any episode has such a key, or any is forgotten and so may have had one."""
    query = (
        f"SELECT 1 FROM episodes WHERE {snapshot.in_spaces}"
        " AND key >= 'import:' AND key < 'import;' LIMIT 1"
    )
    has_forgotten = any(space.forgettings for space in snapshot.spaces)
    return has_forgotten or bool(snapshot.value(query, *snapshot.space_numbers))


def under_key(snapshot: Snapshot, key: str) -> EpisodeRow | None:
    found = episodes.by_key(snapshot, key)
    return episodes.by_id(snapshot, found[0]) if found else None


def newest_version(snapshot: Snapshot, row: EpisodeRow) -> EpisodeRow:
    if not row.superseded_by:
        return row
    seq = episodes.successors(snapshot, [row.seq], LATEST, LATEST)[row.seq]
    return episodes.by_seq(snapshot, [seq])[seq]


def twins(snapshot: Snapshot, seqs: Collection[int]) -> list[int]:
    """Return these episodes' versions with the same text, where an import or merge repeated it."""
    lineages = {one for (one,) in reach.among(snapshot, "versions", "lineage", "episode", seqs)}
    versions = reach.among(snapshot, "versions", "episode, lineage, reason", "lineage", lineages)
    texts = dict(reach.among(snapshot, "episodes", "seq, text", "seq", [v[0] for v in versions]))
    alike: defaultdict[tuple[int, str], dict[int, str | None]] = defaultdict(dict)
    for seq, lineage, reason in versions:
        alike[lineage, texts[seq]][seq] = reason
    asked = set(seqs)
    return [
        seq
        for reasons in alike.values()
        if not asked.isdisjoint(reasons) and {EDITED, STORED_TWICE} & set(reasons.values())
        for seq in reasons
    ]


def current_from(snapshot: Snapshot, traces: Collection[str]) -> Iterator[tuple[str, str, int]]:
    """Yield the trace, key and seq of each current episode, in the order of first versions."""
    return snapshot.stream(
        "SELECT trace_id, key, seq FROM episodes LEFT JOIN versions ON episode = seq"
        f" WHERE {snapshot.in_spaces} AND key >= 'import:' AND key < 'import;'"
        " AND trace_id IN (SELECT value FROM json_each(?))"
        " AND seq NOT IN (SELECT old FROM supersessions) ORDER BY ifnull(lineage, seq)",
        *snapshot.space_numbers,
        json.dumps(list(traces)),
    )
