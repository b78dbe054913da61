"""What the maintenance calls return."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class CheckReport:
    """Each problem is one sentence that names its remedy."""

    problems: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.problems


@dataclass(frozen=True, slots=True)
class Stats:
    """The counts cover the namespaces that the engine reads; `bytes` covers the whole store."""

    path: Path
    format: int
    encoder: str
    kernel: str
    timezone: str
    namespaces: tuple[str, ...]
    counts: Mapping[str, int]
    bytes: int


@dataclass(frozen=True, slots=True)
class ImportReport:
    format: str
    added: int
    already_stored: int
    skipped: tuple[str, ...]
    """The place of each record that held nothing to remember, and why."""


@dataclass(frozen=True, slots=True)
class ReindexReport:
    signed: int
    """Episodes whose signatures were rebuilt."""
    extracted: int
    """Episodes that were extracted again."""
    failed: Mapping[str, str]
    """The error of each episode, by id, whose extraction failed again."""
