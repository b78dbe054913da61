"""Bringing a store and a vault to the union of the two, less what either has forgotten.

Comparing all of the store with all of the vault puts right any line that is lost, torn or delivered
twice. Where the two were in step and have only grown since, comparing what is new gives the same.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import filelock

from agidb._base.warn import warn
from agidb._context import Context
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._forgetting import Forgetting
from agidb._language.name_keys import name_key
from agidb._store.forgetting import tombstones
from agidb._store.store import MAX_CLOCK_SKEW
from agidb._store.tables import audit
from agidb._store.transfer import sync_marks
from agidb._store.transfer.export_rows import REASON_FIELDS, own_id, reason_id
from agidb._store.transfer.finder import Finder, UnlearnedIds
from agidb._store.transfer.sync_marks import Marks, SyncMarks
from agidb._transfer import jsonl
from agidb._transfer.extents import Extent
from agidb._transfer.format import (
    DERIVING_EXTRACTORS,
    FIELDS,
    VERSION,
    ExportRecord,
    is_derived,
    stored,
    written_at,
)
from agidb._transfer.git_vault import VaultRepository
from agidb._transfer.merge import Merge
from agidb._transfer.survey import Placed, apply_tombstones, require_plausible_time, survey
from agidb._transfer.vault import Extents, Vault, device_name, digest_of, name_of
from agidb.errors import InputError, StoreError, SyncWarning
from agidb.types.transfer import SyncReport

# Each device consolidates, and lets fade, by its own use.
_SYNCED = [type for type in FIELDS if type not in ("statement", "use", "fading")]
_OF_FORGETTING = ("salt", "restore", "tombstone")
_REFERENCES = ("episode_id", "supersedes", "update_id", "corrected_by", "revises", "rival")
_ID = re.compile(rb"[a-z]+_[0-9a-f]{8,64}")
_OF_AN_EPISODE = re.compile(rb'"(?:episode_)?id":"ep_')
_A_REASON = re.compile(f'"(?:{"|".join(REASON_FIELDS.values())})":'.encode())
_PUSHES = 3


class Sync:
    def __init__(
        self,
        context: Context,
        vocabulary: Vocabulary,
        forgetting: Forgetting,
        root: Path,
        plain: bool,
    ) -> None:
        self._context, self._vocabulary, self._forgetting = context, vocabulary, forgetting
        self._root, self._counts = root, Counter[str]()
        self._skipped: list[str] = []
        self._other_users: list[str] = []
        self._created = False
        self._redated: set[bytes] = set()
        keys = context.store.keys
        with context.read_own() as snapshot:
            device = device_name(context.store.path, tombstones.own_salt(snapshot))
        self._vault = Vault(root, context.namespace, device, keys.secret if keys else None, plain)
        way = f"{VERSION} {self._vault.cipher.is_plain} {self._vault.own_file.absolute()}"
        self._marks = SyncMarks(context.store, digest_of(os.fsencode(way)).hex())
        self._awaits_expiry = False

    def run(self, push: bool | None) -> SyncReport:
        repository = VaultRepository(self._root) if (self._root / ".git").exists() else None
        if push is None:
            push = bool(repository and repository.is_set_to_push)
        if push and not (repository and repository.remote):
            raise InputError(
                f"{self._root} has no Git remote to push to; clone one, or sync without pushing"
            )
        try:
            with filelock.FileLock(self._context.store.path / "sync.lock", mode=0o600):
                self._vault.prepare()
                if repository:
                    self._through(repository, push)
                else:
                    self._exchange()
        except OSError as error:
            raise StoreError(
                f"cannot sync through {self._root} ({error.strerror or error}); check that folder"
            ) from error
        if self._other_users:
            warn(
                f'"I" is {self._context.user!r} here, and someone else on the device '
                f"{', '.join(self._other_users)}; open each with the same user, and join the facts "
                "stored so far with concepts.merge",
                SyncWarning,
            )
        if others := sorted(self._vault.unreadable - {self._vault.own_file}):
            problem = "has lines that are under another key, or not encrypted, and were not read"
            self._skipped += [f"{file.name}: {problem}" for file in others]
            warn(
                f"{others[0]} {problem}; give its device this one's key and sync there, or delete "
                "the file if that device is gone",
                SyncWarning,
            )
        counts = ("received", "sent", "unlearned", "erased", "restored", "purged")
        return SyncReport(
            self._vault.own_file,
            **{name: self._counts[name] for name in counts},
            skipped=tuple(self._skipped),
            git=bool(repository),
            pushed=push,
            created=self._created,
        )

    def _through(self, repository: VaultRepository, push: bool) -> None:
        repository.commit(self._vault.folder)
        for attempts_left in reversed(range(_PUSHES)):
            repository.pull()
            self._vault.prepare()
            self._exchange()
            repository.commit(self._vault.folder)
            try:
                if push:
                    repository.push()
                return
            except StoreError:  # another device may have pushed first
                if not attempts_left:
                    raise

    def _exchange(self) -> None:
        self._skipped, before = [], self._counts.copy()
        self._vault.require_fitting_key()
        self._created |= not self._vault.files()
        self._other_users = self._vault.other_users(name_key(self._context.user))
        if not self._compare_new():
            self._skipped = []
            self._compare_all()
        self._log(self._counts - before)

    def _compare_all(self) -> None:
        marks, extents = self._marks.start(), self._vault.extents()
        own = {same for _, same in self._own_lines()}
        lines = (
            (file, number, line)
            for file in self._vault.files()
            for number, line in self._vault.lines_of(file)
            if digest_of(line) not in own
        )
        incoming = sorted(self._records(lines), key=_order)
        self._awaits_expiry = any(one.get("erased") and one["unlearning"] for _, one in incoming)
        has_changed, is_settled = self._receive(incoming)
        in_vault = self._purge()
        self._vault.close_gaps()
        has_changed |= self._marks.advance() != marks
        candidates = self._own_lines() if has_changed or not own <= in_vault else ()
        unsent = (line for line, same in candidates if same not in in_vault)
        self._send(unsent, extents if is_settled else None)

    def _compare_new(self) -> bool:
        """Exchange what either side has gained. Return False unless that is all there is to do."""
        if not (confirmed := self._marks.confirmed()):
            return False
        (marks, seen), vault = confirmed, self._vault
        if seen["at"] > self._context.calendar.now() or not vault.cipher.has_key_of(seen["key"]):
            return False
        known = {name: Extent(*extent) for name, extent in seen["files"].items()}
        if not (extents := vault.extents(known)):
            return False
        lines = [
            (file, number, line)
            for file in vault.files()
            for number, line in vault.lines_of(file, known.get(name_of(file), Extent()))
        ]
        incoming = sorted(self._records(lines), key=_order)
        is_own_ahead = any(file == vault.own_file for file, _, _ in lines)
        is_all_read = len(incoming) == len(lines) and not vault.unreadable
        if is_own_ahead or not is_all_read or self._touch_forgetting(incoming):
            return False
        self._awaits_expiry = seen["awaits_expiry"]
        if (incoming or self._awaits_expiry) and not self._receive(incoming)[1]:
            return False
        with self._context.read_own() as snapshot:
            is_idle = extents == known and sync_marks.latest(snapshot) == marks
        if is_idle:
            return self._marks.confirmed() is not None
        if not self._marks.advance():
            return False
        received = {digest_of(line) for _, _, line in lines}
        self._send((line for line, same in self._own_lines(marks) if same not in received), extents)
        return True

    def _send(self, lines: Iterable[str], compared: Extents | None) -> None:
        """Append the lines, and confirm the marks if the vault is still as it was `compared`."""
        vault = self._vault
        if self._skipped or vault.unreadable or vault.extents(compared or {}) != compared:
            compared = None
        self._counts["sent"] += (sent := vault.append(lines))
        if compared is not None and (files := vault.extents_after_append(compared, sent)):
            self._marks.confirm(
                {
                    "at": self._context.calendar.now(),
                    "key": vault.cipher.key_check(),
                    "awaits_expiry": self._awaits_expiry,
                    "files": files,
                }
            )

    def _touch_forgetting(self, incoming: list[Placed]) -> bool:
        """Return whether any of the records forgets or restores, or names what has been erased."""
        ids = {id for _, record in incoming for id in _ids_in(record) if id}
        with self._context.read_own() as snapshot:
            names_erased = bool(tombstones.erased_ids(snapshot, ids))
        return names_erased or any(record["type"] in _OF_FORGETTING for _, record in incoming)

    def _await_episodes(self, incoming: list[Placed]) -> bool:
        """Return whether an episode that is yet to arrive could change what these records do."""
        ids = {
            id
            for _, one in incoming
            for id in (one.get("corrected_by"), *one.get("evidence", ()), *one.get("against", ()))
            if id
        }
        if not ids:
            return False
        with self._context.read_own() as snapshot:
            finder = Finder(snapshot, UnlearnedIds())
            return not all(finder.seq("episodes", id) or finder.is_forgotten(id) for id in ids)

    def _log(self, counts: Counter[str]) -> None:
        """Audit the sync. Idle ones may come every minute, so a run of them leaves one entry."""
        with self._context.read_own() as snapshot:
            is_idle = not counts and audit.last_action(snapshot) in (None, "sync")
        if not is_idle:
            with self._context.write(moves_time=False) as transaction:
                audit.append(transaction, "sync", counts=counts)

    def _receive(self, incoming: list[Placed]) -> tuple[bool, bool]:
        """Merge the vault's records into the store.

        Return whether it has changed, and whether the records need never be merged again.
        """
        surveyed = partial(survey, self._context, incoming, from_export=False)
        found = surveyed()
        left = apply_tombstones(self._forgetting, found, surveyed, "forgotten on another device")
        left.keeps_consolidation = False
        merge = Merge(self._context, self._vocabulary, left)
        merge.run(incoming, lambda done: None)
        if self._awaits_expiry:
            self._forgetting.enforce(retention=False)  # its 30 days may have run out here too
        self._skipped += merge.unmet
        self._counts.update(
            received=merge.changed.total(),
            unlearned=len(found.to_unlearn),
            erased=len(found.to_erase),
            restored=found.returning,
        )
        has_forgotten = bool(found.to_forget or found.to_restore)
        is_settled = not (has_forgotten or merge.unmet or self._await_episodes(incoming))
        return has_forgotten or bool(merge.changed.total()), is_settled

    def _records(self, lines: Iterable[tuple[Path, int, bytes]]) -> Iterator[Placed]:
        now = self._context.calendar.now()
        with self._context.read_own() as snapshot:
            horizon = max(now, snapshot.recorded_at) + MAX_CLOCK_SKEW
        for file, number, line in lines:
            place = f"{file.name}, line {number}"
            try:
                record = jsonl.record_of(jsonl.parsed(line))
                if file == self._vault.own_file and (written_at(record) or 0) > horizon:
                    self._redated.add(digest_of(line))  # by the doctor, and so sent anew
                    continue
                require_plausible_time(record, now)
            except InputError as error:
                self._skipped.append(f"{place}: {error}")
                continue
            if _is_synced(record):
                yield place, record

    def _purge(self) -> set[bytes]:
        """Take what is erased out of every file. Return the digests of the lines that stay."""
        with self._context.read_own() as snapshot:
            sent = filter(_is_synced, stored(snapshot, "tombstone"))
            erased = {one["id"] for one in sent if one["erased"]}
        self._vault.purge_unread(lambda line: _holds(line, erased))
        kept = set()
        for file in self._vault.files():
            doomed = set()
            for _, line in self._vault.lines_of(file):
                if _holds(line, erased):
                    doomed.add(digest_of(line))
                    self._counts["purged"] += 1
                elif self._redated and digest_of(line) in self._redated:
                    doomed.add(digest_of(line))
                else:
                    kept.add(digest_of(line))
            if doomed:
                self._vault.rewrite(file, doomed)
        return kept

    def _own_lines(self, after: Marks | None = None) -> Iterator[tuple[str, bytes]]:
        """Yield each line that the store would send, with its digest."""
        with self._context.read_own() as snapshot:
            derived = set(
                sync_marks.resting_on(snapshot, after, DERIVING_EXTRACTORS) if after else ()
            )
            for type in _SYNCED:
                for record in filter(_is_synced, stored(snapshot, type, after)):
                    if (
                        is_derived(record)
                        or {*map(record.get, ("id", "revises", "rival"))} & derived
                    ):
                        derived.add(record["id"])
                    else:
                        line = jsonl.line_of(record)
                        yield line, digest_of(line.encode())


def _is_synced(record: ExportRecord) -> bool:
    return record["type"] in _SYNCED and not record.get("only_in")


def _order(placed: Placed) -> tuple[int, int]:
    """Return the sort key that puts a record after those that it needs."""
    record = placed[1]
    return _SYNCED.index(record["type"]), record.get("recorded_at") or record.get("known_from") or 0


def _holds(line: bytes, erased: set[str]) -> bool:
    if not erased:
        return False
    names_one = any(id.decode() in erased for id in _ID.findall(line))
    if not names_one and _OF_AN_EPISODE.search(line) and not _A_REASON.search(line):
        return False  # so that most lines need no parsing
    try:
        record: ExportRecord = jsonl.record_of(jsonl.parsed(line))
    except InputError:  # torn, perhaps, and its id comes before its words
        return names_one
    return record["type"] != "tombstone" and not _ids_in(record).isdisjoint(erased)


def _ids_in(record: ExportRecord) -> set[str | None]:
    return {own_id(record), reason_id(record), *map(record.get, _REFERENCES)}
