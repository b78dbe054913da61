"""Neural surprise: how far the associative cortex is from its own mean of the moment."""

import numpy as np
from scipy.ndimage import correlate1d

from agidb.errors import InputError
from agidb.evals.brain import networks
from agidb.evals.brain.responses import Aligned, Indices
from agidb.evals.brain.rsa import Floats

REACH = 5
"""The sliding mean covers this many samples on either side."""

_COLUMNS_AT_ONCE = 512


def associative_columns(aligned: Aligned, notes: list[str]) -> Indices:
    """Return the associative cortex's columns that are usable in every subject."""
    if len({len(subject.usable) for subject in aligned.subjects}) > 1:
        raise InputError("the subjects differ in their columns; give all the same parcels")
    usable = np.all([subject.usable for subject in aligned.subjects], axis=0)
    if aligned.atlas:
        usable &= np.isin(aligned.atlas.networks, networks.ASSOCIATIVE)
        found = [name for name in networks.ASSOCIATIVE if name in aligned.atlas.networks[usable]]
        notes.append(f"Associative regions: {usable.sum():,} columns of {', '.join(found)}.")
    else:
        notes.append("There are no labels, so every column is taken for an associative region.")
    if not usable.any():
        raise InputError(
            f"no column that varies and lacks no value is in {', '.join(networks.ASSOCIATIVE)}; "
            "check the labels, and mark a censored row all NaN"
        )
    return np.flatnonzero(usable)


def surprise(aligned: Aligned, columns: Indices, length: int, training_end: int) -> Floats:
    """Return the surprise of the subjects' mean response at each sample, or NaN if unknown.

    A column is scaled by its spread before `training_end`, so held-out time has no say in it.
    """
    samples, window = aligned.samples, np.ones(2 * REACH + 1)
    known = np.zeros(length)
    known[samples] = 1
    neighbours = correlate1d(known, window, mode="constant")
    squares = np.zeros(length)
    for first in range(0, len(columns), _COLUMNS_AT_ONCE):
        some = columns[first : first + _COLUMNS_AT_ONCE]
        response = np.zeros((length, len(some)))
        for subject in aligned.subjects:
            patterns = subject.patterns(some)
            training = patterns[samples < training_end]
            spread = np.where(np.ptp(training, axis=0) > 0, training.std(axis=0), np.inf)
            response[samples] += patterns / spread
        sums = correlate1d(response, window, axis=0, mode="constant")
        squares += ((response - sums / np.maximum(neighbours, 1)[:, np.newaxis]) ** 2).sum(axis=1)
    # With few neighbours a sample is most of its own mean, and would look unsurprising.
    return np.where((known > 0) & (neighbours > REACH), np.sqrt(squares), np.nan)
