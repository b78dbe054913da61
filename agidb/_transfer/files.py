"""Files that appear whole or not at all, and that only their owner can read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from agidb._base import atomic_write
from agidb.errors import StoreError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty file to write, which takes the place of `path` unless that fails."""
    try:
        with atomic_write.replacing(path, 0o600) as draft:
            yield draft
        atomic_write.sync_folder(path.parent)
    except OSError as error:
        raise StoreError(
            f"cannot write {path} ({error.strerror or error}); check the folder and its free space"
        ) from error
