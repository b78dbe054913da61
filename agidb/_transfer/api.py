"""`db.export`, `db.to_arrow`, `db.sync`, and the import of an export."""

import io
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

from agidb._base import arguments
from agidb._base.arguments import Progress, checked_progress
from agidb._base.key_files import Secret, checked_secret
from agidb._base.warn import warn
from agidb._context import Context
from agidb._encode.quick import QuickStage
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._forgetting import Forgetting
from agidb._maintenance.backup import log_copy
from agidb._store import folder, times
from agidb._store.store import Snapshot
from agidb._store.tables import unrefined
from agidb._transfer import jsonl, parquet, tabular
from agidb._transfer.files import replacing
from agidb._transfer.format import COUNTED_TYPES, FIELDS, TABLES, VERSION, ExportRecord, stored
from agidb._transfer.merge import Merge
from agidb._transfer.new_ids import renewed
from agidb._transfer.survey import Placed, Survey, apply_tombstones, require_plausible_time, survey
from agidb._transfer.sync import Sync
from agidb.errors import EncryptionKeyError, InputError, StoreError, SyncWarning, UpkeepWarning
from agidb.types.transfer import ExportImportReport, ExportReport, SyncReport

_FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet", ".csv": "csv"}
_FORMATS |= dict.fromkeys((".db", ".sqlite", ".sqlite3"), "sqlite")
_TYPES = {table: type for type, table in TABLES.items()}
_AGE = b"age-encryption.org/"
_SNIFFED_BYTES = 1 << 16
_EPISODES_A_REPORT = 1000


class Transfer:
    """Exports, imports and syncs the namespace that the engine writes."""

    def __init__(self, context: Context, vocabulary: Vocabulary, forgetting: Forgetting) -> None:
        self._context, self._vocabulary, self._forgetting = context, vocabulary, forgetting

    def export(
        self,
        path: object,
        *,
        table: str | None = None,
        overwrite: bool = False,
        plain: bool = False,
        progress: Progress | None = None,
    ) -> ExportReport:
        target = self._checked_target(path, arguments.checked_flag("overwrite", overwrite))
        format, counts = _FORMATS[_suffix(target)], Counter[str]()
        types, secret = _types_for(target, format, table), self._secret_for(target, format, plain)
        self._save_uses()
        self._warn_if_ahead()
        with self._context.read_own() as snapshot, replacing(target) as draft:
            exists = bool(snapshot.spaces)
            if unread := unrefined.steps_left(snapshot)[0]:
                warn(
                    f"the export lacks the facts of {unread:,} imported episode(s); a store that "
                    "imports it reads them itself, or run `agidb refine` and export again",
                    UpkeepWarning,
                )
            records = _counted(snapshot, types, counts, checked_progress(progress))
            if format == "sqlite":
                tabular.write_database(draft, records)
            else:
                with _writing(draft, secret) as file:
                    if format == "csv":
                        tabular.write_csv(file, types[0], records)
                    else:
                        write = jsonl.write if format == "jsonl" else parquet.write
                        write(file, self._header(), records)
        audit_id = log_copy(self._context, "export", target, counts) if exists else None
        return ExportReport(
            target, format, dict(counts), target.stat().st_size, audit_id, bool(secret)
        )

    def to_arrow(self, table: str = "episodes") -> Any:
        type = _type_of(table)
        with self._context.read_own() as snapshot:
            return parquet.table(type, stored(snapshot, type))

    def recognises(self, path: object) -> bool:
        """Return whether a file is an export. A bad path is left for the importers to report."""
        try:
            start = _start_of(folder.checked_path(path))
        except (InputError, OSError):
            return False
        return start.startswith((parquet.MAGIC, _AGE)) or jsonl.recognises(start)

    def load(
        self,
        path: object,
        *,
        dry_run: bool = False,
        include_forgotten: bool = False,
        export_key: object = None,
        progress: Progress | None = None,
    ) -> ExportImportReport:
        """Import an export. `progress` is first called with all records checked and none stored."""
        context, source, tell = self._context, folder.checked_path(path), checked_progress(progress)
        if not arguments.checked_flag("dry_run", dry_run):
            context.store.require_writable()
        keys = context.store.keys
        own = keys.secret if keys else None
        secret = own if export_key is None else checked_secret(export_key)
        place, header = next(_read(source, secret))

        def incoming() -> Iterator[Placed]:
            records = self._plausible(source, islice(_read(source, secret), 1, None))
            return renewed(context, records) if include_forgotten else records

        def surveyed() -> Survey:
            return survey(context, incoming(), from_export=True, readmit=include_forgotten)

        found = surveyed()
        added, forgotten, notes = found.new, found.forgotten, []
        if header.get("user") != context.user:
            notes.append(
                f'{place}: its "I" is {header.get("user")!r:.60} and this store\'s is '
                f"{context.user!r}; concepts.merge joins their facts"
            )
        tell(0, found.records)
        if not dry_run:
            left = apply_tombstones(
                self._forgetting, found, surveyed, "forgotten in an imported export"
            )
            merge = Merge(context, self._vocabulary, left)
            merge.run(
                incoming(), lambda done: tell(done, found.records), QuickStage(context.signer)
            )
            added = sum(merge.changed[type] for type in COUNTED_TYPES)
            forgotten = merge.forgotten
            notes += merge.unmet
            notes += [
                "its atoms and consolidated beliefs: this store has other episodes, "
                "so its next consolidation forms them afresh"
            ] * merge.passed_over
        return ExportImportReport(
            format="agidb",
            added=added,
            already_stored=found.stored,
            skipped=(*forgotten, *notes),
            dry_run=dry_run,
            unlearned=len(found.to_unlearn),
            erased=len(found.to_erase),
            restored=found.returning,
        )

    def sync(self, vault: object, *, push: bool | None = None, plain: bool = False) -> SyncReport:
        """Sync through a vault. With `push` at None, the repository's `agidb.push` decides."""
        self._context.store.require_writable()
        path = self._outside_the_store(vault)
        asked = None if push is None else arguments.checked_flag("push", push)
        self._warn_if_ahead()
        plain = arguments.checked_flag("plain", plain)
        return Sync(self._context, self._vocabulary, self._forgetting, path, plain).run(asked)

    def _secret_for(self, target: Path, format: str, plain: object) -> Secret | None:
        """Return the key to encrypt an export with, if it is to be encrypted."""
        keys = self._context.store.keys
        if arguments.checked_flag("plain", plain) or not keys:
            if target.suffix.lower() == ".age":
                raise InputError(f"{target.name} would not be encrypted; leave out the .age")
            return None
        if format == "sqlite":
            raise InputError(
                f"{target.name} cannot be encrypted; ask for it with --plain (plain=True), "
                "or export a .jsonl"
            )
        return keys.secret

    def _warn_if_ahead(self) -> None:
        with self._context.read_own() as snapshot:
            is_ahead = times.is_ahead(snapshot, self._context.calendar.now())
        if is_ahead:
            warn(
                "this store has writes that are dated far ahead of the clock, and other stores "
                "will not take those; run `agidb doctor`",
                SyncWarning,
            )

    def _plausible(self, source: Path, incoming: Iterable[Placed]) -> Iterator[Placed]:
        now = self._context.calendar.now()
        for place, record in incoming:
            try:
                require_plausible_time(record, now)
            except InputError as error:
                raise InputError(f"{source}, {place}: {error}") from None
            yield place, record

    def _header(self) -> ExportRecord:
        context, settings = self._context, self._context.store.settings
        return {
            "type": jsonl.MARK,
            "version": VERSION,
            "exported_at": jsonl.time_text(context.calendar.now()),
            "namespace": context.namespace,
            "user": context.user,
            "timezone": settings.timezone,
            "encoder": settings.encoder,
        }

    def _save_uses(self) -> None:
        if self._context.deferred.unwritten_uses() and not self._context.store.readonly:
            try:
                with self._context.write(moves_time=False) as transaction:
                    self._context.deferred.write_uses(transaction)
            except StoreError as error:  # a full disk must not keep the memories in
                message = f"the export lacks the latest access counts: {error}"
                warn(message, UpkeepWarning)

    def _checked_target(self, path: object, overwrite: bool) -> Path:
        target = self._outside_the_store(path)
        if _suffix(target) not in _FORMATS:
            raise InputError(
                f"{target.name} names no format; end it with .jsonl, .parquet, .csv or .db"
            )
        if target.is_dir() or (target.exists() and not overwrite):
            raise InputError(f"{target} already exists; name another file, or ask to overwrite it")
        if not target.parent.is_dir():
            raise InputError(f"there is no folder {target.parent}; create it, or name another")
        return target

    def _outside_the_store(self, path: object) -> Path:
        checked = folder.checked_path(path)
        for place in (checked, *checked.parents):
            if all(os.path.exists(place / name) for name in (folder.DATABASE, folder.MANIFEST)):
                raise InputError(f"{checked} is inside the store {place}; name a place outside it")
        return checked


