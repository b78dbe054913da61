"""An open store, and the snapshots and transactions through which every table is used."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import apsw

from agidb._base.instants import DAY
from agidb._base.key_files import Secret
from agidb._kernel.slots import SlotError, Slots
from agidb._store import folder, migrations
from agidb._store.audit_key import AuditKey
from agidb._store.connections import ConnectionPool, explained, use_wal
from agidb._store.encryption import key_ring
from agidb._store.encryption.key_ring import KeyRing
from agidb._store.index import dead_slots
from agidb._store.index.dead_slots import DeadSlots
from agidb._store.index.signatures import (
    REBUILD,
    SignatureFile,
    bad_checksums,
    remove_other_generations,
    remove_unfinished,
)
from agidb._store.memos import Memo, Memos
from agidb._store.vacuum import vacuum
from agidb.errors import DamagedStoreError, EncoderError, Error, ReadOnlyError, StoreError
from agidb.types._frozen import frozen

T = TypeVar("T")

AMONG = "IN (SELECT value FROM json_each(?))"
"""Binds any number of values as one JSON array."""

_MAX_DEAD_SETS = 8
MAX_CLOCK_SKEW = 7 * DAY
"""How far one device's clock may be from another's before one of them counts as wrong."""

_CHECKPOINT_TURN_MS = 250  # writers wait while a checkpoint does, so it waits in short turns


@frozen
class Settings:
    """The settings that are fixed when a store is created."""

    encoder: str
    dimensions: int
    projection: bytes
    timezone: str
    user: str


class Space(NamedTuple):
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
    memo: Memo | None = None
    """Set only by `Store.read`: inside a write, the next statement may outdate anything."""

    def __init__(
        self,
        connection: apsw.Connection,
        namespaces: Sequence[str],
        dead_sets: dict[object, DeadSlots | None] | None = None,
    ) -> None:
        """`dead_sets` is where snapshots of committed states share what `dead` has read."""
        self.connection = connection
        self._streams: list[weakref.ref[apsw.Cursor]] = []
        self._dead_sets = {} if dead_sets is None else dead_sets
        self.slot_count: int
        self.generation: int
        self.recorded_at: int
        self.encoder: str
        state = self._read_state(namespaces)
        self.slot_count, self.generation, self.recorded_at, self.encoder = state
        self._committed_slots = self.slot_count
        self.space_numbers = [space.number for space in self.spaces]
        # An empty list would leave SQLite no plan for a query that names a partial index.
        self.in_spaces = f"space IN ({marks(self.space_numbers) or 'NULL'})"
        """The condition that keeps a query inside the namespaces, with `space_numbers` bound."""

    def _read_state(self, namespaces: Sequence[str]) -> Any:
        """Set `spaces`, and return the store's slot count, generation, time and encoder."""
        rows = self.rows(
            "SELECT slots, generation, recorded_at, value,"
            " space, spaces.name, episodes, passages, revision, forgettings FROM state, settings"
            f" LEFT JOIN spaces ON spaces.name IN ({marks(namespaces)})"
            " WHERE settings.name = 'encoder'",
            *namespaces,
        )
        self.spaces = [Space(*row[4:]) for row in rows if row[4] is not None]
        return rows[0][:4]

    def dead(self) -> DeadSlots | None:
        """Return the slots of these namespaces' unlearned episodes, or None if there are none."""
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

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """Return `make()`, which later snapshots of this commit and these namespaces may reuse."""
        if self.memo is None:
            return make()
        if key not in self.memo:
            self.memo[key] = make()
        found: T = self.memo[key]
        return found

    def settings(self) -> Settings:
        stored = dict(self.rows("SELECT name, value FROM settings"))
        return Settings(**{field.name: stored[field.name] for field in fields(Settings)})

    def map_slots(self, file: SignatureFile) -> None:
        self.slots = file.slots(self.slot_count, self._committed_slots)
        if hidden := self.dead():
            self.slots.hide(hidden.bits)

    @property
    def format(self) -> int:
        """The store's format, which is an earlier one if only readers have opened it since."""
        return int(self.connection.pragma("user_version"))

    def rows(self, sql: str, *bindings: Any) -> list[Any]:
        return self.connection.execute(sql, bindings).fetchall()

    def stream(self, sql: str, *bindings: Any) -> Iterator[Any]:
        cursor = self.connection.execute(sql, bindings)
        self._streams.append(weakref.ref(cursor))
        return cursor

    def close_streams(self) -> None:
        """Close those left half-read, or the pool would drop the connection and its cache."""
        for stream in self._streams:
            if cursor := stream():
                cursor.close()

    def column(self, sql: str, *bindings: Any) -> list[Any]:
        return [row[0] for row in self.connection.execute(sql, bindings)]

    def value(self, sql: str, *bindings: Any) -> Any:
        """Return the only row, or its only column, or None."""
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
        """Set `slots` to those that are committed or that this transaction has flushed."""
        self.map_slots(self.signatures)

    def raise_forgettings(self) -> None:
        """Drop every cache. Call it after `dead_slots` or a namespace's counts change."""
        self.run(
            "UPDATE spaces SET revision = revision + 1, forgettings = forgettings + 1"
            " WHERE space = ?",
            self.space,
        )
        self._read_state([self.spaces[0].name])
        self.map_signatures()

    def new_id(self, kind: str) -> str:
        return self._new_id(kind, self.now)

    def run(self, sql: str, *bindings: Any) -> int:
        """Run a statement, and return the rowid of the row that it inserted."""
        self.connection.execute(sql, bindings)
        return self.connection.last_insert_rowid()

    def change_settings(self, settings: Settings) -> None:
        self.run_many("UPDATE settings SET value = ?2 WHERE name = ?1", [*asdict(settings).items()])

    def run_many(self, sql: str, bindings: Sequence[Sequence[Any]]) -> list[Any]:
        return self.connection.executemany(sql, bindings).fetchall() if bindings else []


