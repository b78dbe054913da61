"""The other floors: small writes, the sensory gate, consolidation, and the log of events."""

import itertools
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from random import Random

import numpy as np

import agidb

from . import stores, text
from .timing import Figures, Suite, in_turn, milliseconds

_ROUTINE = (
    "cpu load on {host} is {percent}%",
    "GET /api/{page}/{id} 200 in {small} ms",
    "{person} signed in from the {place}",
    "backup of {host} finished in {small} s",
    "{person} opened the {page} page",
    "heartbeat ok",
    "temperature in the {place} is {degrees} degrees",
)
_ANOMALIES = (
    "backup of {host} failed with a checksum error",
    "temperature in the {place} is {hot} degrees",
    "{person} could not sign in from the {place}",
    "GET /api/{page}/{id} 503 in {small} ms",
    "disk on {host} is full",
)
_FILLERS = {
    "host": ("atlas", "borealis", "cygnus", "draco", "electra"),
    "page": ("orders", "invoices", "reports", "settings"),
    "person": ("Ana", "Bruno", "Chen", "Dalia", "Emeka", "Farah"),
    "place": ("office", "warehouse", "lab"),
}


def stream(count: int) -> Iterator[tuple[str, bool]]:
    """Routine log lines, and after the first 500 one novelty in a hundred, each with whether it is.

    Half of the novelties are chat, and half are anomalies in the routine's own words. Each anomaly
    comes again after 1,000 frames, when the ring has forgotten it.
    """
    rng, anomalies = Random(0), itertools.cycle(_ANOMALIES)
    chat = (episode["text"] for episode in text.episodes(count))
    for at in range(count):
        fillers = {name: rng.choice(own) for name, own in _FILLERS.items()} | {
            "percent": round(rng.gauss(40, 8)),
            "id": rng.randrange(10**6),
            "small": round(rng.lognormvariate(3, 0.4)),
            "degrees": round(rng.gauss(21, 1), 1),
            "hot": rng.randint(60, 90),
        }
        if at < 500 or at % 101:
            yield rng.choice(_ROUTINE).format(**fillers), False
        else:
            yield next(anomalies).format(**fillers) if at % 2 else next(chat), True


class Tellings(Suite):
    params = (("lexical", "minilm"), ("encoder p50 ms", "set_goal p50 ms", "assert_belief p50 ms"))

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, encoder: str) -> Figures:
        model = agidb.models.encoder(encoder)
        with tempfile.TemporaryDirectory() as folder, agidb.open(folder, encoder=model) as db:
            rivals = (lambda said: model.encode(said.split()), db.set_goal, db.assert_belief)
            texts = [episode["text"] for episode in text.episodes(1000)]
            taken = in_turn(dict(zip(self.params[1], rivals, strict=True)), texts)
        return {name: float(np.median(times)) for name, times in taken.items()}


class Sensing(Suite):
    params = (("lexical", "minilm"), ("frames a second", "routine promoted", "novelties promoted"))

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, encoder: str) -> Figures:
        frames = list(stream(10_000))
        with tempfile.TemporaryDirectory() as folder, agidb.open(folder, encoder=encoder) as db:
            db.assert_belief("The nightly backup is reliable")
            started = time.perf_counter()
            promoted = np.array([db.sense(said).promoted for said, _ in frames])
            rate = len(frames) / (time.perf_counter() - started)
        novel = np.array([is_novel for _, is_novel in frames])
        figures = (rate, promoted[~novel].mean(), promoted[novel].mean())
        return dict(zip(self.params[1], figures, strict=True))


class Consolidating(Suite):
    """From nothing, while another engine writes. Then a run that finds 100 new episodes.

    The judge's model is left out: it takes tens of milliseconds for each queued episode.
    """

    params = (
        ("lexical 10000", "lexical 100000", "minilm 10000", "minilm 100000"),
        ("first s", "longest write meanwhile ms", "next s"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        encoder, size = case.split()[0], int(case.split()[1])
        with stores.without_judge(), tempfile.TemporaryDirectory() as folder:
            path = shutil.copytree(stores.store(encoder, size), Path(folder) / "copy")
            with agidb.open(path) as db, agidb.open(path, namespace="writer") as writer:
                writer.observe("warming up")
                done, waits = threading.Event(), []

                def write() -> None:
                    while not done.wait(0.05):
                        waits.append(milliseconds(writer.observe, "a note meanwhile"))

                thread = threading.Thread(target=write)
                thread.start()
                first = db.consolidate().elapsed_ms / 1000
                done.set()
                thread.join()
                db.observe_many(text.episodes(100, first=size))
                figures = (first, max(waits), db.consolidate().elapsed_ms / 1000)
        return dict(zip(self.params[1], figures, strict=True))


class Learned(Suite):
    """The last week of ten, in a store that is told an episode every five minutes."""

    params = (("a week",), ("ms", "events"))

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, _: str) -> Figures:
        now = [text.START]
        with (
            tempfile.TemporaryDirectory() as folder,
            agidb.open(folder, encoder="lexical", clock=lambda: now[0]) as db,
        ):
            for session in map(text.session, range(1000)):
                now[0] = session[-1]["at"]
                db.observe_many(session)
            since = now[0] - timedelta(days=7)
            taken = [milliseconds(db.what_did_i_learn, since) for _ in range(20)]
            return {"ms": float(np.median(taken)), "events": len(db.what_did_i_learn(since))}
