"""Shapes of store and cue that could make work grow faster than the job. All are lexical."""

import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.synchronize import Event
from pathlib import Path

import numpy as np

import agidb

from . import stores, text
from .recall import latencies
from .timing import Figures, Suite, milliseconds
from .writes import scratch_store

_SIZE, _SMALL = 100_000, 20_000
_OPTIONS = {
    "plain": {},
    "a 1% filter": {"source": "source-7"},
    "as_of, a tenth in": {"as_of": text.START + text.STEP * _SIZE / 10},
}


def _prose(characters: int) -> str:
    return " ".join(item["text"] for item in text.episodes(_SMALL))[:characters]


def _fill_namespaces(path: Path) -> None:
    with agidb.open(path, encoder="lexical"):  # held open, so that closing the others is cheap
        for number in range(10_000):
            with agidb.open(path, namespace=str(number)) as db:
                db.observe_many(text.session(number)[:5])


def _fill_superseded(path: Path) -> None:
    with agidb.open(path, encoder="lexical") as db:
        ids = db.observe_many(text.episodes(_SMALL // 2))
        for id, item in zip(ids, text.episodes(_SMALL // 2, first=_SMALL // 2), strict=True):
            db.supersede(id, item["text"], at=item["at"])


def _fill_one_session(path: Path) -> None:
    with agidb.open(path, encoder="lexical") as db:
        db.observe_many({**item, "session_id": "one"} for item in text.episodes(_SIZE))


def _write_until(path: Path, started: Event, stop: Event, first: int) -> None:
    with agidb.open(path) as db:
        for item in text.episodes(_SIZE, first):
            db.observe(**item)
            started.set()
            if stop.is_set():
                return


@contextmanager
def _writers(path: Path, count: int) -> Iterator[None]:
    context = multiprocessing.get_context("spawn")
    stop, starts = context.Event(), [context.Event() for _ in range(count)]
    writers = [
        context.Process(target=_write_until, args=(path, started, stop, (at + 1) * _SIZE))
        for at, started in enumerate(starts)
    ]
    for writer, started in zip(writers, starts, strict=True):
        writer.start()
        started.wait(60)
    try:
        yield
    finally:
        stop.set()
        for writer in writers:
            writer.join()


def _percentiles(
    path: Path, cues: list[str], namespace: str = "default", **options: object
) -> Figures:
    with agidb.open(path, namespace=namespace, readonly=True) as db:
        latencies(db, cues[:20], **options)
        started = time.thread_time()
        taken = latencies(db, cues, **options)
        busy = 1000 * (time.thread_time() - started) / len(cues)
    return {"p50 ms": np.median(taken), "p95 ms": np.percentile(taken, 95), "mean CPU ms": busy}


class Awkward(Suite):
    params = (
        (
            *_OPTIONS,
            "one of 10,000 namespaces",
            "half of 20,000 superseded",
            "one session",
            "a 64 KiB cue",
            "beside a 1 MiB episode",
            "while four processes write",
        ),
        ("p50 ms", "p95 ms", "mean CPU ms", "its write ms"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        plain, cues = stores.store("lexical", _SIZE), text.cues(_SIZE, 200)
        match case:
            case "one of 10,000 namespaces":
                return _percentiles(stores.built("namespaces", _fill_namespaces), cues, "7")
            case "half of 20,000 superseded":
                return _percentiles(
                    stores.built("superseded", _fill_superseded), text.cues(_SMALL, 200)
                )
            case "one session":
                return _percentiles(stores.built("one-session", _fill_one_session), cues)
            case "a 64 KiB cue":
                return _percentiles(plain, [_prose(1 << 16)] * 10)
            case "beside a 1 MiB episode":
                with scratch_store(plain) as path:
                    with agidb.open(path) as db:
                        written = milliseconds(db.observe, _prose(1 << 20))
                    return _percentiles(path, text.cues(_SMALL // 2, 200)) | {
                        "its write ms": written
                    }
            case "while four processes write":
                with scratch_store(plain) as path, _writers(path, 4):
                    return _percentiles(path, cues)
        return _percentiles(plain, cues, **_OPTIONS[case])
