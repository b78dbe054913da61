"""Reading a cue: its terms and their weights, its signatures, and whom and when it names."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agidb._arguments.moments import DAY, bounds_of
from agidb._context import USER, Context
from agidb._encode.english import FIRST_PERSON
from agidb._encode.passages import LANES
from agidb._encode.words import Word, split_words
from agidb._extract.times import find_times
from agidb._kernel.postings import Postings
from agidb._recall import typos
from agidb._recall.request import Request
from agidb._store import episodes, postings
from agidb._store.store import Snapshot

_MOST_TERMS = 64
_MOST_WORDS = 256
_UNSEEN_PASSAGES = 50  # assumed beside the real ones, to steady the weights of a small store
_TIME_WEIGHT = 0.3  # a date steers; its words seldom stand in the answer
_ROLES = frozenset({USER, "assistant", "system", "tool"})  # speakers that are also plain words
_ASKS_WHEN = re.compile(r"\b(when|how long|(what|which) (year|month|week|day|date|time))\b")
_ASKS_NUMBER = re.compile(r"\bhow (many|much|old|often|far)\b")


@dataclass(frozen=True, slots=True)
class Cue:
    text: str
    """With its typos corrected."""
    words: list[Word]
    corrections: dict[str, str]
    terms: list[str]
    term_weights: NDArray[np.float32]
    """These add up to 1, as do `lane_weights`."""
    term_counts: list[int]
    postings: Postings
    lanes: NDArray[np.uint8]
    lane_weights: NDArray[np.float32]
    prefix: NDArray[np.uint8]
    information: float
    """The summed rarity of its words."""
    named_speakers: list[int]
    own_speakers: list[int]
    """The speakers that its "I" stands for, if it has one."""
    period: tuple[int, int] | None
    asks_when: bool
    asks_number: bool


def read_cue(context: Context, snapshot: Snapshot, request: Request) -> Cue:
    text = request.cue
    placed = list(split_words(text))
    counts = _term_counts(snapshot, placed)
    corrections = typos.corrections(snapshot, _unknown_words(context, placed, counts))
    if corrections:
        text = _corrected(text, placed, corrections)
        placed = list(split_words(text))
        counts = _term_counts(snapshot, placed)
    period, time_spans = _period(context, text, request.now)
    named, naming, own = _speakers(context, snapshot, [word for _, word in placed])

    total = sum(space.passages for space in snapshot.spaces) + _UNSEEN_PASSAGES
    rarity = {term: _rarity(count, total) for term, count in counts.items()}
    unseen = _rarity(0, total)
    weights: dict[int, float] = {}
    term_weights: dict[str, float] = {}
    for at in _content(placed, naming):
        start, word = placed[at]
        term = word.term or word.folded
        scale = _TIME_WEIGHT if any(first <= start < last for first, last in time_spans) else 1.0
        if term not in term_weights:
            weights[at] = term_weights[term] = scale * rarity.get(term, unseen)
        if word.joined in rarity:
            term_weights[word.joined] = scale * rarity[word.joined]
    term_weights |= {
        w.joined: rarity[w.joined] for _, w in placed if not w.term and w.joined in rarity
    }
    # Known terms first: in a very long cue, the unknown ones could only crowd them out.
    terms = sorted(term_weights, key=lambda term: (term not in counts, -term_weights[term]))
    terms = terms[:_MOST_TERMS]
    shares = _shares([term_weights[term] for term in terms])

    words = [word for _, word in placed]
    laned = sorted(weights, key=lambda at: (words[at].term not in counts, -weights[at]))[:LANES]
    lane_weights = _shares([weights[at] for at in laned])
    lanes, prefix = _signatures(context, words, laned, lane_weights)
    plain = " ".join([word.folded for word in words[:_MOST_WORDS]])
    return Cue(
        text=text,
        words=words,
        corrections=corrections,
        terms=terms,
        term_weights=shares,
        term_counts=[counts.get(term, 0) for term in terms],
        postings=Postings(postings.entries(snapshot, terms), shares.tolist()),
        lanes=lanes,
        lane_weights=lane_weights,
        prefix=prefix,
        information=sum(weights[at] for at in laned),
        named_speakers=named,
        own_speakers=own,
        period=period,
        asks_when=bool(_ASKS_WHEN.search(plain)),
        asks_number=bool(_ASKS_NUMBER.search(plain)),
    )


def _term_counts(snapshot: Snapshot, placed: list[tuple[int, Word]]) -> dict[str, int]:
    terms = {term for _, word in placed for term in (word.term or word.folded, word.joined)}
    return postings.counts(snapshot, terms - {"", postings.EVERY_EPISODE})


def _unknown_words(
    context: Context, placed: list[tuple[int, Word]], counts: dict[str, int]
) -> list[str]:
    """An encoder with a vocabulary can vouch for a word that the store has never seen."""
    knows = getattr(context.signer.encoder, "knows", lambda _: False)
    unseen = (word.folded for _, word in placed if word.term and word.term not in counts)
    return [word for word in dict.fromkeys(unseen) if not knows(word)]


def _corrected(text: str, placed: list[tuple[int, Word]], corrections: dict[str, str]) -> str:
    parts, done = [], 0
    for start, word in placed:
        if meant := corrections.get(word.folded):
            clitic = "'s" * word.text.endswith(("'s", "’s"))
            parts += [text[done:start], meant.title() if word.text.istitle() else meant, clitic]
            done = start + len(word.text)
    return "".join([*parts, text[done:]])


def _period(
    context: Context, text: str, now: int
) -> tuple[tuple[int, int] | None, list[tuple[int, int]]]:
    """All the time that the cue names, and where it does so."""
    found = find_times(text, context.calendar.moment(now), "past")[:4]
    if not found:
        return None, []
    starts, ends = zip(*map(bounds_of, found), strict=True)
    start, end = min(starts), max(ends)
    if len(found) == 1 and found[0].text.lower().endswith(" ago") and now - end > 6 * DAY:
        blur = (now - end) // 6  # "two months ago" does not mean that very day
        start, end = start - blur, end + blur
    return (start, end), [period.span for period in found]


def _speakers(
    context: Context, snapshot: Snapshot, words: list[Word]
) -> tuple[list[int], set[str], list[int]]:
    """The speakers that the cue names, the words that name them, and the user's own."""
    folded = {word.folded for word in words}
    user_words = [word.folded for _, word in split_words(context.user)][:1]
    found = episodes.speakers_by_first_word(snapshot, {*folded, USER, *user_words})
    content = {word.folded for word in words if word.term} - _ROLES
    named, naming = [], set[str]()
    for seq, name in found:
        parts = [word.folded for _, word in split_words(name)]
        if parts[0] in content:
            named.append(seq)
            naming.update(parts)
    own = [0, *(seq for seq, name in found if context.first_person(name) == context.user)]
    return named, naming, [] if FIRST_PERSON.isdisjoint(folded) else own


