"""Reading a cue: its terms and their weights, its signatures, and whom and when it names."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import DAY, EARLIEST, Calendar, bounds_of
from agidb._context import Context
from agidb._encode.passages import LANES
from agidb._encode.words import Word, split_words, terms_of
from agidb._kernel.postings import Postings
from agidb._language.times import find_times
from agidb._recall import typos
from agidb._recall.intent import (
    LIGHT_TERMS,
    Intent,
    asked_lane,
    intent_of,
    names_the_unknown,
    without_frame,
)
from agidb._recall.request import Request
from agidb._recall.speakers import Speakers, named_speakers
from agidb._store.index import postings
from agidb._store.store import Snapshot
from agidb._store.tables import concepts
from agidb._store.tables.episodes import EpisodeRow

Floats = NDArray[np.float32]

_MAX_TERMS = 64
_MAX_WORDS = 256
_UNSEEN_PASSAGES = 50  # assumed beside the real ones, to steady the weights of a small store
_FRAME_WEIGHT = 0.2  # of a date or a light word, which seldom stands in the answer
_UNSEEN_WEIGHT = 0.3  # a word that the store lacks is more often the asker's idiom than a rare key
_GIST_FOCUS = 2.0  # the say of the weighted words in the gist, against the plain mean of all
_SENTENCE_BREAK = re.compile(r"(?<=[^\s.]{3}[.!?])\s+|\n+|(?<=[。！？])")

_MAX_PERIODS = 4
_DATED_CHARACTERS = 2048


def _sole_name(snapshot: Snapshot, words: list[Word], laned: list[int]) -> list[bool]:
    """Return which lanes spell the cue's only name. Two names together are evidence already."""
    named = {at for at in laned if at and words[at].text[0].isupper()}
    if not named:  # perhaps typed without capitals
        known = concepts.proper_names(snapshot, [words[at].folded for at in laned])
        named = {at for at in laned if words[at].folded in known}
    named = {at for at in named if not words[at].text.isupper()}  # "CI" is a topic
    is_one_run = sum(at - 1 not in named for at in named) == 1
    return [is_one_run and at in named for at in laned]


def _named_period(
    text: str, now: int, calendar: Calendar
) -> tuple[tuple[int, int] | None, list[tuple[int, int]]]:
    """Return the whole period that the cue names, and the spans of characters that name it."""
    found = find_times(text[:_DATED_CHARACTERS], calendar.moment(now), "past", generous=True)[
        :_MAX_PERIODS
    ]
    if not found:
        return None, []
    starts, ends = zip(*map(bounds_of, found), strict=True)
    start, end = min(starts), max(ends)
    if (
        len(found) == 1
        and found[0].text.lower().endswith(" ago")
        and 6 * DAY < now - end < now - start
    ):
        blur = (now - end) // 6  # "two months ago" does not mean that very day
        start, end = max(start - blur, EARLIEST), end + blur
    return (start, end), [period.span for period in found]


@dataclass(frozen=True, slots=True)
class Cue:
    """A cue, parsed and encoded. Each array of weights adds up to 1."""

    text: str
    """The cue, with its typos corrected and its speakers under their own names."""
    words: list[Word]
    corrections: dict[str, str]
    terms: list[str]
    term_weights: Floats
    term_counts: list[int]
    postings: Postings
    lanes: NDArray[np.uint8]
    lane_weights: Floats
    lane_rarities: Floats
    """Weights that do not excuse unseen words: for confidence, those matter most."""
    lane_saliences: Floats
    """Weights that also follow the lengths of the words' vectors, which grow with their meaning."""
    lane_is_name: list[bool]
    lane_is_light: list[bool]
    lane_is_unseen: list[bool]
    unseen_share: float
    prefix: NDArray[np.uint8]
    plain_prefix: NDArray[np.uint8]
    """Of all the words alike, as a passage's is."""
    vectors: Floats
    """Of the words that were encoded."""
    speakers: Speakers
    period: tuple[int, int] | None
    asks: Intent
    asked_lane: int | None
    """The lane of the word that "what" or "which" asks for."""
    names_the_unknown: bool
    """Whether it asks about a name that no memory holds."""


