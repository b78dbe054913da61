"""Bringing a store and a vault to the union of the two, less what either has forgotten.

Nothing is remembered from one sync to the next: each compares all of the store with all of the
vault. So a line that is lost, torn or delivered twice is put right by the next.
"""

import re
from collections import Counter
from collections.abc import Iterator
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
from agidb._store.transfer.export_rows import REASON_FIELDS, own_id, reason_id
from agidb._transfer import jsonl
from agidb._transfer.format import FIELDS, ExportRecord, is_derived, stored, written_at
from agidb._transfer.git_vault import VaultRepository
from agidb._transfer.merge import Merge
from agidb._transfer.survey import Placed, apply_tombstones, require_plausible_time, survey
from agidb._transfer.vault import Vault, device_name, digest_of
from agidb.errors import InputError, StoreError, SyncWarning
from agidb.types.transfer import SyncReport

# Each device consolidates, and lets fade, by its own use.
_SYNCED = [type for type in FIELDS if type not in ("statement", "use", "fading")]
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
        self._vault = Vault(root, context.namespace, device, keys and keys.secret, plain)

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
        own = {same for _, same in self._own_lines()}
        has_changed = self._receive(sorted(self._unknown(own), key=_order))
        in_vault = self._purge()
        candidates = self._own_lines() if has_changed or not own <= in_vault else ()
        unsent = (line for line, same in candidates if same not in in_vault)
        self._counts["sent"] += self._vault.append(unsent)
        self._log(self._counts - before)

    def _log(self, counts: Counter[str]) -> None:
        """Audit the sync. Idle ones may come every minute, so a run of them leaves one entry."""
        with self._context.read_own() as snapshot:
            is_idle = not counts and audit.last_action(snapshot) in (None, "sync")
        if not is_idle:
            with self._context.write(moves_time=False) as transaction:
                audit.append(transaction, "sync", counts=counts)

    def _receive(self, incoming: list[Placed]) -> bool:
        """Merge the vault's records into the store, and return whether it has changed."""
        surveyed = partial(survey, self._context, incoming, from_export=False)
        found = surveyed()
        left = apply_tombstones(self._forgetting, found, surveyed, "forgotten on another device")
        left.keeps_consolidation = False
        merge = Merge(self._context, self._vocabulary, left)
        merge.run(incoming, lambda done: None)
        if any(record.get("erased") and record["unlearning"] for _, record in incoming):
            self._forgetting.enforce(retention=False)  # its 30 days may have run out here too
        self._skipped += merge.unmet
        self._counts.update(
            received=merge.changed.total(),
            unlearned=len(found.to_unlearn),
            erased=len(found.to_erase),
            restored=found.returning,
        )
        return bool(merge.changed.total() or found.to_forget or found.to_restore)

    def _unknown(self, known: set[bytes]) -> Iterator[Placed]:
        now = self._context.calendar.now()
        with self._context.read_own() as snapshot:
            horizon = max(now, snapshot.recorded_at) + MAX_CLOCK_SKEW
        for file in self._vault.files():
            for number, line in self._vault.lines_of(file):
                if digest_of(line) in known:
                    continue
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

    def _own_lines(self) -> Iterator[tuple[str, bytes]]:
        """Yield each line that the store would send, with its digest."""
        with self._context.read_own() as snapshot:
            derived: set[str] = set()
            for type in _SYNCED:
                for record in filter(_is_synced, stored(snapshot, type)):
                    if is_derived(record) or {record.get("revises"), record.get("rival")} & derived:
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
    ids = {own_id(record), reason_id(record), *map(record.get, _REFERENCES)}
    return record["type"] != "tombstone" and not ids.isdisjoint(erased)
