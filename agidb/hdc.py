"""The algebra of 8,192-bit hypervectors, each a NumPy `uint8` array of 1,024 bytes."""

import operator
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from agidb._base.vectors import checked_hypervector
from agidb._kernel import algebra, symbols
from agidb._kernel import backend as _backend
from agidb.errors import InputError

__all__ = [
    "BITS",
    "BYTES",
    "backend",
    "backends",
    "bind",
    "bundle",
    "hamming",
    "permute",
    "search",
    "symbol",
]

BITS = 8192
"""The number of bits in a hypervector."""
BYTES = BITS // 8
"""The number of bytes in a hypervector."""

Bits = NDArray[np.uint8]

_ROWS_WORTH_A_THREAD = 8192


def backend() -> str:
    """Return the instruction set in use.

    `AGIDB_KERNEL` forces "scalar", "avx2", "avx512" or "neon". Forcing one that the machine lacks
    is an error.
    """
    return _backend.name()


def backends() -> list[str]:
    """Return the instruction sets that this machine can run, fastest first."""
    return _backend.available()


def symbol(name: str) -> Bits:
    """Return a random-looking hypervector that is the same for a name everywhere and always.

    Args:
        name: Any text.
    """
    if not isinstance(name, str):
        raise InputError(f"name must be a str, not {type(name).__name__}")
    return symbols.symbol(name).copy()


def bind(a: Bits, b: Bits) -> Bits:
    """Return the XOR of two hypervectors. It is unlike both, and is its own inverse.

    Args:
        a: A hypervector.
        b: Another hypervector.
    """
    return algebra.bind(checked_hypervector("a", a), checked_hypervector("b", b))


def bundle(vectors: Bits | Iterable[Bits]) -> Bits:
    """Return the bitwise majority, which resembles every input. A fixed vector breaks ties.

    Args:
        vectors: Hypervectors, as a list or as the rows of an array.
    """
    rows = _rows(vectors)
    if not len(rows):
        raise InputError("there is nothing to bundle; pass at least one hypervector")
    return symbols.bundle(rows)


def permute(vector: Bits, shift: int = 1) -> Bits:
    """Return a hypervector rotated, as `numpy.roll` rotates `numpy.unpackbits(vector)`.

    Args:
        vector: The hypervector.
        shift: The number of bits to rotate by.
    """
    return algebra.rotate(checked_hypervector("vector", vector), _whole("shift", shift) % BITS)


def hamming(a: Bits, b: Bits) -> int:
    """Return how many bits differ: about 4,096 for unrelated vectors.

    Args:
        a: A hypervector.
        b: Another hypervector.
    """
    return int(
        algebra.distances(checked_hypervector("a", a), checked_hypervector("b", b)[np.newaxis])[0]
    )


def search(
    query: Bits, vectors: Bits | Iterable[Bits], k: int, *, threads: int = 1
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Find the hypervectors nearest to a query, exactly, by Hamming distance.

    Args:
        query: The hypervector to look for.
        vectors: Hypervectors, as a list or as the rows of an array.
        k: The most results to return.
        threads: The most threads to search on.

    Returns:
        The indices and the distances, nearest first. Of two equally near, the lower index is first.
    """
    query, rows = checked_hypervector("query", query), _rows(vectors)
    k, threads = _whole("k", k), _whole("threads", threads)
    if k < 0 or threads < 1:
        raise InputError(f"k must be 0 or more and threads 1 or more, not {k} and {threads}")
    k = min(k, len(rows))
    threads = min(threads, len(rows) // _ROWS_WORTH_A_THREAD, os.cpu_count() or 1)
    if threads <= 1:
        return algebra.nearest(query, rows, k)

    step = -(-len(rows) // threads)

    def search_part(start: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        indices, distances = algebra.nearest(query, rows[start : start + step], k)
        return indices + start, distances

    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(search_part, range(step, len(rows), step))
        indices, distances = map(np.concatenate, zip(search_part(0), *others, strict=True))
    best = np.argsort(distances, kind="stable")[:k]
    return indices[best], distances[best]


def _rows(vectors: Bits | Iterable[Bits]) -> Bits:
    if isinstance(vectors, np.ndarray) or not isinstance(vectors, Iterable):
        return checked_hypervector("vectors", vectors, 2)
    rows = [checked_hypervector("each of the vectors", vector) for vector in vectors]
    return np.array(rows, np.uint8).reshape(-1, BYTES)


def _whole(name: str, number: int) -> int:
    try:
        return operator.index(number)
    except TypeError:
        raise InputError(f"{name} must be a whole number, not {number!r}") from None
