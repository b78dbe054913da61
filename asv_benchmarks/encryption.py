"""An encrypted store beside a plain one. Linux only.

python -m asv_benchmarks.encryption "lexical 100000"
"""

import sys
from pathlib import Path

import numpy as np

import agidb

from . import stores, text
from .footprint import RECALL, python
from .timing import Figures, Suite, in_turn, milliseconds
from .writes import scratch_store

_CALLS = 500
_KINDS = ("plain", "encrypted")
_FIGURES = ("recall p95 ms", "observe p50 ms", "start to first recall s", "private MB", "disk MB")


class Encryption(Suite):
    params = (
        ("lexical 100000", "minilm 100000", "lexical 1000000", "minilm 1000000"),
        tuple(f"{figure}, {kind}" for figure in _FIGURES for kind in _KINDS),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        encoder, size = case.split()[0], int(case.split()[1])
        built, cues = stores.store(encoder, size), text.cues(size, _CALLS)
        with scratch_store(built) as plain, scratch_store(built) as sealed:
            key = agidb.encryption.create_key(sealed.with_name("scratch.key"))
            agidb.encryption.encrypt(sealed, key)
            with agidb.open(plain) as one, agidb.open(sealed, encryption_key=key) as other:
                engines = dict(zip(_KINDS, (one, other), strict=True))
                recalls = in_turn({kind: db.recall for kind, db in engines.items()}, cues)
                writes = in_turn(
                    {kind: lambda item, db=db: db.observe(**item) for kind, db in engines.items()},
                    text.episodes(_CALLS // 2, size),
                )
                sizes = {kind: db.stats().bytes / 2**20 for kind, db in engines.items()}
            found = {}
            for kind, path, file in (("plain", plain, ""), ("encrypted", sealed, key)):
                private, start = _in_new_processes(path, str(file), cues)
                p95, p50 = np.percentile(recalls[kind], 95), np.median(writes[kind])
                figures = zip(_FIGURES, (p95, p50, start, private, sizes[kind]), strict=True)
                found |= {f"{name}, {kind}": figure for name, figure in figures}
        return found


def _in_new_processes(path: Path, key_file: str, cues: list[str]) -> tuple[float, float]:
    """Return the private megabytes after every cue, and the seconds to a first recall."""
    private = int(python("-c", RECALL, path, *cues, AGIDB_KEY_FILE=key_file)) / 1024
    starts = [
        milliseconds(python, "-c", RECALL, path, cue, AGIDB_KEY_FILE=key_file) for cue in cues[:5]
    ]
    return private, float(np.median(starts)) / 1000


if __name__ == "__main__":
    for case in sys.argv[1:] or ["lexical 100000"]:
        print(f"{case:26}{'plain':>10}{'encrypted':>10}{'ratio':>7}")
        measured = Encryption().measure(case)
        for figure in _FIGURES:
            plain, sealed = (measured[f"{figure}, {kind}"] for kind in _KINDS)
            print(f"{figure:26}{plain:10.2f}{sealed:10.2f}{sealed / plain:7.2f}", flush=True)
