"""Beliefs, and how they came to be held as firmly as they are."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto

from agidb.types.episodes import Provenance

Judge = Callable[[str, str], bool | None]
"""Given a claim and a new text: True if the text supports it, False if against it, else None."""


class Trigger(StrEnum):
    """What caused a revision."""

    ASSERTED = auto()
    STATED = auto()
    """Somebody said it with a hedge: "I think..."."""
    CONSOLIDATED = auto()
    """Five independent sources said it."""
    REVISED = auto()
    EVIDENCE = auto()
    CONTRADICTED = auto()
    WITHDRAWN = auto()


@dataclass(frozen=True, slots=True)
class BeliefRevision:
    at: datetime
    old_confidence: float
    new_confidence: float
    trigger: Trigger
    reason: str | None
    evidence: tuple[str, ...]
    """The ids of the episodes that it cited in favour."""
    against: tuple[str, ...]
    """The ids of the episodes, or of the later belief, that it cited against."""


@dataclass(frozen=True, slots=True)
class Belief:
    """A claim that is held with some confidence. It changes no fact."""

    id: str
    claim: str
    confidence: float
    holder: str | None
    """Who said it with a hedge; None for the agent's own."""
    withdrawn: bool
    evidence: tuple[str, ...]
    against: tuple[str, ...]
    revisions: tuple[BeliefRevision, ...]
    """Every change since it was formed, oldest first."""
    formed_by: Trigger
    episode_id: str | None
    """The episode whose words it is, unless it was asserted."""
    provenance: Provenance
