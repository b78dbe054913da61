"""The brain reports as plain text."""

from collections import defaultdict
from collections.abc import Iterator

from agidb.evals.brain import bams, calibration, networks
from agidb.evals.brain.regression import ScoreComparison
from agidb.evals.brain.stimuli import CommonDirection
from agidb.evals.render import table


def bams_report(report: bams.BamsReport) -> str:
    setup = report.setup
    heading = f"BAMS: {report.stimulus or report.models[0]} against {report.brain}\n"
    heading += _samples(setup.samples, setup.interval_s, setup.lag_samples, report.measured)
    header = ("Pearson's r", "subjects", *report.models, "noise ceiling", "null 95%", "p")
    remarks = [
        f"The null and p are those of {report.models[0]}, over {report.null}.",
        *(["± is the standard error over subjects."] * _has_subjects(report)),
        *_missing(report),
        *(f"No {name} baseline: {why}." for name, why in report.unavailable.items()),
        *_about_stimuli(report.encoders, report.common_direction),
        *report.notes,
    ]
    return "\n\n".join([heading, table(header, *_bams_rows(report)), "\n".join(remarks)])


def calibration_report(report: calibration.CalibrationReport) -> str:
    fitted, fit = report.calibration, report.fit
    heading = (
        f"Calibration: {fitted.stimulus} against {fitted.brain}\n"
        f"{_samples(fitted.samples, fitted.interval_s, report.lag_samples, fitted.measured)}\n"
        f"{fit.training_samples:,} to fit on, a gap of {fit.gap_samples}, and "
        f"{fit.held_out_samples:,} held out."
    )
    header = ("Neural threshold", "window", "threshold", "events", "r")
    rows = [
        (
            f"{one.neural_threshold:g} x mean{', chosen' * (one == fit.chosen)}",
            *(one.window, one.threshold, one.events, one.correlation),
            *(one.held_out_events, one.held_out_correlation, _p(one.held_out_p)),
        )
        for one in fit.candidates
    ]
    verdict = f"not validated on held-out time: {fit.objection}" if fit.objection else "validated"
    remarks = [
        f"The threshold {fitted.threshold:.3f}, with a window of {fitted.window}, is {verdict}.",
        *(f"No fit at {one.neural_threshold:g} x mean: {one.reason}." for one in fit.unfitted),
        *_about_stimuli(fitted.encoders, report.common_direction),
        *report.notes,
    ]
    scores = table((*header, "held-out events", "held-out r", "p"), *rows)
    return "\n\n".join([heading, scores, "\n".join(remarks)])


def comparison(result: ScoreComparison) -> str:
    rows = [
        (
            *(change.region, change.before, change.after),
            "gone" if change.after is None else f"{change.after - change.before:+.3f}",
            "regressed" if change.regressed else "ok",
        )
        for change in result.changes
    ]
    header = (result.model, "before", "after", "change", f"tolerance {result.tolerance:g}")
    return "\n".join([table(header, *rows), *result.notes])


def _samples(count: int, interval_s: float | None, lag: int | None, measured: bool) -> str:
    counted = f"{count:,} samples of {interval_s:g} s" if interval_s else f"{count:,} conditions"
    lagging = f", lagging {lag * interval_s:g} s" if lag and interval_s else ""
    return f"{counted}; {'measured' if measured else 'predicted'} responses{lagging}."


def _has_subjects(report: bams.BamsReport) -> bool:
    return any(region.subjects > 1 for region in report.regions.values())


def _bams_rows(report: bams.BamsReport) -> Iterator[tuple[object, ...]]:
    for name, region in report.regions.items():
        bounds = region.noise_ceiling
        ceiling = f"{bounds.lower:.3f} to {bounds.upper:.3f}" if bounds else None
        yield _bams_row(name, region.subjects, region.scores, ceiling)
    if report.mean:
        for name in report.missing:
            yield (name, None, *["missing"] * len(report.models), None, None, None)
        count, six = len(report.mean.networks), len(networks.SIX)
        name = "mean" if count == six else f"mean of only {count} of {six}"
        yield _bams_row(name, None, report.mean.scores, None)


def _bams_row(
    name: str, subjects: int | None, scores: dict[str, bams.ModelScore], ceiling: str | None
) -> tuple[object, ...]:
    cells = [
        f"{score.r:.3f}"
        + ("" if score.standard_error is None else f" ± {score.standard_error:.3f}")
        for score in scores.values()
    ]
    null = next(iter(scores.values())).null
    return name, subjects, *cells, ceiling, null.percentile_95, _p(null.p)


def _missing(report: bams.BamsReport) -> Iterator[str]:
    if report.mean is None:
        yield "There is no six-network score: no region is labelled or named as one of the six."
        return
    by_reason = defaultdict(list)
    for name, why in report.missing.items():
        by_reason[why].append(name)
    for why, names in by_reason.items():
        yield f"Missing: {', '.join(names)} ({why})."
    if all(report.missing.get(name) == bams.UNLABELLED for name in ("auditory", "language")):
        yield "Yeo's seven networks include no auditory or language network; label those yourself."


def _about_stimuli(encoders: str | None, common: CommonDirection | None) -> Iterator[str]:
    if encoders:
        yield f"Encoders: {encoders}."
    if common:
        cosines = "".join(
            f"; {role} latents have a mean cosine of {cosine:.3f} (0 if unrelated)"
            for role, cosine in common.latent_cosine.items()
        )
        yield (
            f"Common direction: signatures agree in {common.bit_agreement:.3f} of their bits "
            f"(0.5 if unrelated){cosines}."
        )


def _p(p: float) -> str:
    return f"{p:.3f}" if p >= 0.0005 else f"{p:.0e}"
