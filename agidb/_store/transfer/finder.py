"""What a namespace already holds, or has forgotten, of the records that are on their way in."""

from collections.abc import Collection

from agidb._store.forgetting import derived_ids, reach, tombstones
from agidb._store.forgetting.shadows import listed
from agidb._store.forgetting.unlearnings import WITH_IDS
from agidb._store.store import AMONG, Snapshot


class UnlearnedIds:
    """The ids of restorable rows. Their tables have no index on ids, so they are read once."""

    def __init__(self) -> None:
        self._read_at: int | None = None
        self._ids: dict[str, bool] = {}

    def of(self, snapshot: Snapshot) -> dict[str, bool]:
        """Map each restorable id in the store to whether it is in the snapshot's namespace."""
        changes = snapshot.value("SELECT total(forgettings) FROM spaces")
        if changes != self._read_at:
            self._read_at = changes
            self._ids = {
                id: space in snapshot.space_numbers
                for table in ("episodes", "claims", "records", "frames", "traces")
                for id, space in snapshot.stream(f"SELECT id, space FROM forgotten_{table}")
            }
            self._ids |= {one.id: True for one in derived_ids.of_rows(snapshot, hidden=True)}
        return self._ids


class Finder:
    """Looks up incoming ids. With `readmit`, what was erased here alone is not "forgotten"."""

    def __init__(self, snapshot: Snapshot, unlearned: UnlearnedIds, readmit: bool = False) -> None:
        self._snapshot, self._unlearned, self._readmit = snapshot, unlearned.of(snapshot), readmit
        self._space = snapshot.space_numbers[0] if snapshot.spaces else None

    def seq(self, table: str, id: str | None) -> int | None:
        if id is None:
            return None
        seq: int | None = self._snapshot.value(
            f"SELECT seq FROM {table} WHERE id = ? AND +space = ?", id, self._space
        )
        return seq

    def is_unlearned(self, id: str) -> bool:
        return self._unlearned.get(id, False)

    def is_forgotten(self, id: str | None) -> bool:
        if id is None:
            return False
        query = "SELECT 1 FROM tombstones WHERE space = ? AND id = ?"
        if not self._snapshot.value(query, self._space, id):
            return self.is_unlearned(id)
        return not self._readmit or tombstones.causes_of(self._snapshot, id) != [tombstones.LOCAL]

    def why_skipped(self, id: str | None) -> str:
        return tombstones.UNLEARNED if id and self.is_unlearned(id) else tombstones.ERASED

    def is_elsewhere(self, table: str, id: str) -> bool:
        """Return whether another namespace has this id. Ids are unique in the whole store."""
        query = f"SELECT 1 FROM {table} WHERE id = ? AND space IS NOT ?"
        return self._unlearned.get(id) is False or bool(
            self._snapshot.value(query, id, self._space)
        )


def rows_with_ids(snapshot: Snapshot, ids: Collection[str]) -> dict[str, list[int]]:
    """Return, by table, the live or restorable rows with these ids, and the events quoting them."""
    found = {table: list(reach.with_ids(snapshot, table, ids).values()) for table in WITH_IDS}
    times: dict[str, set[int]] = {"concept_changed": set(), "predicate_registered": set()}
    for hidden in (False, True):
        for id, table, seq, at in derived_ids.of_rows(snapshot, hidden=hidden):
            if id in ids:
                found.setdefault(table, []).append(seq)
                if not id.startswith("reason_"):
                    kind = "predicate_registered" if table == "predicates" else "concept_changed"
                    times[kind].add(at)
    where = f"{snapshot.in_spaces} AND kind = ? AND at {AMONG}"
    found["events"] = [
        seq
        for kind, some in times.items()
        for (seq,) in reach.rows(
            snapshot, "events", "seq", where, *snapshot.space_numbers, kind, listed(some)
        )
    ]
    return found
