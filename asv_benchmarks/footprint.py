"""Starting cold, and what a million episodes cost in memory and on disk. Linux only."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

import agidb

from . import stores, text
from .timing import Figures, Suite, milliseconds
from .writes import scratch_store

_SIZE = 1_000_000
RECALL = """
import sys, agidb
with agidb.open(sys.argv[1]) as db:
    for cue in sys.argv[2:]:
        db.recall(cue)
    print(open("/proc/self/status").read().split("RssAnon:")[1].split()[0])
"""
_WRITE = """
import sys, agidb
from asv_benchmarks import text
with agidb.open(sys.argv[1], encoder="lexical") as db:
    for first in range(0, 100_000, 20_000):
        db.observe_many(text.episodes(20_000, first))
        print(open("/proc/self/status").read().split("RssAnon:")[1].split()[0])
"""


def python(*arguments: object, **variables: str) -> str:
    command = [sys.executable, *map(str, arguments)]
    root = Path(__file__).parents[1]
    # An installed package comes with its bytecode. Without any, every start compiles the source.
    settings = {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(stores.CACHE / "bytecode"),
        **variables,
    }
    return subprocess.run(
        command, check=True, capture_output=True, text=True, cwd=root, env=os.environ | settings
    ).stdout


def _evict(store: Path) -> None:
    for file in filter(Path.is_file, store.rglob("*")):
        with file.open("rb") as opened:
            os.fsync(opened.fileno())
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


class Footprint(Suite):
    params = (
        ("lexical", "minilm"),
        (
            "start to first recall s",
            "the same, cold page cache s",
            "--help s",
            "private MB",
            "disk bytes an episode, beyond text",
            "private MB, 40,000 written",
            "private MB, 100,000 written",
        ),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        path, cues = stores.store(case, _SIZE), text.cues(_SIZE, 200)
        private = int(python("-c", RECALL, path, *cues))
        _evict(path)
        cold = milliseconds(python, "-c", RECALL, path, cues[0])
        python("-c", RECALL, path, *cues)  # to fill the page cache again
        starts = [milliseconds(python, "-c", RECALL, path, cue) for cue in cues[:9]]
        helps = [milliseconds(python, "-m", "agidb", "--help") for _ in range(9)]
        with agidb.open(path, readonly=True) as db:
            disk = db.stats().bytes / _SIZE - np.mean([len(e["text"]) for e in text.episodes(2000)])
        figures = [
            np.median(starts) / 1000,
            cold / 1000,
            np.median(helps) / 1000,
            private / 1024,
            disk,
        ]
        if case == "lexical":
            with scratch_store() as scratch:
                figures += [
                    int(size) / 1024 for size in python("-c", _WRITE, scratch).split()[1::3]
                ]
        return dict(zip(self.params[1], figures, strict=False))
