"""Exporting and importing: how fast, and whether memory stays flat as stores grow. Linux only."""

import subprocess
import sys
import tempfile
from pathlib import Path

from . import stores
from .timing import Figures, Suite

_SCRIPT = """
import sys, time, agidb
store, verb, file = sys.argv[1:]
peak = 0
def note(done, total):
    global peak
    peak = max(peak, int(open("/proc/self/status").read().split("RssAnon:")[1].split()[0]))
with agidb.open(store, encoder="lexical", timezone="UTC", readonly=verb == "export") as db:
    started = time.perf_counter()
    getattr(db, verb)(file, progress=note)
    print(time.perf_counter() - started, peak / 1024)
"""


def _seconds_and_memory(store: Path, verb: str, file: Path) -> list[float]:
    command = [sys.executable, "-c", _SCRIPT, str(store), verb, str(file)]
    return list(map(float, subprocess.check_output(command, text=True).split()))


class Exchange(Suite):
    params = (
        tuple(f"{kind} {size}" for kind in ("jsonl", "parquet") for size in (10**5, 10**6)),
        ("export s", "export private MB", "import s", "import private MB", "file bytes an episode"),
    )

    def setup_cache(self) -> dict[object, Figures]:
        return self.measure_all()

    def measure(self, case: str) -> Figures:
        extension, size = case.split()
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, f"all.{extension}")
            figures = [
                *_seconds_and_memory(stores.store("lexical", int(size)), "export", file),
                *_seconds_and_memory(Path(scratch, "store"), "import_from", file),
                file.stat().st_size / int(size),
            ]
        return dict(zip(self.params[1], figures, strict=True))
