"""The code graphs: one database for each namespace and repository, rebuilt and never mended.

It is apart from meta.sqlite so that a query can refresh it without the memory's write lock.

Any erasure in a namespace deletes that namespace's graphs.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import apsw

from agidb._store.connections import explained, failures_explained
from agidb._store.encryption.key_ring import database_uri, require_current
from agidb._store.store import Store
from agidb.errors import StoreError

FOLDER = "code"

_BUSY_TIMEOUT_MS = 120_000
_SCHEMA = """
    CREATE TABLE state (
        version TEXT NOT NULL,
        revision BLOB NOT NULL     -- random, so that a graph that was rebuilt never repeats one
    ) STRICT;
    CREATE TABLE files (
        file INTEGER PRIMARY KEY,
        path TEXT NOT NULL UNIQUE,
        stamp TEXT NOT NULL,
        digest BLOB NOT NULL,
        lines INTEGER NOT NULL,
        symbols INTEGER NOT NULL,
        problem TEXT NOT NULL,
        manifest TEXT
    ) STRICT;
    CREATE TABLE outlines (
        file INTEGER PRIMARY KEY,
        imports TEXT NOT NULL,
        keys TEXT NOT NULL,        -- its rows of `keys`, so that they need no second index
        outline TEXT NOT NULL
    ) STRICT;
    CREATE TABLE keys (key TEXT, file INTEGER, PRIMARY KEY (key, file)) STRICT, WITHOUT ROWID;
"""


class StaleGraphError(StoreError):
    """The file is damaged, or another version wrote it."""


class UnwritableGraphError(StoreError):
    pass


class FileRow(NamedTuple):
    path: str
    stamp: str
    """A stamp of its size and times, or "" if those were too recent to be trusted."""
    digest: bytes
    lines: int = 0
    symbols: int = 0
    problem: str = ""
    manifest: str | None = None


class OutlineRow(NamedTuple):
    """A source file's imports, search keys and outline, each as JSON."""

    imports: str
    keys: str
    outline: str


