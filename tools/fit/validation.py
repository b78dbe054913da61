"""Judging each example by a model that was fitted without its conversation."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from agidb._recall.ranking import MAX_DOUBTFUL
from tools.fit.corpora import FOLDS
from tools.fit.examples import Example
from tools.fit.training import RankingModel, fit_model, fit_ranking, ranked

Fitted = TypeVar("Fitted")

ABLATIONS = {
    "lanes": ("lanes",),
    "gist": ("gist",),
    "terms": ("terms",),
    "neighbours": ("window", "replies", "continues", "opens", "stretch", "changes"),
    "session": ("session lanes", "session's"),
    "speaker": ("speaker", "own words", "of self", "assistant"),
    "time": ("said", "time", "says when"),
    "length and manner": (
        "brevity",
        "long",
        "passage",
        "something",
        "telling",
        "number",
        "listener",
        "much",
    ),
    "facts": ("fact",),
}


def held_out(
    examples: Sequence[Example], fit: Callable[[list[Example]], Fitted]
) -> Iterator[tuple[Example, Fitted]]:
    for fold in range(FOLDS):
        fitted = fit([one for one in examples if one.probe.fold != fold])
        yield from ((one, fitted) for one in examples if one.probe.fold == fold)


def quality(examples: Sequence[Example]) -> Iterator[str]:
    """Rows of a Markdown table."""
    outcomes = defaultdict(list)
    for one, model in held_out(examples, fit_model):
        columns, confidences = ranked(one, model)
        found = one.right[columns].sum() / len(one.probe.evidence) if one.probe.evidence else np.nan
        outcome = (found, one.right[columns[0]], confidences[0])
        outcomes[one.probe.kind].append(outcome)
    yield "| Cues | Count | Recall@10 | Top right | ECE | Right, unflagged | No answer, flagged |"
    yield "|---" * 7 + "|"
    for kind, rows in outcomes.items():
        found, right, confidence = np.array(rows).T
        answerable, flagged = ~np.isnan(found), confidence <= MAX_DOUBTFUL
        figures = [
            found[answerable].mean(),
            right[answerable].mean(),
            _calibration_error(confidence[answerable], right[answerable]),
            1 - flagged[right == 1].mean(),
        ]
        idle = (
            ""
            if answerable.all()
            else f"{flagged[~answerable].mean():.3f} of {(~answerable).sum()}"
        )
        cells = [kind, str(answerable.sum()), *(f"{figure:.3f}" for figure in figures), idle]
        yield f"| {' | '.join(cells)} |"


def ablation(examples: Sequence[Example]) -> Iterator[str]:
    """Recall@10 after refitting without each group of signals. The finalists stay the same."""
    names = {name for one in examples for name in one.evidence.signals}
    answerable = [one for one in examples if one.probe.evidence]
    yield from ("| Without | LoCoMo | BEAM |", "|---|---|---|")
    for group, parts in ABLATIONS.items():
        without = {name for name in names if any(part in name for part in parts)}
        found = defaultdict(list)
        for one, weights in held_out(answerable, partial(fit_ranking, without=without)):
            columns, _ = ranked(one, RankingModel(weights))
            found[one.probe.kind].append(one.right[columns].sum() / len(one.probe.evidence))
        yield f"| {group} | {np.mean(found['locomo']):.3f} | {np.mean(found['beam']):.3f} |"


def _calibration_error(confidence: np.ndarray, right: np.ndarray) -> float:
    bins = np.minimum(confidence * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / len(right))
