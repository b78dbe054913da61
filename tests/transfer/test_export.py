"""Exports: round trips, merges, refusals, and the formats for other tools."""

import csv
import json
import os
import sqlite3
from contextlib import closing

import pytest
from archive_stories import knowledge, recalled, tell_everything
from click.testing import CliRunner
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from media_samples import toys
from store_probes import OtherEncoder, files_holding

import agidb
from agidb._transfer.format import TABLES
from agidb.cli import main


@pytest.fixture
def source(open_db, clock):
    db = open_db("source", clock=clock, media=toys())
    db.times = tell_everything(db, clock)
    return db


@pytest.fixture
def target(open_db, clock):
    return open_db("target", clock=clock)


def exported(db, path):
    return db.export(path, overwrite=True).path


def records_in(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def save(path, records):
    path.write_text("".join(f"{json.dumps(one)}\n" for one in [*records[:-1], {"type": "end"}]))
    return path


@pytest.mark.parametrize("name", ["all.jsonl", "all.parquet"])
def test_a_round_trip_gives_the_same_answers_at_every_time(source, target, tmp_path, name):
    report = source.export(tmp_path / name)
    assert set(report.counts) == set(TABLES.values())  # so the story leaves no type out
    loaded = target.import_from(report.path)
    assert (loaded.format, loaded.already_stored, loaded.skipped) == ("agidb", 0, ())

    again, first = (records_in(exported(db, tmp_path / "x.jsonl"))[1:-1] for db in (target, source))
    marks = ("salt", "tombstone")
    assert [r for r in again if r["type"] not in marks] == [
        r for r in first if r["type"] not in marks
    ]
    assert all(one in again for one in first if one["type"] in marks)
    for known_at in (*source.times, None):
        assert knowledge(target, known_at) == knowledge(source, known_at)
        assert recalled(target, known_at) == recalled(source, known_at)
    assert target.semantic.atoms() == source.semantic.atoms() != []
    assert target.sessions.get("s2") == source.sessions.get("s2")
    assert target.procedures.find("deploy the service") == source.procedures.all()
    assert target.consolidate().episodes_seen == 0
    assert target.check().ok


def test_importing_twice_changes_nothing(source, target, tmp_path):
    path = exported(source, tmp_path / "all.jsonl")
    added = target.import_from(path, dry_run=True).added
    assert not list(target.between())
    assert target.import_from(path).added == added
    for db in (target, source):
        before = exported(db, tmp_path / "x.jsonl").read_bytes()
        report = db.import_from(path)
        assert (report.added, report.already_stored, report.skipped) == (0, added, ())
        assert exported(db, tmp_path / "x.jsonl").read_bytes() == before


def test_a_store_with_another_encoder_knows_the_same(source, open_db, clock, tmp_path):
    target = open_db("other", encoder=OtherEncoder(), clock=clock)
    target.import_from(exported(source, tmp_path / "all.jsonl"))
    for known_at in (*source.times, None):
        assert knowledge(target, known_at) == knowledge(source, known_at)
    assert "egret" in target.recall("wifi password").matches[0].text
    assert target.check().ok


def test_an_interrupted_import_is_finished_by_the_next(source, target, tmp_path):
    path = exported(source, tmp_path / "all.jsonl")
    for most in (1, 10, 40, 90):

        def interrupt(done, total, most=most):
            if done >= most:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            target.import_from(path, progress=interrupt)
        assert target.check().ok
    target.import_from(path)
    assert knowledge(target) == knowledge(source)
    assert target.semantic.atoms() == source.semantic.atoms()


def test_a_merge_keeps_what_is_later_and_time_runs_on(source, target, clock, tmp_path):
    target.pins.set("style", "Be exact")
    own = target.observe("My bicycle is green")
    report = target.import_from(exported(source, tmp_path / "all.jsonl"))
    assert "next consolidation" in report.skipped[-1]
    assert target.pins.get("style").text == "Be exact"
    target.consolidate()
    assert [atom.id for atom in target.semantic.atoms()] == [
        one.id for one in source.semantic.atoms()
    ]
    faded = {event.record_id for event in target.what_did_i_learn(kinds=["faded"])}
    assert own not in faded
    assert target.check().ok


def test_new_writes_come_after_those_of_a_faster_clock(open_db, clock, tmp_path):
    fast = open_db("fast", clock=lambda: clock.now.timestamp() + 3600)
    fast.pins.set("style", "Old")
    slow = open_db("slow", clock=clock)
    slow.import_from(exported(fast, tmp_path / "all.jsonl"))
    slow.pins.set("style", "New")
    old, new = slow.pins.history("style")
    assert (new.text, new.provenance.recorded_at > old.provenance.recorded_at) == ("New", True)

    clock.advance(days=-30)
    with pytest.raises(agidb.InputError, match=r"line 2.*set the clock"):
        open_db("slower", clock=clock).import_from(tmp_path / "all.jsonl")


def test_forgotten_words_are_never_exported(source, tmp_path):
    text = exported(source, tmp_path / "all.jsonl").read_text("utf-8").lower()
    assert not [word for word in ("quillon", "bees", "tamsin", "sails") if word in text]


@pytest.mark.parametrize("erase", [False, True])
def test_an_older_export_brings_nothing_back(source, target, tmp_path, erase):
    source.facts.register_predicate("mentors", wordings=["learns from Sarah Chen"])
    lisbon = source.facts.history("I", "lives_in")[0]
    source.facts.retract(lisbon.id, reason="Sarah Chen said so")
    old = exported(source, tmp_path / "old.jsonl")
    source.unlearn(concept="Sarah Chen", erase=erase)
    new, expected = exported(source, tmp_path / "new.jsonl"), knowledge(source)

    assert ("was erased" if erase else "was unlearned") in source.import_from(old).skipped[0]
    target.import_from(new)
    target.import_from(old)
    for db in (source, target):
        assert knowledge(db) == expected
        assert b"sarah" not in exported(db, tmp_path / "x.jsonl").read_bytes().lower()
        assert db.check().ok


def test_a_newer_export_takes_away_what_has_been_erased(source, target, tmp_path):
    target.import_from(exported(source, tmp_path / "old.jsonl"))
    source.unlearn(concept="Sarah Chen", erase=True)
    assert target.import_from(exported(source, tmp_path / "new.jsonl")).erased
    assert knowledge(target) == knowledge(source)
    target.close()
    assert not files_holding(target.path, [b"Sarah", b"sarah"])


def test_a_tombstone_that_has_travelled_erases_nothing_restorable(db, open_db, tmp_path):
    audit_id = db.unlearn(ids=[db.observe("A mistake")]).audit_id
    other = open_db("other")
    other.import_from(exported(db, tmp_path / "a.jsonl"))
    db.import_from(exported(other, tmp_path / "b.jsonl"))
    assert db.restore(audit_id).episodes


def test_erased_messages_stay_out_of_the_new_store_too(db, open_db, tmp_path):
    chat = tmp_path / "chat.jsonl"
    chat.write_text('{"text": "Quillon keeps bees"}\n{"text": "It rains"}\n')
    db.import_from(chat)
    db.unlearn(concept="Quillon", erase=True)
    other = open_db("other")
    other.import_from(exported(db, tmp_path / "all.jsonl"))
    assert other.import_from(chat).added == 0


def test_another_namespace_of_the_same_store_is_refused(source, open_db, clock, tmp_path):
    other = open_db("source", namespace="other", clock=clock)
    assert other.export(tmp_path / "empty.jsonl").counts == {}
    with pytest.raises(agidb.ConflictError, match="another namespace"):
        other.import_from(exported(source, tmp_path / "all.jsonl"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], r"line \d+: this is not a whole line"),
        (lambda data: data[: data.rindex(b"\n", 0, -1)], r"cut short after line \d+"),
        (lambda data: data.replace(b"Lisbon", b"Madrid"), r"line \d+: the lines before"),
        (lambda data: data + data, "after the last line"),
        (lambda data: data.replace(b'"version":2', b'"version":3'), "upgrade agidb"),
        (lambda data: data.replace(b'"state":"paused"', b'"state":"x"'), r"line \d+: state must"),
        (lambda data: data.replace(b"Z", b""), "no time zone"),
        (lambda data: data.replace(b"egret", b"\\ud800"), "lone surrogate"),
    ],
)
def test_a_damaged_export_is_refused_whole(source, target, tmp_path, damage, message):
    path = exported(source, tmp_path / "all.jsonl")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(agidb.InputError, match=message):
        target.import_from(path)
    assert target.export(tmp_path / "x.jsonl").counts == {}


