"""`consolidate`, `semantic`, `learned` and `self`."""

from typing import Any

import click

from agidb import ConsolidationReport, EventKind, SelfState
from agidb.cli import output, views
from agidb.cli.options import shared_options, time_option
from agidb.cli.output import counted, dim, say
from agidb.cli.stores import open_store, read_store

_MAX_LISTED = 10


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what it would do, and change nothing.")
@shared_options
def consolidate(dry_run: bool) -> None:
    """Refine and judge what is queued, draw atoms and beliefs, and let the unused fade."""
    with read_store() if dry_run else open_store() as db:
        report = db.consolidate(dry_run=dry_run)
    output.report(report, lambda: _show_report(report))


@click.group(invoke_without_command=True)
@shared_options
@click.pass_context
def semantic(context: click.Context) -> None:
    """Show what consolidation found. Alone, it lists the atoms."""
    if not context.invoked_subcommand:
        context.invoke(atoms)


@semantic.command()
@time_option("--known-at", "As they stood at this time.")
@shared_options
def atoms(known_at: str | None) -> None:
    """List what has been said three times or more."""
    with read_store() as db:
        found = db.semantic.atoms(known_at=known_at)
    output.report_each(found, views.show_record, "No atoms; `agidb consolidate` finds them.")


@semantic.command()
@click.argument("name")
@shared_options
def links(name: str) -> None:
    """List the concepts that are named together with NAME."""
    with read_store() as db:
        found = db.semantic.links(name)
    output.report_each(
        found,
        lambda link: say(link.name, dim(f"  {counted(link.episodes, 'episode')}")),
        "No links; `agidb consolidate` finds them.",
    )


@click.command()
@time_option("--since", "Only what the store learned from this time on.")
@time_option("--until", "Only what it learned before this time.")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    metavar="KIND",
    type=click.Choice([kind.value for kind in EventKind], case_sensitive=False),
    help="Only events of this kind, such as belief_revised. Repeatable.",
)
@click.option("--after", type=int, metavar="CURSOR", help="Only what came after this event.")
@click.option("-n", "--limit", type=int, help="How many, from the earliest. Default: all.")
@shared_options
def learned(kinds: tuple[str, ...], **keywords: Any) -> None:
    """List every change of the store's state, oldest first."""
    with read_store() as db:
        events = db.what_did_i_learn(kinds=kinds or None, **keywords)
    output.report_each(events, views.show_event, "Nothing was learned.")


@click.command("self")
@shared_options
def self_model() -> None:
    """Show how far each consolidation moved the self-vector."""
    with read_store() as db:
        output.report_each(db.self_model.history(), _show_state, "Nothing is consolidated yet.")


def _show_state(state: SelfState) -> None:
    bar = "#" * round(40 * min(state.drift, 1))
    say(
        views.when(state.at),
        f"  {state.drift:.3f} {bar}",
        dim(f"  {counted(state.episodes, 'episode')}"),
    )


def _show_report(report: ConsolidationReport) -> None:
    seen = counted(report.episodes_seen, "new episode")
    say(f"Would see {seen}." if report.dry_run else f"Saw {seen}.")
    counts = {
        "episodes refined": report.refined,
        "episodes judged": report.judged,
        "atoms formed": len(report.atoms_formed),
        "atoms strengthened": len(report.atoms_strengthened),
        "beliefs formed": len(report.beliefs_formed),
        "beliefs revised": len(report.beliefs_revised),
        "contradictions resolved": len(report.contradictions),
        "links": report.links,
        "episodes faded": report.faded,
    }
    rows = [(name, f"{count:,}") for name, count in counts.items() if count]
    output.say_table(rows + [("compacted", "yes")] * report.compacted, indent=2)
    for label, claims in (("believes", report.beliefs_formed), ("revised", report.beliefs_revised)):
        for claim in claims[:_MAX_LISTED]:
            say(dim(f"  {label} "), claim)
