"""Replacing a small file in one step, so that a reader sees the old content or the new."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_RETRIES = 50 if os.name == "nt" else 0
_RETRY_S = 0.01


def replace_file(path: Path, data: bytes, mode: int, like: os.stat_result | None = None) -> None:
    """A new file gets `mode` less the umask. With `like`, it gets that file's mode and owner."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if like:
            if hasattr(os, "chown"):
                with suppress(PermissionError):
                    os.chown(draft, like.st_uid, like.st_gid)
            draft.chmod(like.st_mode & 0o7777)
        patiently(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def patiently(step: Callable[[], T]) -> T:
    """Windows refuses for a moment when a file is read and replaced at once."""
    for _ in range(_RETRIES):
        with suppress(PermissionError):
            return step()
        time.sleep(_RETRY_S)
    return step()
