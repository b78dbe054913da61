"""`about`, `history`, `facts` and `concepts`."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import click

from agidb import About, Concept, Fact
from agidb.cli import output, views
from agidb.cli.options import shared_options, time_option
from agidb.cli.output import Styled, bold, dim, say
from agidb.cli.stores import open_store, read_store
from agidb.extractors import Ontology, Predicate

_AXIS_WIDTHS = (22, 40)  # the narrowest has room for both of its dates
_LABEL_ROOM = 70
_OPEN_SHARE = 0.2  # of the axis, kept after the last change for what still holds
# Holds, taken back, does not hold, goes on.
_FINE_MARKS, _ASCII_MARKS = "█░·▶", "#x.>"


@click.command()
@click.argument("name")
@click.option("--hops", type=int, default=1, help="How many facts away to go. Default: 1.")
@click.option("-n", "--limit", type=int, default=10, help="How many episodes. Default: 10.")
@time_option("--as-of", "Answer for this time in the world.")
@time_option("--known-at", "Answer from the store as it was at this time.")
@shared_options
def about(name: str, **keywords: Any) -> None:
    """Show the facts that hold about NAME, and the latest episodes that name it."""
    with read_store() as db:
        known = db.what_about(name, **keywords)
    is_empty = not (known.facts or known.episodes or known.beliefs)
    output.report(known, lambda: _show_about(name, known), empty=is_empty)


def _show_about(name: str, known: About) -> None:
    if concept := known.concept:
        aliases = f"  also {', '.join(concept.aliases)}" * bool(concept.aliases)
        say(bold(concept.name), f"  {concept.type}" * bool(concept.type), dim(aliases))
    elif not known.episodes:
        say(f"Nothing is known about {name!r}.")
    for path in known.paths:
        views.show_fact(path[-1], "  " + "".join(f"{step} > " for step in path[:-1]))
    for belief in known.beliefs:
        holder = f"{belief.holder} believes" if belief.holder else "believed:"
        say(dim(f"  {holder} "), belief.claim, dim(f"  {belief.confidence:.2f}"))
    if known.episodes:
        say(bold("Latest episodes" if known.more_episodes else "Episodes"))
    for episode in known.episodes:
        views.show_episode(episode, indent=2)


@click.command()
@click.argument("subject")
@click.argument("predicate", required=False)
@time_option("--known-at", "Draw it from the store as it was at this time.")
@shared_options
def history(subject: str, predicate: str | None, known_at: str | None) -> None:
    """Draw every fact of SUBJECT, a name or a fact's id, with those that ended or were wrong.

    A solid bar shows when a fact held, and an arrow marks one with no end. A shaded bar is a fact
    that was taken back. A console that lacks those characters shows them as #, > and x.
    """
    with read_store() as db:
        facts = db.facts.history(subject, predicate, known_at=known_at)
        predicates = db.facts.predicates()

    def show() -> None:
        if facts:
            show_timeline(facts, predicates)
        else:
            say(f"There are no facts about {subject!r}.")

    output.report(facts, show, empty=not facts)


def show_timeline(
    facts: Sequence[Fact], predicates: Sequence[Predicate] = (), *, ids: bool = True
) -> None:
    facts = _without_moot_denials(facts, Ontology(predicates))
    changes = [moment for fact in facts for moment in (fact.valid_from, fact.valid_to) if moment]
    first, last = min(changes), max(changes)
    narrowest, widest = _AXIS_WIDTHS
    width = max(narrowest, min(widest, shutil.get_terminal_size().columns - _LABEL_ROOM))
    marks = _FINE_MARKS if output.can_show(_FINE_MARKS) else _ASCII_MARKS
    holds, wrong, gap, onward = list(marks)

    def column(moment: datetime) -> int:
        share = (moment - first) / (last - first) if last > first else 0
        return round(share * width * (1 - _OPEN_SHARE))

    latest = str(last.date()) * (last.date() != first.date())
    say("  ", dim(f"{first.date()} ".ljust(column(last)) + latest))
    for fact in sorted(facts, key=lambda fact: fact.predicate):  # stable, so in time order within
        start = column(fact.valid_from)
        end = max(column(fact.valid_to), start + 1) if fact.valid_to else width
        current = not fact.valid_to and not fact.known_to
        bar = (wrong if fact.known_to else holds) * (end - start - current) + onward * current
        note = f"  taken back: {fact.retraction or 'no longer extracted'}" * bool(fact.known_to)
        say(
            dim("  " + gap * start),
            Styled(bar, "green" if current else "red" if fact.known_to else "blue"),
            dim(gap * (width - end)),
            f"  {fact}",
            dim(f"  {views.validity(fact)}{note}" + f"  {fact.id}" * ids),
        )


def _without_moot_denials(facts: Sequence[Fact], ontology: Ontology) -> list[Fact]:
    """Drop denials that add nothing, as "not at the bank" does beside a newer employer."""
    newest = {  # the facts are in order of time
        fact.predicate: fact.valid_from for fact in facts if not fact.negated and not fact.known_to
    }

    def is_moot(denial: Fact) -> bool:
        name = denial.predicate
        is_followed = name in newest and newest[name] >= denial.valid_from
        return is_followed and not denial.known_to and ontology.get(name).single_valued

    return [fact for fact in facts if not (fact.negated and is_moot(fact))]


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
        _report_concept(db.concepts.get(name))


@concepts.command()
@click.argument("name")
@click.argument("into")
@shared_options
def merge(name: str, into: str) -> None:
    """NAME and INTO are one. Their facts form one timeline, under INTO."""
    with open_store() as db:
        db.concepts.merge(name, into)
        _report_concept(db.concepts.get(into))


@concepts.command()
@click.argument("alias")
@shared_options
def split(alias: str) -> None:
    """Make ALIAS a concept of its own, with the facts that were stated under it."""
    with open_store() as db:
        db.concepts.split(alias)
        _report_concept(db.concepts.get(alias))


def _report_concept(concept: Concept) -> None:
    names = f"is also {', '.join(concept.aliases)}" if concept.aliases else "has no other name"
    output.report(concept, lambda: output.say(f"{concept.name} {names}"))
