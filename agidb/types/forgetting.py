"""What unlearning, restoring and erasing report, and the audit log that records them."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal

from agidb.types._frozen import frozen


@frozen
class Consequence:
    """One edge of the dependency graph: a record that goes or changes, and why."""

    id: str
    """The record's id."""
    effect: Literal["removed", "changed"]
    """Whether the record is "removed" or "changed"."""
    why: str
    """Why it is affected, in words."""
    because_of: str | None
    """The id of the record that it depends on, or None where the request covers it directly."""

    @property
    def kind(self) -> str:
        """The kind of record, such as "episode" or "fact"."""
        prefix = self.id.partition("_")[0]
        return {"ep": "episode", "rev": "revision"}.get(prefix, prefix)


@frozen
class Reversal:
    """A record that remains, and goes back to an earlier state."""

    id: str
    """The record's id."""
    what: str
    """What happens to it, such as "was completed, and is active again"."""


@frozen
class UnlearnReport:
    """What was removed or, in a dry run, would be. Only `names` holds any content."""

    audit_id: str | None
    """The id of its audit entry, which `restore` takes. A dry run has none."""
    dry_run: bool
    """Whether this is only a preview."""
    erased: bool
    """Whether the bytes are removed too, so that it cannot be restored."""
    episodes: tuple[str, ...]
    """The ids of the episodes that go."""
    facts: tuple[str, ...]
    """The ids of the facts that go."""
    beliefs: tuple[str, ...]
    """The ids of the beliefs that go."""
    changed_beliefs: tuple[str, ...]
    """The ids of the beliefs that remain, and lose evidence or a revision."""
    atoms: tuple[str, ...]
    """The ids of the atoms that lose episodes, and so shrink, change their id or go."""
    counts: Mapping[str, int]
    """How many records of each kind go, and how many `reasons` are masked."""
    names: tuple[str, ...]
    """Every name that a concept was looked for under."""
    graph: tuple[Consequence, ...]
    """Each record that goes or changes, with the record that it depends on."""
    restorable_until: datetime | None
    """The time until which `restore` can undo it, if it can."""
    complete: bool
    """False while a long read or a stray copy may keep erased bytes in the store's folder."""
    beyond_reach: tuple[str, ...]
    """After an erasure, where copies may remain."""
    reversals: tuple[Reversal, ...]
    """The records that go back to an earlier state."""
    partial_matches: tuple[str, ...]
    """The ids of records that remain and may be meant too, for a person to decide on."""
    other_namespaces: tuple[str, ...]
    """The namespaces that were not searched for the concept, source or session."""
    reason: str | None = None
    """The reason, as the audit log keeps it."""


@frozen
class RestoreReport:
    """What a restore brought back."""

    audit_id: str
    """The id of the restore's own audit entry."""
    episodes: tuple[str, ...]
    """The ids of the episodes that are back."""
    counts: Mapping[str, int]
    """How many records of each kind are back."""
    still_forgotten: int
    """How many episodes stay forgotten, since another unlearning covers them too."""
    synced: bool
    """Whether a vault has the unlearning, so that the next sync sends the restore too."""


@frozen
class RetentionReport:
    """What enforcing the retention period erased."""

    unlearnings_erased: tuple[str, ...]
    """The audit ids of the unlearnings that were over 30 days old."""
    expired: Mapping[str, int]
    """How many records of each kind were past the period, or depended on one that was."""
    complete: bool
    """False while a long read or a stray copy may keep erased bytes in the store's folder."""
    postponed: int
    """How many episodes and unlearnings were kept, since the clock may have jumped."""


@frozen
class AuditEntry:
    """One entry of the audit log. It holds none of the content that was forgotten."""

    id: str
    """The entry's id."""
    position: int
    """Its place in its namespace's log, counting from 1."""
    at: datetime
    """When it was written."""
    action: str
    """What was done."""
    reason: str | None
    """The reason that was given."""
    counts: Mapping[str, int]
    """How many records of each kind were affected."""
    ids: tuple[str, ...]
    """The ids of the records that it concerns."""
    key_id: str | None
    """Names the key that signed it, and reveals nothing of that key."""
    hash: str
    """The hash that chains it to the entry before it."""


@frozen
class AuditReport:
    """The outcome of verifying the audit log."""

    entries: int
    """How many entries the log has."""
    head: str
    """A text that stands for the whole log. Keep it outside the store, and a later
    `verify(head=...)` also detects a shortened log."""
    signatures_checked: bool
    """False without a key, when anyone who can write the store could have rewritten the log."""
    problems: tuple[str, ...]
    """What is wrong. Each problem is one sentence that names an entry."""

    @property
    def ok(self) -> bool:
        """Whether no problem was found."""
        return not self.problems
