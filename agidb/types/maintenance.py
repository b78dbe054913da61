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
    other_namespaces: tuple[str, ...]
    """All in the store that hold anything, but for the one that is written."""


@dataclass(frozen=True, slots=True)
class ReindexReport:
    signed: int
    """Episodes whose signatures were rebuilt."""
    extracted: int
    """Episodes that were extracted again."""
    failed: Mapping[str, str]
    """The error of each episode, by id, whose extraction failed again or whose file is gone."""
    resumed: int = 0
    """Those of the signed episodes that an interrupted reindex had already done."""
    media: int = 0
    """Episodes whose media were signed again."""


@dataclass(frozen=True, slots=True)
class BackupReport:
    path: Path
    episodes: int
    """In every namespace, with those that are unlearned and can still be restored."""
    bytes: int
    audit_id: str | None
    """None if the engine is read-only, and so could not record the backup."""


@dataclass(frozen=True, slots=True)
class CompactReport:
    bytes_before: int
    bytes_after: int
    slots_freed: int
    signed: int
    """Episodes whose slots were found damaged, and were rebuilt from their text."""
    log_truncated: bool
    """False if a reader kept SQLite's log in use. Its space then comes back later."""


@dataclass(frozen=True, slots=True)
class EncryptionStatus:
    path: Path
    opened_by: str | None = None
    """Either "key" or "passphrase", or None for a plain store."""
    has_recovery_key: bool = False
    data_key_id: str | None = None
    """A name for the data key, which only a rotation changes. It is no secret."""

    @property
    def encrypted(self) -> bool:
        return self.opened_by is not None


@dataclass(frozen=True, slots=True)
class Finding:
    """The outcome of one of the doctor's checks."""

    name: str
    summary: str
    """What was looked at."""
    problems: tuple[str, ...] = ()
    """Each is one sentence that names its remedy."""
    repaired: tuple[str, ...] = ()
    """The problems that were found and are now gone."""

    @property
    def ok(self) -> bool:
        return not self.problems


@dataclass(frozen=True, slots=True)
class DoctorReport:
    findings: tuple[Finding, ...]

    @property
    def ok(self) -> bool:
        return all(finding.ok for finding in self.findings)
