"""Facts, the concepts that they are about, and what is known of one."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from agidb.types.beliefs import Belief
from agidb.types.episodes import Episode, Provenance


@dataclass(frozen=True, slots=True)
class Fact:
    """Something that held over a period, as far as was known. An open end is None.

    Statements that repeat each other are one fact, with the id and the episode of the first.
    """

    id: str
    subject: str
    predicate: str
    object: str
    negated: bool
    confidence: float
    valid_from: datetime
    valid_to: datetime | None
    known_from: datetime
    known_to: datetime | None
    episode_id: str
    provenance: Provenance
    repeated_in: tuple[str, ...] = ()
    """The later episodes that said the same."""
    retraction: str | None = None
    """Why it was taken back, if it was."""
    updated_by: tuple[str, ...] = ()
    """The ids of later episodes that the judge takes to replace it. Unless it has a `valid_to`,
    that is likely and not certain."""

    def __str__(self) -> str:
        words = (self.subject, "not" * self.negated, self.predicate, self.object)
        return " ".join(filter(None, words))


@dataclass(frozen=True, slots=True)
class Changes:
    """What one episode did to the facts."""

    stated: tuple[Fact, ...]
    superseded: tuple[Fact, ...]
    """Earlier facts that it ended."""
    conflicts: tuple[Fact, ...]
    """Facts that contradict it from the same instant, or that overrule it."""
    extraction_error: str | None = None
    may_replace: tuple[Episode, ...] = ()
    """Earlier episodes that it may put out of date, likeliest first. `supersede` confirms one, and
    `dismiss_update` denies it."""


@dataclass(frozen=True, slots=True)
class Concept:
    name: str
    type: str | None
    aliases: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class About:
    """What is known of a concept. All is empty, and `concept` None, for an unknown name."""

    concept: Concept | None
    facts: tuple[Fact, ...]
    """Those that hold, nearest first."""
    episodes: tuple[Episode, ...]
    """The latest that name it or that it said, oldest first."""
    beliefs: tuple[Belief, ...]
    paths: tuple[tuple[Fact, ...], ...]
    """For each of `facts`, the shortest chain from the concept that ends in it."""
    more_episodes: bool = False
    """Whether `limit` cut `episodes` short."""


class Triple(NamedTuple):
    """What was read back out of a signature. A role with no clear filler is None."""

    subject: str | None
    predicate: str | None
    object: str | None


@dataclass(frozen=True, slots=True)
class BlendedMatch:
    """An episode's `score` is the weighted mean of its two parts, each from 0 to 1."""

    episode: Episode
    score: float
    structure: float
    similarity: float