def test_a_damaged_parquet_file_is_refused(source, target, tmp_path):
    path = exported(source, tmp_path / "all.parquet")
    data = path.read_bytes()
    for damaged in (data[:-100], data[:200] + bytes(100) + data[300:]):
        path.write_bytes(damaged)
        with pytest.raises(agidb.InputError, match="cut short or damaged"):
            target.import_from(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_export_that_was_saved_again_reads_the_same(source, target, tmp_path, encoding):
    text = exported(source, tmp_path / "all.jsonl").read_text("utf-8")
    (tmp_path / "saved.txt").write_text(f"\n{text}\n", encoding, newline="\r\n")
    target.import_from(tmp_path / "saved.txt")
    assert knowledge(target) == knowledge(source)


@settings(suppress_health_check=list(HealthCheck), phases=[Phase.generate])
@given(st.data())
def test_an_edited_export_is_refused_or_leaves_a_sound_store(source, clock, tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("edited")
    records = records_in(exported(source, folder / "all.jsonl"))
    body = st.sampled_from(records[1:-1])
    for record in data.draw(st.lists(body, min_size=1, max_size=4)):
        name = data.draw(st.sampled_from(sorted(record.keys() - {"type"})))
        alike = [one[name] for one in records if name in one and one["type"] == record["type"]]
        record[name] = data.draw(st.sampled_from([*alike, None]))
    for at in data.draw(st.lists(st.integers(1, len(records) - 12), max_size=8)):
        records.insert(data.draw(st.integers(1, len(records) - 2)), records.pop(at))
    with agidb.open(folder / "store", encoder="lexical", timezone="UTC", clock=clock) as db:
        try:
            db.import_from(save(folder / "all.jsonl", records))
        except agidb.InputError:
            assert not list(db.between())
        knowledge(db), recalled(db), db.consolidate()
        db.unlearn(concept="Sarah Chen", erase=True)
        assert db.check().ok


def test_a_file_is_private_and_is_replaced_whole_or_not_at_all(source, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    path = exported(source, folder / "all.jsonl")
    before = path.read_bytes()
    assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
    with pytest.raises(ZeroDivisionError):
        source.export(path, overwrite=True, progress=lambda done, total: 1 / 0)
    assert (list(folder.iterdir()), path.read_bytes()) == ([path], before)
    for wrong, message in (
        (path, "already exists"),
        (folder / "all.xlsx", "names no format"),
        (folder / "no" / "all.jsonl", "no folder"),
    ):
        with pytest.raises(agidb.InputError, match=message):
            source.export(wrong)
    with pytest.raises(agidb.InputError, match="inside the store"):
        source.export(source.path / "meta.sqlite", overwrite=True)


def test_no_cell_of_a_csv_is_a_formula(db, tmp_path):
    texts = ["=1+1", " +2", "-3", "@SUM(A1)", "\t=4", "a;=5", "a\n=6", 'plain, "quoted" é - dash']
    db.observe_many({"text": text, "speaker": "=A1"} for text in texts)
    with exported(db, tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    guarded = ["'=1+1", "' +2", "'-3", "'@SUM(A1)", "'\t'=4", "a;'=5", "a\n'=6", texts[-1]]
    assert [row["text"] for row in rows] == guarded
    assert {row["speaker"] for row in rows} == {"'=A1"}


def test_the_flat_database_and_the_arrow_tables_hold_every_record(source, tmp_path):
    report = source.export(tmp_path / "all.db")
    with closing(sqlite3.connect(report.path)) as flat:
        for table, count in report.counts.items():
            assert flat.execute(f"SELECT count(*) FROM {table}").fetchone() == (count,)
            assert source.to_arrow(table).num_rows == count
        join = "SELECT text FROM facts JOIN episodes e ON e.id = episode_id WHERE object = 'Lisbon'"
        assert flat.execute(join).fetchone() == ("I live in Lisbon",)
    first = next(source.between())
    row = source.to_arrow().to_pylist()[0]
    assert (row["id"], row["at"], json.loads(row["metadata"])) == (
        first.id,
        first.at,
        first.metadata,
    )
    with pytest.raises(agidb.InputError, match="choose from"):
        source.to_arrow("episode")


def test_the_commands(db, tmp_path):
    def run(store, *words, status=0):
        options = ["--db", str(store), "--encoder", "lexical"]
        result = CliRunner().invoke(main, [*options, *map(str, words)])
        assert result.exit_code == status, result.output
        return result.output

    db.observe("Bob lives in Oslo")
    assert "episodes" in run(db.path, "export", tmp_path / "all.jsonl")
    assert "already exists" in run(db.path, "export", tmp_path / "all.jsonl", status=1)
    facts = run(db.path, "export", tmp_path / "f.csv", "--table", "facts", "--json")
    assert json.loads(facts)["counts"] == {"facts": 1}
    run(tmp_path / "new", "import", tmp_path / "all.jsonl")
    assert "Oslo" in run(tmp_path / "new", "recall", "Where does Bob live?")
