"""The first stage: finding a few hundred passages, and measuring them against the cue."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import DAY, EARLIEST, LATEST
from agidb._kernel.columns import group_maxima, grouped
from agidb._kernel.slots import Scope, Slots
from agidb._recall.cue import Cue, Floats
from agidb._recall.request import Scopes
from agidb._store.store import Snapshot
from agidb._store.tables import episodes
from agidb.types._frozen import frozen

SlotArray = NDArray[np.uint32]

# People tell of a day's events for some days after it.
TOLD_BEFORE, TOLD_AFTER = DAY, 7 * DAY

DEPTH = 200
_MAX_DEPTH = 1 << 16
_MAX_MENTIONS = 512
_WIDEST_MENTION = 31 * DAY

# Rough weights, for choosing passages and finalists before the fitted ones can be applied.
_LANES, _GIST, _TERMS = 10.0, 3.5, 4.0


@frozen
class Gathered:
    arms: dict[str, SlotArray]
    """The slots in scope that each way of searching found."""
    depth: int

    @property
    def stating(self) -> SlotArray:
        """Return the episodes with a claim that fits the question."""
        return self.arms["facts"]

    @property
    def mentioning(self) -> SlotArray:
        """Return the episodes that name the time that the cue names."""
        return self.arms["mentioned time"]


def gather(snapshot: Snapshot, cue: Cue, scopes: Scopes, stating: SlotArray, k: int) -> Gathered:
    """Find candidates without reading lanes. Go deeper if repeats or one episode fill a round."""
    # In a large scope, more passages match by chance.
    slots, depth = snapshot.slots, max(DEPTH, 2 * k, math.isqrt(scopes.passages))
    reach = depth
    while True:
        nearest = slots.nearest(cue.prefix, reach, scopes.matches)
        _, distinct = grouped(slots.rows(nearest)["digest"])
        if distinct >= 2 * k or len(nearest) < reach or reach >= _MAX_DEPTH:
            break
        reach *= 8
    arms = {
        "prefixes": nearest,
        "terms": cue.postings.best(slots, reach, scopes.matches),
        "facts": stating,
    }
    if cue.period:
        start = max(cue.period[0] - TOLD_BEFORE, EARLIEST)
        end = min(cue.period[1] + TOLD_AFTER, LATEST)
        then = scopes.said_within(start, end)
        arms["prefixes, at the time"] = slots.nearest(cue.prefix, depth // 2, then)
        arms["terms, at the time"] = cue.postings.best(slots, depth // 2, then)
        arms["mentioned time"] = _mentioning(snapshot, cue.period, scopes.matches)
    return Gathered(arms, depth)


def _mentioning(snapshot: Snapshot, period: tuple[int, int], scope: Scope) -> SlotArray:
    if period[0] == EARLIEST or period[1] == LATEST:
        return np.empty(0, np.uint32)
    slack = min(max(period[1] - period[0], 7 * DAY), _WIDEST_MENTION)
    found = np.array(episodes.slots_mentioning(snapshot, *period, slack, _MAX_MENTIONS), np.uint32)
    return found[snapshot.slots.admitted(found, scope)]


class Measured(NamedTuple):
    """How episodes match a cue: a column for each, in slot order, and a row per lane or term."""

    firsts: SlotArray
    slots: SlotArray
    """Its best passage, which the fields down to `impacts` describe."""
    rows: NDArray[np.void]
    rough: Floats
    gist: Floats
    lanes: Floats
    impacts: Floats
    whole_lanes: Floats
    """The best in any of its passages, as with the fields below."""
    whole_impacts: Floats
    traits: NDArray[np.uint8]


def measure(store: Slots, cue: Cue, slots: SlotArray) -> Measured:
    """Match passages against the cue, and reduce them to their episodes. `slots` must ascend."""
    rows = store.rows(slots)
    lanes = store.match_lanes(cue.lanes, slots)
    impacts = cue.postings.impacts(slots)
    gist = store.match_prefixes(cue.prefix, slots)
    rough = (
        _LANES * (cue.lane_weights @ lanes) + _GIST * gist + _TERMS * (cue.term_weights @ impacts)
    )
    firsts = rows["first"].copy()
    episodes, count = grouped(firsts)
    if count == len(slots):
        return Measured(
            firsts, slots, rows, rough, gist, lanes, impacts, lanes, impacts, rows["traits"]
        )
    starts = episodes.searchsorted(np.arange(count))
    best = np.lexsort((-rough, firsts))[starts]
    return Measured(
        firsts[starts],
        slots[best],
        rows.take(best),
        rough[best],
        gist[best],
        lanes.take(best, axis=1),
        impacts.take(best, axis=1),
        group_maxima(lanes, episodes, count),
        group_maxima(impacts, episodes, count),
        np.bitwise_or.reduceat(rows["traits"], starts),
    )


def session_keys(rows: NDArray[np.void]) -> NDArray[np.uint32]:
    """Return a key for each row's session. An episode without a session is in one of its own."""
    return np.where(rows["session"], rows["session"], ~rows["first"])


def among(values: NDArray[np.uint32], others: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Return `numpy.isin(values, others)`, without its overhead."""
    groups, _ = grouped(np.concatenate([others, values]))
    return np.asarray(groups[len(others) :] <= groups[: len(others)].max(initial=-1))
