"""`agidb log --follow`: the store's changes, as any process makes them."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from agidb.cli import output, views

if TYPE_CHECKING:
    from agidb import Engine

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
            output.report_line(event, views.show_event)
        cursor = events[-1].cursor if events else cursor
        if len(events) < _PAGE:
            cursor = max(cursor, head)  # so that other namespaces' events are passed over once
            pause(_PAUSE_S)
