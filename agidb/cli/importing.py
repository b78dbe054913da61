"""`import`."""

import tempfile
from contextlib import suppress
from pathlib import Path

import click

from agidb import ImportReport
from agidb.cli import output
from agidb.cli.options import open_store, shared_options, store_path

_MOST_SKIPPED_SHOWN = 5


@click.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@shared_options
def import_(file: Path) -> None:
    """Remember the messages in FILE: JSON Lines, a JSON array or LoCoMo.

    Importing it again, even after it has grown, adds only what is new.
    """
    with output.progress_bar(f"Importing {file.name}") as progress:
        if _is_vacant(store_path()):
            _rehearse(file)
        with open_store(create=True) as db:
            report = db.import_from(file, progress=progress)
    output.report(report, lambda: _show(report))


class _AcceptedError(Exception):
    """Ends a rehearsal."""


def _rehearse(file: Path) -> None:
    """Have a scratch store check the file, so that a bad one leaves no new store behind.

    Deleting the new store afterwards would be unsafe: another process may have opened it.
    """

    def stop(done: int, total: int) -> None:
        raise _AcceptedError  # the first call comes after the checks and before any write

    with (
        tempfile.TemporaryDirectory(prefix="agidb-") as folder,
        open_store(Path(folder), create=True, encoder="lexical") as scratch,
        suppress(_AcceptedError),
    ):
        scratch.import_from(file, progress=stop)


def _is_vacant(path: Path) -> bool:
    return not path.is_dir() or not any(path.iterdir())


def _show(report: ImportReport) -> None:
    output.say(
        f"Added {output.counted(report.added, 'message')} ({report.format})",
        f"; {report.already_stored:,} already stored" * (report.already_stored > 0),
        f"; {len(report.skipped):,} skipped" * bool(report.skipped),
        ".",
    )
    for place in report.skipped[:_MOST_SKIPPED_SHOWN]:
        output.say(output.dim(f"  skipped {place}"))
    if len(report.skipped) > _MOST_SKIPPED_SHOWN:
        output.say(output.dim("  --json lists them all"))
