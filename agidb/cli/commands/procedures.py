"""`procedures`."""

from typing import Any

import click

from agidb.cli import output, views
from agidb.cli.options import origin_options, shared_options
from agidb.cli.stores import open_or_create, open_store, read_store


@click.group(invoke_without_command=True)
@shared_options
@click.pass_context
def procedures(context: click.Context) -> None:
    """Learn how to do things, and find out what worked. Alone, it lists them."""
    if not context.invoked_subcommand:
        context.invoke(list_)


@procedures.command("list")
@click.option("--retired", is_flag=True, help="Also those that were retired.")
@shared_options
def list_(retired: bool) -> None:
    """List procedures, oldest first."""
    with read_store() as db:
        output.report_each(db.procedures.all(retired=retired), views.show_record, "No procedures.")


@procedures.command()
@click.argument("situation")
@click.option("-k", "--k", type=int, default=5, help="How many, at most. Default: 5.")
@shared_options
def find(situation: str, k: int) -> None:
    """Find those that fit SITUATION, the ones that worked first."""
    with read_store() as db:
        found = db.procedures.find(situation, k=k)
    output.report_each(found, views.show_record, "No procedure fits.")


@procedures.command()
@click.argument("name")
@click.option("--trigger", required=True, metavar="TEXT", help="The situation that calls for it.")
@click.option("--step", "steps", multiple=True, required=True, metavar="TEXT", help="Repeatable.")
@click.option("--precondition", "preconditions", multiple=True, metavar="TEXT", help="Repeatable.")
@click.option("--reason", metavar="TEXT", help="Why it changed, for a new version.")
@origin_options
@shared_options
def add(name: str, **keywords: Any) -> None:
    """Learn the procedure NAME, or a new version of it."""
    with open_or_create(lambda scratch: scratch.procedures.add(name, **keywords)) as db:
        views.report_record(db.get(db.procedures.add(name, **keywords)))


@procedures.command("record-run")
@click.argument("name")
@click.argument("outcome", type=click.Choice(["succeeded", "failed"], case_sensitive=False))
@click.option("--trace", multiple=True, metavar="TEXT", help="A step taken. Repeatable.")
@click.option("--note", metavar="TEXT", help="What is worth knowing about this run.")
@origin_options
@shared_options
def record_run(name: str, outcome: str, **keywords: Any) -> None:
    """Say how a run of NAME went. Nothing is executed."""
    with open_store() as db:
        db.procedures.record_run(name, succeeded=outcome == "succeeded", **keywords)
        views.report_record(db.procedures.get(name))


@procedures.command()
@click.argument("name")
@click.option("--reason", metavar="TEXT", help="Why it is no longer used.")
@shared_options
def retire(name: str, reason: str | None) -> None:
    """Stop finding NAME. It keeps its history."""
    with open_store() as db:
        db.procedures.retire(name, reason=reason)
        views.report_record(db.procedures.get(name))
