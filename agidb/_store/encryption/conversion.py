"""Rewriting a store under another data key, or none, whole or not at all.

The new database, keys and signatures are written beside the old. Renaming the database commits all
three: it names the signatures' generation, and `key_ring.read` picks the keys by it.
"""

import os
import shutil
from contextlib import closing, suppress
from pathlib import Path

import apsw

from agidb._base.atomic_write import sync_folder
from agidb._kernel.slots import Slots
from agidb._store import code_graphs
from agidb._store.encryption import key_ring
from agidb._store.encryption.key_ring import KeyRing, StoredKeys, database_uri
from agidb._store.folder import DATABASE, MANIFEST, NEXT_DATABASE, NEXT_KEYS
from agidb._store.index.signatures import REBUILD, SignatureFile, segments
from agidb._store.index.slot_files import Block
from agidb._store.integrity import RESTORE
from agidb._store.store import signature_file_of
from agidb.errors import DamagedStoreError, StoreError

_FLAGS = apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READWRITE


def convert(
    folder: Path, old: KeyRing | None, new: KeyRing | None, stored: StoredKeys | None
) -> None:
    """Commit the conversion. Hold `key_ring.changing`, and open the store afterwards to tidy up."""
    key_ring.settle(folder)
    with closing(_alone(folder, old)) as source:
        count, generation = source.execute("SELECT slots, generation FROM state").get
        signatures = signature_file_of(folder, generation + 1, new)
        try:
            (folder / NEXT_DATABASE).touch(0o600)
            sync_folder(folder)
            key_ring.write(folder / NEXT_KEYS, stored)
            _copy_slots(signature_file_of(folder, generation, old).slots(count), signatures)
            _copy_database(source, folder / NEXT_DATABASE, new)
            source.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            source.close()
            _remove_derived(folder)
            os.replace(folder / NEXT_DATABASE, folder / DATABASE)
        except BaseException:
            if (folder / NEXT_DATABASE).exists():
                signatures.path.unlink(missing_ok=True)
                key_ring.settle(folder)
            raise
    sync_folder(folder)


def _alone(folder: Path, keys: KeyRing | None) -> apsw.Connection:
    """Open the database with a lock that any other connection, even an idle one, prevents."""
    connection = apsw.Connection(database_uri(folder / DATABASE, keys), _FLAGS)
    try:
        connection.execute("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT").fetchall()
    except apsw.BusyError as error:
        connection.close()
        raise StoreError(
            f"{folder} is open elsewhere; close its engines, assistants and servers, and try again"
        ) from error
    return connection


def _copy_slots(slots: Slots, target: SignatureFile) -> None:
    target.path.parent.mkdir(mode=0o700, exist_ok=True)
    with target.open(os.O_RDWR | os.O_CREAT | os.O_TRUNC) as file:
        file.assign(target.generation)
        for numbers in segments(slots):
            if not (block := Block.of(slots, numbers)).intact().all():
                raise DamagedStoreError(f"the signature file is damaged; {REBUILD}")
            file.append(int(numbers[0]), block, {})
        file.sync()
    sync_folder(target.path.parent)


def _copy_database(source: apsw.Connection, file: Path, keys: KeyRing | None) -> None:
    uri = database_uri(file, keys)
    source.execute("VACUUM INTO ?", (uri if keys else f"{uri}key=",))  # or it takes the source's
    with closing(apsw.Connection(uri, _FLAGS)) as copy:
        if (verdict := copy.execute("PRAGMA quick_check(1)").get) != "ok":
            raise DamagedStoreError(f"the database is damaged ({verdict}); {RESTORE}")
        copy.execute(
            "PRAGMA journal_mode = DELETE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
            " UPDATE state SET generation = generation + 1; PRAGMA journal_mode = WAL"
        ).fetchall()


def _remove_derived(folder: Path) -> None:
    """Remove what would not fit the new database, and is made again when it is needed."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder / code_graphs.FOLDER)
    for name in (MANIFEST, f"{DATABASE}-wal", f"{DATABASE}-shm"):
        (folder / name).unlink(missing_ok=True)
    sync_folder(folder)
