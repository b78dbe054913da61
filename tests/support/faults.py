"""A disk that watches every I/O under one folder, to fail some of them or to lose its power.

SQLite's files are reached through a VFS, and the others through the functions of `os`.
"""

import errno
import itertools
import os
import random
import stat
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import apsw

SECTOR = 512
SAMPLES = 2


class Disk:
    """`fails(n)` says whether the nth I/O fails. A disk that is `full` fails only writes."""

    def __init__(self, root, fails=lambda step: False, *, full=False):
        self.root, self.fails, self.full = root, fails, full
        self.steps = 0
        self.log = []
        """What was done, as (kind, file, *details). A file is a number, and a name a path."""
        self._numbers = itertools.count()
        self._files = {path: next(self._numbers) for path in sorted(root.rglob("*"))}
        self._start = {p: (n, p.is_file() and p.read_bytes()) for p, n in self._files.items()}
        self._open = {}

    @contextmanager
    def mounted(self):
        calls = ("open", "close", "read", "write", "ftruncate", "fsync", "fdatasync")
        calls += ("replace", "unlink", "mkdir")
        hooks = {name: self._hook(name) for name in calls if hasattr(os, name)}
        usual = apsw.vfs_names()[0]
        _vfs().disk = self
        apsw.set_default_vfs("faulty")
        try:
            with mock.patch.multiple(os, **hooks):
                yield self
        finally:
            apsw.set_default_vfs(usual)

    def after_power_loss(self, step, survives, target):
        """Lay out in `target` what the disk holds if its power goes after `step` logged changes.

        What was synced is there. `survives()` decides for each other sector, size and name.
        """
        log = self.log[:step]
        last_sync = {file: at for at, (kind, file, *_) in enumerate(log) if kind == "sync"}
        names = {path: number for path, (number, _) in self._start.items()}
        data = {n: None if old is False else bytearray(old) for n, old in self._start.values()}
        for at, (kind, file, *details) in enumerate(log):
            synced = last_sync.get(file, -1) > at
            if kind == "write":
                _write(data[file], *details, (lambda: True) if synced else survives)
            elif kind == "resize" and (synced or survives()):
                data[file] = data[file][: details[0]].ljust(details[0], b"\0")
            elif kind == "create":
                data[file] = None if details[0] else bytearray()
            elif kind == "names" and (synced or survives()):
                names |= details[0]
        target.mkdir()
        for path, number in sorted(names.items()):
            new = target / path.relative_to(self.root)
            if number is not None and new.parent.is_dir():
                new.mkdir() if data[number] is None else new.write_bytes(data[number])

    def attempt(self, *, needs_room=False):
        """The error number with which this I/O fails, or 0."""
        if self.full and not needs_room:
            return 0
        self.steps += 1
        return self.fails(self.steps - 1) and (errno.ENOSPC if self.full else errno.EIO)

    def watches(self, path):
        return Path(path).is_relative_to(self.root)

    def opened(self, path):
        if path not in self._files and path != self.root:
            self._files[path] = next(self._numbers)
            self.log.append(("create", self._files[path], path.is_dir()))
            self.renamed(path, {path: self._files[path]})
        return self._files.get(path)

    def renamed(self, path, changes):
        self.log.append(("names", self._files.get(path.parent), changes))

    def removed(self, path):
        self._files.pop(path, None)
        self.renamed(path, {path: None})

    def _hook(self, name):
        real = getattr(os, name)

        def hook(target, *args, **options):
            by_number = isinstance(target, int)
            if not (target in self._open if by_number else self.watches(target)):
                return real(target, *args, **options)
            if name != "close" and (code := self.attempt(needs_room=name in ("write", "mkdir"))):
                raise OSError(code, os.strerror(code))
            result = real(target, *args, **options)
            note = self._note_descriptor if by_number else self._note_path
            note(name, target if by_number else Path(target), args, result)
            return result

        return hook

    def _note_descriptor(self, name, descriptor, args, result):
        file = self._open[descriptor]
        if name == "close":
            del self._open[descriptor]
        elif name == "write":
            offset = os.lseek(descriptor, 0, os.SEEK_CUR) - result
            self.log.append(("write", file, offset, bytes(args[0][:result])))
        elif name == "ftruncate":
            self.log.append(("resize", file, args[0]))
        elif name == "fsync" or (name == "fdatasync" and _is_file(descriptor)):
            self.log.append(("sync", file))

    def _note_path(self, name, path, args, result):
        if name == "open":
            self._open[result] = self.opened(path)
        elif name == "mkdir":
            self.opened(path)
        elif name == "unlink":
            self.removed(path)
        else:
            new = Path(args[0])
            if path.name.startswith(".") and new.is_file():  # `replacing` writes and syncs unseen
                draft = self.opened(path)
                self.log += [("write", draft, 0, new.read_bytes()), ("sync", draft)]
            moved = {old: n for old, n in self._files.items() if old.is_relative_to(path)}
            arrived = {new / old.relative_to(path): number for old, number in moved.items()}
            self._files = {p: n for p, n in self._files.items() if p not in moved} | arrived
            if new.is_dir():  # its entries go with it, each as durable as it was
                for at, (kind, file, *details) in enumerate(self.log):
                    if kind == "names" and file in moved.values():
                        twins = {new / p.relative_to(path): n for p, n in details[0].items()}
                        self.log[at] = (kind, file, details[0] | twins)
            self.renamed(new, {path: None, new: moved[path]})


