"""`profile`."""

from typing import Annotated

import agidb
from agidb.mcp.access import Right
from agidb.mcp.replies import DEFAULT_BUDGET, Entry, Reply, counted
from agidb.mcp.tool import Budget, about, tool


class Statement(Entry):
    text: str
    section: str
    date: str
    speaker: str | None
    doubt: str | None
    episode_id: str


class ProfileReply(Reply):
    profile: list[Statement]


@tool(Right.READ)
def profile(
    db: "agidb.Engine",
    subject: Annotated[str | None, about("Default: the user")] = None,
    as_of: Annotated[str | None, about("As things stood at this ISO 8601 time")] = None,
    token_budget: Budget = DEFAULT_BUDGET,
) -> ProfileReply:
    """List what is true now of the user or another person: life, preferences and instructions."""
    found = db.profile(subject, as_of=as_of, token_budget=room_within(token_budget))
    more = f" {found.left_out} more need a larger token_budget." * bool(found.left_out)
    return ProfileReply(
        summary=f"{counted(len(found.entries), 'lasting statement')}.{more}",
        profile=statements(found),
    )


def room_within(token_budget: int) -> int:
    """Return the budget of a profile that fits a reply's, where each entry has an id too."""
    return max(token_budget // 3, 1)


def statements(found: "agidb.Profile | None") -> list[Statement]:
    return [
        Statement(
            text=one.text,
            section=one.section.value,
            date=one.at.date().isoformat(),
            speaker=one.speaker,
            doubt=one.doubt,
            episode_id=one.episode_id,
        )
        for one in (found.entries if found else ())
    ]
