"""Copies that something else has left in a store's folder, which no erasure reaches."""

import os
import shutil

import pytest
from store_probes import signature_file

import agidb


def of_database(db, path):
    shutil.copy(db.path / "meta.sqlite", path)


def of_signatures(db, path):
    shutil.copy(signature_file(db), path)


def of_folder(db, path):
    shutil.copytree(db.path / "signatures", path)


def exported(db, path):
    db.export(db.path.with_name("export.jsonl")).path.rename(path)


STRAYS = {
    "meta (conflicted copy).sqlite": of_database,
    "meta.sqlite.bak": of_database,
    "meta 2.sqlite": of_database,
    ".syncthing.meta.sqlite.tmp": of_database,
    "code/meta.sqlite": of_database,
    "signatures copy": of_folder,
    "signatures/old.unfinished": of_folder,
    "signatures/0.slots": of_signatures,
    "signatures/compact-1f (conflicted copy).unfinished": of_signatures,
    "notes.jsonl": exported,
}


def problems(report):
    return [problem for finding in report.findings for problem in finding.problems]


@pytest.mark.parametrize("name", STRAYS)
def test_a_stray_copy_is_named_and_left_alone(db, name):
    secret, stray = db.observe("The gate code is 4471"), db.path / name
    stray.parent.mkdir(mode=0o700, exist_ok=True)
    STRAYS[name](db, stray)
    assert db.unlearn(ids=[db.observe("A slip")], reason="a mistake").complete
    with pytest.warns(agidb.ErasureWarning) as warned:
        report = db.unlearn(ids=[secret], reason="asked", erase=True)
    db.compact()
    assert not report.complete
    assert report.beyond_reach[0] == str(stray)
    assert name in str(warned[0].message)
    assert not db.retention.enforce().complete
    (problem,) = problems(db.doctor(repair=True))
    assert name in problem
    stray.rename(db.path.with_name("moved out"))
    assert db.retention.enforce().complete
    assert db.doctor().ok


def test_litter_and_agidb_s_own_files_are_no_strays(db, tmp_path):
    secret = db.observe("The gate code is 4471")
    (repository := tmp_path / "repository").mkdir()
    (repository / "gate.py").write_text("def unlock(): pass\n")
    with agidb.open(db.path, namespace="project") as project:
        project.code.index(repository)
    db.consolidate()
    (vault := tmp_path / "vault").mkdir()
    db.sync(vault)
    for name in (".DS_Store", "Thumbs.db", "._meta.sqlite", "signatures/desktop.ini"):
        (db.path / name).write_bytes(b"litter")
    (db.path / ".stfolder").mkdir(mode=0o700)
    assert db.unlearn(ids=[secret], reason="asked", erase=True).complete
    assert problems(db.doctor()) == []


def test_an_unfinished_file_that_cannot_be_removed_is_named(db, monkeypatch):
    def refuse(path):
        raise PermissionError(path)

    secret = db.observe("The gate code is 4471")
    of_signatures(db, db.path / "signatures" / "compact-1f.unfinished")
    with monkeypatch.context() as patch:
        patch.setattr(os, "unlink", refuse)
        with pytest.warns(agidb.ErasureWarning, match="compact-1f.unfinished"):
            assert not db.unlearn(ids=[secret], reason="asked", erase=True).complete
        assert "compact-1f.unfinished" in problems(db.doctor(repair=True))[0]
    assert db.doctor(repair=True).ok