def chosen(count, seed):
    """The steps to try, of `count`: a sample, or all with AGIDB_EVERY_FAULT=1."""
    assert count
    if os.environ.get("AGIDB_EVERY_FAULT"):
        return range(count)
    stride = -(-count // SAMPLES)
    return range(random.Random(seed).randrange(stride), count, stride)


def _is_file(descriptor):
    return stat.S_ISREG(os.fstat(descriptor).st_mode)


def _write(content, offset, data, survives):
    end = offset + len(data)
    edges = [offset, *range(offset // SECTOR * SECTOR + SECTOR, end, SECTOR), end]
    for start, stop in itertools.pairwise(edges):
        if survives():
            content.extend(bytes(max(stop - len(content), 0)))
            content[start:stop] = data[start - offset : stop - offset]


@cache
def _vfs():
    """It lies under the page cipher, whose own VFS keeps a pointer to it for good."""
    return _Vfs(apsw.vfs_names()[0].removeprefix("multipleciphers-"))


class _Vfs(apsw.VFS):
    def __init__(self, base):
        self.disk, self.base = None, base
        super().__init__("faulty", base)

    def xOpen(self, name, flags):  # noqa: N802
        path = name and Path(name if isinstance(name, str) else name.filename())
        if path and self.disk.watches(path):
            _attempt(self.disk)
            return _File(self, path, name, flags)
        return apsw.VFSFile(self.base, name, flags)

    def xDelete(self, name, sync_folder):  # noqa: N802
        super().xDelete(name, sync_folder)
        if self.disk.watches(name):
            self.disk.removed(Path(name))
            if sync_folder:
                self.disk.log.append(("sync", self.disk.opened(Path(name).parent)))


class _File(apsw.VFSFile):
    def __init__(self, vfs, path, name, flags):
        journal = flags[0] & (apsw.SQLITE_OPEN_WAL | apsw.SQLITE_OPEN_MAIN_JOURNAL)
        super().__init__(vfs.base, name, flags)
        self.disk, self.file = vfs.disk, vfs.disk.opened(path)
        # SQLite syncs a journal's folder along with the journal, the first time.
        self.synced_with = [vfs.disk.opened(path.parent)] if journal else []

    def xRead(self, amount, offset):  # noqa: N802
        _attempt(self.disk)
        return super().xRead(amount, offset)

    def xWrite(self, data, offset):  # noqa: N802
        _attempt(self.disk, needs_room=True)
        super().xWrite(data, offset)
        self.disk.log.append(("write", self.file, offset, bytes(data)))

    def xTruncate(self, size):  # noqa: N802
        _attempt(self.disk)
        super().xTruncate(size)
        self.disk.log.append(("resize", self.file, size))

    def xSync(self, flags):  # noqa: N802
        _attempt(self.disk)
        super().xSync(flags)
        self.disk.log += [("sync", file) for file in (self.file, *self.synced_with)]
        self.synced_with = []

    def excepthook(self, *_):
        """SQLite has been told of the failure, and decides what follows from it."""


def _attempt(disk, **options):
    if code := disk.attempt(**options):
        raise (apsw.FullError if code == errno.ENOSPC else apsw.IOError)(os.strerror(code))