def _suffix(target: Path) -> str:
    return Path(target.name.lower().removesuffix(".age")).suffix


@contextmanager
def _writing(path: Path, secret: Secret | None) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        if secret is None:
            yield file
        else:
            from agidb._base.age import encrypting

            with encrypting(file, secret) as stream:
                yield stream


def _read(source: Path, secret: Secret | None) -> Iterator[Placed]:
    """Yield an export's header and then its records, whatever its format."""
    opening: AbstractContextManager[io.BufferedReader]
    if not _start_of(source).startswith(_AGE):
        opening = source.open("rb")
    elif secret is None:
        raise EncryptionKeyError(
            f"{source} is encrypted; name its key with --export-key-file (export_key=)"
        )
    else:
        from agidb._base.age import decrypting

        opening = decrypting(source, secret)
    with opening as file:
        if not file.peek().startswith(parquet.MAGIC):
            yield from jsonl.read(source, file)
        else:  # which is read from its end
            yield from parquet.read(source, file if file.seekable() else io.BytesIO(file.read()))


def _counted(
    snapshot: Snapshot, types: list[str], counts: Counter[str], progress: Progress
) -> Iterator[ExportRecord]:
    episodes = sum(space.episodes for space in snapshot.spaces)
    for type in types:
        for record in stored(snapshot, type):
            counts[TABLES[type]] += 1
            if type == "episode" and not counts["episodes"] % _EPISODES_A_REPORT:
                progress(counts["episodes"], episodes)
            yield record
    progress(episodes, episodes)


def _types_for(target: Path, format: str, table: str | None) -> list[str]:
    if format == "csv":
        return [_type_of(table or "episodes")]
    if table is None:
        return list(FIELDS)
    if (format, table) == ("jsonl", "tombstones"):
        return ["salt", "restore", "tombstone"]
    raise InputError(
        f"{target.name} will hold every table; pass table only for a .csv, "
        "or as tombstones for a .jsonl"
    )


def _type_of(table: object) -> str:
    if not isinstance(table, str) or table not in _TYPES:
        raise InputError(f"there is no table {table!r:.60}; choose from {', '.join(_TYPES)}")
    return _TYPES[table]


def _start_of(path: Path) -> bytes:
    if not path.is_file():  # reading a pipe would take its start away
        return b""
    with path.open("rb") as file:
        return file.read(_SNIFFED_BYTES)
