"""The doctor names each fault, changes nothing unasked, and repairs what is derived."""

import json
import os

import pytest
from click.testing import CliRunner
from store_probes import (
    STORY,
    OtherEncoder,
    answers,
    execute,
    flip,
    lose,
    offset_of,
    signature_file,
)

from agidb._encode.model_catalog import MINILM
from agidb._store.tables import claims
from agidb.cli import main


@pytest.fixture
def db(open_db, clock):
    """With live, unlearned and erased episodes, and a second namespace."""
    db = open_db(clock=clock)
    db.observe_many(STORY)
    db.set_goal("mend the boiler")
    open_db(namespace="other", clock=clock).observe("Their canoe is due on 1 June 2024")
    db.unlearn(source="secret", reason="asked", erase=True)
    return db


def faulty(report):
    return {finding.name for finding in report.findings if not finding.ok}


def test_a_sound_store_passes_every_probe_and_is_not_written(db, open_db):
    db.close()
    before = execute(db.path, "SELECT * FROM state"), signature_file(db).read_bytes()
    for report in (open_db(readonly=True).doctor(), open_db().doctor(repair=True)):
        assert report.ok
        probes = [f.summary for f in report.findings if f.name.startswith("search by")]
        assert len(probes) == 5
        assert all(summary.endswith(" found") for summary in probes)
    assert (execute(db.path, "SELECT * FROM state"), signature_file(db).read_bytes()) == before


def test_an_empty_store_says_that_it_probed_nothing(open_db):
    report = open_db().doctor()
    assert report.ok
    assert report.findings[-1].summary == "nothing to try it on"


def sql(statement):
    return lambda db: execute(db.path, statement)


REPAIRABLE = {
    "lost term": ("index", sql("DELETE FROM terms WHERE term = 'kayak'")),
    "lost filters": ("index", sql("DELETE FROM terms WHERE term LIKE ' _%'")),
    "their term": ("index", sql("DELETE FROM terms WHERE term = 'cano'")),
    "all terms": ("search by terms", sql("DELETE FROM terms")),
    "wrong entry": ("index", sql("UPDATE terms SET tail = x'11000000' WHERE term = 'kayak'")),
    "wrong count": ("index", sql("UPDATE terms SET count = 9 WHERE term = 'kayak'")),
    "stray term": ("index", sql("INSERT INTO terms VALUES (1, 'stray', 1, x'11000000')")),
    "lost spelling": ("index", sql("DELETE FROM spellings WHERE word = 'boiler'")),
    "wrong witness": ("index", sql("UPDATE spellings SET witness = 1 WHERE word = 'boiler'")),
    "stray time": ("index", sql("UPDATE mentioned_times SET first_slot = 1 WHERE space = 1")),
    "imprint": ("signatures", sql("UPDATE imprints SET details = x'00'")),
    "lost file": ("signatures", lambda db: lose(signature_file(db))),
    "flipped bit": ("signatures", lambda db: flip(signature_file(db), offset_of(0, "detail"), 1)),
    "not blank": ("signatures", lambda db: flip(signature_file(db), offset_of(1, "detail"))),
    "pending erasure": ("erasures", sql("INSERT INTO pending_erasures VALUES (NULL, 0)")),
    "manifest": ("manifest", lambda db: (db.path / "manifest.toml").unlink()),
}
if os.name == "posix":
    REPAIRABLE["exposed"] = ("permissions", lambda db: signature_file(db).chmod(0o644))


@pytest.mark.parametrize("damage", REPAIRABLE)
def test_what_is_derived_is_found_and_rebuilt(db, damage):
    whole = answers(db)
    unlearned = db.unlearn(source="diary", reason="a mistake")
    db.observe("The dentist is on 3 May 2024", source="again")
    before = answers(db)
    name, harm = REPAIRABLE[damage]
    harm(db)
    assert name in faulty(db.doctor())
    report = db.doctor(repair=True)
    assert report.ok
    assert name in {finding.name for finding in report.findings if finding.repaired}
    assert db.audit.entries()[-1].action == "repair"
    assert answers(db) == before
    db.unlearn(source="again", reason="a repeat")
    db.restore(unlearned.audit_id)
    assert answers(db) == whole


