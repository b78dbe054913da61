"""Logistic models over a text's words, for where the judge cannot be asked.

They need no model and take microseconds, so recall may use them, and a lexical store too.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._base.english import NEGATIONS
from agidb._encode.model_catalog import FITS
from agidb._encode.words import Word, words_of
from agidb._kernel.words import gram_buckets

BUCKETS = 1 << 15

_DENIALS = NEGATIONS | {"dont", "cant", "isnt"}
_MIN_OWN = 0.65  # above a half, since most of what it was fitted on is the speaker's own
_OPENING, _REACH = 160, 240  # characters


class Features(NamedTuple):
    buckets: list[int]
    """The buckets of the n-grams that are present."""
    measures: list[float]


def chance(name: str, features: Features) -> float:
    """Return the probability that the model of this name gives."""
    weights = _weights()[name]
    logit = weights.take(features.buckets).sum() + weights[BUCKETS:] @ features.measures
    return 1 / (1 + math.exp(-logit))


def is_own(text: str, start: int, end: int) -> bool:
    """Return whether a sentence is the speaker's own. Only its surroundings can say no."""
    place = text, start, end
    return is_alone(*place) or chance("own", sentence_features(*place)) >= _MIN_OWN


def is_alone(text: str, start: int, end: int) -> bool:
    return not any(
        map(str.isalpha, text[max(start - _REACH, 0) : start] + text[end : end + _REACH])
    )


def replaces(encoder: str, earlier: str, later: str, similarities: Sequence[float]) -> float:
    """Return the probability that one passage outdates another. See `pair_features`."""
    name = "replaces, lexical" if encoder == "lexical" else "replaces, minilm"
    return chance(name, pair_features(earlier, later, similarities))


def sentence_features(text: str, start: int, end: int) -> Features:
    near = max(start - _REACH, 0)
    before = words_of(f"{text[: min(near, _OPENING)]} {text[near:start]}")
    after = words_of(text[end : end + _REACH])
    around = gram_buckets("around ", [word.term for word in before + after], BUCKETS)
    buckets = list({*_grams("before ", before), *_grams("after ", after), *around})
    return Features(buckets, [1, bool(before), len(after) > 1, "\n" in text[near:start]])


def pair_features(earlier: str, later: str, similarities: Sequence[float]) -> Features:
    """Describe a pair. `similarities` are of the two, and of the cue with later and earlier."""
    old, new = words_of(earlier), words_of(later)
    old_terms, new_terms = ({word.term for word in words} - {""} for words in (old, new))
    old_numbers, new_numbers = (
        {t for t in terms if t[0].isdigit()} for terms in (old_terms, new_terms)
    )
    denies = [any(word.folded in _DENIALS for word in words) for words in (old, new)]
    kept = len(old_terms & new_terms) / max(len(old_terms), 1)
    measures = [
        1,
        *(4 * one for one in similarities),
        *(4 * min(one, 0.2) for one in similarities),
        kept,
        kept > 0,
        new_terms <= old_terms,
        kept * (denies[0] != denies[1]),
        bool(old_numbers and new_numbers - old_numbers),
        bool(old_numbers & new_numbers),
        math.log(len(old) + 1),
        math.log(len(new) + 1),
    ]
    of_earlier = gram_buckets("earlier ", [word.folded for word in old], BUCKETS)
    return Features(list({*_grams("later ", new), *of_earlier}), measures)


@functools.cache
def _weights() -> dict[str, NDArray[np.float32]]:
    with np.load(FITS / "ngrams.npz") as file:
        return {name: weights.astype(np.float32) for name, weights in file.items()}


def _grams(role: str, words: list[Word]) -> list[int]:
    """Return the buckets of the words, and of each two in a row."""
    plain = ["0" if word.folded[:1].isdigit() else word.folded for word in words]
    return gram_buckets(role, plain, BUCKETS) + gram_buckets(role, plain, BUCKETS, first="^")
