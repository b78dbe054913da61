"""SQLite connections: their settings, their pool, and their failures as agidb's errors."""

import errno
import itertools
import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import apsw

from agidb._store import migrations
from agidb._store.encryption.key_ring import KeyRing, database_uri, require_current
from agidb._store.folder import DATABASE
from agidb._store.locks import BUSY_TIMEOUT_S, Locks, busy_handler
from agidb.errors import DamagedStoreError, Error, ReadOnlyError, StoreError

_CLOSING_S = 5  # how long to wait for a connection that is opening or closing
_MAX_IDLE = 8
_MAX_STATEMENTS = 400  # one with a list of values is compiled for each length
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


class ConnectionPool:
    """Lends each operation a connection of its own, so that threads read in parallel."""

    def __init__(self, folder: Path, readonly: bool) -> None:
        if folder in _unsafe_after_fork:
            raise StoreError(
                f"{folder} was in use when this process was forked, so SQLite's locks are unsafe "
                'here; start the process with the "spawn" method'
            )
        self.folder = folder
        self.keys: KeyRing | None = None
        self._readonly = readonly
        self._process = os.getpid()
        self._idle: list[_Connection] = []
        self._lent: set[_Connection] = set()
        self._lock = threading.Lock()
        self._closed = False
        _pools.add(self)
        weakref.finalize(self, _close_all, self._idle)

    def require_usable(self) -> None:
        if self._process != os.getpid():
            raise StoreError("this engine was opened before a fork; open another in this process")
        if self._closed:
            raise StoreError(f"the store at {self.folder} is closed; open it again")

    @contextmanager
    def lend(
        self, *, writing: bool = False, timeout_s: float | None = None
    ) -> Iterator[apsw.Connection]:
        """Yield a connection, and roll back whatever is left unfinished on it.

        Raises `apsw.BusyError` if a lock is not had in time.
        """
        self.require_usable()
        with self._lock:
            idle = self._idle
            lent = idle.pop() if idle else _Connection(self.folder, self._readonly, self.keys)
            self._lent.add(lent)
            _all_lent.add(lent)
        try:
            lent.locks.begin(partial(busy_handler, timeout_s=timeout_s), writing=writing)
            if timeout_s is not None:
                lent.sqlite.set_busy_timeout(round(1000 * timeout_s))
            yield lent.sqlite
        finally:
            if timeout_s is not None:
                lent.sqlite.set_busy_handler(busy_handler)
            self._give_back(lent)

    def close(self) -> None:
        self._closed = True
        self.close_idle()

    def close_idle(self) -> None:
        with self._lock:
            _close_all(self._idle)

    def _give_back(self, connection: "_Connection") -> None:
        is_reusable = False
        try:
            is_reusable = connection.reset()
        finally:
            with self._lock:
                self._lent.discard(connection)
                _all_lent.discard(connection)
                if is_reusable and not self._closed and len(self._idle) < _MAX_IDLE:
                    self._idle.append(connection)
                else:
                    connection.close()


