"""Episodes and frames, as callers see them. Times are aware, in the store's zone."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from agidb.types._frozen import frozen
from agidb.types.media import Media

SURPRISE_THRESHOLD = 0.4

When = datetime | date | str
"""A datetime, a date (its midnight) or ISO 8601 text. A naive one is read in the store's zone."""


@frozen
class Provenance:
    """Where a record came from, and when the store learned it."""

    namespace: str
    """The namespace that holds the record."""
    recorded_at: datetime
    """When the store learned it. This time never runs backwards."""
    source: str | None = None
    """Where it came from, such as an application or a file."""
    session_id: str | None = None
    """The conversation or stretch of work that it belongs to."""
    trace_id: str | None = None
    """The request that produced it."""
    extractor: str | None = None
    """For a fact or a belief, what found it: "caller", "builtin" or another extractor's name."""


@frozen
class Episode:
    """Something that was said, verbatim."""

    id: str
    """The episode's id."""
    text: str
    """What was said."""
    at: datetime
    """When it was said."""
    speaker: str | None
    """Who said it, if that was given."""
    provenance: Provenance
    """Where it came from, and when the store learned it."""
    metadata: Mapping[str, Any]
    """The JSON values that were stored with it."""
    key: str | None = None
    """The key that it was stored under, to make a retry safe."""
    superseded_by: str | None = None
    """The id of the episode that `supersede` put in its place."""
    supersedes: str | None = None
    """The id of the episode that it replaced."""
    reason: str | None = None
    """Why it superseded that episode."""
    media: tuple[Media, ...] = ()
    """The images, sounds and clips that it refers to."""


@dataclass(frozen=True, slots=True, kw_only=True)
class AgendaEntry(Episode):
    """An episode, with one period that it mentions. `at` is still when it was said.

    An open period is given by its one bound, so "by Friday" and "from Friday" both give Friday.
    """

    start: datetime
    """The start of the period that it mentions."""
    end: datetime
    """The end of that period, which is not included."""
    when: str
    """The words that name the period."""
    snippet: str
    """The sentence that holds them."""
    moved_from: tuple[Episode, ...] = ()
    """The episodes that gave the plan its earlier times, oldest first."""
    updated_by: tuple[str, ...] = ()
    """The ids of later episodes that may have moved or cancelled it."""


@frozen
class SensoryFrame:
    """One input to `sense`, whether or not it was remembered."""

    id: str
    """The frame's id."""
    text: str
    """What was seen or heard."""
    at: datetime
    """When it happened."""
    speaker: str | None
    """Who said it, if that was given."""
    surprise: float
    """How unexpected it was: from 0, for what was just seen or is already believed, to 1."""
    episode_id: str | None
    """The id of the episode that it became, if it became one."""
    provenance: Provenance
    """Where it came from, and when the store learned it."""
    metadata: Mapping[str, Any]
    """The JSON values that were given with it."""

    @property
    def promoted(self) -> bool:
        """Whether it became an episode."""
        return self.episode_id is not None
