"""Whether a BAMS report scores worse than an earlier one."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agidb.errors import InputError
from agidb.evals import files


@dataclass(frozen=True, slots=True)
class ScoreChange:
    region: str
    before: float
    after: float | None
    """None for a score that is gone."""
    regressed: bool


@dataclass(frozen=True, slots=True)
class ScoreComparison:
    model: str
    tolerance: float
    changes: list[ScoreChange]
    notes: list[str]

    @property
    def regressed(self) -> bool:
        return any(change.regressed for change in self.changes)


@dataclass(frozen=True, slots=True)
class _Saved:
    model: str
    scores: dict[str, float]
    setup: dict[str, Any]
    inputs: dict[str, Any]


def compare(before: Path, after: Path, tolerance: float) -> ScoreComparison:
    """Compare the scores of the model under test. The baselines do not gate a release."""
    if not math.isfinite(tolerance):
        raise InputError(f"the tolerance is {tolerance}; give a number such as 0.01")
    old, new = _read(before), _read(after)
    for key, value in old.setup.items():
        if new.setup.get(key) != value:
            raise InputError(
                f"the reports differ in {key} ({value} and {new.setup.get(key)}), so their scores "
                "are not comparable; run both on the same responses with the same options"
            )
    changes = []
    for region, was in old.scores.items():
        now = new.scores.get(region)
        changes.append(ScoreChange(region, was, now, now is None or was - now > tolerance))
    notes = [
        f"The reports differ in {key}: {value} and {new.inputs[key]}."
        for key, value in old.inputs.items()
        if new.inputs[key] != value
    ]
    return ScoreComparison(old.model, tolerance, changes, notes)


def _read(path: Path) -> _Saved:
    report = files.read_json(path)
    with files.expecting("a report of `agidb eval bams --out`", path):
        model, regions = report["models"][0], dict(report["regions"])
        if mean := report["mean"]:
            regions[f"mean of {len(mean['networks'])}"] = mean
        scores = {name: float(region["scores"][model]["r"]) for name, region in regions.items()}
        if not scores or not all(map(math.isfinite, scores.values())):
            raise ValueError("a score is missing or not a number")
        inputs = {"model": model, **{key: report[key] for key in ("stimulus_sha256", "encoders")}}
        return _Saved(model, scores, dict(report["setup"]), inputs)
