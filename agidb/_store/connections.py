"""SQLite connections: their settings, their pool, and their failures as agidb's errors."""

import errno
import os
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import apsw

from agidb._store import migrations
from agidb._store.folder import DATABASE
from agidb.errors import DamagedStoreError, Error, ReadOnlyError, StoreError

_PATIENCE_S = 120
_RETRY_S = 0.002  # SQLite's own back-off grows to 100 ms, which starves a waiting writer
_MOST_IDLE = 8
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

# Set on each connection: apsw.bestpractice would change the host application's as well.
_SETTINGS = """
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;
    PRAGMA secure_delete = ON;
    PRAGMA foreign_keys = ON;
    PRAGMA trusted_schema = OFF;
    PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -16384;
    PRAGMA journal_size_limit = 8388608;
"""


class Pool:
    """Lends each operation a connection of its own, so that threads read in parallel."""

    def __init__(self, folder: Path, readonly: bool) -> None:
        if folder in _unsafe_after_fork:
            raise StoreError(
                f"{folder} was in use when this process was forked, so SQLite's locks are unsafe "
                'here; start the process with the "spawn" method'
            )
        self.folder = folder
        self._readonly = readonly
        self._process = os.getpid()
        self._idle: list[apsw.Connection] = []
        self._lent: set[apsw.Connection] = set()
        self._emulating: set[apsw.Connection] = set()
        self._lock = threading.Lock()
        self._closed = False
        # On read-only media SQLite cannot create the WAL's index, and must be told so.
        self._unwritable = readonly and not os.access(folder, os.W_OK)
        _pools.add(self)

    def require_usable(self) -> None:
        if self._process != os.getpid():
            raise StoreError("this engine was opened before a fork; open another in this process")
        if self._closed:
            raise StoreError(f"the store at {self.folder} is closed; open it again")

    def borrow(self) -> apsw.Connection:
        self.require_usable()
        with self._lock:
            connection = self._idle.pop() if self._idle else self._connect()
            self._lent.add(connection)
        return connection

    def give_back(self, connection: apsw.Connection) -> None:
        """Rolls back what is unfinished."""
        if connection.in_transaction:
            with suppress(apsw.Error):  # then closing it does
                connection.execute("ROLLBACK")
        # A cursor that was abandoned half-way would show its old snapshot to the next borrower.
        busy = connection.in_transaction or connection.txn_state() != apsw.SQLITE_TXN_NONE
        with self._lock:
            self._lent.discard(connection)
            # A connection that assumes an unchanging file must not outlive one operation.
            reusable = not (
                self._closed or self._unwritable or busy or self._is_overtaken(connection)
            )
            if reusable and len(self._idle) < _MOST_IDLE:
                self._idle.append(connection)
            else:
                self._emulating.discard(connection)
                _close(connection)

    def close(self) -> None:
        self._closed = True
        self.close_idle()

    def close_idle(self) -> None:
        with self._lock:
            while self._idle:
                _close(self._idle.pop())

    def _is_overtaken(self, connection: apsw.Connection) -> bool:
        """Whether a writer has migrated the store, whose new tables this one's stand-ins hide."""
        return (
            connection in self._emulating
            and connection.pragma("user_version") != migrations.EMULATED
        )

    def _connect(self) -> apsw.Connection:
        file = self.folder / DATABASE
        unchanging = self._unwritable and not Path(f"{file}-wal").exists()
        connection = apsw.Connection(
            file.as_uri() + ("?immutable=1" if unchanging else ""),
            flags=apsw.SQLITE_OPEN_URI
            | (apsw.SQLITE_OPEN_READONLY if self._unwritable else apsw.SQLITE_OPEN_READWRITE),
        )
        connection.set_busy_handler(busy_handler)
        # Or a statement is compiled anew on each run if its plan might depend on a bound value.
        connection.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        connection.execute(_SETTINGS).fetchall()
        if self._readonly and migrations.emulate_current(connection):
            self._emulating.add(connection)
        # Rather than a read-only handle, which could not remove the WAL when it is the last.
        connection.execute(f"PRAGMA query_only = {int(self._readonly)}")
        return connection


def _close(connection: apsw.Connection) -> None:
    """The last to close empties the WAL. If that fails, the commits are still safe in it."""
    with suppress(apsw.IOError, apsw.FullError):
        connection.close(force=True)


def use_wal(connection: apsw.Connection) -> None:
    """SQLite does not call the busy handler when two processes race to switch."""
    attempts = 0
    while True:
        try:
            # Only a database without a page can choose this, which lets it shrink in steps.
            if not connection.execute("PRAGMA page_count").get:
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
            elif _is_empty_and_fixed(connection):
                connection.execute("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
            mode = connection.execute("PRAGMA journal_mode = WAL").get
            break
        except apsw.BusyError:
            attempts += 1
            if not busy_handler(attempts):
                raise
    if mode != "wal":  # SQLite raises nothing, and answers with the mode that it kept
        raise StoreError(
            f"SQLite cannot keep a write-ahead log for {connection.filename}; "
            "keep the store on a local disk"
        )


def _is_empty_and_fixed(connection: apsw.Connection) -> bool:
    """As a host's `apsw.connection_hooks` leave a new database, by switching it to WAL first."""
    return bool(connection.pragma("page_count") == 1 and not connection.pragma("auto_vacuum"))


def busy_handler(attempts: int) -> bool:
    """Sleeps, and says whether to try again."""
    time.sleep(_RETRY_S)
    return attempts * _RETRY_S < _PATIENCE_S


@contextmanager
def failures_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (apsw.Error, OSError) as error:
        raise explained(error, folder) from error


def explained(error: apsw.Error | OSError, folder: Path) -> Error:
    code = getattr(error, "errno", None)
    no_wal_index = getattr(error, "extendedresult", None) == apsw.SQLITE_IOERR_SHMSIZE
    if isinstance(error, apsw.FullError) or code in _NO_ROOM or no_wal_index:
        return StoreError(f"there is no room to write to {folder}; free some space and try again")
    if isinstance(error, apsw.ReadOnlyError | PermissionError) or code == errno.EROFS:
        return ReadOnlyError(
            f"{folder} cannot be written; fix its permissions, or open it with readonly=True"
        )
    if isinstance(error, apsw.BusyError):
        return StoreError(
            f"another process has kept {folder} locked for {_PATIENCE_S} s; stop it and try again"
        )
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return DamagedStoreError(
            f"{folder / DATABASE} is damaged ({error}); restore the store from a backup"
        )
    return StoreError(f"cannot use {folder} ({error}); check the path, its disk and permissions")


# SQLite remembers, for each file, the locks that its process holds. A forked child inherits that
# memory without the locks, and would trust it even for new connections. So none are left open.
_pools: weakref.WeakSet[Pool] = weakref.WeakSet()
_unsafe_after_fork: set[Path] = set()


def _before_fork() -> None:
    for pool in list(_pools):
        pool.close_idle()


def _in_forked_child() -> None:
    for pool in list(_pools):
        pool._lock = threading.Lock()
        if pool._lent or pool._idle:
            _unsafe_after_fork.add(pool.folder)
            pool._lent.update(pool._idle)  # closing them here could remove the parent's WAL
            pool._idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_forked_child)
