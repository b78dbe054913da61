"""What every recall needs of the other floors, kept between recalls until a namespace changes."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from agidb._base.instants import Calendar
from agidb._floors import goals
from agidb._floors.goals import FoldedGoal
from agidb._floors.record_search import RecordIndexes
from agidb._floors.semantic import atoms
from agidb._floors.working import pins
from agidb._kernel.slots import Scope
from agidb._store.kinds import GOAL
from agidb._store.store import Snapshot
from agidb._store.tables import records, sessions, statements, usage
from agidb._store.tables.deferred import forgettings
from agidb.types.goals import GoalState
from agidb.types.semantic import Atom
from agidb.types.working import Pin

T = TypeVar("T")

_MAX_LISTED = 100  # episodes of an atom
_MAX_KEPT = 1024


class CachedRecords:
    """The floors at one revision. Each part is read when it is first asked for."""

    def __init__(self, snapshot: Snapshot, indexes: RecordIndexes, calendar: Calendar) -> None:
        self.revisions = {space.number: space.revision for space in snapshot.spaces}
        self.forgettings = forgettings(snapshot)
        self.is_blank = not any(self.revisions.values())
        self.indexes = indexes if self.is_blank else indexes.caught_up(snapshot)
        self._calendar, self._recorded_at = calendar, snapshot.recorded_at
        self._kept: dict[Hashable, Any] = {}

    def active_goals(self, snapshot: Snapshot, known_at: int) -> list[FoldedGoal]:
        def read() -> list[FoldedGoal]:
            seqs = records.goals_in_state(snapshot, GoalState.ACTIVE.value, known_at)
            return goals.folded(snapshot, seqs, known_at, self._calendar)

        return self._present("goals", known_at, read) if len(self.indexes.of(GOAL.name)) else []

    def pins(self, snapshot: Snapshot, known_at: int) -> list[Pin]:
        if self.is_blank:
            return []
        return self._present(
            "pins", known_at, lambda: pins.standing(snapshot, known_at, self._calendar)
        )

    def open_session(self, snapshot: Snapshot, known_at: int) -> str | None:
        return self._present("session", known_at, lambda: sessions.latest_open(snapshot, known_at))

    def has_faded(self, snapshot: Snapshot) -> bool:
        return self._present("faded", self._recorded_at, lambda: usage.any_faded(snapshot))

    def has_consolidated(self, snapshot: Snapshot) -> bool:
        return self._present("seen", self._recorded_at, lambda: statements.through(snapshot) > 0)

    def atoms(
        self, snapshot: Snapshot, cluster: int, known_at: int, scope: Scope | None
    ) -> list[Atom]:
        """Return a cluster's atom, if it has one. Counting its episodes reads them all."""

        def read() -> list[Atom]:
            return atoms.atoms_of(snapshot, [cluster], known_at, self._calendar, _MAX_LISTED, scope)

        if scope is not None:
            return read()
        return self._present(cluster, known_at, read)

    def _present(self, part: Hashable, known_at: int, read: Callable[[], T]) -> T:
        if known_at < self._recorded_at:
            return read()
        if len(kept := self._kept) > _MAX_KEPT:
            kept = self._kept = {}  # not cleared, since another thread may be reading it
        if part not in kept:
            kept[part] = read()
        found: T = kept[part]
        return found


class RecordCache:
    """Hands each snapshot its cached records. Threads that race here only repeat some work."""

    def __init__(self, calendar: Calendar) -> None:
        self._calendar = calendar
        self._latest: CachedRecords | None = None

    def of(self, snapshot: Snapshot) -> CachedRecords:
        """Return the records for a snapshot of all the engine's namespaces. Pass no transaction."""
        return snapshot.kept(self, lambda: self._caught_up(snapshot))

    def _caught_up(self, snapshot: Snapshot) -> CachedRecords:
        latest, indexes = self._latest, RecordIndexes()
        if latest and latest.forgettings == forgettings(snapshot):
            now = {space.number: space.revision for space in snapshot.spaces}
            if now == latest.revisions:
                return latest
            if all(now.get(space, -1) >= revision for space, revision in latest.revisions.items()):
                indexes = latest.indexes  # only unlearning ever takes a signed text away
        self._latest = cached = CachedRecords(snapshot, indexes, self._calendar)
        return cached
