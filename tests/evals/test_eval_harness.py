"""The harness's figures, against values worked out by hand for a scripted system."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from agidb.evals import metrics
from agidb.evals.answers import answer
from agidb.evals.datasets import Conversation, Message, Question
from agidb.evals.harness import Depth, run
from agidb.evals.report import SystemReport, summarise
from agidb.evals.systems import Memory, Retrieval
from agidb.evals.systems.baselines import bm25
from agidb.evals.trials import TrialKind, separate, together

DAY = datetime(2024, 1, 1, tzinfo=UTC)
STORY = Conversation(
    "story",
    tuple(Message(id, "text", "Ada", id[0], DAY) for id in ("a1", "a2", "b1", "c1", "d1")),
    (
        Question("all found in the top two", frozenset({"a1"}), "easy"),
        Question("half found in the top two", frozenset({"a2", "c1"}), "hard"),
        Question("none found in the top two", frozenset({"b1"}), "hard"),
        Question("nothing to find", frozenset(), "abstention"),
    ),
)


class Scripted:
    """Ranks the messages as they were told, and finds nothing for a noisy one."""

    name, notes = "scripted", ""

    @contextmanager
    def remember(self, messages: Sequence[Message]) -> Iterator[Memory]:
        self.ids = tuple(message.id for message in messages)
        yield self

    def search(self, cue: str, k: int, asked_at: datetime | None) -> Retrieval:
        known = [question.text for question in STORY.questions]
        if cue not in known:
            return Retrieval((), 0.0)
        confidence = (0.9, 0.9, 0.2, 0.1)[known.index(cue)]
        doubt = confidence <= 0.3
        return Retrieval(self.ids[:k], 1.0 + known.index(cue), "12345678", confidence, doubt, doubt)


def measure(depth: Depth, noise: bool = False) -> SystemReport:
    trials = separate([STORY], noise=noise)
    return summarise("story", trials, depth, run(trials, [Scripted()], depth)).systems[0]


def test_turn_recall() -> None:
    turns = measure(Depth(2, 2)).turns
    assert turns is not None
    overall = turns.overall
    assert (overall.fraction.mean, overall.any.mean, overall.all.mean) == (0.5, 2 / 3, 1 / 3)
    assert {name: c.fraction.mean for name, c in turns.by_category.items()} == {
        "easy": 1.0,
        "hard": 0.25,
    }


def test_sessions_are_ranked_from_a_deeper_search() -> None:
    sessions = measure(Depth(2, 2)).sessions  # the top two messages are both in session a
    assert sessions is not None
    assert (sessions.overall.fraction.mean, sessions.overall.any.mean) == (2.5 / 3, 1.0)


def test_session_recall_is_withheld_when_every_session_fits() -> None:
    assert measure(Depth(2, 4)).sessions is None


def test_trust_and_cost() -> None:
    report = measure(Depth(2, 2))
    assert (report.tokens_per_query, report.p50_ms) == (4, 2.5)
    trust = report.trust
    assert trust is not None
    assert trust.calibration is not None
    assert trust.calibration.ece == pytest.approx((2 * 0.4 + 0.2) / 3)
    assert trust.calibration_with_unanswerable is not None
    assert trust.calibration_with_unanswerable.ece == pytest.approx((2 * 0.4 + 0.2 + 0.1) / 4)
    assert trust.unanswerable_flagged == trust.right_not_flagged == metrics.Estimate(1, 1, 1, 1)
    assert trust.constructed_flagged is None


def test_noise_loss_is_paired_with_the_clean_question() -> None:
    noise = measure(Depth(2, 2), noise=True).noise
    assert {kind: (effect.recall.mean, effect.loss.mean) for kind, effect in noise.items()} == {
        "typos": (0.0, 0.5),
        "dropped_words": (0.0, 0.5),
    }


def test_together_keeps_conversations_apart_and_asks_only_the_first_set() -> None:
    other, filler = replace(STORY, name="other"), replace(STORY, name="filler")
    (trial,) = together([STORY, other], among=[filler], limit=5)
    assert len({message.id for message in trial.messages}) == 15
    assert len({message.session for message in trial.messages}) == 12
    assert [probe.conversation for probe in trial.probes] == ["story"] * 4 + ["other"]
    assert trial.probes[-1].question.evidence == {"other/a1"}


def test_a_limit_builds_no_store_that_it_will_not_ask() -> None:
    other = Conversation("other", STORY.messages, (Question("why?", frozenset({"a1"}), "easy"),))
    (trial,) = separate([STORY, other], limit=1)
    assert [probe.kind for probe in trial.probes] == [TrialKind.CLEAN, TrialKind.CONSTRUCTED]


def test_the_bootstrap_agrees_with_the_normal_approximation() -> None:
    found = metrics.estimate([0, 1] * 200)  # 0.5 ± 1.96 × 0.5 / √400
    assert (found.low, found.mean, found.high) == pytest.approx((0.451, 0.5, 0.549), abs=0.006)


def test_certainty_falls_in_the_last_bin() -> None:
    assert metrics.calibration([(1.0, True), (0.9, False)]).bins == (
        metrics.Bin(0.9, 1.0, 2, 0.95, 0.5),
    )


@pytest.mark.parametrize(
    ("given", "bleu1", "f1"),
    [
        ("The red kayak!", 1.0, 1.0),
        ("kayak", math.exp(-1), 2 / 3),
        ("red red red boat", 1 / 4, 1 / 3),
        ("", 0.0, 0.0),
    ],
)
def test_word_overlap(given: str, bleu1: float, f1: float) -> None:
    assert metrics.bleu1(given, "a red kayak") == pytest.approx(bleu1)
    assert metrics.word_f1(given, "a red kayak") == pytest.approx(f1)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [("**Correct.**", True), ("WRONG", False), ("Incorrect", False), ("not correct", None)],
)
def test_the_judge_must_begin_with_a_verdict(reply: str, verdict: bool | None) -> None:
    graded = answer(lambda _: reply, replace(STORY.questions[0], answer="yes"), "")
    assert graded is not None
    assert graded.judged_correct is verdict


def test_bm25() -> None:
    # One text in two has the stem, once, in 1 word against a mean of 2.
    expected = math.log(2) * 2.2 / (1 + 1.2 * (0.25 + 0.75 / 2))
    scores = bm25(["the kayaks", "red green blue"])("a kayak")
    assert scores.tolist() == pytest.approx([expected, 0])
