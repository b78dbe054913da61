"""Fitting the ranking weights, and then the confidence network on top of them."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from agidb._recall.model import Doubles, RankingModel, confidence_features
from agidb._recall.ranking import best_distinct
from tools.fit.examples import Example

_KIND_WEIGHTS = {"beam": 2.0, "typos": 0.3, "locomo together": 0.3, "notes together": 0.5}
_RANKING_DECAY = 0.01
_FORGIVEN_RIVALS = 3  # the loss flattens once an answer is this near the top

_NETWORKS, _HIDDEN_UNITS = 3, 6
_CONFIDENCE_DECAY = 0.0004
_UNANSWERABLE_WEIGHT = 0.58
_NEAR_MISS_WEIGHTS = {"people": 1.5, "notes": 0.8}  # unanswerable cues that name what is known
_RUNNER_UP_WEIGHT = 0.07
_MATCHES = 10
_FITTED_RANKS = (0, 1, 2, 5, 9)


def fit_ranking(examples: Sequence[Example], without: Collection[str] = ()) -> dict[str, float]:
    """Non-negative weights that lift each answer above its wrong rivals."""
    usable = [one for one in examples if one.right.any() and not one.right.all()]
    names = sorted({name for one in usable for name in one.evidence.signals}.difference(without))
    blocks = [_centred_signals(one, names) for one in usable]
    signals = np.concatenate(blocks)
    # Each signal is scaled by its spread where it applies, or decay would punish the rare ones.
    applying = sum(len(block) * block.any(axis=0) for block in blocks)
    spread = np.sqrt((signals**2).sum(axis=0) / np.maximum(applying, 1)) + 1e-6
    signals /= spread
    right = np.concatenate([one.right for one in usable])
    cue_of = np.repeat(np.arange(len(usable)), [len(one.right) for one in usable])
    worth = [_KIND_WEIGHTS.get(one.probe.kind, 1) / len(one.probe.evidence) for one in usable]
    share = np.array(worth)[cue_of[right]]
    share /= share.sum()
    decay = _RANKING_DECAY * applying / len(signals)

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        odds = np.exp(np.clip(signals @ weights, -200, 200))
        rivals = np.bincount(cue_of, odds * ~right)[cue_of[right]] / _FORGIVEN_RIVALS
        pull = share / (rivals + odds[right])
        slope = np.bincount(cue_of[right], pull)[cue_of] * odds / _FORGIVEN_RIVALS
        slope[right] = -pull * rivals
        value = share @ np.log1p(rivals / odds[right]) + decay @ weights**2
        return value, slope @ signals + 2 * decay * weights

    start, bounds = np.zeros(len(names)), [(0, None)] * len(names)
    found = minimize(loss, start, jac=True, bounds=bounds, options={"maxiter": 80}).x / spread
    return {name: round(float(weight), 3) for name, weight in zip(names, found, strict=True)}


def _centred_signals(example: Example, names: list[str]) -> Doubles:
    absent = np.zeros(len(example.right))
    block = np.array([example.evidence.signals.get(name, absent) for name in names], float).T
    return (block - block.mean(axis=0)).round(9)


def ranked(example: Example, weights: dict[str, float]) -> tuple[list[int], Doubles]:
    """The best columns, and the grounds of each one's confidence."""
    scores = RankingModel(weights, np.empty(0), np.empty(0)).scores(example.evidence)
    columns, _ = best_distinct(example.evidence.rows, scores, example.exact, _MATCHES)
    return columns, confidence_features(
        example.cue, example.evidence, scores, columns, example.scope
    )


def fit_model(examples: Sequence[Example]) -> RankingModel:
    """Confidence is fitted to whether each match is right, the top match counting most."""
    weights = fit_ranking(examples)
    rows, right, worth = [], [], []
    for example in examples:
        columns, found = ranked(example, weights)
        ranks = [rank for rank in _FITTED_RANKS if rank < len(columns)]
        columns = [columns[rank] for rank in ranks]
        rows.append(found[ranks])
        right += example.right[columns].tolist()
        own = _KIND_WEIGHTS.get(example.probe.kind, 1) ** 0.5
        own *= (
            1
            if example.probe.evidence
            else _NEAR_MISS_WEIGHTS.get(example.probe.kind, _UNANSWERABLE_WEIGHT)
        )
        worth += [own] + [own * _RUNNER_UP_WEIGHT] * (len(columns) - 1)
    inputs = np.concatenate(rows)
    mean, spread = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), 0.05)
    given = ((inputs - mean) / spread, np.array(right), np.array(worth))
    # Several small networks, averaged into one, vary less from fit to fit than any of them.
    hiddens, outputs = zip(*(_fit_network(*given, seed) for seed in range(_NETWORKS)), strict=True)
    hidden = np.hstack(hiddens)
    output = np.concatenate([*(one[:-1] for one in outputs), [sum(one[-1] for one in outputs)]])
    output /= _NETWORKS
    hidden[:-1] /= spread[:, np.newaxis]
    hidden[-1] -= mean @ hidden[:-1]
    return RankingModel(weights, hidden.round(4), output.round(4))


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
    return unpack(minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 150}).x)
