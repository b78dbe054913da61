"""An import's two stages: what is found after the first, and that the second ends as a slow one."""

import json
import multiprocessing
import os
import random
import subprocess
import threading
from dataclasses import astuple

import numpy as np
import pytest
from click.testing import CliRunner
from store_probes import OtherEncoder, execute, files_holding, signature_of, slots_in

import agidb
from agidb._encode import quick
from agidb._maintenance import refining
from agidb._store.index.slot_files import Block
from agidb.cli import main
from agidb.extractors import Claim, Extraction

WORDS = "ferry harbour lantern orchard violin glacier pepper saddle marble tunnel otter quilt"
SECRET = "Zebulon hides the xylograph in the vestry"
SAID = {
    3: "I live in Lisbon. I think the ferry is late.",
    11: "Maria Lopez works at Siemens.",
    20: SECRET,
    31: "Maria likes kayaks.",
    36: f"{WORDS}. " * 30 + "The regatta is on 3 May 2025.",
    45: "I moved to Berlin last month.",
}
MESSAGES = 60
CUES = (
    "where do I live?",
    "xylograph",
    "who works at Siemens?",
    "otter and violin",
    "kayak",
    "on 3 May 2025",
)


class ContextEncoder(OtherEncoder):
    """Adds to each word's vector some of the one before it."""

    def encode(self, words):
        vectors = super().encode(words)
        return vectors + 0.6 * np.roll(vectors, 1, axis=0)


class Stop(BaseException):
    pass


@pytest.fixture(autouse=True)
def small_sizes(monkeypatch):
    monkeypatch.setattr(quick, "MIN_CHARACTERS", 2000)
    monkeypatch.setattr(quick, "_MAX_WORDS", 10)
    monkeypatch.setattr(refining, "_EXTRACTED_AT_ONCE", 25)
    monkeypatch.setattr(refining, "_PASSAGES_AT_ONCE", 20)
    monkeypatch.setattr(refining, "_MIN_HELD_BYTES", 40_000)


@pytest.fixture
def chat(tmp_path):
    rng, path = random.Random(0), tmp_path / "chat.jsonl"
    with path.open("w") as file:
        for n in range(MESSAGES):
            filler = " ".join(rng.choices(WORDS.split(), k=rng.choice([5, 9, 50])))
            message = {
                "role": "user" if n in SAID or n % 2 else "assistant",
                "content": SAID.get(n, f"note{n} {filler}"),
                "at": f"2024-{n // 10 + 1:02}-{n % 10 + 1:02}T10:00:00Z",
                "session_id": f"s{n // 10}",
            }
            print(json.dumps(message), file=file)
    return path


@pytest.fixture
def opened(open_db, clock):
    def opened(name="memory.agidb", on_encode=lambda words: None, **options):
        return open_db(name, encoder=ContextEncoder(on_encode), clock=clock, **options)

    return opened


