"""Passages matched against a cue, and reduced to their episodes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.columns import group_maxima, grouped
from agidb._kernel.slots import Slots
from agidb._recall.cue import Cue, Floats
from agidb._recall.gather import SlotArray

# Rough weights, for choosing passages and finalists before the fitted ones can be applied.
_LANES, _GIST, _TERMS = 10.0, 3.5, 4.0


class Measured(NamedTuple):
    """One column for each episode, in slot order. Matrices have a row for each lane or term."""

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
    """`slots` must ascend."""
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
    """An episode without a session is in one of its own."""
    return np.where(rows["session"], rows["session"], ~rows["first"])


def among(values: NDArray[np.uint32], others: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """`numpy.isin`, without its overhead."""
    groups, _ = grouped(np.concatenate([others, values]))
    return np.asarray(groups[len(others) :] <= groups[: len(others)].max(initial=-1))
