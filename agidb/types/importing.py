"""What an import did."""

from dataclasses import dataclass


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
