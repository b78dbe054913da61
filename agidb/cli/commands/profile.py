"""`profile`."""

from itertools import groupby
from typing import Any

import click

from agidb import Profile
from agidb.cli import output
from agidb.cli.options import shared_options, time_option
from agidb.cli.output import bold, dim, say
from agidb.cli.stores import read_store
from agidb.types.profile import TITLES


@click.command()
@click.argument("subject", required=False)
@time_option("--as-of", "Answer for this time in the world.")
@time_option("--known-at", "Answer from the store as it was at this time.")
@click.option("--token-budget", type=int, help="The most tokens to fill. Default: 2000.")
@click.option("--prompt", is_flag=True, help="Print it as context for a model.")
@shared_options
def profile(subject: str | None, prompt: bool, **keywords: Any) -> None:
    """Show what is true now of the user, or of SUBJECT, in the words that were said."""
    with read_store() as db:
        found = db.profile(subject, **keywords)

    def show() -> None:
        if not (found.entries or found.left_out):
            say(f"No lasting statement by or about {found.subject!r} is stored.")
        elif prompt:
            output.say_text(found.to_prompt(), 0)
        else:
            show_profile(found)

    packed = {"prompt": found.to_prompt()} if prompt else {}
    output.report({**output.fields_of(found), **packed}, show, empty=not found.entries)


def show_profile(found: Profile) -> None:
    for section, entries in groupby(found.entries, lambda entry: entry.section):
        say(bold(TITLES[section]))
        for entry in entries:
            speaker = f"{entry.speaker}: " if entry.speaker else ""
            doubt = f"  ({entry.doubt})" if entry.doubt else ""
            say(dim(f"  {entry.at.date()}  "), speaker, entry.text, dim(doubt))
    if found.left_out:
        say(dim(f"{found.left_out:,} more left out; `agidb profile --token-budget` sets the room."))
