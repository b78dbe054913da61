"""The arithmetic of the reports, apart from any system or data set."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np

_RESAMPLES = 2000
_BINS = 10
_ARTICLES = frozenset({"a", "an", "the"})


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over `count` values, and its 95% confidence interval."""

    mean: float
    low: float
    high: float
    count: int


@dataclass(frozen=True, slots=True)
class Bin:
    """Confidences from `low` up to `high`: their mean, and the share that were right."""

    low: float
    high: float
    count: int
    confidence: float
    accuracy: float


@dataclass(frozen=True, slots=True)
class CalibrationScore:
    ece: float
    """Expected calibration error: the gap of each bin, weighted by its count."""
    bins: tuple[Bin, ...]
    """Those that are not empty."""


def share_found(wanted: Set[str], found: Iterable[str]) -> float:
    return len(wanted & set(found)) / len(wanted)


def estimate(values: Sequence[float]) -> Estimate:
    """Estimate a mean by a percentile bootstrap, seeded so that the interval is repeatable."""
    sample = np.array(values, float)
    draws = np.random.default_rng(0).choice(sample, (_RESAMPLES, sample.size))
    low, high = np.percentile(draws.mean(axis=1), [2.5, 97.5])
    return Estimate(float(sample.mean()), float(low), float(high), sample.size)


def percentile(values: Sequence[float], percent: float) -> float:
    return float(np.percentile(values, percent))


def calibration(predictions: Sequence[tuple[float, bool]]) -> CalibrationScore:
    """Measure calibration from (confidence, was right) pairs, in ten bins of equal width."""
    members: list[list[tuple[float, bool]]] = [[] for _ in range(_BINS)]
    for confidence, right in predictions:
        members[min(int(confidence * _BINS), _BINS - 1)].append((confidence, right))
    bins = tuple(
        Bin(index / _BINS, (index + 1) / _BINS, len(pairs), *np.mean(pairs, axis=0).tolist())
        for index, pairs in enumerate(members)
        if pairs
    )
    gaps = sum(each.count * abs(each.confidence - each.accuracy) for each in bins)
    return CalibrationScore(gaps / len(predictions), bins)


def word_f1(answer: str, reference: str) -> float:
    """Return SQuAD's F1 of the words in common, ignoring case, punctuation and articles."""
    given, wanted = _words(answer), _words(reference)
    common = (given & wanted).total()
    return 2 * common / (given.total() + wanted.total()) if common else 0.0


def bleu1(answer: str, reference: str) -> float:
    """Return clipped word precision with the brevity penalty. Answers are too short for n-grams."""
    given, wanted = _words(answer), _words(reference)
    if not given:
        return 0.0
    brevity = min(1.0, math.exp(1 - wanted.total() / given.total()))
    return brevity * (given & wanted).total() / given.total()


def _words(text: str) -> Counter[str]:
    return Counter(word for word in re.findall(r"\w+", text.casefold()) if word not in _ARTICLES)
