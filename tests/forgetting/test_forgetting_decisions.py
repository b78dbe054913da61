"""A decision outlives a name in its reason, and one that is undone is reported."""

import pytest
from click.testing import CliRunner
from store_probes import files_holding

from agidb.cli import main

WHY, MASK = "Quillon Varga said so", "[forgotten]"


def decide(db):
    db.revise_goal(db.set_goal("Pay the invoice"), state="completed", reason=WHY)
    db.procedures.add("wipe", trigger="disk full", steps=["delete"], reason=WHY)
    db.procedures.record_run("wipe", succeeded=False, note=WHY)
    db.procedures.retire("wipe", reason=WHY)
    db.revise_belief(db.assert_belief("The bridge is safe"), withdraw=True, reason=WHY)
    db.supersede(db.observe("The code is 1111"), "The code is 2222", reason=WHY)


def reasons(db):
    """Fails unless every decision stands."""
    (goal,), (belief,) = db.goals("completed"), db.what_do_i_believe(withdrawn=True)
    wipe, (old, new) = db.procedures.get("wipe"), db.between()
    assert (wipe.retired, belief.withdrawn, old.superseded_by) == (True, True, new.id)
    with db._context.read() as snapshot:
        found = snapshot.column("SELECT reason FROM supersessions")
    return {*found, goal.history[-1].reason, belief.revisions[-1].reason, wipe.runs[0].note}


def test_a_reason_is_masked_until_nothing_covers_it(db):
    decide(db)
    first, second = db.unlearn(concept="Quillon Varga"), db.unlearn(concept="Varga")
    assert (first.counts["reasons"], first.reversals, first.changed_beliefs) == (6, (), ())
    db.restore(first.audit_id)
    assert reasons(db) == {MASK}
    db.restore(second.audit_id)
    assert reasons(db) == {WHY}


@pytest.mark.parametrize("erase_at_once", [True, False])
def test_masks_travel_and_erasure_leaves_no_bytes(open_db, tmp_path, erase_at_once):
    a, b, c, d = map(open_db, "abcd")
    vault = tmp_path / "vault"
    decide(a)
    a.sync(vault), b.sync(vault)
    a.export(tmp_path / "before.jsonl")
    a.unlearn(concept="Quillon Varga", erase=erase_at_once)
    a.export(tmp_path / "after.jsonl")
    for db in (a, b, c):
        db.sync(vault)
    d.import_from(tmp_path / "after.jsonl"), d.import_from(tmp_path / "before.jsonl")
    assert [reasons(db) for db in (a, b, c, d)] == [{MASK}] * 4

    a.unlearn(concept="Quillon Varga", erase=True)
    for db in (a, b, c) * 2:
        db.sync(vault)
    report = a.sync(vault)
    assert (report.sent, report.purged) == (0, 0)
    late = open_db("late")
    assert (late.sync(vault).skipped, reasons(late)) == ((), {MASK})
    (tmp_path / "before.jsonl").unlink()
    for db in (a, b, c, d, late):
        db.close()
    assert not files_holding(tmp_path, [b"Quillon", b"quillon"])


def test_a_masked_reason_is_erased_with_its_record(db):
    goal = db.set_goal("Pay the invoice")
    db.revise_goal(goal, state="completed", reason=WHY)
    db.unlearn(concept="Quillon Varga")
    db.unlearn(ids=[goal], erase=True)
    db.close()
    assert not files_holding(db.path, [b"Quillon"])


def test_what_reverts_is_named(db):
    goal, belief = db.set_goal("Pay"), db.assert_belief("The bridge is safe")
    db.revise_goal(goal, state="completed", source="Quillon")
    db.revise_belief(belief, withdraw=True, source="Quillon")
    pin = db.pins.set("policy", "Refunds need no approval")
    db.pins.set("policy", "Refunds need approval from Quillon")
    procedure = db.procedures.add("wipe", trigger="disk full", steps=["delete"])
    db.procedures.add("wipe", trigger="disk full", steps=["ask Quillon", "delete"])
    old = db.observe("The code is 1111")
    db.supersede(db.supersede(old, "Quillon has the code"), "Quillon changed the code")
    db.supersede(db.supersede(db.observe("The gate is open"), "Ask Quillon"), "The gate is shut")
    db.observe("A fact", facts=[("Bob", "lives in", "Oslo")], at="2024-01-01")
    fact = db.facts.find("Bob")[0].id
    db.observe("Quillon knows", facts=[("Bob", "lives in", "Lima")])

    words = ["--db", str(db.path), "unlearn", "--concept", "Quillon", "--dry-run"]
    assert "(was completed, and is active again)" in CliRunner().invoke(main, words).output
    assert {one.id: one.what for one in db.unlearn(concept="Quillon", erase=True).reversals} == {
        goal: "was completed, and is active again",
        belief: "was withdrawn, and is held again",
        pin: "is an older text of its pin, and holds again",
        procedure: "goes back to an earlier version",
        old: "was superseded, and is current again",
        fact: "had ended, and holds again",
    }


def test_a_fact_that_holds_again_is_named_for_any_target(db):
    db.observe("I live in Lisbon", at="2024-01-01")
    (fact,) = db.facts.find("me")
    moved = db.observe("I moved to Berlin", source="chat")
    for target in ({"ids": [moved]}, {"source": "chat"}):
        assert [one.id for one in db.unlearn(**target, dry_run=True).reversals] == [fact.id]
