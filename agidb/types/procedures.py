"""How to do things, and how well that has worked."""

from dataclasses import dataclass
from datetime import datetime

from agidb.types.episodes import Provenance


@dataclass(frozen=True, slots=True)
class ProcedureVersion:
    number: int
    at: datetime
    trigger: str
    preconditions: tuple[str, ...]
    steps: tuple[str, ...]
    reason: str | None


@dataclass(frozen=True, slots=True)
class ProcedureRun:
    version: int
    succeeded: bool
    trace: tuple[str, ...]
    """What was really done, step by step."""
    note: str | None
    provenance: Provenance


@dataclass(frozen=True, slots=True)
class Procedure:
    """The fields down to `version` are those of its latest version."""

    id: str
    name: str
    trigger: str
    """The situation that calls for it."""
    preconditions: tuple[str, ...]
    steps: tuple[str, ...]
    version: int
    retired: bool
    versions: tuple[ProcedureVersion, ...]
    runs: tuple[ProcedureRun, ...]
    """Of every version, oldest first."""
    provenance: Provenance

    @property
    def successes(self) -> int:
        """Of the latest version, as with `failures`."""
        return sum(run.succeeded for run in self.runs if run.version == self.version)

    @property
    def failures(self) -> int:
        return sum(not run.succeeded for run in self.runs if run.version == self.version)

    @property
    def success_rate(self) -> float | None:
        """None until the latest version has been run."""
        tried = self.successes + self.failures
        return self.successes / tried if tried else None
