"""The database as a file: copying it, and giving its free pages back."""

from contextlib import closing
from pathlib import Path

import apsw

from agidb._store.folder import DATABASE
from agidb._store.integrity import RESTORE
from agidb._store.store import Snapshot, Store
from agidb.errors import DamagedStoreError

_PAGES_A_TURN = 2048  # so that other writers get the lock in between


def free_and_total_bytes(snapshot: Snapshot) -> tuple[int, int]:
    sizes: tuple[int, int] = snapshot.value(
        "SELECT freelist_count * page_size, page_count * page_size"
        " FROM pragma_freelist_count, pragma_page_count, pragma_page_size"
    )
    return sizes


def release_free(store: Store) -> None:
    """The file shrinks at the next checkpoint."""
    while True:
        with store.locked() as connection:
            before = connection.execute("PRAGMA freelist_count").get
            connection.execute(f"PRAGMA incremental_vacuum({_PAGES_A_TURN})").fetchall()
            if connection.execute("PRAGMA freelist_count").get in (0, before):
                return


def copy(snapshot: Snapshot, folder: Path) -> None:
    """As of the snapshot, into a folder whose database is new."""
    with closing(apsw.Connection(str(folder / DATABASE))) as target:
        with closing(target.backup("main", snapshot.connection, "main")) as backup:
            backup.step()
        if (verdict := target.execute("PRAGMA quick_check(1)").get) != "ok":
            raise DamagedStoreError(f"the database is damaged ({verdict}); {RESTORE}")
