"""Sealed signatures give a plain store's answers, and a slot opens only in its own place."""

import shutil

import numpy as np
import pytest
from store_probes import STORY, answers, flip, plain_only, signature_file

import agidb
from agidb._store.encryption import sealed_files, sealed_signatures
from agidb._store.index.signatures import SignatureFile

pytestmark = plain_only

KEY = bytes(32)
FILLER = [{"text": f"crate {n}", "session_id": "ab"[n % 2], "facts": []} for n in range(1030)]
IN_SUMMARY, IN_TAIL = 2, 1035  # two slots: the kayak's, and a crate's


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("sealed")
    options = {"encoder": "lexical", "timezone": "UTC", "clock": lambda: 1.75e9}
    with agidb.open(path, encryption_key=KEY, **options) as db:
        db.observe_many([*STORY, *FILLER])
    return path


@pytest.fixture
def reopen(template, open_db, tmp_path):
    shutil.copytree(template, tmp_path / "memory.agidb")
    return lambda **options: open_db(encryption_key=KEY, clock=lambda: 1.76e9, **options)


def place(slot):
    [start] = sealed_files.slot_offsets(np.array([slot]))
    return slice(start, start + sealed_files.SEALED_SLOT)


def put(file, slot, sealed):
    with file.open("r+b") as opened:
        opened.seek(place(slot).start)
        opened.write(sealed)


def uncached(db):
    with db._context.read(signatures=True) as snapshot:
        return db._context.store._signatures._copy.cache.absent(snapshot.slots.count).tolist()


def lanes(db, slots):
    cue = np.random.default_rng(0).integers(0, 256, (3, 32), np.uint8)
    with db._context.read(signatures=True) as snapshot:
        return snapshot.slots.match_lanes(cue, np.array(slots, np.uint32)).tolist()


def held_in_memory(db, slot):
    with db._context.read(signatures=True) as snapshot:
        one = np.array([slot], np.uint32)
        prefix, detail = snapshot.slots.signatures(one)
        digest = snapshot.slots.rows(one)["digest"]
    return [prefix.any(), detail.any(), digest.any(), slot not in uncached(db)]


@pytest.mark.parametrize("room", [0, 230 * 128, 1 << 20])
def test_the_answers_are_those_of_a_plain_store_whatever_the_cache_holds(reopen, monkeypatch, room):
    monkeypatch.setattr(sealed_signatures, "_MAX_COPY_BYTES", 0)
    monkeypatch.setattr(sealed_signatures, "_MIN_CACHE_BYTES", room)
    monkeypatch.setattr(sealed_signatures, "_MISSES_BEFORE_FILL", 20)
    with reopen(readonly=True) as db:
        sealed = answers(db), lanes(db, [*range(IN_TAIL), 7, 7])
        assert bool(uncached(db)) == (room < 1 << 20)
    agidb.encryption.decrypt(db.path, KEY)
    with agidb.open(db.path, clock=lambda: 1.76e9) as plain:
        assert (answers(plain), lanes(plain, [*range(IN_TAIL), 7, 7])) == sealed
        assert plain.check().problems == ()


def test_a_process_that_goes_on_reading_decrypts_the_newest_lanes_in_bulk(reopen, monkeypatch):
    monkeypatch.setattr(sealed_signatures, "_MISSES_BEFORE_FILL", 10)
    monkeypatch.setattr(sealed_signatures, "_MAX_FILL", 500)
    db = reopen(readonly=True)
    every = uncached(db)
    lanes(db, range(10))
    assert uncached(db) == every[10:]
    lanes(db, [10])
    assert uncached(db) == every[11:-500]


def test_a_changed_slot_is_left_out_of_a_bulk_fill_and_stops_its_reader(reopen, monkeypatch):
    monkeypatch.setattr(sealed_signatures, "_MISSES_BEFORE_FILL", 0)
    db = reopen(readonly=True)
    flip(signature_file(db), place(IN_SUMMARY).start + 700, 1)
    lanes(db, [0])
    assert uncached(db) == [IN_SUMMARY]
    with pytest.raises(agidb.DamagedStoreError, match="reindex --signatures"):
        db.recall("blue kayak")


