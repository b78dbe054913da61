"""`beliefs`."""

from typing import Any

import click

from agidb.cli import output, views
from agidb.cli.options import origin_options, shared_options, time_option
from agidb.cli.stores import open_or_create, open_store, read_store

_evidence_option = click.option(
    "--evidence", multiple=True, metavar="ID", help="An episode in its favour. Repeatable."
)


@click.group(invoke_without_command=True)
@shared_options
@click.pass_context
def beliefs(context: click.Context) -> None:
    """Assert, revise and list beliefs. Alone, it lists them."""
    if not context.invoked_subcommand:
        context.invoke(list_)


@beliefs.command("list")
@click.argument("about", required=False)
@time_option("--known-at", "What was believed at this time.")
@click.option("--withdrawn", is_flag=True, help="Also those that were withdrawn.")
@shared_options
def list_(about: str | None, known_at: str | None, withdrawn: bool) -> None:
    """List what is believed, of ABOUT or of anything, and what changed each belief."""
    with read_store() as db:
        found = db.what_do_i_believe(about, known_at=known_at, withdrawn=withdrawn)
    output.report_each(found, views.show_record, "No beliefs.")


@beliefs.command("assert")
@click.argument("claim")
@click.option("--confidence", type=float, default=0.7, help="From 0 to 1. Default: 0.7.")
@_evidence_option
@origin_options
@shared_options
def assert_(claim: str, **keywords: Any) -> None:
    """Hold CLAIM, and print the belief with its id."""
    with open_or_create(lambda scratch: scratch.assert_belief(claim, **keywords)) as db:
        views.report_record(db.get(db.assert_belief(claim, **keywords)))


@beliefs.command()
@click.argument("id")
@click.option("--confidence", type=float, help="From 0 to 1. Without it, the evidence decides.")
@_evidence_option
@click.option("--against", multiple=True, metavar="ID", help="An episode against it. Repeatable.")
@click.option("--withdraw", is_flag=True, help="Stop holding it.")
@click.option("--reason", metavar="TEXT", help="Why it changed.")
@origin_options
@shared_options
def revise(id: str, **keywords: Any) -> None:
    """Append a revision to belief ID."""
    with open_store() as db:
        views.report_record(db.get(db.revise_belief(id, **keywords)))
