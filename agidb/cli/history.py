"""`history`: facts as bars on one axis of valid time."""

import shutil
from collections.abc import Sequence
from datetime import datetime

import click

from agidb import Fact
from agidb.cli import output, views
from agidb.cli.options import read_store, shared_options, time_option
from agidb.cli.output import Styled, dim, say
from agidb.extractors import Ontology, Predicate

_AXIS_WIDTHS = (22, 40)  # the narrowest has room for both of its dates
_LABEL_ROOM = 70
_OPEN_SHARE = 0.2  # of the axis, kept after the last change for what still holds
# Holds, taken back, does not hold, goes on.
_FINE_MARKS, _ASCII_MARKS = "█░·▶", "#x.>"


@click.command()
@click.argument("subject")
@click.argument("predicate", required=False)
@time_option("--known-at", "Draw it from the store as it was at this time.")
@shared_options
def history(subject: str, predicate: str | None, known_at: str | None) -> None:
    """Draw every fact of SUBJECT, a name or a fact's id, with those that ended or were wrong."""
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
    """Where there is one value at a time, "not at the bank" adds nothing to a newer employer."""
    newest = {  # the facts are in order of time
        fact.predicate: fact.valid_from for fact in facts if not fact.negated and not fact.known_to
    }

    def is_moot(denial: Fact) -> bool:
        name = denial.predicate
        is_followed = name in newest and newest[name] >= denial.valid_from
        return is_followed and not denial.known_to and ontology.get(name).single_valued

    return [fact for fact in facts if not (fact.negated and is_moot(fact))]
