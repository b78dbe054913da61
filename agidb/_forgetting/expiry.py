"""Finding what is past the retention period, and the unlearnings that have run out."""

from typing import NamedTuple

from agidb._base.instants import DAY, LATEST
from agidb._store import times
from agidb._store.forgetting import reach, unlearnings
from agidb._store.store import MAX_CLOCK_SKEW, Snapshot

RESTORABLE_DAYS = 30


class Due(NamedTuple):
    unlearnings: dict[int, str]
    """The audit ids, by seq."""
    rows: dict[str, set[int]]
    postponed: int
    """How many more the clock says are due, where the store's history cannot confirm it."""


def due(snapshot: Snapshot, now: int, *, retention: bool, trust_clock: bool) -> Due:
    def cutoffs(days: int) -> tuple[int, int]:
        by_clock = now - days * DAY
        return by_clock if trust_clock else times.expiry_cutoff(snapshot, now, days * DAY), by_clock

    overdue, by_clock = (unlearnings.made_before(snapshot, at) for at in cutoffs(RESTORABLE_DAYS))
    postponed, rows = len(by_clock) - len(overdue), {}
    if retention and (days := unlearnings.retention_days(snapshot)):
        certain, latest = cutoffs(days)
        for table in ("episodes", "frames", "traces"):
            rows[table] = set(reach.stored_before(snapshot, table, certain))
            if latest > certain and table == "episodes":
                postponed += len(reach.stored_before(snapshot, table, latest)) - len(rows[table])
        if not times.is_ahead(snapshot, now):  # a recall under a wrong clock would never expire
            sane = reach.stored_before(snapshot, "traces", now + MAX_CLOCK_SKEW)
            rows["traces"] |= {*reach.stored_before(snapshot, "traces", LATEST)} - {*sane}
    return Due(overdue, {table: seqs for table, seqs in rows.items() if seqs}, postponed)
