"""How surprising a frame is beside the latest ones. It compares words, so no model has to run."""

import functools
import math
import re
from collections import Counter, deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from agidb._base.english import NEGATIONS
from agidb._encode.words import split_words

_QUANTITY = re.compile(r"\D*?(-?\d+(?:\.\d+)?)\D*")
_NEGATIONS = NEGATIONS | {"cannot"}
_STATES = frozenset({"up", "down", "on", "off", "in", "out", "above", "below", "over", "under"})
_SMALL_WORD = 0.2  # the weight of any other stop word
_RANGE_KNOWN_FROM = 3  # distinct readings
_MAX_FIGURES, _LONGEST_QUANTITY = 64, 40


class FrameShape(NamedTuple):
    """A frame's words, apart from its figures: numbers, times and identifiers."""

    words: tuple[tuple[str, float], ...]
    figures: tuple[str, ...]


def shape_of(text: str, speaker: str | None) -> FrameShape:
    figures = [chunk for chunk in text.split() if not chunk.isalpha() and _has_digit(chunk)]
    plain = " ".join(_without_figure(chunk) for chunk in text.split()) if figures else text
    words = [word for _, word in split_words(plain) if word.term or word.folded.isalpha()]
    # A denial shares no word with what it denies.
    sign = "-" * (not _NEGATIONS.isdisjoint(word.folded for word in words))
    weights = {
        sign + (word.term or word.folded): 1.0
        if word.term or word.folded in _STATES
        else _SMALL_WORD
        for word in words
    }
    if speaker or not weights:
        weights[f" {speaker or ('' if figures else text)}"] = 1.0
    if len(figures) > _MAX_FIGURES:
        figures[_MAX_FIGURES:] = [" ".join(figures[_MAX_FIGURES:])]
    return FrameShape(tuple(weights.items()), tuple(figures))


def _has_digit(chunk: str) -> bool:
    return any(map(str.isdigit, chunk))


def _without_figure(chunk: str) -> str:
    """Strip the figure from a chunk, keeping a name such as that of `status=500`."""
    return chunk.rpartition("=")[0] if not chunk.isalpha() and _has_digit(chunk) else chunk


@dataclass(slots=True)
class _Pattern:
    """The frames that differ in their figures alone."""

    count: int = 0
    readings: list[Counter[str]] = field(default_factory=list)


class RecentFrames:
    """The shapes of the latest frames."""

    def __init__(self, size: int) -> None:
        self._size, self._added = size, 0
        self._shapes: deque[FrameShape] = deque()
        self._holders: dict[str, deque[int]] = {}
        self._patterns: dict[object, _Pattern] = {}

    def surprise(self, shape: FrameShape) -> float:
        if pattern := self._patterns.get(_pattern_key(shape)):
            each = zip(shape.figures, pattern.readings, strict=True)
            return max((_of_figure(one, seen, pattern.count) for one, seen in each), default=0.0)
        return self._of_words(shape)

    def add(self, shape: FrameShape) -> None:
        self._shapes.append(shape)
        for word, _ in shape.words:
            self._holders.setdefault(word, deque()).append(self._added % self._size)
        pattern = self._patterns.setdefault(_pattern_key(shape), _Pattern())
        pattern.count += 1
        pattern.readings = pattern.readings or [Counter() for _ in shape.figures]
        for figure, seen in zip(shape.figures, pattern.readings, strict=True):
            seen[figure] += 1
        self._added += 1
        if len(self._shapes) > self._size:
            self._drop(self._shapes.popleft())

    def _drop(self, shape: FrameShape) -> None:
        for word, _ in shape.words:
            self._holders[word].popleft()
            if not self._holders[word]:
                del self._holders[word]
        pattern = self._patterns[_pattern_key(shape)]
        pattern.count -= 1
        if not pattern.count:
            del self._patterns[_pattern_key(shape)]
        for figure, seen in zip(shape.figures, pattern.readings, strict=True):
            seen[figure] -= 1
            if not seen[figure]:
                del seen[figure]

    def _of_words(self, shape: FrameShape) -> float:
        """Return the share of a frame's words, weighted by rarity, that the nearest frame lacks."""
        covered, total = np.zeros(self._size), 0.0
        for word, weight in shape.words:
            holders = self._holders.get(word, ())
            weight *= math.log1p((len(self._shapes) + 1) / (len(holders) + 0.5))
            total += weight
            if holders:
                covered[np.fromiter(holders, np.intp, len(holders))] += weight
        return max(1 - float(covered.max()) / total, 0.0)


def _pattern_key(shape: FrameShape) -> object:
    return shape.words, len(shape.figures)


def _of_figure(figure: str, seen: Counter[str], count: int) -> float:
    """Return a figure's surprise. It is high out of the usual range, or where change is rare."""
    if figure in seen:
        return 0.0
    value = _quantity(figure)
    known = [one for one in map(_quantity, seen) if one is not None] if value is not None else []
    if value is None or len(known) < _RANGE_KNOWN_FROM:
        return 1 - len(seen) / (count + 1)
    beyond = max(min(known) - value, value - max(known), 0)
    return beyond and beyond / (beyond + max(known) - min(known))


@functools.lru_cache(maxsize=1 << 13)
def _quantity(figure: str) -> float | None:
    found = _QUANTITY.fullmatch(figure) if len(figure) <= _LONGEST_QUANTITY else None
    return float(found[1]) if found else None
