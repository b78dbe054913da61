"""`export` and `sync`."""

from pathlib import Path

import click

import agidb
from agidb.cli import output
from agidb.cli.options import given, open_store, shared_options, writable_or_read_store
from agidb.cli.output import counted, say

_MAX_SKIPPED_SHOWN = 5


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--table",
    help="Which table a .csv holds, such as facts; the default is episodes. "
    "A .jsonl can hold only the tombstones.",
)
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@shared_options
def export(file: Path, table: str | None, overwrite: bool) -> None:
    """Write the namespace to FILE: .jsonl, .parquet, .csv or .db.

    `agidb import` reads the first two back without loss.
    """
    with (
        writable_or_read_store(encoder=given("encoder") or "none") as db,
        output.progress_bar(f"Exporting {file.name}") as progress,
    ):
        report = db.export(file, table=table, overwrite=overwrite, progress=progress)
        _warn_of_others(db)
    if report.audit_id is None and any(report.counts.values()):
        output.warn("the store cannot be written, so its audit log does not record this export")

    def show() -> None:
        say(f"Wrote {counted(sum(report.counts.values()), 'record')} to {report.path}.")
        rows = [(name.replace("_", " "), f"{count:,}") for name, count in report.counts.items()]
        output.say_table(rows, indent=2)

    output.report(report, show)


@click.command()
@click.argument("vault", type=click.Path(path_type=Path))
@click.option(
    "--push/--no-push",
    default=None,
    help="Push to the Git remote afterwards. The default is the repository's agidb.push setting.",
)
@shared_options
def sync(vault: Path, push: bool | None) -> None:
    """Exchange memories with your other devices through VAULT, a folder or a Git clone."""
    with open_store(create=vault.is_dir()) as db:  # a new device starts with no store
        report = db.sync(vault, push=push)
        _warn_of_others(db)
    output.report(report, lambda: _show(report))


def _warn_of_others(db: "agidb.Engine") -> None:
    if others := db.stats().other_namespaces:
        shown = ", ".join(others[:_MAX_SKIPPED_SHOWN]) + ", ..." * (
            len(others) > _MAX_SKIPPED_SHOWN
        )
        output.warn(
            f"this covers one namespace, and not {counted(len(others), 'other')} ({shown}); "
            "run it again with --namespace or --project"
        )


def _show(report: "agidb.SyncReport") -> None:
    if report.created:
        say(f"Created a new vault in {report.file.parent}; no device had synced there.")
    say(f"Received {counted(report.received, 'record')} and sent {report.sent:,}.")
    for verb, count in (("Unlearned", report.unlearned), ("Erased", report.erased)):
        if count:
            say(f"{verb} {counted(count, 'record')}, as the vault's tombstones say.")
    if report.restored:
        say(f"Restored {counted(report.restored, 'record')}, as another device did.")
    if report.purged:
        say(f"Took {counted(report.purged, 'erased line')} out of the vault's files.")
    if report.git and (report.purged or report.erased):
        output.warn(
            "Git history keeps erased text, in every clone; start a new repository to lose it"
        )
    if report.git:
        say("Pushed." if report.pushed else "Not pushed; --push sends the commits to the remote.")
    for place in report.skipped[:_MAX_SKIPPED_SHOWN]:
        say(output.dim(f"  skipped {place}"))
    if len(report.skipped) > _MAX_SKIPPED_SHOWN:
        say(output.dim("  --json lists them all"))
