"""What an import, an export and a sync have done."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class ImportReport:
    format: str
    """Several are joined by commas."""
    added: int
    already_stored: int
    skipped: tuple[str, ...]
    """The place of each record or file that was left out, and why."""
    superseded: int = 0
    """Records that took the place of an earlier version. They are not counted in `added`."""
    dry_run: bool = False
    """Nothing was written, and the counts say what would have been."""
    masked: int = 0
    """Machine credentials that were masked in what was added or superseded."""
    speakers: tuple[str, ...] = ()
    """Who speaks in the chats between people, from the one who says most. `me` is `user` here."""
    unrefined: int = 0
    """Episodes of the namespace that can be found, and still await `refine`."""


@dataclass(frozen=True, slots=True)
class ExportReport:
    path: Path
    format: str
    counts: Mapping[str, int]
    """The records written, by table."""
    bytes: int
    audit_id: str | None
    """None if the engine is read-only, or the namespace has never been written."""
    encrypted: bool
    """Whether the file is in the age format, under the key that opened the store."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportImportReport(ImportReport):
    """It counts episodes and the tellings of goals, beliefs, procedures, pins and sessions."""

    unlearned: int
    """What this store held, and the export's tombstones took away."""
    erased: int
    restored: int
    """What this store had unlearned, and the export's restores brought back."""


@dataclass(frozen=True, slots=True)
class SyncReport:
    file: Path
    """The one in the vault that this device appends to."""
    received: int
    """Lines of the vault that changed this store."""
    sent: int
    """Lines appended to the vault."""
    unlearned: int
    """What this store held, and other devices' tombstones took away."""
    erased: int
    purged: int
    """Lines taken out of the vault's files, since what they held has been erased."""
    skipped: tuple[str, ...]
    """The place of each line that could not be used yet, and why."""
    git: bool
    """Whether the vault is a Git repository, whose history keeps purged lines."""
    pushed: bool
    created: bool
    """Whether no device had synced this namespace through the vault before."""
    restored: int
    """What this store had unlearned, and another device's restore brought back."""
