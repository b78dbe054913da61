"""Fits the heads: over words, and over the word vectors of each encoder that has a model."""

from collections.abc import Sequence

import click
import numpy as np
from scipy import optimize, sparse, special

from agidb._encode import heads
from agidb._encode.model_catalog import FITS
from agidb._encode.statements import ASKS, KINDS
from tools.kinds import corpus
from tools.kinds.corpus import Example

_PENALTY = 0.01  # on the n-grams' weights
_HIDDEN, _EPOCHS, _BATCH, _RATE, _DECAY, _DROPOUT = 64, 10, 64, 4e-3, 0.05, 0.2
_GAIN = 12.0  # brings a unit vector's parts near to unit size
_TURN_PENALTY, _TURN_RANK = 4.0, 64


class Targets:
    """The labels that each example allows. The output after the labels says `always`."""

    def __init__(self, examples: Sequence[Example], labels: Sequence[str]) -> None:
        def allows(one: Example, label: str) -> bool:
            return label != "none" if one.label == corpus.LASTING else label == one.label

        self.allowed = np.array([[allows(one, label) for label in labels] for one in examples])
        self.always = np.array([np.nan if one.always is None else one.always for one in examples])
        self.width = len(labels) + 1

    def loss(self, logits: np.ndarray, rows: np.ndarray | slice) -> tuple[float, np.ndarray]:
        """The summed loss of these examples, and its gradient."""
        chances = special.softmax(logits[:, :-1], axis=-1) + 1e-12
        allowed = chances * self.allowed[rows]
        total = allowed.sum(axis=1, keepdims=True)
        always, last = self.always[rows], logits[:, -1]
        loss = np.nansum(np.logaddexp(0, last) - always * last) - np.log(total).sum()
        slopes = [chances - allowed / total, np.nan_to_num(special.expit(last) - always)]
        return loss, np.column_stack(slopes)


def fit(encoder: str) -> None:
    weights = {}
    for head, examples, labels in (
        ("statements", list(corpus.statements()), KINDS),
        ("cues", list(corpus.cues()), ASKS),
    ):
        targets = Targets(examples, labels)
        if encoder == heads.BY_WORDS:
            weights[head], weights[f"{head}, bias"] = _linear(examples, targets)
        else:
            vectors = [heads.unit(one.vectors(encoder).astype(np.float32)) for one in examples]
            weights[f"{head}, hidden"], weights[f"{head}, output"] = _network(vectors, targets)
        click.echo(f"{encoder}, {head}: {len(examples):,} examples")
    if encoder != heads.BY_WORDS:
        weights["turn, in"], weights["turn, out"] = _turn(encoder)
    halves = {name: one.astype(np.float16) for name, one in weights.items()}
    np.savez_compressed(FITS / f"kinds-{encoder}.npz", **halves)


def _linear(examples: Sequence[Example], targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    buckets = [heads.buckets_of(one.words) for one in examples]
    sizes = np.array([len(own) for own in buckets])
    used, columns = np.unique(np.concatenate(buckets), return_inverse=True)
    scales = np.repeat([heads.scale_of(size) for size in sizes], sizes)
    inputs = sparse.csr_array((scales, columns, np.r_[0, sizes.cumsum()]))

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = np.split(flat.reshape(-1, targets.width), [-1])
        total, slopes = targets.loss(inputs @ weights + bias, slice(None))
        gradient = np.vstack([inputs.T @ slopes + 2 * _PENALTY * weights, slopes.sum(axis=0)])
        return total + _PENALTY * np.square(weights).sum(), gradient.ravel()

    start = np.zeros((len(used) + 1) * targets.width)
    options = {"maxiter": 250, "maxcor": 5}
    found = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    found = found.reshape(-1, targets.width)
    weights = np.zeros((heads.BUCKETS, targets.width))
    weights[used] = np.round(found[:-1] * 32) / 32  # which compresses far better
    return weights, found[-1]


def _network(vectors: Sequence[np.ndarray], targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """One layer over each word, pooled by maximum and by mean, and trained by AdamW."""
    random_, width = np.random.default_rng(0), vectors[0].shape[1]
    shapes = (width + 1, _HIDDEN), (2 * _HIDDEN + 1, targets.width)
    weights = [random_.standard_normal(shape, np.float32) * 0.03 for shape in shapes]
    means, squares = ([np.zeros_like(one) for one in weights] for _ in range(2))
    batches = [
        batch
        for _ in range(_EPOCHS)
        for batch in np.array_split(random_.permutation(len(vectors)), len(vectors) // _BATCH)
    ]
    for step, batch in enumerate(batches, start=1):
        sizes = np.array([len(vectors[at]) for at in batch])
        inputs = np.vstack([vectors[at] for at in batch])
        inputs *= random_.random(inputs.shape, np.float32) > _DROPOUT
        gradients = _gradients(weights, inputs * (_GAIN / (1 - _DROPOUT)), sizes, targets, batch)
        rate = _RATE * (1 - step / len(batches))
        for own, gradient, mean, square in zip(weights, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            own -= rate * (mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6) + _DECAY * own)
    weights[0][:-1] *= _GAIN
    return np.ascontiguousarray(weights[0].T), weights[1]


def _gradients(
    weights: list[np.ndarray],
    inputs: np.ndarray,
    sizes: np.ndarray,
    targets: Targets,
    batch: np.ndarray,
) -> list[np.ndarray]:
    first, second = weights
    starts, owners = sizes.cumsum() - sizes, np.repeat(np.arange(len(sizes)), sizes)
    hidden = np.maximum(inputs @ first[:-1] + first[-1], 0)
    peaks = np.maximum.reduceat(hidden, starts)
    means = np.add.reduceat(hidden, starts) / sizes[:, np.newaxis]
    pooled = np.column_stack([peaks, means, np.ones(len(sizes))])
    slopes = targets.loss(pooled @ second, batch)[1] / len(sizes)
    of_peaks, of_means = np.split(slopes @ second[:-1].T, 2, axis=1)
    of_hidden = (hidden == peaks[owners]) * of_peaks[owners] + (of_means / sizes[:, None])[owners]
    of_hidden = (of_hidden * (hidden > 0)).astype(np.float32)
    return [np.vstack([inputs.T @ of_hidden, of_hidden.sum(axis=0)]), pooled.T @ slopes]


def _turn(encoder: str) -> tuple[np.ndarray, np.ndarray]:
    """Two factors of the map from a request to the statements that bear on it, by ridge."""
    pairs = [row for row in corpus.labelled() if "request" in row]
    pairs = [row for row in pairs if not (row["kind"] == "instruction" and row.get("always"))]
    asked, stated = (
        heads.unit(np.array([corpus.gist(encoder, row[name]) for row in pairs]))
        for name in ("request", "text")
    )
    gram = asked.T @ asked + _TURN_PENALTY * np.eye(asked.shape[1])
    left, scales, right = np.linalg.svd(np.linalg.solve(gram, asked.T @ (stated - stated.mean(0))))
    return left[:, :_TURN_RANK] * scales[:_TURN_RANK], right[:_TURN_RANK]
