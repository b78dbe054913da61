"""The audit log: what was forgotten, restored or rebuilt, and when."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime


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
