"""What extractors are given and what they return."""

from datetime import datetime
from typing import Protocol, runtime_checkable

from agidb.types._frozen import frozen


@frozen
class Period:
    """A half-open stretch of time that a text names. An open side ("since 2019") is None."""

    start: datetime | None
    """When the period starts."""
    end: datetime | None
    """When it ends. That instant is not included."""
    text: str
    """The words that name it."""
    span: tuple[int, int]
    """Where `text` stands in the whole text, in characters."""


@frozen
class Utterance:
    """What an extractor is given to read."""

    text: str
    """What was said."""
    at: datetime
    """When it was said, in the store's zone."""
    speaker: str
    """The name that "I" stands for."""


@frozen
class Claim:
    """One statement of a fact. A negated claim with the object "" denies every object."""

    subject: str
    """Whom or what it is about."""
    predicate: str
    """The kind of fact, such as "lives_in"."""
    object: str
    """The fact's value."""
    negated: bool = False
    """Whether it is a denial."""
    confidence: float = 1.0
    """How sure the extractor is of it, from 0 to 1."""
    valid_from: datetime | None = None
    """When it began to hold. None means from when it was said."""
    valid_to: datetime | None = None
    """When it ceased to hold. None means that no end was stated."""


@frozen
class Entity:
    """A name in a text."""

    name: str
    """The name of the person or thing."""
    type: str | None = None
    """A lower-case word such as "person", if the type is known."""


@frozen
class StatedBelief:
    """Something that was said with a hedge, such as "I think" or "probably"."""

    holder: str
    """Who said it."""
    claim: str
    """What they believe."""
    confidence: float
    """How firm the hedge is, from 0 to 1."""


@frozen
class Extraction:
    """Everything that an extractor found in one utterance."""

    claims: tuple[Claim, ...] = ()
    """The facts that it states."""
    entities: tuple[Entity, ...] = ()
    """The names in it."""
    beliefs: tuple[StatedBelief, ...] = ()
    """What it says with a hedge."""


@runtime_checkable
class Extractor(Protocol):
    """Turns text into claims at write time. It may be called from several threads at once."""

    @property
    def name(self) -> str:
        """The name in the provenance of every fact that it finds."""

    def extract(self, utterance: Utterance) -> Extraction:
        """Return what the utterance states. If this raises, the text is stored all the same.

        Args:
            utterance: The text, with its time and speaker.
        """


@frozen
class Predicate:
    """A kind of fact."""

    name: str
    """Its name, such as "lives_in"."""
    single_valued: bool = False
    """Whether a subject has one object at a time, so that a new one ends the old."""
    wordings: tuple[str, ...] = ()
    """Other ways to say it, such as "resides in"."""
    ended_by_not: tuple[str, ...] = ()
    """Predicates whose negation, for the same object, ends this one too."""
