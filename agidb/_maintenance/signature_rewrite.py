"""Writing the signature file afresh, for compaction, reindexing, refining and backup.

Slots are copied from wherever an intact copy lies, and signed from their text otherwise. Reads and
writes go on meanwhile. The write lock is taken for the last few episodes and the renumbering.
The draft is then renamed to the next generation. A reader that has the old file mapped finishes
its call there, and the disk gets that space back at the reader's next recall.

An erasure removes every draft. A running rewrite then copies what is still wanted into a new one,
and after two such setbacks it keeps the write lock until it is done.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._context import Context
from agidb._encode.signer import Signer
from agidb._floors.episodic.index_entries import index_episode
from agidb._language.times import find_times
from agidb._store.connections import failures_explained
from agidb._store.index import placements
from agidb._store.index.appending import Indexed
from agidb._store.index.drafts import AbandonedDraft, SignatureDraft
from agidb._store.index.placements import Held, IndexInput
from agidb._store.index.signatures import remove_files, remove_generations_before
from agidb._store.index.slot_files import Block
from agidb._store.store import Snapshot, Transaction
from agidb.errors import DamagedStoreError, StoreError

SlotSource = Callable[[Snapshot, Held], Block | None]
"""Offers the slots of these episodes. Each is checked before it is taken."""

_FROM_THE_TEXT = ("digest", "length", "lanes", "traits")
_IDENTITY = ("episode", "space", "at", "recorded_at", "passages")
_MAX_LENGTH = 0xFFFF
_TIMELESS = ("backup", "refine")  # they record nothing, so a wrong clock does them no harm
_UNLOCKED_TRIES = 2  # the next holds the write lock throughout, so that erasures cannot starve it


class _Batch(NamedTuple):
    held: Held
    block: Block
    sources: dict[int, IndexInput]
    """The texts of the episodes that no slot source had."""


class Rewrite:
    def __init__(
        self, context: Context, signer: Signer, kind: str, slot_sources: Sequence[SlotSource]
    ) -> None:
        """`kind` names the unfinished file."""
        self._write = partial(context.write, moves_time=kind not in _TIMELESS)
        self._context, self._signer, self._kind, self._slot_sources = (
            context,
            signer,
            kind,
            list(slot_sources),
        )
        self.signed = 0
        """How many episodes no slot source had."""
        self.draft: SignatureDraft

    @contextmanager
    def finished(self, *, resumable: bool = False) -> Iterator[Transaction]:
        """Yield a transaction once the draft has every held episode, ready for `draft.commit`.

        A `resumable` draft outlives an interruption, unless the disk was the cause.
        """
        made: list[SignatureDraft] = []
        keep = False
        with failures_explained(self._context.store.path):
            try:
                with self._locked(made) as transaction:
                    while batch := self._next_batch(transaction):
                        self._add(batch)
                    yield transaction
            except BaseException as error:
                keep = resumable and not isinstance(error, StoreError | OSError)
                raise
            finally:
                for draft in made:
                    draft.file.close()
                remove_files(draft.path for draft in made if not keep)
            transaction.signatures.unmap()  # Windows removes no file that is mapped
            remove_generations_before(self._context.store.path, transaction.generation)

    @contextmanager
    def _locked(self, made: list[SignatureDraft]) -> Iterator[Transaction]:
        """Fill a draft and take the write lock. If an erasure spoils it, copy it into another."""
        with self._write() as transaction:
            made.append(self._start(transaction))
        while True:
            self._catch_up()
            with self._write() as transaction:
                if self.draft.is_stale(transaction):
                    self._slot_sources.append(AbandonedDraft(self.draft.file).slots_of)
                    remove_files([self.draft.path])
                    made.append(self._start(transaction))
                    if len(made) <= _UNLOCKED_TRIES:
                        continue
                yield transaction
                return

    def _start(self, transaction: Transaction) -> SignatureDraft:
        self.draft = SignatureDraft(transaction, self._kind)
        return self.draft

    def _catch_up(self) -> None:
        """Add the episodes that there were at the start, so that this ends under any load."""
        for _ in range(2):  # the second time, for those that came during the first
            with self._context.read() as snapshot:
                goal = placements.last_seq(snapshot)
            while self.draft.last_seq < goal:
                with self._context.read() as snapshot:
                    batch = self._next_batch(snapshot)
                if not batch:
                    break
                self._add(batch)  # outside the snapshot, for which an erasure would wait
        self.draft.file.sync()

    def _next_batch(self, snapshot: Snapshot) -> _Batch | None:
        if not len(held := placements.held_after(snapshot, self.draft.last_seq)):
            return None
        rows, starts = placements.rows_of(held), placements.starts_of(held)
        block = Block.zeros(len(rows))._replace(rows=rows)
        lacking = np.ones(len(held), bool)
        for slot_source in self._slot_sources:
            if lacking.any() and (offered := slot_source(snapshot, held)):
                fit = offered.intact()
                for field in _IDENTITY:
                    fit &= offered.rows[field] == rows[field]
                taken = np.logical_and.reduceat(fit, starts) & lacking
                _copy(offered, block, np.repeat(taken, held["passages"]))
                lacking &= ~taken
        return _Batch(held, block, placements.sources(snapshot, held["episode"][lacking].tolist()))

    def _add(self, batch: _Batch) -> None:
        held, block, sources = batch
        lacking = np.isin(held["episode"], list(sources))
        for episode, start in zip(held[lacking], placements.starts_of(held)[lacking], strict=True):
            indexed = index_held(self._context, episode, sources[episode["episode"]], self._signer)
            _fill(block, slice(start, start + episode["passages"]), indexed)
            self.signed += 1
        self.draft.add(held, block)


def index_held(context: Context, episode: np.void, source: IndexInput, signer: Signer) -> Indexed:
    """Derive a stored episode's signatures and terms again from its text."""
    periods = find_times(source.text, context.calendar.moment(int(episode["at"])), generous=True)
    indexed = index_episode(source.text, source.speaker, periods, signer, source.media_hashes)
    if len(indexed.starts) != episode["passages"]:
        raise DamagedStoreError(
            "an episode's text no longer fits its slots; restore the store from a backup"
        )
    return indexed


def _copy(source: Block, target: Block, chosen: NDArray[np.bool_]) -> None:
    for field in _FROM_THE_TEXT:
        target.rows[field][chosen] = source.rows[field][chosen]
    target.prefixes[chosen], target.details[chosen] = (
        source.prefixes[chosen],
        source.details[chosen],
    )


def _fill(block: Block, slots: slice, indexed: Indexed) -> None:
    values = (indexed.digest, min(sum(indexed.lanes), _MAX_LENGTH), indexed.lanes, indexed.traits)
    for field, value in zip(_FROM_THE_TEXT, values, strict=True):
        block.rows[field][slots] = value
    block.prefixes[slots], block.details[slots] = indexed.prefixes, indexed.details
