"""`db.retention`: how long a namespace keeps what it is told, and erasing all of it."""

from agidb._arguments import values
from agidb._arguments.keywords import strict_keywords
from agidb._context import Context
from agidb._floors.forgetting.naming import Naming
from agidb._floors.forgetting.plan import Cause, Plan
from agidb._floors.forgetting.unlearning import Forgetting
from agidb._store import audit, reach, shadows, unlearnings
from agidb._store.store import Snapshot
from agidb.types.forgetting import RetentionReport, UnlearnReport

_MOST_DAYS = 365_000


class Retention:
    def __init__(self, context: Context, forgetting: Forgetting) -> None:
        self._context, self._forgetting = context, forgetting

    def get(self) -> int | None:
        """The namespace's retention period in days, or None if it keeps everything."""
        with self._context.read_own() as snapshot:
            return unlearnings.retention_days(snapshot)

    def set(self, days: int | None) -> None:
        """Have `enforce` erase episodes, frames and traces this long after they were stored."""
        days = None if days is None else values.checked_count("days", days, 1, _MOST_DAYS)
        with self._context.write() as transaction:
            unlearnings.set_retention_days(transaction, days)
            audit.append(transaction, "retention", counts={"days": days} if days else None)

    def enforce(self) -> RetentionReport:
        """Erase what is past the period or was unlearned over 30 days ago, and finish erasures."""
        return self._forgetting.enforce()

    @strict_keywords
    def erase_namespace(self, *, reason: str, dry_run: bool = False) -> UnlearnReport:
        """Erase all that the engine's own namespace holds. Its name and its audit log remain."""
        return self._forgetting.forget(_everything, reason, True, dry_run)


def _everything(snapshot: Snapshot, plan: Plan) -> Naming:
    for table in shadows.ROOTS:
        plan.take(table, reach.everything(snapshot, table), Cause("is in the namespace"))
    return Naming([])
