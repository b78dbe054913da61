"""Replacing a file in one step, so that a reader sees the old content or the new."""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_RETRIES = 50 if os.name == "nt" else 0
_RETRY_S = 0.01
_NO_FULL_SYNC = (errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOTTY, errno.EINVAL, errno.ENOSYS)


@contextmanager
def replacing(path: Path, mode: int, like: os.stat_result | None = None) -> Iterator[Path]:
    """Yield an empty draft to write, which takes the place of `path` unless the block fails.

    The file gets `mode` less the umask or, with `like`, that file's mode and owner.
    """
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.unfinished")
    draft.touch(mode, exist_ok=False)
    try:
        yield draft
        with draft.open("rb+") as file:
            sync(file.fileno())
        if like:
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(draft, like.st_uid, like.st_gid)
            draft.chmod(like.st_mode & 0o7777)
        retry_on_windows(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes, mode: int, like: os.stat_result | None = None) -> None:
    """Write `data` through `replacing`."""
    with replacing(path, mode, like) as draft:
        draft.write_bytes(data)


def sync(descriptor: int) -> None:
    """Make a file's content durable."""
    if sys.platform == "darwin":  # where fsync leaves the data in the drive's cache
        import fcntl

        try:
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            if error.errno not in _NO_FULL_SYNC:  # a real failure must not be tried again
                raise
            os.fsync(descriptor)
    else:
        getattr(os, "fdatasync", os.fsync)(descriptor)


def sync_folder(path: Path) -> None:
    """Make a new name durable. Windows has no such call, and needs none."""
    if sys.platform != "win32" and os.access(path, os.R_OK):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def retry_on_windows(step: Callable[[], T]) -> T:
    """Run `step`, again if need be: Windows refuses a file that is read and replaced at once."""
    for _ in range(_RETRIES):
        with suppress(PermissionError):
            return step()
        time.sleep(_RETRY_S)
    return step()
