"""Durable writes, one at a time and in bulk, beside the model's own time."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import agidb
from agidb._encode.words import words_of

from . import chats, stores, text
from .timing import Figures, Suite, in_turn, milliseconds


@contextmanager
def scratch_store(copy_of: Path | None = None) -> Iterator[Path]:
    """Beside the cached stores, so on the same disk."""
    stores.CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=stores.CACHE) as folder:
        path = Path(folder, "scratch.agidb")
        if copy_of:
            shutil.copytree(copy_of, path)
            os.sync()  # or the first write would wait for the copy
        yield path


def _model_input(item: dict[str, str]) -> list[str]:
    return [word.text for word in words_of(f"{item['speaker']}: {item['text']}")]


class Observe(Suite):
    params = (
        ("minilm 5000", "minilm 1000000", "lexical 1000000"),
        ("observe p50 ms", "observe p95 ms", "model p95 ms"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        encoder, size = case.split()[0], int(case.split()[1])
        model = agidb.models.encoder(encoder)
        with scratch_store(stores.store(encoder, size)) as path, agidb.open(path) as db:
            rivals = {
                "observe": lambda item: db.observe(**item),
                "model": lambda item: model.encode(_model_input(item)),
            }
            taken = in_turn(rivals, text.episodes(600, first=size))
        figures = (
            *np.percentile(taken["observe"][100:], [50, 95]),
            np.percentile(taken["model"][100:], 95),
        )
        return dict(zip(self.params[1], figures, strict=True))


class ObserveMany(Suite):
    params = (
        ("minilm", "lexical", "lexical, no extractor"),
        ("episodes a second", "the model alone, a second"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        encoder, _, no_extractor = case.partition(", ")
        count = 3000 if encoder == "minilm" else 20_000
        model, seconds = agidb.models.encoder(encoder), np.zeros(2)
        with (
            scratch_store() as path,
            agidb.open(path, encoder=model, extractor=None if no_extractor else "builtin") as db,
            ThreadPoolExecutor(os.cpu_count()) as pool,
        ):
            db.observe_many(text.episodes(count // 5, first=2 * count))
            for first in (0, count):
                items = list(text.episodes(count, first))
                seconds[0] += milliseconds(db.observe_many, items) / 1000
                if encoder == "minilm":
                    inputs = list(map(_model_input, items))
                    seconds[1] += milliseconds(lambda: list(pool.map(model.encode, inputs))) / 1000  # noqa: B023
        return {name: 2 * count / s for name, s in zip(self.params[1], seconds, strict=True) if s}


class ObserveChats(Suite):
    """Real turns, which are longer than the generated ones and give the extractor more to do."""

    params = (("lexical", "lexical, no extractor"), ("episodes a second",))

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        items, extractor = chats.episodes(), "builtin" if case == "lexical" else None
        with (
            scratch_store() as path,
            agidb.open(path, encoder="lexical", extractor=extractor) as db,
        ):
            return {"episodes a second": 1000 * len(items) / milliseconds(db.observe_many, items)}
