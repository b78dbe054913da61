"""Files that appear whole or not at all, and that only their owner can read."""

import importlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agidb._store import folder
from agidb.errors import InputError, StoreError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty file to write, which takes the place of `path` unless that fails."""
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.unfinished")
    try:
        draft.touch(0o600, exist_ok=False)
        yield draft
        with draft.open("rb+") as file:
            folder.sync(file.fileno())
        draft.replace(path)
        folder.sync_folder(path.parent)
    except OSError as error:
        raise StoreError(
            f"cannot write {path} ({error.strerror or error}); check the folder and its free space"
        ) from error
    finally:
        if draft.exists():
            draft.unlink()


def from_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"this needs {module}; run `pip install 'agidb[{extra}]'`") from error
