"""`facts` and `concepts`: putting right what the store got wrong."""

from typing import Any

import click

from agidb import Concept
from agidb.cli import output, views
from agidb.cli.options import open_store, shared_options, time_option


@click.group()
@shared_options
def facts() -> None:
    """Retract or correct a fact. `about` and `history` show their ids."""


@facts.command()
@click.argument("id")
@click.option("--reason", required=True, metavar="TEXT", help="Why it is wrong.")
@shared_options
def retract(id: str, reason: str) -> None:
    """Fact ID was never true. What it had ended holds again."""
    with open_store() as db:
        db.facts.retract(id, reason=reason)
        fact = db.facts.get(id)
    output.report(fact, lambda: views.show_fact(fact, "retracted "))


@facts.command()
@click.argument("id")
@click.option("--reason", required=True, metavar="TEXT", help="Why it is wrong.")
@click.option("--object", metavar="NAME", help="The right object.")
@time_option("--valid-from", "When it really began.")
@time_option("--valid-to", "When it really ended.")
@shared_options
def correct(id: str, **keywords: Any) -> None:
    """Retract fact ID and state it rightly."""
    with open_store() as db:
        fact = db.facts.get(db.facts.correct(id, **keywords))
    output.report(fact, lambda: views.show_fact(fact, "corrected to "))


@click.group()
@shared_options
def concepts() -> None:
    """Say which names stand for the same person or thing."""


@concepts.command("add-alias")
@click.argument("name")
@click.argument("alias")
@shared_options
def add_alias(name: str, alias: str) -> None:
    """From now on ALIAS stands for NAME."""
    with open_store() as db:
        db.concepts.add_alias(name, alias)
        _report(db.concepts.get(name))


@concepts.command()
@click.argument("name")
@click.argument("into")
@shared_options
def merge(name: str, into: str) -> None:
    """NAME and INTO are one. Their facts form one timeline, under INTO."""
    with open_store() as db:
        db.concepts.merge(name, into)
        _report(db.concepts.get(into))


@concepts.command()
@click.argument("alias")
@shared_options
def split(alias: str) -> None:
    """Make ALIAS a concept of its own, with the facts that were stated under it."""
    with open_store() as db:
        db.concepts.split(alias)
        _report(db.concepts.get(alias))


def _report(concept: Concept) -> None:
    names = f"is also {', '.join(concept.aliases)}" if concept.aliases else "has no other name"
    output.report(concept, lambda: output.say(f"{concept.name} {names}"))
