"""Fitting the ranking weights, and then the confidence network on top of them."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from agidb._kernel import ranking
from agidb._recall.model import Doubles
from tools.fit.examples import Example

_KIND_WEIGHTS = {
    "beam": 2.0,
    "realtalk": 1.5,
    "longmemeval": 0.7,
    "documents": 0.5,
    "typos": 0.3,
    "locomo together": 0.3,
    "notes together": 0.5,
}
_MIN_WEIGHTS = {"terms": 1.5}  # an identifier typed as one word matches by its term alone
_RANKING_DECAY = 0.01
_FORGIVEN_RIVALS = 3  # the loss flattens once an answer is this near the top

_NETWORKS, _HIDDEN_UNITS = 3, 6
_CONFIDENCE_DECAY = 0.002
# The labelled unanswerable cues are few beside the constructed ones.
_UNANSWERABLE_WEIGHTS = {"beam": 3.0, "longmemeval": 5.0, "people": 1.2, "notes": 0.6}
_RUNNER_UP_WEIGHT = 0.07
_MATCHES = 10
_FITTED_RANKS = (0, 1, 3, 7)

_Row = tuple[Doubles, bool, float]  # features, label and weight
Network = tuple[Doubles, Doubles]  # the hidden layer and the output, each with its bias last

_UNFITTED = (np.zeros((ranking.GROUNDS + 1, 1)), np.zeros(2))


class RankingModel(NamedTuple):
    weights: dict[str, float]
    right: Network = _UNFITTED
    """Whether a match answers the cue, if anything does."""
    answerable: Network = _UNFITTED
    """Whether anything does, by the best match."""


def fit_ranking(examples: Sequence[Example], without: Collection[str] = ()) -> dict[str, float]:
    """Non-negative weights that lift each answer above its wrong rivals."""
    usable = [one for one in examples if one.right.any() and not one.right.all()]
    names = sorted({name for one in usable for name in one.evidence.signals}.difference(without))
    blocks = [_centred_signals(one, names) for one in usable]
    signals = np.concatenate(blocks)
    # Each signal is scaled by its spread where it applies, or decay would punish the rare ones.
    applying = sum(len(block) * block.any(axis=0) for block in blocks)
    spread = np.sqrt((signals**2).sum(axis=0) / np.maximum(applying, 1)) + 1e-6
    signals = (signals / spread).astype(np.float32)
    right = np.concatenate([one.right for one in usable])
    cue_of = np.repeat(np.arange(len(usable)), [len(one.right) for one in usable])
    worth = [_KIND_WEIGHTS.get(one.probe.kind, 1) / len(one.probe.evidence) for one in usable]
    share = np.array(worth)[cue_of[right]]
    share /= share.sum()
    decay = _RANKING_DECAY * applying / len(signals)

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        odds = np.exp(np.clip(signals @ weights.astype(np.float32), -200, 200), dtype=float)
        rivals = np.bincount(cue_of, odds * ~right)[cue_of[right]] / _FORGIVEN_RIVALS
        pull = share / (rivals + odds[right])
        slope = np.bincount(cue_of[right], pull)[cue_of] * odds / _FORGIVEN_RIVALS
        slope[right] = -pull * rivals
        value = share @ np.log1p(rivals / odds[right]) + decay @ weights**2
        return value, slope.astype(np.float32) @ signals + 2 * decay * weights

    start = np.array([_MIN_WEIGHTS.get(name, 0) for name in names]) * spread
    bounds = [(least, None) for least in start]
    found = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 50}).x / spread
    return {name: round(float(weight), 3) for name, weight in zip(names, found, strict=True)}


def _centred_signals(example: Example, names: list[str]) -> Doubles:
    absent = np.zeros(len(example.right))
    block = np.array([example.evidence.signals.get(name, absent) for name in names], float).T
    return (block - block.mean(axis=0)).round(9)


def ranked(example: Example, model: RankingModel) -> tuple[list[int], list[float]]:
    """The best columns, and the confidence of each."""
    networks = (ranking.Network(*network) for network in (model.right, model.answerable))
    example.evidence.rescore(ranking.Model(model.weights, *networks), _MATCHES)
    chosen = example.evidence.chosen()
    return [column for *_, column, _ in chosen], [confidence for *_, confidence, _, _ in chosen]


def fit_model(examples: Sequence[Example]) -> RankingModel:
    """One network learns from the cues that have an answer, and one from those that have none."""
    weights = fit_ranking(examples)
    matches: list[_Row] = []
    cues: list[_Row] = []
    for example in examples:
        columns, _ = ranked(example, RankingModel(weights))
        found = example.evidence.grounds()
        kind = example.probe.kind
        own = _KIND_WEIGHTS.get(kind, 1) ** 0.5
        if not example.probe.evidence:
            cues.append((found[0], False, own * _UNANSWERABLE_WEIGHTS.get(kind, 0.5)))
            continue
        if example.right[columns[0]]:
            cues.append((found[0], True, own))
        matches += [
            (found[rank], example.right[columns[rank]], own * (_RUNNER_UP_WEIGHT if rank else 1))
            for rank in _FITTED_RANKS
            if rank < len(columns)
        ]
    return RankingModel(weights, _fit_networks(matches), _fit_networks(cues))


def _fit_networks(rows: list[_Row]) -> Network:
    inputs, right, worth = map(np.array, zip(*rows, strict=True))
    mean, spread = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 0.05)
    given = ((inputs - mean) / spread, right, worth)
    # Several small networks, averaged into one, vary less from fit to fit than any of them.
    hiddens, outputs = zip(*(_fit_network(*given, seed) for seed in range(_NETWORKS)), strict=True)
    hidden = np.hstack(hiddens)
    output = np.concatenate([*(one[:-1] for one in outputs), [sum(one[-1] for one in outputs)]])
    output /= _NETWORKS
    hidden[:-1] /= spread[:, np.newaxis]
    hidden[-1] -= mean @ hidden[:-1]
    return hidden.round(4), output.round(4)


def _fit_network(
    inputs: Doubles, right: Doubles, worth: Doubles, seed: int
) -> tuple[Doubles, Doubles]:
    inputs = np.column_stack([inputs, np.ones(len(inputs))])
    share, size = worth / worth.sum(), inputs.shape[1] * _HIDDEN_UNITS

    def unpack(flat: Doubles) -> tuple[Doubles, Doubles]:
        return flat[:size].reshape(-1, _HIDDEN_UNITS), flat[size:]

    def loss(flat: Doubles) -> tuple[float, Doubles]:
        hidden, output = unpack(flat)
        active = np.tanh(inputs @ hidden)
        logits = active @ output[:-1] + output[-1]
        slope = share * (expit(logits) - right)
        back = np.outer(slope, output[:-1]) * (1 - active**2)
        gradient = np.concatenate([(inputs.T @ back).ravel(), slope @ active, [slope.sum()]])
        value = share @ (np.logaddexp(0, logits) - right * logits)
        return value + _CONFIDENCE_DECAY * flat @ flat, gradient + 2 * _CONFIDENCE_DECAY * flat

    start = np.random.default_rng(seed).normal(0, 0.1, size + _HIDDEN_UNITS + 1)
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x)
