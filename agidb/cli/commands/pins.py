"""`pins`."""

from typing import Any

import click

from agidb.cli import output, views
from agidb.cli.options import origin_options, shared_options, time_option
from agidb.cli.output import say
from agidb.cli.stores import open_or_create, open_store, read_store


@click.group(invoke_without_command=True)
@shared_options
@click.pass_context
def pins(context: click.Context) -> None:
    """Pin texts that lead every prompt. Alone, it lists them."""
    if not context.invoked_subcommand:
        context.invoke(list_pins)


@pins.command("list")
@time_option("--known-at", "As they stood at this time.")
@shared_options
def list_pins(known_at: str | None) -> None:
    """List the pins, in the order that a prompt has them."""
    with read_store() as db:
        output.report_each(db.pins.all(known_at=known_at), views.show_record, "No pins.")


@pins.command("set")
@click.argument("name")
@click.argument("text")
@origin_options
@shared_options
def set_pin(name: str, text: str, **keywords: Any) -> None:
    """Pin TEXT, in place of any under NAME."""
    with open_or_create(lambda scratch: scratch.pins.set(name, text, **keywords)) as db:
        views.report_record(db.get(db.pins.set(name, text, **keywords)))


@pins.command()
@click.argument("name")
@shared_options
def remove(name: str) -> None:
    """Take the pin NAME out of prompts."""
    with open_store() as db:
        db.pins.remove(name)
    output.report({"removed": name}, lambda: say(f"Removed {name}."))
