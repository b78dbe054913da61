"""How to do things, and how well that has worked."""

from datetime import datetime

from agidb.types._frozen import frozen
from agidb.types.episodes import Provenance


@frozen
class ProcedureVersion:
    """A procedure as it stood from one time on."""

    number: int
    """The version's number."""
    at: datetime
    """When it was stored."""
    trigger: str
    """The situation that calls for it."""
    preconditions: tuple[str, ...]
    """What must be true beforehand."""
    steps: tuple[str, ...]
    """What to do, in order."""
    reason: str | None
    """Why this version was made."""


@frozen
class ProcedureRun:
    """One attempt to follow a procedure."""

    version: int
    """The number of the version that was followed."""
    succeeded: bool
    """Whether it worked."""
    trace: tuple[str, ...]
    """What was really done, step by step."""
    note: str | None
    """A remark on the run."""
    provenance: Provenance
    """Where it came from, and when the store learned it."""


@frozen
class Procedure:
    """A way of doing something, as its latest version has it, with its history."""

    id: str
    """The procedure's id."""
    name: str
    """The procedure's name."""
    trigger: str
    """The situation that calls for it."""
    preconditions: tuple[str, ...]
    """What must be true beforehand."""
    steps: tuple[str, ...]
    """What to do, in order."""
    version: int
    """The number of the latest version."""
    retired: bool
    """Whether it has been taken out of use."""
    versions: tuple[ProcedureVersion, ...]
    """Every version, oldest first."""
    runs: tuple[ProcedureRun, ...]
    """The runs of every version, oldest first."""
    provenance: Provenance
    """Where it came from, and when the store learned it."""

    @property
    def successes(self) -> int:
        """How many runs of the latest version worked."""
        return sum(run.succeeded for run in self.runs if run.version == self.version)

    @property
    def failures(self) -> int:
        """How many runs of the latest version failed."""
        return sum(not run.succeeded for run in self.runs if run.version == self.version)

    @property
    def success_rate(self) -> float | None:
        """The share of the latest version's runs that worked, or None if it has had none."""
        tried = self.successes + self.failures
        return self.successes / tried if tried else None
