"""The second stage: choosing the finalists, and measuring them among their neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.slots import NO_SLOT, Slots
from agidb._recall import signals
from agidb._recall.cue import Cue, Floats
from agidb._recall.gather import Gathered, SlotArray
from agidb._recall.measured import Measured, among, measure, union
from agidb._recall.request import Scopes
from agidb._recall.signals import Signals

_HOPS = 2
_SESSION_HOPS = 20  # around the few best, whose session lifts even its weak matches
_LEADING_PASSAGES = 3  # read of every episode, beside those of its passages that were gathered


@dataclass(frozen=True, slots=True)
class Evidence:
    """One column for each finalist."""

    slots: SlotArray
    """Its best passage."""
    rows: NDArray[np.void]
    signals: Signals
    lanes: Floats
    impacts: Floats
    window_lanes: Floats


def weigh(store: Slots, cue: Cue, scopes: Scopes, gathered: Gathered, k: int) -> Evidence:
    slots = union(*gathered.arms.values())
    finalists = _finalists(store, cue, scopes, gathered, measure(store, cue, slots), k)
    neighbours = store.neighbours(finalists, _HOPS, scopes.context)
    present = neighbours != NO_SLOT
    involved = union(finalists, neighbours[present])
    leading = np.minimum(store.rows(involved)["passages"], _LEADING_PASSAGES)
    seen = measure(store, cue, union(store.runs(involved, leading), slots))
    own = seen.firsts.searchsorted(finalists)
    # An episode stands in for a neighbour that it lacks, so that context adds nothing there.
    near = seen.firsts.searchsorted(np.where(present, neighbours, finalists))
    rows = seen.rows.take(own)
    lanes = seen.whole_lanes.take(own, axis=1)
    window_lanes = np.maximum(seen.whole_lanes.take(near, axis=1).max(axis=1), lanes)
    steering = signals.steering(cue, rows, gathered)
    found = (
        signals.own_words(cue, seen, own)
        | signals.neighbours(cue, seen, own, near, present, window_lanes)
        | signals.session(cue, seen, own)
        | signals.manner(cue, rows, seen.traits[own], steering)
        | steering
    )
    impacts = seen.whole_impacts.take(own, axis=1)
    return Evidence(seen.slots[own], rows, found, lanes, impacts, window_lanes)


def _finalists(
    store: Slots, cue: Cue, scopes: Scopes, gathered: Gathered, seen: Measured, k: int
) -> SlotArray:
    """The roughly best, with their repeats; the neighbours of the very best; and fact holders."""
    rough = seen.rough - 0.4 * np.log1p(seen.rows["length"], dtype=np.float32)
    for name, signal in signals.steering(cue, seen.rows, gathered).items():
        rough += signals.ROUGH_STEERING.get(name, 0) * signal
    order = np.argsort(-rough, kind="stable")
    wanted = gathered.depth * 2 // 5 + k
    distinct = list(dict.fromkeys(seen.rows["digest"][order].tolist()))
    if len(distinct) < len(order):
        order = order[
            among(seen.rows["digest"][order], np.array(sorted(distinct[:wanted]), np.uint64))
        ]
    else:
        order = order[:wanted]
    best = seen.firsts[order]
    near = store.neighbours(best[: gathered.depth // 8], _HOPS, scopes.context)
    far = store.neighbours(best[: gathered.depth // 60], _SESSION_HOPS, scopes.context)
    around = np.concatenate([near.ravel(), far.ravel()])
    around = around[around != NO_SLOT]
    return union(best, around[store.admitted(around, scopes.matches)], gathered.stating)
