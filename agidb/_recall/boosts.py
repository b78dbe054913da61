"""Boosts for goals, the open session and disuse. They change the order, and never confidence."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import DAY
from agidb._floors.record_cache import CachedRecords
from agidb._floors.record_search import Probe
from agidb._recall.model import Doubles
from agidb._recall.ranking import Ranked
from agidb._recall.request import Request
from agidb._store.store import Snapshot
from agidb._store.tables import sessions, usage

POOL = 32  # the best matches, among which a boost can act

# In the units of a score, where a lead of 2 makes a match about seven times as likely.
MAX_BOOST = 2.0
_GOAL, _OPEN_SESSION, _FADED = 2.0, 1.0, -1.0
_UNRELATED, _RELATED_BY = 0.2, 0.12
_SAME_WORD, _SAME_TOPIC = 0.55, 0.35
_CONFIDENT = 0.6
_HOUR = DAY // 24


def can_boost(
    snapshot: Snapshot, cached: CachedRecords, request: Request, goals: Sequence[Probe]
) -> bool:
    return not cached.is_blank and bool(
        goals or cached.open_session(snapshot, request.known_at) or cached.has_faded(snapshot)
    )


def boosts(
    snapshot: Snapshot,
    cached: CachedRecords,
    request: Request,
    goals: Sequence[Probe],
    slots: NDArray[np.uint32],
    scores: Doubles,
) -> dict[str, Doubles]:
    """Return each boost by name. Together they never part two matches by over `MAX_BOOST`."""
    found: dict[str, Doubles] = {}
    rows = snapshot.slots.rows(slots)
    if goals:
        found["goal"] = _GOAL * _toward_goals(snapshot, goals, slots, scores)
    if name := cached.open_session(snapshot, request.known_at):
        within = np.isin(rows["session"], sessions.numbers(snapshot, name))
        fresh = np.exp(np.minimum(rows["at"].astype(np.float64) - request.now, 0) / _HOUR)
        found["open session"] = _OPEN_SESSION * within * (1 + fresh) / 2
    if cached.has_faded(snapshot):
        seqs = rows["episode"].tolist()
        faded = usage.faded_among(snapshot, seqs, request.known_at)
        found["faded"] = _FADED * np.array([seq in faded for seq in seqs], np.float64)
    spread = float(np.ptp(np.sum(list(found.values()), axis=0))) if found else 0
    return {name: boost * MAX_BOOST / max(spread, MAX_BOOST) for name, boost in found.items()}


def boosted_order(entries: list[Ranked], boosted: Doubles) -> list[Ranked]:
    """Return the entries by their boosted scores, with the exact ones still ahead.

    A confident best match stays first, unless the boosted one is at least half as likely.
    """
    order = sorted(range(len(entries)), key=lambda at: (entries[at].confidence < 1, -boosted[at]))
    if entries[0].confidence >= max(_CONFIDENT, 2 * entries[order[0]].confidence):
        order = [0, *filter(None, order)]
    return [entries[at] for at in order]


def _toward_goals(
    snapshot: Snapshot, goals: Sequence[Probe], slots: NDArray[np.uint32], scores: Doubles
) -> Doubles:
    """Return each match's nearness to a goal, from 0 to 1. Words that all share favour none."""
    related = np.zeros(len(slots))
    for goal in goals:
        gists = snapshot.slots.match_prefixes(goal.prefix, slots)
        lanes = snapshot.slots.match_lanes(goal.lanes, slots)
        touches = (lanes.max(axis=0) >= _SAME_WORD) | (gists >= _SAME_TOPIC)
        related = np.maximum(related, touches * goal.relevance(gists, lanes))
    best = related[scores >= scores.max() - MAX_BOOST].max()
    share: Doubles = np.clip((related - max(_UNRELATED, best - _RELATED_BY)) / _RELATED_BY, 0, 1)
    return share
