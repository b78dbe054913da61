"""After an erasure, no byte of what was erased is in any file of the store."""

import json
import os
import random
import subprocess
import sys

import decrypting
import numpy as np
import pytest
from store_probes import files_holding

import agidb
from agidb._forgetting import unlearning
from agidb._store.forgetting import scrub
from agidb._store.index.signatures import SignatureFile
from agidb._store.store import Store

# Read by another process, since closing the database here would drop this process's locks.
SEARCH = """
import json, pathlib, sys
sys.path.append(sys.argv[2])
from decrypting import readable
files = [readable(p) for p in pathlib.Path(sys.argv[1]).rglob("*") if p.is_file()]
texts = [file.lower() for file in files]
needles = json.load(sys.stdin)
print(json.dumps([n for n in needles if any(bytes.fromhex(n) in f for f in (*files, *texts))]))
"""


def found_in(db, *needles):
    coded = {(n.lower().encode() if isinstance(n, str) else n).hex(): n for n in needles}
    command = [sys.executable, "-c", SEARCH, str(db.path), os.path.dirname(decrypting.__file__)]
    done = subprocess.run(
        command, input=json.dumps(list(coded)), capture_output=True, text=True, check=True
    )
    return [coded[one] for one in json.loads(done.stdout)]


def signatures_of(db, slot):
    with db._context.read(signatures=True) as snapshot:
        slots = np.array([slot], np.uint32)
        prefixes, details = snapshot.slots.signatures(slots)
        digest = snapshot.slots.rows(slots)["digest"].tobytes()
        return [prefixes.tobytes(), details[0, :32].tobytes(), digest]


def tell_everywhere(db, name):
    """Puts a name into every place that takes words."""
    said = db.observe(f"{name} Vexley works at Norvik Bank", source=f"{name}.txt", key=f"k-{name}")
    db.observe(f"I think {name} likes Thai food", session_id=f"with {name}", trace_id=f"{name}-1")
    db.observe("Good morning", speaker=name, metadata={"to": [f"{name}@example.org"]})
    db.observe("She paid", facts=[(f"{name}'s aunt", "paid", "Bob")])
    db.observe("They are married", facts=[("Bob", f"married like {name}", "Carla")])
    db.supersede(db.observe("The gate code is 4417"), "The code is 9021", reason=f"{name} said so")
    wrong = db.facts.changes(db.observe("Bob lives in Oslo")).stated[0]
    db.facts.retract(wrong.id, reason=f"{name} denied it")
    wrong = db.facts.changes(db.observe("Carla lives in Rome")).stated[0]
    db.facts.correct(wrong.id, object="Milan", reason=f"according to {name}")
    db.facts.register_predicate("befriends", wordings=[f"is pals with {name}"])
    db.concepts.add_alias(f"{name} Vexley", "Vexy")
    db.concepts.set_type(f"{name} Vexley Holdings", "company")
    db.revise_goal(db.set_goal("Plan dinner"), state="paused", reason=f"{name} is away")
    db.set_goal("Book a room", criteria=[f"{name} approves"])
    db.revise_belief(
        db.assert_belief("Banks pay well", evidence=[said]), confidence=0.4, reason="x"
    )
    db.assert_belief(f"{name} is punctual", confidence=0.9)
    db.procedures.add("escalate", trigger="an outage", steps=["look", f"call {name}"])
    db.pins.set("boss", f"Report to {name}")
    db.sessions.end(db.sessions.start(goal="tidy up"), files=[f"src/{name.lower()}/notes.py"])
    for _ in range(2):
        db.sense(f"{name} walked in")
    db.recall(f"who is {name}?", trace=True)
    db.recall(f"{name[:-2]}{name[-1]}", trace=True, source="none")
    db.consolidate()


