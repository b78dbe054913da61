"""`agenda`."""

from typing import Annotated

import agidb
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import DEFAULT_BUDGET, Entry, Reply, counted
from agidb.mcp.tool import Budget, Time, about, tool
from agidb.types.prompt import dates_of


class Plan(Entry):
    text: str
    date: str
    episode_id: str
    at: str
    speaker: str | None
    moved_from: list[str]
    updated_by: list[str]


class AgendaReply(Reply):
    plans: list[Plan]


@tool(Right.READ)
def agenda(
    db: "agidb.Engine",
    start: Annotated[str | None, about("ISO 8601; by default now")] = None,
    end: Time = None,
    token_budget: Budget = DEFAULT_BUDGET,
) -> AgendaReply:
    """List what is coming up, soonest first. Moved and cancelled plans are followed."""
    found = db.agenda(start, end)
    summary = f"{counted(len(found), 'plan')}{', soonest first' * bool(found)}."
    if any(one.updated_by for one in found):
        summary += " One with updated_by may have changed: get that later memory."
    return AgendaReply(summary=summary, plans=[*map(_plan, found)])


def _plan(one: "agidb.AgendaEntry") -> Plan:
    return Plan(
        text=one.snippet,
        date=dates_of(one.start, one.end, None),
        episode_id=one.id,
        at=entries.time(one.at),
        speaker=one.speaker,
        moved_from=[earlier.text for earlier in one.moved_from],
        updated_by=list(one.updated_by),
        excerpt=one.snippet != one.text.strip(),
    )
