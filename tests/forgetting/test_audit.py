"""The audit log records what was forgotten and rebuilt, and shows any tampering."""

import hashlib
import json

import pytest
from store_probes import SECRET, STORY, execute, files_holding, lose, signature_file

import agidb

KEY = "a key of more than sixteen bytes"
OTHER_KEY = "another key of more than sixteen bytes"


@pytest.fixture
def db(open_db):
    """With four signed entries."""
    db = open_db(audit_key=KEY)
    for _ in range(4):
        db.compact()
    return db


def rehash(db):
    """What someone without the key can do after an edit, knowing only docs/audit.md."""
    columns, previous = "id, position, at, action, reason, counts, ids, key_id", "0" * 64
    for row in execute(db.path, f"SELECT {columns} FROM audit ORDER BY position"):
        covered = json.dumps([previous, "default", *row], separators=(",", ":"))
        previous = hashlib.sha256(covered.encode()).hexdigest()
        execute(db.path, f"UPDATE audit SET hash = '{previous}' WHERE position = {row[1]}")


def test_every_kind_of_upkeep_leaves_an_entry_and_no_content(open_db, clock, tmp_path):
    db = open_db(clock=clock, audit_key=KEY)
    ids = db.observe_many(STORY)
    db.restore(db.unlearn(source="diary", reason="a mistake").audit_id)
    erasure = db.unlearn(concept="Zebulon", reason="ticket 7", erase=True)
    db.compact()
    db.backup(tmp_path / "copy")
    lose(signature_file(db))
    db.doctor(repair=True)
    entries = db.audit.entries()
    actions = ["unlearn", "restore", "erase", "compact", "backup", "reindex", "repair"]
    assert [entry.action for entry in entries] == actions
    assert [entry.position for entry in db.audit.entries(after=5)] == [6, 7]
    assert (entries[2].id, entries[2].reason) == (erasure.audit_id, "ticket 7")
    assert ids[1] in entries[2].ids
    assert entries[2].at == clock.now
    report = db.audit.verify()
    assert (report.ok, report.entries, report.signatures_checked) == (True, 7, True)
    assert report.head == db.audit.head() == f"7:{entries[-1].hash}"
    db.close()
    assert not files_holding(db.path, [b"Zebulon", b"zebulon", SECRET.encode(), KEY.encode()])


def test_each_namespace_has_its_own_chain(db, open_db):
    other = open_db(namespace="other", read_namespaces=["default"])
    assert other.audit.entries() == []
    assert "no namespace" in other.audit.verify().problems[0]
    assert not other.audit.verify(db.audit.head()).ok
    other.compact()
    assert [entry.position for entry in other.audit.entries()] == [1]
    execute(db.path, "DELETE FROM audit WHERE space = 2; UPDATE audit SET space = 2")
    assert not other.audit.verify().ok


TAMPERING = {
    "reason": "UPDATE audit SET reason = 'routine' WHERE position = 2",
    "action": "UPDATE audit SET action = 'backup' WHERE position = 4",
    "time": "UPDATE audit SET at = at + 1 WHERE position = 2",
    "id": "UPDATE audit SET id = 'au_0' WHERE position = 2",
    "ids": """UPDATE audit SET ids = '["ep_0"]' WHERE position = 2""",
    "counts": "UPDATE audit SET counts = 'no JSON' WHERE position = 2",
    "first removed": "DELETE FROM audit WHERE position = 1",
    "removed": "DELETE FROM audit WHERE position = 2",
    "removed and renumbered": (
        "DELETE FROM audit WHERE position = 3; UPDATE audit SET position = 3 WHERE position = 4"
    ),
    "reordered": (
        "UPDATE audit SET position = -position WHERE position IN (2, 3);"
        " UPDATE audit SET position = 5 + position WHERE position < 0"
    ),
    "signature stripped": "UPDATE audit SET signature = NULL WHERE position = 2",
    "all signatures stripped": "UPDATE audit SET signature = NULL, key_id = NULL",
}


@pytest.mark.parametrize("tampering", TAMPERING)
def test_tampering_shows_and_new_hashes_do_not_hide_it_from_the_key(db, open_db, tampering):
    head = db.audit.head()
    execute(db.path, TAMPERING[tampering])
    assert not open_db().audit.verify().ok
    rehash(db)
    assert not db.audit.verify().ok
    assert not open_db().audit.verify(head).ok


def test_without_a_key_or_a_head_a_rewritten_log_passes_and_says_what_was_not_checked(db, open_db):
    execute(db.path, TAMPERING["reason"])
    rehash(db)
    report = open_db().audit.verify()
    assert (report.ok, report.signatures_checked) == (True, False)


def test_only_an_earlier_head_shows_that_the_end_was_cut_off(db):
    head = db.audit.head()
    db.compact()
    assert db.audit.verify(f" {head.upper()}\n").ok
    execute(db.path, "DELETE FROM audit WHERE position >= 4")
    assert db.audit.verify().ok
    assert "ends at entry 3" in db.audit.verify(head).problems[0]
    db.compact()
    assert "entry 4 is not the one" in db.audit.verify(head).problems[0]


@pytest.mark.parametrize("key", [None, OTHER_KEY])
def test_entries_that_this_key_did_not_sign_need_a_head_to_vouch_for_them(db, open_db, key):
    open_db(audit_key=key).compact()
    head = db.audit.head()
    db.compact()
    assert "from 5 to 5, lack this key's signature" in db.audit.verify().problems[0]
    assert db.audit.verify(head).ok


def test_an_entry_that_cannot_be_read_is_damage(db):
    execute(db.path, TAMPERING["counts"])
    with pytest.raises(agidb.DamagedStoreError, match="entry 2"):
        db.audit.entries()


@pytest.mark.parametrize("head", ["", "4", "4:abc", 4, "-1:" + "0" * 64])
def test_what_is_no_head(db, head):
    with pytest.raises(agidb.InputError, match="head"):
        db.audit.verify(head)


class TestKeys:
    def is_the_key(self, db):
        report = db.audit.verify()
        return report.ok and report.signatures_checked

    def test_from_the_environment_or_as_bytes(self, db, open_db, monkeypatch):
        monkeypatch.setenv("AGIDB_AUDIT_KEY", KEY)
        assert self.is_the_key(open_db())
        monkeypatch.setenv("AGIDB_AUDIT_KEY", OTHER_KEY)
        assert self.is_the_key(open_db(audit_key=KEY.encode()))

    @pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
    def test_from_a_file_as_people_save_it(self, db, open_db, tmp_path, monkeypatch, encoding):
        (tmp_path / "key").write_bytes(f"{KEY}\r\n".encode(encoding))
        monkeypatch.setenv("AGIDB_AUDIT_KEY_FILE", str(tmp_path / "key"))
        assert self.is_the_key(open_db())

    @pytest.mark.parametrize("key", ["", "hunter2", b"hunter2", "hunter2" * 1000, 7])
    def test_a_bad_one_is_refused_and_never_shown(self, open_db, tmp_path, key):
        with pytest.raises(agidb.InputError, match=r"audit.key") as refusal:
            open_db(audit_key=key)
        assert "hunter2" not in str(refusal.value)
        assert not list(tmp_path.iterdir())

    @pytest.mark.parametrize("content", [None, b"", b"\x80" * 32])
    def test_a_bad_file_is_refused(self, open_db, tmp_path, monkeypatch, content):
        if content is not None:
            (tmp_path / "key").write_bytes(content)
        monkeypatch.setenv("AGIDB_AUDIT_KEY_FILE", str(tmp_path / "key"))
        with pytest.raises(agidb.InputError, match="audit key"):
            open_db()
