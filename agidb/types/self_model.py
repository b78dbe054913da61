"""The store's account of itself: its changes, and the drift of its experience."""

from datetime import datetime
from enum import StrEnum, auto

from agidb.types._frozen import frozen


class EventKind(StrEnum):
    """The kind of change that a `LearningEvent` records."""

    OBSERVED = auto()
    """An episode was stored."""
    SUPERSEDED = auto()
    """An episode was replaced."""
    FACT_LEARNED = auto()
    """A fact was stated."""
    FACT_RETRACTED = auto()
    """A fact was taken back."""
    CONCEPT_CHANGED = auto()
    """A concept's names or type changed."""
    PREDICATE_REGISTERED = auto()
    """A predicate was defined."""
    GOAL_SET = auto()
    """A goal was set."""
    GOAL_REVISED = auto()
    """A goal changed."""
    BELIEF_FORMED = auto()
    """A belief was formed."""
    BELIEF_REVISED = auto()
    """A belief's confidence or evidence changed."""
    BELIEF_WITHDRAWN = auto()
    """A belief was withdrawn."""
    PROCEDURE_LEARNED = auto()
    """A procedure was added."""
    PROCEDURE_REVISED = auto()
    """A procedure got a new version."""
    PROCEDURE_RAN = auto()
    """A run of a procedure was recorded."""
    PROCEDURE_RETIRED = auto()
    """A procedure was taken out of use."""
    PINNED = auto()
    """A text was pinned."""
    UNPINNED = auto()
    """A pin was removed."""
    SESSION_STARTED = auto()
    """A session was opened."""
    SESSION_TOUCHED = auto()
    """A session noted a file or a commit."""
    SESSION_ENDED = auto()
    """A session ended."""
    SURPRISED = auto()
    """Consolidation found an episode unexpected."""
    ATOM_FORMED = auto()
    """Something had been said often enough to become an atom."""
    CONTRADICTION_RESOLVED = auto()
    """One of two facts that cannot both hold was overruled."""
    FADED = auto()
    """An unused episode was lowered in rank."""
    CONSOLIDATED = auto()
    """A consolidation ran."""
    UNLEARNED = auto()
    """Something was unlearned."""
    RESTORED = auto()
    """An unlearning was undone."""
    ERASED = auto()
    """Something was erased."""
    COMPACTED = auto()
    """The store was compacted."""
    REINDEXED = auto()
    """The store was reindexed."""


@frozen
class LearningEvent:
    """One change to the store."""

    cursor: int
    """A number that rises with every event. Pass it as `after` to read on from here."""
    kind: EventKind
    """What kind of change it was."""
    at: datetime
    """When the store changed, which for an episode is not when it was said."""
    namespace: str
    """The namespace that changed."""
    record_id: str | None
    """What `get`, or for a session `sessions.get`, takes to show the thing that changed."""
    summary: str
    """The change in a few words."""


@frozen
class SelfState:
    """The self-vector as one consolidation left it."""

    at: datetime
    """When the consolidation ran."""
    vector: bytes
    """The 8,192 bits. `numpy.frombuffer(vector, "uint8")` suits `agidb.hdc`."""
    episodes: int
    """How many episodes it took in."""
    drift: float
    """How far it is from the state before: 0 for no change, about 1 for an unrelated vector."""
