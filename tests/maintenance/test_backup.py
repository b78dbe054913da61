"""A backup is one whole snapshot, private, and a store in its own right."""

import os
import shutil
import stat

import pytest
from store_probes import (
    KEY_FILES,
    STORY,
    answers,
    files_holding,
    flip,
    in_database,
    lose,
    offset_of,
    signature_file,
    signature_of,
)

import agidb
from agidb._maintenance.signature_rewrite import Rewrite
from agidb._store import maintenance


@pytest.fixture
def db(open_db, clock):
    db = open_db(clock=clock)
    db.observe_many(STORY)
    return db


@pytest.fixture
def while_copying(monkeypatch):
    """Runs an action when a backup has taken its snapshot and copied nothing."""
    copy = maintenance.copy_database
    return lambda action: monkeypatch.setattr(
        maintenance, "copy_database", lambda *a: (action(), copy(*a))
    )


def test_the_copy_has_every_namespace_and_what_can_be_restored(db, open_db, clock, tmp_path):
    open_db(namespace="other", clock=clock).observe("A note of theirs")
    whole = answers(db)
    unlearned = db.unlearn(source="diary", reason="a mistake")
    report = db.backup(tmp_path / "new" / "copy")
    assert (report.path, report.episodes) == (tmp_path / "new" / "copy", len(STORY) + 1)
    assert {file.name for file in report.path.iterdir()} == {
        *("manifest.toml", "meta.sqlite", "signatures", *KEY_FILES[:1])
    }
    copy = open_db("new/copy", clock=clock)
    assert copy.doctor().ok
    assert answers(copy) == answers(db) != whole
    assert db.audit.verify(copy.audit.head()).ok
    assert db.audit.entries()[-1].id == report.audit_id
    copy.restore(unlearned.audit_id)
    assert answers(copy) == whole
    assert open_db("new/copy", namespace="other").recall("note").matches


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_copy_is_private_even_in_a_folder_that_was_not(db, tmp_path):
    (tmp_path / "copy").mkdir(mode=0o777)
    path = db.backup(tmp_path / "copy").path
    assert not any(stat.S_IMODE(f.stat().st_mode) & 0o077 for f in [path, *path.rglob("*")])


def test_it_blocks_no_writer_and_sees_nothing_later(
    db, open_db, clock, tmp_path, monkeypatch, while_copying
):
    before, finished = answers(db), Rewrite.finished

    def erase_before_the_slots_are_copied(rewrite):
        monkeypatch.undo()
        db.unlearn(source="diary", reason="asked", erase=True)
        db.compact()
        return finished(rewrite)

    while_copying(lambda: db.observe("The lighthouse is new"))
    monkeypatch.setattr(Rewrite, "finished", erase_before_the_slots_are_copied)
    db.backup(tmp_path / "copy")
    copy = open_db("copy", clock=clock)
    assert answers(copy) == before != answers(db)
    assert copy.doctor().ok


def test_what_was_erased_before_is_not_copied(db, tmp_path):
    needles = [b"ylograph", *signature_of(db, 1)]
    assert files_holding(db.backup(tmp_path / "before").path, needles)
    db.unlearn(source="secret", reason="asked", erase=True)
    assert not files_holding(db.backup(tmp_path / "after").path, needles)


@pytest.mark.parametrize("damage", [lose, lambda file: flip(file, offset_of(0, "row") + 3)])
def test_damaged_signatures_are_not_passed_on(db, open_db, clock, tmp_path, damage):
    before = answers(db)
    damage(signature_file(db))
    db.backup(tmp_path / "copy")
    assert answers(open_db("copy", clock=clock)) == before


def test_a_damaged_database_is_not_passed_off_as_a_backup(db, open_db, tmp_path):
    db.close()
    database = db.path / "meta.sqlite"
    flip(database, in_database(db, b"The boiler leaks") // 4096 * 4096)
    with pytest.raises(agidb.DamagedStoreError):
        open_db().backup(tmp_path / "copy")
    assert list(tmp_path.iterdir()) == [db.path]


def test_a_reader_can_back_up_but_cannot_record_it(db, open_db, tmp_path):
    assert open_db(readonly=True).backup(tmp_path / "copy").audit_id is None
    assert open_db("copy").check().ok
    assert db.audit.entries() == []


def test_traces_that_wait_to_be_written_stay_with_the_original(db, open_db, tmp_path):
    trace = db.recall("kayak", trace=True).attention_trace
    db.backup(tmp_path / "copy")
    assert open_db().attention_trace(trace.id).cue == "kayak"


def test_an_empty_store(open_db, tmp_path):
    assert open_db().backup(tmp_path / "copy").episodes == 0
    open_db("copy").observe("noted")
    assert open_db("copy").doctor().ok


@pytest.mark.parametrize(
    "name", ["file", "file/below", "full", "memory.agidb", "memory.agidb/signatures/copy", "."]
)
def test_an_occupied_target_is_untouched(db, tmp_path, name):
    (tmp_path / "full").mkdir()
    for file in ("file", "full/thesis.txt"):
        (tmp_path / file).write_text("years of work")
    before = set(tmp_path.rglob("*"))
    with pytest.raises(agidb.Error, match=r"occupied|within the store|failed"):
        db.backup(tmp_path / name)
    assert set(tmp_path.rglob("*")) == before


def test_a_target_that_is_filled_meanwhile_is_untouched(db, tmp_path, while_copying):
    while_copying(lambda: (tmp_path / "copy" / "theirs").mkdir(parents=True))
    with pytest.raises(agidb.StoreError, match="failed"):
        db.backup(tmp_path / "copy")
    assert list((tmp_path / "copy").iterdir()) == [tmp_path / "copy" / "theirs"]
    assert len(list(tmp_path.iterdir())) == 2


def test_the_next_backup_clears_away_a_killed_one(db, tmp_path, monkeypatch, while_copying):
    def die():
        monkeypatch.setattr(shutil, "rmtree", lambda *_, **__: None)
        raise KeyboardInterrupt

    while_copying(die)
    with pytest.raises(KeyboardInterrupt):
        db.backup(tmp_path / "copy")
    monkeypatch.undo()
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".agidb", ".partial"]
    db.backup(tmp_path / "copy")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy", "memory.agidb"]
