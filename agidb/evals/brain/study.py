"""From the files of a study to a BAMS report or a calibration."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

import agidb
from agidb.errors import InputError
from agidb.evals.brain import arrays, bams, calibration, captions, matrices, networks, rsa
from agidb.evals.brain.arrays import ArraySource
from agidb.evals.brain.responses import Indices, Responses, Timing
from agidb.evals.brain.rsa import Floats
from agidb.evals.brain.stimuli import Stimuli
from agidb.evals.brain.stimulus_reader import StimulusReader

Named = Sequence[tuple[str, ArraySource]]


@dataclass(frozen=True, slots=True)
class Study:
    reader: StimulusReader
    stimulus: ArraySource | None
    brain: Sequence[ArraySource]
    labels: ArraySource | None = None
    timing: Timing | None = None
    """None for separate conditions."""
    keep: Path | None = None
    notes: list[str] = field(default_factory=list)

    def calibrate(
        self, plan: calibration.CalibrationPlan
    ) -> tuple[calibration.CalibrationReport, calibration.Traces]:
        if self.stimulus is None or self.timing is None:
            raise InputError("a calibration needs a stimulus and its interval; give both")
        responses = Responses(self.brain, self.labels, self.timing, self.notes)
        stimuli = self._perceive(self.stimulus)
        aligned = responses.align(stimuli.count)
        fit, traces = calibration.fit(stimuli, aligned, plan, self.notes)
        result = agidb.Calibration(
            threshold=fit.chosen.threshold,
            window=fit.chosen.window,
            encoders=stimuli.encoders,
            interval_s=self.timing.interval_s,
            neural_threshold=fit.chosen.neural_threshold,
            correlation=fit.chosen.correlation,
            held_out_correlation=fit.chosen.held_out_correlation,
            samples=fit.training_samples + fit.held_out_samples,
            stimulus=stimuli.name,
            stimulus_sha256=stimuli.sha256,
            brain=_title(self.brain),
            brain_sha256=arrays.digest(self.brain),
            measured=self.timing.measured,
        )
        if stimuli.encoders is None:
            self.notes.append("The threshold suits only the encoder that gave these samples.")
        common = stimuli.common_direction()
        report = calibration.CalibrationReport(
            agidb.__version__, result, self.timing.lag, fit, common, self.notes
        )
        return report, traces

    def bams(
        self,
        *,
        brain_matrices: Named = (),
        model_matrices: Named = (),
        captions_path: Path | None = None,
        model_dir: str | None = None,
        standardise: bool = False,
        measured: bool = True,
        permutations: int = 1000,
        seed: int = 0,
    ) -> bams.BamsReport:
        timing, notes = self.timing, self.notes
        responses = Responses(self.brain, self.labels, timing, notes) if self.brain else None
        ready_brains = self._ready_brains(brain_matrices)
        ready_models = self._ready_models(model_matrices)
        stimuli = self._perceive(self.stimulus) if self.stimulus else None
        count = stimuli.count if stimuli else _conditions(ready_models)

        if responses:
            aligned = responses.align(count)
            samples, (brains, missing) = aligned.samples, bams.brains_of(aligned, standardise)
        else:
            samples = np.arange(count)
            brains = {
                region: [(name, _among(name, pairs, samples, count)) for name, pairs in subjects]
                for region, subjects in ready_brains.items()
            }
            missing = {name: "no matrix is named so" for name in networks.SIX if name not in brains}

        models: dict[str, Floats] = {}
        unavailable = dict.fromkeys((bams.LATENTS, bams.TEXT), "only matrices were given")
        if stimuli:
            texts = self._texts(stimuli, captions_path)
            models, unavailable = bams.models_of(stimuli, texts, samples, model_dir)
        if taken := models.keys() & ready_models.keys():
            raise InputError(f"{min(taken)!r} names a built-in model; give yours another name")
        models |= {name: _among(name, own, samples, count) for name, own in ready_models.items()}
        regions, mean = bams.Benchmark(models, brains, bool(timing)).score(permutations, seed)

        sources = [*self.brain, *(source for _, source in brain_matrices)]
        describing = [one for one in (self.labels, timing and timing.times) if one]
        return bams.BamsReport(
            version=agidb.__version__,
            stimulus=stimuli.name if stimuli else None,
            stimulus_sha256=stimuli.sha256 if stimuli else None,
            encoders=stimuli.encoders if stimuli else None,
            brain=_title(sources),
            measured=measured,
            setup=bams.Setup(
                arrays.digest([*sources, *describing]),
                len(samples),
                self._interval_s,
                timing.lag if timing and responses else None,
                standardise,
            ),
            null=f"all {len(samples) - 1:,} circular shifts of time"
            if timing
            else f"{permutations:,} permutations of the conditions, seed {seed}",
            models=list(models),
            unavailable=unavailable,
            regions=regions,
            missing=missing,
            mean=mean,
            common_direction=stimuli.common_direction() if stimuli else None,
            notes=notes,
        )

    @property
    def _interval_s(self) -> float | None:
        return self.timing.interval_s if self.timing else None

    def _perceive(self, source: ArraySource) -> Stimuli:
        stimuli = self.reader.read(source, self._interval_s, self.notes)
        if self.keep:
            stimuli.keep(self.keep)
        return stimuli

    def _texts(self, stimuli: Stimuli, path: Path | None) -> list[str]:
        if path is None:
            return stimuli.transcripts
        return captions.read_captions(path, stimuli.count, self._interval_s)

    def _ready_brains(self, named: Named) -> dict[str, list[tuple[str, Floats]]]:
        """Read ready brain matrices. Files of one name are the subjects of one region."""
        regions: dict[str, list[tuple[str, Floats]]] = defaultdict(list)
        for name, source in named:
            network = networks.network_of(name)
            subjects = matrices.read_matrices(source, self.notes)
            region = network if network and network in networks.SIX else name
            regions[region] += [(str(source), pairs) for pairs in subjects]
            if region != name:
                self.notes.append(f"{name} is scored as the {region} network.")
        return regions

    def _ready_models(self, named: Named) -> dict[str, Floats]:
        """Read ready model matrices. Several in one file, such as raters', are averaged."""
        models = {}
        for name, source in named:
            if name in models:
                raise InputError(f"two models are named {name!r}; name each, as in NAME=FILE")
            stack = matrices.read_matrices(source, self.notes)
            if len(stack) > 1:
                self.notes.append(f"The model {name} is the mean of {len(stack)} matrices.")
            models[name] = stack.mean(axis=0)
        return models


def _title(sources: Sequence[ArraySource]) -> str:
    more = f" and {len(sources) - 2} more" if len(sources) > 2 else ""
    return ", ".join(map(str, sources[:2])) + more


def _conditions(models: dict[str, Floats]) -> int:
    if not models:
        raise InputError("there is nothing to score; give a stimulus or a model's matrix")
    return len(rsa.square(next(iter(models.values()))))


def _among(name: str, pairs: Floats, samples: Indices, count: int) -> Floats:
    """Cut a ready matrix down to the samples that are compared."""
    if (own := matrices.conditions(len(pairs))) != count:
        raise InputError(
            f"{name} has {own} conditions, but there are {count:,} stimuli; "
            "give both sides the same ones, in one order"
        )
    if len(samples) == count:
        return pairs
    return rsa.triangle(rsa.square(pairs)[np.ix_(samples, samples)])
