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
BYTES = BITS // 8

Bits = NDArray[np.uint8]

_ROWS_WORTH_A_THREAD = 8192


def backend() -> str:
    """Return the instruction set in use. `AGIDB_KERNEL` forces one."""
    return _backend.name()


def backends() -> list[str]:
    """Return the instruction sets that this machine can run, fastest first."""
    return _backend.available()


def symbol(name: str) -> Bits:
    """Return a random-looking hypervector that is the same for a name everywhere and always."""
    if not isinstance(name, str):
        raise InputError(f"name must be a str, not {type(name).__name__}")
    return symbols.symbol(name).copy()


def bind(a: Bits, b: Bits) -> Bits:
    """Return the XOR of two hypervectors. It is unlike both, and is its own inverse."""
    return algebra.bind(checked_hypervector("a", a), checked_hypervector("b", b))


def bundle(vectors: Bits | Iterable[Bits]) -> Bits:
    """Return the bitwise majority, which resembles every input. A fixed vector breaks ties."""
    rows = _rows(vectors)
    if not len(rows):
        raise InputError("there is nothing to bundle; pass at least one hypervector")
    return symbols.bundle(rows)


def permute(vector: Bits, shift: int = 1) -> Bits:
    """Rotate by `shift` bits, as `numpy.roll` does to `numpy.unpackbits(vector)`."""
    return algebra.rotate(checked_hypervector("vector", vector), _whole("shift", shift) % BITS)


def hamming(a: Bits, b: Bits) -> int:
    """Return how many bits differ: about 4,096 for unrelated vectors."""
    return int(
        algebra.distances(checked_hypervector("a", a), checked_hypervector("b", b)[np.newaxis])[0]
    )


def search(
    query: Bits, vectors: Bits | Iterable[Bits], k: int, *, threads: int = 1
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the indices and distances of the `k` nearest rows, exactly, by (distance, index)."""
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
