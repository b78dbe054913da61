"""The store's account of itself: its changes, and the drift of its experience."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum, auto


class EventKind(StrEnum):
    OBSERVED = auto()
    SUPERSEDED = auto()
    FACT_LEARNED = auto()
    FACT_RETRACTED = auto()
    CONCEPT_CHANGED = auto()
    PREDICATE_REGISTERED = auto()
    GOAL_SET = auto()
    GOAL_REVISED = auto()
    BELIEF_FORMED = auto()
    BELIEF_REVISED = auto()
    BELIEF_WITHDRAWN = auto()
    PROCEDURE_LEARNED = auto()
    PROCEDURE_REVISED = auto()
    PROCEDURE_RAN = auto()
    PROCEDURE_RETIRED = auto()
    PINNED = auto()
    UNPINNED = auto()
    SESSION_STARTED = auto()
    SESSION_TOUCHED = auto()
    SESSION_ENDED = auto()
    SURPRISED = auto()
    ATOM_FORMED = auto()
    CONTRADICTION_RESOLVED = auto()
    FADED = auto()
    CONSOLIDATED = auto()
    UNLEARNED = auto()
    RESTORED = auto()
    ERASED = auto()
    COMPACTED = auto()
    REINDEXED = auto()


@dataclass(frozen=True, slots=True)
class LearningEvent:
    cursor: int
    """Rises with every event in the store. Pass it as `after` to read on from here."""
    kind: EventKind
    at: datetime
    """When the store changed, which for an episode is not when it was said."""
    namespace: str
    record_id: str | None
    """What `get`, or for a session `sessions.get`, takes to show the thing that changed."""
    summary: str


@dataclass(frozen=True, slots=True)
class SelfState:
    """The self-vector as one consolidation left it."""

    at: datetime
    vector: bytes
    """8,192 bits. `numpy.frombuffer(vector, "uint8")` suits `agidb.hdc`."""
    episodes: int
    """How many it took in."""
    drift: float
    """From the state before: 0 for none, about 1 for an unrelated vector."""
