"""Unlearning one telling of a goal, belief, procedure, pin or session leaves the others whole."""

import pytest


def forget(db, **target):
    return db.unlearn(reason="test", **target).audit_id


@pytest.mark.parametrize(("gone", "left", "confidence"), [("a", "b", 0.9), ("b", "a", 0.6)])
def test_what_two_sources_said_outlives_either(db, gone, left, confidence):
    for source, level in (("a", 0.6), ("b", 0.9)):
        db.assert_belief("The API is rate limited", confidence=level, source=source)
        db.pins.set("style", "Be brief", source=source)
        db.procedures.add("deploy", trigger="a release", steps=["build", source], source=source)
    assert [belief.confidence for belief in db.what_do_i_believe()] == [0.9]
    forget(db, source=gone)
    assert [belief.confidence for belief in db.recall("API rate limit").beliefs] == [confidence]
    assert [pin.text for pin in db.pins.all()] == ["Be brief"]
    assert [one.steps for one in db.procedures.find("a release")] == [("build", left)]


def test_a_belief_goes_only_with_the_last_of_its_support(db):
    first, second = db.observe("one sign", source="a"), db.observe("another sign", source="b")
    id = db.assert_belief("Winter is early", confidence=0.9, evidence=first)
    db.revise_belief(id, evidence=second)
    forget(db, source="a")
    lowered = db.get(id).confidence
    assert 0.5 < lowered < 0.9
    audit_id = forget(db, source="b")
    assert db.what_do_i_believe() == []
    db.restore(audit_id)
    assert db.get(id).confidence == lowered


def test_runs_go_with_their_version_and_an_id_stands_for_every_version(db):
    id = db.procedures.add("deploy", trigger="a release", steps="push")
    db.procedures.record_run(id, succeeded=True)
    db.procedures.add("deploy", trigger="a release", steps="ask Zorblat")
    db.procedures.record_run(id, succeeded=False)
    audit_id = forget(db, ids=[id])
    assert db.procedures.all() == []
    db.procedures.add("deploy", trigger="a release", steps="push twice")
    db.restore(audit_id)
    forget(db, concept="Zorblat")
    (procedure,) = db.procedures.all()
    assert [(run.version, run.succeeded) for run in procedure.runs] == [(1, True)]
    assert (procedure.id, procedure.version) == (id, 2)


def test_goals_keep_their_rules(db):
    a = db.set_goal("a house")
    b = db.set_goal("a roof", parent=a)
    db.revise_goal(b, parent=None, source="x")
    db.revise_goal(a, parent=b)
    forget(db, source="x")
    assert [goal.parent for goal in db.goals()] == [None, a]

    db.revise_goal(b, state="completed", source="y")
    audit_id = forget(db, source="y")
    db.revise_goal(b, state="paused")
    db.restore(audit_id)
    assert [(goal.id, goal.state) for goal in db.goals("completed")] == [(b, "completed")]


def test_a_session_loses_only_what_is_covered(db):
    prompt = db.observe("Tidy up the secret project", session_id="s")
    db.sessions.start("s", goal="Tidy up the secret project", episode_id=prompt)
    db.sessions.end("s", outcome="told Zorblat", files=["a.py", "notes/zorblat.md"], commits="abc")
    forget(db, concept="Zorblat")
    forget(db, ids=[prompt])
    session = db.sessions.get("s")
    assert (session.is_open, session.goal, session.outcome) == (False, None, None)
    assert (session.files, session.commits) == (("a.py",), ("abc",))


def test_a_frame_is_news_again_when_its_episode_is_forgotten(db):
    assert [db.sense("the dam is leaking", source=one).promoted for one in "ab"] == [True, False]
    forget(db, source="a")
    assert db.sense("the dam is leaking").promoted
