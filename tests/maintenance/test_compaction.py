"""Compaction and reindexing write a new generation, and change no answer."""

import os
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from store_probes import (
    STORY,
    OtherEncoder,
    answers,
    execute,
    files_holding,
    flip,
    offset_of,
    signature_file,
    signature_of,
)

import agidb
from agidb._maintenance.compaction import worth_compacting
from agidb._maintenance.signature_rewrite import Rewrite
from agidb._store.index import placements
from agidb._store.index.drafts import SignatureDraft


@pytest.fixture
def db(open_db, clock):
    db = open_db(clock=clock)
    db.observe_many(STORY)
    return db


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(placements, "_BATCH_SLOTS", 2)
    monkeypatch.setattr(placements, "_BATCH_LISTS", 3)


@pytest.fixture
def after_batches(monkeypatch, small_batches):
    """Runs one action after each batch of a draft, though not after an action's own batches."""

    def schedule(*actions):
        waiting, add, busy = list(actions), SignatureDraft.add, []

        def add_and_act(*arguments):
            add(*arguments)
            if waiting and not busy:
                busy.append(True)
                waiting.pop(0)()
                busy.clear()

        monkeypatch.setattr(SignatureDraft, "add", add_and_act)
        return waiting

    return schedule


def erase(db, **target):
    return db.unlearn(**target, reason="asked", erase=True)


def size(db):
    return db.stats().bytes


def test_answers_are_the_same_for_open_readers_and_after_a_restore(db, open_db, clock):
    other = open_db(namespace="other", clock=clock)
    other.observe_many(STORY)
    erase(db, source="secret")
    whole, theirs = answers(db), answers(other)
    unlearned = db.unlearn(source="diary", reason="a mistake")
    before, reader = answers(db), open_db(readonly=True, clock=clock)
    assert answers(reader) == before
    report = db.compact()
    assert (report.slots_freed, report.signed, report.log_truncated) == (1, 0, True)
    assert signature_file(db).name == "000002.slots"
    assert (answers(db), answers(reader), answers(other)) == (before, before, theirs)
    db.restore(unlearned.audit_id)
    assert answers(reader) == whole
    db.observe("The boiler is mended", session_id="b")
    assert db.doctor().ok
    assert db.compact().slots_freed == 0


@settings(max_examples=6)
@given(st.lists(st.sampled_from(["keep", "unlearn", "erase"]), min_size=7, max_size=7))
def test_the_file_is_that_of_a_store_that_was_never_told(fates):
    def rows(db):
        with db._context.read(signatures=True) as snapshot:
            blocks = [placements.mapped(snapshot.slots, h) for h in placements.batches(snapshot)]
        same = ["at", "digest", "first", "passages", "previous", "next", "length", "traits"]
        return [(b.rows[same].tolist(), b.prefixes.tobytes(), b.details.tobytes()) for b in blocks]

    with tempfile.TemporaryDirectory() as folder:
        options = {"encoder": "lexical", "timezone": "UTC", "clock": lambda: 1.75e9}
        with (
            agidb.open(f"{folder}/a", **options) as db,
            agidb.open(f"{folder}/b", **options) as twin,
        ):
            twin.observe_many(n for n, fate in zip(STORY, fates, strict=True) if fate != "erase")
            audit_ids = [
                fate == "keep" or db.unlearn(ids=[id], reason="r", erase=fate == "erase").audit_id
                for id, fate in zip(db.observe_many(STORY), fates, strict=True)
            ]
            db.compact()
            for audit_id, fate in zip(audit_ids, fates, strict=True):
                if fate == "unlearn":
                    db.restore(audit_id)
            for one in (db, twin):
                one.observe_many({"text": "And so on", "session_id": name} for name in "ab")
            assert rows(db) == rows(twin)
            assert answers(db) == answers(twin)
            assert db.doctor().ok


def test_adding_and_erasing_2000_notes_ten_times_leaves_the_size_of_the_live_data(open_db):
    db, twin = (open_db(name, extractor=None) for name in ("churned", "twin"))
    for one in (db, twin):
        one.observe_many(f"kept note {n} about topic {n % 97}" for n in range(2000))
    for turn in range(10):
        db.observe_many({"text": f"note {turn} {n}", "source": "churn"} for n in range(2000))
        erase(db, source="churn")
    with db._context.read() as snapshot:
        assert worth_compacting(snapshot)
    report = db.compact()
    twin.compact()
    with db._context.read() as snapshot:
        assert not worth_compacting(snapshot)
    assert report.slots_freed == 20_000
    assert report.bytes_before > 5 * size(twin)
    # What stays for ever is each erased id, in the audit log and as a tombstone.
    assert report.bytes_after == size(db) < size(twin) + 20_000 * 100
    assert db.check().ok


def test_free_pages_go_back_to_the_disk(db):
    execute(db.path, "CREATE TABLE t AS SELECT zeroblob(10000000); DROP TABLE t")
    with db._context.read() as snapshot:
        assert worth_compacting(snapshot)
    assert db.compact().bytes_after < 3_000_000


def test_what_is_past_restoring_is_erased_first(db, clock):
    db.unlearn(source="secret", reason="asked")
    assert db.compact().slots_freed == 0
    clock.advance(days=31)
    assert db.compact().slots_freed == 1
    db.close()
    assert not files_holding(db.path, [b"ylograph"])


def test_a_damaged_slot_is_signed_again_and_not_given_a_good_checksum(db):
    erase(db, source="secret")
    before = answers(db)
    flip(signature_file(db), offset_of(2, "prefix"))
    assert db.compact().signed == 1
    assert answers(db) == before


