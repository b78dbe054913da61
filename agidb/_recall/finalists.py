"""The second stage: choosing the finalists, and measuring them among their neighbours."""

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.columns import descending, grouped, union, window_maxima
from agidb._kernel.slots import NO_SLOT, Slots
from agidb._recall import signals
from agidb._recall.candidates import Gathered, Measured, SlotArray, among, measure, session_keys
from agidb._recall.cue import Cue, Floats
from agidb._recall.echoes import find_echoes, pass_on
from agidb._recall.request import Scopes
from agidb._recall.signals import Signals
from agidb._store.store import Snapshot
from agidb.types._frozen import frozen

_HOPS, _STRETCH_HOPS = 2, 4
_SESSION_HOPS = 20  # around the few best, whose session lifts even its weak matches
_LEADING_PASSAGES = 3  # read of every episode, beside those of its passages that were gathered


@frozen
class Evidence:
    """The measurements and signals of the finalists, with one column for each."""

    slots: SlotArray
    """Each finalist's best passage."""
    rows: NDArray[np.void]
    signals: Signals
    lanes: Floats
    impacts: Floats
    window_lanes: Floats
    rough: Floats
    echoes: NDArray[np.bool_]
    """Which only ask what the cue asks."""


def collect_evidence(
    snapshot: Snapshot, cue: Cue, scopes: Scopes, gathered: Gathered, k: int
) -> Evidence:
    store, slots = snapshot.slots, union(*gathered.arms.values())
    seen = measure(store, cue, slots)
    echoes = find_echoes(snapshot, cue, seen, scopes.context)
    replies = union(echoes.replies)
    finalists = union(
        _finalists(store, cue, scopes, gathered, seen, k),
        echoes.questions,
        replies[store.admitted(replies, scopes.matches)],
    )
    stretch = store.neighbours(finalists, _STRETCH_HOPS, scopes.context)
    neighbours = stretch[[*range(_HOPS), *range(_STRETCH_HOPS, _STRETCH_HOPS + _HOPS)]]
    present = neighbours != NO_SLOT
    involved = union(finalists, neighbours)
    rows = store.rows(involved)
    leading = store.runs(involved, np.minimum(rows["passages"], _LEADING_PASSAGES))
    # What was gathered from other sessions can no longer bear on a finalist.
    related = slots[among(session_keys(store.rows(slots)), session_keys(rows))]
    seen = measure(store, cue, union(leading, related))
    # An episode stands in for a neighbour that it lacks, so that context adds nothing there.
    window = np.concatenate([finalists[np.newaxis], np.where(present, neighbours, finalists)])
    windows = seen.firsts.searchsorted(window)
    own = windows[0]
    impacts = seen.whole_impacts.take(own, axis=1)  # first: an exact match needs its own words
    pass_on(echoes, seen)
    # A farther turn counts only if it has been measured: the others are poor matches.
    places = seen.firsts.searchsorted(stretch)
    wide = np.vstack([own, np.where(seen.firsts.take(places, mode="clip") == stretch, places, own)])
    rows = seen.rows.take(own)
    lanes = seen.whole_lanes.take(own, axis=1)
    window_lanes = window_maxima(seen.whole_lanes, windows)
    steering = signals.steering(cue, rows, gathered)
    found = (
        signals.own_words(store, cue, seen, own)
        | signals.neighbours(cue, seen, windows, present, window_lanes)
        | signals.topic(store, cue, seen, wide)
        | signals.session(cue, seen, own)
        | signals.text_traits(cue, rows, seen.traits[own], steering)
        | steering
    )
    asking = among(finalists, echoes.questions)
    return Evidence(
        seen.slots[own], rows, found, lanes, impacts, window_lanes, seen.rough[own], asking
    )


def _finalists(
    store: Slots, cue: Cue, scopes: Scopes, gathered: Gathered, seen: Measured, k: int
) -> SlotArray:
    """Choose the roughly best with their repeats, the very best's neighbours, and fact holders."""
    for_length = 0 if cue.asks.summary else 0.4
    rough = seen.rough - for_length * np.log1p(seen.rows["length"], dtype=np.float32)
    for name, signal in signals.steering(cue, seen.rows, gathered).items():
        rough += signals.ROUGH_STEERING.get(name, 0) * signal
    order = descending(rough)
    ranks, _ = grouped(seen.rows["digest"][order])
    best = seen.firsts[order[ranks < gathered.depth * 2 // 5 + k]]
    near = store.neighbours(best[: gathered.depth // 8], _HOPS, scopes.context)
    far = store.neighbours(best[: gathered.depth // 60], _SESSION_HOPS, scopes.context)
    around = union(near, far)
    return union(best, around[store.admitted(around, scopes.matches)], gathered.stating)
