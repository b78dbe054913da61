"""The last stage: reading the winners from the database."""

import re

from agidb._arguments.moments import Calendar
from agidb._encode.words import terms_of
from agidb._recall.cue import Cue
from agidb._store import media
from agidb._store.episodes import EpisodeRow
from agidb.types.recall import Match, Tier

MOST_INEXACT, MOST_DOUBTFUL = 0.95, 0.3

_SENTENCE_BREAK = re.compile(r"(?<=[^\s.]{3}[.!?])\s+|\n+|(?<=[。！？])")


def tier_of(confidence: float) -> Tier:
    if confidence == 1:
        return Tier.EXACT
    if confidence >= 0.6:
        return Tier.SIMILARITY
    return Tier.GIST if confidence > MOST_DOUBTFUL else Tier.NEAREST


def as_match(
    row: EpisodeRow,
    slot: int,
    cue: Cue,
    calendar: Calendar,
    confidence: float,
    superseded: bool,
    repeats: int,
) -> Match:
    tier = tier_of(confidence)
    return Match(
        episode_id=row.id,
        text=row.text,
        snippet=_narrowed(row.passage(slot), cue) if row.starts else row.text,
        at=calendar.moment(row.at),
        speaker=row.speaker,
        confidence=confidence,
        tier=tier,
        low_confidence=tier is Tier.NEAREST,
        superseded=superseded,
        provenance=row.provenance(calendar),
        metadata=row.parsed_metadata(),
        repeats=repeats,
        media=media.parsed(row.media),
    )


def _narrowed(passage: str, cue: Cue) -> str:
    """Without the sentences at either end that hold little of the cue."""
    breaks = [0, *(hit.end() for hit in _SENTENCE_BREAK.finditer(passage)), len(passage)]
    if len(breaks) == 2:
        return passage
    weights = dict(zip(cue.terms, cue.term_weights.tolist(), strict=True))
    held = [
        sum([weights.get(term, 0.0) for term in set(terms_of(passage[start:end]))])
        for start, end in zip(breaks, breaks[1:], strict=False)  # noqa: RUF007
    ]
    strong = [at for at, weight in enumerate(held) if 2 * weight >= max(held)]
    return passage[breaks[strong[0]] : breaks[strong[-1] + 1]].strip()
