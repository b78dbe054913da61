"""`log`, `between` and `inspect`."""

import json
import time
from collections.abc import Callable
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from agidb import AttentionTrace, Episode, Fact
from agidb._base.instants import named_period
from agidb.cli import output, views
from agidb.cli.commands.recall import show_trace
from agidb.cli.options import option_group, pairs_option, shared_options, time_option
from agidb.cli.output import dim, say
from agidb.cli.stores import hint_if_not_found, read_store

if TYPE_CHECKING:
    from agidb import Engine


_PAUSE_S = 0.2
_PAGE = 500


_filter_options = option_group(
    click.option("--session-id", "--session", metavar="ID", help="Only this conversation."),
    click.option("--speaker", metavar="NAME", help="Only this speaker."),
    click.option("--source", metavar="NAME", help="Only this source."),
    pairs_option("--where", "Only episodes with this metadata. Repeatable."),
)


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
            follow_events(db, after)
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
    with read_store() as db, hint_if_not_found():
        record = db.get(id)
        if isinstance(record, AttentionTrace):
            output.report(record, lambda: show_trace(record))
            return
        if not isinstance(record, Episode | Fact):
            views.report_record(record)
            return
        if isinstance(record, Fact):
            evidence = db.get(record.episode_id)
            output.report(record, lambda: _show_fields(record, evidence))
            return
        changes = db.facts.changes(id)

    def show() -> None:
        _show_fields(record, record)
        views.show_changes(changes)
        if changes.extraction_error:
            say(f"  extraction failed: {changes.extraction_error}; run `agidb reindex`")

    output.report({**output.fields_of(record), "changes": changes}, show)


def _show_fields(record: Episode | Fact, evidence: object) -> None:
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


def follow_events(
    db: "Engine", after: int | None = None, pause: Callable[[float], None] = time.sleep
) -> None:
    """Print each event after a cursor, or else from now on, until interrupted."""
    cursor = db.self_model.cursor() if after is None else after
    while True:
        head = db.self_model.cursor()
        events = db.what_did_i_learn(after=cursor, limit=_PAGE)
        for event in events:
            output.report_line(event, views.show_event)
        cursor = events[-1].cursor if events else cursor
        if len(events) < _PAGE:
            cursor = max(cursor, head)  # so that other namespaces' events are passed over once
            pause(_PAUSE_S)
