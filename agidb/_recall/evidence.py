"""The second stage: the signals of the likeliest episodes, each seen among its neighbours."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agidb._arguments.moments import DAY
from agidb._encode import traits
from agidb._kernel.slots import NO_SLOT, Slots
from agidb._recall.cue import Cue
from agidb._recall.gather import TOLD_AFTER, TOLD_BEFORE, SlotArray
from agidb._recall.request import Scopes

Floats = NDArray[np.float32]

_SEEDS, _FINALISTS = 24, 64
_PASSAGES_OF_A_NEIGHBOUR = 3


@dataclass(frozen=True, slots=True)
class Evidence:
    """Arrays go by episode."""

    slots: SlotArray
    """The best passage of each."""
    rows: NDArray[np.void]
    signals: dict[str, Floats]
    impacts: Floats
    """Of each of the cue's terms (rows) on each episode."""


class Measured:
    """Passages matched against a cue, and their episodes as their best passage."""

    def __init__(self, store: Slots, cue: Cue, slots: SlotArray) -> None:
        rows = store.rows(slots)
        lanes = store.match_lanes(cue.lanes, slots)
        impacts = cue.postings.impacts(slots)
        gist = store.match_prefixes(cue.prefix, slots)
        quick = 10 * (cue.lane_weights @ lanes) + 3.5 * gist + 4 * (cue.term_weights @ impacts)
        starts = np.flatnonzero(np.diff(rows["first"], prepend=np.uint32(NO_SLOT)))
        best = np.lexsort((-quick, rows["first"]))[starts]
        self.slots, self.rows = slots[best], rows[best]
        self.firsts = self.rows["first"].copy()
        self.quick, self.gist = quick[best], gist[best]
        self.lanes, self.impacts = lanes[:, best], impacts[:, best]
        self.whole_lanes = np.maximum.reduceat(lanes, starts, axis=1)
        self.whole_impacts = np.maximum.reduceat(impacts, starts, axis=1)
        self.traits = np.bitwise_or.reduceat(rows["traits"], starts)


def weigh(
    store: Slots, cue: Cue, scopes: Scopes, arms: dict[str, SlotArray], required: SlotArray, k: int
) -> Evidence:
    gathered = np.unique(np.concatenate([*arms.values(), required]))
    first = Measured(store, cue, gathered)
    mentioning = arms.get("mentioned time", required[:0])
    steer = _steering(cue, first.rows, mentioning)
    order = np.argsort(
        -(
            first.quick
            + 1.2 * steer["named"]
            + 2 * steer["said near"]
            + steer["mentions"]
            + 0.7 * steer["own"]
            - 0.3 * np.log1p(first.rows["length"])
        ),
        kind="stable",
    )
    distinct = np.sort(np.unique(first.rows["digest"][order], return_index=True)[1])
    cut = distinct[min(_FINALISTS + k, len(distinct)) - 1] + 1
    around = store.neighbours(first.firsts[order[:_SEEDS]], 2, scopes.context).ravel()
    around = around[around != NO_SLOT]
    around = around[store.admitted(around, scopes.matches)]
    finalists = np.unique(np.concatenate([first.firsts[order[:cut]], around, required]))

    neighbours = store.neighbours(finalists, 2, scopes.context)
    involved = np.unique(np.concatenate([finalists, neighbours[neighbours != NO_SLOT]]))
    lengths = np.minimum(store.rows(involved)["passages"], _PASSAGES_OF_A_NEIGHBOUR)
    slots = np.unique(np.concatenate([store.runs(involved, lengths), gathered]))
    seen = Measured(store, cue, slots)
    own = seen.firsts.searchsorted(finalists)
    near = np.where(neighbours == NO_SLOT, own, seen.firsts.searchsorted(neighbours))
    signals = _signals(store, cue, seen, own, near, neighbours != NO_SLOT, mentioning)
    return Evidence(seen.slots[own], seen.rows[own], signals, seen.whole_impacts[:, own])


def _steering(cue: Cue, rows: NDArray[np.void], mentioning: SlotArray) -> dict[str, Floats]:
    none = np.zeros(len(rows), np.float32)
    steer = {
        "named": np.isin(rows["speaker"], cue.named_speakers) + none,
        "own": np.isin(rows["speaker"], cue.own_speakers) + none,
        "said within": none,
        "said near": none,
        "mentions": none,
        "said after": none,
    }
    if cue.period:
        start, end = map(float, cue.period)
        at = rows["at"]
        narrow = 1.0 if end - start < 40 * DAY else 0.5
        steer["said within"] = narrow * ((at >= start) & (at < end)) + none
        steer["said near"] = narrow * ((at >= start - TOLD_BEFORE) & (at < end + TOLD_AFTER)) + none
        steer["said after"] = narrow * np.where(
            at >= start, np.exp(-np.maximum(at - end, 0) / (20 * DAY)), 0
        )
        steer["mentions"] = narrow * np.isin(rows["first"], mentioning) + none
    return steer


