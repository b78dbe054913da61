"""Finding and repairing the times that a clock wrote while it was set ahead."""

from collections.abc import Iterator
from datetime import UTC, datetime

from agidb._base.instants import instant_of
from agidb._context import Context
from agidb._maintenance.compaction import copy_of_signatures
from agidb._maintenance.doctor.index import rebuild_index
from agidb._store import times
from agidb._store.integrity import REPAIR
from agidb._store.store import MAX_CLOCK_SKEW, Snapshot

# A clock that has lost its battery starts again from some year before this.
_EARLIEST_CREDIBLE = instant_of(datetime(2020, 1, 1, tzinfo=UTC))


def clock_problems(context: Context) -> Iterator[str]:
    calendar, now = context.calendar, context.calendar.now()
    with context.read() as snapshot:
        if times.is_ahead(snapshot, now):
            remedy = "set the clock"
            if not _is_clock_behind(snapshot, now):
                remedy = f"if the clock is wrong, set it; if it is right, {REPAIR} to redate them"
            yield (
                f"writes are dated up to {calendar.moment(snapshot.recorded_at).date()}, but the "
                f"clock says {calendar.moment(now).date()}; {remedy}"
            )


def repair_times(context: Context) -> None:
    """Redate what lies in the future, unless it is plainly the clock that is wrong."""
    with context.write() as transaction:
        now = context.calendar.now()
        if not times.is_ahead(transaction, now) or _is_clock_behind(transaction, now):
            return
        times.redate(transaction, now)
    rewrite = copy_of_signatures(context)
    with rewrite.finished() as transaction:
        rewrite.draft.commit(transaction)
    rebuild_index(context)


def _is_clock_behind(snapshot: Snapshot, now: int) -> bool:
    """A jump ahead leaves a gap in the writes to come, and a clock that was set back does not."""
    horizon = now + MAX_CLOCK_SKEW
    gap = times.next_write(snapshot, horizon) - max(times.last_write(snapshot, horizon), now)
    return now < _EARLIEST_CREDIBLE or gap <= MAX_CLOCK_SKEW
