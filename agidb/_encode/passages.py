"""Cuts an episode into passages that each fit the lanes of one signature."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from agidb._encode.words import Word, words_of

LANES = 32
_MAX_WORDS = 128  # stop words and punctuation take no lane, but the encoder still reads them
_MIN_SPELLING, _MAX_SPELLING = 3, 24

Sentence = list[tuple[int, Word]]


class Passage(NamedTuple):
    start: int
    words: list[Word]
    content: list[int]
    """Which words take a lane. There is always one: "to be or to do" falls back on stop words."""

    def terms(self) -> dict[str, int]:
        """Return how often each index term occurs."""
        words = self.words
        counts: dict[str, int] = {}
        for at in self.content:
            term = words[at].term or words[at].folded
            counts[term] = counts.get(term, 0) + 1
        for word in words:
            if word.joined:
                counts[word.joined] = counts.get(word.joined, 0) + 1
        counts.pop("", None)
        return counts


def spellings_of(passages: Sequence[Passage]) -> set[str]:
    """Return the words that a mistyped cue may be corrected to."""
    return {
        word.folded
        for passage in passages
        for word in passage.words
        if word.term and is_spellable(word.folded)
    }


def is_spellable(folded: str) -> bool:
    return _MIN_SPELLING <= len(folded) <= _MAX_SPELLING and folded.isalpha()


def split_sentences(text: str) -> list[Sentence]:
    starts: list[int] = []
    words = words_of(text, starts)
    placed = list(zip(starts, words, strict=True))
    return [placed[first:stop] for first, stop in sentence_bounds(text, starts, words)]


def sentence_bounds(text: str, starts: list[int], words: list[Word]) -> Iterator[tuple[int, int]]:
    """Yield the range of each sentence among a text's words."""
    stops = {at for at, word in enumerate(words, start=1) if word.ends_sentence}
    line_end = text.find("\n")
    while line_end >= 0 and (first := bisect_left(starts, line_end)) < len(starts):
        stops.add(first)
        line_end = text.find("\n", starts[first])
    return pairwise(sorted({0, *stops, len(words)}))


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return where each sentence starts and ends."""
    return [span_of(sentence) for sentence in split_sentences(text)]


def span_of(sentence: Sentence) -> tuple[int, int]:
    (start, _), (last, word) = sentence[0], sentence[-1]
    return start, last + len(word.text)


def split_passages(text: str) -> list[Passage]:
    """Split a text that is not blank into passages, of whole sentences where they fit."""
    starts: list[int] = []
    words = words_of(text, starts)
    laned = [at for at, word in enumerate(words) if word.term]
    if len(laned) <= LANES and len(words) <= _MAX_WORDS:
        return [_passage(starts[0], words, laned)]
    bounds, held_from = [0], 0
    for sentence in sentence_bounds(text, starts, words):
        for start, stop in _fitting_pieces(*sentence, laned):
            if stop - bounds[-1] > _MAX_WORDS or bisect_left(laned, stop) - held_from > LANES:
                bounds.append(start)
                held_from = bisect_left(laned, start)
    passages = []
    for start, stop in pairwise([*bounds, len(words)]):
        own = laned[bisect_left(laned, start) : bisect_left(laned, stop)]
        passages.append(_passage(starts[start], words[start:stop], [at - start for at in own]))
    return passages


def _fitting_pieces(start: int, stop: int, laned: list[int]) -> Iterator[tuple[int, int]]:
    """Split a long sentence evenly, so that it leaves no stub without context.

    It has the words from `start` to `stop`, and `laned` says which of the text's take a lane.
    """
    first, last = bisect_left(laned, start), bisect_left(laned, stop)
    pieces = max(1, -(-(last - first) // LANES))
    share = max(1, -(-(last - first) // pieces))
    while start < stop:
        full = laned[first + share] if first + share < last else stop
        yield start, (start := min(full, start + _MAX_WORDS))
        first = bisect_left(laned, start, first)


def _passage(start: int, words: list[Word], content: list[int]) -> Passage:
    if not content:
        spoken = [at for at, word in enumerate(words) if word.folded.isalpha()]
        content = (spoken or list(range(len(words))))[:LANES]
    return Passage(start, words, content)
