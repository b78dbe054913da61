"""Opening a store, and handing out its snapshots and transactions."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import apsw

from agidb._base.instants import DAY
from agidb._kernel.slots import SlotError
from agidb._store import folder, migrations
from agidb._store.audit_key import Key
from agidb._store.connections import Pool, explained, use_wal
from agidb._store.forgetting import scrubbing
from agidb._store.index.dead_slots import DeadSlots
from agidb._store.index.signatures import (
    REBUILD,
    SignatureFile,
    bad_checksums,
    remove_generations_before,
    remove_unfinished,
)
from agidb._store.snapshots import AMONG, Settings, Snapshot, Space, Transaction, marks
from agidb._store.tables import media
from agidb.errors import DamagedStoreError, EncoderError, Error, ReadOnlyError, StoreError

__all__ = ["AMONG", "Settings", "Snapshot", "Space", "Store", "Transaction", "marks"]

HashesOf = Callable[[str], Mapping[str, str]]
"""The hashes of a model's files, by its name."""

MAX_CLOCK_SKEW = 7 * DAY
"""How far one device's clock may be from another's before one of them counts as wrong."""

_ABANDONED_AFTER_S = 24 * 3600
_CHECKPOINT_TURN_MS = 250  # writers wait while a checkpoint does, so it waits in short turns


class Store:
    """A folder on disk, shared by any number of threads and processes."""

    def __init__(
        self,
        path: Path,
        *,
        readonly: bool,
        new_settings: Callable[[], Settings] | None,
        entropy: Callable[[int], bytes] = os.urandom,
        audit_key: Key | None = None,
    ) -> None:
        """Opens the store, and creates it first if there is none and `new_settings` is given."""
        self.path, self.readonly, self.entropy = path, readonly, entropy
        self.audit_key = audit_key
        self.is_first_run = False
        """Whether opening it created or migrated it."""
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

    def new_id(self, kind: str, now: int) -> str:
        """Led by the time, so that new ids land together in their index."""
        return f"{kind}_{max(now, 0) // 1000:011x}{self.entropy(9).hex()}"

    def signature_file(self, generation: int) -> SignatureFile:
        current = self._signatures
        if current[0] != generation:
            self._signatures = current = (generation, SignatureFile.of(self.path, generation))
        return current[1]

    @contextmanager
    def read(self, namespaces: Sequence[str], *, signatures: bool = False) -> Iterator[Snapshot]:
        with self._reading() as connection:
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
        self,
        namespace: str,
        clock: Callable[[], int],
        patience_s: float | None = None,
        *,
        moves_time: bool = True,
    ) -> Iterator[Transaction]:
        """Yield a transaction, and commit it.

        With `patience_s`, raises a `StoreError` rather than wait longer for another writer. One
        that only takes note of a read passes `moves_time=False`, so a wrong clock does no harm.
        """
        with self.locked(patience_s) as connection:
            transaction = Transaction(self, connection, namespace, now := clock())
            self._require_same_encoder(transaction)
            if moves_time and transaction.now > now + MAX_CLOCK_SKEW:
                transaction.run("INSERT OR IGNORE INTO lagging_writes VALUES (?)", transaction.now)
            yield transaction
            transaction.run(
                "UPDATE state SET slots = ?, generation = ?, recorded_at = ?",
                transaction.slot_count,
                transaction.generation,
                transaction.now if moves_time else transaction.recorded_at,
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
            busy = True
            with (
                self._failures_explained(),
                suppress(apsw.BusyError),
                self._pool.lend(writing=True, patience_s=_CHECKPOINT_TURN_MS / 1000) as connection,
            ):
                busy, *_ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").get
            if not busy or time.monotonic() >= deadline:
                return not busy
            time.sleep(0.01)

    def manifest(self, hashes_of: HashesOf) -> dict[str, Any]:
        """What manifest.toml should hold now."""
        with self._reading() as connection:
            snapshot = Snapshot(connection, [])
            settings, pinned = _stored_settings(snapshot), media.pinned(snapshot)
            found = snapshot.format
        files = dict(hashes_of(settings.encoder))
        for name in pinned.values():
            files |= {f"{name}/{file}": sha256 for file, sha256 in hashes_of(name).items()}
        return {
            "format": found,
            "encoder": settings.encoder,
            "dimensions": settings.dimensions,
            "timezone": settings.timezone,
            **{f"{role}_encoder": name for role, name in sorted(pinned.items())},
            "model_files": dict(sorted(files.items())),
        }

    def write_manifest(self, hashes_of: HashesOf) -> None:
        shown = self.manifest(hashes_of)
        with self._failures_explained():
            folder.write_manifest(self.path, shown, shown.pop("model_files"))

    def remove_leftovers(self) -> None:
        """Generations that rebuilds replaced, abandoned work, and the bytes of erased rows."""
        # The store must open on a full disk too. The erasure then stays pending, as `check` says.
        with suppress(StoreError):
            scrubbing.finish(self, patience_s=0)
        with self._reading() as connection:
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
            with self._reading() as connection:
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
            self._upgrade(new_settings() if new_settings and not found else None)
        elif not self.readonly:
            with self._pool.lend() as connection:
                use_wal(connection)  # which a copy made by `VACUUM INTO` lacks
        with self._reading() as connection:
            return _stored_settings(Snapshot(connection, []))

    def _upgrade(self, settings: Settings | None) -> None:
        if settings:
            folder.create(self.path)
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
    def _reading(self) -> Iterator[apsw.Connection]:
        with self._failures_explained(), self._pool.lend() as connection:
            connection.execute("BEGIN")
            yield connection
            connection.execute("COMMIT")

    @contextmanager
    def _as_writer(self, patience_s: float | None) -> Iterator[apsw.Connection]:
        self.require_writable()
        if not self._writer.acquire(timeout=-1 if patience_s is None else patience_s):
            raise self._busy()
        with self._failures_explained():
            try:
                with self._pool.lend(writing=True, patience_s=patience_s) as connection:
                    yield connection
            except apsw.BusyError as error:
                if patience_s is None:
                    raise
                raise self._busy() from error
            finally:
                self._writer.release()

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


def _stored_settings(snapshot: Snapshot) -> Settings:
    stored = dict(snapshot.rows("SELECT name, value FROM settings"))
    return Settings(**{field.name: stored[field.name] for field in fields(Settings)})
