"""The snapshots and transactions that every table is used through."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import apsw

from agidb._kernel.slots import Slots
from agidb._store.index import dead_slots
from agidb._store.index.dead_slots import DeadSlots
from agidb._store.index.signatures import SignatureFile

if TYPE_CHECKING:
    from agidb._store.store import Store

AMONG = "IN (SELECT value FROM json_each(?))"
"""Binds any number of values as one JSON array."""

_MAX_DEAD_SETS = 8


@dataclass(frozen=True, slots=True)
class Settings:
    """What is fixed when a store is created."""

    encoder: str
    dimensions: int
    projection: bytes
    timezone: str
    user: str


@dataclass(frozen=True, slots=True)
class Space:
    """A namespace that has been written to."""

    number: int
    name: str
    episodes: int
    passages: int
    revision: int
    forgettings: int


class Snapshot:
    """The store at one commit, as seen from some namespaces."""

    slots: Slots
    """Set only where the reader asked for signatures, or by `map_signatures`."""

    def __init__(
        self,
        connection: apsw.Connection,
        namespaces: Sequence[str],
        dead_sets: dict[object, DeadSlots | None] | None = None,
    ) -> None:
        """`dead_sets` is where snapshots of committed states share what `dead` has read."""
        self.connection = connection
        self._dead_sets = {} if dead_sets is None else dead_sets
        self.slot_count: int
        self.generation: int
        self.recorded_at: int
        self.encoder: str
        self.slot_count, self.generation, self.recorded_at, self.encoder = self.value(
            "SELECT slots, generation, recorded_at, value FROM state, settings"
            " WHERE name = 'encoder'"
        )
        self.spaces = self._read_spaces(namespaces)
        self.space_numbers = [space.number for space in self.spaces]

    def _read_spaces(self, namespaces: Sequence[str]) -> list[Space]:
        rows = self.rows(
            "SELECT space, name, episodes, passages, revision, forgettings FROM spaces"
            f" WHERE name IN ({marks(namespaces)})",
            *namespaces,
        )
        return [Space(*row) for row in rows]

    def dead(self) -> DeadSlots | None:
        """The slots of these namespaces' unlearned episodes, if there are any."""
        counters = [(space.number, space.forgettings) for space in self.spaces if space.forgettings]
        if not counters:
            return None
        key = (self.generation, *counters)
        try:
            return self._dead_sets[key]
        except KeyError:
            if len(self._dead_sets) >= _MAX_DEAD_SETS:
                self._dead_sets.clear()
            found = self._dead_sets[key] = dead_slots.load(self.connection, self.space_numbers)
            return found

    def map_slots(self, file: SignatureFile) -> None:
        self.slots = file.slots(self.slot_count)
        if hidden := self.dead():
            self.slots.hide(hidden.bits)

    @property
    def format(self) -> int:
        """Earlier than the current one, if only readers have opened the store since."""
        return int(self.connection.pragma("user_version"))

    @property
    def in_spaces(self) -> str:
        """The condition that keeps a query inside the namespaces, with `space_numbers` bound."""
        # An empty list would leave SQLite no plan for a query that names a partial index.
        return f"space IN ({marks(self.space_numbers) or 'NULL'})"

    def rows(self, sql: str, *bindings: Any) -> list[Any]:
        return self.connection.execute(sql, bindings).fetchall()

    def stream(self, sql: str, *bindings: Any) -> Iterator[Any]:
        return self.connection.execute(sql, bindings)

    def column(self, sql: str, *bindings: Any) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql, bindings)]

    def value(self, sql: str, *bindings: Any) -> Any:
        """The only row, or its only column, or None."""
        return self.connection.execute(sql, bindings).get


class Transaction(Snapshot):
    """A snapshot of one namespace that holds the write lock."""

    def __init__(self, store: "Store", connection: apsw.Connection, namespace: str, now: int):
        connection.execute("INSERT OR IGNORE INTO spaces (name) VALUES (?)", (namespace,))
        super().__init__(connection, [namespace])
        self.space = self.space_numbers[0]
        # A clock that is behind must not make successive changes look simultaneous.
        self.now = now if now >= self.recorded_at else self.recorded_at + 1
        self.signatures = store.signature_file(self.generation)
        self.audit_key, self._new_id = store.audit_key, store.new_id

    def raise_revision(self) -> None:
        self.run("UPDATE spaces SET revision = revision + 1 WHERE space = ?", self.space)

    def map_signatures(self) -> None:
        """Sets `slots`, to those that are committed or that this transaction has flushed."""
        self.map_slots(self.signatures)

    def raise_forgettings(self) -> None:
        """After `dead_slots` or a namespace's counts change, so that every cache is dropped."""
        self.run(
            "UPDATE spaces SET revision = revision + 1, forgettings = forgettings + 1"
            " WHERE space = ?",
            self.space,
        )
        self.spaces = self._read_spaces([self.spaces[0].name])
        self.map_signatures()

    def new_id(self, kind: str) -> str:
        return self._new_id(kind, self.now)

    def run(self, sql: str, *bindings: Any) -> int:
        """Returns the rowid of an inserted row."""
        self.connection.execute(sql, bindings)
        return self.connection.last_insert_rowid()

    def change_settings(self, settings: Settings) -> None:
        self.run_many("UPDATE settings SET value = ?2 WHERE name = ?1", [*asdict(settings).items()])

    def run_many(self, sql: str, bindings: Sequence[Sequence[Any]]) -> list[Any]:
        return self.connection.executemany(sql, bindings).fetchall() if bindings else []


def marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))
