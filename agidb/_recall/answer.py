"""What a match shows: the tier of its confidence, and the part of its text that matched."""

import re

from agidb._encode.words import terms_of
from agidb._recall.cue import Cue
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.recall import Tier

MAX_INEXACT, MAX_DOUBTFUL = 0.95, 0.3

_SENTENCE_BREAK = re.compile(r"(?<=[^\s.]{3}[.!?])\s+|\n+|(?<=[。！？])")


def tier_of(confidence: float) -> Tier:
    if confidence == 1:
        return Tier.EXACT
    if confidence >= 0.6:
        return Tier.SIMILARITY
    return Tier.GIST if confidence > MAX_DOUBTFUL else Tier.NEAREST


def matched_span(row: EpisodeRow, slot: int, cue: Cue) -> tuple[int, int]:
    """Of a passage, without the sentences at either end that hold little of the cue."""
    passage, offset = row.passage(slot), row.passage_start(slot)
    breaks = [0, *(hit.end() for hit in _SENTENCE_BREAK.finditer(passage)), len(passage)]
    if len(breaks) == 2:
        return offset, offset + len(passage)
    weights = dict(zip(cue.terms, cue.term_weights.tolist(), strict=True))
    held = [
        sum([weights.get(term, 0.0) for term in set(terms_of(passage[start:end]))])
        for start, end in zip(breaks, breaks[1:], strict=False)  # noqa: RUF007
    ]
    strong = [at for at, weight in enumerate(held) if 2 * weight >= max(held)]
    return offset + breaks[strong[0]], offset + breaks[strong[-1] + 1]