class Tables:
    def __init__(self, connection: apsw.Connection) -> None:
        self._connection, self._run = connection, connection.execute

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._connection:
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        self._run("BEGIN IMMEDIATE")
        try:
            yield
            self._run("UPDATE state SET revision = randomblob(12); COMMIT")
        finally:
            if self._connection.in_transaction:
                self._run("ROLLBACK")

    def require(self, version: str) -> None:
        if not self._run("SELECT count(*) FROM sqlite_schema").get:
            with self.writing():
                if not self._run("SELECT count(*) FROM sqlite_schema").get:
                    self._run(f"{_SCHEMA} INSERT INTO state VALUES (?, x'')", (version,))
        if self._run("SELECT version FROM state").get != version:
            raise StaleGraphError("another version of agidb made the code graph")

    def revision(self) -> bytes:
        revision: bytes = self._run("SELECT revision FROM state").get
        return revision

    def files(self) -> dict[str, FileRow]:
        rows = self._run("SELECT path, stamp, digest, lines, symbols, problem, manifest FROM files")
        return {row.path: row for row in map(FileRow._make, rows)}

    def outline(self, path: str) -> str:
        sql = "SELECT outline FROM files JOIN outlines USING (file) WHERE path = ?"
        outline: str = self._run(sql, (path,)).get
        return outline

    def imports(self) -> Iterator[tuple[str, str]]:
        sql = "SELECT path, imports FROM files JOIN outlines USING (file) ORDER BY path"
        return ((str(path), str(imports)) for path, imports in self._run(sql).fetchall())

    def paths_with(self, key: str) -> list[str]:
        sql = "SELECT path FROM keys JOIN files USING (file) WHERE key = ? ORDER BY path"
        return [str(path) for (path,) in self._run(sql, (key,))]

    def keys_from(self, prefix: str) -> list[str]:
        sql = "SELECT DISTINCT key FROM keys WHERE key > ?1 AND key < ?1 || char(1114111)"
        return [str(key) for (key,) in self._run(sql, (prefix,))]

    def put(self, row: FileRow, outline: OutlineRow | None) -> None:
        self.remove([row.path])
        self._run("INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
        if outline:
            file = self._connection.last_insert_rowid()
            self._run("INSERT INTO outlines VALUES (?, ?, ?, ?)", (file, *outline))
            self._run("INSERT INTO keys SELECT value, ? FROM json_each(?)", (file, outline.keys))

    def restamp(self, row: FileRow) -> None:
        self._run("UPDATE files SET stamp = ?2 WHERE path = ?1 AND digest = ?3", row[:3])

    def remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            if file := self._run("DELETE FROM files WHERE path = ? RETURNING file", (path,)).get:
                keys = self._run("DELETE FROM outlines WHERE file = ? RETURNING keys", (file,)).get
                self._run(
                    "DELETE FROM keys WHERE file = ? AND key IN (SELECT value FROM json_each(?))",
                    (file, keys),
                )


class GraphFile:
    """A code graph's database, opened for each use so that no fork or erasure finds it open."""

    def __init__(self, store: Store, namespace: str, root: Path) -> None:
        self._path = _folder_of(store, namespace) / f"{_digest(store, os.fspath(root))}.sqlite"
        self._store = store
        self._uri = database_uri(self._path, store.keys, "code graph")
        self._memory: apsw.Connection | None = None

    @property
    def is_saved(self) -> bool:
        return self._memory is None

    @contextmanager
    def opened(self, version: str) -> Iterator[Tables]:
        try:
            if self._memory:
                yield _tables(self._memory, version)
            else:
                with closing(self._connect()) as connection:
                    yield _tables(connection, version)
        except (
            apsw.CorruptError,
            apsw.NotADBError,
            apsw.SQLError,
            apsw.ConstraintError,
            json.JSONDecodeError,
            UnicodeDecodeError,
        ) as error:
            raise StaleGraphError(f"the code graph {self._path} is damaged; delete it") from error
        except (apsw.ReadOnlyError, apsw.CantOpenError, apsw.FullError) as error:
            raise UnwritableGraphError(str(explained(error, self._path.parent))) from error
        except apsw.Error as error:
            raise explained(error, self._path.parent) from error

    def discard(self) -> None:
        try:
            for path in (self._path, Path(f"{self._path}-journal")):
                path.unlink(missing_ok=True)
            is_writable = self.is_saved
        except OSError:
            is_writable = False
        if not is_writable:
            self._memory = apsw.Connection(":memory:")

    def move_to_memory(self) -> None:
        """Switch to a database in memory, with what the file holds if it can be read."""
        self._memory = apsw.Connection(":memory:")
        with (
            suppress(apsw.Error),
            closing(
                apsw.Connection(self._uri, apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READONLY)
            ) as saved,
        ):
            if saved.execute("PRAGMA quick_check(1)").get == "ok":
                self._memory.deserialize("main", saved.serialize("main"))

    def _connect(self) -> apsw.Connection:
        try:
            if is_new := not self._path.exists():
                require_current(self._store.path, self._store.keys)
                for folder in (self._path.parent.parent, self._path.parent):
                    folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise UnwritableGraphError(str(explained(error, self._path.parent))) from error
        flags = apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
        connection = apsw.Connection(self._uri, flags)
        if is_new:
            with suppress(OSError):  # on a file system without modes
                self._path.chmod(0o600)
        connection.set_busy_timeout(_BUSY_TIMEOUT_MS)
        return connection


def delete_graphs(store: Store, namespace: str) -> None:
    """Remove every code graph of a namespace."""
    with failures_explained(store.path), suppress(FileNotFoundError):
        shutil.rmtree(_folder_of(store, namespace))


def _tables(connection: apsw.Connection, version: str) -> Tables:
    connection.execute("PRAGMA trusted_schema = OFF; PRAGMA synchronous = NORMAL")
    connection.execute("PRAGMA temp_store = MEMORY")
    connection.execute("PRAGMA secure_delete = ON; PRAGMA cache_size = -16384").fetchall()
    tables = Tables(connection)
    tables.require(version)
    return tables


def _folder_of(store: Store, namespace: str) -> Path:
    return store.path / FOLDER / _digest(store, namespace)


def _digest(store: Store, name: str) -> str:
    """Hash a name, with a key if the store has one, so that a guess cannot be confirmed."""
    key = store.keys.subkey("code graph names") if store.keys else b""
    data = name.encode(errors="surrogateescape")
    return hashlib.blake2b(data, digest_size=12, key=key).hexdigest()
