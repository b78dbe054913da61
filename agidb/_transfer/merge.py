"""The second pass: signing incoming records outside the write lock, and storing them in batches."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import groupby

from agidb._base.instants import EARLIEST
from agidb._context import Context
from agidb._encode.lexical import LexicalEncoder
from agidb._encode.model_catalog import hashes_of
from agidb._encode.quick import QuickStage
from agidb._encode.signer import Signer
from agidb._floors.beliefs.stances import Stances
from agidb._floors.episodic.index_entries import index_episode
from agidb._floors.record_search import sign_text
from agidb._floors.semantic.facts.extraction import derive_concepts, resolve_predicates
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._language.times import find_times
from agidb._store.forgetting import tombstones
from agidb._store.kinds import KINDS_BY_TYPE
from agidb._store.manifest import update_manifest
from agidb._store.store import Transaction
from agidb._store.tables import statements
from agidb._store.transfer import merge_writes
from agidb._store.transfer.export_rows import own_id, reason_id
from agidb._store.transfer.finder import Finder, UnlearnedIds
from agidb._transfer.applier import Applier, MissingRecordError
from agidb._transfer.format import COUNTED_TYPES, ExportRecord, batches, is_derived, written_at
from agidb._transfer.survey import Placed, Survey

_BATCH_SIZE = 1000
_RIVALS = ("fact", "mention", "alias")


class Merge:
    """One merge. Each batch leaves a sound store, so one that is cut short can be run again."""

    def __init__(self, context: Context, vocabulary: Vocabulary, survey: Survey) -> None:
        self._context, self._vocabulary, self._survey = context, vocabulary, survey
        self._unlearned, self._stances = UnlearnedIds(), Stances(context, None)
        self.changed = Counter[str]()
        """How many records of each type changed the store."""
        self.forgotten: list[str] = []
        """The places of records that stay out, since the store has forgotten them."""
        self.unmet: list[str] = []
        self.passed_over = False
        """Whether another store's consolidation was left for this one's to do again."""
        self._left_out = set(survey.corrections)
        self._own_latest, self._is_out_of_order = EARLIEST, False

    def run(
        self,
        incoming: Iterable[Placed],
        progress: Callable[[int], None],
        quick: QuickStage | None = None,
    ) -> None:
        done, has_statements = 0, False
        with self._context.read_own() as snapshot:
            self._own_latest = snapshot.recorded_at if snapshot.spaces else EARLIEST
        with ThreadPoolExecutor() as pool:
            for type, some in groupby(incoming, lambda placed: placed[1]["type"]):
                has_statements |= type == "statement"
                for batch in batches(some, _BATCH_SIZE, lambda placed: placed[1]):
                    if wanted := self._wanted(batch):
                        records = [record for _, record in wanted]
                        self._store(type, wanted, self._all_signed(records, quick, pool))
                    done += len(batch)
                    progress(done)
        if self._is_out_of_order or (has_statements and self._survey.keeps_consolidation):
            with self._context.write() as transaction:
                self._finish(transaction)
        if self.changed["percept"]:
            update_manifest(self._context.store, hashes_of)

    def _wanted(self, batch: list[Placed]) -> list[Placed]:
        """Leave out what is stored already or forgotten, so that it is not signed again."""
        type = batch[0][1]["type"]
        with self._context.read_own() as snapshot:
            finder = Finder(snapshot, self._unlearned, self._survey.readmit)
            if type in COUNTED_TYPES:
                table = "episodes" if type == "episode" else "records"
                absent = [one for one in batch if not finder.seq(table, one[1]["id"])]
                gone = {place for place, record in absent if finder.is_forgotten(record["id"])}
                self.forgotten += [
                    f"{place}: {finder.why_skipped(record['id'])}"
                    for place, record in absent
                    if place in gone
                ]
                batch = [one for one in absent if one[0] not in gone]
            elif type in ("restore", "tombstone"):  # the survey has seen to restores
                batch = [
                    one for one in batch if type == "tombstone" and self._survey.counts(one[1])
                ]
            elif type == "statement":
                batch = [
                    (place, record)
                    for place, record in batch
                    if not merge_writes.is_seen(
                        snapshot, finder.seq("episodes", record["episode_id"])
                    )
                ]
        if self._survey.keeps_consolidation:
            return batch
        stated = [one for one in batch if not is_derived(one[1])]
        self.passed_over |= len(stated) < len(batch)
        return stated

    def _all_signed(
        self, records: list[ExportRecord], quick: QuickStage | None, pool: Executor
    ) -> list[object]:
        signer, are_episodes = self._context.signer, records[0]["type"] == "episode"
        if quick and are_episodes:
            signer = quick.signer_for([(one["text"], one["speaker"]) for one in records])
        pure_python = signer.is_quick or isinstance(signer.encoder, LexicalEncoder)
        each = pool.map if are_episodes and not pure_python else map
        return list(each(partial(self._signed, signer), records))

    def _signed(self, signer: Signer, record: ExportRecord) -> object:
        calendar = self._context.calendar
        if kind := KINDS_BY_TYPE.get(record["type"]):
            text = kind.search_text(kind.imported_row(record, lambda _: None))
            return sign_text(text, signer) if text else None
        if record["type"] != "episode":
            return None
        periods = find_times(record["text"], calendar.moment(record["at"]), generous=True)
        return index_episode(
            record["text"], record["speaker"], periods, signer, record["media_hashes"]
        )

    def _store(self, type: str, batch: list[Placed], signed: list[object]) -> None:
        with self._context.write() as transaction:
            if self._survey.readmit and type != "tombstone":
                ids = (id for _, record in batch for id in (own_id(record), reason_id(record)))
                tombstones.end_local(transaction, list(filter(None, ids)))
            now, finder = transaction.now, Finder(transaction, self._unlearned)
            ontology = self._vocabulary.ontology(transaction)
            applier = Applier(transaction, finder, ontology, self._stances)
            changes = [
                record
                for (place, record), signature in zip(batch, signed, strict=True)
                if self._apply(applier, finder, place, record, signature)
            ]
            applier.finish()
            times = [at for record in changes if (at := written_at(record))]
            transaction.now = self._after(now, max(times, default=EARLIEST))
            if changes:
                self._note_changes(transaction, type)
        self.changed[type] += len(changes)
        if type in _RIVALS and any(one["known_from"] < self._own_latest for one in changes):
            self._is_out_of_order = True

    def _apply(
        self, applier: Applier, finder: Finder, place: str, record: ExportRecord, signed: object
    ) -> bool:
        type, id = record["type"], own_id(record)
        is_counted = type in COUNTED_TYPES
        needed = id
        try:
            if type == "tombstone" or not (id in self._left_out or finder.is_forgotten(id)):
                return applier.apply(record, signed)
        except MissingRecordError as error:
            if (needed := str(error)) not in self._left_out and not finder.is_forgotten(needed):
                self.unmet.append(f"{place}: it needs {needed}, which is not in this store")
                return False
            self._left_out.update([id] if id and is_counted else [])
        self.forgotten += [f"{place}: {finder.why_skipped(needed)}"] * is_counted
        return False

    def _after(self, now: int, latest: int) -> int:
        """Return a time strictly after all that has been received, for the next write.

        Stores whose clocks lag stand still at that time, so each steps past it by its own amount.
        """
        if latest < now:
            return now
        return latest + 1 + int.from_bytes(self._context.store.entropy(2))

    def _note_changes(self, transaction: Transaction, type: str) -> None:
        if type == "tombstone":
            transaction.raise_forgettings()
        elif type == "predicate":
            resolve_predicates(transaction, self._vocabulary)
        transaction.raise_revision()

    def _finish(self, transaction: Transaction) -> None:
        if self._is_out_of_order:
            derive_concepts(transaction, merge_writes.put_in_order(transaction))
        if self._survey.keeps_consolidation and (last := merge_writes.last_seen(transaction)):
            statements.finish(transaction, last)
        transaction.raise_revision()
