"""`set_goal`, `revise_goal` and `goals`."""

from typing import Annotated, Any, Literal, cast

import agidb
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import Reply, counted
from agidb.mcp.tool import Time, about, tool

Criteria = Annotated[list[str] | None, about("What must be true for it to be done")]


class GoalsReply(Reply):
    goals: list[entries.Goal]


class ChangedGoal(GoalsReply):
    id: str


@tool(Right.WRITE, if_missing="the goals tool lists them")
def set_goal(
    db: "agidb.Engine",
    description: str,
    criteria: Criteria = None,
    deadline: Time = None,
    parent: Annotated[str | None, about("The id of a goal that it is part of")] = None,
    *,
    source: str | None = None,
) -> ChangedGoal:
    """Set a goal that outlasts this conversation. Recall leans toward active goals."""
    id = db.set_goal(
        description, parent=parent, criteria=criteria, deadline=deadline, source=source
    )
    return _changed(db, id, "Set.")


@tool(Right.WRITE, idempotent=True, if_missing="the goals tool lists them")
def revise_goal(
    db: "agidb.Engine",
    id: str,
    state: Literal["active", "paused", "completed", "abandoned"] | None = None,
    description: str | None = None,
    criteria: Criteria = None,
    deadline: Annotated[str | None, about('ISO 8601, or "none" to remove it')] = None,
    parent: Annotated[str | None, about('A goal\'s id, or "none" to remove it')] = None,
    reason: str | None = None,
    *,
    source: str | None = None,
) -> ChangedGoal:
    """Complete, pause, abandon or reword a goal. Completing and abandoning are final."""
    db.revise_goal(
        id,
        state=state,
        description=description,
        criteria=criteria or None,
        deadline=_revised(deadline),
        parent=_revised(parent),
        reason=reason,
        source=source,
    )
    return _changed(db, id, "Revised.")


@tool(Right.READ)
def goals(
    db: "agidb.Engine",
    state: Literal["active", "paused", "completed", "abandoned", "all"] = "active",
) -> GoalsReply:
    """List goals, newest first."""
    found = db.goals(None if state == "all" else state)
    return GoalsReply(
        summary=f"{counted(len(found), 'goal' if state == 'all' else f'{state} goal')}.",
        goals=[*map(entries.goal, reversed(found))],
    )


def _revised(given: str | None) -> Any:
    """Translate an argument for the engine, which takes `...` for no change and None to remove."""
    return ... if given is None else None if given.lower() == "none" else given


def _changed(db: "agidb.Engine", id: str, summary: str) -> ChangedGoal:
    return ChangedGoal(summary=summary, id=id, goals=[entries.goal(cast(agidb.Goal, db.get(id)))])
