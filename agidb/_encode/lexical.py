"""The encoder that needs no model: a word's vector is hashed from its stem and its spelling."""

import functools
import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._encode.words import split_words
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
        joined = b"".join([_vector(word, self.dimensions) for word in words])
        return np.ndarray((len(words), self.dimensions), np.int8, joined).astype(np.float32)


@functools.lru_cache(maxsize=1 << 15)
def _vector(text: str, dimensions: int) -> bytes:
    words = [word for _, word in split_words(text)]
    term = "".join([word.term for word in words])
    return _hashed(term or "".join([word.folded for word in words]), bool(term), dimensions)


@functools.lru_cache(maxsize=1 << 14)
def _hashed(key: str, is_content: bool, dimensions: int) -> bytes:
    """Hash half the stem and half its n-grams, so inflections match well and typos a little."""
    padded = f"<{key[:_MAX_SPELLING]}>"
    # Numbers that share digits are not alike.
    ngrams = [padded[at : at + _NGRAM] for at in range(len(padded) - 2)] if key.isalpha() else []
    size = -(-dimensions // 8)
    hashes = [hashlib.shake_128(feature.encode()).digest(size) for feature in (f"={key}", *ngrams)]
    lead = (_CONTENT_WEIGHT if is_content else _STOP_WORD_WEIGHT) * (0.5**0.5 if ngrams else 1)
    return weighted_votes(b"".join(hashes), dimensions, lead, lead / max(len(ngrams), 1) ** 0.5)
