"""Stores of the benchmark text, built once and kept in AGIDB_BENCH_CACHE (default .asv/stores)."""

import functools
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from unittest import mock

import numpy as np

import agidb
from agidb._floors.semantic.updates.detector import UpdateDetector

from . import chats, text

CACHE = Path(os.environ.get("AGIDB_BENCH_CACHE") or Path(__file__).parents[1] / ".asv/stores")
LARGEST_ENCODED_IN_FULL = 5000


def built(name: str, fill: Callable[[Path], object]) -> Path:
    path = CACHE / name
    if not path.exists():
        partial = CACHE / f"{name}.partial"
        shutil.rmtree(partial, ignore_errors=True)
        fill(partial)
        partial.rename(path)
    return path


def store(encoder: str, size: int) -> Path:
    """A large MiniLM store is built from cached word vectors, and without the judge's model.

    Its cues still run the real encoder.
    """

    def fill(path: Path) -> None:
        chosen = agidb.models.encoder(encoder)
        with ExitStack() as stack:
            if encoder != "lexical" and size > LARGEST_ENCODED_IN_FULL:
                stack.enter_context(mock.patch.object(chosen, "encode", _by_word(chosen.encode)))
                stack.enter_context(without_judge())
            with agidb.open(path, encoder=chosen, timezone="UTC") as db:
                db.observe_many(text.episodes(size))

    return built(f"{encoder}-{size}", fill)


def with_chats(encoder: str, size: int) -> Path:
    """Return a store of the public chats after `size` generated episodes.

    The smallest size holds only chats, cut to that many turns.
    """

    def fill(path: Path) -> None:
        turns = chats.episodes()
        if size > LARGEST_ENCODED_IN_FULL:
            shutil.copytree(store(encoder, size), path)
        with agidb.open(path, encoder=encoder, timezone="UTC") as db:
            db.observe_many(turns[:size])

    return built(f"{encoder}-{size}-chats", fill)


def without_judge() -> AbstractContextManager[object]:
    return mock.patch.object(UpdateDetector, "_model", return_value=None)


def _by_word(encode: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    vector = functools.cache(lambda word: encode([word])[0])

    def cached(words: Sequence[str]) -> np.ndarray:
        return np.array([vector(word.lower()) for word in words])

    return cached
