"""`demo`: a short story and some questions. Every answer comes from a real call."""

from typing import NamedTuple

import click

from agidb import Fact, Recall
from agidb.cli import output, views
from agidb.cli.commands.facts import show_timeline
from agidb.cli.options import plain_options
from agidb.cli.output import bold, dim, say
from agidb.cli.stores import scratch_store


class DemoQuestion(NamedTuple):
    heading: str
    cue: str


NARRATOR = "Maya"
STORY = (
    ("2025-01-12", "I live in Lisbon."),
    ("2025-01-20", "I work at Norvik Bank."),
    ("2025-02-03", "I am allergic to penicillin."),
    ("2025-02-17", "Sarah recommended Bawri, a Thai restaurant in Bandra."),
    ("2025-03-09", "The spare key is under the blue flowerpot."),
    ("2025-04-14", "I moved to Berlin."),
    ("2025-06-02", "I quit the bank and joined Helio Labs."),
)
QUESTIONS = (
    DemoQuestion("Asked in other words", "Which antibiotic must I avoid?"),
    DemoQuestion("Asked in other words", "What Thai place did Sarah mention?"),
    DemoQuestion("Things change", "Where do I live?"),
    DemoQuestion("Things change", "Where did I live in March 2025?"),
    DemoQuestion("It was never told", "What is my blood type?"),
)


@click.command()
@plain_options
def demo() -> None:
    """Tell a temporary store a short story, and question it. Your own store is not touched.

    The first run downloads the default encoder's model; --encoder lexical needs none.
    """
    with scratch_store(user=NARRATOR) as db:
        story = [{"at": at, "text": text} for at, text in STORY]
        for at, text in STORY:  # one by one, so that each is judged against the earlier ones
            db.observe(text, at=at)
        answers = {question.cue: db.recall(question.cue, k=1) for question in QUESTIONS}
        facts = db.facts.history(NARRATOR)
    result = {"story": story, "answers": answers, "history": facts}
    output.report(result, lambda: _show(answers, facts))


def _show(answers: dict[str, Recall], facts: list[Fact]) -> None:
    say(bold(f"{NARRATOR} tells her assistant"))
    output.say_table(STORY, indent=2)
    heading = None
    for question in QUESTIONS:
        if question.heading != heading:
            heading = question.heading
            say()
            say(bold(heading))
        _show_answer(question.cue, answers[question.cue])
    say()
    say(bold("What held when"))
    show_timeline(facts, ids=False)
    say()
    say(dim('Your turn: agidb observe "...", then agidb recall "..."'))


def _show_answer(cue: str, found: Recall) -> None:
    best = found.matches[0]
    notes = ", since superseded" * best.superseded + f", {found.elapsed_ms:.0f} ms"
    say(f"  {cue}")
    lead = "Unsure. The nearest is: " * best.low_confidence
    say("    ", dim(lead), best.text, "  ", views.trust(best), dim(notes))