def marks(values: Sequence[object]) -> str:
    return ",".join("?" * len(values))


class _FailuresExplained:
    """Turns failures into errors that name their remedy. A class, since every read enters it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is None:
            return
        if isinstance(error, apsw.Error | OSError):
            raise explained(error, self._path) from error
        if isinstance(error, UnicodeDecodeError):  # only valid UTF-8 is ever written
            raise explained(apsw.CorruptError(error.reason), self._path) from error
        if isinstance(error, SlotError):
            raise DamagedStoreError(f"the signature file is damaged; {REBUILD}") from error


class Store:
    """A folder on disk, shared by any number of threads and processes."""

    def __init__(
        self,
        path: Path,
        *,
        readonly: bool,
        new_settings: Callable[[], Settings] | None,
        entropy: Callable[[int], bytes] = os.urandom,
        audit_key: AuditKey | None = None,
        key: Secret | KeyRing | None = None,
    ) -> None:
        """Open the store, creating it first if there is none and `new_settings` is given."""
        self.path, self.readonly, self.entropy = path, readonly, entropy
        self.audit_key = audit_key
        self.is_first_run = False
        """Whether opening it created or migrated it."""
        self._writer = threading.Lock()
        self._signatures = SignatureFile(path, 0)
        self._dead_sets: dict[object, DeadSlots | None] = {}
        self._memos = Memos()
        self._pool = ConnectionPool(path, readonly)
        self._failures_explained = _FailuresExplained(path)
        try:
            with self._failures_explained:
                self.settings = self._open(new_settings, key)
        except BaseException:
            self.close()
            raise

    @property
    def keys(self) -> KeyRing | None:
        """The keys of an encrypted store."""
        return self._pool.keys

    def close(self) -> None:
        self._pool.close()
        self._memos.clear()
        self._signatures = SignatureFile(self.path, 0)

    def require_open(self) -> None:
        self._pool.require_usable()

    def require_writable(self) -> None:
        self.require_open()
        if self.readonly:
            raise ReadOnlyError(f"{self.path} is open for reading; open it without readonly=True")

    def new_id(self, kind: str, now: int) -> str:
        """Make an id that starts with the time, so that new ids land together in their index."""
        return f"{kind}_{max(now, 0) // 1000:011x}{self.entropy(9).hex()}"

    def signature_file(self, generation: int) -> SignatureFile:
        current = self._signatures
        if current.generation != generation:
            self._signatures = current = signature_file_of(self.path, generation, self.keys)
        return current

    @contextmanager
    def read(self, namespaces: Sequence[str], *, signatures: bool = False) -> Iterator[Snapshot]:
        """Yield a snapshot of these namespaces, with its `slots` mapped if `signatures`."""
        with self.reading() as connection:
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
            snapshot.memo = self._memos.of(connection, namespaces)
            try:
                yield snapshot
            except (ArithmeticError, LookupError, ValueError) as error:
                # Checksums are too slow for every read, but can explain one that went wrong.
                if signatures and not isinstance(error, Error) and bad_checksums(snapshot.slots):
                    raise DamagedStoreError(f"the signature file is damaged; {REBUILD}") from error
                raise
            snapshot.close_streams()

    @contextmanager
    def write(
        self,
        namespace: str,
        clock: Callable[[], int],
        timeout_s: float | None = None,
        *,
        moves_time: bool = True,
    ) -> Iterator[Transaction]:
        """Yield a transaction, and commit it.

        With `timeout_s`, raises a `StoreError` rather than wait longer for another writer. One
        that only takes note of a read passes `moves_time=False`, so a wrong clock does no harm.
        """
        with self.locked(timeout_s) as connection:
            transaction = Transaction(self, connection, namespace, now := clock())
            self._require_same_encoder(transaction)
            if moves_time and transaction.now > now + MAX_CLOCK_SKEW:
                transaction.run("INSERT OR IGNORE INTO lagging_writes VALUES (?)", transaction.now)
            yield transaction
            transaction.close_streams()
            transaction.run(
                "UPDATE state SET slots = ?, generation = ?, recorded_at = ?",
                transaction.slot_count,
                transaction.generation,
                transaction.now if moves_time else transaction.recorded_at,
            )

    @contextmanager
    def locked(self, timeout_s: float | None = None) -> Iterator[apsw.Connection]:
        """Yield a write transaction that belongs to no namespace."""
        with self._as_writer(timeout_s) as connection:
            connection.execute("BEGIN IMMEDIATE")
            self._require_same_format(connection)
            yield connection
            connection.execute("COMMIT")
            self._memos.clear()

    def vacuum(self) -> None:
        """Write the database afresh, from its rows alone."""
        with self._as_writer(None) as connection, self._pool.lend() as watcher:
            vacuum(connection, watcher, self.path, self.keys)

    def settle_conversion(self) -> None:
        """Remove what an encryption, a decryption or a rotation left, finished or cut short."""
        if key_ring.is_unsettled(self.path):
            with self.locked() as connection:
                remove_other_generations(self.path, Snapshot(connection, []).generation)
                remove_unfinished(self.path)
                key_ring.settle(self.path)

    def truncate_log(self, timeout_s: float) -> bool:
        """Empty the WAL into the database. False if a reader or a writer still needs it."""
        deadline = time.monotonic() + timeout_s
        while True:
            busy = True
            with (
                self._failures_explained,
                suppress(apsw.BusyError),
                self._pool.lend(writing=True, timeout_s=_CHECKPOINT_TURN_MS / 1000) as connection,
            ):
                busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").get
            if not busy or time.monotonic() >= deadline:
                return not busy
            time.sleep(0.01)

    def _require_same_format(self, connection: apsw.Connection) -> None:
        """Refuse a store that a newer agidb has migrated since it was opened here."""
        migrations.refuse_newer(self.path, connection.execute("PRAGMA user_version").get)

    def _require_same_encoder(self, snapshot: Snapshot) -> None:
        if snapshot.encoder != self.settings.encoder:
            raise EncoderError(
                f"{self.path} has been reindexed from the encoder {self.settings.encoder!r} "
                f"to {snapshot.encoder!r}; open it again"
            )

    def _open(
        self, new_settings: Callable[[], Settings] | None, key: Secret | KeyRing | None
    ) -> Settings:
        found, exists = 0, folder.holds_store(self.path)
        self._pool.keys = key if isinstance(key, KeyRing) else key_ring.unlock(self.path, key)
        if exists:
            with self.reading() as connection:
                found = migrations.stored_format(connection, self.path)
        if not found and not new_settings:
            raise StoreError(f"there is no store at {self.path}; check the path, or write to it")
        if self.readonly and found not in (migrations.EMULATED, migrations.current_format()):
            raise ReadOnlyError(
                f"{self.path} has the earlier format {found}; "
                "open it once for writing, or run `agidb reindex`, to migrate it"
            )
        self.is_first_run = found < migrations.current_format() and not self.readonly
        if self.is_first_run:
            settings = new_settings() if new_settings and not found else None
            if isinstance(key, Secret) and not self.keys:
                self._pool.keys = key_ring.create(self.path, key)
            self._upgrade(settings)
        elif not self.readonly:
            with self._pool.lend() as connection:
                use_wal(connection)  # which a copy made by `VACUUM INTO` lacks
        if not self.readonly:
            self.settle_conversion()
        with self.reading() as connection:
            return Snapshot(connection, []).settings()

    def _upgrade(self, settings: Settings | None) -> None:
        if settings:
            folder.create(self.path, key_ring.database_uri(self.path / folder.DATABASE, self.keys))
        with self._pool.lend() as connection:
            use_wal(connection)
        with self.locked() as connection:
            found = migrations.stored_format(connection, self.path)  # another process may have won
            migrations.migrate(connection, found)
            if settings and not found:
                connection.executemany(
                    "INSERT INTO settings VALUES (?, ?)", asdict(settings).items()
                )

    @contextmanager
    def reading(self) -> Iterator[apsw.Connection]:
        """Yield a read transaction that belongs to no namespace."""
        with self._failures_explained, self._pool.lend() as connection:
            connection.execute("BEGIN")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _as_writer(self, timeout_s: float | None) -> Iterator[apsw.Connection]:
        self.require_writable()
        if not self._writer.acquire(timeout=-1 if timeout_s is None else timeout_s):
            raise self._busy()
        with self._failures_explained:
            try:
                with self._pool.lend(writing=True, timeout_s=timeout_s) as connection:
                    yield connection
            except apsw.BusyError as error:
                if timeout_s is None:
                    raise
                raise self._busy() from error
            finally:
                self._writer.release()

    def _busy(self) -> StoreError:
        return StoreError(f"another writer is using {self.path}; try again")


def signature_file_of(folder: Path, generation: int, keys: KeyRing | None) -> SignatureFile:
    """Return a generation's signature file, which is a sealed one in an encrypted store."""
    if not keys:
        return SignatureFile(folder, generation)
    from agidb._store.encryption.sealed_signatures import SealedSignatureFile  # loads the ciphers

    return SealedSignatureFile(folder, generation, keys)
