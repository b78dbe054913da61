"""Consolidation: atoms, earned beliefs, contradictions, links and fading."""

import subprocess
import sys
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import agidb
from agidb._kernel import alike
from agidb._maintenance import consolidation

PARAPHRASES = [
    "Sarah likes Thai food",
    "Sarah loves Thai food",
    "Sarah really likes Thai food",
    "sarah likes thai food!",
    "Sarah still likes Thai food",
]


def tell(db, texts, sources=None):
    sources = sources or [f"source {at}" for at in range(len(texts))]
    return db.observe_many({"text": t, "source": s} for t, s in zip(texts, sources, strict=True))


def timeless(report):
    return replace(report, elapsed_ms=0, dry_run=False)


def test_three_paraphrases_make_an_atom_however_far_apart(open_db, clock):
    db, ids = open_db(clock=clock), []
    for text in PARAPHRASES[:3]:
        assert db.semantic.atoms() == []
        before = clock.now
        clock.advance(days=40)
        ids += db.observe_many([text, f"Unrelated remark number {len(ids)}"])[:1]
        report = db.consolidate()
    (atom,) = db.semantic.atoms()
    assert (atom.text, atom.evidence_count, atom.episode_ids) == (PARAPHRASES[0], 3, tuple(ids))
    assert report.atoms_formed == (atom.id,)
    assert db.recall("What food does Sarah like?").semantic_atoms == (atom,) == (db.get(atom.id),)
    assert db.recall("remark").semantic_atoms == ()
    assert db.semantic.atoms(known_at=before) == []
    db.observe(PARAPHRASES[3])
    assert db.consolidate().atoms_strengthened == (atom.id,)


@pytest.mark.parametrize("encoder", ["lexical", "minilm"])
def test_statements_that_differ_are_never_merged(open_db, encoder):
    pairs = [
        (
            "The quarterly review is in room 12 of the annex",
            "The quarterly review is in room 13 of the annex",
        ),
        (
            "The team needs two more servers for launch",
            "The team needs three more servers for launch",
        ),
        ("The cold store must stay at -5 degrees", "The cold store must stay at 5 degrees"),
        (
            "Sarah is in charge of the yearly budget review",
            "Maria is in charge of the yearly budget review",
        ),
        ("omar keeps the spare key to the bike shed", "peter keeps the spare key to the bike shed"),
        (
            "The backup job is safe to run at peak load",
            "The backup job isn't safe to run at peak load",
        ),
        ("Pump P-201 vibrates under heavy load", "Pump P-207 vibrates under heavy load"),
        ("Bob owes Carla money for the concert", "Carla owes Bob money for the concert"),
        ("The bins are collected on monday mornings", "The bins are collected on friday mornings"),
        ("Dark mode is enabled in the shared editor", "Dark mode is disabled in the shared editor"),
        ("The linter prefers tabs over spaces", "The linter prefers spaces over tabs"),
        ("Run the migration before the deploy", "Run the migration after the deploy"),
        ("The billing service is written in C++", "The billing service is written in C#"),
        ("The retry loop ends when count > limit", "The retry loop ends when count < limit"),
        ("The release is approved", "It is false that the release is approved"),
        ("The shop is open on weekends", "The shop is open except on weekends"),
        ("The build cache is safe to delete", "The build cache is unsafe to delete"),
        ("我喜欢喝绿茶", "我不喜欢喝绿茶"),
    ]
    db = open_db(encoder=encoder)
    db.observe_many([text for pair in pairs for text in pair * 3])
    db.observe_many({"text": "I am diabetic and use insulin", "speaker": who} for who in "ABC")
    db.observe_many(["Thanks, that sounds great", "Is the lift working today?"] * 3)
    db.consolidate()
    atoms = db.semantic.atoms()
    assert sorted(atom.text for atom in atoms) == sorted(text for pair in pairs for text in pair)
    assert {atom.evidence_count for atom in atoms} == {3}


@pytest.mark.model
def test_the_model_finds_paraphrases_in_other_words(open_db):
    db = open_db(encoder="minilm")
    db.observe_many(
        [
            "Tom is allergic to peanuts",
            "Tom has a peanut allergy",
            "Tom is highly allergic to peanuts",
            "Tom is allergic to cats",
        ]
    )
    db.consolidate()
    assert [atom.evidence_count for atom in db.semantic.atoms()] == [3]


