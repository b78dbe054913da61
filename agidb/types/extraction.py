"""What extractors are given and what they return."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, runtime_checkable


@dataclass(frozen=True, slots=True)
class Period:
    """A half-open stretch of time that a text names. An open side ("since 2019") is None."""

    start: datetime | None
    end: datetime | None
    text: str
    span: tuple[int, int]
    """Where `text` stands in the whole text, in characters."""


@dataclass(frozen=True, slots=True)
class Utterance:
    """A text, when it was said (aware, in the store's zone), and the name that "I" stands for."""

    text: str
    at: datetime
    speaker: str


@dataclass(frozen=True, slots=True)
class Claim:
    """One statement of a fact. A negated claim with the object "" denies every object."""

    subject: str
    predicate: str
    object: str
    negated: bool = False
    confidence: float = 1.0
    valid_from: datetime | None = None
    """None means from when it was said."""
    valid_to: datetime | None = None


@dataclass(frozen=True, slots=True)
class Entity:
    """A name in a text. `type` is a lower-case word such as "person", if it is known."""

    name: str
    type: str | None = None


@dataclass(frozen=True, slots=True)
class StatedBelief:
    """Something that `holder` said with a hedge: "I think...", "probably..."."""

    holder: str
    claim: str
    confidence: float


@dataclass(frozen=True, slots=True)
class Extraction:
    """Everything that an extractor found in one utterance."""

    claims: tuple[Claim, ...] = ()
    entities: tuple[Entity, ...] = ()
    beliefs: tuple[StatedBelief, ...] = ()


@runtime_checkable
class Extractor(Protocol):
    """Turns text into claims at write time. It may be called from several threads at once."""

    @property
    def name(self) -> str:
        """Recorded in the provenance of every fact that it finds."""

    def extract(self, utterance: Utterance) -> Extraction:
        """Return what the utterance states. If this raises, the text is stored all the same."""


@dataclass(frozen=True, slots=True)
class Predicate:
    """A kind of fact. A subject has one object at a time if it is `single_valued`."""

    name: str
    single_valued: bool = False
    wordings: tuple[str, ...] = ()
    """Other ways to say it, such as "resides in"."""
    ended_by_not: tuple[str, ...] = ()
    """Predicates whose negation, for the same object, ends this one too."""
