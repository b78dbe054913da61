"""`eval calibrate` and `eval bams`. SciPy and Matplotlib load only when one runs."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import agidb
from agidb._base.extras import import_extra
from agidb.cli import output
from agidb.cli.options import given, json_option, option_group, shared_options
from agidb.cli.stores import open_store

if TYPE_CHECKING:
    from agidb.evals.brain.arrays import ArraySource
    from agidb.evals.brain.study import Study

OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
ABOVE_ZERO = click.FloatRange(0, min_open=True)

study_options = option_group(
    click.option(
        "--brain",
        metavar="FILE",
        multiple=True,
        help="The responses, as samples by parcels or vertices. Repeat it for each subject, or "
        "stack the subjects on a first axis.",
    ),
    click.option(
        "--labels",
        metavar="FILE",
        help="The network of each parcel or vertex: one name a line, a look-up table, an array of "
        "strings, or a table with a `network`, `name` or `label` column. The headings of a table "
        "of responses can serve instead.",
    ),
    click.option(
        "--interval",
        type=ABOVE_ZERO,
        metavar="SECONDS",
        help="The time between the rows of a time series, such as a scan's TR. Without it, each "
        "row is the response to one stimulus.",
    ),
    click.option(
        "--measured/--predicted",
        default=None,
        help="Whether a scanner or a model gave the responses. A time series must say.",
    ),
    click.option(
        "--lag",
        type=float,
        metavar="SECONDS",
        help="How long a response comes after its stimulus. Add any time by which the scan began "
        "early. Default: 5 if measured, and 0 if predicted, since TRIBE v2 allows for the lag.",
    ),
    click.option("--times", metavar="FILE", help="Each row's start in seconds, if some are gone."),
    click.option(
        "--trim",
        is_flag=True,
        help="Use only the start that the stimulus and the responses share. Otherwise their "
        "lengths must agree within two samples, apart from the lag.",
    ),
    click.option("--model-dir", metavar="FOLDER", help="Take the encoders' files from here."),
    click.option(
        "--keep", type=OUTPUT_FILE, help="Save the encoded stimulus as .npz, to use next time."
    ),
    click.option("--out", type=OUTPUT_FILE, help="Also write the report here, as JSON."),
)
_EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@dataclass(frozen=True, slots=True)
class StudyOptions:
    stimulus: str | None
    brain: tuple[str, ...]
    labels: str | None
    interval: float | None
    measured: bool | None
    lag: float | None
    times: str | None
    trim: bool
    media: str
    model_dir: str | None
    keep: Path | None
    out: Path | None

    def __post_init__(self) -> None:
        if self.interval is None:
            refuse_given(["lag", "times", "trim"], "needs --interval")
        elif self.brain and self.measured is None:
            raise click.UsageError("Say whether the responses are --measured or --predicted.")
        if self.keep and self.keep.suffix != ".npz":
            raise click.UsageError("--keep needs a name that ends in .npz.")

    def check_outputs(self, inputs: Sequence[Path | None] = (), plot: Path | None = None) -> None:
        """Check the output paths first, so that no long work is lost and no data overwritten."""
        named = (self.stimulus, self.labels, self.times, *self.brain)
        read = [*inputs, *(source_of(text).path for text in named if text is not None)]
        taken = {path.resolve() for path in read if path}
        for flag, path in (("--keep", self.keep), ("--out", self.out), ("--plot", plot)):
            if path is None:
                continue
            if path.resolve() in taken:
                raise click.UsageError(f"{flag} would overwrite {path}; name another file.")
            if not path.parent.is_dir():
                raise click.UsageError(f"{flag}: there is no folder {path.parent}; create it.")
            taken.add(path.resolve())

    @contextmanager
    def study(self) -> Iterator["Study"]:
        from agidb.evals.brain.responses import Timing
        from agidb.evals.brain.stimulus_reader import StimulusReader
        from agidb.evals.brain.study import Study

        stimulus, labels, times = (
            None if text is None else source_of(text)
            for text in (self.stimulus, self.labels, self.times)
        )
        timing = None
        if self.interval is not None:
            timing = Timing(self.interval, self.measured is not False, self.lag, times, self.trim)
        with output.progress_bar("samples") as advance:
            reader = StimulusReader(self._encoders, advance)
            brain = [source_of(text) for text in self.brain]
            yield Study(reader, stimulus, brain, labels, timing, self.keep)

    def _encoders(self) -> "agidb.MediaEncoders":
        return agidb.media.encoders(self.media, model_dir=self.model_dir)


def source_of(text: str) -> "ArraySource":
    from agidb.evals.brain.arrays import ArraySource

    return ArraySource.parse(text)


def refuse_given(names: Sequence[str], why: str) -> None:
    """Refuse any of these options that was typed, since it would have no effect."""
    context = click.get_current_context()
    for one in context.command.params:
        typed = (
            context.get_parameter_source(one.name or "") is click.core.ParameterSource.COMMANDLINE
        )
        if typed and one.name in names:
            raise click.UsageError(f"{one.get_error_hint(context)} {why}.")


@click.command()
@click.argument("stimulus")
@study_options
@click.option(
    "--window",
    "windows",
    type=click.IntRange(1, 1000),
    multiple=True,
    default=(4, 8, 16),
    help="How many past signatures to bundle. Repeatable; default: the best of 4, 8 and 16.",
)
@click.option(
    "--neural-threshold",
    "neural_thresholds",
    type=ABOVE_ZERO,
    multiple=True,
    default=(1.5, 2.0, 2.5),
    help="The multiple of the mean neural surprise that counts as an event. Repeatable; "
    "default: the best of 1.5, 2 and 2.5.",
)
@click.option(
    "--held-out",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.3,
    help="The share of time, at the end, to validate on. Default: 0.3.",
)
@click.option("--plot", type=OUTPUT_FILE, help="Draw the calibration here, as PNG.")
@click.option(
    "--save",
    is_flag=True,
    help="Put the calibration in the store, for `sense`. The status is 1 if it is not validated.",
)
@shared_options
def calibrate(
    windows: tuple[int, ...],
    neural_thresholds: tuple[float, ...],
    held_out: float,
    plot: Path | None,
    save: bool,
    **options: Any,
) -> None:
    """Fit the surprise threshold for media to a brain's responses to STIMULUS.

    STIMULUS is a film, a sound, or an array of latents or signatures.
    """
    run = StudyOptions(media=given("media") or "light", **options)
    if not run.brain or run.interval is None:
        raise click.UsageError("A calibration needs --brain and --interval.")
    _require("scipy", *(["matplotlib"] if plot else []))
    from agidb.evals.brain import calibration, render

    run.check_outputs(plot=plot)
    plan = calibration.CalibrationPlan(
        tuple(sorted(set(windows))), tuple(sorted(set(neural_thresholds))), held_out
    )
    with ExitStack() as stack:
        db = stack.enter_context(open_store()) if save else None  # before the long work
        with run.study() as study:
            report, traces = study.calibrate(plan)
        if plot:
            from agidb.evals.brain.plot import draw

            draw(report, traces, plot)
        _publish(report, render.calibration_report(report), run.out)
        if db is None:
            return
        if report.fit.objection:
            raise agidb.InputError(
                f"the calibration was not saved, since in held-out time {report.fit.objection}; "
                "check --lag and --interval, or use a longer recording"
            )
        db.sensory.set_calibration(report.calibration)
    output.say("Saved: `sense` now uses this threshold for media.", err=True)


@click.command()
@click.argument("stimulus", required=False)
@study_options
@click.option(
    "--media",
    type=click.Choice(["light", "full"]),
    default=lambda: given("media") or "light",
    help="The media encoders. Default: light.",
)
@click.option(
    "--brain-rdm",
    "brain_rdms",
    metavar="[NAME=]FILE",
    multiple=True,
    help="A region's or network's ready dissimilarities, in place of --brain. Repeatable.",
)
@click.option(
    "--model-rdm",
    "model_rdms",
    metavar="[NAME=]FILE",
    multiple=True,
    help="A model's ready dissimilarities, beside or in place of STIMULUS. Repeatable.",
)
@click.option(
    "--captions",
    type=_EXISTING_FILE,
    help="Text for the text-embedding baseline: a line for each sample, or a table with a "
    "`text` column. In a time series, an `onset` column places each row.",
)
@click.option(
    "--standardise/--no-standardise",
    default=None,
    help="Z-score each column of --brain. Default: only in a time series.",
)
@click.option(
    "--permutations",
    type=click.IntRange(1, 1_000_000),
    default=1000,
    help="How many shuffles of the stimuli make up the null. Default: 1000.",
)
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="The seed of the shuffles. Default: 0."
)
@click.option(
    "--compare",
    type=OUTPUT_FILE,
    nargs=2,
    metavar="OLD NEW",
    help="Compare two reports on the same responses instead. The status is 1 if a score fell "
    "or is missing.",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    default=0.01,
    help="The fall in r that --compare allows. Default: 0.01.",
)
@json_option
def bams(
    brain_rdms: tuple[str, ...],
    model_rdms: tuple[str, ...],
    captions: Path | None,
    standardise: bool | None,
    permutations: int,
    seed: int,
    compare: tuple[Path, Path] | None,
    tolerance: float,
    **options: Any,
) -> None:
    """Brain alignment: do signatures tell stimuli apart as a brain does?

    STIMULUS may be a film or a sound of up to an hour, which gives one sample for each interval.
    It may be a folder of images, sounds or clips, which are taken in the order of their names. It
    may also be a file from --keep, or an array of 8-bit images, latents or signatures. Latents
    are not centred. A signature is a row of 1,024 bytes or 8,192 bits.

    A ready dissimilarity matrix is square, or condensed in SciPy's order. A stack of them holds
    subjects, or subjects by sessions. Files with the same NAME are the subjects of one region.
    """
    _require("scipy")
    from agidb.evals.brain import render

    if compare:
        refuse_given(_options_but("compare", "tolerance", "json"), "does not go with --compare")
        _compare(*compare, tolerance)
        return
    refuse_given(["tolerance"], "needs --compare")
    run = StudyOptions(**options)
    if bool(run.brain) == bool(brain_rdms):
        raise click.UsageError("Give the brain's side as either --brain or --brain-rdm.")
    if run.stimulus is None:
        if not model_rdms:
            raise click.UsageError("Give a STIMULUS, or --model-rdm.")
        refuse_given(["captions", "keep", "media", "model_dir"], "needs a STIMULUS")
    if brain_rdms:
        refuse_given(["labels", "lag", "times", "trim", "standardise"], "needs --brain")
    if run.interval:
        refuse_given(["permutations", "seed"], "is not for a time series, whose null is exact")
    brains = [_named(text, "brain") for text in brain_rdms]
    models = [_named(text, None) for text in model_rdms]
    run.check_outputs([captions, *(source.path for _, source in (*brains, *models))])
    with run.study() as study:
        report = study.bams(
            brain_matrices=brains,
            model_matrices=models,
            captions_path=captions,
            model_dir=run.model_dir,
            standardise=bool(run.interval and run.brain) if standardise is None else standardise,
            measured=run.measured is not False,
            permutations=permutations,
            seed=seed,
        )
    _publish(report, render.bams_report(report), run.out)


def _compare(before: Path, after: Path, tolerance: float) -> None:
    from agidb.evals.brain import regression, render

    result = regression.compare(before, after, tolerance)
    _publish(result, render.comparison(result), None)
    if fallen := [change.region for change in result.changes if change.regressed]:
        raise click.ClickException(f"the score regressed in {', '.join(fallen)}")


def _require(*libraries: str) -> None:
    for library in libraries:
        import_extra(library, "media")


def _named(text: str, default: str | None) -> tuple[str, "ArraySource"]:
    name, equals, rest = text.partition("=")
    if equals and name and not Path(text).exists():
        return name, source_of(rest)
    source = source_of(text)
    return default or str(source), source


def _options_but(*names: str) -> list[str]:
    parameters = click.get_current_context().command.params
    return [one.name for one in parameters if one.name and one.name not in names]


def _publish(result: object, text: str, out: Path | None) -> None:
    if out:
        with out.open("w", encoding="ascii") as file, redirect_stdout(file):
            output.say_json(result)
    output.report(result, lambda: output.say_text(text, indent=0))