LASTING = {
    "lost episode": ("database", "DELETE FROM episodes WHERE text = 'The boiler leaks'"),
    "lost dead slots": ("database", "DELETE FROM dead_slots"),
    "lost unlearned episode": ("database", "DELETE FROM forgotten_episodes"),
    "lost holds": ("database", "DELETE FROM holds"),
    "lost goal": ("database", "DELETE FROM goals"),
    "miscount": ("database", "UPDATE spaces SET episodes = 0"),
    "edited audit": ("audit", "UPDATE audit SET reason = 'routine'"),
}


@pytest.mark.parametrize("damage", LASTING)
def test_what_cannot_be_derived_is_not_papered_over(db, damage):
    db.unlearn(source="diary", reason="a mistake")
    name, statement = LASTING[damage]
    execute(db.path, statement)
    (finding,) = (f for f in db.doctor(repair=True).findings if f.name == name)
    assert "backup" in finding.problems[0]
    assert db.check().ok == (name != "database")


def test_probes_notice_an_encoder_that_has_changed_under_its_name(open_db):
    class Changed(OtherEncoder):
        def encode(self, words):
            return -super().encode(words)

    open_db(encoder=OtherEncoder()).observe_many(STORY)
    db = open_db(encoder=Changed())
    assert db.check().ok
    assert faulty(db.doctor()) == {"search by prefixes", "search by lanes"}
    assert db.doctor(repair=True).ok


def test_probes_notice_a_search_that_finds_nothing(db, monkeypatch):
    monkeypatch.setattr(claims, "of_subject", lambda *_: [])
    monkeypatch.setattr("agidb._store.tables.episodes.slots_mentioning", lambda *_: [])
    assert faulty(db.doctor()) == {"search by facts", "search by time"}


def test_a_model_file_with_the_wrong_hash(open_db, tmp_path):
    for name in MINILM.hashes:
        (file := tmp_path / "models" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("not the model")
    db = open_db(encoder="minilm", model_dir=tmp_path / "models")
    (finding,) = (finding for finding in db.doctor().findings if not finding.ok)
    assert finding.name == "model"
    assert "pinned hash" in finding.problems[0]


class TestCommands:
    @pytest.fixture
    def run(self, db):
        def run(*arguments, status=0):
            words = ["--db", *map(str, (db.path, *arguments))]
            result = CliRunner().invoke(main, words, catch_exceptions=False)
            assert result.exit_code == status, result.output
            return json.loads(result.stdout) if "--json" in arguments else result.output

        return run

    def test_doctor(self, db, run):
        assert run("doctor", "--json")["ok"]
        lose(signature_file(db))
        assert "FAULTY    signatures" in run("doctor", status=1)
        assert "repaired  signatures" in run("doctor", "--repair")

    def test_compact_and_backup(self, run, open_db, tmp_path):
        assert "Freed 1 slot;" in run("compact")
        assert "Copied 7 episodes" in run("backup", tmp_path / "copy")
        assert "occupied" in run("backup", tmp_path / "copy", status=1)
        assert open_db("copy").check().ok

    @pytest.mark.filterwarnings("always::agidb.UpkeepWarning")  # the real clock is far ahead
    def test_audit(self, db, run, monkeypatch):
        db.unlearn(source="diary", reason="\x1b[2Jasked\n3  forged")
        assert len(run("audit").splitlines()) == 5  # two entries, and three lines about them
        assert "\x1b" not in run("audit")
        head = run("audit", "--verify", "--json")["head"]
        monkeypatch.setenv("AGIDB_AUDIT_KEY", "a key of more than sixteen bytes")
        run("compact")
        assert "lack this key's signature" in run("audit", status=1)
        assert "3 entries (hashes and signatures)" in run("audit", "--head", head)
        execute(db.path, "DELETE FROM audit WHERE position > 1")
        assert not run("audit", "--head", head, "--json", status=1)["ok"]


@pytest.mark.parametrize("remedy", ["accept", "erase"])
def test_a_text_that_has_decayed_is_named_and_not_believed(db, remedy):
    id = db.observe("The gate code is 4471")
    execute(db.path, "UPDATE episodes SET text = replace(text, '4471', '4571')")
    for _ in range(2):
        (finding,) = (f for f in db.doctor(repair=True).findings if f.name == "database")
        assert id in finding.problems[0]
    if remedy == "accept":
        db.reindex(signatures=True)
    else:
        db.unlearn(ids=[id], reason="damaged", erase=True)
    assert db.doctor(repair=True).ok
