"""What a score would be if the stimuli had nothing to do with the responses."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from agidb.evals.brain import rsa
from agidb.evals.brain.rsa import Floats

_DIAGONALS_AT_ONCE = 128
_TIE = 1e-9


@dataclass(frozen=True, slots=True)
class Null:
    mean: float
    percentile_95: float
    p: float
    """The share of arrangements, the true one among them, that score at least as well."""

    @classmethod
    def of(cls, observed: float, draws: Floats) -> "Null":
        p = (1 + np.count_nonzero(draws >= observed - _TIE)) / (1 + len(draws))
        return cls(float(draws.mean()), float(np.quantile(draws, 0.95)), float(p))


def permuted(model: Floats, brains: Sequence[Floats], count: int, seed: int) -> Floats:
    """Each brain matrix's product with the model's, for `count` relabellings of the conditions."""
    matrix, random = rsa.square(model), np.random.default_rng(seed)
    draws = np.empty((len(brains), count))
    for draw in range(count):
        order = random.permutation(len(matrix))
        pairs = rsa.triangle(matrix.take(order, axis=0).take(order, axis=1))
        draws[:, draw] = [brain @ pairs for brain in brains]
    return draws


def shifted(model: Floats, brains: Sequence[Floats]) -> Floats:
    """The same for every circular shift of time but none, which keeps the autocorrelation.

    A shift slides each wrapped diagonal along itself, so one FFT a diagonal gives all shifts.
    """
    matrix = rsa.square(model)
    return np.array([_shifted(matrix, rsa.square(brain))[1:] for brain in brains])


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
