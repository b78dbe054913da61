"""`assert_belief`, `revise_belief` and `what_do_i_believe`."""

from typing import Annotated, cast

from pydantic import Field

import agidb
from agidb.mcp import entries
from agidb.mcp.access import Right
from agidb.mcp.replies import Reply, counted
from agidb.mcp.tool import about, tool

Evidence = Annotated[list[str] | None, about("The episode_ids that support it")]

_SHARE = Field(ge=0, le=1)


class BeliefsReply(Reply):
    beliefs: list[entries.Belief]


class ChangedBelief(BeliefsReply):
    id: str


@tool(Right.WRITE)
def assert_belief(
    db: "agidb.Engine",
    claim: str,
    confidence: Annotated[float, _SHARE] = 0.7,
    evidence: Evidence = None,
    *,
    source: str | None = None,
) -> ChangedBelief:
    """Hold a conclusion of your own that may prove wrong. For what you were told, use observe."""
    id = db.assert_belief(claim, confidence=confidence, evidence=evidence, source=source)
    return _changed(db, id, "Held.")


@tool(Right.WRITE)
def revise_belief(
    db: "agidb.Engine",
    id: str,
    confidence: Annotated[float | None, _SHARE, about("Default: by the evidence")] = None,
    reason: str | None = None,
    evidence: Evidence = None,
    against: Annotated[list[str] | None, about("The episode_ids that contradict it")] = None,
    withdraw: bool = False,
    *,
    source: str | None = None,
) -> ChangedBelief:
    """Change how firmly a belief is held, or withdraw it."""
    db.revise_belief(
        id,
        confidence=confidence,
        reason=reason,
        evidence=evidence,
        against=against,
        withdraw=withdraw,
        source=source,
    )
    return _changed(db, id, "Revised.")


@tool(Right.READ)
def what_do_i_believe(
    db: "agidb.Engine",
    about: Annotated[str | None, about("A name or a topic. Default: all")] = None,
) -> BeliefsReply:
    """List beliefs, firmest first. get shows the evidence for one."""
    found = db.what_do_i_believe(about)
    return BeliefsReply(
        summary=f"{counted(len(found), 'belief')}.", beliefs=[*map(entries.belief, found)]
    )


def _changed(db: "agidb.Engine", id: str, summary: str) -> ChangedBelief:
    belief = entries.belief(cast(agidb.Belief, db.get(id)))
    return ChangedBelief(summary=summary, id=id, beliefs=[belief])