def test_five_independent_sources_make_a_belief(db):
    tell(db, PARAPHRASES * 10, [f"source {at % 4}" for at in range(50)])
    assert db.consolidate().beliefs_formed == ()
    assert db.semantic.atoms()[0].independent_sources == 4
    db.observe(PARAPHRASES[1], source="a fifth")
    assert db.consolidate().beliefs_formed == (PARAPHRASES[0],)
    (belief,) = db.what_do_i_believe("Sarah")
    assert (belief.confidence, belief.formed_by, len(belief.evidence)) == (0.8, "consolidated", 5)
    assert db.recall("Does Sarah like Thai food?").beliefs == (belief,)

    denial = db.observe("Sarah doesn't like Thai food", source="herself")
    assert db.consolidate().beliefs_revised == (PARAPHRASES[0],)
    assert (db.get(belief.id).confidence, db.get(belief.id).against) == (
        pytest.approx(4 / 7),
        (denial,),
    )


def test_a_contradicted_cluster_makes_no_belief(db):
    tell(db, [*PARAPHRASES, "Sarah hates Thai food"])
    report = db.consolidate()
    assert (len(report.atoms_formed), report.beliefs_formed, db.what_do_i_believe()) == (1, (), [])
    assert db.what_did_i_learn(kinds="belief_formed") == []


def test_a_contradiction_is_logged_and_revises_the_beliefs_that_it_touches(db):
    db.observe("Ana lives in Porto", at="2024-01-01")
    touched, apart = (
        db.assert_belief("Ana lives in Porto"),
        db.assert_belief("Bruno lives in Porto"),
    )
    db.observe("I think Ana lives in Porto", at="2024-02-01")
    db.observe("Ana moved to Madrid", at="2025-01-01")
    ((overruled, by),) = db.consolidate().contradictions
    assert (db.get(overruled).object, db.get(by).object) == ("Porto", "Madrid")
    lowered = [belief.id for belief in db.what_do_i_believe(withdrawn=True) if belief.against]
    assert (len(lowered), touched in lowered, apart in lowered) == (2, True, False)
    assert [event.record_id for event in db.what_did_i_learn(kinds="contradiction_resolved")] == [
        by
    ]


def test_concepts_that_are_named_together_are_linked(db):
    db.observe_many(["Ana works at Helio Labs", "Ana left Helio Labs", "Ana lives in Porto"])
    assert db.semantic.links("Ana") == []
    assert db.consolidate().links == 2
    assert db.semantic.links("ana") == [("Helio Labs", 2), ("Porto", 1)]


def test_a_dry_run_foretells_and_a_second_run_does_nothing(open_db):
    db = open_db()
    db.assert_belief("I live in Oslo")
    tell(db, [*PARAPHRASES, "I live in Lisbon", "I moved to Berlin"])
    before = db.what_did_i_learn()
    foretold = open_db(readonly=True).consolidate(dry_run=True)
    assert db.what_did_i_learn() == before
    assert timeless(db.consolidate()) == timeless(foretold)
    after = db.what_did_i_learn()
    logged = {event.kind for event in after[len(before) :]}
    assert logged == {
        "surprised",
        "atom_formed",
        "belief_formed",
        "belief_revised",
        "contradiction_resolved",
        "consolidated",
    }
    assert timeless(db.consolidate()) == agidb.ConsolidationReport(dry_run=False)
    assert db.what_did_i_learn() == after


def test_what_goes_unused_fades_and_comes_back_with_use(open_db, clock):
    with open_db(clock=clock) as db:
        unused, used = db.observe_many(["spare key: pot", "spare key: mat"])
        db.observe("blood group O", metadata={"important": True})
        db.assert_belief("It is a safe street", evidence=db.observe("no break-ins for years"))
        clock.advance(days=60)
        db.recall("mat", k=1)
    db = open_db(clock=clock)
    before = {
        match.episode_id: match.confidence
        for match in open_db(readonly=True).recall("spare key").matches
    }
    assert next(iter(before)) == unused
    clock.advance(days=31)
    assert db.consolidate().faded == 1
    after = {
        match.episode_id: match.confidence
        for match in open_db(readonly=True).recall("spare key").matches
    }
    assert (next(iter(after)), after) == (used, before)
    assert db.recall("pot").matches[0].episode_id == unused
    assert db.consolidate().faded == 0
    assert db.recall("spare key").matches[0].episode_id == unused


@pytest.mark.parametrize("slices", range(5))
def test_an_interrupted_consolidation_is_finished_by_the_next(open_db, clock, monkeypatch, slices):
    def outcome(db):
        db.consolidate()
        beliefs = [(one.claim, one.confidence, len(one.evidence)) for one in db.what_do_i_believe()]
        events = sorted(
            (event.kind, event.summary)
            for event in db.what_did_i_learn()
            if event.kind != "consolidated"
        )
        return [atom.evidence_count for atom in db.semantic.atoms()], beliefs, events

    whole, cut = open_db("whole", clock=clock), open_db("cut", clock=clock)
    for db in (whole, cut):
        tell(db, [*PARAPHRASES, "I live in Lisbon", "I moved to Berlin"])
    pauses = iter(range(slices))
    with monkeypatch.context() as patched, pytest.raises(RuntimeError):  # noqa: PT012
        patched.setattr(consolidation.time, "sleep", lambda _: next(pauses))
        cut.consolidate()
    assert outcome(cut) == outcome(whole)


