"""`goals`."""

from collections.abc import Sequence
from typing import Any

import click

import agidb
from agidb import Goal, GoalState
from agidb.cli import output, views
from agidb.cli.options import option_group, origin_options, shared_options, time_option
from agidb.cli.stores import open_or_create, open_store, read_store

_STATES = click.Choice([state.value for state in GoalState], case_sensitive=False)


_goal_options = option_group(
    click.option("--parent", metavar="ID", help="The goal that it is part of."),
    click.option("--criteria", multiple=True, metavar="TEXT", help="Done when. Repeatable."),
    time_option("--deadline", "When it is due."),
)


@click.group(invoke_without_command=True)
@shared_options
@click.pass_context
def goals(context: click.Context) -> None:
    """Set, revise and list goals. Alone, it lists them."""
    if not context.invoked_subcommand:
        context.invoke(list_)


@goals.command("list")
@click.option("--state", type=_STATES, help="Only those in this state.")
@time_option("--known-at", "As they stood at this time.")
@shared_options
def list_(state: str | None, known_at: str | None) -> None:
    """List goals, each under the goal that it is part of."""
    with read_store() as db:
        found = db.goals(state, known_at=known_at)
    output.report(found, lambda: _show_tree(found), empty=not found)


@goals.command("set")
@click.argument("description")
@_goal_options
@origin_options
@shared_options
def set_(description: str, **keywords: Any) -> None:
    """Set a goal, and print it with its id."""

    def validate(scratch: "agidb.Engine") -> None:
        scratch.set_goal(description, **keywords)

    with open_or_create(validate) as db:
        views.report_record(db.get(db.set_goal(description, **keywords)))


@goals.command()
@click.argument("id")
@click.option("--state", type=_STATES, help="Its new state. The last two are final.")
@click.option("--description", metavar="TEXT", help="Its new wording.")
@_goal_options
@click.option("--reason", metavar="TEXT", help="Why it changed.")
@origin_options
@shared_options
def revise(id: str, **keywords: Any) -> None:
    """Change goal ID. `none` as a --parent or a --deadline takes that away."""
    given = {name: value for name, value in keywords.items() if value not in (None, ())}
    cleared = {name: None for name in ("parent", "deadline") if given.get(name) == "none"}
    with open_store() as db:
        views.report_record(db.get(db.revise_goal(id, **given | cleared)))


def _show_tree(found: Sequence[Goal]) -> None:
    listed = {goal.id for goal in found}
    parts: dict[str | None, list[Goal]] = {}
    for goal in found:
        parts.setdefault(goal.parent if goal.parent in listed else None, []).append(goal)
    waiting = [(goal, 0) for goal in reversed(parts.get(None, []))]
    while waiting:
        goal, depth = waiting.pop()
        views.show_goal(goal, 2 * depth)
        waiting += [(part, depth + 1) for part in reversed(parts.get(goal.id, []))]
    if not found:
        output.say("No goals.")
