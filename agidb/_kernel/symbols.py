"""Hypervectors that are fixed for good, because stored data is compared with them."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from agidb._kernel import algebra


def symbol(name: str) -> NDArray[np.uint8]:
    """Hashed from the name, since NumPy's random streams may change between versions."""
    digest = hashlib.shake_128(name.encode("utf-8", "surrogatepass")).digest(1024)
    return np.frombuffer(digest, np.uint8)


_TIE_BREAK = symbol("\0tie-break")


def bundle(vectors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """A random tie-break favours neither 0 nor 1, so bundles do not drift towards each other."""
    return algebra.majority(vectors, _TIE_BREAK)
