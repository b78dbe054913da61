"""From the judge's reading of each pair to the chance that it is an update.

The judge sees a pair alone, and is quick to take any news for news of whatever it is shown. So a
loose link counts against a pair, and so does a better target for the same sentence.
"""

import math
from collections.abc import Sequence

from agidb._floors.semantic.updates.linking import MIN_SCORE, Link

# In log-odds. They were chosen on model-labelled stories, in stores that also held real chat.
_BY_SCORE, _MAX_SCORE = 0.5, 3.0
_BY_SIMILARITY, _USUAL_SIMILARITY, _MAX_SIMILARITY = 5.0, 0.2, 0.25


def chances(read: Sequence[tuple[Link, float]]) -> list[float]:
    """Of one episode's links, each with its reading. One of 0 or 1 is somebody's last word."""
    odds = [_log_odds(link, reading) if 0 < reading < 1 else -math.inf for link, reading in read]
    best: dict[tuple[int, int], float] = {}
    for (link, _), own in zip(read, odds, strict=True):
        best[link.later_span] = max(own, best.get(link.later_span, own))
    return [
        min(1 / (1 + math.exp(best[link.later_span] - 2 * own)), reading)
        if 0 < reading < 1
        else reading
        for (link, reading), own in zip(read, odds, strict=True)
    ]


def _log_odds(link: Link, reading: float) -> float:
    return (
        math.log(reading / (1 - reading))
        + _BY_SCORE * min(max(link.score, MIN_SCORE), _MAX_SCORE)
        + _BY_SIMILARITY * (min(link.similarity, _MAX_SIMILARITY) - _USUAL_SIMILARITY)
    )
