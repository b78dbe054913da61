"""What the store takes for granted of SQLite."""

import apsw
import apsw.bestpractice
import pytest
from store_probes import connect, execute

import agidb
from agidb._store.connections import use_wal


@pytest.mark.skipif("unix-dotfile" not in apsw.vfs_names(), reason="it needs a VFS without WAL")
def test_a_database_that_cannot_use_wal_is_refused(tmp_path):
    connection = apsw.Connection(str(tmp_path / "meta.sqlite"), vfs="unix-dotfile")
    with pytest.raises(agidb.StoreError, match="cannot keep a write-ahead log"):
        use_wal(connection)
    connection.close()


def test_a_store_can_shrink_although_the_host_configures_every_connection(tmp_path, monkeypatch):
    monkeypatch.setattr(apsw, "connection_hooks", [apsw.bestpractice.connection_wal])
    agidb.open(tmp_path / "store", encoder="lexical").close()
    connection = connect(tmp_path / "store")
    assert connection.pragma("auto_vacuum") == 2  # incremental
    connection.close()


def test_a_database_that_has_left_wal_returns_to_it(open_db):
    with open_db() as db:
        db.observe("kept")
    assert execute(db.path, "PRAGMA journal_mode = DELETE") == "delete"
    open_db().close()
    assert execute(db.path, "PRAGMA journal_mode") == "wal"
