"""What `recall` returns."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from agidb.types.beliefs import Belief
from agidb.types.facts import Fact
from agidb.types.goals import Goal
from agidb.types.media import Media
from agidb.types.procedures import Procedure
from agidb.types.prompt import render_prompt
from agidb.types.records import Provenance
from agidb.types.semantic import Atom
from agidb.types.working import Pin


class Tier(StrEnum):
    """The band that a confidence falls in, best first."""

    EXACT = "exact"
    """1.0: the cue resolves to a stored fact or identifier."""
    SIMILARITY = "similarity"
    """From 0.6 to 0.95."""
    GIST = "gist"
    """From 0.3 to 0.6."""
    NEAREST = "nearest"
    """At most 0.3: the nearest thing stored, and probably no answer."""


@dataclass(frozen=True, slots=True)
class Match:
    episode_id: str
    text: str
    """The whole episode, verbatim."""
    snippet: str
    """The part of it that matched."""
    at: datetime
    speaker: str | None
    confidence: float
    """The probability that it answers the cue."""
    tier: Tier
    low_confidence: bool
    superseded: bool
    provenance: Provenance
    metadata: Mapping[str, Any]
    repeats: int = 0
    """How many other episodes with the same words and speaker were found, and left out."""
    media: tuple[Media, ...] = ()
    updated_by: tuple[str, ...] = ()
    """The ids of later episodes that may replace this one. If one does, it is `superseded` too."""

    @property
    def id(self) -> str:
        """The episode's, as `get`, `supersede` and `unlearn` take it."""
        return self.episode_id


@dataclass(frozen=True, slots=True)
class Candidate:
    """An episode that was scored. Its `signals` add up to its `score`."""

    episode_id: str
    score: float
    signals: Mapping[str, float]
    rejected: str | None
    """Why it is not among the matches."""


@dataclass(frozen=True, slots=True)
class AttentionTrace:
    """How a cue was read, and why its matches won."""

    id: str
    at: datetime
    cue: str
    terms: Mapping[str, float]
    corrections: Mapping[str, str]
    period: tuple[datetime | None, datetime | None] | None
    gathered: Mapping[str, int]
    """How many passages each arm of the search brought."""
    candidates: tuple[Candidate, ...]
    activated: Mapping[str, float]
    """The goals, beliefs, atoms and procedures that the cue touched, by id, and how closely."""


@dataclass(frozen=True, slots=True)
class Recall:
    matches: tuple[Match, ...]
    elapsed_ms: float
    token_budget: int
    searched: int
    """How many episodes the namespaces hold."""
    facts: tuple[Fact, ...] = ()
    """The stored facts that answer the cue."""
    beliefs: tuple[Belief, ...] = ()
    """Those that bear on the cue, as with the atoms and the procedures."""
    semantic_atoms: tuple[Atom, ...] = ()
    procedures: tuple[Procedure, ...] = ()
    active_goals: tuple[Goal, ...] = ()
    """All of them, the nearest to the cue first."""
    pins: tuple[Pin, ...] = ()
    attention_trace: AttentionTrace | None = None

    @property
    def tier_used(self) -> Tier:
        return self.matches[0].tier if self.matches else Tier.NEAREST

    @property
    def low_confidence(self) -> bool:
        return all(match.low_confidence for match in self.matches)

    def to_prompt(self, token_budget: int | None = None) -> str:
        """Dated, attributed context for a model, within the budget given here or to `recall`."""
        return render_prompt(self, self.token_budget if token_budget is None else token_budget)
