"""Episodes and frames, as callers see them. Times are aware, in the store's zone."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from agidb.types.media import Media

When = datetime | date | str
"""A datetime, a date (its midnight) or ISO 8601 text. A naive one is read in the store's zone."""


@dataclass(frozen=True, slots=True)
class Provenance:
    """Where a record came from, and when the store learned it."""

    namespace: str
    recorded_at: datetime
    source: str | None = None
    session_id: str | None = None
    trace_id: str | None = None
    extractor: str | None = None
    """For a fact or a belief, what found it: "caller", "builtin" or another extractor's name."""


@dataclass(frozen=True, slots=True)
class Episode:
    """Something that was said, verbatim."""

    id: str
    text: str
    at: datetime
    speaker: str | None
    provenance: Provenance
    metadata: Mapping[str, Any]
    key: str | None = None
    superseded_by: str | None = None
    """The episode that `supersede` put in its place."""
    supersedes: str | None = None
    reason: str | None = None
    """Why it superseded that episode."""
    media: tuple[Media, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class AgendaEntry(Episode):
    """An episode, with one period that it mentions. `at` is still when it was said."""

    start: datetime
    end: datetime
    when: str
    """The words that name the period."""
    snippet: str
    """The sentence that holds them."""
    moved_from: tuple[Episode, ...] = ()
    """The episodes that gave the plan its earlier times, oldest first."""
    updated_by: tuple[str, ...] = ()
    """The ids of later episodes that may have moved or cancelled it."""


@dataclass(frozen=True, slots=True)
class SensoryFrame:
    id: str
    text: str
    at: datetime
    speaker: str | None
    surprise: float
    """From 0, for what was just seen or is already believed, to 1."""
    episode_id: str | None
    """The episode that it became."""
    provenance: Provenance
    metadata: Mapping[str, Any]

    @property
    def promoted(self) -> bool:
        return self.episode_id is not None
