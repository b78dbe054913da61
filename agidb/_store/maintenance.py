"""What maintenance does to a store's files: locking, shrinking, and staging a backup."""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import apsw

from agidb._base.atomic_write import sync_folder
from agidb._store import folder
from agidb._store.connections import explained, failures_explained
from agidb._store.encryption import key_ring
from agidb._store.folder import DATABASE, KEYS
from agidb._store.integrity import RESTORE
from agidb._store.store import Snapshot, Store
from agidb.errors import DamagedStoreError, InputError, StoreError

_POLL_S = 0.05
_PAGES_PER_TRANSACTION = 2048  # so that other writers get the lock in between


@contextmanager
def work_lock(path: Path, work: str, while_waiting: Callable[[], None]) -> Iterator[None]:
    """Let one process at a time do this work. The system frees the lock if that one is killed."""
    import filelock  # slow to import

    lock = filelock.FileLock(path / f"{work}.lock", mode=0o600)
    while not lock.is_locked:
        try:
            lock.acquire(timeout=_POLL_S)
        except filelock.Timeout:
            while_waiting()
        except OSError as error:
            raise explained(error, path) from error
    try:
        yield
    finally:
        lock.release()


def free_and_total_bytes(snapshot: Snapshot) -> tuple[int, int]:
    sizes: tuple[int, int] = snapshot.value(
        "SELECT freelist_count * page_size, page_count * page_size"
        " FROM pragma_freelist_count, pragma_page_count, pragma_page_size"
    )
    return sizes


def release_free_pages(store: Store) -> None:
    """Give up the database's free pages. The file shrinks at the next checkpoint."""
    while True:
        with store.locked() as connection:
            before = connection.execute("PRAGMA freelist_count").get
            connection.execute(f"PRAGMA incremental_vacuum({_PAGES_PER_TRANSACTION})").fetchall()
            if connection.execute("PRAGMA freelist_count").get in (0, before):
                return


def copy_database(snapshot: Snapshot, staging: Path, original: Store) -> None:
    """Copy the database as of the snapshot, and any keys, into a folder whose database is new."""
    if stored := key_ring.require_current(original.path, original.keys):
        key_ring.write(staging / KEYS, stored)
    uri = key_ring.database_uri(staging / DATABASE, original.keys)
    with closing(apsw.Connection(uri, apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READWRITE)) as target:
        with closing(target.backup("main", snapshot.connection, "main")) as backup:
            backup.step()
        if (verdict := target.execute("PRAGMA quick_check(1)").get) != "ok":
            raise DamagedStoreError(f"the database is damaged ({verdict}); {RESTORE}")


@contextmanager
def staged(target: Path, original: Store) -> Iterator[Path]:
    """Yield a hidden folder with an empty database, and rename it to `target` on success."""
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
                folder.create(staging, key_ring.database_uri(staging / DATABASE, original.keys))
                yield staging
                sync_folder(staging)
                if sys.platform == "win32" and target.exists():
                    target.rmdir()
                os.replace(staging, target)  # which fails if the target has been filled meanwhile
            finally:
                shutil.rmtree(staging, ignore_errors=True)
            sync_folder(target.parent)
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
