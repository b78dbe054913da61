"""Representational similarity. A dissimilarity matrix is held as its upper triangle."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.spatial.distance import squareform

from agidb import hdc
from agidb.errors import InputError

Floats = NDArray[np.floating]

MIN_SAMPLES = 4  # three give three pairs, whose correlation says next to nothing
_DIAGONALS_AT_ONCE = 128
_TIE = 1e-9


@dataclass(frozen=True, slots=True)
class Ceiling:
    """What the true model could score, given how well the subjects agree."""

    lower: float
    upper: float


@dataclass(frozen=True, slots=True)
class Group:
    """Several subjects' matrices, reduced to what scoring needs."""

    mean: Floats
    """Of their unit vectors, so its product with a model's is the mean of their correlations."""
    correlations: Floats
    """Subjects by models."""
    ceiling: Ceiling | None


def hamming_dissimilarities(signatures: NDArray[np.uint8]) -> Floats:
    rows = []
    for first in range(len(signatures) - 1):
        later = signatures[first + 1 :]
        order, distances = hdc.search(signatures[first], later, len(later))
        row = np.empty(len(later))
        row[order] = distances / hdc.BITS
        rows.append(row)
    return np.concatenate(rows)


def cosine_dissimilarities(vectors: Floats) -> Floats:
    """Return 1 minus the cosine. Rows of zeros are like each other, and unrelated to the rest."""
    units = unit_rows(vectors)
    units = np.column_stack([units, ~units.any(axis=1)])
    return 1 - triangle(units @ units.T)


def correlation_dissimilarities(patterns: Floats) -> Floats:
    """Return 1 minus Pearson's r. A pattern that is the same in every column gives NaN."""
    units = unit_rows(patterns - patterns.mean(axis=1, keepdims=True, dtype=np.float64))
    units[np.ptp(patterns, axis=1) == 0] = np.nan
    return 1 - triangle(units @ units.T)


def unit_rows(vectors: Floats) -> Floats:
    units = np.array(vectors, np.float64)
    lengths = np.linalg.norm(units, axis=1, keepdims=True)
    np.divide(units, lengths, out=units, where=lengths > 0)
    return units


def triangle(matrix: Floats) -> Floats:
    pairs: Floats = squareform(matrix, force="tovector", checks=False)
    return pairs


def square(pairs: Floats) -> Floats:
    matrix: Floats = squareform(pairs, force="tomatrix", checks=False)
    return matrix


def varies(pairs: Floats) -> bool:
    return bool(np.ptp(pairs) > 1e-9 * np.abs(pairs).max())


def standardised(pairs: Floats, name: str) -> Floats:
    """Centre the pairs and scale them to length 1, so that Pearson's r is a dot product."""
    if not varies(pairs):
        raise InputError(
            f"in {name}, all pairs are equally dissimilar, so nothing can correlate with it; "
            "check that its samples differ"
        )
    centred = pairs - pairs.mean(dtype=np.float64)
    unit: Floats = centred / np.linalg.norm(centred)
    return unit


def group(subjects: Iterable[Floats], models: Sequence[Floats]) -> Group:
    """Reduce the subjects' matrices for scoring the models. Both must be standardised."""
    held, correlations, total = [], [], np.zeros(len(models[0]))
    for subject in subjects:
        correlations.append([subject @ model for model in models])
        total += subject
        held.append(subject.astype(np.float32))
    ceiling = _ceiling(held, total) if len(held) > 1 else None
    return Group(total / len(held), np.array(correlations), ceiling)


def _ceiling(subjects: Sequence[Floats], total: Floats) -> Ceiling:
    """Score each subject against the mean of the others, and of all (Nili et al., 2014)."""
    with_all = np.array([subject @ total for subject in subjects])
    squared = float(total @ total)
    lower = (with_all - 1) / np.sqrt(np.maximum(squared - 2 * with_all + 1, 1e-12))
    return Ceiling(float(lower.mean()), float(np.sqrt(squared)) / len(subjects))


@dataclass(frozen=True, slots=True)
class Null:
    """What a score would be if the stimuli had nothing to do with the responses."""

    mean: float
    percentile_95: float
    p: float
    """The share of arrangements, the true one among them, that score at least as well."""

    @classmethod
    def of(cls, observed: float, draws: Floats) -> "Null":
        p = (1 + np.count_nonzero(draws >= observed - _TIE)) / (1 + len(draws))
        return cls(float(draws.mean()), float(np.quantile(draws, 0.95)), float(p))


def permuted(model: Floats, brains: Sequence[Floats], count: int, seed: int) -> Floats:
    """Return each brain matrix's product with the model's, under `count` random relabellings."""
    matrix, random = square(model), np.random.default_rng(seed)
    draws = np.empty((len(brains), count))
    for draw in range(count):
        order = random.permutation(len(matrix))
        pairs = triangle(matrix.take(order, axis=0).take(order, axis=1))
        draws[:, draw] = [brain @ pairs for brain in brains]
    return draws


def shifted(model: Floats, brains: Sequence[Floats]) -> Floats:
    """Return those products for every circular shift of time, which keeps the autocorrelation.

    A shift slides each wrapped diagonal along itself, so one FFT a diagonal gives all shifts.
    """
    matrix = square(model)
    return np.array([_shifted(matrix, square(brain))[1:] for brain in brains])


def _shifted(model: Floats, brain: Floats) -> Floats:
    size = len(model)
    rows = np.arange(size)
    spectrum = np.zeros(size // 2 + 1, complex)
    for first in range(1, size, _DIAGONALS_AT_ONCE):
        columns = (rows + rows[first : first + _DIAGONALS_AT_ONCE, np.newaxis]) % size
        products = fft.rfft(model[rows, columns]).conj() * fft.rfft(brain[rows, columns])
        spectrum += products.sum(axis=0)
    both_triangles: Floats = fft.irfft(spectrum, size)
    return both_triangles / 2
