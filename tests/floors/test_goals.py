"""Goals: their states, their tree, their history, and their pull on recall."""

from datetime import UTC, datetime

import pytest

import agidb
from agidb import GoalState

RESTAURANTS = [
    "Aurora was recommended as a steak restaurant",
    "Juniper was recommended as a vegetarian restaurant",
    "Saffron was recommended as a seafood restaurant",
]


def test_a_goal_keeps_what_it_was_given(open_db, clock):
    db = open_db(clock=clock)
    whole = db.set_goal("ship the release")
    id = db.set_goal(
        "write the notes", parent=whole, criteria="reviewed", deadline="2025-06-03", source="plan"
    )
    goal = db.get(id)
    assert (goal.description, goal.state, goal.parent) == ("write the notes", "active", whole)
    assert (goal.criteria, goal.deadline) == (("reviewed",), datetime(2025, 6, 3, tzinfo=UTC))
    assert (goal.provenance.source, goal.overdue) == ("plan", False)
    assert not db.recall("notes").active_goals[0].overdue
    clock.advance(days=3)
    assert db.get(id).overdue
    assert db.recall("notes").active_goals[0].overdue


@pytest.mark.parametrize("final", ["completed", GoalState.ABANDONED])
def test_a_finished_goal_is_final(db, final):
    id = db.set_goal("learn Greek")
    for state in ("paused", "active", final, final):
        db.revise_goal(id, state=state)
    assert [one.state for one in db.get(id).history] == ["active", "paused", "active", final]
    for change in ({"state": "active"}, {"description": "learn Dutch"}):
        with pytest.raises(agidb.ConflictError, match="final"):
            db.revise_goal(id, **change)
    with pytest.raises(agidb.ConflictError, match="unfinished"):
        db.set_goal("buy a grammar", parent=id)


def test_a_goal_cannot_be_part_of_itself(db):
    top = db.set_goal("a house")
    bottom = db.set_goal("a tile", parent=db.set_goal("a roof", parent=top))
    for parent in (top, bottom):
        with pytest.raises(agidb.ConflictError, match="part of itself"):
            db.revise_goal(top, parent=parent)
    db.revise_goal(bottom, parent=None)
    db.revise_goal(top, parent=bottom)
    assert (db.get(top).parent, db.get(bottom).parent) == (bottom, None)


def test_a_revision_changes_only_what_it_names(open_db, clock):
    db = open_db(clock=clock)
    id = db.set_goal("paint the shed", criteria=["two coats"], deadline="2025-07-01")
    before = clock.now
    clock.advance(hours=1)
    db.revise_goal(id, description="fix the fence", reason="priorities")
    assert (db.get(id).criteria, db.get(id).deadline.month) == (("two coats",), 7)
    db.revise_goal(id, deadline=None, criteria=[])
    assert (db.get(id).criteria, db.get(id).deadline) == ((), None)
    assert db.get(id).history[1].reason == "priorities"
    assert [goal.description for goal in db.goals("active", known_at=before)] == ["paint the shed"]
    assert id in db.recall("fence", trace=True).attention_trace.activated
    assert id not in db.recall("paint the shed", trace=True).attention_trace.activated


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda db, id: db.set_goal(" "), agidb.InputError, "blank"),
        (lambda db, id: db.set_goal("x" * 20_000), agidb.LimitError, "16 KiB"),
        (lambda db, id: db.set_goal("x", parent="goal_0"), agidb.NotFoundError, "goal_0"),
        (lambda db, id: db.set_goal("x", criteria=[3]), agidb.InputError, "criteria"),
        (lambda db, id: db.revise_goal(id), agidb.InputError, "nothing to revise"),
        (lambda db, id: db.revise_goal(id, state="done"), agidb.InputError, "completed"),
        (lambda db, id: db.revise_goal(id, stat="paused"), agidb.KeywordError, "state"),
    ],
)
def test_refusals_change_nothing(db, call, error, words):
    id = db.set_goal("one goal")
    before = db.what_did_i_learn()
    with pytest.raises(error, match=words):
        call(db, id)
    assert db.what_did_i_learn() == before


@pytest.mark.parametrize("kind", ["steak", "vegetarian", "seafood"])
def test_an_active_goal_breaks_a_tie_and_raises_no_confidence(db, kind):
    db.observe_many(RESTAURANTS)

    def ranking():
        return {one.text: one.confidence for one in db.recall("a recommended restaurant").matches}

    plain = ranking()
    id = db.set_goal(f"book a {kind} dinner")
    tilted = ranking()
    assert kind in next(iter(tilted))
    assert tilted == plain
    db.revise_goal(id, state="paused")
    assert list(ranking()) == list(plain)
    assert db.recall("restaurant").active_goals == ()


def test_a_goal_never_buries_a_clearly_better_match(db):
    db.observe_many(RESTAURANTS)
    db.set_goal(RESTAURANTS[1])
    assert db.recall("Saffron restaurant").matches[0].text == RESTAURANTS[2]


def test_active_goals_are_listed_nearest_first_and_seen_by_other_engines(open_db):
    db, other = open_db(), open_db()
    assert other.recall("anything").active_goals == ()
    for text in ("renew the passport", "repair the boiler", "learn to sail"):
        db.set_goal(text)
    found = other.recall("boiler")
    assert len(found.active_goals) == 3
    assert found.active_goals[0].description == "repair the boiler"
    assert '"repair the boiler"' in found.to_prompt()


def test_goals_belong_to_their_namespace(open_db):
    id = open_db(namespace="team").set_goal("win the tender")
    with pytest.raises(agidb.NotFoundError):
        open_db().get(id)
    member = open_db(read_namespaces=["team"])
    assert [goal.id for goal in member.recall("tender").active_goals] == [id]
    with pytest.raises(agidb.NotFoundError):
        member.revise_goal(id, state="abandoned")
