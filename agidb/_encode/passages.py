"""Cuts an episode into passages that each fit the lanes of one signature."""

from collections.abc import Iterator
from typing import NamedTuple

from agidb._encode.words import Word, split_words

LANES = 32
_MAX_WORDS = 128  # stop words and punctuation take no lane, but the encoder still reads them
_SHORT_TEXT = 300  # characters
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
        return {term: terms.count(term) for term in terms if term}

    def spellings(self) -> set[str]:
        """Return the words that a mistyped cue may be corrected to."""
        return {word.folded for word in self.words if word.term and is_spellable(word.folded)}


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
    if len(text) <= _SHORT_TEXT:  # which nearly always fits, wherever its sentences end
        whole = _passage(list(split_words(text)))
        if len(whole.content) <= LANES and len(whole.words) <= _MAX_WORDS:
            return [whole]
    passages: list[Passage] = []
    held: Sentence = []
    held_lanes = 0
    for sentence in split_sentences(text):
        for piece, lanes in _fitting_pieces(sentence):
            if held_lanes + lanes > LANES or len(held) + len(piece) > _MAX_WORDS:
                passages.append(_passage(held))
                held, held_lanes = [], 0
            held += piece
            held_lanes += lanes
    passages.append(_passage(held))
    return passages


def _fitting_pieces(sentence: Sentence) -> Iterator[tuple[Sentence, int]]:
    """Split a long sentence evenly, so that it leaves no stub without context."""
    total = sum(1 for _, word in sentence if word.term)
    if total <= LANES and len(sentence) <= _MAX_WORDS:
        yield sentence, total
        return
    pieces = max(1, -(-total // LANES))
    share = max(1, -(-total // pieces))
    start = lanes = 0
    for at, (_, word) in enumerate(sentence):
        if (word.term and lanes == share) or at - start == _MAX_WORDS:
            yield sentence[start:at], lanes
            start, lanes = at, 0
        lanes += bool(word.term)
    yield sentence[start:], lanes


def _passage(held: Sentence) -> Passage:
    words = [word for _, word in held]
    content = [at for at, word in enumerate(words) if word.term]
    if not content:
        spoken = [at for at, word in enumerate(words) if word.folded.isalpha()]
        content = (spoken or list(range(len(words))))[:LANES]
    return Passage(held[0][0], words, content)
