"""What the maintenance calls return."""

from collections.abc import Mapping
from pathlib import Path

from agidb.types._frozen import frozen


@frozen
class CheckReport:
    """The outcome of verifying a store."""

    problems: tuple[str, ...]
    """What is wrong. Each problem is one sentence that names its remedy."""

    @property
    def ok(self) -> bool:
        """Whether no problem was found."""
        return not self.problems


@frozen
class Stats:
    """A store's settings and size."""

    path: Path
    """The store's folder."""
    format: int
    """The version of the store's format."""
    encoder: str
    """The name of its encoder."""
    kernel: str
    """The instruction set that searches use."""
    timezone: str
    """The zone in which times are read and shown."""
    namespaces: tuple[str, ...]
    """The namespaces that the engine reads."""
    counts: Mapping[str, int]
    """How many records of each kind those namespaces hold."""
    bytes: int
    """The size of the whole store."""
    other_namespaces: tuple[str, ...]
    """Every namespace that holds anything, except the one that the engine writes."""


@frozen
class ReindexReport:
    """What a reindex rebuilt."""

    signed: int
    """How many episodes had their signatures rebuilt."""
    extracted: int
    """How many episodes had their facts extracted again."""
    failed: Mapping[str, str]
    """The error of each episode, by id, whose extraction failed again or whose file is gone."""
    resumed: int = 0
    """How many of the signed episodes an interrupted reindex had already done."""
    media: int = 0
    """How many episodes had their media signed again."""


@frozen
class BackupReport:
    """What a backup copied."""

    path: Path
    """The backup's folder."""
    episodes: int
    """How many episodes it holds in all namespaces, with those that can still be restored."""
    bytes: int
    """The backup's size."""
    audit_id: str | None
    """The id of its audit entry, or None if a read-only engine could not record one."""


@frozen
class CompactReport:
    """The space that compacting gave back."""

    bytes_before: int
    """The store's size before."""
    bytes_after: int
    """The store's size afterwards."""
    slots_freed: int
    """How many slots of the signature file were freed."""
    signed: int
    """How many episodes had damaged slots, which were rebuilt from their text."""
    log_truncated: bool
    """False if a reader kept SQLite's log in use. Its space then comes back later."""


@frozen
class EncryptionStatus:
    """How a store is encrypted."""

    path: Path
    """The store's folder."""
    opened_by: str | None = None
    """Either "key" or "passphrase", or None for a plain store."""
    has_recovery_key: bool = False
    """Whether a recovery key opens it too."""
    data_key_id: str | None = None
    """A name for the data key, which only a rotation changes. It is no secret."""

    @property
    def encrypted(self) -> bool:
        """Whether the store is encrypted."""
        return self.opened_by is not None


@frozen
class Finding:
    """The outcome of one of the doctor's checks."""

    name: str
    """The check's name: "database", "index", "signatures", "erasures", "clock", "strays",
    "extractions", "refining", "media", "model", "manifest", "audit", "permissions", "encryption"
    or "secrets". The trial searches are "search by prefixes", and likewise by terms, lanes, facts
    and time. The command adds "hooks"."""
    summary: str
    """What was looked at."""
    problems: tuple[str, ...] = ()
    """What is wrong. Each problem is one sentence that names its remedy."""
    repaired: tuple[str, ...] = ()
    """The problems that were found and are now gone."""

    @property
    def ok(self) -> bool:
        """Whether no problem remains."""
        return not self.problems


@frozen
class DoctorReport:
    """The outcome of examining a store in depth."""

    findings: tuple[Finding, ...]
    """The outcome of each check."""

    @property
    def ok(self) -> bool:
        """Whether no problem remains."""
        return all(finding.ok for finding in self.findings)
