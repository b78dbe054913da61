"""A clock that is wrong for a while costs nothing."""

import warnings
from datetime import timedelta

import pytest
from click.testing import CliRunner

import agidb
from agidb.cli import main


def texts(db):
    return sorted(episode.text for episode in db.between())


def faults(db, **options):
    return {one.name: one.problems for one in db.doctor(**options).findings if not one.ok}


@pytest.fixture
def db(open_db, clock):
    """Keeps things for a year, was told something yesterday, and has an unlearning to restore."""
    db = open_db(clock=clock)
    db.retention.set(365)
    db.observe("I live in Leeds")
    db.audit_id = db.unlearn(ids=[db.observe("Marta keeps bees")]).audit_id
    clock.advance(days=1)
    return db


@pytest.mark.parametrize("read", ["recall", "export", "backup", "dry run"])
def test_a_read_moves_nothing(db, open_db, clock, tmp_path, read):
    today, _ = clock.now, clock.set("2036-01-01")
    db.recall("Where do I live?")
    if read == "export":
        db.export(tmp_path / "early.jsonl")
    elif read == "backup":
        db.backup(tmp_path / "backup")
    elif read == "dry run":
        db.unlearn(concept="Leeds", dry_run=True)
    db.close()
    clock.set(today)
    again, peer = open_db(clock=clock), open_db("peer", clock=clock)
    assert again.get(again.observe("I like tea")).provenance.recorded_at == today
    assert again.retention.enforce().expired.get("episodes", 0) == 0
    assert again.restore(db.audit_id).episodes
    assert not faults(again)
    again.export(tmp_path / "all.jsonl")
    assert open_db("copy", clock=clock).import_from(tmp_path / "all.jsonl").added == 3
    again.sync(tmp_path / "vault")
    assert peer.sync(tmp_path / "vault").skipped == ()
    assert texts(peer) == texts(again) == ["I like tea", "I live in Leeds", "Marta keeps bees"]


def test_the_trace_of_such_a_read_does_not_outlive_the_period(db, clock):
    today, _ = clock.now, clock.set("2036-01-01")
    db.recall("Where do I live?", trace=True)
    clock.set(today)
    db.observe("I like tea")
    assert db.retention.enforce().expired["traces"] == 1


def test_maintenance_under_a_jumped_clock_erases_nothing(db, clock):
    clock.set("2036-01-01")
    db.observe("I like tea")
    for maintain in (db.consolidate, db.compact, db.retention.enforce):
        with pytest.warns(agidb.UpkeepWarning, match="--trust-clock"):
            maintain()
    assert db.restore(db.audit_id).episodes
    assert len(texts(db)) == 3


def test_a_real_silence_ends_by_a_word_or_by_waiting(db, open_db, clock):
    other = open_db(clock=clock, namespace="other")
    other.retention.set(365)
    other.observe("An old note")
    clock.advance(days=2000)
    db.observe("Back again")
    with pytest.warns(agidb.UpkeepWarning):
        assert db.retention.enforce().postponed == 3
    report = db.retention.enforce(trust_clock=True)
    assert (report.postponed, report.unlearnings_erased) == (0, (db.audit_id,))
    assert texts(db) == ["Back again"]
    clock.advance(days=366)
    assert other.retention.enforce().expired["episodes"] == 1


@pytest.mark.filterwarnings("always::agidb.UpkeepWarning")  # which the command prints
def test_the_command_fails_while_anything_is_postponed(db):
    db.retention.set(30)  # the real clock is over a year on
    command = ["--db", str(db.path), "retention", "enforce"]
    held = CliRunner().invoke(main, command)
    assert (held.exit_code, "--trust-clock" in held.output, len(texts(db))) == (1, True, 1)
    assert CliRunner().invoke(main, [*command, "--trust-clock"]).exit_code == 0
    assert texts(db) == []


def test_the_doctor_redates_writes_under_a_jumped_clock(db, open_db, clock, tmp_path):
    vault, peer, today = tmp_path / "vault", open_db("peer", clock=clock), clock.now
    clock.set("2036-01-01")
    with warnings.catch_warnings(action="ignore", category=agidb.UpkeepWarning):
        early = db.observe("I moved to Berlin. The dentist is tomorrow.")
        db.observe("I work at Vestas")
        db.observe("The lease ends", at="2027-03-01")
        goal = db.set_goal("Learn German")
        db.concepts.add_alias("Berlin", "BLN")
        db.consolidate()
    db.sync(vault)
    clock.set(today)
    db.observe("I work at Siemens")
    db.revise_goal(goal, state="paused")
    assert db.retention.enforce().expired == {}
    with pytest.warns(agidb.SyncWarning, match="agidb doctor"):
        db.sync(vault)
    assert peer.sync(vault).skipped
    assert "2036-01-01" in faults(db)["clock"][0]

    clock.advance(hours=1)
    assert not faults(db, repair=True)
    assert db.check().ok
    assert abs(db.get(early).at - today) < timedelta(days=1)
    assert [one.text for one in db.between("2027-01-01")] == ["The lease ends"]
    assert db.restore(db.audit_id).episodes
    db.sync(vault)
    assert peer.sync(vault).skipped == ()
    for one in (db, peer):
        assert len(texts(one)) == 6
        assert {fact.object for fact in one.facts.find("I")} >= {"Berlin", "Siemens"}
        assert one.facts.find("I", "works_at")[0].object == "Siemens"
        assert one.get(goal).state == "paused"
    assert db.recall("Where do I live?").matches[0].episode_id == early
    clock.advance(hours=1)
    assert db.get(db.observe("Now")).provenance.recorded_at == clock.now


@pytest.mark.parametrize("wrong", ["1970-01-02", "2025-06-03"])
def test_the_doctor_does_not_follow_a_clock_that_was_set_back(db, clock, wrong):
    for day in range(20):
        clock.advance(days=1)
        db.observe(f"Day {day}")
    before = list(db.between())
    clock.set(wrong)
    assert faults(db, repair=True)["clock"][0].endswith("set the clock")
    assert list(db.between()) == before


def test_what_a_lagging_clock_dated_is_kept_for_the_whole_period(db, clock):
    db.retention.set(30)
    today = clock.advance(days=60)
    clock.set("2001-01-01")
    db.observe("Said today")
    clock.set(today)
    db.observe("Said today too")
    with pytest.warns(agidb.UpkeepWarning):
        db.retention.enforce()
    assert texts(db) == ["Said today", "Said today too"]
    clock.advance(days=31)
    db.retention.enforce()
    assert texts(db) == []