def test_a_killed_consolidator_leaves_no_lock(open_db):
    db = open_db()
    tell(db, PARAPHRASES)
    script = """if True:
        import os, sys, agidb
        db = agidb.open(sys.argv[1], judge=lambda *_: os._exit(9))
        db.assert_belief("Sarah cooks Thai food")
        db.observe("Sarah sells Thai food")
        db.consolidate()
    """
    assert subprocess.run([sys.executable, "-c", script, db.path], check=False).returncode == 9
    assert db.consolidate().beliefs_formed == (PARAPHRASES[0],)


def test_consolidations_take_turns(open_db):
    engines = [open_db() for _ in range(4)]
    tell(engines[0], PARAPHRASES)
    threads = [threading.Thread(target=db.consolidate) for db in engines]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(engines[0].what_do_i_believe()) == 1
    assert len(engines[0].what_did_i_learn(kinds="consolidated")) == 1


def test_planning_pauses_only_while_another_thread_uses_a_store(open_db, monkeypatch):
    reading, done, pauses = threading.Event(), threading.Event(), []

    def slow_judge(claim, text):
        reading.set()
        done.wait(60)

    monkeypatch.setattr(consolidation, "_TURN_S", 0)
    watched = SimpleNamespace(perf_counter=time.perf_counter, sleep=pauses.append)
    monkeypatch.setattr(consolidation, "time", watched)
    db, other = open_db(), open_db(judge=slow_judge)
    db.assert_belief("The nightly backup of the billing database is reliable")
    db.observe("The nightly backup of the billing database ran for hours in the lab")
    db.consolidate(dry_run=True)
    assert not pauses
    thread = threading.Thread(target=other.consolidate, kwargs={"dry_run": True})
    thread.start()
    try:
        assert reading.wait(60)
        db.consolidate(dry_run=True)
        assert pauses
    finally:
        done.set()
        thread.join()


def test_the_background_consolidates_when_idle_and_stops_with_the_engine(open_db):
    threads = set(threading.enumerate())
    with open_db(background=0.02) as db:
        tell(db, PARAPHRASES)
        for _ in range(3000):
            if db.semantic.atoms():
                break
            time.sleep(0.01)
        assert db.semantic.atoms()
    assert set(threading.enumerate()) <= threads
    for options in (
        {"background": -1},
        {"background": "yes"},
        {"background": True, "readonly": True},
    ):
        with pytest.raises(agidb.InputError, match="background"):
            open_db(**options)


@given(seed=st.integers(0, 2**32), count=st.integers(1, 90))
def test_the_likeness_kernel_agrees_with_numpy(each_backend, seed, count):
    rng = np.random.default_rng(seed)
    flips = rng.random((count, 1024)) < rng.random((count, 1)) / 5
    bits = rng.integers(0, 2, (3, 1024), np.uint8)[rng.integers(0, 3, count)] ^ flips
    prefixes, (names, words) = np.packbits(bits, axis=1), rng.integers(0, 4, (2, count), np.uint64)
    differing = bits[:, None] != bits
    distances, sketches = differing.sum(axis=2), differing[..., :256].sum(axis=2)
    assert alike.prefix_similarities(prefixes[0], prefixes) == pytest.approx(1 - distances[0] / 512)
    assert alike.nearest_before(prefixes, 5) == pytest.approx(
        [1 - min([512, *distances[row, max(row - 5, 0) : row]]) / 512 for row in range(count)]
    )
    found = alike.Paraphrases(prefixes, names, words, 0.5).nearest(np.arange(count), 3)
    for row in range(count):
        fits = (names[row] & ~words == 0) & (names & ~words[row] == 0)
        near = np.flatnonzero((fits & (distances[row] <= 256) & (sketches[row] <= 82))[:row])
        expected = sorted(near, key=distances[row].__getitem__)[:3]
        assert found[row].tolist() == [*expected, -1, -1, -1][:3]
    lanes, details = prefixes[:, :32][:32].copy(), rng.integers(0, 256, (2, 1024), np.uint8)
    apart = np.unpackbits(lanes[:, None, None] ^ details.reshape(2, 32, 32), axis=3).sum(axis=3)
    assert alike.lane_similarities(lanes, details) == pytest.approx(1 - apart.min(axis=2) / 128)
