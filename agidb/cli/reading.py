"""`log`, `between`, `inspect` and `about`."""

import json
from datetime import datetime
from itertools import islice
from typing import Any

import click

from agidb import About, AttentionTrace, Episode, Fact
from agidb._base.instants import named_period
from agidb.cli import elsewhere, following, output, views
from agidb.cli.options import F, pairs_option, read_store, shared_options, time_option
from agidb.cli.output import bold, dim, say
from agidb.cli.recalling import show_trace


def _filter_options(command: F) -> F:
    for option in (
        pairs_option("--where", "Only episodes with this metadata. Repeatable."),
        click.option("--source", metavar="NAME", help="Only this source."),
        click.option("--speaker", metavar="NAME", help="Only this speaker."),
        click.option("--session-id", "--session", metavar="ID", help="Only this conversation."),
    ):
        command = option(command)
    return command


@click.command()
@click.option(
    "-n",
    "--limit",
    type=click.IntRange(0, 10**9),
    default=20,
    help="How many; 0 for all. Default: 20.",
)
@time_option("--since", "Only what was said from this time on.")
@time_option("--until", "Only what was said before this time.")
@_filter_options
@click.option("--oldest-first", is_flag=True, help="Start from the other end.")
@click.option("-f", "--follow", is_flag=True, help="Print every change from now on, as it is made.")
@click.option("--after", type=int, metavar="CURSOR", help="With --follow, start after this event.")
@shared_options
def log(
    limit: int,
    since: str | None,
    until: str | None,
    oldest_first: bool,
    follow: bool,
    after: int | None,
    **filters: Any,
) -> None:
    """List episodes by when they were said, newest first."""
    if follow and (since or until or oldest_first or any(filters.values())):
        raise click.UsageError("--follow goes by cursor, and takes only --after.")
    if after is not None and not follow:
        raise click.UsageError("--after needs --follow; `agidb learned --after` lists and stops.")
    if follow:
        with read_store() as db:
            following.follow(db, after)
    with read_store() as db:
        everything = db.between(
            *named_period(since, until), newest_first=not oldest_first, **filters
        )
        episodes = list(islice(everything, limit or None))
        more = next(everything, None) is not None

    def show() -> None:
        for episode in episodes:
            views.show_episode(episode)
        if more or not episodes:
            say(dim("There are more; -n 0 lists them all." if more else "No episodes."))

    output.report(episodes, show, empty=not episodes)


@click.command()
@click.argument("start", required=False)
@click.argument("end", required=False)
@click.option("--newest-first", is_flag=True, help="Start from the other end.")
@_filter_options
@shared_options
def between(start: str | None, end: str | None, **keywords: Any) -> None:
    """List all the episodes said from START up to but not including END, oldest first."""
    with read_store() as db:
        episodes = list(db.between(start, end, **keywords))
    output.report_each(episodes, views.show_episode, "No episodes.")


@click.command()
@click.argument("id")
@shared_options
def inspect(id: str) -> None:
    """Show the record ID, of any kind, in full."""
    with read_store() as db, elsewhere.if_not_found():
        record = db.get(id)
        if isinstance(record, AttentionTrace):
            output.report(record, lambda: show_trace(record))
            return
        if not isinstance(record, Episode | Fact):
            views.report_record(record)
            return
        if isinstance(record, Fact):
            evidence = db.get(record.episode_id)
            output.report(record, lambda: _show_record(record, evidence))
            return
        changes = db.facts.changes(id)

    def show() -> None:
        _show_record(record, record)
        views.show_changes(changes)
        if changes.extraction_error:
            say(f"  extraction failed: {changes.extraction_error}; run `agidb reindex`")

    output.report({**output.fields_of(record), "changes": changes}, show)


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


def _show_record(record: Episode | Fact, evidence: object) -> None:
    fields = output.fields_of(record) | output.fields_of(record.provenance)
    output.say_table(
        (name, _cell(value))
        for name, value in fields.items()
        if name not in ("text", "provenance", "media") and value not in (None, (), {})
    )
    if isinstance(evidence, Episode):
        say()
        output.say_text(evidence.text, 4)
        views.show_media(evidence.media, 4)
        say()


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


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
