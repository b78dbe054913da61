"""The options that `calibrate` and `bams` share, and the study that they describe."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

import agidb
from agidb.cli import output
from agidb.cli.options import F

if TYPE_CHECKING:
    from agidb.evals.brain.arrays import Source
    from agidb.evals.brain.study import Study

OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)
ABOVE_ZERO = click.FloatRange(0, min_open=True)

_STUDY_OPTIONS = (
    click.option(
        "--brain",
        metavar="FILE",
        multiple=True,
        help="Responses, samples by parcels or vertices. Repeat it for each subject.",
    ),
    click.option("--labels", metavar="FILE", help="The network of each parcel or vertex."),
    click.option(
        "--interval",
        type=ABOVE_ZERO,
        metavar="SECONDS",
        help="Between the rows of a time series: a scan's TR, or 1 for TRIBE v2.",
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
        help="How late the responses come. Default: 5 if measured, 0 if predicted.",
    ),
    click.option("--times", metavar="FILE", help="Each row's start in seconds, if some are gone."),
    click.option("--trim", is_flag=True, help="If the lengths differ, use the start they share."),
    click.option("--model-dir", metavar="FOLDER", help="Take the encoders' files from here."),
    click.option(
        "--keep", type=OUTPUT_FILE, help="Save the encoded stimulus as .npz, to use next time."
    ),
    click.option("--out", type=OUTPUT_FILE, help="Also write the report here, as JSON."),
)


def study_options(command: F) -> F:
    for option in reversed(_STUDY_OPTIONS):
        command = option(command)
    return command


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
        """Before the long work, so that it is not lost and overwrites no data."""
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
        from agidb.evals.brain.perceiving import Perceiver
        from agidb.evals.brain.responses import Timing
        from agidb.evals.brain.study import Study

        stimulus, labels, times = (
            None if text is None else source_of(text)
            for text in (self.stimulus, self.labels, self.times)
        )
        timing = None
        if self.interval is not None:
            timing = Timing(self.interval, self.measured is not False, self.lag, times, self.trim)
        with output.progress_bar("samples") as advance:
            perceiver = Perceiver(self._encoders, advance)
            brain = [source_of(text) for text in self.brain]
            yield Study(perceiver, stimulus, brain, labels, timing, self.keep)

    def _encoders(self) -> "agidb.MediaEncoders":
        return agidb.media.encoders(self.media, model_dir=self.model_dir)


def source_of(text: str) -> "Source":
    from agidb.evals.brain.arrays import Source

    return Source.parse(text)


def refuse_given(names: Sequence[str], why: str) -> None:
    """An option that would have no effect is an error, not a silent surprise."""
    context = click.get_current_context()
    for one in context.command.params:
        typed = (
            context.get_parameter_source(one.name or "") is click.core.ParameterSource.COMMANDLINE
        )
        if typed and one.name in names:
            raise click.UsageError(f"{one.get_error_hint(context)} {why}.")
