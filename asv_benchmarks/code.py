"""The code graph: indexing, a refresh that finds no change, and callers beyond that refresh."""

import shutil
import sysconfig
import tempfile
import time
from pathlib import Path
from random import Random
from typing import Any, ClassVar

import numpy as np

import agidb

from .timing import Figures, Suite, in_turn, milliseconds

_QUESTIONS = 100
_SETTLING_S = 2.1  # files younger than this are hashed on every refresh


def fill(root: Path, files: int) -> None:
    """With real code: copies of the standard library's packages, as many as it takes."""
    library = Path(sysconfig.get_path("stdlib"))
    packages = ("asyncio", "concurrent", "email", "http", "json", "logging", "tomllib", "xml")
    sources = sorted(file for name in packages for file in (library / name).rglob("*.py"))
    for count in range(files):
        copy, at = divmod(count, len(sources))
        target = root / f"copy{copy}" / sources[at].relative_to(library)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sources[at], target)
    (root / ".gitignore").write_text("".join(f"*.ignored{n}\n/built{n}/\n" for n in range(50)))


class CodeGraph(Suite):
    params: ClassVar[list[list[Any]]] = [
        [250, 5000],
        ["lines_per_s", "refresh_ms", "callers_beyond_refresh_ms", "callers_beyond_refresh_p95_ms"],
    ]

    def setup_cache(self) -> dict[Any, Figures]:
        return self.measure_all()

    def measure(self, case: int) -> Figures:
        """Each function is asked about once, so no answer comes from a cache."""
        with tempfile.TemporaryDirectory() as folder:
            root, store = Path(folder, "repository"), Path(folder, "memory.agidb")
            fill(root, case)
            time.sleep(_SETTLING_S)
            with agidb.open(store, encoder="lexical") as db:
                indexing_ms = milliseconds(db.code.index, root)
                lines = db.code.index(root).lines
                files = db.code.structure("copy0", root=root).files
            symbols = [one for file in files for one in file.symbols]
            functions = [one for one in symbols if one.kind in ("function", "method")]
            with agidb.open(store, readonly=True) as db:
                db.code.index(root)
                rivals = {
                    "refresh": lambda _: db.code.index(root),
                    "callers": lambda one: db.code.callers(f"{one.path}:{one.line}", root=root),
                }
                taken = in_turn(rivals, Random(0).sample(functions, _QUESTIONS))
        refresh = float(np.median(taken["refresh"]))
        return {
            "lines_per_s": 1000 * lines / indexing_ms,
            "refresh_ms": refresh,
            "callers_beyond_refresh_ms": float(np.median(taken["callers"])) - refresh,
            "callers_beyond_refresh_p95_ms": float(np.percentile(taken["callers"], 95)) - refresh,
        }
