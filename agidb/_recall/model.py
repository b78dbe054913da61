"""Signals to scores, and scores to confidence, by the weights that `benchmarks/fit` found.

Nothing is scaled by the other candidates' mean or spread, so a store of three works like a large one.
"""

import functools
import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agidb._recall.cue import Cue
from agidb._recall.evidence import Evidence
from agidb._recall.reranking import RERANKED
from agidb._recall.signals import breadth

Doubles = NDArray[np.float64]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_FOR_OTHER_ENCODERS = "minilm"


@dataclass(frozen=True, slots=True)
class Model:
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
        return weights @ np.array(list(evidence.signals.values()), np.float64)

    def confidences(self, grounds: Doubles) -> Doubles:
        hidden = np.tanh(grounds @ self.hidden[:-1] + self.hidden[-1])
        logits = hidden @ self.output[:-1] + self.output[-1]
        return 1 / (1 + np.exp(-logits))


@functools.cache
def model_for(encoder: str) -> Model:
    fitted = json.loads(WEIGHTS_FILE.read_bytes())
    own = fitted.get(encoder) or fitted[_FOR_OTHER_ENCODERS]
    return Model(own["weights"] | {RERANKED: 1.0}, np.array(own["hidden"]), np.array(own["output"]))


def grounds(
    cue: Cue, evidence: Evidence, scores: Doubles, columns: list[int], scope: int
) -> Doubles:
    """What confidence rests on, one row for each of the best columns, which come best first."""
    signals = evidence.signals
    lanes = evidence.lanes.take(columns, axis=1)
    best = scores[columns]
    lead = best - best.max()
    found = np.zeros((15, len(columns)))
    found[0] = cue.lane_rarities @ lanes
    found[1] = cue.lane_rarities @ evidence.window_lanes.take(columns, axis=1)
    found[2] = lanes.min(axis=0)
    found[3] = lanes.max(axis=0)
    found[4] = signals["gist"][columns]
    found[5] = cue.term_weights @ (evidence.impacts.take(columns, axis=1) > 0)
    found[6] = lead - np.log(np.exp(lead[:10]).sum())  # its log share among its rivals
    found[7] = signals["brevity"][columns]
    for row, name in ((8, "named speaker"), (9, "said near")):
        if name in signals:  # 1 if it fits what the cue names, and -1 if it does not
            found[row] = np.where(signals[name][columns], 1, -1)
    found[10] = breadth(cue)
    found[11] = cue.unseen_share
    found[12] = min(len(cue.corrections) / len(cue.lanes), 1)
    found[13] = math.log(min(max(scope, _SMALLEST_FITTED), _LARGEST_FITTED))
    found[14] = signals["session lanes"][columns]
    return found.T


_SMALLEST_FITTED, _LARGEST_FITTED = 3, 200_000
