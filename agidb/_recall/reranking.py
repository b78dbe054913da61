"""The optional last signal: a cross-encoder reads the cue together with each leading passage."""

import numpy as np
from numpy.typing import NDArray

from agidb._encode.reranker import Reranker
from agidb._recall.cue import Cue
from agidb._recall.finalists import Evidence
from agidb._store.store import Snapshot
from agidb._store.tables import episodes

RERANKED = "re-ranker"

_READ = 30
_WEIGHT = 0.3  # of a logit; it cannot see dates, speakers or neighbours, so it only advises


def reranked(
    reranker: Reranker,
    snapshot: Snapshot,
    cue: Cue,
    evidence: Evidence,
    scores: NDArray[np.float64],
) -> NDArray[np.float64]:
    """A lift of 0 or more for the leaders, so that none falls below an unread episode."""
    columns = np.argsort(-scores, kind="stable")[:_READ]
    seqs = evidence.rows["episode"][columns].tolist()
    rows = episodes.by_seq(snapshot, seqs)
    texts = [
        ": ".join(filter(None, (rows[seq].speaker, rows[seq].passage(slot))))
        for seq, slot in zip(seqs, evidence.slots[columns].tolist(), strict=True)
    ]
    logits = reranker.scores(cue.text, texts)
    lifts = np.zeros(len(scores))
    lifts[columns] = _WEIGHT * (logits - logits.min())
    return lifts
