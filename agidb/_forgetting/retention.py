"""`db.retention`: how long a namespace keeps what it is told, and erasing all of it."""

from dataclasses import replace

from agidb._base import arguments
from agidb._base.keywords import strict_keywords
from agidb._context import Context
from agidb._forgetting.name_matching import NameSet
from agidb._forgetting.plan import Cause, Plan
from agidb._forgetting.unlearning import Forgetting
from agidb._store.forgetting import reach, scrub, shadows, tombstones, unlearnings
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import audit
from agidb.types.forgetting import RetentionReport, UnlearnReport

_MAX_DAYS = 365_000


class Retention:
    """How long the engine's own namespace keeps its memories."""

    def __init__(self, context: Context, forgetting: Forgetting) -> None:
        self._context, self._forgetting = context, forgetting

    def get(self) -> int | None:
        """Return the namespace's retention period in days, or None if it keeps everything."""
        with self._context.read_own() as snapshot:
            return unlearnings.retention_days(snapshot)

    @strict_keywords
    def set(self, days: int | None, *, everywhere: bool = False) -> None:
        """Set how long episodes, frames and traces are kept before `enforce` erases them.

        Args:
            days: The period, counted from when each was stored. None keeps everything.
            everywhere: Have the next sync erase the same records on other devices, which otherwise
                keep theirs.
        """
        days = None if days is None else arguments.checked_count("days", days, 1, _MAX_DAYS)
        arguments.checked_flag("everywhere", everywhere)
        with self._context.write() as transaction:
            unlearnings.set_retention(transaction, days, everywhere)
            counts = {"days": days or 0} | ({"everywhere": 1} if everywhere else {})
            audit.append(transaction, "retention", counts=counts if days else None)

    @strict_keywords
    def enforce(self, *, trust_clock: bool = False) -> RetentionReport:
        """Erase what is past the period or was unlearned over 30 days ago, and finish erasures.

        Args:
            trust_clock: Also erase what is that old only after a jump of the clock or a long
                silence.
        """
        trusted = arguments.checked_flag("trust_clock", trust_clock)
        report = self._forgetting.enforce(trust_clock=trusted)
        has_strays = bool(scrub.stray_problems(self._context.store))
        return replace(report, complete=report.complete and not has_strays)

    @strict_keywords
    def erase_namespace(
        self, *, reason: str, dry_run: bool = False, everywhere: bool = False
    ) -> UnlearnReport:
        """Erase all that the engine's own namespace holds. Its name and its audit log remain.

        Args:
            reason: Why, for the audit log.
            dry_run: Report what would happen, and change nothing.
            everywhere: Have the next sync erase the same records on other devices, which otherwise
                keep theirs.
        """
        cause = None if arguments.checked_flag("everywhere", everywhere) else tombstones.LOCAL

        def choose(snapshot: Snapshot, plan: Plan) -> NameSet:
            if everywhere and isinstance(snapshot, Transaction):
                tombstones.make_final(snapshot, None)
            for table in shadows.ROOTS:
                plan.take(table, reach.everything(snapshot, table), Cause("is in the namespace"))
            return NameSet([])

        return self._forgetting.forget(choose, reason, True, dry_run, cause)
