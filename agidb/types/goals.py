"""What an agent is trying to do."""

from datetime import datetime
from enum import StrEnum, auto

from agidb.types._frozen import frozen
from agidb.types.episodes import Provenance


class GoalState(StrEnum):
    """The state that a goal is in."""

    ACTIVE = auto()
    """It is being worked on, and recall favours related episodes."""
    PAUSED = auto()
    """It is set aside for now."""
    COMPLETED = auto()
    """It was achieved. This is final."""
    ABANDONED = auto()
    """It was given up. This is final."""


@frozen
class GoalRevision:
    """A goal as it stood from one time on."""

    at: datetime
    """When the goal was set or changed."""
    description: str
    """What was to be achieved."""
    state: GoalState
    """The state that it was in."""
    parent: str | None
    """The id of the goal that it was part of."""
    criteria: tuple[str, ...]
    """What had to be true for it to be done."""
    deadline: datetime | None
    """When it was due."""
    reason: str | None
    """Why it changed."""


@frozen
class Goal:
    """Something that the agent is trying to achieve."""

    id: str
    """The goal's id."""
    description: str
    """What is to be achieved."""
    state: GoalState
    """The state that it is in."""
    parent: str | None
    """The id of the goal that it is part of."""
    criteria: tuple[str, ...]
    """What must be true for it to be done."""
    deadline: datetime | None
    """When it is due."""
    overdue: bool
    """Whether it is unfinished and its deadline has passed."""
    history: tuple[GoalRevision, ...]
    """Every version, from when it was set to how it stands."""
    provenance: Provenance
    """Where it came from, and when the store learned it."""
