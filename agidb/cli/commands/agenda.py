"""`agenda`."""

import click

from agidb import AgendaEntry
from agidb.cli import output, views
from agidb.cli.options import shared_options
from agidb.cli.output import bold, dim, say, say_text
from agidb.cli.stores import read_store
from agidb.types.prompt import dates_of


@click.command()
@click.argument("start", required=False)
@click.argument("end", required=False)
@shared_options
def agenda(start: str | None, end: str | None) -> None:
    """List episodes by the time that they mention, from START (now) up to END, soonest first."""
    with read_store() as db:
        entries = db.agenda(start, end)
    output.report_each(entries, _show_entry, "Nothing is planned.")


def _show_entry(entry: AgendaEntry) -> None:
    doubt = f"  may have changed, see {', '.join(entry.updated_by)}" * bool(entry.updated_by)
    speaker = f" by {entry.speaker}" if entry.speaker else ""
    origin = f"  said {entry.at.date()}{speaker}{doubt}  {entry.id}"
    say(bold(dates_of(entry.start, entry.end, None)), dim(origin))
    say_text(views.shortened(entry.snippet), 4)
    for earlier in entry.moved_from:
        say_text(f"was: {views.shortened(earlier.text)}", 4)
