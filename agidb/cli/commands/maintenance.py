"""`stats`, `check`, `reindex`, `backup`, `compact`, `models` and `doctor`."""

from dataclasses import replace

import click

import agidb
from agidb._base.key_files import is_exposed
from agidb.cli import output
from agidb.cli.options import given, key_file, shared_options
from agidb.cli.output import Styled, counted, dim, say
from agidb.cli.program import FAILED
from agidb.cli.stores import open_store, read_store, without_model, writable_or_read_store
from agidb.types.maintenance import DoctorReport, Finding


@click.command()
@shared_options
def stats() -> None:
    """Show the store's settings and size, and what the namespace holds."""
    with read_store() as db:
        found = db.stats()
    rows = [
        ("path", str(found.path)),
        ("namespace", ", ".join(found.namespaces)),
        ("other namespaces", ", ".join(found.other_namespaces) or "none"),
        *((name.replace("_", " "), f"{count:,}") for name, count in found.counts.items()),
        ("size", _size(found.bytes)),
        ("encoder", found.encoder),
        ("kernel", found.kernel),
        ("time zone", found.timezone),
        ("format", str(found.format)),
    ]
    output.report(found, lambda: output.say_table(rows))


@click.command()
@shared_options
def check() -> None:
    """Verify the database, the index and every signature. The status is 1 if any is faulty."""
    with read_store() as db:
        report = db.check()

    def show() -> None:
        for line in report.problems or ["ok"]:
            say(line)

    output.report(report, show)
    if not report.ok:
        raise click.exceptions.Exit(FAILED)


@click.command()
@click.option("--signatures", is_flag=True, help="Rebuild the signatures from the text.")
@click.option("--all-facts", is_flag=True, help="Extract from every episode, not only failed ones.")
@shared_options
def reindex(signatures: bool, all_facts: bool) -> None:
    """Extract again where extraction failed. With --encoder or --media, change encoders."""
    encoders = {name: given(name) for name in ("encoder", "media")}
    with open_store(encoder=None, media=None) as db:
        report = db.reindex(signatures=signatures, all_facts=all_facts, **encoders)

    def show() -> None:
        say(f"Signed {counted(report.signed, 'episode')}; extracted from {report.extracted:,}.")
        if encoders["media"]:
            say(f"Signed the media of {counted(report.media, 'episode')}.")
        if report.resumed:
            say(f"  {report.resumed:,} of them were kept from an interrupted run.")
        for id, error in report.failed.items():
            say(f"  {id} failed: {error}")

    output.report(report, show)
    if report.failed:
        raise click.exceptions.Exit(FAILED)


@click.command()
@click.argument("target")
@shared_options
def backup(target: str) -> None:
    """Copy the whole store, while it is in use, to the new or empty folder TARGET."""
    report = without_model(lambda db: db.backup(target), writable_or_read_store)
    if report.audit_id is None:
        output.warn("the store cannot be written, so its audit log does not record this backup")
    copied = f"{counted(report.episodes, 'episode')} ({_size(report.bytes)})"
    output.report(report, lambda: say(f"Copied {copied} to {report.path}."))


@click.command()
@shared_options
def compact() -> None:
    """Erase what is past its retention period, and give the space of erased records back."""
    with open_store() as db:
        report = db.compact()

    def show() -> None:
        sizes = f"{_size(report.bytes_before)} to {_size(report.bytes_after)}"
        say(f"Freed {counted(report.slots_freed, 'slot')}; the store went from {sizes}.")
        if report.signed:
            say(f"Rebuilt the damaged signatures of {counted(report.signed, 'episode')}.")
        if not report.log_truncated:
            say("A reader is still using SQLite's log, so that space will come back later.")

    output.report(report, show)


@click.group()
@shared_options
def models() -> None:
    """Fetch a model ahead of time, for a machine that will have no network."""


@models.command()
@click.argument("name", default="minilm")
@click.option("--to", metavar="FOLDER", help="Also copy it here, for AGIDB_MODELS to name.")
@shared_options
def pull(name: str, to: str | None) -> None:
    """Download and verify the model or media preset NAME (default: minilm). Prints where it is."""
    path = agidb.models.pull(name, to=to)
    output.report({"name": name, "path": path}, lambda: say(str(path)))


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB"


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild whatever is faulty and can be derived.")
@shared_options
def doctor(repair: bool) -> None:
    """Examine the store and try each way of searching it. The status is 1 if a fault remains."""
    from agidb.integrations import hooks

    with open_store(readonly=not repair) as db:
        report = DoctorReport(
            (*map(_with_key_file, db.doctor(repair=repair).findings), hooks.finding())
        )

    def show() -> None:
        width = max(len(finding.name) for finding in report.findings)
        for finding in report.findings:
            say(_verdict(finding), finding.name.ljust(width + 2), dim(finding.summary))
            for problem in finding.problems:
                say(" " * 10, problem)
            for problem in finding.repaired:
                say(" " * 10, dim("was: "), problem.partition("; ")[0])

    output.report(report, show)
    if not report.ok:
        raise click.exceptions.Exit(FAILED)


def _with_key_file(finding: Finding) -> Finding:
    if finding.name == "encryption" and (file := key_file()) and is_exposed(file):
        problem = f"other users have access to the key file; run `chmod 600 {file}`"
        return replace(finding, problems=(*finding.problems, problem))
    return finding


def _verdict(finding: Finding) -> Styled:
    if not finding.ok:
        return Styled("FAULTY    ", "red")
    return Styled("repaired  ", "yellow") if finding.repaired else Styled("ok        ", "green")
