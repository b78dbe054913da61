"""How far a vault has the store's rows, kept in `settings` for as long as those rows stay as sent.

Triggers delete a vault's marks when a row below them changes, so no writer has to remember to.
The first sync makes the triggers, and a store that never syncs pays nothing for them.
"""

import json
from collections.abc import Iterator
from typing import Any

from agidb._store.kinds import KINDS
from agidb._store.store import AMONG, Snapshot, Store

Marks = dict[str, int]
"""The last seq of each table in `_MARKED`."""

_MARKED = ("episodes", "claims", "mentions", "records")
_PARTS = {
    **dict.fromkeys(
        ("media", "percepts", "failed_extractions", "unextracted"), ("episodes", "episode")
    ),
    "supersessions": ("episodes", "new"),
    **dict.fromkeys(
        ("record_lines", "evidence", *(kind.table for kind in KINDS)), ("records", "record")
    ),
}
# Any change to these rows ends the marks.
_UNMARKED = {
    **dict.fromkeys(
        ("predicates", "dismissals", "holds", "restores", "tombstones", "tombstone_causes"), "1"
    ),
    "aliases": "{row}.kind IN ('given', 'apart')",
    "settings": "({row}.name GLOB 'salt*' OR {row}.name GLOB '*encoder')",
}
_ROWS = {"INSERT": "NEW", "UPDATE": "OLD", "DELETE": "OLD"}


class SyncMarks:
    """One vault's marks. They count only once `confirm` has added what the vault then held."""

    def __init__(self, store: Store, vault: str) -> None:
        self._store, self._name = store, f"sync {vault}"

    def confirmed(self) -> tuple[Marks, dict[str, Any]] | None:
        with self._store.read([]) as snapshot:
            text = snapshot.value("SELECT value FROM settings WHERE name = ?", self._name)
        marks = json.loads(text or "{}")
        seen = marks.pop("seen", None)
        return (marks, seen) if seen else None

    def start(self) -> Marks:
        """Watch all the rows that there are, whatever was remembered before."""
        with self._store.locked() as connection:
            connection.execute("".join(_triggers()))
            marks = latest(Snapshot(connection, []))
            query = "INSERT OR REPLACE INTO settings VALUES (?, ?)"
            connection.execute(query, (self._name, json.dumps(marks)))
        return marks

    def advance(self) -> Marks | None:
        """Watch the newer rows too, unless a watched one has changed."""
        with self._store.locked() as connection:
            marks = latest(Snapshot(connection, []))
            query = "UPDATE settings SET value = ? WHERE name = ?"
            connection.execute(query, (json.dumps(marks), self._name))
            return marks if connection.changes() else None

    def confirm(self, seen: dict[str, Any]) -> None:
        """Note that the vault has the watched rows, unless one of them has changed."""
        with self._store.locked() as connection:
            connection.execute(
                "UPDATE settings SET value = json_set(value, '$.seen', json(?)) WHERE name = ?",
                (json.dumps(seen), self._name),
            )


def latest(snapshot: Snapshot) -> Marks:
    return {table: snapshot.value(f"SELECT max(seq) FROM {table}") or 0 for table in _MARKED}


def resting_on(snapshot: Snapshot, marks: Marks, extractors: tuple[str, ...]) -> list[str]:
    """Return the ids of newer records that lead, by parents and rivals, to these extractors'."""
    return snapshot.column(
        "WITH RECURSIVE needs (id, seq) AS (SELECT id, seq FROM records WHERE seq > ? UNION"
        " SELECT needs.id, other.seq FROM needs CROSS JOIN records own USING (seq)"
        " CROSS JOIN records other ON other.seq IN (own.parent, own.rival))"
        " SELECT needs.id FROM needs CROSS JOIN records USING (seq)"
        f" WHERE kind = 'belief' AND extractor {AMONG}",
        *(marks["records"], json.dumps(extractors)),
    )


def _triggers() -> Iterator[str]:
    def trigger(table: str, event: str, condition: str) -> str:
        return (
            f"CREATE TRIGGER IF NOT EXISTS sync_{table}_{event.split()[0].lower()}"
            f" AFTER {event} ON {table}"
            f" BEGIN DELETE FROM settings WHERE name GLOB 'sync *' AND {condition}; END;"
        )

    # The JSON of other settings must not be read, whichever condition SQLite tests first.
    below = "iif(name GLOB 'sync *', json_extract(value, '$.{}'), NULL) >= {}.{}".format
    yield trigger("spaces", "UPDATE OF forgettings", "1")
    for event, row in _ROWS.items():
        if event != "INSERT":  # only a restore inserts below a mark, and it raises `forgettings`
            yield from (trigger(table, event, below(table, row, "seq")) for table in _MARKED)
        for table, (owner, column) in _PARTS.items():
            yield trigger(table, event, below(owner, row, column))
        for table, condition in _UNMARKED.items():
            yield trigger(table, event, condition.format(row=row))
