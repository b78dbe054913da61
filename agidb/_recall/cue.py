"""Reading a cue: its terms and their weights, its signatures, and whom and when it names."""

import math
import re
from dataclasses import dataclass
from itertools import compress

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
from agidb._store.index.postings import EVERY_EPISODE
from agidb._store.index.term_lists import TermLists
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
_SENTENCE_BREAK = re.compile(r"[.!?\n。！？](?:(?<=[^\s.]{3}[.!?])\s+|(?<![.!?])\n*)")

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


@dataclass(slots=True)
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
    lists = _term_lists(context, snapshot, placed)
    unknown = _unknown_words(context, placed, lists.counts)
    if corrections := typos.corrections(snapshot, unknown) if unknown else {}:
        text = typos.corrected(text, placed, corrections)
        placed = list(split_words(text))
        lists = _term_lists(context, snapshot, placed)
    counts, all_words = lists.counts, [word for _, word in placed]
    placed = without_frame(text, placed)
    words = [word for _, word in placed]
    period, date_spans = _named_period(text, request.now, context.calendar)
    speakers, own_names = named_speakers(context, snapshot, request, all_words, lists)

    passages = sum([space.passages for space in snapshot.spaces]) + _UNSEEN_PASSAGES
    rarities: dict[str, float] = {}
    weights: dict[str, float] = {}
    places: dict[str, int] = {}
    for at in _content(words, speakers.words):
        start, word = placed[at]
        term = word.term or word.folded
        dates = date_spans and any(first <= start < last for first, last in date_spans)
        weight = _FRAME_WEIGHT if dates or term in LIGHT_TERMS else 1
        places.setdefault(term, at)
        for one in (term, word.joined) if word.joined in counts else (term,):
            rarities[one] = rarity = _rarity(counts.get(one, 0), passages) * weight
            weights[one] = rarity if one in counts else rarity * _UNSEEN_WEIGHT
    by_weight = sorted(weights, key=weights.__getitem__, reverse=True)
    terms, laned = by_weight[:_MAX_TERMS], [term for term in by_weight if term in places][:LANES]
    term_weights = np.array(_shares([weights[term] for term in terms]), np.float32)
    lane_weights = _shares([weights[term] for term in laned])
    lane_rarities = _shares([rarities[term] for term in laned])
    is_unseen = [term not in counts for term in laned]

    laned_places = [places[term] for term in laned]
    spoken, rows = _near_lanes(_as_the_speaker(words, speakers.words, laned_places), laned_places)
    vectors = context.signer.vectors(spoken)
    lanes, prefix, plain_prefix, lengths = context.signer.projection.cue(
        vectors, rows, [_GIST_FOCUS * len(laned) * weight for weight in lane_weights]
    )
    saliences = _shares([w * length**3 for w, length in zip(lane_weights, lengths, strict=True)])
    return Cue(
        text=typos.corrected(text, placed, own_names) if own_names else text,
        words=all_words,
        corrections=corrections,
        terms=terms,
        term_weights=term_weights,
        term_counts=[counts.get(term, 0) for term in terms],
        postings=Postings(lists.entries(terms), term_weights.tolist()),
        lanes=lanes,
        lane_weights=np.array(lane_weights, np.float32),
        lane_rarities=np.array(lane_rarities, np.float32),
        lane_saliences=np.array(saliences, np.float32),
        lane_is_name=_sole_name(snapshot, words, laned_places),
        lane_is_light=[term in LIGHT_TERMS for term in laned],
        lane_is_unseen=is_unseen,
        unseen_share=sum(compress(lane_rarities, is_unseen), 0.0),
        prefix=prefix,
        plain_prefix=plain_prefix,
        vectors=vectors,
        speakers=speakers,
        period=period,
        asks=intent_of(all_words[:_MAX_WORDS]),
        asked_lane=asked_lane(words, laned),
        names_the_unknown=any(is_unseen)
        and names_the_unknown(words, {*compress(laned, is_unseen)}),
    )


def _term_lists(context: Context, snapshot: Snapshot, placed: list[tuple[int, Word]]) -> TermLists:
    """Look up the terms of the words that `_content` may choose."""
    terms = {word.term for _, word in placed}
    terms.update(*[(word.term or word.folded, word.joined) for _, word in placed if word.joined])
    terms = terms - {""} or {word.folded for _, word in placed} - {"", EVERY_EPISODE}
    return TermLists(snapshot, context.lists, list(terms))


def _unknown_words(
    context: Context, placed: list[tuple[int, Word]], counts: dict[str, int]
) -> list[str]:
    """Return the words that neither the store nor the encoder's vocabulary knows."""
    unseen = [word.folded for _, word in placed if word.term and word.term not in counts]
    knows = getattr(context.signer.encoder, "knows", None)
    return [word for word in dict.fromkeys(unseen) if not (knows and knows(word))]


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


def _as_the_speaker(words: list[Word], names: set[str], laned: list[int]) -> list[str]:
    """Put a named speaker in the first person, since "Ana's job" is "my job" in her answer."""
    return [
        word.text
        if word.folded not in names or at in laned
        else ("my" if word.text.endswith(("'s", "’s")) else "I")
        for at, word in enumerate(words)
    ]


def _near_lanes(words: list[str], laned: list[int]) -> tuple[list[str], list[int]]:
    """Return the words to encode, and which take the lanes. A long cue keeps those near one."""
    if len(words) <= _MAX_WORDS:
        return words, laned
    reach = _MAX_WORDS // (2 * LANES)
    near = {at + step for at in laned for step in range(-reach, reach)}
    kept = sorted(near.intersection(range(len(words))))
    return [words[at] for at in kept], list(map(kept.index, laned))


def _rarity(count: int, passages: int) -> float:
    return math.log(1 + (passages - count + 0.5) / (count + 0.5))


def _shares(weights: list[float]) -> list[float]:
    total = sum(weights)
    return [weight / total for weight in weights]


def matched_span(row: EpisodeRow, slot: int, cue: Cue) -> tuple[int, int]:
    """Return a passage's span, less the sentences at either end that hold little of the cue."""
    passage, offset = row.passage(slot), row.passage_start(slot)
    breaks = [0, *(hit.end() for hit in _SENTENCE_BREAK.finditer(passage)), len(passage)]
    if len(breaks) == 2:
        return offset, offset + len(passage)
    weights = dict(zip(cue.terms, cue.term_weights.tolist(), strict=True))
    held = [
        sum(map(weights.__getitem__, weights.keys() & terms_of(passage[start:end])))
        for start, end in zip(breaks, breaks[1:], strict=False)  # noqa: RUF007
    ]
    most = max(held)
    strong = [at for at, weight in enumerate(held) if 2 * weight >= most]
    return offset + breaks[strong[0]], offset + breaks[strong[-1] + 1]
