"""Learning events, attention traces and the self-vector."""

import numpy as np
import pytest

import agidb
from agidb import hdc

GARDEN = [
    "The roses need pruning",
    "The roses and tulips need water",
    "Tulips flower in the garden",
]
TAXES = ["The tax return is late", "Invoices count toward the tax return", "Tax is due on invoices"]


def test_every_change_of_state_is_an_event(db):
    episode = db.observe("I live in Lisbon")
    fact = db.facts.find("user")[0].id
    steps = [
        (lambda: db.supersede(episode, "A new note"), ["observed", "superseded"]),
        (lambda: db.facts.retract(fact, reason="wrong"), ["fact_retracted"]),
        (lambda: db.concepts.add_alias("Lisbon", "Lisboa"), ["concept_changed"]),
        (lambda: db.facts.register_predicate("drives"), ["predicate_registered"]),
        (lambda: db.revise_goal(db.set_goal("rest"), state="paused"), ["goal_set", "goal_revised"]),
        (
            lambda: db.revise_belief(db.assert_belief("it is so"), withdraw=True),
            ["belief_formed", "belief_withdrawn"],
        ),
        (
            lambda: db.procedures.retire(db.procedures.add("p", trigger="t", steps="s")),
            ["procedure_learned", "procedure_retired"],
        ),
        (lambda: (db.pins.set("a", "b"), db.pins.remove("a")), ["pinned", "unpinned"]),
        (lambda: db.sessions.end(db.sessions.start()), ["session_started", "session_ended"]),
        (
            lambda: db.restore(db.unlearn(ids=[episode], reason="test").audit_id),
            ["unlearned", "restored"],
        ),
        (lambda: db.recall("Lisbon"), []),
    ]
    assert [(one.kind, one.record_id, one.summary) for one in db.what_did_i_learn()] == [
        ("observed", episode, "I live in Lisbon"),
        ("fact_learned", fact, "user lives_in Lisbon"),
    ]
    for step, kinds in steps:
        cursor = db.self_model.cursor()
        step()
        assert [event.kind for event in db.what_did_i_learn(after=cursor)] == kinds
    assert all(db.get(event.record_id) for event in db.what_did_i_learn() if event.record_id)


def test_events_go_by_when_the_store_learned_and_stay_in_their_namespace(open_db, clock):
    db = open_db(clock=clock)
    db.observe("first")
    since = clock.advance(days=8)
    db.observe_many([{"text": "said long ago", "at": "2001-01-01"}, "third"])
    open_db(namespace="other").observe("elsewhere")
    assert [event.summary for event in db.what_did_i_learn(since)] == ["said long ago", "third"]
    assert [event.summary for event in db.what_did_i_learn(until=since)] == ["first"]
    (page,) = db.what_did_i_learn(since, limit=1)
    assert [event.summary for event in db.what_did_i_learn(after=page.cursor)] == ["third"]


def test_a_trace_says_what_was_activated_and_rejected_and_is_kept(open_db):
    with open_db() as db:
        db.observe_many(GARDEN)
        goal = db.set_goal("prune the roses")
        trace = db.recall("rosess pruning last week", k=1, trace=True).attention_trace
        assert db.attention_trace(trace.id) == trace
    assert [one.rejected for one in trace.candidates] == [None, *["not in the top k"] * 2]
    assert (list(trace.activated), trace.corrections) == ([goal], {"rosess": "roses"})
    assert open_db().attention_trace(trace.id) == trace
    with pytest.raises(agidb.NotFoundError):
        open_db(namespace="other").attention_trace(trace.id)


def test_the_self_vector_drifts_toward_what_is_consolidated(open_db, clock):
    db, taxed = open_db(clock=clock), open_db("taxed")
    taxed.observe_many(TAXES)
    taxed.consolidate()
    distances, times = [], []
    for texts in (GARDEN, TAXES, TAXES):
        db.observe_many(texts)
        times.append(clock.advance(days=10))
        db.consolidate()
        distances.append(hdc.hamming(db.self_model.vector(), taxed.self_model.vector()))
    assert distances[0] > 3500 > distances[1] > distances[2]
    history = db.self_model.history()
    assert [(state.at, state.episodes) for state in history] == [(at, 3) for at in times]
    assert history[1].vector == db.self_model.vector(known_at=times[1]).tobytes()
    assert history[1].drift > history[2].drift > 0


def test_the_self_vector_can_be_recomputed_exactly_without_episodes(open_db, clock):
    told, untold, left_out = open_db("told", clock=clock), open_db("untold", clock=clock), []
    for kept, secret in zip([GARDEN[:1], [], GARDEN[1:]], TAXES, strict=True):
        clock.advance(days=3)
        left_out.append(told.observe(secret))
        for db in (told, untold):
            db.observe_many(kept)
            db.consolidate()
    assert np.array_equal(told.self_model.vector(without=left_out), untold.self_model.vector())
    assert not np.array_equal(told.self_model.vector(), untold.self_model.vector())
