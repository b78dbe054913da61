"""Whole recalls beside one faiss scan of as many hypervectors, and beside other memories."""

import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np

import agidb
from agidb._recall import evidence
from agidb.evals.datasets import Message
from agidb.evals.systems.peer import Peer

from . import stores, text
from .timing import Figures, Suite, faiss_scan, milliseconds, random_vectors

SIZES = (5000, 100_000, 1_000_000)
_ROUND = 50


def latencies(db: agidb.Engine, cues: list[str], **keywords: object) -> list[float]:
    return [milliseconds(db.recall, cue, **keywords) for cue in cues]


class Recall(Suite):
    params = (
        tuple(f"{encoder} {size}" for encoder in ("lexical", "minilm") for size in SIZES),
        ("p50 ms", "p95 ms", "p99 ms", "faiss scan ms", "speed-up on 2 threads"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        encoder, size = case.split()[0], int(case.split()[1])
        warming, *rounds = np.array(text.cues(size, 11 * _ROUND)).reshape(-1, _ROUND).tolist()
        vectors = random_vectors(size)
        scan = faiss_scan(vectors)
        taken, scans, speed_ups = [], [], []
        with (
            agidb.open(stores.store(encoder, size), readonly=True) as db,
            ThreadPoolExecutor(2) as pool,
        ):
            list(pool.map(db.recall, warming))
            for cues in rounds:
                taken += latencies(db, cues)
                alone = sum(latencies(db, cues))
                speed_ups.append(alone / milliseconds(list, _lazily(pool, db, cues)))
                scans += [milliseconds(scan, query) for query in vectors[:3]]
        figures = [*np.percentile(taken, [50, 95, 99]), np.median(scans), np.median(speed_ups)]
        return dict(zip(self.params[1], figures, strict=True))


def _lazily(pool: ThreadPoolExecutor, db: agidb.Engine, cues: list[str]) -> object:
    yield from pool.map(db.recall, cues)


class Cascade(Suite):
    """How much of the top 10 survives, against making every episode a finalist."""

    params = (
        tuple(f"{encoder} {size}" for encoder in ("lexical", "minilm") for size in SIZES[1:]),
        ("share of top 10 kept", "share of top 1 kept"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        encoder, size = case.split()[0], int(case.split()[1])
        kept = []
        with agidb.open(stores.store(encoder, size), readonly=True) as db:
            for cue in text.cues(size, 60 if size < SIZES[-1] else 10):
                quick = {match.episode_id for match in db.recall(cue).matches}
                with mock.patch.object(evidence, "DEPTH", 3 * size):
                    kept.append([match.episode_id in quick for match in db.recall(cue).matches])
        return dict(zip(self.params[1], (np.mean(kept), np.mean(kept, axis=0)[0]), strict=True))


class Peers(Suite):
    """At 5,000 episodes. AGIDB_BENCH_PEERS is the folder of tools/peers/setup.sh."""

    params = (("mem0 minilm", "agi-memory lexical"), ("peer p95 ms", "agidb p95 ms"))

    def setup_cache(self) -> dict[object, Figures]:
        if "AGIDB_BENCH_PEERS" not in os.environ:
            raise NotImplementedError("AGIDB_BENCH_PEERS is not set")  # how asv is told to skip
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        name, encoder = case.split()
        messages = [
            Message(str(at), item["text"], item["speaker"], item["session_id"], item["at"])
            for at, item in enumerate(text.episodes(SIZES[0]))
        ]
        warming, *rounds = np.array(text.cues(SIZES[0], 5 * _ROUND)).reshape(-1, _ROUND).tolist()
        theirs, ours = [], []
        with (
            Peer(os.path.join(os.environ["AGIDB_BENCH_PEERS"], name)).remember(messages) as peer,
            agidb.open(stores.store(encoder, SIZES[0]), readonly=True) as db,
        ):
            for cues in (warming, *rounds):
                theirs += [peer.search(cue, 10, None).elapsed_ms for cue in cues]
                ours += latencies(db, cues)
        p95 = [np.percentile(times[_ROUND:], 95) for times in (theirs, ours)]
        return dict(zip(self.params[1], p95, strict=True))
