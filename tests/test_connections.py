"""What the store takes for granted of SQLite."""

import apsw
import pytest

import agidb
from agidb._store.connections import use_wal


@pytest.mark.skipif("unix-dotfile" not in apsw.vfs_names(), reason="it needs a VFS without WAL")
def test_a_database_that_cannot_use_wal_is_refused(tmp_path):
    connection = apsw.Connection(str(tmp_path / "meta.sqlite"), vfs="unix-dotfile")
    with pytest.raises(agidb.StoreError, match="cannot keep a write-ahead log"):
        use_wal(connection)
    connection.close()
