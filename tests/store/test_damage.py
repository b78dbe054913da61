"""Damaged files are reported, never crash a read, and are rebuilt where they can be."""

import os
from contextlib import suppress

import pytest
from store_probes import flip, in_database, lose, offset_of, plain_only, shorten, signature_file

import agidb
from agidb._kernel.slots import ROW

NOTES = ["The kayak is blue", "Lunch is on Friday", "ferry harbour " * 40, "The boiler leaks"]


@pytest.fixture
def db(open_db, clock):
    db = open_db(clock=clock)
    db.observe_many({"text": note, "session_id": "s", "speaker": "Ana"} for note in NOTES)
    return db


def zero(file):
    with file.open("r+b") as opened:
        opened.write(bytes(file.stat().st_size))


DAMAGE = {
    "missing": lose,
    "folder missing": lambda file: (lose(file), file.parent.rmdir()),
    "empty": lambda file: shorten(file, 0),
    "truncated": lambda file: shorten(file, offset_of(0, "detail")),
    "zeroed": zero,
    "row": lambda file: flip(file, offset_of(0, "row")),
    "link": lambda file: flip(file, offset_of(0, "row") + ROW.fields["next"][1]),
    "prefix": lambda file: flip(file, offset_of(0, "prefix") + 5, 1),
    "detail": lambda file: flip(file, offset_of(1, "detail") + 976, 1),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_check_finds_it_and_reindex_repairs_it(db, open_db, damage):
    before = db.recall("blue kayak").matches
    DAMAGE[damage](signature_file(db))
    with suppress(agidb.DamagedStoreError):
        db.recall("blue kayak")  # through a map made before the damage
    reopened = open_db()
    assert [episode.text for episode in reopened.between()] == NOTES
    (problem,) = reopened.check().problems
    assert "reindex --signatures" in problem
    assert reopened.reindex(signatures=True).signed == len(NOTES)
    assert db.check().ok
    assert db.recall("blue kayak").matches == before
    assert signature_file(db).name == "000002.slots"


@pytest.mark.parametrize("damage", ["missing", "truncated"])
def test_a_short_file_is_neither_read_nor_papered_over(db, damage):
    DAMAGE[damage](signature_file(db))
    for call in (db.recall, db.observe):
        with pytest.raises(agidb.DamagedStoreError, match=f"{damage}.*reindex --signatures"):
            call("kayak")
    assert len(list(db.between())) == len(NOTES)


@plain_only
@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # NumPy's, about absurd times and lengths
@pytest.mark.parametrize("field", ROW.names)
def test_no_flipped_row_crashes_a_recall_or_leaks_a_namespace(db, open_db, field):
    open_db(namespace="other").observe("A secret kayak")
    kind, start = ROW.fields[field]
    file, slots = signature_file(db), db.stats().counts["passages"] + 1
    for slot in range(slots):
        for byte, mask in ((0, 1), (0, 3), (kind.itemsize - 1, 0x80)):
            flip(file, slot * ROW.itemsize + start + byte, mask)
            for filters in ({}, {"speaker": "Ana"}):
                with suppress(agidb.DamagedStoreError):
                    found = db.recall("kayak ferry today", **filters).matches
                    assert {match.text for match in found} <= set(NOTES)
            flip(file, slot * ROW.itemsize + start + byte, mask)
    assert db.check().ok


def test_opening_sweeps_up_after_rebuilds_but_spares_a_live_one(db, open_db):
    old = signature_file(db).read_bytes()
    db.reindex(signatures=True)
    folder = db.path / "signatures"
    for name in ("000001.slots", "abandoned.unfinished", "live.unfinished"):
        (folder / name).write_bytes(old)
    os.utime(folder / "abandoned.unfinished", (0, 0))
    open_db()
    assert {file.name for file in folder.iterdir()} == {"000002.slots", "live.unfinished"}


def test_failed_extractions_do_not_block_a_repair(open_db):
    class Broken:
        name = "broken"

        def extract(self, utterance):
            raise RuntimeError("down")

    with pytest.warns(agidb.ExtractionWarning):
        open_db(extractor=Broken()).observe("noted")
    assert open_db(extractor=None).reindex(signatures=True).signed == 1


def test_an_empty_store_survives_losing_its_empty_folder(open_db):
    open_db().close()
    db = open_db()
    (db.path / "signatures").rmdir()
    db.observe("noted")
    assert db.check().ok


def test_a_lost_manifest_is_written_again(db, open_db):
    manifest = db.path / "manifest.toml"
    before = manifest.read_bytes()
    manifest.unlink()
    assert open_db().check().ok
    assert manifest.read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [os.unlink, lambda file: os.truncate(file, 0), lambda file: flip(file, 0)],
    ids=["missing", "emptied", "header"],
)
def test_a_lost_database_is_never_replaced_by_a_new_one(db, open_db, damage):
    db.close()
    damage(db.path / "meta.sqlite")
    with pytest.raises(agidb.DamagedStoreError, match="backup"):
        open_db()


def test_a_text_that_no_longer_decodes_is_damage(db, open_db):
    db.close()
    flip(db.path / "meta.sqlite", in_database(db, b"The boiler leaks"))
    with pytest.raises(agidb.DamagedStoreError, match="backup"):
        open_db().recall("boiler")


def test_check_finds_a_damaged_page(db, open_db):
    db.close()
    database, page_bytes = db.path / "meta.sqlite", 4096
    flip(database, in_database(db, b"The boiler leaks") // page_bytes * page_bytes)
    assert "backup" in open_db().check().problems[0]
