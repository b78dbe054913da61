"""The weights that `tools/fit` found for the ranking, and the optional re-ranker."""

import functools
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from agidb._encode.reranker import Reranker
from agidb._kernel.ranking import SIGNALS, Evidence, Model, Network
from agidb._recall.cue import Cue
from agidb._store.store import Snapshot
from agidb._store.tables import episodes

Doubles = NDArray[np.float64]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
_FOR_OTHER_ENCODERS = "minilm"

_MAX_RERANKED = 30
_RERANKER_WEIGHT = 0.3  # of a logit; it sees no dates, speakers or neighbours, so it only advises


@functools.cache
def model_for(encoder: str) -> Model:
    fitted = json.loads(WEIGHTS_FILE.read_bytes())
    own = fitted.get(encoder) or fitted[_FOR_OTHER_ENCODERS]
    return Model(own["weights"], Network(*own["right"]), Network(*own["answerable"]))


def score_shares(model: Model, evidence: Evidence, added: dict[str, Doubles]) -> dict[str, Doubles]:
    """Return the parts that each finalist's score is the sum of, with those that were `added`."""
    weights = dict(zip(SIGNALS, model.weights, strict=True))
    shares = {
        name: weights[name] * signal.astype(np.float64) for name, signal in evidence.signals.items()
    } | added
    if evidence.echoes.any():
        shares["only asks"] = (evidence.scores - sum(shares.values())) * evidence.echoes
    return shares


def reranked(reranker: Reranker, snapshot: Snapshot, cue: Cue, evidence: Evidence) -> Doubles:
    """Return a cross-encoder's lift for the leaders. It is never negative, so none falls behind."""
    columns = np.argsort(-evidence.scores, kind="stable")[:_MAX_RERANKED]
    seqs = evidence.rows["episode"][columns].tolist()
    rows = episodes.by_seq(snapshot, seqs)
    texts = [
        ": ".join(filter(None, (rows[seq].speaker, rows[seq].passage(slot))))
        for seq, slot in zip(seqs, evidence.slots[columns].tolist(), strict=True)
    ]
    logits = reranker.scores(cue.text, texts)
    lifts = np.zeros(len(evidence))
    lifts[columns] = _RERANKER_WEIGHT * (logits - logits.min())
    return lifts
