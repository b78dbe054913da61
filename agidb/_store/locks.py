"""Second copies of SQLite's locks, which the host program cannot drop by accident.

SQLite takes POSIX locks, and a process loses those whenever it closes any descriptor of the file,
as `shutil.copytree` and the `sqlite3` module do. So each connection repeats them with open file
description (OFD) locks, which last as long as their own descriptor and conflict with POSIX locks.
The offsets are those of SQLite's file formats (sqlite.org/walformat.html).

Windows's locks already belong to a handle, and there nothing here does anything.
"""

import errno
import os
import struct
import sys
import threading
import time
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import apsw

from agidb._store.folder import DATABASE

if sys.platform != "win32":
    import fcntl

Retry = Callable[[int], bool]
"""Given the count of failed attempts, sleeps and says whether to try again."""

_DATABASE_IN_USE = 0x40000002  # while it is shared, nobody can remove the WAL
_READ_LOCKS = 123  # the first of five in the WAL's index, one for each read mark
_INDEX_IN_USE = 128  # while it is shared, nobody resets the index
_WRITING = 1024  # agidb's own: a copy of SQLite's exclusive lock would shut SQLite out
_INDEX_HEADER = struct.Struct("=16xI76xI5I")  # frames, frames checkpointed, and the read marks
_UNUSED_MARK = 0xFFFFFFFF
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)
_HAS_OFD_LOCKS = sys.platform in ("linux", "darwin")

BUSY_TIMEOUT_S = 120
_RETRY_S = 0.002  # SQLite's own back-off grows to 100 ms, which starves a waiting writer


def busy_handler(attempts: int, timeout_s: float | None = None) -> bool:
    """Sleep briefly, and return whether to try again."""
    time.sleep(_RETRY_S)
    return attempts * _RETRY_S < (BUSY_TIMEOUT_S if timeout_s is None else timeout_s)


