"""Summarise outcomes as figures. A figure that a run cannot give is None, never zero."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

import agidb
from agidb.evals.harness import Depth, Outcome
from agidb.evals.log import commit
from agidb.evals.metrics import CalibrationScore, Estimate, calibration, estimate, percentile
from agidb.evals.trials import NOISE, Trial, TrialKind


@dataclass(frozen=True, slots=True)
class Coverage:
    """The mean share of a question's evidence that was found, and how often any or all was."""

    fraction: Estimate
    any: Estimate
    all: Estimate


@dataclass(frozen=True, slots=True)
class Recalled:
    overall: Coverage
    by_category: Mapping[str, Coverage]


@dataclass(frozen=True, slots=True)
class Trust:
    """How far a system's confidence can be believed."""

    calibration: CalibrationScore | None
    """Of the top match, over the questions that have an answer."""
    calibration_with_unanswerable: CalibrationScore | None
    unanswerable_flagged: Estimate | None
    constructed_flagged: Estimate | None
    right_not_flagged: Estimate | None


@dataclass(frozen=True, slots=True)
class NoiseEffect:
    recall: Estimate
    loss: Estimate
    """Paired: each question's clean recall less its noisy recall."""


@dataclass(frozen=True, slots=True)
class Answers:
    bleu1: Estimate
    f1: Estimate
    judged_correct: Estimate
    without_verdict: int
    """These count as wrong."""


@dataclass(frozen=True, slots=True)
class SystemReport:
    name: str
    notes: str
    turns: Recalled | None
    sessions: Recalled | None
    tokens_per_query: float
    p50_ms: float
    p95_ms: float
    trust: Trust | None
    noise: Mapping[str, NoiseEffect]
    answers: Answers | None


@dataclass(frozen=True, slots=True)
class Report:
    dataset: str
    version: str
    commit: str | None
    kernel: str
    depth: Depth
    memories: int
    messages: int
    questions: int
    """Those that have evidence, over which recall is measured."""
    systems: tuple[SystemReport, ...]


def summarise(
    dataset: str, trials: Sequence[Trial], depth: Depth, outcomes: Iterable[Outcome]
) -> Report:
    by_system: dict[int, list[Outcome]] = {}  # by identity, since two peers may share a name
    for outcome in outcomes:
        by_system.setdefault(id(outcome.system), []).append(outcome)
    return Report(
        dataset=dataset,
        version=agidb.__version__,
        commit=commit(),
        kernel=agidb.hdc.backend(),
        depth=depth,
        memories=len(trials),
        messages=sum(len(trial.messages) for trial in trials),
        questions=sum(probe.kind is TrialKind.CLEAN for trial in trials for probe in trial.probes),
        systems=tuple(map(_system_report, by_system.values())),
    )


def _system_report(outcomes: list[Outcome]) -> SystemReport:
    clean = _of(outcomes, TrialKind.CLEAN)
    own = _of(outcomes, TrialKind.CLEAN, TrialKind.UNANSWERABLE)
    times = [outcome.retrieval.elapsed_ms for outcome in own]
    effects = {kind.value: _noise_effect(clean, _of(outcomes, kind)) for kind in NOISE}
    return SystemReport(
        name=outcomes[0].system.name,
        notes=outcomes[0].system.notes,
        turns=_recalled(clean, lambda outcome: outcome.turn_recall),
        sessions=_recalled(clean, lambda outcome: outcome.session_recall),
        tokens_per_query=fmean(outcome.tokens for outcome in own),
        p50_ms=percentile(times, 50),
        p95_ms=percentile(times, 95),
        trust=_trust(outcomes),
        noise={kind: effect for kind, effect in effects.items() if effect},
        answers=_answers(own),
    )


def _of(outcomes: list[Outcome], *kinds: TrialKind) -> list[Outcome]:
    return [outcome for outcome in outcomes if outcome.probe.kind in kinds]


def _recalled(
    outcomes: list[Outcome], recall: Callable[[Outcome], float | None]
) -> Recalled | None:
    shares: dict[str, list[float]] = {}
    for outcome in outcomes:
        if (share := recall(outcome)) is not None:
            shares.setdefault(outcome.probe.question.category, []).append(share)
    if not shares:
        return None
    overall = _coverage([share for group in shares.values() for share in group])
    return Recalled(overall, {category: _coverage(shares[category]) for category in sorted(shares)})


def _coverage(shares: list[float]) -> Coverage:
    return Coverage(
        fraction=estimate(shares),
        any=estimate([share > 0 for share in shares]),
        all=estimate([share == 1 for share in shares]),
    )


def _trust(outcomes: list[Outcome]) -> Trust | None:
    if all(outcome.retrieval.confidence is None for outcome in outcomes):
        return None

    def calibrated(*kinds: TrialKind) -> CalibrationScore | None:
        pairs = [(o.retrieval.confidence or 0.0, o.top_is_right) for o in _of(outcomes, *kinds)]
        return calibration(pairs) if pairs else None

    def flagged(kind: TrialKind) -> Estimate | None:
        flags = [bool(outcome.retrieval.flagged) for outcome in _of(outcomes, kind)]
        return estimate(flags) if flags else None

    trusted = [
        not o.retrieval.top_flagged for o in _of(outcomes, TrialKind.CLEAN) if o.top_is_right
    ]
    return Trust(
        calibration=calibrated(TrialKind.CLEAN),
        calibration_with_unanswerable=calibrated(
            TrialKind.CLEAN, TrialKind.UNANSWERABLE, TrialKind.CONSTRUCTED
        ),
        unanswerable_flagged=flagged(TrialKind.UNANSWERABLE),
        constructed_flagged=flagged(TrialKind.CONSTRUCTED),
        right_not_flagged=estimate(trusted) if trusted else None,
    )


def _noise_effect(clean: list[Outcome], noisy: list[Outcome]) -> NoiseEffect | None:
    if not noisy:
        return None
    before = {(o.probe.conversation, o.probe.number): o.turn_recall or 0.0 for o in clean}
    after = {(o.probe.conversation, o.probe.number): o.turn_recall or 0.0 for o in noisy}
    losses = [before[question] - recall for question, recall in after.items()]
    return NoiseEffect(estimate(list(after.values())), estimate(losses))


def _answers(outcomes: list[Outcome]) -> Answers | None:
    answers = [outcome.answer for outcome in outcomes if outcome.answer]
    if not answers:
        return None
    return Answers(
        bleu1=estimate([answer.bleu1 for answer in answers]),
        f1=estimate([answer.f1 for answer in answers]),
        judged_correct=estimate([bool(answer.judged_correct) for answer in answers]),
        without_verdict=sum(answer.judged_correct is None for answer in answers),
    )
