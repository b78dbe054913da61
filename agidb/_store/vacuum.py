"""Rewriting the database in flat memory, with no file outside the store.

SQLite's own VACUUM keeps its copy in memory, or else in the system's temporary folder.
"""

from contextlib import closing
from pathlib import Path

import apsw

from agidb._store.encryption.key_ring import KeyRing, database_uri
from agidb._store.folder import VACUUMED

_MAX_BYTES_IN_MEMORY = 1 << 24


def vacuum(
    connection: apsw.Connection, watcher: apsw.Connection, folder: Path, keys: KeyRing | None
) -> None:
    """Copy the rows to a file beside the database, and its pages back in one transaction.

    `watcher` is another connection to the database, which tells if anyone wrote in between.
    """
    copy = folder / VACUUMED
    _remove(copy)
    if (
        connection.pragma("page_count") * int(connection.pragma("page_size"))
        <= _MAX_BYTES_IN_MEMORY
    ):
        connection.execute("VACUUM")
        return
    uri, is_done = database_uri(copy, keys), False
    while not is_done:
        try:
            copy.touch(0o600)
            version = watcher.pragma("data_version")
            connection.execute("VACUUM INTO ?", (uri,))
            with (
                closing(
                    apsw.Connection(uri, apsw.SQLITE_OPEN_URI | apsw.SQLITE_OPEN_READONLY)
                ) as source,
                connection.backup("main", source, "main") as backup,
            ):
                backup.step(1)  # which takes the write lock
                is_done = watcher.pragma("data_version") == version and backup.step()
        finally:
            _remove(copy)


def _remove(copy: Path) -> None:
    for end in ("-journal", "-wal", "-shm", ""):
        if (file := Path(f"{copy}{end}")).exists():
            file.unlink(missing_ok=True)
