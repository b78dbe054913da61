"""Small learned classifiers of a sentence: which kind of statement it is, and what a cue asks for.

Each adds up two opinions. One is a linear model of the words, which needs no encoder. The other is
a network over the word vectors of a built-in model, which has read the sentence already.
"""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._base.english import STOP_WORDS
from agidb._base.memo import Memo
from agidb._encode.encoders import WITH_MODELS
from agidb._encode.model_catalog import FITS, MULTILINGUAL
from agidb._encode.words import Word, words_of
from agidb._kernel.words import add_rows, gram_buckets, with_pairs

Floats = NDArray[np.float32]

BUCKETS = 1 << 15
BY_WORDS = "words"
"""Stands for the encoder in the name of the fit that needs none."""

_WORDS_SHARE = 0.4  # of the two opinions
_MIN_ENGLISH = 0.25  # the share of stop words; the words that were learned are English alone


def logits(head: str, encoder: str, words: Sequence[Word], vectors: Floats | None) -> Floats:
    """Return a head's outputs for a sentence. `vectors` has a row for each word."""
    buckets = buckets_of(words)
    by_words = fit_of(BY_WORDS)[f"{head}, bias"].copy()
    add_rows(fit_of(BY_WORDS)[head], buckets, scale_of(len(buckets)), by_words)
    if vectors is None or encoder not in WITH_MODELS:
        return by_words
    fit = fit_of(encoder)
    weights = fit[f"{head}, hidden"]
    # Without BLAS, whose idle threads would spin while the encoder runs.
    hidden = np.maximum(np.einsum("ij,kj->ik", unit(vectors), weights[:, :-1]) + weights[:, -1], 0)
    pooled = np.concatenate([hidden.max(axis=0), hidden.mean(axis=0), np.ones(1, np.float32)])
    by_vectors: Floats = pooled @ fit[f"{head}, output"]
    if encoder == MULTILINGUAL.name and not _is_english(words):
        return by_vectors
    return by_vectors + np.float32(_WORDS_SHARE) * (by_words - by_vectors)


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.sqrt(np.einsum("...j,...j->...", vectors, vectors))[..., None]
    return scaled


def scale_of(buckets: int) -> float:
    """Return the weight of each of a sentence's buckets, which falls a little with its length."""
    return float(0.4 * buckets**-0.2)


def buckets_of(words: Sequence[Word]) -> list[int]:
    """Return the buckets of a sentence's words, of their stems and ends, and of pairs of words."""
    return with_pairs([_HASHES[word.text] for word in words], BUCKETS)


@functools.cache
def fit_of(encoder: str) -> dict[str, Floats]:
    with np.load(FITS / f"kinds-{encoder}.npz") as file:
        return {name: weights.astype(np.float32, "C") for name, weights in file.items()}


def _hashes(text: str) -> tuple[int, ...]:
    term = words_of(text)[0].term
    plain = "0" if text[0].isdigit() else text.lower().replace("'", "").replace("’", "")
    grams = [plain]
    if term.isalpha():
        grams += [f"stem {term}", f"end {plain[-3:]}", f"start {plain[:4]}"]
        grams += ["a name"] * text[0].isupper()
    return tuple(gram_buckets("", grams, BUCKETS))


_HASHES = Memo(_hashes, 1 << 15)


def _is_english(words: Sequence[Word]) -> bool:
    return sum(word.folded in STOP_WORDS for word in words) >= _MIN_ENGLISH * len(words)