@pytest.fixture
def slow(opened, chat, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(quick, "MIN_CHARACTERS", 10**9)
        db = opened("slow")
        assert not db.import_from(chat, refine=False).unrefined
    return db


@pytest.fixture
def db(opened, chat):
    db = opened()
    assert db.import_from(chat, refine=False).unrefined == MESSAGES
    return db


def left(db):
    return db.stats().counts["unrefined"]


def slots(db):
    """Every byte of every slot, decrypted if need be."""
    with db._context.read(signatures=True) as snapshot:
        block = Block.of(snapshot.slots, np.arange(snapshot.slot_count, dtype=np.uint32))
    return np.hstack(block.columns()).tobytes()


def whole(db):
    """The slots, the exported records without their ids and keys, and some answers."""
    target = db.path.parent / "whole.jsonl"
    db.export(target, overwrite=True, plain=True)
    records = [json.loads(line) for line in target.read_text().splitlines()[1:]]
    kept = [
        {
            name: value
            for name, value in one.items()
            if name not in ("id", "key") and "episode_id" not in name
        }
        for one in records
        if one["type"] not in ("salt", "use", "tombstone", "restore", "end")
    ]
    recalls = [[(m.text, m.confidence) for m in db.recall(cue).matches] for cue in CUES]
    return slots_in(db), kept, recalls, [*map(astuple, db.concepts.all())]


def stop_at(step):
    def progress(done, total):
        if done >= step:
            raise Stop

    return progress


def test_all_is_found_before_refining(db):
    assert db.recall("who hides the xylograph?").matches[0].text == SECRET
    for n in sorted(set(range(MESSAGES)) - set(SAID)):
        assert db.recall(f"note{n}").matches[0].text.startswith(f"note{n} ")
    report = db.doctor()
    assert report.ok
    assert db.check().ok
    assert f"{MESSAGES} imported" in next(
        f.summary for f in report.findings if f.name == "refining"
    )


def test_the_first_stage_encodes_each_word_once(opened, chat, monkeypatch):
    monkeypatch.setattr(quick, "_MAX_WORDS", 1000)
    seen = []
    opened(on_encode=seen.extend).import_from(chat, refine=False)
    assert seen.count("otter") == 1


def test_refining_ends_in_the_store_of_a_slow_import(db, slow, clock):
    assert slots_in(db) != slots_in(slow)
    assert not db.facts.find()
    clock.advance(hours=1)
    told = []
    assert db.refine(progress=lambda *step: told.append(step)) == MESSAGES
    assert told == sorted(told)
    assert (told[0], told[-1]) == ((0, 2 * MESSAGES), (2 * MESSAGES, 2 * MESSAGES))
    assert db.facts.find()
    assert whole(db) == whole(slow)
    assert (left(db), db.refine(), db.doctor().ok) == (0, 0, True)


@pytest.mark.model
def test_the_model_ends_with_the_same_signatures_and_marks(open_db, chat, clock, monkeypatch):
    fast, slow = (open_db(name, encoder="minilm", clock=clock) for name in ("fast", "slow"))
    marks = "SELECT * FROM sentence_marks"
    fast.import_from(chat, refine=False)
    assert fast.recall("which company employs Maria?").matches[0].text == SAID[11]
    monkeypatch.setattr(quick, "MIN_CHARACTERS", 10**9)
    slow.import_from(chat)
    assert execute(fast.path, marks) != execute(slow.path, marks)
    fast.refine()
    assert execute(fast.path, marks) == execute(slow.path, marks)
    assert whole(fast) == whole(slow)


def test_an_encoder_that_fails_in_the_first_stage_stores_nothing(opened, chat):
    db = opened(on_encode=lambda words: 1 / 0)
    with pytest.raises(agidb.EncoderError, match="ZeroDivisionError"):
        db.import_from(chat)
    assert not list(db.between())


def test_an_import_refines_by_default(opened, chat, slow):
    db = opened()
    assert db.import_from(chat).unrefined == 0
    assert whole(db) == whole(slow)


def test_a_dry_run_refines_nothing(db, chat):
    assert db.import_from(chat, dry_run=True).unrefined == MESSAGES
    assert db.consolidate(dry_run=True).refined == left(db) == MESSAGES


def test_small_and_lexical_imports_have_one_stage(opened, open_db, chat, tmp_path):
    assert open_db("lexical").import_from(chat, refine=False).unrefined == 0
    (tmp_path / "note.md").write_text("I live in Lisbon")
    db = opened()
    assert db.import_from(tmp_path / "note.md", refine=False).unrefined == 0
    assert db.facts.find()


def test_the_users_own_turns_and_the_newest_are_signed_first(db, opened, monkeypatch):
    monkeypatch.setattr(refining, "cores", lambda: 1)
    seen = []
    opened(on_encode=lambda words: seen.append(words[:4])).refine()
    numbers = [int(words[3]) for words in seen if words[2:3] == ("note",)]
    assert numbers == sorted(numbers, key=lambda n: (n % 2, n), reverse=True)
    assert len(numbers) == MESSAGES - len(SAID)


@pytest.mark.parametrize("step", [1, 60, 75, 100])
def test_an_interrupted_refining_goes_on(db, slow, step):
    with pytest.raises(Stop):
        db.refine(progress=stop_at(step))
    assert db.doctor().ok
    assert db.consolidate(dry_run=True).refined == left(db) > 0
    db.refine()
    assert whole(db) == whole(slow)


def refine_and_die(path, before):
    """Die as the first new signature file is put in its place, just before or just after."""
    refining._MIN_HELD_BYTES, rename = 40_000, os.replace

    def replace(old, new):
        if str(new).endswith(".slots"):
            before or rename(old, new)
            os._exit(9)
        rename(old, new)

    os.replace = replace
    agidb.open(path, encoder=ContextEncoder()).refine()


@pytest.mark.parametrize("before", [True, False])
def test_a_kill_loses_nothing(db, slow, before):
    process = multiprocessing.get_context("spawn").Process(
        target=refine_and_die, args=(db.path, before)
    )
    process.start()
    process.join()
    assert process.exitcode == 9
    assert db.check().ok
    db.refine()
    assert whole(db)[:2] == whole(slow)[:2]


@pytest.mark.parametrize("step", [0, 1, 61, 90])
def test_what_is_erased_meanwhile_leaves_no_signature(db, slow, step):
    slot = execute(db.path, f"SELECT first_slot FROM episodes WHERE text = '{SECRET}'")
    needles = [b"xylograph", *signature_of(db, slot), *signature_of(slow, slot)]
    ids = [episode.id for episode in db.between() if episode.text == SECRET]

    def erase(done, total):
        if done >= step and ids:
            db.unlearn(ids=[ids.pop()], erase=True)

    db.refine(progress=erase)
    assert (left(db), db.doctor().ok) == (0, True)
    db.close()
    assert not files_holding(db.path, needles)


def test_what_is_unlearned_meanwhile_is_refined_once_restored(db, slow):
    with pytest.raises(Stop):
        db.refine(progress=stop_at(61))
    audit_id = db.unlearn(session_id="s4").audit_id
    db.refine()
    assert left(db) == 0
    db.restore(audit_id)
    assert left(db) > 0
    db.refine()
    assert whole(db) == whole(slow)


def test_a_compaction_under_way_brings_no_quick_slot_back(db, slow, opened, monkeypatch):
    for one in (db, slow):
        one.unlearn(session_id="s0", erase=True)
    catch_up, others = refining.Rewrite._catch_up, [opened()]

    def refined_meanwhile(rewrite):
        catch_up(rewrite)
        if others:
            others.pop().refine()
            for one in (db, slow):  # so that the compaction still has work
                one.unlearn(session_id="s5", erase=True)

    monkeypatch.setattr(refining.Rewrite, "_catch_up", refined_meanwhile)
    assert db.compact().slots_freed
    slow.compact()
    assert slots_in(db) == slots_in(slow)


def test_readers_go_on_while_it_refines(db, opened):
    reader, done, found = opened(readonly=True), threading.Event(), []

    def read():
        while not done.is_set():
            found.append(reader.recall("xylograph").matches[0].text)
        found.append(reader.check().ok)

    thread = threading.Thread(target=read)
    thread.start()
    try:
        db.refine()
    finally:
        done.set()
        thread.join()
    assert set(found) == {SECRET, True}
    with pytest.raises(agidb.ReadOnlyError):
        reader.refine()


def test_a_change_of_encoder_drops_the_signatures_that_are_held(db, open_db, chat, clock):
    with pytest.raises(Stop):
        db.refine(progress=stop_at(61))
    db.reindex(encoder="lexical")
    again, lexical = open_db(), open_db("lexical", clock=clock)
    again.refine()
    lexical.import_from(chat)
    assert slots_in(again) == slots_in(lexical)


def test_consolidation_refines_before_it_judges(db, opened):
    waiting = []
    report = opened(judge=lambda *_: waiting.append(left(db))).consolidate()
    assert report.refined == report.judged == MESSAGES
    assert set(waiting) == {0}


def test_the_background_worker_refines(db, opened):
    opened(background=0.01)
    pause = threading.Event()
    assert any(not left(db) or pause.wait(0.02) for _ in range(3000))


def test_facts_are_read_for_the_engine_that_imported(opened, chat):
    worker = opened()
    opened(user="Ana", timezone="+09:00").import_from(chat, refine=False)
    worker.refine()
    (fact,) = worker.facts.find("Ana", "lives_in")
    assert (fact.object, fact.valid_from.hour) == ("Berlin", 15)


def test_another_extractor_runs_at_once(opened, chat):
    class Constant:
        name = "constant"

        def extract(self, utterance):
            return Extraction((Claim("Ana", "likes", "tea"),))

    db = opened(extractor=Constant())
    db.import_from(chat, refine=False)
    before = db.stats().counts["claims"]
    db.refine()
    assert db.stats().counts["claims"] == before == MESSAGES


def test_unlearning_a_concept_reads_its_other_names_first(db, slow):
    for one in (db, slow):
        report = one.unlearn(concept="Maria Lopez")
        assert (report.names, len(report.facts)) == (("Maria Lopez", "Maria"), 1)


def test_a_sync_sends_the_facts(db, slow, opened, tmp_path):
    (vault := tmp_path / "vault").mkdir()
    other = opened("other")
    db.sync(vault)
    other.sync(vault)
    assert len(other.facts.find()) == len(slow.facts.find())


def test_an_export_is_imported_in_two_stages(db, slow, opened, tmp_path):
    slow.export(tmp_path / "refined.jsonl")
    with pytest.warns(agidb.UpkeepWarning, match="lacks the facts"):
        db.export(tmp_path / "unrefined.jsonl")
    expected = whole(slow)
    for name in ("refined", "unrefined"):
        other = opened(name)
        assert other.import_from(tmp_path / f"{name}.jsonl", refine=False).unrefined == MESSAGES
        other.refine()
        assert whole(other) == expected


def test_a_backup_is_refined_by_itself(db, slow, opened, tmp_path):
    with pytest.raises(Stop):
        db.refine(progress=stop_at(61))
    db.backup(tmp_path / "copy")
    copy = opened("copy")
    copy.refine()
    assert whole(copy) == whole(slow)


def test_bootstrap_has_both_stages(opened, tmp_path):
    (root := tmp_path / "project").mkdir()
    sections = (f"## Part {n}\n\nThe {WORDS} of part{n}.\n" for n in range(40))
    (root / "README.md").write_text("\n".join(sections))
    subprocess.run(["git", "init", "-q", root], check=True)
    db = opened()
    report = db.code.bootstrap(root, symbols=False, refine=False)
    assert report.unrefined == report.sections > 0
    assert db.code.bootstrap(root, symbols=False).unrefined == 0


def test_the_command_shows_both_stages(chat, tmp_path, monkeypatch):
    opener = agidb.open
    monkeypatch.setattr(
        agidb, "open", lambda path, **given: opener(path, **given | {"encoder": ContextEncoder()})
    )

    def run(name, *arguments):
        result = CliRunner().invoke(main, [*map(str, arguments), "--db", str(tmp_path / name)])
        assert result.exit_code == 0, result.output
        return result.stdout

    assert "`agidb refine` will read 60 episodes" in run("a", "import", chat, "--no-refine")
    assert json.loads(run("a", "stats", "--json"))["counts"]["unrefined"] == MESSAGES
    assert "Refined 60 episodes" in run("a", "refine")
    added, found, refined = run("b", "import", chat).splitlines()
    assert (added[:8], found[:23], refined) == ("Added 60", "Everything can be found", "Refined.")
    assert json.loads(run("c", "import", chat, "--json"))["unrefined"] == 0
