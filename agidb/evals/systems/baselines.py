"""What a memory must beat: stemmed BM25, sentence-vector cosine, and their hybrid.

They are written plainly and share none of agidb's ranking code, so that they cannot move with it.
"""

import functools
import math
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import Stemmer
from numpy.typing import NDArray

from agidb.evals.datasets import Message
from agidb.evals.systems.protocol import Memory, Retrieval, System
from agidb.types.encoder import Encoder

Scores = NDArray[np.floating]
Scorer = Callable[[str], Scores]
"""From a cue to a score for each indexed text."""

_K1, _B = 1.2, 0.75
_COSINE_SHARE = 0.6
_WORD_OR_MARK = re.compile(r"\w+|[^\w\s]")
_STOP_WORDS = frozenset(
    """a about an and any are as at be been but by can could did do does for from had has have he
    her him his how i if in into is it its me my of on or our s she so t than that the their them
    then there these they this to us was we were what when where which who whom why will with
    would you your""".split()  # noqa: SIM905
)


def baselines(encoder: Encoder) -> list[System]:
    """Return BM25, cosine and hybrid. The last two encode each message once between them."""
    sentences = _Sentences(encoder)

    def hybrid(texts: Sequence[str]) -> Scorer:
        cosine, words = sentences.index(texts), bm25(texts)
        return lambda cue: _COSINE_SHARE * _z(cosine(cue)) + (1 - _COSINE_SHARE) * _z(words(cue))

    mix = f"{_COSINE_SHARE:g} cosine + {1 - _COSINE_SHARE:g} BM25, z-scored"
    return [
        _Baseline("BM25", f"stemmed, no stop words, k1={_K1}, b={_B}", bm25),
        _Baseline("cosine", f"{encoder.name} sentence vectors, in floats", sentences.index),
        _Baseline("hybrid", mix, hybrid),
    ]


def bm25(texts: Sequence[str]) -> Scorer:
    stemmer = Stemmer.Stemmer("english")

    def stems(text: str) -> list[str]:
        words = re.findall(r"\w+", text.casefold())
        return list(stemmer.stemWords([word for word in words if word not in _STOP_WORDS]))

    documents = [Counter(stems(text)) for text in texts]
    average_length = sum(document.total() for document in documents) / len(documents) or 1
    postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
    for row, document in enumerate(documents):
        damping = _K1 * (1 - _B + _B * document.total() / average_length)
        for stem, count in document.items():
            postings[stem][row] = count * (_K1 + 1) / (count + damping)

    def score(cue: str) -> Scores:
        scores = np.zeros(len(texts))
        for stem in dict.fromkeys(stems(cue)):
            if rows := postings.get(stem):
                rarity = math.log(1 + (len(texts) - len(rows) + 0.5) / (len(rows) + 0.5))
                scores[list(rows)] += rarity * np.array(list(rows.values()))
        return scores

    return score


class _Sentences:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._matrix = functools.lru_cache(maxsize=1)(self._encode_all)

    def index(self, texts: Sequence[str]) -> Scorer:
        matrix = self._matrix(tuple(texts))
        return lambda cue: matrix @ self._encode(cue)

    def _encode_all(self, texts: tuple[str, ...]) -> Scores:
        return np.stack([self._encode(text) for text in texts])

    def _encode(self, text: str) -> Scores:
        vector: Scores = self._encoder.encode(_WORD_OR_MARK.findall(text)).sum(axis=0)
        return vector / (float(np.linalg.norm(vector)) or 1.0)


def _z(scores: Scores) -> Scores:
    return (scores - float(scores.mean())) / (float(scores.std()) or 1.0)


@dataclass(frozen=True, slots=True)
class _Baseline:
    name: str
    notes: str
    index: Callable[[Sequence[str]], Scorer]

    @contextmanager
    def remember(self, messages: Sequence[Message]) -> Iterator[Memory]:
        score = self.index([f"{message.speaker}: {message.text}" for message in messages])
        yield _Index([message.id for message in messages], score)


@dataclass(frozen=True, slots=True)
class _Index:
    ids: Sequence[str]
    score: Scorer

    def search(self, cue: str, k: int, asked_at: datetime | None) -> Retrieval:
        started = time.perf_counter()
        best = np.argsort(-self.score(cue), kind="stable")[:k]
        return Retrieval(
            tuple(self.ids[row] for row in best), (time.perf_counter() - started) * 1e3
        )
