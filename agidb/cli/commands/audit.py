"""`audit`."""

import click

from agidb.cli import output
from agidb.cli.options import given, shared_options
from agidb.cli.output import dim, say
from agidb.cli.program import FAILED
from agidb.cli.stores import open_store
from agidb.types.forgetting import AuditEntry, AuditReport


@click.command()
@click.option("--verify", "only_verify", is_flag=True, help="Only verify; list no entries.")
@click.option("--head", metavar="HEAD", help="An earlier head, which the log must still contain.")
@shared_options
def audit(only_verify: bool, head: str | None) -> None:
    """List the namespace's audit log and verify it. The status is 1 if it was tampered with.

    Signatures are checked with the key in $AGIDB_AUDIT_KEY, or in the file $AGIDB_AUDIT_KEY_FILE.
    """
    with open_store(readonly=True, encoder=given("encoder") or "none") as db:
        report = db.audit.verify(head)
        entries = [] if only_verify else db.audit.entries()
        others = db.stats().other_namespaces

    def show() -> None:
        output.say_table(map(_row, entries))
        _say_verdict(report)
        if others:
            say(dim(f"Each other namespace has a log of its own: {', '.join(others)}."))

    output.report({"log": entries, **output.fields_of(report)}, show)
    if not report.ok:
        raise click.exceptions.Exit(FAILED)


def _row(entry: AuditEntry) -> list[str]:
    counts = (f"{name.replace('_', ' ')} {n:,}" for name, n in entry.counts.items() if n)
    return [
        *(str(entry.position), f"{entry.at:%Y-%m-%d %H:%M:%S}", entry.action, entry.id),
        "signed" if entry.key_id else "unsigned",
        "; ".join(filter(None, [", ".join(counts), entry.reason])),
    ]


def _say_verdict(report: AuditReport) -> None:
    for problem in report.problems:
        say(problem)
    if report.ok:
        checked = "hashes and signatures" if report.signatures_checked else "hashes only, no key"
        say(f"ok: {report.entries:,} {'entry' if report.entries == 1 else 'entries'} ({checked})")
        say(dim("head "), report.head)