class _File:
    """An open file or folder to lock. Where it cannot be locked, every attempt succeeds."""

    def __init__(self, path: Path, flags: int = os.O_RDONLY) -> None:
        self.descriptor = os.open(path, flags) if _HAS_OFD_LOCKS else -1
        self.identity = (flags, os.fstat(self.descriptor).st_ino) if _HAS_OFD_LOCKS else None
        _files.add(self)

    def close(self) -> None:
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)

    def lock(self, byte: int, *, exclusive: bool = False) -> bool:
        try:
            self._control("F_WRLCK" if exclusive else "F_RDLCK", byte, 1)
        except (BlockingIOError, PermissionError):
            return False
        return True

    def unlock(self, byte: int = 0, count: int = 0) -> None:
        """Unlock a range, by default all. Closing would not do: a child may share the file."""
        self._control("F_UNLCK", byte, count)

    def is_locked(self, byte: int) -> bool | None:
        """Return whether another holds the byte, or None if the system cannot tell."""
        return self._control("F_WRLCK", byte, 1, probe=True)

    def flock(self, operation: str) -> bool:
        try:
            if sys.platform != "win32" and self.descriptor >= 0:
                fcntl.flock(self.descriptor, getattr(fcntl, operation) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
        return True

    def _control(self, name: str, byte: int, count: int, *, probe: bool = False) -> bool | None:
        if sys.platform == "win32" or self.descriptor < 0:
            return None
        kind = getattr(fcntl, name)
        if sys.platform == "darwin":  # whose headers named these commands only recently
            command, layout, place = 92 if probe else 90, "qqihh", 3
            request = struct.pack(layout, byte, count, 0, kind, os.SEEK_SET)
        else:
            command, layout, place = 36 if probe else 37, "hhqqi0q", 0
            request = struct.pack(layout, kind, os.SEEK_SET, byte, count, 0)
        try:
            answer = fcntl.fcntl(self.descriptor, command, request)
        except OSError as error:
            if error.errno not in _UNSUPPORTED:
                raise
            return None
        return bool(struct.unpack(layout, answer)[place] != fcntl.F_UNLCK)


class Locks:
    """The locks of one connection."""

    def __init__(self, folder: Path, writable: bool) -> None:
        self._folder, self._writable = folder, writable
        self._store = (folder, (folder / DATABASE).stat().st_ino)
        self._gate, self._is_in_gate = _File(folder), False
        self._held: list[_File] = []
        self._index: _File | None = None
        self._in_use = (_WRITING, 1)
        with _mutex:
            _users[self._store] += 1

    @property
    def are_held(self) -> bool:
        return self._index is not None

    def enter_gate(self, retry: Retry, *, shared: bool) -> None:
        """Keep other connections from closing, and writers from opening, until `leave_gate`."""
        _wait(lambda: self._gate.flock("LOCK_SH" if shared else "LOCK_EX"), retry)
        self._is_in_gate = True

    def leave_gate(self) -> None:
        self._gate.flock("LOCK_UN")
        self._is_in_gate = False

    def others_have_index(self) -> bool | None:
        """Whether a connection is using the WAL's index, or None if the system cannot tell."""
        if not (path := self._folder / f"{DATABASE}-shm").exists():
            return False
        is_locked = self._open(path).is_locked(_INDEX_IN_USE)
        with _mutex:
            _spare[self._store].append(self._held.pop())
        return is_locked

    def hold(self, retry: Retry) -> None:
        """Mark the database and the WAL's index as in use.

        Call it only after SQLite has read the WAL, or it would trust an index that a crash left.
        """
        database = self._open(self._folder / DATABASE)
        index = self._open(self._folder / f"{DATABASE}-shm")
        _wait(lambda: database.lock(_DATABASE_IN_USE) and index.lock(_INDEX_IN_USE), retry)
        self._index = index

    def begin(self, retry: Retry, *, writing: bool) -> None:
        """Take the write lock or a read mark, before a transaction or a checkpoint."""
        if (index := self._index) and index.descriptor >= 0:
            self._in_use = (_WRITING, 1) if writing else (_READ_LOCKS, 5)
            _wait(lambda: index.lock(_WRITING, exclusive=True) if writing else _mark(index), retry)

    def end(self) -> None:
        if self._index:
            self._index.unlock(*self._in_use)

    def release(self, close: Callable[[bool], None], retry: Retry) -> None:
        """Unlock, and call `close` with whether the connection may empty and remove the WAL."""
        with _mutex:
            _users[self._store] -= 1
            if _users[self._store]:
                self._finish(close, may_tidy=False)
                _spare[self._store] += self._held  # closing them would drop SQLite's own locks
                self._leave()
                return
            del _users[self._store]
            spare = _spare.pop(self._store, [])
        may_tidy = False
        try:
            with suppress(apsw.BusyError):
                if self._writable and not self._is_in_gate:
                    self.enter_gate(retry, shared=False)
                    may_tidy = True
        finally:
            self._finish(close, may_tidy=may_tidy)
            for file in (*self._held, *spare):
                file.close()
            self._leave()

    def _finish(self, close: Callable[[bool], None], *, may_tidy: bool) -> None:
        for file in self._held:
            file.unlock()
        close(may_tidy)

    def _leave(self) -> None:
        self.leave_gate()
        self._gate.close()

    def _open(self, path: Path) -> _File:
        flags = os.O_RDWR if self._writable else os.O_RDONLY
        identity = (flags, path.stat().st_ino) if _HAS_OFD_LOCKS else None
        with _mutex:
            spare = _spare[self._store]
            if file := next((one for one in spare if one.identity == identity), None):
                spare.remove(file)
        self._held.append(file or _File(path, flags))
        return self._held[-1]


@contextmanager
def gate(folder: Path, retry: Retry) -> Iterator[None]:
    """Keep every connection from opening or closing."""
    file = _File(folder)
    try:
        _wait(lambda: file.flock("LOCK_EX"), retry)
        yield
    finally:
        file.flock("LOCK_UN")
        file.close()


def _mark(index: _File) -> bool:
    """Share a read mark, which keeps checkpoints from passing it and the WAL from starting over.

    Any mark in use is at or before the snapshot that follows. The first stops every checkpoint.
    """
    number = _latest_mark(*_header(index))
    if not index.lock(_READ_LOCKS + number):
        return False
    if number and _header(index)[2 + number] == _UNUSED_MARK:  # it was given up meanwhile
        index.unlock(_READ_LOCKS + number, 1)
        return False
    return True


def _latest_mark(frames: int, checkpointed: int, *marks: int) -> int:
    usable = [(mark, number) for number, mark in enumerate(marks) if number and mark <= frames]
    return max(usable)[1] if usable and checkpointed != frames else 0


def _header(index: _File) -> tuple[int, ...]:
    assert sys.platform != "win32"
    size = _INDEX_HEADER.size
    return _INDEX_HEADER.unpack(os.pread(index.descriptor, size, 0).ljust(size, b"\0"))


def _wait(attempt: Callable[[], bool], retry: Retry) -> None:
    attempts = 0
    while not attempt():
        attempts += 1
        if not retry(attempts):
            raise apsw.BusyError("the store is locked")


_mutex = threading.RLock()  # the garbage collector may close a connection at any moment
_users = Counter[tuple[Path, int]]()
_spare = defaultdict[tuple[Path, int], list[_File]](list)
_files: weakref.WeakSet[_File] = weakref.WeakSet()


def _in_forked_child() -> None:
    """Drop the inherited descriptors: a child must not release or prolong its parent's locks."""
    global _mutex
    _mutex = threading.RLock()
    for file in list(_files):
        file.close()
    _users.clear()
    _spare.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_forked_child)
