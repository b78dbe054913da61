"""Building a store beside its place, so that it appears there whole or not at all."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from agidb._store import folder
from agidb._store.connections import failures_explained
from agidb._store.store import Store
from agidb.errors import DamagedStoreError, InputError, StoreError


@contextmanager
def staged(target: Path, original: Store) -> Iterator[Path]:
    """Yields a hidden folder with an empty database, and renames it to `target` on success."""
    prefix = f".agidb-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:12]}-"
    staging = target.parent / f"{prefix}{original.entropy(6).hex()}.partial"
    try:
        with failures_explained(target):
            _require_vacant(target, original.path)
            for earlier in list(target.parent.glob(f"{prefix}*.partial")):
                with suppress(FileNotFoundError):
                    earlier.rename(staging)  # first, so that a live one can never finish in part
                    shutil.rmtree(staging)
            try:
                folder.create(staging)
                yield staging
                folder.sync_folder(staging)
                if sys.platform == "win32" and target.exists():
                    target.rmdir()
                os.replace(staging, target)  # which fails if the target has been filled meanwhile
            finally:
                shutil.rmtree(staging, ignore_errors=True)
            folder.sync_folder(target.parent)
    except StoreError as error:
        if isinstance(error, DamagedStoreError) or not error.__cause__:
            raise
        reason = getattr(error.__cause__, "strerror", None) or error.__cause__
        raise StoreError(
            f"the backup to {target} failed ({reason}); "
            "check the room and the permissions there, and try again"
        ) from error


def _require_vacant(target: Path, original: Path) -> None:
    if target.is_relative_to(original):
        raise InputError(f"{target} is within the store; name a folder outside it")
    if os.path.ismount(target):
        raise InputError(f"{target} is a mount point; name a new folder inside it")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise InputError(f"{target} is occupied, and is never overwritten; name a new folder")
    folder.refuse_network(target)
