"""Cuts an episode into passages that each fit the lanes of one signature."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from agidb._base.chunks import chunked
from agidb._encode.words import Word, split_words, words_of_chunks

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
        terms = [words[at].term or words[at].folded for at in self.content]
        terms += [word.joined for word in words if word.joined]
        counts = dict.fromkeys(terms, 0)
        for term in terms:
            counts[term] += 1
        counts.pop("", None)
        return counts


def spellings_of(passages: Sequence[Passage]) -> set[str]:
    """Return the words that a mistyped cue may be corrected to."""
    folded = {word.folded for passage in passages for word in passage.words if word.term}
    return {
        one for one in filter(str.isalpha, folded) if _MIN_SPELLING <= len(one) <= _MAX_SPELLING
    }


def is_spellable(folded: str) -> bool:
    return _MIN_SPELLING <= len(folded) <= _MAX_SPELLING and folded.isalpha()


def split_sentences(text: str) -> Iterator[Sentence]:
    sentence: Sentence = []
    has_lines, end = "\n" in text, 0
    for start, word in split_words(text):
        if sentence and (sentence[-1][1].ends_sentence or (has_lines and "\n" in text[end:start])):
            yield sentence
            sentence = []
        sentence.append((start, word))
        end = start + len(word.text)
    if sentence:
        yield sentence


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Return where each sentence starts and ends."""
    return [span_of(sentence) for sentence in split_sentences(text)]


def span_of(sentence: Sentence) -> tuple[int, int]:
    (start, _), (last, word) = sentence[0], sentence[-1]
    return start, last + len(word.text)


def split_passages(text: str) -> list[Passage]:
    """Split a text that is not blank into passages, of whole sentences where they fit."""
    cut = chunked(text)
    by_chunk = words_of_chunks(cut.chunks)
    words = list(chain.from_iterable(by_chunk))
    laned = [at for at, word in enumerate(words) if word.term]
    if len(laned) <= LANES and len(words) <= _MAX_WORDS:
        return [_passage(cut.starts[0], words, laned)]
    firsts = list(accumulate(map(len, by_chunk), initial=0))
    stops = {at for at, word in enumerate(words, start=1) if word.ends_sentence}
    stops.update([first for first, gap in zip(firsts, cut.gaps, strict=True) if "\n" in gap])
    bounds, held_from = [0], 0
    for sentence in pairwise(sorted({0, *stops, len(words)})):
        for start, stop in _fitting_pieces(*sentence, laned):
            if stop - bounds[-1] > _MAX_WORDS or bisect_left(laned, stop) - held_from > LANES:
                bounds.append(start)
                held_from = bisect_left(laned, start)
    passages = []
    for start, stop in pairwise([*bounds, len(words)]):
        place = cut.starts[bisect_right(firsts, start) - 1] + words[start].offset
        own = laned[bisect_left(laned, start) : bisect_left(laned, stop)]
        passages.append(_passage(place, words[start:stop], [at - start for at in own]))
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
