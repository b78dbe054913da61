"""Ready dissimilarity matrices: square or condensed, of one subject or several."""

import math

import numpy as np

from agidb.errors import InputError
from agidb.evals.brain import arrays, rsa
from agidb.evals.brain.arrays import Array, ArraySource
from agidb.evals.brain.rsa import Floats

_ROUNDING = 1e-4  # as a share of the largest entry


def conditions(pairs: int) -> int | None:
    """Return how many conditions have so many pairs, if any number does."""
    count = (1 + math.isqrt(1 + 8 * pairs)) // 2
    return count if count * (count - 1) == 2 * pairs and count >= rsa.MIN_SAMPLES else None


def read_matrices(source: ArraySource, notes: list[str]) -> Floats:
    """Read matrices as subjects by pairs. A second leading axis holds sessions, to be averaged."""
    what = f"square or condensed dissimilarity matrices of {rsa.MIN_SAMPLES} or more conditions"
    stack = _condensed(arrays.read(source, what, _could_be_matrices), source)
    if not np.isfinite(stack).all():
        raise InputError(f"{source} has missing dissimilarities; leave those conditions out")
    stack = stack.reshape(*(size for size in stack.shape[:-1] if size > 1), -1)
    if stack.ndim > 3:
        raise InputError(
            f"{source} holds {' x '.join(map(str, stack.shape[:-1]))} matrices; choose subjects, "
            f"or subjects by sessions, with an index such as {source}[0]"
        )
    if stack.ndim == 3:
        subjects, sessions, _ = stack.shape
        notes.append(f"{source}: {subjects} subjects, each the mean of {sessions} sessions.")
        stack = stack.mean(axis=1)
    return np.atleast_2d(stack)


def _could_be_matrices(array: Array) -> bool:
    if not arrays.is_numeric(array) or not array.ndim or not array.size:
        return False
    return _squares(array) is not None or conditions(array.shape[-1]) is not None or _column(array)


def _column(array: Array) -> bool:
    return array.shape[1:] == (1,) and conditions(len(array)) is not None


def _squares(array: Array) -> Array | None:
    """Move the square axes last. MATLAB users put them first."""
    candidates = [array, array.T] if array.ndim > 1 else []
    squares = [one for one in candidates if one.shape[-1] == one.shape[-2] >= rsa.MIN_SAMPLES]
    if len(squares) == 2 and array.ndim > 2:
        squares.sort(key=lambda one: not _symmetric(one))
    if not squares:
        return None
    return array if squares[0] is array else np.moveaxis(array, (0, 1), (-2, -1))


def _symmetric(squares: Array) -> bool:
    first = np.nan_to_num(squares[(0,) * (squares.ndim - 2)].astype(np.float64))
    return bool(np.abs(first - first.T).max() <= _ROUNDING * np.abs(first).max())


def _condensed(array: Array, source: ArraySource) -> Floats:
    squares = _squares(array)
    if squares is None:
        return np.array(array.T if _column(array) else array, np.float64)
    leading = squares.shape[:-2]
    pairs = [_triangle(np.array(squares[each], np.float64), source) for each in np.ndindex(leading)]
    return np.reshape(pairs, (*leading, -1))


def _triangle(matrix: Floats, source: ArraySource) -> Floats:
    upper, lower = rsa.triangle(matrix), rsa.triangle(matrix.T)
    filled = [half for half in (upper, lower) if np.nan_to_num(half).any()] or [upper]
    if len(filled) == 2 and not _symmetric(matrix):
        raise InputError(
            f"{source} is not symmetric, so it is no dissimilarity matrix; average it with its "
            "transpose, or give responses with --brain"
        )
    if np.diagonal(matrix).mean() > filled[0].mean():
        raise InputError(
            f"{source} is highest on its diagonal, so it holds similarities; "
            "give dissimilarities, such as 1 minus a correlation"
        )
    return filled[0]
