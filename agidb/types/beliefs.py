"""Beliefs, and how they came to be held as firmly as they are."""

from collections.abc import Callable
from datetime import datetime
from enum import StrEnum, auto

from agidb.types._frozen import frozen
from agidb.types.episodes import Provenance

Judge = Callable[[str, str], bool | None]
"""Given a claim and a new text: True if the text supports it, False if against it, else None."""


class Trigger(StrEnum):
    """What formed a belief, or caused a revision of it."""

    ASSERTED = auto()
    """The caller asserted it."""
    STATED = auto()
    """Somebody said it with a hedge: "I think..."."""
    CONSOLIDATED = auto()
    """Five independent sources said it."""
    REVISED = auto()
    """The caller revised it."""
    EVIDENCE = auto()
    """New evidence was weighed."""
    CONTRADICTED = auto()
    """Something that was said or asserted later contradicts it."""
    WITHDRAWN = auto()
    """It was withdrawn."""


@frozen
class BeliefRevision:
    """One change to a belief."""

    at: datetime
    """When the change was made."""
    old_confidence: float
    """The confidence before it."""
    new_confidence: float
    """The confidence after it."""
    trigger: Trigger
    """What caused it."""
    reason: str | None
    """Why it was made, if a reason was given."""
    evidence: tuple[str, ...]
    """The ids of the episodes that it cited in favour."""
    against: tuple[str, ...]
    """The ids of the episodes, or of the later belief, that it cited against."""


@frozen
class Belief:
    """A claim that is held with some confidence. It changes no fact."""

    id: str
    """The belief's id."""
    claim: str
    """What is believed."""
    confidence: float
    """How firmly it is believed, from 0 to 1."""
    holder: str | None
    """Who said it with a hedge; None for the agent's own."""
    withdrawn: bool
    """Whether it is no longer held."""
    evidence: tuple[str, ...]
    """The ids of the records that support it."""
    against: tuple[str, ...]
    """The ids of the records that count against it."""
    revisions: tuple[BeliefRevision, ...]
    """Every change since it was formed, oldest first."""
    formed_by: Trigger
    """Whether it was asserted, stated with a hedge or consolidated."""
    episode_id: str | None
    """The episode whose words it is, unless it was asserted."""
    provenance: Provenance
    """Where it came from, and when the store learned it."""
