"""A program that touches an open store's files drops the POSIX locks that SQLite took on them."""

import gc
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from decrypting import ENCRYPTED
from store_probes import KEY_FILES

import agidb

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows's locks belong to a handle")

TIDY = [*KEY_FILES, "manifest.toml", "meta.sqlite", "signatures"]


def copy(path):
    shutil.copytree(path, path.with_name("copy"), dirs_exist_ok=True)


def archive(path):
    shutil.make_archive(str(path.with_name("copy")), "zip", path)


def query(path):
    with closing(sqlite3.connect(path / "meta.sqlite")) as connection:
        connection.execute("SELECT count(*) FROM episodes").fetchall()


touches = pytest.mark.parametrize("touch", [copy, archive] + [query] * (not ENCRYPTED))


def elsewhere(path, script):
    """Runs a script in another process, which has the store open as `db`."""
    source = f"import sys, agidb\nwith agidb.open(sys.argv[1]) as db:\n        {script.strip()}"
    return subprocess.check_output([sys.executable, "-c", source, path], text=True)


def texts(db):
    return sorted(episode.text for episode in db.between())


@touches
def test_no_acknowledged_write_is_lost(open_db, touch):
    with open_db() as db:
        db.observe("first")
        touch(db.path)
        elsewhere(db.path, "db.observe('second')")
        db.observe("third")
        assert elsewhere(db.path, "db.observe('fourth'); print(len([*db.between()]))") == "4\n"
        db.observe("fifth")
    assert sorted(os.listdir(db.path)) == TIDY
    db = open_db()
    assert texts(db) == ["fifth", "first", "fourth", "second", "third"]
    assert db.check().problems == ()


@touches
def test_a_write_under_way_keeps_other_writers_out(open_db, db, touch):
    script = """
        from agidb._store import locks
        locks.BUSY_TIMEOUT_S = 0.02
        try:
            print(db.observe("intruder"))
        except agidb.StoreError as error:
            print(error)
    """
    heard = []

    def entropy(count):  # called with the write lock held
        touch(db.path)
        heard.append(elsewhere(db.path, script))
        return os.urandom(count)

    open_db(entropy=entropy, extractor=None).observe("mine")
    assert "locked" in heard[0]
    assert (texts(db), db.check().problems) == (["mine"], ())


@pytest.mark.parametrize("log", ["in use", "empty"])
def test_a_read_under_way_keeps_its_snapshot(open_db, tmp_path, log):
    db = open_db(extractor=None)
    notes = [f"note {n}" for n in range(1500)]
    db.observe_many({"text": note, "source": "notes"} for note in notes)
    if log == "empty":
        db.compact()
    script = """
        import warnings
        warnings.simplefilter("ignore")
        from agidb._forgetting import unlearning
        unlearning._READERS_TIMEOUT_S = 0
        print(db.unlearn(source="notes", erase=True).complete)
    """
    heard = []

    def progress(*_):
        if not heard:
            copy(db.path)
            heard.append(elsewhere(db.path, script))

    report = db.export(tmp_path / "export.jsonl", progress=progress)
    assert (heard, report.counts["episodes"]) == (["False\n"], len(notes))
    assert db.retention.enforce().complete


def test_an_engine_that_is_dropped_unclosed_lets_go_of_the_store(tmp_path):
    agidb.open(tmp_path / "store", encoder="lexical").observe("kept")
    gc.collect()
    assert sorted(os.listdir(tmp_path / "store")) == TIDY
