"""BAMS: how alike the geometries of signatures and of brain responses are, network by network."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

import agidb
from agidb.errors import InputError
from agidb.evals.brain import captions, networks, rsa
from agidb.evals.brain.responses import Aligned, Indices, Subject
from agidb.evals.brain.rsa import Ceiling, Floats, Null
from agidb.evals.brain.stimuli import CommonDirection, Stimuli

SIGNATURES, LATENTS, TEXT = "signatures", "raw latents", "text embedding"
ALL_COLUMNS = "all columns"
UNLABELLED = "not among the labels"

_MIN_COLUMNS = 3  # two columns correlate at 1 or -1, whatever they hold

Matrices = Iterable[tuple[str, Floats]]
"""Each subject's name and dissimilarities."""


@dataclass(frozen=True, slots=True)
class ModelScore:
    r: float
    """The mean over subjects."""
    standard_error: float | None
    null: Null


@dataclass(frozen=True, slots=True)
class Region:
    subjects: int
    scores: dict[str, ModelScore]
    """By model."""
    noise_ceiling: Ceiling | None


@dataclass(frozen=True, slots=True)
class Mean:
    networks: list[str]
    """Those of the six that could be scored."""
    scores: dict[str, ModelScore]


@dataclass(frozen=True, slots=True)
class Setup:
    """What two reports must share for their scores to be comparable."""

    brain_sha256: str
    samples: int
    interval_s: float | None
    lag_samples: int | None
    standardised: bool


@dataclass(frozen=True, slots=True)
class BamsReport:
    version: str
    stimulus: str | None
    stimulus_sha256: str | None
    encoders: str | None
    brain: str
    measured: bool
    setup: Setup
    null: str
    models: list[str]
    """The one under test, and then the baselines."""
    unavailable: dict[str, str]
    """Baselines, and why."""
    regions: dict[str, Region]
    missing: dict[str, str]
    """Those of the six networks that have no score, and why."""
    mean: Mean | None
    common_direction: CommonDirection | None
    notes: list[str]


@dataclass(frozen=True, slots=True)
class Benchmark:
    """Both sides, as dissimilarities over the same samples."""

    models: Mapping[str, Floats]
    brains: Mapping[str, Matrices]
    in_time: bool

    def score(self, permutations: int, seed: int) -> tuple[dict[str, Region], Mean | None]:
        models = [rsa.standardised(pairs, name) for name, pairs in self.models.items()]
        groups = {
            name: rsa.group((rsa.standardised(pairs, who) for who, pairs in subjects), models)
            for name, subjects in self.brains.items()
        }
        means = [group.mean for group in groups.values()]
        draws = np.stack(  # regions by models by draws
            [
                rsa.shifted(model, means)
                if self.in_time
                else rsa.permuted(model, means, permutations, seed)
                for model in models
            ],
            axis=1,
        )
        regions = {
            name: Region(
                len(each.correlations), self._scores(each.correlations, null), each.ceiling
            )
            for (name, each), null in zip(groups.items(), draws, strict=True)
        }
        scored = [name for name in groups if name in networks.SIX]
        if not scored:
            return regions, None
        overall = np.mean([groups[name].correlations.mean(axis=0) for name in scored], axis=0)
        null = draws[[name in scored for name in groups]].mean(axis=0)
        return regions, Mean(scored, self._scores(overall[np.newaxis], null))

    def _scores(self, correlations: Floats, draws: Floats) -> dict[str, ModelScore]:
        scores = {}
        for model, subjects, null in zip(self.models, correlations.T, draws, strict=True):
            r, count = float(subjects.mean()), len(subjects)
            error = float(subjects.std(ddof=1) / np.sqrt(count)) if count > 1 else None
            scores[model] = ModelScore(r, error, Null.of(r, null))
        return scores


def models_of(
    stimuli: Stimuli, texts: Sequence[str], samples: Indices, model_dir: str | None
) -> tuple[dict[str, Floats], dict[str, str]]:
    """Return the signatures' and the baselines' dissimilarities, and why a baseline has none."""
    models = {SIGNATURES: rsa.hamming_dissimilarities(stimuli.signatures[samples])}
    unavailable = {}
    if stimuli.latents:
        models[LATENTS] = rsa.cosine_dissimilarities(stimuli.joined_latents()[samples])
    else:
        unavailable[LATENTS] = "only signatures were given"
    said = [texts[sample] for sample in samples] if texts else []
    if not any(said):
        unavailable[TEXT] = "there is no transcript, and no --captions"
    elif len(set(said)) == 1:
        unavailable[TEXT] = "every sample has the same text"
    else:
        vectors = captions.embed(said, agidb.models.encoder("minilm", model_dir=model_dir))
        models[TEXT] = rsa.cosine_dissimilarities(vectors)
    return models, unavailable


def brains_of(aligned: Aligned, standardise: bool) -> tuple[dict[str, Matrices], dict[str, str]]:
    """Return each network's matrices, made as they are read, and why a network has none."""
    if len(aligned.samples) < rsa.MIN_SAMPLES:
        raise InputError(f"only {len(aligned.samples)} samples have responses; give more")
    subjects, atlas = aligned.subjects, aligned.atlas
    wanted = {name: atlas.columns(name) for name in networks.SIX} if atlas else {ALL_COLUMNS: None}
    brains: dict[str, Matrices] = {}
    missing = {} if atlas else dict.fromkeys(networks.SIX, "no --labels were given")
    for name, columns in wanted.items():
        fewest = min(len(_usable(subject, columns)) for subject in subjects)
        if columns is not None and not len(columns):
            missing[name] = UNLABELLED
        elif fewest < _MIN_COLUMNS:
            missing[name] = f"a pattern needs {_MIN_COLUMNS} usable columns, and it has {fewest}"
        else:
            brains[name] = _matrices(name, subjects, columns, standardise)
    if not brains:
        raise InputError(
            f"no network has {_MIN_COLUMNS} columns that vary and lack no value; "
            "give parcels or vertices, not network means, and mark a censored row all NaN"
        )
    return brains, missing


def _usable(subject: Subject, columns: Indices | None) -> Indices:
    return np.flatnonzero(subject.usable) if columns is None else columns[subject.usable[columns]]


def _matrices(
    network: str, subjects: Sequence[Subject], columns: Indices | None, standardise: bool
) -> Iterator[tuple[str, Floats]]:
    for subject in subjects:
        patterns = subject.patterns(_usable(subject, columns))
        if standardise:
            patterns -= patterns.mean(axis=0)
            patterns /= patterns.std(axis=0)
        pairs = rsa.correlation_dissimilarities(patterns)
        if np.isnan(pairs).any():
            raise InputError(
                f"a row of {subject.name} is the same throughout {network}, so it has no "
                "pattern; mark that whole row NaN to leave it out"
            )
        yield f"{subject.name} ({network})", pairs
