"""A calibration as a picture: both surprises over time, and one against the other."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from agidb.evals.brain.calibration import CalibrationReport, Traces
from agidb.evals.brain.rsa import Floats

_TRAINING, _HELD_OUT, _THRESHOLD = "#0072b2", "#e69f00", "#555555"
_NEURAL, _OWN = "neural surprise / its mean", "agidb's surprise"


def draw(report: CalibrationReport, traces: Traces, path: Path) -> None:
    fitted = report.calibration
    figure = Figure(figsize=(13, 5.5), layout="constrained")
    axes = figure.subplot_mosaic("ns\nos", width_ratios=(2.2, 1))
    axes["o"].sharex(axes["n"])
    seconds = np.arange(len(traces.neural)) * fitted.interval_s
    _trace(axes["n"], seconds, traces.neural, fitted.neural_threshold, traces)
    _trace(axes["o"], seconds, traces.own, fitted.threshold, traces)
    axes["n"].set(ylabel=_NEURAL)
    axes["o"].set(ylabel=_OWN, xlabel="time in the stimulus (s)")

    scatter = axes["s"]
    for part, colour, label in (
        (traces.training, _TRAINING, f"training, r = {fitted.correlation:.2f}"),
        (traces.held_out, _HELD_OUT, f"held out, r = {fitted.held_out_correlation:.2f}"),
    ):
        scatter.scatter(
            traces.own[part], traces.neural[part], s=12, c=colour, alpha=0.7, label=label
        )
    scatter.axvline(fitted.threshold, color=_THRESHOLD, linestyle="--", linewidth=1)
    scatter.axhline(fitted.neural_threshold, color=_THRESHOLD, linestyle="--", linewidth=1)
    scatter.set(xlabel=_OWN, ylabel=_NEURAL)
    figure.legend(loc="outside lower right", ncols=2, frameon=False)

    figure.suptitle(
        f"{fitted.stimulus}, {'measured' if fitted.measured else 'predicted'} responses: threshold "
        f"{fitted.threshold:.3f}, window {fitted.window}, "
        f"{'validated' if report.fit.validated else 'not validated'} on held-out time",
        parse_math=False,
    )
    figure.savefig(path, format="png", dpi=120)


def _trace(axes: Axes, seconds: Floats, values: Floats, threshold: float, traces: Traces) -> None:
    axes.plot(seconds, values, color="#cccccc", linewidth=0.8)
    for part, colour in ((traces.training, _TRAINING), (traces.held_out, _HELD_OUT)):
        shown = np.full(len(values), np.nan)
        shown[part] = values[part]
        axes.plot(seconds, shown, color=colour, linewidth=0.9)
        axes.plot(seconds[shown > threshold], shown[shown > threshold], ".", color=colour)
    axes.axhline(threshold, color=_THRESHOLD, linestyle="--", linewidth=1)
