"""`sessions` and `resume`."""

from typing import Any

import click

from agidb import TimelineEntry
from agidb.cli import output, views
from agidb.cli.options import F, shared_options
from agidb.cli.output import bold, dim, say
from agidb.cli.stores import hint_if_not_found, open_or_create, open_store, read_store
from agidb.types.profile import BRIEF_BUDGET
from agidb.types.working import RECAP_TITLES


def _touched_options(command: F) -> F:
    files = click.option("--file", "files", multiple=True, metavar="PATH", help="Repeatable.")
    commits = click.option("--commit", "commits", multiple=True, metavar="HASH", help="Repeatable.")
    return files(commits(command))


@click.group(invoke_without_command=True)
@shared_options
@click.pass_context
def sessions(context: click.Context) -> None:
    """Start, end and recap sessions. Alone, it lists them."""
    if not context.invoked_subcommand:
        context.invoke(list_sessions)


@sessions.command("list")
@click.option("-n", "--limit", type=int, default=20, help="How many. Default: 20.")
@shared_options
def list_sessions(limit: int) -> None:
    """List the latest sessions."""
    with read_store() as db:
        output.report_each(db.sessions.all(limit=limit), views.show_record, "No sessions.")


@sessions.command()
@click.argument("id", required=False)
@click.option("--goal", metavar="TEXT", help="What it sets out to do.")
@shared_options
def start(id: str | None, goal: str | None) -> None:
    """Open a session, and print it with the id to pass as --session-id."""
    with open_or_create(lambda scratch: scratch.sessions.start(id, goal=goal)) as db:
        views.report_record(db.sessions.get(db.sessions.start(id, goal=goal)))


@sessions.command()
@click.argument("id")
@_touched_options
@shared_options
def touch(id: str, **keywords: Any) -> None:
    """Note the files and commits that session ID worked on."""
    with open_store() as db:
        db.sessions.touch(id, **keywords)
        views.report_record(db.sessions.get(id))


@sessions.command()
@click.argument("id")
@click.option("--outcome", metavar="TEXT", help="How it turned out.")
@_touched_options
@shared_options
def end(id: str, **keywords: Any) -> None:
    """End session ID."""
    with open_store() as db:
        db.sessions.end(id, **keywords)
        views.report_record(db.sessions.get(id))


@sessions.command()
@click.argument("id")
@shared_options
def timeline(id: str) -> None:
    """List all that happened in session ID."""
    with read_store() as db, hint_if_not_found():
        output.report_each(db.sessions.timeline(id), _show_entry, "Nothing happened.")


@sessions.command()
@click.argument("id", required=False)
@shared_options
def recap(id: str | None) -> None:
    """Say where session ID left off. Default: the latest in which anything happened."""
    with read_store() as db, hint_if_not_found():
        found = db.sessions.recap(id)
    output.report(found, lambda: output.say_text(found.to_prompt(), 0))


@click.command()
@click.argument("id", required=False)
@shared_options
def resume(id: str | None) -> None:
    """Say where the work was left: session ID, or the last, and an earlier if that is slight."""
    with read_store() as db, hint_if_not_found():
        recaps = db.sessions.resume() if id is None else [db.sessions.recap(id)]
        profile = db.profile(token_budget=BRIEF_BUDGET)
        pins = db.pins.all()

    def show() -> None:
        if id is None and profile.entries:
            output.say_text(profile.to_prompt(), 0)
            say()
        if id is None and pins:
            say(bold("Pinned:"))
            for pin in pins:
                views.show_record(pin)
            say()
        for title, one in zip(RECAP_TITLES, recaps, strict=False):
            if len(recaps) > 1:
                say(bold(f"{title}:"))
            output.say_text(one.to_prompt(), 0)
        if not recaps:
            say("No sessions.")

    output.report(recaps, show, empty=not recaps)


def _show_entry(entry: TimelineEntry) -> None:
    label = bold(entry.speaker or "said") if entry.kind == "episode" else dim(entry.kind)
    say(dim(views.when(entry.at)), "  ", label, "  ", views.shortened(entry.text))
    views.show_media(entry.media, 4)
