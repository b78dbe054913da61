"""`import`."""

from contextlib import suppress
from pathlib import Path

import click

import agidb
from agidb.cli import output
from agidb.cli.options import open_or_create, shared_options

_MOST_SKIPPED_SHOWN = 5


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@shared_options
def import_(file: Path) -> None:
    """Remember the messages in FILE: JSON Lines, a JSON array or LoCoMo.

    Importing it again, even after it has grown, adds only what is new.
    """
    with (
        open_or_create(rehearsal=lambda scratch: _check_only(scratch, file)) as db,
        output.progress_bar(f"Importing {file.name}") as progress,
    ):
        report = db.import_from(file, progress=progress)
    output.report(report, lambda: _show(report))


class _AcceptedError(Exception):
    """Ends a rehearsal."""


def _check_only(scratch: "agidb.Engine", file: Path) -> None:
    def stop(done: int, total: int) -> None:
        raise _AcceptedError  # the first call comes after the checks and before any write

    with suppress(_AcceptedError):
        scratch.import_from(file, progress=stop)


def _show(report: agidb.ImportReport) -> None:
    output.say(
        f"Added {output.counted(report.added, 'message')} (format: {report.format})",
        f"; {report.already_stored:,} already stored" * (report.already_stored > 0),
        f"; {len(report.skipped):,} skipped" * bool(report.skipped),
        ".",
    )
    for place in report.skipped[:_MOST_SKIPPED_SHOWN]:
        output.say(output.dim(f"  skipped {place}"))
    if len(report.skipped) > _MOST_SKIPPED_SHOWN:
        output.say(output.dim("  --json lists them all"))
