"""What consolidation finds."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Atom:
    """Something that was said three times or more, in the words that it was first stored in."""

    id: str
    text: str
    speaker: str | None
    evidence_count: int
    independent_sources: int
    episode_ids: tuple[str, ...]
    """In the order stored. A recall lists at most the first 100."""
    first_said: datetime
    last_said: datetime
    namespace: str


class Link(NamedTuple):
    """A concept that is named together with another."""

    name: str
    episodes: int


class Contradiction(NamedTuple):
    """The ids of two facts that cannot both hold."""

    overruled: str
    by: str


@dataclass(frozen=True, slots=True)
class ConsolidationReport:
    """What a consolidation did, or with `dry_run` would do."""

    dry_run: bool
    episodes_seen: int = 0
    """Those that no earlier one had seen."""
    surprising: Mapping[str, float] = field(default_factory=dict)
    """The least expected of them, by id, with their surprise."""
    atoms_formed: tuple[str, ...] = ()
    """Their ids, as with `atoms_strengthened`."""
    atoms_strengthened: tuple[str, ...] = ()
    beliefs_formed: tuple[str, ...] = ()
    """Their claims, as with `beliefs_revised`."""
    beliefs_revised: tuple[str, ...] = ()
    contradictions: tuple[Contradiction, ...] = ()
    links: int = 0
    """Pairs of concepts that were linked, or linked more strongly."""
    faded: int = 0
    compacted: bool = False
    elapsed_ms: float = 0.0
    judged: int = 0
    """Episodes that were waiting to be read against earlier ones."""
    refined: int = 0
    """Episodes that an import had left with quick signatures, or with their facts unread."""