@pytest.mark.parametrize("first", ["nothing", "concept", "source"])
def test_a_name_leaves_every_table(db, first):
    tell_everywhere(db, "Quillon")
    db.concepts.add_alias("Quillon Vexley", "Quillon")
    needles = ["Quillon", "nolliuq", "Vexley", "Vexy", *signatures_of(db, 0)]
    assert found_in(db, *needles) == needles
    if first != "nothing":
        target = {"concept": "Quillon Vexley", "source": "Quillon.txt"}[first]
        db.unlearn(**{first: target}, reason="a first thought")

    report = db.unlearn(concept="Quillon Vexley", reason="Quillon's wish, Mr Vexley", erase=True)

    assert found_in(db, *needles) == []
    assert report.complete
    assert any("backups" in place for place in report.beyond_reach)
    assert db.audit.entries()[-1].reason == "[forgotten]'s wish, Mr [forgotten]"
    assert [e.text for e in db.between()] == [
        "The gate code is 4417",
        "The code is 9021",
        "Bob lives in Oslo",
        "Carla lives in Rome",
        "Correction: Carla lives_in Milan",
    ]
    assert [fact.object for fact in db.facts.find(predicate="lives in")] == ["Milan"]
    assert db.check().problems == ()


def test_a_namespace_is_erased_and_others_stay(open_db):
    db, other = open_db(namespace="leaver"), open_db(namespace="stayer")
    other.observe("Marta keeps bees")
    tell_everywhere(db, "Quillon")
    earlier = db.unlearn(source="Quillon.txt", reason="a first thought")

    report = db.retention.erase_namespace(reason="account closed")

    words = ["Quillon", "Norvik", "gate code", "Oslo", "Milan", "befriend", "dinner", "outage"]
    assert found_in(db, *words, "Marta") == ["Marta"]
    assert set(earlier.episodes) < set(report.episodes)
    assert not db.recall("anything").matches
    assert (db.goals(), db.concepts.all(), db.pins.all()) == ([], [], [])
    with pytest.raises(agidb.ConflictError, match="erased"):
        db.restore(earlier.audit_id)
    db.observe("A fresh start")
    assert other.recall("bees").matches[0].text == "Marta keeps bees"
    assert db.check().problems == ()


def test_no_page_of_a_large_store_keeps_a_copy(open_db):
    db, rng = open_db(extractor=None), random.Random(0)

    def word(secret):
        letters = "".join(rng.choices("bcdfghjklmnpqrtvwxz", k=rng.randint(8, 14)))
        return letters[:3] + "secrut" * secret + letters[3:]

    def item(secret):
        words = [word(secret) for _ in range(6)]
        labels = {"key": words[0], "speaker": words[1], "session_id": words[2]}
        facts = [(words[3], "knows", words[4])]
        return {"text": " ".join(words), "source": f"s{secret}", "facts": facts, **labels}

    db.observe_many(item(rng.random() < 0.5) for _ in range(1500))
    assert found_in(db, "secrut", "turces") == ["secrut", "turces"]
    db.unlearn(source="sTrue", reason="test", erase=True)
    assert found_in(db, "secrut", "turces") == []
    assert db.check().problems == ()


def test_stale_copies_that_sqlite_left_in_its_pages_go_too(db):
    """Only some versions leave them by themselves, and `secure_delete` never sees them."""
    id = db.observe("Quillon was here")
    with db._context.store.locked() as connection:
        connection.execute(
            "PRAGMA secure_delete = OFF;"
            " INSERT INTO spaces (name) VALUES (printf('%20s%99s', 'Quillon', ''));"
            " DELETE FROM spaces WHERE space = 2; PRAGMA secure_delete = ON"
        ).fetchall()
    db.unlearn(ids=[id], reason="test", erase=True)
    assert found_in(db, "Quillon") == []


def test_an_id_takes_its_words_and_signatures_and_leaves_shared_ones(db):
    secret = db.observe("Xylograph is the vault password", session_id="a")
    db.observe("The vault is downstairs", session_id="a")
    db.recall("xylograph", trace=True, source="none")
    needles = ["xylograph", "hpargolyx", *signatures_of(db, 0)]
    db.unlearn(ids=[secret], reason="pasted by mistake", erase=True)
    assert found_in(db, *needles, "vault") == ["vault"]
    assert db.recall("vaullt", trace=True).attention_trace.corrections == {"vaullt": "vault"}
    assert db.unlearn(ids=[secret], reason="again", erase=True).episodes == ()


