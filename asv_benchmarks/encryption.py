"""An encrypted store beside a plain one. Linux only.

python -m asv_benchmarks.encryption "lexical 100000"
"""

import shutil
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import agidb

from . import chats, stores, text
from .footprint import RECALL, python
from .timing import Figures, Suite, milliseconds
from .writes import scratch_store

_KEY = bytes(32)
_WARMING, _RECALLS, _WRITES = 50, 800, 250
_KINDS = ("plain", "encrypted")
_FIGURES = (
    "recall p50 ms",
    "recall p95 ms",
    "slowest while warming ms",
    "observe p50 ms",
    "start to first recall s",
    "private MB",
    "disk MB",
)


class Encryption(Suite):
    params = (
        ("lexical 100000", "minilm 100000", "lexical 1000000", "minilm 1000000"),
        tuple(f"{figure}, {kind}" for figure in _FIGURES for kind in _KINDS),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        encoder, size = case.split()[0], int(case.split()[1])
        paths = stores.with_chats(encoder, size), _encrypted(encoder, size)
        first, *cues = chats.questions(1 + _WARMING + _RECALLS)
        with (
            scratch_store(paths[0]) as plain,
            scratch_store(paths[1]) as sealed,
            agidb.open(plain) as one,
            agidb.open(sealed, encryption_key=_KEY) as other,
        ):
            engines = (one, other)
            _side_by_side([db.recall for db in engines], [first])
            recalls = _side_by_side([db.recall for db in engines], cues)
            writes = _side_by_side(
                [lambda item, db=db: db.observe(**item) for db in engines],
                list(text.episodes(_WRITES, size)),
            )
            sizes = [db.stats().bytes / 2**20 for db in engines]
        found = {}
        with tempfile.NamedTemporaryFile("w") as key_file:
            print(_KEY.hex(), file=key_file, flush=True)
            for at, key in enumerate(("", key_file.name)):
                figures = (
                    *np.percentile(recalls[at, _WARMING:], [50, 95]),
                    recalls[at, :_WARMING].max(),
                    np.median(writes[at]),
                    *_in_new_processes(paths[at], key, cues[:200]),
                    sizes[at],
                )
                for name, figure in zip(_FIGURES, figures, strict=True):
                    found[f"{name}, {_KINDS[at]}"] = figure
        return found


def _encrypted(encoder: str, size: int) -> Path:
    def fill(path: Path) -> None:
        shutil.copytree(stores.with_chats(encoder, size), path)
        agidb.encryption.encrypt(path, _KEY)

    return stores.built(f"{encoder}-{size}-chats-encrypted", fill)


def _side_by_side(calls: Sequence[Callable[[Any], object]], inputs: Sequence[Any]) -> np.ndarray:
    """Return each call's milliseconds. They take turns to go first, which warms shared caches."""
    taken = np.empty((2, len(inputs)))
    for number, given in enumerate(inputs):
        for at in (number % 2, 1 - number % 2):
            taken[at, number] = milliseconds(calls[at], given)
    return taken


def _in_new_processes(path: Path, key_file: str, cues: list[str]) -> tuple[float, float]:
    """Return the seconds to a first recall, and the private megabytes after every cue."""
    private = int(python("-c", RECALL, path, *cues, AGIDB_KEY_FILE=key_file)) / 1024
    starts = [
        milliseconds(python, "-c", RECALL, path, cue, AGIDB_KEY_FILE=key_file) for cue in cues[:5]
    ]
    return float(np.median(starts)) / 1000, private


if __name__ == "__main__":
    for case in sys.argv[1:] or ["lexical 100000"]:
        print(f"{case:26}{'plain':>10}{'encrypted':>10}{'ratio':>7}")
        measured = Encryption().measure(case)
        for figure in _FIGURES:
            plain, sealed = (measured[f"{figure}, {kind}"] for kind in _KINDS)
            print(f"{figure:26}{plain:10.2f}{sealed:10.2f}{sealed / plain:7.2f}", flush=True)
