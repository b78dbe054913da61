"""Hypervectors that are fixed for good, because stored data is compared with them."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from agidb._kernel import algebra


def symbol(name: str) -> NDArray[np.uint8]:
    """Hash a name into a hypervector. NumPy's random streams may change between versions."""
    digest = hashlib.shake_128(name.encode("utf-8", "surrogatepass")).digest(1024)
    return np.frombuffer(digest, np.uint8)


_TIE_BREAK = symbol("\0tie-break")


def bundle(vectors: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Take the majority of each bit. Ties go at random, so bundles do not drift together."""
    return algebra.majority(vectors, _TIE_BREAK)
