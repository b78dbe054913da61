"""What consolidation finds."""

from collections.abc import Mapping
from dataclasses import field
from datetime import datetime
from typing import NamedTuple

from agidb.types._frozen import frozen


@frozen
class Atom:
    """Something that was said three times or more, in the words that it was first stored in."""

    id: str
    """The atom's id."""
    text: str
    """What was said."""
    speaker: str | None
    """Who said it."""
    evidence_count: int
    """How many episodes say it."""
    independent_sources: int
    """How many independent sources those episodes come from."""
    episode_ids: tuple[str, ...]
    """The ids of those episodes, in the order stored. A recall lists at most the first 100."""
    first_said: datetime
    """When it was first said."""
    last_said: datetime
    """When it was last said."""
    namespace: str
    """The namespace that holds it."""


class Link(NamedTuple):
    """A concept that is named together with another."""

    name: str
    """The concept's name."""
    episodes: int
    """How many episodes name both."""


class Contradiction(NamedTuple):
    """Two facts that cannot both hold."""

    overruled: str
    """The id of the fact that lost."""
    by: str
    """The id of the fact that overruled it."""


@frozen
class ConsolidationReport:
    """What a consolidation did, or with `dry_run` would do."""

    dry_run: bool
    """Whether this is only a preview."""
    episodes_seen: int = 0
    """How many episodes it read that no earlier consolidation had."""
    surprising: Mapping[str, float] = field(default_factory=dict)
    """The surprise of the least expected of those episodes, by id."""
    atoms_formed: tuple[str, ...] = ()
    """The ids of the new atoms."""
    atoms_strengthened: tuple[str, ...] = ()
    """The ids of the atoms that gained episodes."""
    beliefs_formed: tuple[str, ...] = ()
    """The claims of the new beliefs."""
    beliefs_revised: tuple[str, ...] = ()
    """The claims of the beliefs that changed."""
    contradictions: tuple[Contradiction, ...] = ()
    """The contradictions between facts that it settled."""
    links: int = 0
    """How many pairs of concepts were linked, or linked more strongly."""
    faded: int = 0
    """How many unused episodes were lowered in rank."""
    compacted: bool = False
    """Whether it also compacted the store."""
    elapsed_ms: float = 0.0
    """How long it took, in milliseconds."""
    judged: int = 0
    """How many episodes were waiting to be read against earlier ones."""
    refined: int = 0
    """How many episodes an import had left with quick signatures, or with their facts unread."""
