"""The ranking in the kernel against its NumPy form, on the queries that real recalls make."""

import json
from datetime import UTC, datetime, timedelta
from random import Random
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import ranking_oracle as oracle
from hypothesis import given
from hypothesis import strategies as st

import agidb
from agidb._kernel import ranking
from agidb._kernel.slots import ROW, SEGMENT_BYTES, SEGMENT_SLOTS, SlotError, Slots
from agidb._recall import evidence
from agidb._recall.model import WEIGHTS_FILE, model_for

FITTED = json.loads(WEIGHTS_FILE.read_text())["lexical"]
START = datetime(2024, 3, 1, tzinfo=UTC)
TOPICS = "garden piano invoice ferry kitten bakery router thesis marathon quilt harbour cello"
NOUNS = [one + ending for one in TOPICS.split() for ending in ("", " club", " lesson", " budget")]
SAYINGS = [
    "The {} needs a {}.",
    "I paid 40 euros for my {} yesterday.",
    "Did you see the {} with Oskar?",
    "Where is the {}?",
    "You should sell your {} and the {}.",
    "Ticket 4411 is about the {}.",
    "I like the {}.",
    "I live in Porto.",
    "Fine.",
    "We went over the {} at great length, with many odd detours. " * 7 + "Then came the {}.",
]
CUES = [
    "{}",
    "Where is the {}?",
    "When did Ana buy the {} and the {}?",
    "What did Ana and Ben say about the {} in March 2024?",
    "How much was my {} on 9 March 2024?",
    "Which {}s did I ask about?",
    "Give me a summary of the {}",
    "What did you suggest for the {}?",
    "Where do I live?",
    "Where does Ben work?",
    "ticket 4411",
    "ticket 9999 {}",
    "What did Zoltan do with the gardne?",
]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    rng, items = Random(0), []
    for turn in range(900):
        session = turn // 25
        items.append(
            {
                "text": rng.choice(SAYINGS).format(*rng.sample(NOUNS, 8)),
                "at": START + timedelta(days=session, minutes=turn % 25 // 2),
                "speaker": rng.choice(["Ana", "Ben", "user", "assistant", None]),
                "session_id": f"{session} {rng.randrange(2)}" if session % 3 else None,
            }
        )
    with agidb.open(tmp_path_factory.mktemp("ranking"), encoder="lexical", timezone="UTC") as db:
        db.unlearn(ids=db.observe_many(items)[::40], reason="a test")
        yield db


def compare(store, cue, asked, count, only_ask):
    found = ranking.rank(store, ranking.Query(cue, **asked), model_for("lexical"), count, only_ask)
    asked = SimpleNamespace(**asked)
    expected = oracle.rank(store, cue, asked, only_ask)
    for name in ("slots", "rows", "lanes", "echoes", "exact"):
        assert np.array_equal(getattr(found, name), getattr(expected, name)), name
    assert found.signals.keys() == expected.signals.keys()
    for name, signal in found.signals.items():
        assert np.allclose(signal, expected.signals[name], atol=1e-5), name
    assert np.allclose(found.scores, oracle.scores_of(expected, FITTED["weights"]), atol=1e-4)

    best, repeats = oracle.best_distinct(expected, found.scores, max(count, 10))
    grounds = oracle.grounds_of(cue, asked, expected, found.scores, best)
    *_, confidences, columns, found_repeats = map(list, zip(*found.chosen(), strict=True))
    assert (columns, found_repeats) == (best, repeats)
    assert np.allclose(found.grounds(), grounds, atol=1e-5)
    right = oracle.confidences_of(cue, asked, expected, best, grounds, FITTED)
    assert np.allclose(confidences, right, atol=1e-4)
    until = int(np.quantile(expected.rows["at"], 0.8))
    for own in best[:3]:
        assert found.nearest_later(own, until) == oracle.nearest_later(
            store, cue, expected, own, until
        )
    return found


def recall_and_compare(db, cue, depth=60, **keywords):
    """Return the evidence of a recall, in which the oracle checked the kernel."""
    seen = []

    def checked(store, query, _, count, only_ask):
        seen.append(compare(store, *query, count, only_ask))
        return seen[0]

    with mock.patch.multiple(
        evidence, Query=lambda cue, **asked: (cue, asked), rank=checked, DEPTH=depth
    ):
        db.recall(cue, **keywords)
    return seen[0]


def test_every_signal_and_doubt_agrees_on_each_back_end(each_backend, db):
    found = [recall_and_compare(db, cue.format("garden", "piano")) for cue in CUES]
    given_a_value = {name for one in found for name, row in one.signals.items() if row.any()}
    assert given_a_value == set(ranking.SIGNALS)
    assert any(one.echoes.any() for one in found)
    assert any(one.exact.any() for one in found)
    assert any("terms, of the speaker" in one.gathered for one in found)


@given(
    cue=st.sampled_from(CUES),
    nouns=st.lists(st.sampled_from(NOUNS), min_size=2, max_size=2),
    k=st.sampled_from([1, 10, 40]),
    depth=st.sampled_from([4, 60, 200]),
    filters=st.sampled_from(
        [{}, {"speaker": "Ben"}, {"as_of": "2024-03-12"}, {"since": "2024-03-20"}]
    ),
)
def test_any_recall_agrees(db, cue, nouns, k, depth, filters):
    recall_and_compare(db, cue.format(*nouns), depth, k=k, **filters)


def test_many_copies_are_counted_and_few_are_measured(open_db):
    db, days = open_db(), Random(0).sample(range(600), 600)
    ids = db.observe_many({"text": "Fine.", "at": START + timedelta(days=day)} for day in days)
    assert len(recall_and_compare(db, "fine")) < 100
    [match] = db.recall("fine").matches
    assert (match.episode_id, match.repeats) == (ids[days.index(599)], 599)


def test_evidence_checks_what_it_is_given(db):
    found, model = recall_and_compare(db, "garden"), model_for("lexical")
    with pytest.raises(ValueError, match="one value for each"):
        found.rescore(model, 10, np.zeros(len(found) + 1))
    with pytest.raises(IndexError):
        found.overlap(len(found))
    with pytest.raises(ValueError, match="inputs"):
        ranking.Network(np.zeros((3, 2)), np.zeros(3))


def test_damaged_rows_never_lead_outside_the_file(db):
    """Each run either ranks or names the damage. `.ci/sanitize` watches its reads."""
    with mock.patch.object(evidence, "rank", wraps=ranking.rank) as spy:
        db.recall("When did Ana buy the garden?")
    store, query, model, count, _ = spy.call_args.args
    rng, outcomes = np.random.default_rng(0), set()
    whole = np.fromfile(next((db.path / "signatures").glob("*.slots")), np.uint8)
    for field in ["first", "passages", "previous", "next", "lanes", "session"] * 10:
        damaged = whole.copy()
        rows = damaged.reshape(-1, SEGMENT_BYTES)[0, : SEGMENT_SLOTS * ROW.itemsize].view(ROW)
        values = rng.choice([0, 5, store.count - 1, store.count, 2**32 - 1], 50)
        rows[field][rng.integers(0, SEGMENT_SLOTS, 50)] = values.astype(ROW[field])
        try:
            found = ranking.rank(
                Slots(damaged, store.count), query, model, count, lambda seqs: [True] * len(seqs)
            )
            assert found.slots.max() < store.count
            outcomes.add("ranked")
        except SlotError:
            outcomes.add("refused")
    assert outcomes == {"ranked", "refused"}
