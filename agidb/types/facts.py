"""Facts, the concepts that they are about, and what is known of one."""

from datetime import datetime
from typing import NamedTuple

from agidb.types._frozen import frozen
from agidb.types.beliefs import Belief
from agidb.types.episodes import Episode, Provenance


@frozen
class Fact:
    """Something that held over a period, as far as was known. An open end is None.

    Statements that repeat each other are one fact, with the id and the episode of the first.
    """

    id: str
    """The fact's id."""
    subject: str
    """Whom or what it is about."""
    predicate: str
    """The kind of fact, such as "lives_in"."""
    object: str
    """The fact's value."""
    negated: bool
    """Whether it is a denial."""
    confidence: float
    """The highest confidence among its statements, from 0 to 1."""
    valid_from: datetime
    """When it began to hold."""
    valid_to: datetime | None
    """When it ceased to hold, if it has."""
    known_from: datetime
    """When the store learned it."""
    known_to: datetime | None
    """When the store took it back, if it has."""
    episode_id: str
    """The id of the episode that first stated it."""
    provenance: Provenance
    """Where it came from, and which extractor found it."""
    repeated_in: tuple[str, ...] = ()
    """The ids of the later episodes that said the same."""
    retraction: str | None = None
    """Why it was taken back, if it was."""
    updated_by: tuple[str, ...] = ()
    """The ids of later episodes that the judge takes to replace it. Unless it has a `valid_to`,
    that is likely and not certain."""

    def __str__(self) -> str:
        words = (self.subject, "not" * self.negated, self.predicate, self.object)
        return " ".join(filter(None, words))


@frozen
class Changes:
    """What one episode did to the facts."""

    stated: tuple[Fact, ...]
    """The facts that it states."""
    superseded: tuple[Fact, ...]
    """Earlier facts that it ended."""
    conflicts: tuple[Fact, ...]
    """Facts that contradict it from the same instant, or that overrule it."""
    extraction_error: str | None = None
    """Why its extractor failed, if it did."""
    may_replace: tuple[Episode, ...] = ()
    """Earlier episodes that it may put out of date, likeliest first. `supersede` confirms one, and
    `dismiss_update` denies it."""


@frozen
class Concept:
    """A person or a thing that facts are about."""

    name: str
    """Its main name."""
    type: str | None
    """What kind of thing it is, such as "person", if that is known."""
    aliases: tuple[str, ...]
    """The other names that stand for it."""


@frozen
class About:
    """What is known of a concept. All is empty, and `concept` None, for an unknown name."""

    concept: Concept | None
    """The concept that the name stands for."""
    facts: tuple[Fact, ...]
    """The facts that hold, those nearest to the concept first."""
    episodes: tuple[Episode, ...]
    """The latest episodes that name it or that it said, oldest first."""
    beliefs: tuple[Belief, ...]
    """The beliefs about it."""
    paths: tuple[tuple[Fact, ...], ...]
    """For each of `facts`, the shortest chain from the concept that ends in it."""
    more_episodes: bool = False
    """Whether `limit` cut `episodes` short."""


class Triple(NamedTuple):
    """What was read back out of a signature. A role with no clear filler is None."""

    subject: str | None
    """Whom or what the fact is about."""
    predicate: str | None
    """The kind of fact."""
    object: str | None
    """The fact's value."""


@frozen
class BlendedMatch:
    """An episode that was ranked both by a pattern of facts and by a cue."""

    episode: Episode
    """The episode."""
    score: float
    """The weighted mean of `structure` and `similarity`."""
    structure: float
    """How well one of its facts fits the pattern, from 0 to 1."""
    similarity: float
    """Recall's confidence that it answers the cue, from 0 to 1."""
