"""Timing rivals in turn, so that a noisy machine slows them alike, and showing that through asv."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar

import faiss
import numpy as np

Figures = dict[str, float]


def in_turn(
    rivals: Mapping[str, Callable[[Any], object]], inputs: Iterable[Any]
) -> dict[str, np.ndarray]:
    """Milliseconds for each rival on each input."""
    taken: dict[str, list[float]] = {name: [] for name in rivals}
    for given in inputs:
        for name, rival in rivals.items():
            taken[name].append(milliseconds(rival, given))
    return {name: np.array(times) for name, times in taken.items()}


def milliseconds(call: Callable[..., object], *arguments: object, **keywords: object) -> float:
    started = time.perf_counter()
    call(*arguments, **keywords)
    return 1000 * (time.perf_counter() - started)


def random_vectors(count: int) -> np.ndarray:
    words = np.random.default_rng(0).integers(0, 2**64, (count, 128), np.uint64)
    return words.view(np.uint8)


def faiss_scan(vectors: np.ndarray, threads: int = 1) -> Callable[[np.ndarray], object]:
    index = faiss.IndexBinaryFlat(8192)
    index.add(vectors)

    def scan(query: np.ndarray) -> object:
        faiss.omp_set_num_threads(threads)
        return index.search(query[np.newaxis], 10)

    return scan


class Suite(ABC):
    """Measures once, side by side, and tracks each figure. A figure's name gives its unit."""

    timeout = 3 * 3600  # a first run builds its stores
    param_names = ("case", "figure")
    params: ClassVar[list[list[Any]]]
    unit = "as named"

    def measure_all(self) -> dict[Any, Figures]:
        return {case: self.measure(case) for case in self.params[0]}

    @abstractmethod
    def measure(self, case: Any) -> Figures: ...

    def track_figure(self, measured: dict[Any, Figures], case: Any, figure: str) -> float:
        return measured[case].get(figure, float("nan"))
