"""An id stands for all that recall folds into its match."""

import pytest
from store_probes import files_holding

SECRET = "The safe opens with zqxj42kvw"


@pytest.mark.parametrize("erase", [False, True])
def test_what_a_match_stood_for_goes(open_db, erase):
    db, other = open_db(), open_db(namespace="other")
    other.observe(SECRET)
    ids = [
        db.observe(SECRET, session_id="a", metadata={"app": "notes"}),
        db.observe(f"{SECRET.upper()}!", session_id="b", source="mail", at="2024-01-01"),
    ]
    (match,) = db.recall("safe").matches
    report = db.unlearn(ids=[match.id], erase=erase)
    assert (match.repeats, list(report.episodes), report.partial_matches) == (1, ids, ())
    assert [edge.because_of for edge in report.graph if edge.why == "repeats"] == [match.id]
    assert (len(db.recall("safe").matches), len(other.recall("safe").matches)) == (0, 1)


def test_an_erasure_reaches_a_repeat_that_was_only_unlearned(db):
    first, second = db.observe(SECRET), db.observe(SECRET)
    assert db.unlearn(ids=[first], repeats=False).episodes == (first,)
    assert db.unlearn(ids=[second], erase=True).complete
    db.close()
    assert not files_holding(db.path, [b"zqxj"])


@pytest.mark.parametrize("asked", ["episode", "first frame", "last frame"])
def test_a_repeated_frame_goes(db, asked):
    first, _, last = (db.sense(SECRET) for _ in range(3))
    id = {"episode": first.episode_id, "first frame": first.id, "last frame": last.id}[asked]
    assert db.unlearn(ids=[id], erase=True).counts["frames"] == 3
    db.close()
    assert not files_holding(db.path, [b"zqxj"])


def test_what_may_be_another_record_stays_and_is_listed(db):
    asked = db.observe(SECRET, metadata={"user": "ana"})
    similar = (
        db.observe(SECRET, metadata={"user": "ben"}),
        db.observe(SECRET, speaker="assistant"),
        db.observe("Try zqxj42kvw at the door"),
    )
    db.observe("The safe is heavy")
    report = db.unlearn(ids=[asked], erase=True)
    assert (report.episodes, report.partial_matches) == ((asked,), similar)


def test_a_bare_reply_and_a_note_with_other_facts_stay(db):
    yes, _ = (db.observe("Yes, thanks!", session_id=one) for one in "ab")
    note, _ = (db.observe("From the CRM", facts=[(who, "likes", "tea")]) for who in ("Ana", "Ben"))
    assert db.unlearn(ids=[yes, note]).episodes == (yes, note)
