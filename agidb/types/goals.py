"""What an agent is trying to do."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from agidb.types.episodes import Provenance


class GoalState(StrEnum):
    """The last two are final."""

    ACTIVE = auto()
    PAUSED = auto()
    COMPLETED = auto()
    ABANDONED = auto()


@dataclass(frozen=True, slots=True)
class GoalRevision:
    """A goal as it stood from `at` on."""

    at: datetime
    description: str
    state: GoalState
    parent: str | None
    criteria: tuple[str, ...]
    deadline: datetime | None
    reason: str | None


@dataclass(frozen=True, slots=True)
class Goal:
    id: str
    description: str
    state: GoalState
    parent: str | None
    """The id of the goal that it is part of."""
    criteria: tuple[str, ...]
    deadline: datetime | None
    overdue: bool
    """Whether it is unfinished and its deadline has passed."""
    history: tuple[GoalRevision, ...]
    """From when it was set to how it stands."""
    provenance: Provenance
