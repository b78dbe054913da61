"""Signals to scores, and scores to confidence, by the weights that `tools/fit` found.

No signal is scaled by the other candidates', so a store of three works like a large one.
"""

import functools
import json
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._encode.reranker import Reranker
from agidb._recall.cue import Cue
from agidb._recall.finalists import Evidence
from agidb._recall.signals import LOOSE_MATCH, breadth
from agidb._store.store import Snapshot
from agidb._store.tables import episodes
from agidb.types._frozen import frozen

Doubles = NDArray[np.float64]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_FOR_OTHER_ENCODERS = "minilm"
_RIVALS = 10
_CLOSE_MATCH = 0.55
_MAY_ANSWER = 0.25  # of an echo's rough score
_ABOVE_AN_ECHO, _ECHO_MARGIN = 3, 0.1
_ECHO_AS_RIVAL = 0.01
_UNKNOWN_NAME = -2.5  # on the log odds; the data have too few such cues to fit it
# From the chance of an answer to the highest confidence: under about even odds, all is doubted.
_CEILINGS = ([0, 0.1, 0.45, 0.6, 1], [0, 0.2, 0.3, 0.8, 1])
_SMALLEST_FITTED, _LARGEST_FITTED = 3, 200_000  # passages in scope

RERANKED = "re-ranker"

_MAX_RERANKED = 30
_RERANKER_WEIGHT = (
    0.3  # of a logit; it cannot see dates, speakers or neighbours, so it only advises
)


class Network(NamedTuple):
    """A network of one tanh layer. The last row of each matrix is its bias."""

    hidden: Doubles
    output: Doubles

    def chances(self, features: Doubles, shift: float = 0.0) -> Doubles:
        hidden = np.tanh(features @ self.hidden[:-1] + self.hidden[-1])
        logits = hidden @ self.output[:-1] + self.output[-1] + shift
        chances: Doubles = 1 / (1 + np.exp(-logits))
        return chances


@frozen
class RankingModel:
    """The fitted weights of one encoder: for scores, and for confidence."""

    weights: dict[str, float]
    """A score is the weighted sum of the signals."""
    right: Network
    """Whether a match answers the cue, if anything does."""
    answerable: Network
    """Whether anything does, by the best match."""

    def shares(self, evidence: Evidence) -> dict[str, Doubles]:
        found = {
            name: self.weights.get(name, 0.0) * signal.astype(np.float64)
            for name, signal in evidence.signals.items()
        }
        if evidence.echoes.any():
            found["only asks"] = self.scores(evidence) - sum(found.values())
        return found

    def scores(self, evidence: Evidence) -> Doubles:
        weights = np.array([self.weights.get(name, 0.0) for name in evidence.signals])
        scores: Doubles = weights @ np.array(list(evidence.signals.values()), np.float64)
        if evidence.echoes.any():  # they go below whatever may be their answer
            least = _MAY_ANSWER * evidence.rough[evidence.echoes].max()
            if (answers := ~evidence.echoes & (evidence.rough >= least)).any():
                ceiling = np.sort(scores[answers])[-_ABOVE_AN_ECHO:][0] - _ECHO_MARGIN
                scores[evidence.echoes] -= max(scores[evidence.echoes].max() - ceiling, 0)
        return scores

    def confidences(self, features: Doubles) -> Doubles:
        """A match is as sure as it is likely right, but no surer than that there is an answer."""
        answerable = self.answerable.chances(features[:1], _UNKNOWN_NAME * features[0, -1])
        return np.minimum(self.right.chances(features), np.interp(answerable, *_CEILINGS))


@functools.cache
def model_for(encoder: str) -> RankingModel:
    fitted = json.loads(WEIGHTS_FILE.read_bytes())
    own = fitted.get(encoder) or fitted[_FOR_OTHER_ENCODERS]
    networks = (Network(*map(np.array, own[name])) for name in ("right", "answerable"))
    return RankingModel(own["weights"] | {RERANKED: 1.0}, *networks)


def confidence_features(
    cue: Cue, evidence: Evidence, scores: Doubles, columns: list[int], scope: int
) -> Doubles:
    """Return the inputs of confidence, a row for each of `columns`, which come best first."""
    signals, best = evidence.signals, np.array(columns, np.intp)
    lanes = evidence.lanes.take(best, axis=1)
    window_lanes = evidence.window_lanes.take(best, axis=1)
    lead = scores[best] - scores[best].max()
    rivals = np.exp(lead[:_RIVALS]) * np.where(evidence.echoes[best[:_RIVALS]], _ECHO_AS_RIVAL, 1)
    # Knowing Marta answers nothing about her: what is asked must match, apart from the names.
    # But "What do we use for CI?" asks for nothing beyond its name.
    is_name = np.array(cue.lane_is_name)
    is_name &= not (is_name | cue.lane_is_light).all()
    asked = np.where(is_name, np.float32(1e-3), cue.lane_rarities)
    asked_cover = asked @ window_lanes / asked.sum()

    specific = ~np.array(cue.lane_is_light) | all(cue.lane_is_light)
    salient = cue.lane_saliences / cue.lane_weights * cue.lane_rarities
    salient /= salient.sum()
    close = np.minimum(window_lanes, _CLOSE_MATCH)

    def fits(name: str) -> NDArray[np.int_] | int:
        """Return 1 if it fits what the cue names, -1 if not, and 0 if the cue names nothing."""
        return np.where(signals[name][best], 1, -1) if name in signals else 0

    each = (
        cue.lane_rarities @ lanes,
        cue.lane_rarities @ window_lanes,
        asked_cover,
        np.maximum(LOOSE_MATCH - asked_cover, 0) * is_name.any(),
        lanes[specific].min(axis=0),
        lanes.max(axis=0),
        signals["gist"][best],
        signals["session lanes"][best],
        cue.term_weights @ (evidence.impacts.take(best, axis=1) > 0),
        lead - np.log(rivals.sum()),  # its log share among its rivals
        signals["brevity"][best],
        fits("named speaker"),
        fits("said near"),
        breadth(cue),
        cue.unseen_share,
        is_name.mean(),
        min(len(cue.corrections) / len(lanes), 1),
        math.log(min(max(scope, _SMALLEST_FITTED), _LARGEST_FITTED)),
        salient @ close,
        salient @ (specific & cue.lane_is_unseen),
        salient @ np.maximum(_CLOSE_MATCH - evidence.lanes.max(axis=1), 0),  # matched by nothing
        0 if cue.asked_lane is None else close[cue.asked_lane] - LOOSE_MATCH,
        fits("says when"),
        fits("gives a number"),
        cue.asks.several,
        cue.asks.summary,
        cue.names_the_unknown,  # last, for `confidences`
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
