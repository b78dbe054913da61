"""The second stage of an import: reading the facts of its episodes, and signing them in context.

Final signatures wait in the database, and now and then go into a new generation of the signature
file. So no slot changes under a reader, and a kill loses only the batch in hand.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from agidb._base.arguments import Progress
from agidb._base.instants import Calendar, zone_named
from agidb._base.warn import warn
from agidb._context import Context
from agidb._encode.runtime import cores
from agidb._floors.episodic.index_entries import index_episode, indexed_periods
from agidb._floors.semantic.facts.extraction import (
    ClaimExtractor,
    ClaimWriter,
    Extracted,
    derive_concepts,
)
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.updates.detector import UpdateDetector
from agidb._language.ontology import Ontology
from agidb._language.times import find_times
from agidb._maintenance.compaction import current_slots
from agidb._maintenance.signature_rewrite import Rewrite
from agidb._store import maintenance
from agidb._store.index import drafts, placements
from agidb._store.index.appending import Indexed
from agidb._store.index.placements import Held
from agidb._store.index.signatures import remove_files
from agidb._store.index.slot_files import DETAIL_BYTES, PREFIX_BYTES, Block
from agidb._store.store import Snapshot
from agidb._store.tables import episodes, sentence_marks, unrefined, verdicts
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.unrefined import Reader
from agidb._store.transfer import merge_writes
from agidb.errors import EncoderError, StoreError, UpkeepWarning
from agidb.types.extraction import Period

_KIND = "refine"
_EXTRACTED_AT_ONCE, _PASSAGES_AT_ONCE = 32, 128  # each about a second's work
_PLANNED_AT_ONCE = 4096
# Copying a slot costs a thousandth of signing it, so sixteen new files cost little.
_MIN_HELD_BYTES, _HELD_SHARE = 1 << 21, 1 / 16
_SIGNATURE = np.dtype(
    [("prefix", np.uint8, PREFIX_BYTES), ("detail", np.uint8, DETAIL_BYTES), ("traits", np.uint8)]
)

_Read = tuple[EpisodeRow, list[Period], Extracted]


class Refinery:
    def __init__(self, context: Context, vocabulary: Vocabulary, detector: UpdateDetector) -> None:
        self._context, self._vocabulary, self._detector = context, vocabulary, detector

    def waiting(self) -> int:
        with self._context.read_own() as snapshot:
            return unrefined.count(snapshot)

    def after_import(self, refine: bool) -> int:
        """Refine if asked to, and return how many episodes are left."""
        if refine:
            self.run(lambda done, total: None)
        return self.waiting()

    def run(self, progress: Progress, threads: int | None = None) -> int:
        """Refine all that waits, and return how many episodes that was.

        `progress` is told of steps, two for most episodes. It may raise, to stop the work.
        """
        context = self._context
        context.store.require_writable()
        if not (waiting := self.waiting()):
            return 0
        if not context.can_encode:
            raise EncoderError(
                f"{waiting:,} imported episode(s) await refining, which needs the store's "
                "encoder; open the store with it"
            )
        done, total = 0, self._steps_left()

        def tell_of_the_other_process() -> None:
            nonlocal done
            progress(done := max(total - self._steps_left(), 0), total)

        progress(done, total)
        with (
            maintenance.work_lock(context.store.path, "refining", tell_of_the_other_process),
            ThreadPoolExecutor(threads or cores()) as pool,
        ):
            for stage in (self._extract, self._sign):
                for count in stage(pool):
                    progress(done := min(done + count, total), total)
        progress(total, total)
        return waiting

    def extract_first(self) -> None:
        """Read the facts that wait, for work that rests on them and that must go on regardless."""
        context = self._context
        with context.read_own() as snapshot:
            if not unrefined.to_extract(snapshot, 1):
                return
        obstacle = "this engine is read-only, or has no encoder"
        if context.can_encode and not context.store.readonly:
            try:
                with ThreadPoolExecutor(cores()) as pool:
                    sum(self._extract(pool))
                return
            except StoreError as error:
                obstacle = str(error)
        warn(
            f"the facts and names of an import are not all read yet ({obstacle}); "
            "run `agidb refine`, and then this again",
            UpkeepWarning,
        )

    def _steps_left(self) -> int:
        with self._context.read_own() as snapshot:
            return sum(unrefined.steps_left(snapshot))

    def _extract(self, pool: Executor) -> Iterator[int]:
        """Read facts in the order of arrival, on which the spelling of a concept depends."""
        while True:
            with self._context.read_own() as snapshot:
                readers = unrefined.to_extract(snapshot, _EXTRACTED_AT_ONCE)
                found, ontology = (
                    episodes.by_seq(snapshot, [*readers]),
                    self._vocabulary.ontology(snapshot),
                )
            if not readers:
                return
            rows = [found[seq] for seq in readers]
            read = pool.map(self._read, rows, readers.values(), [ontology] * len(rows))
            self._save_facts(list(read))
            yield len(rows)

    def _read(self, row: EpisodeRow, reader: Reader, ontology: Ontology) -> _Read:
        settings = self._context.store.settings
        calendar = Calendar(zone_named(reader.timezone or settings.timezone))
        context = replace(self._context, user=reader.user or settings.user, calendar=calendar)
        extractor = ClaimExtractor(context, "builtin", ontology, self._detector.is_own)
        periods = find_times(row.text, calendar.moment(row.at), generous=True)
        return row, periods, extractor.extract(row.text, row.at, row.speaker, None, periods)

    def _save_facts(self, read: list[_Read]) -> None:
        with self._context.write(moves_time=False) as transaction:
            present = unrefined.take_to_extract(transaction, [row.seq for row, *_ in read])
            now, writer = transaction.now, ClaimWriter(transaction)
            for row, periods, extracted in read:
                if row.seq in present:
                    transaction.now = row.recorded_at  # a fact is known from when its text was
                    writer.record(row.seq, extracted)
                    unrefined.add_times(transaction, row.seq, indexed_periods(periods))
            transaction.now = now
            verdicts.requeue(transaction, present)  # since verdicts name claims
            if not unrefined.to_extract(transaction, 1):  # others may have been written meanwhile
                derive_concepts(transaction, merge_writes.put_in_order(transaction))
            transaction.raise_revision()

    def _sign(self, pool: Executor) -> Iterator[int]:
        context = self._context
        while True:
            with context.read_own() as snapshot:
                planned = unrefined.to_sign(snapshot, context.user, _PLANNED_AT_ONCE)
                held, slots = unrefined.held_bytes(snapshot), snapshot.slot_count
            if not planned:
                break
            enough = max(_MIN_HELD_BYTES, _HELD_SHARE * slots * _SIGNATURE.itemsize)
            for seqs in _batches(planned):
                if (held := held + self._sign_batch(seqs, pool.map)) >= enough:
                    held = self._publish()
                yield len(seqs)
        if held:
            self._publish()

    def _sign_batch(self, seqs: list[int], each: Callable[..., Iterator[Indexed]]) -> int:
        """Sign episodes and hold the signatures. Return their size."""
        with self._context.read_own() as snapshot:
            found = episodes.by_seq(snapshot, seqs)
        rows = {seq: found[seq] for seq in seqs if seq in found}  # some may be unlearned by now
        indexed = dict(zip(rows, each(self._indexed, rows.values()), strict=True))
        signed = {seq: _packed(one) for seq, one in indexed.items()}
        with self._context.write(moves_time=False) as transaction:
            unrefined.hold(transaction, signed)
            sentence_marks.replace(transaction, {seq: one.marks for seq, one in indexed.items()})
        return sum(map(len, signed.values()))

    def _indexed(self, row: EpisodeRow) -> Indexed:
        periods = find_times(row.text, self._context.calendar.moment(row.at), generous=True)
        return index_episode(row.text, row.speaker, periods, self._context.signer, None)

    def _publish(self) -> int:
        """Write the signature file afresh with what is held. Return how much is held after."""
        context = self._context
        published: set[int] = set()

        def refined_slots(snapshot: Snapshot, held: Held) -> Block | None:
            seqs = held["episode"].tolist()
            final = unrefined.held(snapshot, seqs[0], seqs[-1])
            published.update(final)
            block = current_slots(context, snapshot, held)
            return block and _overlaid(block, held, final)

        remove_files(drafts.left_behind(context.store.path, _KIND))
        rewrite = Rewrite(context, context.signer, _KIND, [refined_slots])
        with rewrite.finished() as transaction:
            unrefined.finish(transaction, published)
            rewrite.draft.commit(transaction)
        return 0


def _packed(indexed: Indexed) -> bytes:
    columns = zip(indexed.prefixes, indexed.details, indexed.traits, strict=True)
    return np.array(list(columns), _SIGNATURE).tobytes()


def _overlaid(block: Block, held: Held, final: dict[int, bytes]) -> Block:
    """Put final signatures into slots. What is damaged stays so, and is signed from its text."""
    if final:
        intact = block.intact()
        places = zip(
            placements.starts_of(held), held[["episode", "passages"]].tolist(), strict=True
        )
        for start, (seq, passages) in places:
            if len(final.get(seq, b"")) == passages * _SIGNATURE.itemsize:
                signatures = np.frombuffer(final[seq], _SIGNATURE)
                block.prefixes[start : start + passages] = signatures["prefix"]
                block.details[start : start + passages] = signatures["detail"]
                block.rows["traits"][start : start + passages] = signatures["traits"]
            elif seq in final:
                intact[start] = False
        block.rows["checksum"] = np.array(block.checksums(), np.uint32) ^ ~intact
    return block


def _batches(planned: list[tuple[int, int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    size = 0
    for seq, passages in planned:
        batch.append(seq)
        if (size := size + passages) >= _PASSAGES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
