"""One text that bootstrap wants remembered."""

from dataclasses import dataclass
from datetime import datetime

SECTION, DECISION, TASK, COMMIT, OVERVIEW = "section", "decision", "task", "commit", "overview"


@dataclass(frozen=True, slots=True)
class Seed:
    kind: str
    path: str
    """Of its file, or "" for a commit or an overview."""
    place: str
    """What tells it from the others of that file, and stays the same when it is edited."""
    text: str
    at: datetime | None = None
    speaker: str | None = None
    facts: tuple[tuple[str, str, str], ...] | None = None
    hook_key: str | None = None
    """The key under which the commit hook would have stored it."""
    stands_for: "Seed | None" = None
    """What recall gives ahead of it. So it need not repeat a text that may be unlearned."""
