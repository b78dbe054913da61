"""MATLAB files as plain arrays: a field of a struct array is stacked, and named `struct.field`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.io import loadmat

from agidb.errors import InputError


def variables(path: Path) -> dict[str, NDArray[Any]]:
    try:
        loaded = loadmat(path, squeeze_me=True)
    except NotImplementedError as error:
        raise InputError(
            f"{path} is a version 7.3 MAT-file; save it again with save(..., '-v7'), or as .npy"
        ) from error
    except Exception as error:  # SciPy's parser raises a dozen kinds for a damaged file
        raise InputError(f"{path} is not a readable MAT-file ({error}); save it again") from error
    named = [(name, value) for name, value in loaded.items() if not name.startswith("__")]
    return dict(leaf for name, value in named for leaf in _leaves(name, np.asarray(value)))


def _leaves(name: str, array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _leaves(f"{name}.{field}", array[field])
    elif array.dtype == object and (stacked := _stacked(array)) is not None:
        yield from _leaves(name, stacked)
    else:
        yield name, array


def _stacked(cells: NDArray[Any]) -> NDArray[Any] | None:
    """None for cells that differ in shape or kind, such as images of several sizes."""
    items = [np.asarray(item) for item in cells.flat]
    kinds = {(item.shape, item.dtype.names, item.dtype.kind in "biuf") for item in items}
    if len(kinds) != 1 or (items[0].dtype == object and not items[0].ndim):
        return None
    return np.stack(items).reshape(cells.shape + items[0].shape)