@pytest.mark.parametrize("slot", [IN_SUMMARY, IN_TAIL])
@pytest.mark.parametrize("change", ["flipped", "zeroed", "another slot", "another generation"])
def test_a_changed_slot_stops_recall_and_is_repaired(reopen, slot, change):
    with reopen() as db:
        earlier = signature_file(db).read_bytes()
        db.compact() if change != "another generation" else db.reindex(signatures=True)
    file = signature_file(db)
    sealed = {"another slot": earlier[place(slot + 1)], "another generation": earlier[place(slot)]}
    if change == "flipped":
        flip(file, place(slot).start + 700, 1)
    else:
        put(file, slot, sealed.get(change, bytes(sealed_files.SEALED_SLOT)))
    db = reopen()
    with pytest.raises(agidb.DamagedStoreError, match="reindex --signatures"):
        db.recall("blue kayak")
    assert "1 episode(s) are damaged" in db.check().problems[0]
    db.unlearn(source="secret", reason="asked", erase=True)
    assert db.compact().signed == 1
    assert db.recall("blue kayak").matches[0].text == "The kayak is blue"


@pytest.mark.parametrize("source", ["generation", "store"])
def test_a_file_from_another_place_is_refused(open_db, source):
    with open_db(encryption_key=KEY) as db, open_db("other", encryption_key=KEY) as other:
        for one in (db, other):
            one.observe("The kayak is blue")
        foreign = signature_file(other if source == "store" else db).read_bytes()
        if source == "generation":
            db.reindex(signatures=True)
    signature_file(db).write_bytes(foreign)
    db = open_db(encryption_key=KEY)
    with pytest.raises(agidb.DamagedStoreError, match="altered or swapped"):
        db.recall("kayak")
    assert db.doctor(repair=True).ok


def test_an_altered_summary_changes_no_answer_and_the_doctor_finds_it(reopen):
    with reopen(readonly=True) as db:
        before = answers(db)
    flip(signature_file(db), sealed_files.summary_offset(0) + 100)
    db = reopen()
    assert answers(db) == before
    assert [one.name for one in db.doctor(repair=True).findings if one.repaired] == ["encryption"]


@pytest.mark.parametrize("slot", [IN_SUMMARY, IN_TAIL])
def test_every_engine_blanks_an_erased_slot_in_its_own_copy(reopen, slot):
    db, reader = reopen(), reopen(readonly=True)
    assert lanes(db, [slot]) == lanes(reader, [slot])
    assert all(held_in_memory(reader, slot) + held_in_memory(db, slot))
    with db._context.read() as snapshot:
        doomed = snapshot.value("SELECT id FROM episodes WHERE first_slot = ?", slot)
    db.unlearn(ids=[doomed], reason="asked", erase=True, repeats=False)
    for engine in (db, reader, reopen()):
        assert not any(held_in_memory(engine, slot))
    assert reader.check().problems == ()


def test_a_slot_that_is_written_again_has_a_new_nonce_and_the_new_content(open_db, monkeypatch):
    db = open_db(encryption_key=KEY, entropy=np.random.default_rng(0).bytes)
    db.observe("first")
    append = SignatureFile.append

    def append_read_and_fail(file, first, *rest):
        append(file, first, *rest)
        view = file.slots(first + 1, first)
        view.match_lanes(np.zeros((1, 32), np.uint8), np.array([first], np.uint32))
        raise OSError

    with monkeypatch.context() as patch:
        patch.setattr(SignatureFile, "append", append_read_and_fail)
        with pytest.raises(agidb.StoreError):
            db.observe("lost ferry")
    lost = signature_file(db).read_bytes()[place(1)]
    open_db(encryption_key=KEY).observe("The kayak is blue")
    assert signature_file(db).read_bytes()[place(1)][:12] != lost[:12] != bytes(12)
    assert db.check().problems == ()
    assert lanes(db, [1]) == lanes(open_db(encryption_key=KEY), [1])


@pytest.mark.parametrize("change", ["flipped", "swapped", "header"])
def test_a_changed_page_of_the_database_is_refused(reopen, change):
    with reopen() as db, db._context.read() as snapshot:
        first, second = snapshot.column(
            "SELECT pageno FROM dbstat WHERE name = 'episodes' AND pagetype = 'leaf' LIMIT 2"
        )
    file = db.path / "meta.sqlite"
    pages = np.fromfile(file, np.uint8).reshape(-1, 4096)
    if change == "flipped":
        pages[first - 1, 2000] ^= 1
    elif change == "swapped":
        pages[first - 1] = pages[second - 1]
    else:
        pages[0, 19] ^= 3  # the journal's mode, which is stored in the clear
    pages.tofile(file)
    with pytest.raises(agidb.DamagedStoreError, match="sqlite is damaged"):
        reopen().recall("blue kayak")