def _signals(store, cue, seen, own, near, present, mentioning):
    w, tw = cue.lane_weights, cue.term_weights
    rows = seen.rows[own]
    L, I = seen.whole_lanes, seen.whole_impacts
    s = _steering(cue, rows, mentioning)
    lane = w @ seen.lanes
    s["lanes"] = lane[own]
    s["whole lanes"] = (w @ L)[own]
    s["close lanes"] = w @ np.maximum(L[:, own] - 0.45, 0)
    s["capped lanes"] = w @ np.minimum(L[:, own], 0.45)
    s["weakest lane"] = L[:, own].min(axis=0)
    s["strongest lane"] = L[:, own].max(axis=0)
    s["even lanes"] = L[:, own].mean(axis=0)
    s["gist"] = seen.gist[own]
    s["terms"] = tw @ seen.impacts[:, own]
    s["whole terms"] = tw @ I[:, own]
    s["term coverage"] = tw @ (I[:, own] > 0)
    s["rare terms"] = s["terms"] * np.log1p(cue.information)
    spread = L.max(axis=1, keepdims=True) - L.mean(axis=1, keepdims=True)
    rel = (L - L.mean(axis=1, keepdims=True)) / (spread + 0.05)
    s["relative lanes"] = w @ rel[:, own]
    soft = np.exp(12 * (L - L.max(axis=1, keepdims=True)))
    s["unique lanes"] = w @ np.sqrt(soft / soft.sum(axis=1, keepdims=True))[:, own]
    s["length"] = np.log1p(rows["length"].astype(np.float32))
    s["short"] = np.minimum(s["length"], 2.5)
    s["long"] = np.maximum(s["length"], 3.8)
    has = {
        n: (seen.traits & getattr(traits, n) > 0)
        for n in "ASKS ENDS_ASKING OF_SELF OF_LISTENER NAMES_TIME HAS_NUMBER HAS_NAME".split()
    }
    for n, v in has.items():
        s[n] = v[own]
    s["when"] = cue.asks_when * has["NAMES_TIME"][own]
    s["number"] = cue.asks_number * has["HAS_NUMBER"][own]
    s["named self"] = s["named"] * has["OF_SELF"][own]
    s["opens"] = ~present[0] & present[2]
    s["early"] = ~present[1] & present[2]
    s["closes"] = ~present[2] & present[0]
    q = seen.quick
    for i, n in enumerate(["previous", "second previous", "next", "second next"]):
        s[n] = q[near[i]]
        s[n + " gain"] = np.maximum(q[near[i]] - q[own], 0)
        s[n + " adds"] = w @ np.maximum(L[:, near[i]] - L[:, own], 0)
    asked = has["ASKS"][near[0]] & present[0]
    s["answers"] = asked
    s["answers gain"] = asked * s["previous gain"]
    s["answers adds"] = asked * s["previous adds"]
    s["asks next gain"] = has["ASKS"][own] * s["next gain"]
    window = np.maximum(L[:, near].max(axis=1), L[:, own])
    s["window lanes"] = w @ window
    s["window terms"] = tw @ np.maximum(I[:, near].max(axis=1), I[:, own])
    s["window gist"] = seen.gist[near].mean(axis=0)
    key = np.where(
        seen.rows["session"] > 0,
        seen.rows["session"].astype(np.int64),
        -seen.firsts.astype(np.int64) - 1,
    )
    order = np.argsort(key, kind="stable")
    _, starts, inverse = np.unique(key, return_index=True, return_inverse=True)
    starts = np.flatnonzero(np.diff(key[order], prepend=key.min() - 1))
    g = inverse[own]
    s["session best"] = np.maximum.reduceat(q[order], starts)[g]
    s["session lanes"] = (w @ np.maximum.reduceat(L[:, order], starts, axis=1))[g]
    s["session terms"] = (tw @ np.maximum.reduceat(I[:, order], starts, axis=1))[g]
    s["session gist"] = np.maximum.reduceat(seen.gist[order], starts)[g]
    s["is session best"] = s["session best"] == q[own]
    base = q[own] + 1.2 * s["named"] + 2 * s["said near"] + 0.7 * s["own"]
    top = np.argsort(-base)[:5]
    prefixes, details = store.signatures(seen.slots[own][top])
    fb = np.array([store.match_prefixes(p, seen.slots[own]) for p in prefixes])
    fb[np.arange(len(top)), top] = np.nan if len(top) > 1 else 0
    s["feedback gist"] = np.nanmean(fb, axis=0)
    s["feedback max"] = np.nanmax(fb, axis=0)
    s["top"] = q[own] - q.max()
    s["recency"] = (rows["at"] - rows["at"].min()) / max(np.ptp(rows["at"]), 1)
    return {n: np.asarray(v, np.float32) for n, v in s.items()}