class _Connection:
    """SQLite's connection, with the locks that guard it."""

    def __init__(self, folder: Path, readonly: bool, keys: KeyRing | None) -> None:
        self._file, self._readonly, self._keys = folder / DATABASE, readonly, keys
        used = (folder, self._file, *(Path(f"{self._file}-{end}") for end in ("wal", "shm")))
        self._writable = not any(map(_is_unwritable, used))
        if not (readonly or self._writable):
            raise apsw.ReadOnlyError(f"{folder} cannot be written")
        self.locks = Locks(folder, self._writable)
        self._sqlite: apsw.Connection | None = None
        try:
            self.locks.enter_gate(busy_handler, shared=readonly)
            require_current(folder, keys)
            if self._open_shared():
                self.locks.leave_gate()
            else:
                self._open_alone()
        except BaseException:
            self.close()
            raise

    @property
    def sqlite(self) -> apsw.Connection:
        assert self._sqlite is not None
        return self._sqlite

    def reset(self) -> bool:
        """End an operation, and return whether the connection can serve another."""
        sqlite = self.sqlite
        if sqlite.in_transaction:
            with suppress(apsw.Error):  # then closing it does
                sqlite.execute("ROLLBACK")
        # A cursor that was abandoned half-way would show its old snapshot to the next borrower.
        if sqlite.in_transaction or sqlite.txn_state() != apsw.SQLITE_TXN_NONE:
            return False
        # Stand-ins for the tables of the current format would hide those that a writer has added.
        overtaken = self._emulates and sqlite.pragma("user_version") != migrations.EMULATED
        self.locks.end()
        return self.locks.are_held and self._writable and not overtaken

    def close(self) -> None:
        self.locks.release(self._close_sqlite, partial(busy_handler, timeout_s=_CLOSING_S))

    def _open_shared(self) -> bool:
        """Open normally. False if the store is closed and a reader cannot create the WAL index."""
        if not self._writable and self.locks.others_have_index() is False:
            return False
        flags = apsw.SQLITE_OPEN_READWRITE if self._writable else apsw.SQLITE_OPEN_READONLY
        for attempts in itertools.count(1):
            try:
                self._open(flags)
                break
            except (apsw.IOError, apsw.FullError, apsw.CantOpenError) as error:
                self._close_sqlite(may_tidy=False)
                no_name = isinstance(error, apsw.CantOpenError)  # as a disk without inodes says
                if not (self._readonly and (no_name or _lacks_room(error))):
                    raise
                if not self.locks.others_have_index():
                    return False
                if not busy_handler(attempts, _CLOSING_S):  # another reader may be failing too
                    raise
        if self.sqlite.pragma("journal_mode") == "wal":  # as every store is, once it is created
            self.locks.hold(busy_handler)
        return True

    def _open_alone(self) -> None:
        """Open without writing, with the WAL's index in memory. The gate keeps writers out."""
        if Path(f"{self._file}-wal").exists():
            lockless = "win32-none" if sys.platform == "win32" else "unix-none"
            self._open(apsw.SQLITE_OPEN_READONLY, "EXCLUSIVE", vfs=lockless)
        else:
            self._open(apsw.SQLITE_OPEN_READONLY, immutable="1")

    def _open(self, flags: int, locking: str = "NORMAL", **query: str) -> None:
        uri = database_uri(self._file, self._keys, **query)
        self._sqlite = sqlite = apsw.Connection(
            uri, flags=apsw.SQLITE_OPEN_URI | flags, statementcachesize=_MAX_STATEMENTS
        )
        sqlite.set_busy_handler(busy_handler)
        # Or a statement is compiled anew on each run if its plan might depend on a bound value.
        sqlite.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
        sqlite.execute(f"PRAGMA locking_mode = {locking}; {_SETTINGS}").fetchall()
        self._emulates = self._readonly and migrations.emulate_current(sqlite)
        # Rather than a read-only handle, which could not remove the WAL when it is the last.
        sqlite.execute(f"PRAGMA query_only = {int(self._readonly)}")

    def _close_sqlite(self, may_tidy: bool) -> None:
        """Close it. The last to close empties the WAL, or leaves the commits safe in it."""
        sqlite, self._sqlite = self._sqlite, None
        if sqlite is not None:
            sqlite.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, int(not may_tidy))
            with suppress(apsw.IOError, apsw.FullError):
                sqlite.close(force=True)


def _close_all(connections: list[_Connection]) -> None:
    while connections:
        connections.pop().close()


def _is_unwritable(path: Path) -> bool:
    allowed = partial(
        os.access, path, os.W_OK, effective_ids=os.access in os.supports_effective_ids
    )
    return not allowed() and path.exists() and not allowed()  # it may have been created meanwhile


def _lacks_room(error: apsw.Error | OSError) -> bool:
    no_wal_index = getattr(error, "extendedresult", None) == apsw.SQLITE_IOERR_SHMSIZE
    code = getattr(error, "errno", None)
    return isinstance(error, apsw.FullError) or code in _NO_ROOM or no_wal_index


def use_wal(connection: apsw.Connection) -> None:
    """Switch to WAL, with retries: SQLite calls no busy handler when two processes race to."""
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
    """Whether a host's `apsw.connection_hooks` made a new database WAL before us."""
    return bool(connection.pragma("page_count") == 1 and not connection.pragma("auto_vacuum"))


@contextmanager
def failures_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (apsw.Error, OSError) as error:
        raise explained(error, folder) from error


def explained(error: apsw.Error | OSError, folder: Path) -> Error:
    """Turn a failure of SQLite or the system into an error that names its remedy."""
    code = getattr(error, "errno", None)
    if _lacks_room(error):
        return StoreError(f"there is no room to write to {folder}; free some space and try again")
    if isinstance(error, apsw.ReadOnlyError | PermissionError) or code == errno.EROFS:
        return ReadOnlyError(
            f"{folder} cannot be written; fix its permissions, or open it with readonly=True"
        )
    if isinstance(error, apsw.BusyError):
        return StoreError(
            f"another process has kept {folder} locked for {BUSY_TIMEOUT_S} s; "
            "stop it and try again"
        )
    if isinstance(error, apsw.CorruptError | apsw.NotADBError):
        return DamagedStoreError(
            f"{folder / DATABASE} is damaged ({error}); restore the store from a backup"
        )
    return StoreError(f"cannot use {folder} ({error}); check the path, its disk and permissions")


# SQLite remembers, for each file, the locks that its process holds. A forked child inherits that
# memory without the locks, and would trust it even for new connections. So none are left open.
_pools: weakref.WeakSet[ConnectionPool] = weakref.WeakSet()
_unsafe_after_fork: set[Path] = set()
_all_lent: set[_Connection] = set()


def connections_in_use() -> int:
    """Return how many connections, to any store, the threads of this process are using."""
    return len(_all_lent)


def _before_fork() -> None:
    for pool in list(_pools):
        pool.close_idle()


def _in_forked_child() -> None:
    _all_lent.clear()
    for pool in list(_pools):
        pool._lock = threading.Lock()
        if pool._lent or pool._idle:
            _unsafe_after_fork.add(pool.folder)
            pool._lent.update(pool._idle)  # closing them here could remove the parent's WAL
            pool._idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_forked_child)
