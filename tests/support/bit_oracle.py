"""Awkward inputs for the kernel, and what NumPy makes of them."""

import numpy as np
from hypothesis import strategies as st

generators = st.integers(0, 2**32).map(np.random.default_rng)


def random_bytes(rng, *shape):
    return rng.integers(0, 256, shape, np.uint8)


def rows_around(rng, query, count):
    """Copies and complements tie and overflow counters, which random rows never do."""
    near = query ^ (random_bytes(rng, len(query)) & random_bytes(rng, len(query)) & 1)
    special = np.array([~query, query, near, query & 0, query | 255])
    rows = random_bytes(rng, count, len(query))
    chosen = rng.random(count) < 0.6
    rows[chosen] = special[rng.integers(0, len(special), chosen.sum())]
    return rows


def hamming(a, b):
    return np.unpackbits(a ^ b, axis=-1).sum(axis=-1, dtype=np.int64)


def majority(rows, tie_break):
    twice_the_votes = 2 * np.unpackbits(rows, axis=1).sum(axis=0, dtype=np.int64)
    tied = twice_the_votes == len(rows)
    return np.packbits(np.where(tied, np.unpackbits(tie_break), twice_the_votes > len(rows)))


def nearest_lanes(cue, lanes):
    return hamming(cue[:, np.newaxis], lanes).min(axis=1)


def project(matrix, vector):
    return np.packbits(matrix.astype(np.int64) @ vector.astype(np.int64) > 0, bitorder="little")
