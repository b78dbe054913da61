"""`import`, `refine`, `export` and `sync`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import click

import agidb
from agidb.cli import output
from agidb.cli.options import given, shared_options
from agidb.cli.output import counted, say
from agidb.cli.stores import (
    check_only,
    open_or_create,
    open_store,
    read_store,
    scratch_store,
    store_exists,
    writable_or_read_store,
)

Report = TypeVar("Report", "agidb.ImportReport", "agidb.BootstrapReport")

_MAX_SHOWN = 5

include_forgotten_option = click.option(
    "--include-forgotten", is_flag=True, help="Store anew what was unlearned, erased or expired."
)
_plain_option = click.option(
    "--plain", is_flag=True, help="Write plain text, though the store is encrypted."
)
no_refine_option = click.option(
    "--no-refine", is_flag=True, help="Stop once all can be found; `agidb refine` does the rest."
)


@click.command("import")
@click.argument("path", type=click.Path())
@click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing.")
@click.option("--day-first", is_flag=True, help="Read 03/04/2025 as 3 April.")
@click.option("--month-first", is_flag=True, help="Read 03/04/2025 as March 4.")
@click.option("--me", multiple=True, metavar="NAME", help="Your name in a chat. May be repeated.")
@click.option(
    "--export-key-file",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The key of an encrypted export, if it is not the store's.",
)
@include_forgotten_option
@no_refine_option
@shared_options
def import_(
    path: str,
    dry_run: bool,
    day_first: bool,
    month_first: bool,
    me: tuple[str, ...],
    export_key_file: Path | None,
    include_forgotten: bool,
    no_refine: bool,
) -> None:
    """Remember what a file, a folder or a zip holds. The format is detected.

    It reads exports of ChatGPT, Claude.ai, WhatsApp, Slack, Telegram, Discord, Messenger, mem0,
    Letta and agidb, coding assistants' transcripts, the MCP memory server's file, an agi-memory
    vault, messages in JSON, CSV or TSV, and notes.

    Importing it again adds what is new and supersedes what was edited.
    """
    if day_first and month_first:
        raise click.UsageError("Give --day-first or --month-first, not both.")
    order = day_first if day_first or month_first else None
    if dry_run:
        store = read_store() if store_exists() else scratch_store(encoder="lexical")
    else:
        store = open_or_create(
            lambda db: check_only(
                db.import_from, path, day_first=order, me=me, export_key=export_key_file
            )
        )
    with store as db:
        try:
            with output.progress_bar(f"Importing {Path(path).name}") as progress:
                report = db.import_from(
                    path,
                    dry_run=dry_run,
                    day_first=order,
                    me=me,
                    include_forgotten=include_forgotten,
                    refine=False,
                    export_key=export_key_file,
                    progress=progress,
                )
        except KeyboardInterrupt:
            if not dry_run:
                click.echo("\nWhat was stored is kept. Run the same command to go on.", err=True)
            raise
        report_and_refine(db, report, lambda: _show_import(report), no_refine or dry_run)


def report_and_refine(
    db: "agidb.Engine", report: Report, show: Callable[[], None], stop: bool
) -> None:
    """Say what an import's first stage did, and run the second unless told to `stop`."""
    if not report.unrefined:
        output.report(report, show)
        return

    def show_first_stage() -> None:
        show()
        left = counted(report.unrefined, "episode")
        if stop:
            say(f"Everything can be found now. `agidb refine` will read {left} closely.")
        else:
            say(f"Everything can be found now. Refining {left}; it is safe to interrupt this.")

    if stop or not given("json"):
        output.report(report, show_first_stage)
    if not stop:
        _refine(db)
        output.report(replace(report, unrefined=0), lambda: say("Refined."))


@click.command()
@shared_options
def refine() -> None:
    """Finish an import: read its facts, and sign its words in context.

    It can be interrupted, and goes on from there. `consolidate` and an idle MCP server do it too.
    """
    with open_store() as db:
        count = _refine(db)
    output.report({"refined": count}, lambda: say(f"Refined {counted(count, 'episode')}."))


def _refine(db: "agidb.Engine") -> int:
    try:
        with output.progress_bar("Refining") as progress:
            return db.refine(progress=progress)
    except KeyboardInterrupt:
        click.echo("\nEverything can still be found. Run `agidb refine` to go on.", err=True)
        raise


def _show_import(report: "agidb.ImportReport") -> None:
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
    if report.speakers and "user" not in report.speakers:
        names = ", ".join(report.speakers[:_MAX_SHOWN]) + ", ..." * (
            len(report.speakers) > _MAX_SHOWN
        )
        output.say(f"Speakers: {names}. If one is you, import it with --me NAME.")
    _show_skipped(report.skipped)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--table",
    help="Which table a .csv holds, such as facts; the default is episodes. "
    "A .jsonl can hold only the tombstones.",
)
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
@_plain_option
@shared_options
def export(file: Path, table: str | None, overwrite: bool, plain: bool) -> None:
    """Write the namespace to FILE: .jsonl, .parquet, .csv or .db.

    `agidb import` reads the first two back without loss.
    """
    with (
        writable_or_read_store(encoder=given("encoder") or "none") as db,
        output.progress_bar(f"Exporting {file.name}") as progress,
    ):
        report = db.export(file, table=table, overwrite=overwrite, plain=plain, progress=progress)
        _warn_of_others(db)
    if report.audit_id is None and any(report.counts.values()):
        output.warn("the store cannot be written, so its audit log does not record this export")

    def show() -> None:
        say(f"Wrote {counted(sum(report.counts.values()), 'record')} to {report.path}.")
        if report.encrypted:
            say("It is encrypted with the store's key, in the age format; --plain leaves it open.")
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
@click.option(
    "--auto/--no-auto",
    default=None,
    help="From now on, also sync this namespace whenever an assistant's session ends; or stop.",
)
@_plain_option
@shared_options
def sync(vault: Path, push: bool | None, auto: bool | None, plain: bool) -> None:
    """Exchange memories with your other devices through VAULT, a folder or a Git clone."""
    from agidb.integrations.hooks.vaults import set_vault

    if auto and plain:
        raise click.UsageError("--auto always encrypts an encrypted store's vault; drop --plain.")
    with open_store(create=vault.is_dir()) as db:  # a new device starts with no store
        if auto is False:  # first, since the vault may be gone
            set_vault(db.path, db.namespaces[0], None)
        report = db.sync(vault, push=push, plain=plain)
        if auto:
            set_vault(db.path, db.namespaces[0], vault)
        _warn_of_others(db)
    output.report(report, lambda: _show_sync(report))


def _warn_of_others(db: "agidb.Engine") -> None:
    if others := db.stats().other_namespaces:
        shown = ", ".join(others[:_MAX_SHOWN]) + ", ..." * (len(others) > _MAX_SHOWN)
        output.warn(
            f"this covers one namespace, and not {counted(len(others), 'other')} ({shown}); "
            "run it again with --namespace or --project"
        )


def _show_sync(report: "agidb.SyncReport") -> None:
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
    _show_skipped(report.skipped)


def _show_skipped(places: Sequence[str]) -> None:
    for place in places[:_MAX_SHOWN]:
        say(output.dim(f"  skipped {place}"))
    if len(places) > _MAX_SHOWN:
        say(output.dim("  --json lists them all"))
