"""`import`."""

from pathlib import Path

import click

import agidb
from agidb.cli import output
from agidb.cli.options import open_or_create, read_store, scratch_store, shared_options
from agidb.cli.rehearsing import check_only, store_exists

_MAX_SKIPPED_SHOWN = 5

include_forgotten_option = click.option(
    "--include-forgotten", is_flag=True, help="Store anew what was unlearned, erased or expired."
)


@click.command("import")
@click.argument("path", type=click.Path())
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@click.option("--day-first", is_flag=True, help="Read 03/04/2025 as 3 April.")
@click.option("--month-first", is_flag=True, help="Read 03/04/2025 as March 4.")
@include_forgotten_option
@shared_options
def import_(
    path: str, dry_run: bool, day_first: bool, month_first: bool, include_forgotten: bool
) -> None:
    """Remember what a file, a folder or a zip holds. The format is detected.

    It reads exports of ChatGPT, Claude.ai, mem0 and agidb, Claude Code's transcripts, the MCP
    memory server's file, an agi-memory vault, messages in JSON, CSV or TSV, and notes.

    Importing it again adds what is new and supersedes what was edited.
    """
    if day_first and month_first:
        raise click.UsageError("Give --day-first or --month-first, not both.")
    order = day_first if day_first or month_first else None
    if dry_run:
        store = read_store() if store_exists() else scratch_store(encoder="lexical")
    else:
        store = open_or_create(lambda db: check_only(db.import_from, path, day_first=order))
    with store as db, output.progress_bar(f"Importing {Path(path).name}") as progress:
        try:
            report = db.import_from(
                path,
                dry_run=dry_run,
                day_first=order,
                include_forgotten=include_forgotten,
                progress=progress,
            )
        except KeyboardInterrupt:
            if not dry_run:
                click.echo("\nWhat was stored is kept. Run the same command to go on.", err=True)
            raise
    output.report(report, lambda: _show(report))


def _show(report: "agidb.ImportReport") -> None:
    noun = "record" if isinstance(report, agidb.ExportImportReport) else "message"
    output.say(
        "Would add " if report.dry_run else "Added ",
        f"{output.counted(report.added, noun)} (format: {report.format})",
        f"; {report.superseded:,} superseded" * (report.superseded > 0),
        f"; {report.already_stored:,} already stored" * (report.already_stored > 0),
        f"; {output.counted(report.masked, 'credential')} masked" * (report.masked > 0),
        f"; {len(report.skipped):,} skipped" * bool(report.skipped),
        ".",
    )
    if isinstance(report, agidb.ExportImportReport) and (report.unlearned or report.erased):
        verb = "would remove" if report.dry_run else "removed"
        output.say(
            f"Its tombstones {verb}: {report.unlearned:,} unlearned, {report.erased:,} erased."
        )
    if isinstance(report, agidb.ExportImportReport) and report.restored:
        verb = "Would restore" if report.dry_run else "Restored"
        output.say(f"{verb} {output.counted(report.restored, 'record')}, as its store did.")
    for place in report.skipped[:_MAX_SKIPPED_SHOWN]:
        output.say(output.dim(f"  skipped {place}"))
    if len(report.skipped) > _MAX_SKIPPED_SHOWN:
        output.say(output.dim("  --json lists them all"))
