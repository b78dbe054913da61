"""The order of matches."""

from hypothesis import given, settings
from hypothesis import strategies as st

from agidb._recall.ranking import Ranked, current_first

SEQS = st.integers(1, 7)


@settings(max_examples=300)
@given(st.lists(SEQS, unique=True), st.dictionaries(SEQS, st.none() | SEQS), st.sets(SEQS))
def test_matches_are_distinct_and_none_is_lost(found, successors, marked):
    reachable = {seq: Ranked(seq, seq, seq, 0.8, superseded=seq in marked) for seq in range(1, 8)}
    ranked = current_first([reachable[seq] for seq in found], successors, reachable)
    seqs = [entry.seq for entry in ranked]
    assert len(seqs) == len(set(seqs))
    assert set(seqs) >= set(found)


def test_another_speakers_history_comes_once_and_in_order(db):
    old = db.observe("I live in Leeds", at="2025-01-05", speaker="Maya")
    new = db.observe("I moved to York", at="2025-02-05", speaker="Maya")
    recall = db.recall("Where do I live?")
    assert [match.id for match in recall.matches] == [new, old]
    assert recall.low_confidence  # Maya is not this store's user


def test_a_poor_match_that_seems_revised_takes_no_good_ones_place():
    good, latest, poor = Ranked(1, 1, 1, 0.95), Ranked(3, 3, 3, 0.9), Ranked(2, 2, 2, 0.01)
    entries = [good, latest, poor]
    ranked = current_first(entries, {1: 3, 2: 3}, {entry.seq: entry for entry in entries})
    assert [entry.seq for entry in ranked] == [3, 1, 2]