def _content(placed: list[tuple[int, Word]], naming: set[str]) -> list[int]:
    """The words to match. A speaker's name picks out turns, and is seldom in them."""
    everything = range(len(placed))
    content = [at for at in everything if placed[at][1].term]
    return (
        [at for at in content if placed[at][1].folded not in naming]
        or content
        or [at for at in everything if placed[at][1].folded.isalpha()]
        or list(everything)
    )


def _signatures(
    context: Context, words: list[Word], laned: list[int], weights: NDArray[np.float32]
) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    """Of a long cue, the encoder reads only the surroundings of the words that take a lane."""
    kept = list(range(len(words)))
    if len(words) > _MOST_WORDS:
        reach = _MOST_WORDS // (2 * LANES)
        near = {at + step for at in laned for step in range(-reach, reach)}
        kept = sorted(near.intersection(kept))
    vectors = context.signer.vectors([words[at].text for at in kept])
    own = vectors[np.searchsorted(kept, laned)]
    gist = vectors.sum(axis=0, keepdims=True) + GIST_FOCUS * len(laned) * (weights @ own)
    return context.signer.lanes(own), context.signer.prefixes(gist)[0]


GIST_FOCUS = 1.0


def _rarity(count: int, total: int) -> float:
    return math.log(1 + (total - count + 0.5) / (count + 0.5))


def _shares(weights: list[float]) -> NDArray[np.float32]:
    total = sum(weights)
    return np.array([weight / total for weight in weights], np.float32)
