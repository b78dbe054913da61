"""Bringing a repository's graph up to date with its files.

A file is parsed again when its content hash changes. It is hashed again unless its size, times and
inode are unchanged, and were over two seconds old when they were noted.
"""

import functools
import hashlib
import os
import threading
import time
from collections.abc import Callable
from contextlib import closing
from importlib import resources
from pathlib import Path
from typing import TypeVar

from agidb._base.arguments import Progress
from agidb._code import file_walker
from agidb._code.file_rows import SYNTAX_ERROR, Examined, Task
from agidb._code.graph import Graph
from agidb._code.languages import LANGUAGES, language_of, reader_of_manifest
from agidb._code.workers import examined_all
from agidb._store.code_graphs import (
    FileRow,
    GraphFile,
    StaleGraphError,
    Tables,
    UnwritableGraphError,
)
from agidb._store.store import Store
from agidb.types.code import IndexReport, Skipped

T = TypeVar("T")

FORMAT = 3
"""Raised when the tables or the outlines change in a way that the query files do not show."""

_SETTLED_NS = 2_000_000_000  # FAT's clock is the coarsest
_BATCH = 500


class Repository:
    """Lends its graph to one thread at a time, always fresh."""

    def __init__(self, store: Store, namespace: str, root: Path) -> None:
        self.root, self._file = root, GraphFile(store, namespace, root)
        self._graph = Graph(root)
        self._lock = threading.Lock()

    def ask(self, question: Callable[[Graph], T]) -> T:
        return self._fresh(lambda graph, *_: question(graph), None)

    def index(self, progress: Progress | None, rebuild: bool) -> IndexReport:
        if rebuild:
            with self._lock:
                self._file.discard()
        return self._fresh(self._report, progress)

    def _fresh(self, answer: Callable[[Graph, "_Refresh"], T], progress: Progress | None) -> T:
        with self._lock:
            for _ in range(2):
                try:
                    return self._attempt(answer, progress)
                except StaleGraphError:
                    self._file.discard()
                except UnwritableGraphError:
                    self._file.move_to_memory()
                self._graph = Graph(self.root)
            return self._attempt(answer, progress)

    def _attempt(self, answer: Callable[[Graph, "_Refresh"], T], progress: Progress | None) -> T:
        with self._file.opened(_version()) as tables:
            with tables.reading():
                self._graph.follow(tables)
            refresh = _Refresh(self.root, tables, self._graph.rows, progress)
            with tables.reading():
                self._graph.follow(tables)
                return answer(self._graph, refresh)

    def _report(self, graph: Graph, refresh: "_Refresh") -> IndexReport:
        rows = sorted(graph.rows.values())
        left_out = [Skipped(row.path, row.problem) for row in rows if row.path not in graph.indexed]
        skipped = refresh.skipped + [one for one in left_out if one.reason]
        return IndexReport(
            root=self.root,
            files=len(graph.indexed),
            lines=sum(row.lines for row in rows),
            symbols=sum(row.symbols for row in rows),
            parsed=refresh.parsed,
            removed=refresh.removed,
            skipped=tuple(sorted(skipped, key=lambda one: one.path)),
            syntax_errors=tuple(row.path for row in rows if row.problem == SYNTAX_ERROR),
            saved=self._file.is_saved,
        )


class _Refresh:
    """One refresh. It parses outside the lock, and commits in batches that outlast a crash."""

    def __init__(
        self, root: Path, tables: Tables, known: dict[str, FileRow], progress: Progress | None
    ) -> None:
        settled = time.time_ns() - _SETTLED_NS  # files follow the machine's clock, not the store's
        listing = file_walker.listing(root, _is_wanted)
        self.skipped, self.parsed = listing.skipped, 0
        stamps = {path: _stamp(status, settled) for path, status in listing.files.items()}
        suspects = sorted(
            path
            for path, stamp in stamps.items()
            if not stamp or path not in known or known[path].stamp != stamp
        )
        gone = known.keys() - stamps.keys()
        self.removed = sum(known[path].lines > 0 for path in gone)
        if gone:
            with tables.writing():
                tables.remove(gone)
        tasks = [Task(path, stamps[path], known.get(path)) for path in suspects]
        new_bytes = sum(listing.files[path].st_size for path in suspects if path not in known)
        changes: list[Examined] = []
        with closing(examined_all(root, tasks, new_bytes)) as results:
            for done, (row, outline) in enumerate(results, 1):
                changes += [(row, outline)] * (row != known.get(row.path))
                self.parsed += outline is not None
                if progress:
                    progress(done, len(tasks))
                if done % _BATCH == 0 or done == len(tasks):
                    _save(tables, changes, known)
                    changes = []


def _save(tables: Tables, changes: list[Examined], known: dict[str, FileRow]) -> None:
    if changes:
        with tables.writing():
            for row, outline in changes:
                if row.digest and row.path in known and known[row.path].digest == row.digest:
                    tables.restamp(row)
                else:
                    tables.put(row, outline)


def _stamp(status: os.stat_result, settled: int) -> str:
    """Stamp a file, unless it was just written and so could change again yet keep its times."""
    if status.st_mtime_ns > settled or status.st_ctime_ns > settled:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


@functools.lru_cache(maxsize=1 << 16)
def _is_wanted(name: str) -> bool:
    return bool(language_of(name) or reader_of_manifest(name))


@functools.cache
def _version() -> str:
    """Hash all that decides what an outline holds, so that no change to it needs a migration."""
    digest = hashlib.blake2b(digest_size=12)
    package = resources.files("agidb._code")
    queries = sorted({f"{name}.scm" for language in LANGUAGES for name in language.queries})
    for name in queries:
        digest.update((package / "languages" / name).read_bytes())
    return f"{FORMAT} {digest.hexdigest()}"
