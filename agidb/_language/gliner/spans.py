"""A GLiNER graph's scores -> labelled spans of words."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Span(NamedTuple):
    """The words `first` to `last` of a window, both included, and the index of a label."""

    first: int
    last: int
    label: int
    score: float


def sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    probabilities: NDArray[np.float32] = np.exp(-np.logaddexp(0, -logits))  # cannot overflow
    return probabilities


def from_span_scores(scores: NDArray[np.float32], threshold: float) -> list[Span]:
    """Candidates from scores by (first word, width, label), each with its best label."""
    best = scores.max(axis=-1)
    return [
        Span(first, first + width, int(scores[first, width].argmax()), float(best[first, width]))
        for first, width in np.argwhere(best > threshold).tolist()
        if first + width < len(scores)
    ]


def from_word_scores(scores: NDArray[np.float32], threshold: float) -> list[Span]:
    """Candidates from scores by (word, label, role), each as good as its weakest score."""
    starts, ends, insides = np.moveaxis(scores, -1, 0)
    spans = []
    for first, label in np.argwhere(starts > threshold).tolist():
        weakest = starts[first, label]
        for last in range(first, len(scores)):
            weakest = min(weakest, insides[last, label])
            if weakest <= threshold:
                break
            if ends[last, label] > threshold:
                spans.append(Span(first, last, label, float(min(weakest, ends[last, label]))))
    return spans


def choose(candidates: list[Span]) -> list[int]:
    """Indices of the candidates that no better one overlaps, in the order of the text."""
    taken: set[int] = set()
    chosen = []
    for index, span in sorted(enumerate(candidates), key=lambda item: -item[1].score):
        words = range(span.first, span.last + 1)
        if taken.isdisjoint(words):
            taken.update(words)
            chosen.append(index)
    return sorted(chosen, key=lambda index: candidates[index].first)