@pytest.mark.parametrize("entries", ["x'11000000'", "x'11'"], ids=["an erased slot", "cut short"])
def test_a_damaged_index_is_not_renumbered(db, entries):
    erase(db, source="secret")
    execute(db.path, f"UPDATE terms SET tail = {entries} WHERE term = 'kayak'")
    with pytest.raises(agidb.DamagedStoreError, match="doctor --repair"):
        db.compact()
    assert db.doctor(repair=True).ok
    assert db.compact().slots_freed == 1


def test_a_slow_iteration_neither_skips_nor_repeats_across_a_compaction(open_db, clock):
    db = open_db(clock=clock)
    ids = db.observe_many(f"note {n}" for n in range(40))
    erase(db, ids=ids[:5])
    episodes = db.between()
    first = next(episodes)
    db.compact()
    assert [episode.id for episode in (first, *episodes)] == ids[5:]


REWRITES = {"compact": lambda db: db.compact(), "reindex": lambda db: db.reindex(signatures=True)}


@pytest.mark.parametrize("rewrite", REWRITES)
class TestMeanwhile:
    if os.name == "nt":  # which keeps a draft while it is open, so an erasure stays pending
        pytestmark = pytest.mark.filterwarnings("ignore::agidb.ErasureWarning")

    def test_an_erasure_is_not_undone(self, db, open_db, clock, after_batches, rewrite):
        needles = [b"ylograph", *signature_of(db, 1)]
        erase(db, source="diary")

        def erase_and_look():
            with open_db(clock=clock) as other:
                complete = erase(other, source="secret").complete
            assert complete == (os.name != "nt")
            assert complete == (not files_holding(db.path / "signatures", needles))

        waiting = after_batches(erase_and_look)
        REWRITES[rewrite](db)
        assert not waiting
        assert not files_holding(db.path / "signatures", needles)
        assert len(answers(db)[0]) == len(STORY) - 3
        if os.name == "nt":
            open_db(clock=clock)  # which finishes the erasure
        assert db.doctor().ok

    def test_erasures_cannot_starve_it(self, db, monkeypatch, rewrite):
        doomed = db.observe_many(f"note {n}" for n in range(9))
        erase(db, ids=[doomed.pop()])
        catch_up = Rewrite._catch_up
        monkeypatch.setattr(
            Rewrite, "_catch_up", lambda self: (catch_up(self), erase(db, ids=[doomed.pop()]))
        )
        REWRITES[rewrite](db)
        assert len(doomed) == 6
        assert db.compact().slots_freed == 0
        assert db.doctor().ok

    @pytest.mark.parametrize("rival", REWRITES)
    def test_writes_and_another_rewrite_go_on(
        self, db, open_db, clock, after_batches, rewrite, rival
    ):
        twin, extra = open_db("twin", clock=clock), {"text": "A new kayak", "session_id": "a"}
        twin.observe_many([*(note for note in STORY if not note.get("source")), extra])
        erase(db, source="secret")
        waiting = after_batches(
            lambda: db.unlearn(source="diary", reason="asked"),
            lambda: (REWRITES[rival](db), db.observe(**extra)),
        )
        REWRITES[rewrite](db)
        assert not waiting
        assert answers(db) == answers(twin)
        assert db.doctor().ok
        assert signature_file(db)


class TestChangingTheEncoder:
    def interrupt(self, db, after_batches):
        def stop():
            raise KeyboardInterrupt

        after_batches(lambda: None, stop)
        with pytest.raises(KeyboardInterrupt):
            db.reindex(encoder=OtherEncoder())

    def test_it_resumes_across_a_compaction_and_a_torn_end(self, db, open_db, clock, after_batches):
        erase(db, source="secret")
        before = answers(db)
        self.interrupt(db, after_batches)
        db.compact()
        assert answers(db) == before
        (draft,) = (db.path / "signatures").glob("*.unfinished")
        flip(draft, offset_of(2, "prefix"))
        heard = []
        report = db.reindex(encoder=OtherEncoder(heard.extend))
        assert (report.signed, report.resumed) == (6, 3)
        assert "kayak" not in heard
        assert "dentist" in heard
        twin = open_db("twin", encoder=OtherEncoder(), clock=clock)
        twin.observe_many(note for note in STORY if note.get("source") != "secret")
        moved = open_db(encoder=OtherEncoder(), clock=clock)
        assert answers(moved) == answers(twin)
        assert moved.doctor().ok
        assert signature_file(moved)
        assert moved.audit.entries()[-1].reason == "encoder lexical to other"

    def test_another_encoder_does_not_take_over_the_work(self, db, after_batches):
        self.interrupt(db, after_batches)
        assert db.reindex(signatures=True).resumed == 0
        assert signature_file(db)

    def test_an_erasure_reaches_the_interrupted_work(self, db, after_batches):
        self.interrupt(db, after_batches)
        erase(db, source="secret")
        assert signature_file(db).suffix == ".slots"

    def test_what_is_restored_later_has_the_new_signatures(self, db, open_db, clock):
        twin = open_db("twin", encoder=OtherEncoder(), clock=clock)
        twin.observe_many(STORY)
        goals = [
            (one.set_goal("mend the boiler"), one.set_goal("sell the kayak")) for one in (db, twin)
        ]
        unlearned = [
            db.unlearn(ids=[goals[0][0]], reason="a mistake"),
            db.unlearn(source="diary", reason="a mistake"),
        ]
        db.reindex(encoder=OtherEncoder())
        moved = open_db(encoder=OtherEncoder(), clock=clock)
        for report in unlearned:
            moved.restore(report.audit_id)
        imprints = "SELECT text, prefixes, details FROM imprints ORDER BY record"
        assert len(execute(moved.path, imprints)) == 2
        assert execute(moved.path, imprints) == execute(twin.path, imprints)
        assert answers(moved) == answers(twin)
