"""`unlearn`, `restore` and `retention`."""

import os
import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

import agidb
from agidb.cli import output
from agidb.cli.options import given, key_file, project_folder, shared_options, store_path
from agidb.cli.output import counted, dim, say
from agidb.cli.program import FAILED
from agidb.cli.stores import without_model

if TYPE_CHECKING:
    from agidb import Engine
    from agidb.types.forgetting import Consequence, UnlearnReport

_MAX_ROOTS, _MAX_BRANCHES = 50, 10
_PREVIEW = 60

_dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Show what would go, and why. Change nothing."
)
_everywhere_option = click.option(
    "--everywhere", is_flag=True, help="Have a sync erase the same on your other devices."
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
@click.option(
    "--repeats/--no-repeats", default=True, help="With IDS, also what says the same. On by default."
)
@click.option("--all-namespaces", is_flag=True, help="Do it in each namespace of the store.")
@_dry_run_option
@shared_options
def unlearn(ids: tuple[str, ...], all_namespaces: bool, **keywords: Any) -> None:
    """Forget the records with these IDS, or a concept, a source or a session.

    All that depends on them goes too. Without --erase, `restore` undoes it for 30 days.
    """
    targets = [ids or None, *(keywords[name] for name in ("concept", "source", "session_id"))]
    if sum(target is not None for target in targets) != 1:
        raise click.UsageError("Give exactly one of IDS, --concept, --source and --session-id.")
    if all_namespaces and (ids or given("namespace") is not None or given("project")):
        raise click.UsageError("--all-namespaces goes with none of IDS, --namespace and --project.")
    _require_reason(keywords["reason"], keywords["dry_run"])

    def forget(db: "Engine") -> "UnlearnReport":
        report = db.unlearn(ids=ids or None, **keywords)
        if not given("json"):
            if all_namespaces:
                say(output.bold(f"In {db.namespaces[0]}:"))
            _show(db, report)
        return report

    def mask_reason(name: str) -> tuple[str, ...]:
        preview: dict[str, Any] = {**keywords, "dry_run": True}
        report = without_model(lambda db: db.unlearn(**preview), readonly=True, namespace=name)
        keywords["reason"] = report.reason
        return report.other_namespaces

    if all_namespaces and not keywords["dry_run"]:  # every log loses what any namespace held
        for name in mask_reason("default"):
            mask_reason(name)
    first = without_model(forget, readonly=keywords["dry_run"])
    if all_namespaces:
        reports = {"default": first}
        for name in first.other_namespaces:
            reports[name] = without_model(forget, readonly=keywords["dry_run"], namespace=name)
        _finish(reports, reports.values())
        return
    if others := first.other_namespaces:
        output.warn(
            f"this did not look in {counted(len(others), 'other namespace')} "
            f"({_abbreviated(others)}); add --all-namespaces, or name one with --namespace"
        )
    _finish(first, [first])


@click.command()
@click.argument("audit_id")
@shared_options
def restore(audit_id: str) -> None:
    """Undo the unlearning AUDIT_ID, which `unlearn` printed and `audit` lists."""
    if not audit_id.startswith("au_") and os.path.exists(audit_id):
        raise click.UsageError(
            "This undoes an unlearning, by its audit id. A backup is a store: use it with --db, or "
            "put it in the original's place. Then `agidb import` a later export, to repeat the "
            "erasures since (docs/forgetting.md, 'Restoring a backup')."
        )
    report = without_model(lambda db: db.restore(audit_id))

    def show() -> None:
        say(f"Restored {_format_counts(report.counts)}.")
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
    _report_period(without_model(lambda db: db.retention.get(), readonly=True))


@retention.command("set")
@click.argument("days", type=int)
@_everywhere_option
@shared_options
def set_(days: int, everywhere: bool) -> None:
    """Have maintenance erase episodes DAYS days after they were stored."""
    without_model(lambda db: db.retention.set(days, everywhere=everywhere))
    _report_period(days)


@retention.command()
@shared_options
def clear() -> None:
    """Keep everything from now on."""
    without_model(lambda db: db.retention.set(None))
    _report_period(None)


@retention.command()
@click.option("--trust-clock", is_flag=True, help="Count a long silence too; the clock is right.")
@shared_options
def enforce(trust_clock: bool) -> None:
    """Erase what is past the period, or was unlearned over 30 days ago."""
    report = without_model(lambda db: db.retention.enforce(trust_clock=trust_clock))

    def show() -> None:
        say(f"Erased {counted(len(report.unlearnings_erased), 'old unlearning')}.")
        say(f"Erased {_format_counts(report.expired)} past the retention period.")
        if not report.complete:
            say("Erased bytes may still be in the store's folder; `agidb doctor` says where.")

    output.report(report, show)
    if report.postponed or not report.complete:
        raise click.exceptions.Exit(FAILED)


@retention.command("erase-namespace")
@_reason_option
@_everywhere_option
@_dry_run_option
@shared_options
def erase_namespace(reason: str, everywhere: bool, dry_run: bool) -> None:
    """Erase everything in the namespace, which --namespace must name."""
    if given("namespace") is None:
        raise click.UsageError("Name the namespace to erase with --namespace, even if 'default'.")
    _require_reason(reason, dry_run)

    def erase(db: "Engine") -> "UnlearnReport":
        report = db.retention.erase_namespace(reason=reason, dry_run=dry_run, everywhere=everywhere)
        if not given("json"):
            _show(db, report)
            if not everywhere:
                say("Devices that it syncs with keep theirs; --everywhere erases those too.")
        return report

    report = without_model(erase, readonly=dry_run)
    _finish(report, [report])


def _require_reason(reason: str | None, dry_run: bool) -> None:
    if reason is None and not dry_run:
        raise click.UsageError("Say why with --reason, or look first with --dry-run.")


def _report_period(days: int | None) -> None:
    kept = f"for {counted(days, 'day')}" if days else "for good"
    output.report({"days": days}, lambda: say(f"Episodes are kept {kept}."))


def _finish(result: object, reports: Collection["UnlearnReport"]) -> None:
    from agidb.integrations.hooks import context_file

    if not any(report.dry_run for report in reports):
        context_file.refresh_if_from(store_path(), project_folder(), key_file())
    if given("json"):
        output.say_json(result)
    if not all(report.complete for report in reports):
        raise click.exceptions.Exit(FAILED)


def _show(db: "Engine", report: "UnlearnReport") -> None:
    if report.dry_run:
        _show_graph(db, report)
    if len(report.names) > 1:
        say(dim(f"Looked for {', '.join(report.names)}."))
    verb = "erase" if report.erased else "unlearn"
    did = f"Would {verb}" if report.dry_run else f"{verb.title().removesuffix('e')}ed"
    say(f"{did} {_format_counts(report.counts)}.")
    if changed := len(report.changed_beliefs):
        say(f"{counted(changed, 'belief')} left with less to rest on.")
    _say_records(
        db,
        f"This {'would undo' if report.dry_run else 'undid'} earlier decisions; check these:",
        [(one.id, one.what) for one in report.reversals],
    )
    if not report.dry_run:
        repeats = [(edge.id, "") for edge in report.graph if edge.why == "repeats"]
        _say_records(db, "These said the same, and went too:", repeats)
    if doubtful := report.partial_matches:
        _say_records(db, "These may be meant too, and remain:", [(id, "") for id in doubtful])
        words = [*doubtful[:_MAX_ROOTS], "--no-repeats", *["--erase"] * report.erased]
        words += ["--reason", report.reason or "meant too"]
        say("To take them too, run this without the ids of any that should stay:")
        say(f"  {_command(db, words)}")
    if report.restorable_until:
        until, name = report.restorable_until.date(), db.namespaces[0]
        where = f" --namespace {shlex.quote(name)}" * (name != "default")
        say(f"Until {until}, undo it with: agidb restore {report.audit_id}{where}")
    elif report.audit_id:
        say(f"The audit entry is {report.audit_id}. Copies may remain in:")
        for place in report.beyond_reach:
            say(f"  {place}")


def _command(db: "Engine", words: Sequence[str]) -> str:
    """Return the command line of an `unlearn` in this store and namespace."""
    store = ["--db", str(db.path)] * (given("db") is not None)
    return shlex.join(["agidb", "unlearn", *words, *store, "--namespace", db.namespaces[0]])


def _say_records(db: "Engine", heading: str, records: Sequence[tuple[str, str]]) -> None:
    if records:
        say(heading)
    for id, what in records[:_MAX_ROOTS]:
        say(f"  {id}  {_preview(db, id)}{what and f'({what})'}".rstrip())
    if len(records) > _MAX_ROOTS:
        say(dim(f"  and {len(records) - _MAX_ROOTS:,} more; --json lists them all"))


def _abbreviated(names: Sequence[str]) -> str:
    return ", ".join(names[:_MAX_BRANCHES]) + ", ..." * (len(names) > _MAX_BRANCHES)


def _show_graph(db: "Engine", report: "UnlearnReport") -> None:
    """Print the dependency graph, as a tree under each record that the request names."""
    removed = {edge.id for edge in report.graph if edge.effect == "removed"}
    under: dict[str | None, list[Consequence]] = defaultdict(list)
    for edge in report.graph:
        under[edge.because_of if edge.because_of in removed else None].append(edge)

    def branch(parent: str | None, depth: int) -> None:
        edges, most = under[parent], _MAX_BRANCHES if parent else _MAX_ROOTS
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
    except (LookupError, agidb.EncoderError):  # such as a revision, or what is unlearned
        return ""
    names = ("text", "claim", "description", "name", "cue")
    words = next((getattr(record, name) for name in names if hasattr(record, name)), record)
    line = " ".join(str(words).split())
    return f"{line[:_PREVIEW]}{'...' * (len(line) > _PREVIEW)}  "


def _format_counts(counts: Mapping[str, int]) -> str:
    singular = {"aliases": "alias"}
    parts = [
        f"{count:,} {singular.get(kind, kind[:-1]) if count == 1 else kind}"
        for kind, count in counts.items()
        if count
    ]
    return ", ".join(parts) or "nothing"
