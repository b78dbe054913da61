"""Beliefs: how they are asserted, moved by evidence, withdrawn and found."""

import pytest

import agidb


def claims(beliefs):
    return [belief.claim for belief in beliefs]


def test_what_was_believed_last_week_and_what_changed_it(open_db, clock):
    db = open_db(clock=clock)
    id = db.assert_belief("The outage was caused by DNS", confidence=0.8)
    last_week = clock.now
    clock.advance(days=7)
    log = db.observe("The logs show an expired certificate")
    db.revise_belief(id, confidence=0.2, reason="the logs", against=[log])

    (then,), (now,) = db.what_do_i_believe(known_at=last_week), db.what_do_i_believe()
    assert (then.confidence, then.revisions) == (0.8, ())
    assert now.revisions == (
        agidb.BeliefRevision(clock.now, 0.8, 0.2, agidb.Trigger.REVISED, "the logs", (), (log,)),
    )
    assert (now.confidence, now.against) == (0.2, (log,))


def test_evidence_moves_the_odds_and_a_source_counts_once(db):
    id = db.assert_belief("The bridge is closed", confidence=0.5)
    radio = db.observe_many([{"text": f"traffic report {n}", "source": "radio"} for n in range(50)])
    db.revise_belief(id, evidence=radio[:25])
    db.revise_belief(id, evidence=radio[25:])
    assert db.get(id).confidence == pytest.approx(2 / 3)
    db.revise_belief(id, evidence=db.observe("a sign", source="street"))
    assert db.get(id).confidence == pytest.approx(4 / 5)
    db.revise_belief(id, against=[db.observe("cars on it", source="camera")])
    assert db.get(id).confidence == pytest.approx(4 / 7)


def test_a_withdrawn_belief_is_kept_and_can_be_held_again(db):
    id = db.assert_belief("Tuesdays are quiet")
    db.revise_belief(id, withdraw=True, reason="they are not")
    assert db.what_do_i_believe() == []
    assert db.recall("Are Tuesdays quiet?").beliefs == ()
    assert db.what_do_i_believe(withdrawn=True)[0].withdrawn
    with pytest.raises(agidb.ConflictError, match="withdrawn"):
        db.revise_belief(id, evidence=[db.observe("a quiet Tuesday")])
    db.revise_belief(id, confidence=0.6)
    assert [one.trigger for one in db.what_do_i_believe()[0].revisions] == ["withdrawn", "revised"]


def test_asserting_a_claim_again_revises_it(db):
    ids = {db.assert_belief("The lift is slow", confidence=level) for level in (0.6, 0.6, 0.9)}
    (belief,) = db.what_do_i_believe()
    assert (ids, belief.confidence, len(belief.revisions)) == ({belief.id}, 0.9, 1)


@pytest.mark.parametrize(
    ("later", "lowered"),
    [
        ("Ana does not live in Porto", True),
        ("Ana lives in Madrid", True),
        ("Bruno lives in Madrid", False),
        ("Ana works in Porto", False),
    ],
)
def test_a_later_belief_lowers_one_that_it_contradicts(db, later, lowered):
    id = db.assert_belief("Ana lives in Porto", confidence=0.75)
    rival = db.assert_belief(later, confidence=0.9)
    assert db.get(id).confidence == pytest.approx(0.5 if lowered else 0.75)
    assert db.get(id).against == (rival,) * lowered


def test_a_judge_decides_what_the_rules_cannot(open_db):
    asked = []

    def judge(claim, text):
        asked.append((claim, text))
        return "melted" not in text

    db = open_db(judge=judge)
    id = db.assert_belief("The garden pond ice is thick", confidence=0.75)
    db.observe_many(["The garden pond ice melted", "Invoices go out monthly"])
    db.consolidate()
    db.consolidate()
    assert asked == [("The garden pond ice is thick", "The garden pond ice melted")]
    assert db.get(id).confidence == pytest.approx(0.5)


@pytest.mark.parametrize("judge", [lambda *_: 1 / 0, lambda *_: "no"])
def test_a_failing_judge_is_reported_and_loses_nothing(open_db, judge):
    db = open_db(judge=judge)
    db.assert_belief("The garden pond ice is thick")
    with pytest.warns(agidb.ExtractionWarning, match="judge"):
        db.assert_belief("The garden pond ice melted")
    assert [belief.confidence for belief in db.what_do_i_believe()] == [0.7, 0.7]


def test_beliefs_are_found_by_name_alias_and_cue(db):
    for claim in ("Sarah likes Thai food", "Maria likes Thai food", "The boiler needs a service"):
        db.assert_belief(claim)
    db.concepts.add_alias("Sarah", "Saz")
    for name in ("Sarah", "sarah", "Saz"):
        assert claims(db.what_do_i_believe(name)) == ["Sarah likes Thai food"]
        assert claims(db.what_about(name).beliefs) == ["Sarah likes Thai food"]
    assert db.what_do_i_believe("Tomas") == []
    assert claims(db.recall("Is the boiler due a service?").beliefs) == [
        "The boiler needs a service"
    ]
    assert db.recall("train times").beliefs == ()


def test_a_hedge_is_the_belief_of_whoever_said_it(db):
    db.observe("I think the shop closes early")
    db.observe("I think the museum is free", speaker="Guest")
    (own,) = db.what_do_i_believe()
    assert (own.claim, own.formed_by) == ("the shop closes early", "stated")
    (guests,) = db.recall("Is the museum free?").beliefs
    assert (guests.holder, db.get(guests.episode_id).speaker) == ("Guest", "Guest")


def test_a_filter_keeps_other_sources_beliefs_out_of_a_recall(db):
    db.assert_belief("The tender is lost", source="legal")
    assert len(db.recall("tender", source="legal").beliefs) == 1
    assert db.recall("tender", source="sales").beliefs == ()
    assert db.recall("tender", where={"customer": 7}).beliefs == ()


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({}, "nothing to revise"),
        ({"confidence": 1.5}, "from 0 to 1"),
        ({"confidence": float("nan")}, "from 0 to 1"),
        ({"evidence": ["she told me"]}, "observe it"),
        ({"against": ["ep_0"]}, "ep_0"),
        ({"withdraw": True, "confidence": 0.1}, "only one"),
    ],
)
def test_refused_revisions_append_nothing(db, keywords, words):
    id = db.assert_belief("It will rain")
    with pytest.raises(agidb.Error, match=words):
        db.revise_belief(id, **keywords)
    assert db.get(id).revisions == ()


def test_superseded_words_are_not_believed(db):
    old = db.observe("I think Sarah lives in Paris")
    db.supersede(old, "I think Sarah lives in Rome")
    for source in "abcde":
        db.supersede(db.observe("The wifi password is hunter2", source=source), f"Memo {source}")
    assert db.consolidate().beliefs_formed == ()
    assert claims(db.what_do_i_believe()) == ["Sarah lives in Rome"]