def test_the_slots_of_a_failed_write_go_too(db, monkeypatch):
    kept = db.observe("Quillon was here")
    needles = signatures_of(db, 0)[:2]
    append = SignatureFile.append
    with monkeypatch.context() as patch:
        patch.setattr(SignatureFile, "append", lambda *given: [append(*given), 1 / 0])
        with pytest.raises(ZeroDivisionError):
            db.observe("Quillon was here")
    signatures = db.path / "signatures"
    for name in ("000002.slots", "abandoned.unfinished"):
        (signatures / name).write_bytes((signatures / "000001.slots").read_bytes())
    db.unlearn(ids=[kept], reason="test", erase=True)
    assert found_in(db, *needles) == []


def test_an_idle_reader_delays_nothing(db, open_db):
    db.observe("Quillon was here")
    reader = open_db(readonly=True)
    assert reader.recall("Quillon").matches
    assert db.unlearn(concept="Quillon", reason="test", erase=True).complete
    assert not reader.recall("Quillon").matches
    assert found_in(db, "Quillon") == []


def test_a_read_under_way_leaves_it_pending_and_says_so(db, open_db, monkeypatch):
    monkeypatch.setattr(unlearning, "_READERS_TIMEOUT_S", 0)
    db.observe("Quillon was here")
    with open_db(readonly=True)._context.read():
        with pytest.warns(agidb.ErasureWarning, match="still under way"):
            assert not db.unlearn(concept="Quillon", reason="test", erase=True).complete
        assert not db.recall("Quillon").matches
        assert not db.check().ok
    assert db.retention.enforce().complete
    assert found_in(db, "Quillon") == []
    assert db.check().ok


@pytest.mark.parametrize(
    ("owner", "step"),
    [
        (Store, "vacuum"),
        (Store, "truncate_log"),
        (SignatureFile, "blank"),
        (scrub, "_zero_uncommitted"),
    ],
)
def test_the_next_open_finishes_what_was_cut_short(open_db, monkeypatch, owner, step):
    db = open_db()
    db.observe_many(["Quillon was here", "Marta keeps bees"])
    needles = ["Quillon", *signatures_of(db, 0)]

    def crash(*_):
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(owner, step, crash)
        with pytest.raises(SystemExit):
            db.unlearn(concept="Quillon", reason="test", erase=True)
    assert not db.check().ok
    assert found_in(open_db(), *needles) == []
    assert db.check().ok


def test_with_no_room_to_rewrite_the_rest_is_still_done(db, monkeypatch):
    db.observe("Quillon was here")
    needles = signatures_of(db, 0)

    def full(_):
        raise agidb.StoreError("there is no room")

    monkeypatch.setattr(Store, "vacuum", full)
    with pytest.warns(agidb.ErasureWarning, match="no room"):
        assert not db.unlearn(concept="Quillon", reason="test", erase=True).complete
    monkeypatch.undo()
    assert found_in(db, *needles) == []
    assert not db.check().ok
    assert db.retention.enforce().complete


def test_what_was_unlearned_is_erased_after_thirty_days(open_db, clock):
    db = open_db(clock=clock)
    db.observe_many(["Quillon was here", "Marta keeps bees"])
    report = db.unlearn(concept="Quillon", reason="test")
    clock.set(report.restorable_until)
    assert db.retention.enforce().unlearnings_erased == ()
    assert found_in(db, "Quillon") == ["Quillon"]
    clock.advance(seconds=1)
    with pytest.raises(agidb.ConflictError, match="over 30 days"):
        db.restore(report.audit_id)
    assert db.retention.enforce().unlearnings_erased == (report.audit_id,)
    assert found_in(db, "Quillon") == []
    assert db.audit.entries()[-1].ids == (report.audit_id, *report.episodes)


def test_a_retention_period_counts_from_when_it_was_stored(open_db, clock):
    db, other = open_db(clock=clock), open_db(clock=clock, namespace="other")
    db.retention.set(90)
    db.assert_belief("Visitors come", evidence=[db.observe("Quillon was here")])
    db.sense("Quillon was here")
    other.observe("Marta keeps bees")
    clock.advance(days=60)
    db.observe("An old diary", at="2001-01-01")
    assert db.retention.enforce().expired == {}
    clock.advance(days=31)
    assert db.retention.enforce().expired["beliefs"] == 1
    assert found_in(db, "Quillon", "Visitors", "Marta", "diary") == ["Marta", "diary"]
    assert (db.retention.get(), other.retention.get()) == (90, None)
    db.retention.set(None)
    clock.advance(days=900)
    assert db.retention.enforce().expired == {}
    with pytest.raises(agidb.InputError, match="days"):
        db.retention.set(0)


