"""Signals to scores, and scores to confidence, by the weights that `tools/fit` found.

No signal is scaled by the other candidates', so a store of three works like a large one.
"""

import functools
import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agidb._encode.reranker import Reranker
from agidb._recall.cue import Cue
from agidb._recall.finalists import Evidence
from agidb._recall.signals import LOOSE_MATCH, breadth
from agidb._store.store import Snapshot
from agidb._store.tables import episodes

Doubles = NDArray[np.float64]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_FOR_OTHER_ENCODERS = "minilm"
_RIVALS = 10
_SMALLEST_FITTED, _LARGEST_FITTED = 3, 200_000  # passages in scope

RERANKED = "re-ranker"

_MAX_RERANKED = 30
_RERANKER_WEIGHT = (
    0.3  # of a logit; it cannot see dates, speakers or neighbours, so it only advises
)


@dataclass(frozen=True, slots=True)
class RankingModel:
    """The fitted weights of one encoder: for scores, and for confidence."""

    weights: dict[str, float]
    """A score is the weighted sum of the signals."""
    hidden: Doubles
    output: Doubles
    """Confidence is a network of one tanh layer. The last row of each matrix is its bias."""

    def shares(self, evidence: Evidence) -> dict[str, Doubles]:
        return {
            name: self.weights.get(name, 0.0) * signal.astype(np.float64)
            for name, signal in evidence.signals.items()
        }

    def scores(self, evidence: Evidence) -> Doubles:
        weights = np.array([self.weights.get(name, 0.0) for name in evidence.signals])
        scores: Doubles = weights @ np.array(list(evidence.signals.values()), np.float64)
        return scores

    def confidences(self, features: Doubles) -> Doubles:
        hidden = np.tanh(features @ self.hidden[:-1] + self.hidden[-1])
        logits = hidden @ self.output[:-1] + self.output[-1]
        chances: Doubles = 1 / (1 + np.exp(-logits))
        return chances


@functools.cache
def model_for(encoder: str) -> RankingModel:
    fitted = json.loads(WEIGHTS_FILE.read_bytes())
    own = fitted.get(encoder) or fitted[_FOR_OTHER_ENCODERS]
    return RankingModel(
        own["weights"] | {RERANKED: 1.0}, np.array(own["hidden"]), np.array(own["output"])
    )


def confidence_features(
    cue: Cue, evidence: Evidence, scores: Doubles, columns: list[int], scope: int
) -> Doubles:
    """Return the inputs of confidence, a row for each of `columns`, which come best first."""
    signals, best = evidence.signals, np.array(columns, np.intp)
    lanes = evidence.lanes.take(best, axis=1)
    window_lanes = evidence.window_lanes.take(best, axis=1)
    lead = scores[best] - scores[best].max()
    # Knowing Marta answers nothing about her: what is asked must match, apart from the names.
    asked = np.where(cue.lane_is_name, np.float32(1e-3), cue.lane_rarities)
    asked_cover = asked @ window_lanes / asked.sum()

    def fits(name: str) -> NDArray[np.int_] | int:
        """Return 1 if it fits what the cue names, -1 if not, and 0 if the cue names nothing."""
        return np.where(signals[name][best], 1, -1) if name in signals else 0

    each = (
        cue.lane_rarities @ lanes,
        cue.lane_rarities @ window_lanes,
        asked_cover,
        np.maximum(LOOSE_MATCH - asked_cover, 0) * any(cue.lane_is_name),
        lanes.min(axis=0),
        lanes.max(axis=0),
        signals["gist"][best],
        signals["session lanes"][best],
        cue.term_weights @ (evidence.impacts.take(best, axis=1) > 0),
        lead - np.log(np.exp(lead[:_RIVALS]).sum()),  # its log share among its rivals
        signals["brevity"][best],
        fits("named speaker"),
        fits("said near"),
        breadth(cue),
        cue.unseen_share,
        sum(cue.lane_is_name) / len(lanes),
        min(len(cue.corrections) / len(lanes), 1),
        math.log(min(max(scope, _SMALLEST_FITTED), _LARGEST_FITTED)),
    )
    found = np.empty((len(each), len(columns)))
    for row, feature in enumerate(each):
        found[row] = feature
    return found.T


def reranked(
    reranker: Reranker,
    snapshot: Snapshot,
    cue: Cue,
    evidence: Evidence,
    scores: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Return a cross-encoder's lift for the leaders. It is never negative, so none falls behind."""
    columns = np.argsort(-scores, kind="stable")[:_MAX_RERANKED]
    seqs = evidence.rows["episode"][columns].tolist()
    rows = episodes.by_seq(snapshot, seqs)
    texts = [
        ": ".join(filter(None, (rows[seq].speaker, rows[seq].passage(slot))))
        for seq, slot in zip(seqs, evidence.slots[columns].tolist(), strict=True)
    ]
    logits = reranker.scores(cue.text, texts)
    lifts = np.zeros(len(scores))
    lifts[columns] = _RERANKER_WEIGHT * (logits - logits.min())
    return lifts
