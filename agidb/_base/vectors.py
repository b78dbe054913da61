"""Hypervectors that callers pass."""

import numpy as np
from numpy.typing import NDArray

from agidb.errors import InputError

BYTES = 1024


def checked_hypervector(name: str, array: object, dimensions: int = 1) -> NDArray[np.uint8]:
    """Check a hypervector or, with two dimensions, an array of them."""
    if isinstance(array, np.ndarray):
        if array.dtype == np.uint8 and array.ndim == dimensions and array.shape[-1] == BYTES:
            return np.ascontiguousarray(array)
        found = f"{array.dtype} of shape {array.shape}"
    else:
        found = type(array).__name__
    shape = f"({BYTES},)" if dimensions == 1 else f"(n, {BYTES})"
    raise InputError(f"{name} must be a NumPy uint8 array of shape {shape}, not {found}")
