"""What unlearning, restoring and erasing report, and the audit log that records them."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, slots=True)
class Consequence:
    """One edge of the dependency graph: a record that goes or changes, and why."""

    id: str
    effect: Literal["removed", "changed"]
    why: str
    because_of: str | None
    """The id of the record that it depends on, or None where the request covers it directly."""

    @property
    def kind(self) -> str:
        prefix = self.id.partition("_")[0]
        return {"ep": "episode", "rev": "revision"}.get(prefix, prefix)


@dataclass(frozen=True, slots=True)
class Reversal:
    """A record that remains, and goes back to an earlier state."""

    id: str
    what: str
    """Such as "was completed, and is active again"."""


@dataclass(frozen=True, slots=True)
class UnlearnReport:
    """What was removed or, in a dry run, would be. Only `names` holds any content."""

    audit_id: str | None
    """What `restore` takes. A dry run has none."""
    dry_run: bool
    erased: bool
    episodes: tuple[str, ...]
    """Their ids, as with `facts`, `beliefs` and the two lists below."""
    facts: tuple[str, ...]
    beliefs: tuple[str, ...]
    changed_beliefs: tuple[str, ...]
    """Those that remain, and lose evidence or a revision."""
    atoms: tuple[str, ...]
    """Those that lose episodes, and so shrink, change their id or go."""
    counts: Mapping[str, int]
    """Of each kind of record that goes, and of the `reasons` that are masked."""
    names: tuple[str, ...]
    """Every name that a concept was looked for under."""
    graph: tuple[Consequence, ...]
    restorable_until: datetime | None
    complete: bool
    """False while a long read or a stray copy may keep erased bytes in the store's folder."""
    beyond_reach: tuple[str, ...]
    """After an erasure, where copies may remain."""
    reversals: tuple[Reversal, ...]
    partial_matches: tuple[str, ...]
    """The ids of records that remain and may be meant too, for a person to decide on."""
    other_namespaces: tuple[str, ...]
    """Those that were not searched for the concept, source or session."""
    reason: str | None = None
    """As the audit log keeps it."""


@dataclass(frozen=True, slots=True)
class RestoreReport:
    audit_id: str
    """Of the restoring itself."""
    episodes: tuple[str, ...]
    counts: Mapping[str, int]
    still_forgotten: int
    """Episodes that another unlearning covers too."""
    synced: bool
    """Whether a vault has the unlearning, so that the next sync sends the restore too."""


@dataclass(frozen=True, slots=True)
class RetentionReport:
    unlearnings_erased: tuple[str, ...]
    """The audit ids of those that were over 30 days old."""
    expired: Mapping[str, int]
    """Of each kind of record that was past the retention period, or depended on one that was."""
    complete: bool
    """As in `UnlearnReport`."""
    postponed: int
    """Episodes and unlearnings that were kept, since the clock may have jumped."""


@dataclass(frozen=True, slots=True)
class AuditEntry:
    id: str
    position: int
    """In its namespace's log, from 1."""
    at: datetime
    action: str
    reason: str | None
    counts: Mapping[str, int]
    ids: tuple[str, ...]
    key_id: str | None
    """Names the key that signed it, and reveals nothing of that key."""
    hash: str


@dataclass(frozen=True, slots=True)
class AuditReport:
    """Each problem is one sentence that names an entry."""

    entries: int
    head: str
    """Keep it outside the store, and a later `verify(head=...)` also detects a shortened log."""
    signatures_checked: bool
    """False without a key, when anyone who can write the store could have rewritten the log."""
    problems: tuple[str, ...]

    @property
    def ok(self) -> bool:
        return not self.problems
