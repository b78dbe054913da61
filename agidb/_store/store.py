"""Opening a store, and the snapshots and transactions that every table is used through."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import apsw

from agidb._kernel.slots import SlotError, Slots
from agidb._store import dead, folder, migrations, scrubbing
from agidb._store.connections import Pool, _wait, explained, use_wal
from agidb._store.dead import DeadSlots
from agidb._store.signatures import (
    REBUILD,
    SignatureFile,
    bad_checksums,
    remove_generations_before,
    remove_unfinished,
)
from agidb.errors import DamagedStoreError, EncoderError, Error, ReadOnlyError, StoreError

_ABANDONED_AFTER_S = 24 * 3600
_CHECKPOINT_TURN_MS = 250  # writers wait while a checkpoint does, so it waits in short turns
_MOST_DEAD_SETS = 8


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
            if len(self._dead_sets) >= _MOST_DEAD_SETS:
                self._dead_sets.clear()
            found = self._dead_sets[key] = dead.load(self.connection, self.space_numbers)
            return found

    def map_slots(self, file: SignatureFile) -> None:
        self.slots = file.slots(self.slot_count)
        if hidden := self.dead():
            self.slots.hide(hidden.bits)

    @property
    def in_spaces(self) -> str:
        """The condition that keeps a query inside the namespaces, with `space_numbers` bound."""
        return f"space IN ({marks(self.space_numbers)})"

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
        self.now = max(now, self.recorded_at)
        self.signatures = store.signature_file(self.generation)
        self._entropy = store.entropy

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
        """Led by the time, so that new ids land together in their index."""
        return f"{kind}_{max(self.now, 0) // 1000:011x}{self._entropy(9).hex()}"

    def run(self, sql: str, *bindings: Any) -> int:
        """Returns the rowid of an inserted row."""
        self.connection.execute(sql, bindings)
        return self.connection.last_insert_rowid()

    def change_settings(self, settings: Settings) -> None:
        self.run_many("UPDATE settings SET value = ?2 WHERE name = ?1", [*asdict(settings).items()])

    def run_many(self, sql: str, bindings: Sequence[Sequence[Any]]) -> list[Any]:
        return self.connection.executemany(sql, bindings).fetchall() if bindings else []


class Store:
    """A folder on disk, shared by any number of threads and processes."""

    def __init__(
        self,
        path: Path,
        *,
        readonly: bool,
        new_settings: Callable[[], Settings] | None,
        entropy: Callable[[int], bytes] = os.urandom,
    ) -> None:
        """Opens the store, and creates it first if there is none and `new_settings` is given."""
        self.path, self.readonly, self.entropy = path, readonly, entropy
        self._writer = threading.Lock()
        self._signatures = (0, SignatureFile.of(path, 0))
        self._dead_sets: dict[object, DeadSlots | None] = {}
        self._pool = Pool(path, readonly)
        try:
            with self._failures_explained():
                self.settings = self._open(new_settings)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._pool.close()
        self._signatures = (0, SignatureFile.of(self.path, 0))

    def require_open(self) -> None:
        self._pool.require_usable()

    def require_writable(self) -> None:
        self.require_open()
        if self.readonly:
            raise ReadOnlyError(f"{self.path} is open for reading; open it without readonly=True")

    def signature_file(self, generation: int) -> SignatureFile:
        current = self._signatures
        if current[0] != generation:
            self._signatures = current = (generation, SignatureFile.of(self.path, generation))
        return current[1]

    @contextmanager
    def read(self, namespaces: Sequence[str], *, signatures: bool = False) -> Iterator[Snapshot]:
        with self._transaction("BEGIN") as connection:
            self._require_same_format(connection)
            snapshot = Snapshot(connection, namespaces, self._dead_sets)
            while signatures:
                try:
                    snapshot.map_slots(self.signature_file(snapshot.generation))
                    break
                except (DamagedStoreError, FileNotFoundError):
                    # Unless a rebuild replaced the file just after the snapshot was taken.
                    connection.execute("ROLLBACK; BEGIN")
                    stale, snapshot = snapshot, Snapshot(connection, namespaces)
                    if snapshot.generation == stale.generation:
                        raise
            self._require_same_encoder(snapshot)
            try:
                yield snapshot
            except (ArithmeticError, LookupError, ValueError) as error:
                # Checksums are too slow for every read, but can explain one that went wrong.
                if signatures and not isinstance(error, Error) and bad_checksums(snapshot.slots):
                    raise DamagedStoreError(f"the signature file is damaged; {REBUILD}") from error
                raise

    @contextmanager
    def write(
        self, namespace: str, clock: Callable[[], int], patience_s: float | None = None
    ) -> Iterator[Transaction]:
        """With `patience_s`, raises a `StoreError` rather than wait longer for another writer."""
        with self.locked(patience_s) as connection:
            transaction = Transaction(self, connection, namespace, clock())
            self._require_same_encoder(transaction)
            yield transaction
            transaction.run(
                "UPDATE state SET slots = ?, generation = ?, recorded_at = ?",
                transaction.slot_count,
                transaction.generation,
                transaction.now,
            )

    @contextmanager
    def locked(self, patience_s: float | None = None) -> Iterator[apsw.Connection]:
        """A write transaction that belongs to no namespace."""
        with self._as_writer(patience_s) as connection:
            connection.execute("BEGIN IMMEDIATE")
            self._require_same_format(connection)
            yield connection
            connection.execute("COMMIT")

    def vacuum(self) -> None:
        """Write the database afresh, from its rows alone."""
        with self._as_writer(None) as connection:
            connection.execute("VACUUM")

    def truncate_log(self, patience_s: float) -> bool:
        """Empty the WAL into the database. False if a reader or a writer still needs it."""
        deadline = time.monotonic() + patience_s
        while True:
            with self._connection(_CHECKPOINT_TURN_MS / 1000) as connection:
                busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").get
            if not busy or time.monotonic() >= deadline:
                return not busy
            time.sleep(0.01)

    def write_manifest(self, settings: Settings, model_hashes: Mapping[str, str]) -> None:
        shown: dict[str, str | int] = {
            "format": migrations.current_format(),
            "encoder": settings.encoder,
            "dimensions": settings.dimensions,
            "timezone": settings.timezone,
        }
        with self._failures_explained():
            folder.write_manifest(self.path, shown, model_hashes)

    def remove_leftovers(self) -> None:
        """Generations that rebuilds replaced, abandoned work, and the bytes of erased rows."""
        # The store must open on a full disk too. The erasure then stays pending, as `check` says.
        with suppress(StoreError):
            scrubbing.finish(self, patience_s=0)
        with self._transaction("BEGIN") as connection:
            generation = connection.execute("SELECT generation FROM state").get
            remove_generations_before(self.path, generation)
            remove_unfinished(self.path, _ABANDONED_AFTER_S)

    def _require_same_format(self, connection: apsw.Connection) -> None:
        """A newer agidb in another process may have migrated the store since it was opened."""
        migrations.refuse_newer(self.path, connection.execute("PRAGMA user_version").get)

    def _require_same_encoder(self, snapshot: Snapshot) -> None:
        if snapshot.encoder != self.settings.encoder:
            raise EncoderError(
                f"{self.path} has been reindexed from the encoder {self.settings.encoder!r} "
                f"to {snapshot.encoder!r}; open it again"
            )

    def _open(self, new_settings: Callable[[], Settings] | None) -> Settings:
        found = 0
        if folder.holds_store(self.path):
            with self._transaction("BEGIN") as connection:
                found = migrations.stored_format(connection, self.path)
        if not found and not new_settings:
            raise StoreError(f"there is no store at {self.path}; check the path, or write to it")
        if found < migrations.current_format():
            if self.readonly:
                raise ReadOnlyError(
                    f"{self.path} has the earlier format {found}; "
                    "open it once for writing, or run `agidb reindex`, to migrate it"
                )
            self._upgrade(new_settings() if new_settings and not found else None)
        with self._transaction("BEGIN") as connection:
            stored = dict(Snapshot(connection, []).rows("SELECT name, value FROM settings"))
        return Settings(**{field.name: stored[field.name] for field in fields(Settings)})

    def _upgrade(self, settings: Settings | None) -> None:
        if settings:
            folder.create(self.path)
        connection = self._pool.borrow()
        try:
            use_wal(connection)
        finally:
            self._pool.give_back(connection)
        with self._transaction("BEGIN IMMEDIATE") as connection:
            found = migrations.stored_format(connection, self.path)  # another process may have won
            migrations.migrate(connection, found)
            if settings and not found:
                connection.executemany(
                    "INSERT INTO settings VALUES (?, ?)", asdict(settings).items()
                )

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[apsw.Connection]:
        with self._connection() as connection:
            connection.execute(begin)
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _as_writer(self, patience_s: float | None) -> Iterator[apsw.Connection]:
        self.require_writable()
        if not self._writer.acquire(timeout=-1 if patience_s is None else patience_s):
            raise self._busy()
        with ExitStack() as stack:
            stack.callback(self._writer.release)
            yield stack.enter_context(self._connection(patience_s))

    @contextmanager
    def _connection(self, patience_s: float | None = None) -> Iterator[apsw.Connection]:
        with self._failures_explained():
            connection = self._pool.borrow()
            try:
                if patience_s is not None:
                    connection.set_busy_timeout(round(1000 * patience_s))
                yield connection
            except apsw.BusyError as error:
                if patience_s is None:
                    raise
                raise self._busy() from error
            finally:
                if patience_s is not None:
                    connection.set_busy_handler(_wait)
                self._pool.give_back(connection)

    def _busy(self) -> StoreError:
        return StoreError(f"another writer is using {self.path}; try again")

    @contextmanager
    def _failures_explained(self) -> Iterator[None]:
        try:
            yield
        except (apsw.Error, OSError) as error:
            raise explained(error, self.path) from error
        except UnicodeDecodeError as error:  # only valid UTF-8 is ever written
            raise explained(apsw.CorruptError(error.reason), self.path) from error
        except SlotError as error:
            raise DamagedStoreError(f"the signature file is damaged; {REBUILD}") from error


def marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))