def read_cue(context: Context, snapshot: Snapshot, request: Request) -> Cue:
    text = request.cue
    placed = list(split_words(text))
    counts = _term_counts(snapshot, placed)
    if corrections := typos.corrections(snapshot, _unknown_words(context, placed, counts)):
        text = typos.corrected(text, placed, corrections)
        placed = list(split_words(text))
        counts = _term_counts(snapshot, placed)
    all_words = [word for _, word in placed]
    placed = without_frame(text, placed)
    words = [word for _, word in placed]
    period, date_spans = _named_period(text, request.now, context.calendar)
    speakers, own_names = named_speakers(context, snapshot, request, all_words, counts)

    passages = sum(space.passages for space in snapshot.spaces) + _UNSEEN_PASSAGES
    rarities: dict[str, float] = {}
    places: dict[str, int] = {}
    for at in _content(words, speakers.words):
        start, word = placed[at]
        term = word.term or word.folded
        frames = term in LIGHT_TERMS or any(first <= start < last for first, last in date_spans)
        places.setdefault(term, at)
        for one in (term, word.joined) if word.joined in counts else (term,):
            rarities[one] = _rarity(counts.get(one, 0), passages) * (_FRAME_WEIGHT if frames else 1)
    weights = {
        term: rarity * (1 if term in counts else _UNSEEN_WEIGHT)
        for term, rarity in rarities.items()
    }
    by_weight = sorted(weights, key=weights.__getitem__, reverse=True)
    terms, laned = by_weight[:_MAX_TERMS], [term for term in by_weight if term in places][:LANES]
    term_weights, lane_weights = _shares(weights, terms), _shares(weights, laned)
    lane_rarities = _shares(rarities, laned)

    laned_places = [places[term] for term in laned]
    spoken = _as_the_speaker(words, speakers.words, set(laned_places))
    own, vectors = _vectors(context, spoken, laned_places)
    total = vectors.sum(axis=0)
    lengths = np.linalg.norm(own, axis=1)
    saliences = lane_weights * (lengths / lengths.max()) ** 3
    projection = context.signer.projection
    return Cue(
        text=typos.corrected(text, placed, own_names),
        words=all_words,
        corrections=corrections,
        terms=terms,
        term_weights=term_weights,
        term_counts=[counts.get(term, 0) for term in terms],
        postings=Postings(postings.entries(snapshot, terms), term_weights.tolist()),
        lanes=projection.lanes(own),
        lane_weights=lane_weights,
        lane_rarities=lane_rarities,
        lane_saliences=saliences / saliences.sum(),
        lane_is_name=_sole_name(snapshot, words, laned_places),
        lane_is_light=[term in LIGHT_TERMS for term in laned],
        lane_is_unseen=[term not in counts for term in laned],
        unseen_share=float(lane_rarities @ [term not in counts for term in laned]),
        prefix=projection.prefix(total + _GIST_FOCUS * len(laned) * (lane_weights @ own)),
        plain_prefix=projection.prefix(total),
        vectors=vectors,
        speakers=speakers,
        period=period,
        asks=intent_of(all_words[:_MAX_WORDS]),
        asked_lane=asked_lane(words, laned),
        names_the_unknown=names_the_unknown(words, {term for term in laned if term not in counts}),
    )


def _term_counts(snapshot: Snapshot, placed: list[tuple[int, Word]]) -> dict[str, int]:
    terms = {term for _, word in placed for term in (word.term or word.folded, word.joined)}
    return postings.counts(snapshot, terms - {"", postings.EVERY_EPISODE})


def _unknown_words(
    context: Context, placed: list[tuple[int, Word]], counts: dict[str, int]
) -> list[str]:
    """Return the words that neither the store nor the encoder's vocabulary knows."""
    knows = getattr(context.signer.encoder, "knows", lambda _: False)
    unseen = (word.folded for _, word in placed if word.term and word.term not in counts)
    return [word for word in dict.fromkeys(unseen) if not knows(word)]


def _content(words: list[Word], names: set[str]) -> list[int]:
    """Return the positions of the words to match. A speaker's name is seldom in their turns."""
    everything = range(len(words))
    content = [at for at in everything if words[at].term or words[at].joined]
    return (
        [at for at in content if words[at].folded not in names]
        or content
        or [at for at in everything if words[at].folded.isalpha()]
        or list(everything)
    )


def _as_the_speaker(words: list[Word], names: set[str], laned: set[int]) -> list[str]:
    """Put a named speaker in the first person, since "Ana's job" is "my job" in her answer."""
    return [
        word.text
        if word.folded not in names or at in laned
        else ("my" if word.text.endswith(("'s", "’s")) else "I")
        for at, word in enumerate(words)
    ]


def _vectors(context: Context, words: list[str], laned: list[int]) -> tuple[Floats, Floats]:
    """Return the lanes' vectors, and all the words'. A long cue keeps the words near a lane."""
    if len(words) > _MAX_WORDS:
        reach = _MAX_WORDS // (2 * LANES)
        near = {at + step for at in laned for step in range(-reach, reach)}
        kept = sorted(near.intersection(range(len(words))))
        words, laned = [words[at] for at in kept], list(map(kept.index, laned))
    vectors = context.signer.vectors(words)
    return vectors[laned], vectors


def _rarity(count: int, passages: int) -> float:
    return math.log(1 + (passages - count + 0.5) / (count + 0.5))


def _shares(weights: dict[str, float], terms: list[str]) -> Floats:
    total = sum([weights[term] for term in terms])
    return np.array([weights[term] / total for term in terms], np.float32)


def matched_span(row: EpisodeRow, slot: int, cue: Cue) -> tuple[int, int]:
    """Return a passage's span, less the sentences at either end that hold little of the cue."""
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
