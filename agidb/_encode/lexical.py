"""The encoder that needs no model: a word's vector is hashed from its stem and its spelling."""

import functools
import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._base.memo import Memo
from agidb._encode.words import words_of
from agidb._kernel.signing import weighted_votes

_NGRAM = 3
_MAX_SPELLING = 32

# The lengths of vectors, which set each word's say in the mean.
_CONTENT_WEIGHT, _STOP_WORD_WEIGHT = 24.0, 4.0


class LexicalEncoder:
    name = "lexical"

    def __init__(self, dimensions: int = 256) -> None:
        self.dimensions = dimensions

    def encode(self, words: Sequence[str]) -> NDArray[np.float32]:
        joined = b"".join(map(vectors_by_word(self.dimensions).__getitem__, words))
        return np.ndarray((len(words), self.dimensions), np.int8, joined).astype(np.float32)


@functools.cache
def vectors_by_word(dimensions: int) -> Memo[bytes]:
    """Return the table that gives any word's vector, as int8."""
    size = -(-dimensions // 8)
    hashes = Memo(lambda feature: hashlib.shake_128(feature.encode()).digest(size), 1 << 15)
    return Memo(functools.partial(_vector, hashes, dimensions), 1 << 16)


def _vector(hashes: Memo[bytes], dimensions: int, text: str) -> bytes:
    """Hash half the stem and half its n-grams, so inflections match well and typos a little."""
    words = words_of(text)
    term = "".join([word.term for word in words])
    key = term or "".join([word.folded for word in words])
    padded = f"<{key[:_MAX_SPELLING]}>"
    # Numbers that share digits are not alike.
    ngrams = [padded[at : at + _NGRAM] for at in range(len(padded) - 2)] if key.isalpha() else []
    voters = b"".join(map(hashes.__getitem__, (f"={key}", *ngrams)))
    lead = (_CONTENT_WEIGHT if term else _STOP_WORD_WEIGHT) * (0.5**0.5 if ngrams else 1)
    return weighted_votes(voters, dimensions, lead, lead / max(len(ngrams), 1) ** 0.5)
