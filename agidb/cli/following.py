"""`agidb log --follow`: the store's changes, as any process makes them."""

import json
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from agidb.cli import output
from agidb.cli.options import given
from agidb.cli.output import dim, say

if TYPE_CHECKING:
    from agidb import Engine, LearningEvent

_PAUSE_S = 0.2
_PAGE = 500


def follow(
    db: "Engine", after: int | None = None, pause: Callable[[float], None] = time.sleep
) -> None:
    """Print each event after a cursor, or else from now on, until interrupted."""
    cursor = db.self_model.cursor() if after is None else after
    while True:
        head = db.self_model.cursor()
        events = db.what_did_i_learn(after=cursor, limit=_PAGE)
        for event in events:
            _show(event)
        cursor = events[-1].cursor if events else cursor
        if len(events) < _PAGE:
            cursor = max(cursor, head)  # so that other namespaces' events are passed over once
            pause(_PAUSE_S)


def _show(event: "LearningEvent") -> None:
    if given("json"):
        line = output.fields_of(event) | {"at": event.at.isoformat()}
        click.echo(json.dumps(line), file=sys.stdout)
    else:
        lead = dim(f"{event.cursor:>6}  {event.at:%Y-%m-%d %H:%M:%S}  ")
        say(lead, f"{event.kind:<14}  ", event.summary, dim(f"  {event.record_id or ''}".rstrip()))
