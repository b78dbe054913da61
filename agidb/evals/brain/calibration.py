"""Fitting the threshold at which agidb is surprised when the brain is.

Samples before the longest window has filled are left out. The gap before held-out time is at least
as long as that window. Scales, means and choices all come from training time alone.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import agidb
from agidb.errors import InputError
from agidb.evals.brain import neural
from agidb.evals.brain.responses import Aligned, Indices
from agidb.evals.brain.rsa import Floats, Null
from agidb.evals.brain.stimuli import CommonDirection, Stimuli

Flags = NDArray[np.bool_]

_SIGNIFICANCE = 0.05
_MIN_EVENTS = 3
_MIN_SAMPLES = 30  # in each part; under 20, no test by shifts could reach the significance


@dataclass(frozen=True, slots=True)
class CalibrationPlan:
    windows: tuple[int, ...]
    neural_thresholds: tuple[float, ...]
    """Multiples of the mean neural surprise in training time."""
    held_out: float
    """The share of the samples, at the end."""


@dataclass(frozen=True, slots=True)
class CandidateThreshold:
    """The best of agidb's windows and thresholds for one neural threshold."""

    neural_threshold: float
    window: int
    threshold: float
    events: int
    correlation: float
    held_out_events: int
    held_out_correlation: float
    """0 where either indicator never changes."""
    held_out_p: float


@dataclass(frozen=True, slots=True)
class Unfitted:
    neural_threshold: float
    reason: str


@dataclass(frozen=True, slots=True)
class ThresholdFit:
    chosen: CandidateThreshold
    candidates: list[CandidateThreshold]
    unfitted: list[Unfitted]
    training_samples: int
    gap_samples: int
    held_out_samples: int

    @property
    def objection(self) -> str | None:
        """Say why held-out time does not bear the chosen threshold out, if it does not."""
        chosen = self.chosen
        if chosen.held_out_events < _MIN_EVENTS:
            return f"it has {chosen.held_out_events} neural events, and {_MIN_EVENTS} are needed"
        if chosen.held_out_correlation <= 0 or chosen.held_out_p > _SIGNIFICANCE:
            return (
                f"a correlation of {chosen.held_out_correlation:.3f} is no better than chance "
                f"(p = {chosen.held_out_p:.3f})"
            )
        return None

    @property
    def validated(self) -> bool:
        return self.objection is None


@dataclass(frozen=True, slots=True)
class CalibrationReport:
    version: str
    calibration: "agidb.Calibration"
    lag_samples: int
    fit: ThresholdFit
    common_direction: CommonDirection
    notes: list[str]


@dataclass(frozen=True, slots=True)
class Traces:
    """Both surprises for each sample, NaN where unknown; the neural one over its training mean."""

    neural: Floats
    own: Floats
    training: Indices
    held_out: Indices


def fit(
    stimuli: Stimuli, aligned: Aligned, plan: CalibrationPlan, notes: list[str]
) -> tuple[ThresholdFit, Traces]:
    """Choose a window and thresholds on training time, and then test them on held-out time."""
    gap = max(2 * neural.REACH, *plan.windows)  # so that no sample is in a window of both parts
    # Until the longest window has filled, agidb is surprised for want of a past.
    settled = aligned.samples[aligned.samples >= max(plan.windows)]
    training, held_out = _split(settled, plan.held_out, gap)

    columns = neural.associative_columns(aligned, notes)
    brain = neural.surprise(aligned, columns, stimuli.count, int(training[-1]) + 1)
    training, held_out = (part[~np.isnan(brain[part])] for part in (training, held_out))
    _require_enough(training, held_out)
    brain /= brain[training].mean() or 1
    own: dict[int, Floats] = {
        window: agidb.media.surprise(stimuli.signatures, window) for window in plan.windows
    }

    results = [
        _candidate(multiple, brain > multiple, own, training, held_out)
        for multiple in plan.neural_thresholds
    ]
    candidates = [result for result in results if isinstance(result, CandidateThreshold)]
    unfitted = [result for result in results if isinstance(result, Unfitted)]
    if not candidates:
        raise InputError(
            f"no threshold can be fitted: at {unfitted[0].neural_threshold:g} times the mean, "
            f"{unfitted[0].reason}. Neural surprise peaks at {brain[training].max():.2f} times its "
            "mean; use a longer or livelier stimulus, more subjects, or a lower --neural-threshold"
        )
    chosen = max(candidates, key=lambda candidate: candidate.correlation)
    result = ThresholdFit(chosen, candidates, unfitted, len(training), gap, len(held_out))
    return result, Traces(brain, own[chosen.window], training, held_out)


def best_threshold(surprise: Floats, events: Flags) -> tuple[float, float] | None:
    """Return the best correlation of `surprise > threshold` with the events, and the threshold.

    It lies midway between two values that occurred. None if the surprise never changes.
    """
    order = np.argsort(-surprise, kind="stable")
    falling = surprise[order]
    flagged = np.flatnonzero(falling[:-1] > falling[1:]) + 1
    if not len(flagged):
        return None
    hits = np.cumsum(events[order].astype(np.intp))[flagged - 1]
    correlations = _phi(hits, flagged, int(events.sum()), len(events))
    cut = flagged[correlations.argmax()]
    return float(correlations.max()), float(falling[cut - 1] + falling[cut]) / 2


def _split(samples: Indices, share: float, gap: int) -> tuple[Indices, Indices]:
    held_out = samples[len(samples) - round(share * len(samples)) :]
    training = samples[samples < held_out[0] - gap] if len(held_out) else samples
    _require_enough(training, held_out)
    return training, held_out


def _require_enough(training: Indices, held_out: Indices) -> None:
    if min(len(training), len(held_out)) < _MIN_SAMPLES:
        raise InputError(
            f"{len(training)} samples are left to fit on and {len(held_out)} to hold out, and each "
            f"part needs {_MIN_SAMPLES}; use a longer stimulus, or change --held-out"
        )


def _candidate(
    multiple: float, events: Flags, own: dict[int, Floats], training: Indices, held_out: Indices
) -> CandidateThreshold | Unfitted:
    count = int(events[training].sum())
    if min(count, len(training) - count) < _MIN_EVENTS:
        return Unfitted(
            multiple, f"{count} of {len(training):,} training samples are neural events"
        )
    fits = {
        window: best
        for window, surprise in own.items()
        if (best := best_threshold(surprise[training], events[training]))
    }
    if not fits:
        return Unfitted(multiple, "agidb's surprise never changes")
    window = max(fits, key=lambda each: fits[each][0])
    correlation, threshold = fits[window]
    later = _held_out(own[window][held_out] > threshold, events[held_out])
    return CandidateThreshold(multiple, window, threshold, count, correlation, *later)


def _held_out(flags: Flags, events: Flags) -> tuple[int, float, float]:
    """Return the event count, the correlation, and its p among circular shifts, which keep runs."""
    count = int(events.sum())
    hits = np.array([np.count_nonzero(np.roll(flags, by) & events) for by in range(len(flags))])
    correlations = _phi(hits, np.full(len(hits), flags.sum()), count, len(events))
    observed = float(correlations[0])
    return count, observed, Null.of(observed, correlations[1:]).p


def _phi(hits: Indices, flagged: Indices, events: int, samples: int) -> Floats:
    """Compute Pearson's r of two indicators, from their counts."""
    spread = np.sqrt(float(events * (samples - events)) * flagged * (samples - flagged))
    phi: Floats = (samples * hits - flagged * events) / np.where(spread > 0, spread, np.inf)
    return phi
