"""`what_did_i_learn` and `consolidate`."""

from typing import Annotated

from pydantic import Field

import agidb
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import DEFAULT_BUDGET, Entry, Reply, fit_to_budget
from agidb.mcp.tool import Budget, Time, about, tool

_LATEST, _PAGE = 12, 100


class EventEntry(Entry):
    summary: str
    kind: str
    at: str
    namespace: str
    record_id: str | None


class Feed(Reply):
    cursor: int
    more: bool
    events: list[EventEntry]


class Consolidated(Reply):
    episodes_seen: int
    atoms_formed: int
    contradictions: int
    faded: int
    beliefs_formed: list[str]
    beliefs_revised: list[str]


@tool(Right.READ)
def what_did_i_learn(
    db: "agidb.Engine",
    since: Time = None,
    after: Annotated[int | None, Field(ge=0), about("An earlier reply's cursor")] = None,
    token_budget: Budget = DEFAULT_BUDGET,
) -> Feed:
    """List changes to memory in order, other agents' too. By default, the latest few.

    Pass the reply's cursor as after to get only what is new since.
    """
    head = db.self_model.cursor()
    if since is None and after is None:
        events = _latest(db, head)
    else:
        events = db.what_did_i_learn(since, after=after, limit=_PAGE + 1)
    if not events:
        cursor = head if after is None else min(after, head)
        return Feed(summary="Nothing new.", cursor=cursor, more=False, events=[])
    feed = Feed(
        summary="Oldest first. Read on from the cursor.",
        cursor=events[-1].cursor,
        more=True,
        events=[*map(_event, events[:_PAGE])],
    )
    # The cursor must not pass an event that the budget keeps back.
    shown = feed["events"] = fit_to_budget(feed, token_budget)["events"]
    feed["cursor"] = events[len(shown) - 1].cursor if shown else events[0].cursor - 1
    feed["more"] = len(shown) < len(events)
    return feed


@tool(Right.WRITE, idempotent=True)
def consolidate(db: "agidb.Engine", dry_run: bool = False) -> Consolidated:
    """Draw beliefs from what was said repeatedly. Seldom needed: it also runs when idle."""
    report = db.consolidate(dry_run=dry_run)
    return Consolidated(
        summary="A dry run: nothing changed." if dry_run else "Consolidated.",
        episodes_seen=report.episodes_seen,
        atoms_formed=len(report.atoms_formed),
        contradictions=len(report.contradictions),
        faded=report.faded,
        beliefs_formed=list(report.beliefs_formed),
        beliefs_revised=list(report.beliefs_revised),
    )


def _latest(db: "agidb.Engine", head: int) -> list["agidb.LearningEvent"]:
    """Return the latest events, looking ever further back, as other namespaces use cursors too."""
    reach = _LATEST
    while len(events := db.what_did_i_learn(after=max(head - reach, 0))) < _LATEST and reach < head:
        reach *= 4
    return events[-_LATEST:]


def _event(one: "agidb.LearningEvent") -> EventEntry:
    return EventEntry(
        summary=one.summary,
        kind=one.kind.value,
        at=entries.time(one.at),
        namespace=one.namespace,
        record_id=one.record_id,
    )
