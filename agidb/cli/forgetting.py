"""`unlearn`, `restore` and `retention`."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import click

from agidb.cli import output
from agidb.cli.options import given, open_store, read_store, shared_options
from agidb.cli.output import counted, dim, say
from agidb.cli.program import FAILED

if TYPE_CHECKING:
    from agidb import Engine
    from agidb.types.forgetting import Consequence, UnlearnReport

_MOST_ROOTS, _MOST_BRANCHES = 50, 10
_PREVIEW = 60

_dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show what would go, and why. Change nothing."
)
_reason_option = click.option(
    "--reason", metavar="TEXT", help="Why. The audit log keeps it for good. Needed to go ahead."
)


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--concept", metavar="NAME", help="Everything that names it, or an alias of it.")
@click.option("--source", metavar="NAME", help="Everything from this source.")
@click.option("--session-id", "--session", metavar="ID", help="Everything in this session.")
@_reason_option
@click.option("--erase", is_flag=True, help="Remove its bytes at once. It cannot be restored.")
@_dry_run_option
@shared_options
def unlearn(ids: tuple[str, ...], **keywords: Any) -> None:
    """Forget the records with these IDS, or a concept, a source or a session.

    All that depends on them goes too. Without --erase, `restore` undoes it for 30 days.
    """
    targets = [ids or None, *(keywords[name] for name in ("concept", "source", "session_id"))]
    if sum(target is not None for target in targets) != 1:
        raise click.UsageError("Give exactly one of IDS, --concept, --source and --session-id.")
    with _store_for(keywords["reason"], keywords["dry_run"]) as db:
        _report(db, db.unlearn(ids=ids or None, **keywords))


@click.command()
@click.argument("audit_id")
@shared_options
def restore(audit_id: str) -> None:
    """Undo the unlearning AUDIT_ID, which `unlearn` printed and `audit` lists."""
    with open_store() as db:
        report = db.restore(audit_id)

    def show() -> None:
        say(f"Restored {_listed(report.counts)}.")
        if report.still_forgotten:
            say(f"Another unlearning still covers {counted(report.still_forgotten, 'episode')}.")

    output.report(report, show)


@click.group()
@shared_options
def retention() -> None:
    """Limit how long the namespace keeps what it is told, or erase all of it."""


@retention.command()
@shared_options
def show() -> None:
    """Show the retention period."""
    with read_store() as db:
        _report_period(db.retention.get())


@retention.command("set")
@click.argument("days", type=int)
@shared_options
def set_(days: int) -> None:
    """Have maintenance erase episodes DAYS days after they were stored."""
    with open_store() as db:
        db.retention.set(days)
    _report_period(days)


@retention.command()
@shared_options
def clear() -> None:
    """Keep everything from now on."""
    with open_store() as db:
        db.retention.set(None)
    _report_period(None)


@retention.command()
@shared_options
def enforce() -> None:
    """Erase what is past the period, or was unlearned over 30 days ago."""
    with open_store() as db:
        report = db.retention.enforce()

    def show() -> None:
        say(f"Erased {counted(len(report.unlearnings_erased), 'old unlearning')}.")
        say(f"Erased {_listed(report.expired)} past the retention period.")
        if not report.complete:
            say("Erased bytes are still in the files, since a read is under way; run this again.")

    output.report(report, show)
    if not report.complete:
        raise click.exceptions.Exit(FAILED)


@retention.command("erase-namespace")
@_reason_option
@_dry_run_option
@shared_options
def erase_namespace(reason: str, dry_run: bool) -> None:
    """Erase everything in the namespace, which --namespace must name."""
    if given("namespace") is None:
        raise click.UsageError("Name the namespace to erase with --namespace, even if 'default'.")
    with _store_for(reason, dry_run) as db:
        _report(db, db.retention.erase_namespace(reason=reason, dry_run=dry_run))


def _store_for(reason: str | None, dry_run: bool) -> "Engine":
    if reason is None and not dry_run:
        raise click.UsageError("Say why with --reason, or look first with --dry-run.")
    return read_store() if dry_run else open_store()


def _report_period(days: int | None) -> None:
    kept = f"for {counted(days, 'day')}" if days else "for good"
    output.report({"days": days}, lambda: say(f"Episodes are kept {kept}."))


def _report(db: "Engine", report: "UnlearnReport") -> None:
    def show() -> None:
        if report.dry_run:
            _draw(db, report)
        if len(report.names) > 1:
            say(dim(f"Looked for {', '.join(report.names)}."))
        verb = "erase" if report.erased else "unlearn"
        did = f"Would {verb}" if report.dry_run else f"{verb.title().removesuffix('e')}ed"
        say(f"{did} {_listed(report.counts)}.")
        if changed := len(report.changed_beliefs):
            say(f"{counted(changed, 'belief')} left with less to rest on.")
        if report.restorable_until:
            until = report.restorable_until.date()
            say(f"Until {until}, undo it with: agidb restore {report.audit_id}")
        elif report.audit_id:
            say(f"The audit entry is {report.audit_id}. Copies may remain in:")
            for place in report.beyond_reach:
                say(f"  {place}")

    output.report(report, show)
    if not report.complete:
        raise click.exceptions.Exit(FAILED)


def _draw(db: "Engine", report: "UnlearnReport") -> None:
    """The dependency graph, as a tree under each record that the request covers directly."""
    removed = {edge.id for edge in report.graph if edge.effect == "removed"}
    under: dict[str | None, list[Consequence]] = defaultdict(list)
    for edge in report.graph:
        under[edge.because_of if edge.because_of in removed else None].append(edge)

    def branch(parent: str | None, depth: int) -> None:
        edges, most = under[parent], _MOST_BRANCHES if parent else _MOST_ROOTS
        for edge in edges[:most]:
            sign = "-" if edge.effect == "removed" else "~"
            why = f"{edge.why} {'it' if parent else edge.because_of or ''}".rstrip()
            say("  " * depth, f"{sign} {edge.id}  ", _preview(db, edge.id), dim(f"({why})"))
            if edge.effect == "removed":
                branch(edge.id, depth + 1)
        if len(edges) > most:
            say("  " * depth, dim(f"and {len(edges) - most:,} more; --json lists them all"))

    branch(None, 0)


def _preview(db: "Engine", id: str) -> str:
    try:
        record = db.get(id)
    except LookupError:  # a revision, or what was unlearned earlier
        return ""
    names = ("text", "claim", "description", "name", "cue")
    words = next((getattr(record, name) for name in names if hasattr(record, name)), record)
    line = " ".join(str(words).split())
    return f"{line[:_PREVIEW]}{'...' * (len(line) > _PREVIEW)}  "


def _listed(counts: Mapping[str, int]) -> str:
    singular = {"aliases": "alias"}
    parts = [
        f"{count:,} {singular.get(kind, kind[:-1]) if count == 1 else kind}"
        for kind, count in counts.items()
        if count
    ]
    return ", ".join(parts) or "nothing"
