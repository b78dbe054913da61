"""Whole recalls of real questions, beside one faiss scan and beside other memories."""

import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np

import agidb
from agidb._recall import evidence
from agidb.evals.datasets import Message
from agidb.evals.systems.peer import Peer

from . import chats, stores, text
from .timing import Figures, Suite, faiss_scan, milliseconds, random_vectors

SIZES = (5000, 100_000, 1_000_000)
_ROUND = 50
_CASCADE_CUES = 200


def latencies(db: agidb.Engine, cues: list[str], **keywords: object) -> list[float]:
    return [milliseconds(db.recall, cue, **keywords) for cue in cues]


def _rounds(count: int) -> list[list[str]]:
    """Return rounds of questions. None comes twice, since its second recall would be quicker."""
    return np.array(chats.questions(count * _ROUND)).reshape(count, _ROUND).tolist()


class Recall(Suite):
    params = (
        tuple(f"{encoder} {size}" for encoder in ("lexical", "minilm") for size in SIZES),
        ("p50 ms", "p95 ms", "p99 ms", "faiss scan ms", "speed-up on 2 threads"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        encoder, size = case.split()[0], int(case.split()[1])
        warming, *rounds = _rounds(21)
        vectors = random_vectors(size)
        scan = faiss_scan(vectors)
        taken, scans, in_pairs = [], [], []
        with (
            agidb.open(stores.with_chats(encoder, size), readonly=True) as db,
            ThreadPoolExecutor(2) as pool,
        ):
            list(pool.map(db.recall, warming))
            for alone, together in zip(rounds[::2], rounds[1::2], strict=True):
                taken += latencies(db, alone)
                in_pairs.append(milliseconds(list, _lazily(pool, db, together)))
                scans += [milliseconds(scan, query) for query in vectors[:3]]
        speed_up = np.median(np.reshape(taken, (-1, _ROUND)).sum(axis=1)) / np.median(in_pairs)
        figures = [*np.percentile(taken, [50, 95, 99]), np.median(scans), speed_up]
        return dict(zip(self.params[1], figures, strict=True))


def _lazily(pool: ThreadPoolExecutor, db: agidb.Engine, cues: list[str]) -> object:
    yield from pool.map(db.recall, cues)


class Cascade(Suite):
    """How much of the top 10 survives, against making every episode a finalist."""

    params = (
        tuple(f"{encoder} {size}" for encoder in ("lexical", "minilm") for size in SIZES[1:]),
        ("share of top 10 kept", "share of top 1 kept", "share of top 10 kept, generated cues"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        encoder, size = case.split()[0], int(case.split()[1])
        with agidb.open(stores.with_chats(encoder, size), readonly=True) as db:
            real = [_kept(db, cue, size) for cue in chats.questions(_CASCADE_CUES)]
            generated = [_kept(db, cue, size) for cue in text.cues(size, _CASCADE_CUES // 2)]
        shares = np.concatenate(real), [one[0] for one in real], np.concatenate(generated)
        return dict(zip(self.params[1], map(np.mean, shares), strict=True))


def _kept(db: agidb.Engine, cue: str, size: int) -> list[bool]:
    """Return which of the exhaustive matches a plain recall has too."""
    quick = {match.episode_id for match in db.recall(cue).matches}
    with mock.patch.object(evidence, "DEPTH", 3 * size):
        return [match.episode_id in quick for match in db.recall(cue).matches]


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
            for at, item in enumerate(chats.episodes()[: SIZES[0]])
        ]
        theirs, ours = [], []
        with (
            Peer(os.path.join(os.environ["AGIDB_BENCH_PEERS"], name)).remember(messages) as peer,
            agidb.open(stores.with_chats(encoder, SIZES[0]), readonly=True) as db,
        ):
            for cues in _rounds(7):
                theirs += [peer.search(cue, 10, None).elapsed_ms for cue in cues]
                ours += latencies(db, cues)
        p95 = [np.percentile(times[_ROUND:], 95) for times in (theirs, ours)]
        return dict(zip(self.params[1], p95, strict=True))
