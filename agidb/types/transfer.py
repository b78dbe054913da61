"""What an import, an export and a sync have done."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agidb.types._frozen import frozen


@frozen
class ImportReport:
    """What an import stored, and what it left out."""

    format: str
    """The format that was recognised. Several are joined by commas."""
    added: int
    """How many records were new."""
    already_stored: int
    """How many records the store held already."""
    skipped: tuple[str, ...]
    """The place of each record or file that was left out, and why."""
    superseded: int = 0
    """How many records replaced an earlier version. They are not counted in `added`."""
    dry_run: bool = False
    """Whether nothing was written, so that the counts say what would have been."""
    masked: int = 0
    """How many machine credentials were masked in what was added or superseded."""
    speakers: tuple[str, ...] = ()
    """Who speaks in the chats between people, from the one who says most. `me` is `user` here."""
    unrefined: int = 0
    """How many episodes of the namespace can be found, and still await `refine`."""


@frozen
class ExportReport:
    """What an export wrote."""

    path: Path
    """The file that was written."""
    format: str
    """The file's format."""
    counts: Mapping[str, int]
    """How many records were written, by table."""
    bytes: int
    """The file's size."""
    audit_id: str | None
    """The id of its audit entry, or None for a read-only engine or an unwritten namespace."""
    encrypted: bool
    """Whether the file is in the age format, under the key that opened the store."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ExportImportReport(ImportReport):
    """What importing one of agidb's own exports did.

    It counts episodes, and each version of a goal, belief, procedure, pin or session.
    """

    unlearned: int
    """How many of this store's records the export's tombstones unlearned."""
    erased: int
    """How many of this store's records its tombstones erased."""
    restored: int
    """How many records that this store had unlearned the export's restores brought back."""


@frozen
class SyncReport:
    """What a sync sent and received."""

    file: Path
    """The file in the vault that this device appends to."""
    received: int
    """How many lines of the vault changed this store."""
    sent: int
    """How many lines were appended to the vault."""
    unlearned: int
    """How many of this store's records other devices' tombstones unlearned."""
    erased: int
    """How many of this store's records their tombstones erased."""
    purged: int
    """How many lines were taken out of the vault, since what they held has been erased."""
    skipped: tuple[str, ...]
    """The place of each line that could not be used yet, and why."""
    git: bool
    """Whether the vault is a Git repository, whose history keeps purged lines."""
    pushed: bool
    """Whether the vault's commits were pushed."""
    created: bool
    """Whether no device had synced this namespace through the vault before."""
    restored: int
    """How many records that this store had unlearned another device's restore brought back."""
