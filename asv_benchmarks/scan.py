"""Exact search beside faiss, and beside a plain read of the same bytes."""

from functools import partial

import numpy as np

from agidb import hdc

from .timing import Figures, Suite, faiss_scan, in_turn, random_vectors


class Scan(Suite):
    params = (
        (100_000, 1_000_000),
        ("agidb ms", "faiss ms", "plain read ms", "agidb, 2 threads ms", "faiss, 2 threads ms"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: int) -> Figures:
        vectors = random_vectors(case)
        words = vectors.reshape(-1).view(np.uint64)
        rivals = {
            "agidb ms": partial(hdc.search, vectors=vectors, k=10),
            "faiss ms": faiss_scan(vectors),
            "plain read ms": lambda _: np.bitwise_or.reduce(words),
            "agidb, 2 threads ms": partial(hdc.search, vectors=vectors, k=10, threads=2),
            "faiss, 2 threads ms": faiss_scan(vectors, threads=2),
        }
        return {name: np.median(times) for name, times in in_turn(rivals, vectors[:21]).items()}