def test_the_report_names_what_can_never_change(open_db):
    db = open_db(user="Quillon", namespace="quillon-private")
    earlier = db.unlearn(ids=[db.observe("Hello")], reason="Quillon asked")
    places = " ".join(db.unlearn(concept="Quillon", reason="test", erase=True).beyond_reach)
    for place in ("user setting", "name of the namespace", earlier.audit_id):
        assert place in places


@pytest.mark.parametrize("erase", [False, True])
def test_importing_the_file_again_brings_nothing_back(db, tmp_path, erase):
    file = tmp_path / "chat.jsonl"
    lines = [{"text": "Quillon was here"}, {"text": "Quillon left", "key": "k"}, {"text": "Bees"}]
    file.write_text("\n".join(map(json.dumps, lines)))
    db.import_from(file)
    db.unlearn(concept="Quillon", reason="test", erase=erase)
    db.compact()
    again = db.import_from(file)
    assert (again.added, again.already_stored, len(again.skipped)) == (0, 1, 2)
    assert [episode.text for episode in db.between()] == ["Bees"]
    assert db.get(db.observe("Told again on purpose", key="k")).key == "k"


@pytest.mark.parametrize("table", [None, "tombstones"])
def test_later_tombstones_repeat_an_erasure_in_a_backup(open_db, tmp_path, monkeypatch, table):
    monkeypatch.setattr("agidb._store.tables.frames.RING", 2)
    db = open_db()
    db.observe_many(["Quillon Varga keeps bees", "The boiler is fine"])
    db.sense("Quillon Varga keeps bees"), db.sense("Quillon Varga keeps bees")
    db.recall("is Quillon a fraud?", trace=True)
    db.revise_goal(db.set_goal("Pay"), state="completed", reason="Quillon Varga paid")
    db.backup(tmp_path / "old")
    db.sense("The boiler is fine"), db.sense("The boiler is fine")  # which empty the ring
    db.unlearn(concept="Quillon Varga", erase=True)
    db.export(tmp_path / "later.jsonl", table=table)

    with open_db("old") as old:
        old.import_from(tmp_path / "later.jsonl")
        assert {one.text for one in old.between()} == {"The boiler is fine"}
        assert old.goals("completed")
    assert not files_holding(tmp_path / "old", [b"Quillon", b"quillon"])


def test_a_frame_alone_is_erased_in_a_backup(open_db, tmp_path):
    db = open_db()
    first = db.sense("Quillon keeps bees").episode_id
    assert not db.sense("Quillon keeps bees").promoted
    db.unlearn(ids=[first], erase=True, repeats=False)
    db.backup(tmp_path / "old")
    db.unlearn(concept="Quillon", erase=True)
    db.export(tmp_path / "later.jsonl", table="tombstones")
    with open_db("old") as old:
        assert old.import_from(tmp_path / "later.jsonl").erased == 1
    assert not files_holding(tmp_path / "old", [b"Quillon", b"quillon"])


def test_a_large_database_is_rewritten_through_a_file_in_the_store(open_db, monkeypatch):
    monkeypatch.setattr("agidb._store.vacuum._MAX_BYTES_IN_MEMORY", 0)
    db, other = open_db(), open_db()
    db.observe_many(["Quillon was here", *(f"Marta keeps {n} bees" for n in range(300))])
    (db.path / "vacuum.sqlite").write_text("Quillon, as a crash left him")
    assert db.unlearn(concept="Quillon", erase=True).complete
    assert not files_holding(db.path, [b"Quillon"])
    assert not list(db.path.glob("vacuum*"))
    other.observe("Marta sells honey")
    assert len(list(db.between())) == 301
    assert db.doctor().ok


def test_an_erasure_deletes_no_file_that_only_resembles_its_own(db):
    (stray := db.path / "vacuum.sqlite.bak").write_text("mine")
    with pytest.warns(agidb.ErasureWarning, match="vacuum.sqlite.bak"):
        db.unlearn(ids=[db.observe("Quillon was here")], erase=True)
    assert stray.read_text() == "mine"
