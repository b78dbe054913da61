"""The marked statements of an engine's namespaces, kept between reads as columns without text."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._context import Context
from agidb._encode.passages import LANES
from agidb._encode.signer import LANE_BITS
from agidb._encode.statements import Mark, marks_of
from agidb._kernel.alike import lane_similarities
from agidb._kernel.slots import NO_SLOT, Scope, Slots
from agidb._store.index import placements
from agidb._store.store import Snapshot
from agidb._store.tables import episodes, sentence_marks
from agidb._store.tables.sentence_marks import KINDS, MARK
from agidb.types.profile import Section

Places = NDArray[np.intp]
"""Positions among the statements."""

_COLUMNS = np.dtype(
    [*MARK.descr, ("speaker", "u4"), ("is_own", "?"), ("is_safety", "?"), ("at", "i8")], align=True
)
_NOT_SAFETY = [KINDS.index(Section.INSTRUCTION), KINDS.index(Section.DECISION)]
_SKETCH_BYTES = LANE_BITS // 8  # the start of a prefix
_TILE = LANES  # sketches, which the kernel compares with another at once
_MAX_TILES = 32  # whose prefixes are read whole
_MIN_GUIDES = 0.4
_MAX_GUIDES = 32  # lists, each for the speakers that some cue named
_BATCH = 8
_SLOTS_AT_ONCE = 8192


class Statement(NamedTuple):
    seq: int
    slot: int
    """Of the passage that it starts in."""
    mark: Mark


class Guides(NamedTuple):
    """Some of the statements that say how a request should be met."""

    places: Places
    slots: NDArray[np.uint32]
    always: Places
    """Those that are general instructions or matters of safety."""


class Statements:
    """Statements in the order of their slots, and what has been worked out about them."""

    def __init__(
        self,
        columns: NDArray[np.void],
        slots: NDArray[np.uint32],
        sketches: NDArray[np.uint8],
        chances: dict[tuple[int, ...], float],
    ) -> None:
        self.columns, self.slots, self.sketches = columns, slots, sketches
        self.chances = chances
        """That one sentence updates another, by their words. No later write changes it."""
        self.updates: dict[tuple[int, int], list[tuple[Statement, float]]] = {}
        """The nearest later statements that may update a sentence, with those chances."""
        self._guides: dict[tuple[int, ...] | None, Guides] = {}

    def __len__(self) -> int:
        return len(self.slots)

    def at(self, places: Places) -> list[Statement]:
        return [
            Statement(seq, slot, Mark(start, end, KINDS[kind], chance, guides, always))
            for (seq, start, end, kind, chance, guides, always, *_), slot in zip(
                self.columns.take(places).tolist(), self.slots[places].tolist(), strict=True
            )
        ]

    def each(self, places: Places) -> Iterator[tuple[int, Statement]]:
        """Yield some places with their statements, which are made only as they are needed."""
        for start in range(0, len(places), _BATCH):
            batch = places[start : start + _BATCH]
            yield from zip(batch.tolist(), self.at(batch), strict=True)

    @cached_property
    def _are_guiding(self) -> NDArray[np.bool_]:
        is_guiding: NDArray[np.bool_] = self.columns["guides"] >= _MIN_GUIDES
        is_guiding &= self.columns["kind"] != KINDS.index(Section.PLAN)
        return is_guiding

    @cached_property
    def may_be_the_users(self) -> NDArray[np.bool_]:
        """Which statements the user made, or are decisions, which may bind them all the same."""
        is_decision: NDArray[np.bool_] = self.columns["kind"] == KINDS.index(Section.DECISION)
        return is_decision | self.columns["is_own"].view(np.bool_)

    def guides(self, named: tuple[int, ...] | None) -> Guides:
        """Return those that may be the user's or are some speakers', or with None everyone's."""
        if (found := self._guides.get(named)) is None:
            wanted = self._are_guiding
            if named is not None:
                wanted = wanted & (self.may_be_the_users | np.isin(self.columns["speaker"], named))
            if len(self._guides) >= _MAX_GUIDES:
                self._guides.clear()
            found = self._guides[named] = self.guides_at(np.flatnonzero(wanted))
        return found

    def guides_at(self, places: Places) -> Guides:
        return Guides(places, self.slots[places], places[self.columns["always"][places] >= 0.5])

    def perhaps_near(self, prefix: NDArray[np.uint8], since: int) -> Places:
        """Return about a thousand statements at most, which the nearest since a time are among.

        Tiles of statements are chosen by their nearest sketch, so a distant one may be missed.
        """
        tiles = np.flatnonzero(self._latest_of_tiles >= since)
        whole = len(self._latest_of_tiles) * _TILE
        if len(tiles) > _MAX_TILES:
            sketches = self.sketches[:whole].reshape(-1, _TILE * _SKETCH_BYTES)[tiles[0] :]
            (best,) = lane_similarities(prefix[np.newaxis, :_SKETCH_BYTES], sketches)
            tiles = tiles[highest(best[tiles - tiles[0]], _MAX_TILES)]
        places = (tiles[:, np.newaxis] * _TILE + np.arange(_TILE)).ravel()
        places = np.concatenate([places, np.arange(whole, len(self))])
        return places[self.columns["at"][places] >= since]

    @cached_property
    def _latest_of_tiles(self) -> NDArray[np.int64]:
        times = self.columns["at"][: len(self) // _TILE * _TILE]
        latest: NDArray[np.int64] = times.reshape(-1, _TILE).max(axis=1)
        return latest


def highest(values: NDArray[np.float32], count: int) -> Places:
    """Return the positions of the highest values, ascending. The earlier wins a tie."""
    if len(values) <= count:
        return np.arange(len(values))
    found = np.flatnonzero(values >= np.partition(values, -count)[-count])
    if len(found) > count:
        found = np.sort(found[np.argsort(-values[found], kind="stable")[:count]])
    return found


class _Read(NamedTuple):
    key: object
    slot_count: int
    last_seq: int
    statements: Statements


class StatementCache:
    """A write only adds to it. Threads that race here only repeat some work."""

    def __init__(self, context: Context, max_unmarked: int) -> None:
        """The latest `max_unmarked` episodes of the queue are marked here, by their words."""
        self._context, self._max_unmarked = context, max_unmarked
        self._latest: _Read | None = None

    def of(self, snapshot: Snapshot) -> Statements:
        spaces = [(space.number, space.forgettings) for space in snapshot.spaces]
        key = (snapshot.generation, sentence_marks.changes(snapshot), spaces)
        read = self._latest
        if read is None or read.key != key:
            marks = sentence_marks.after(snapshot, 0)
            if guessed := list(self._guessed(snapshot)):
                marks = np.concatenate([np.array(guessed, MARK), marks])
                marks = marks[np.argsort(marks["seq"], kind="stable")]
            statements = self._placed(snapshot, marks, 0)
        elif read.slot_count < snapshot.slot_count:
            statements = read.statements
            if len(marks := sentence_marks.after(snapshot, read.last_seq)):
                statements = _joined(statements, self._placed(snapshot, marks, read.slot_count))
        elif read.slot_count > snapshot.slot_count:  # another thread has seen a later commit
            return _before(read.statements, snapshot.slot_count)
        else:
            return read.statements
        self._latest = _Read(key, snapshot.slot_count, placements.last_seq(snapshot), statements)
        return statements

    def _guessed(self, snapshot: Snapshot) -> Iterable[tuple[object, ...]]:
        for seq, speaker, text in sentence_marks.waiting(snapshot, self._max_unmarked):
            for start, end, kind, *chances in marks_of(text, speaker):
                yield seq, start, end, KINDS.index(kind), *chances

    def _placed(self, snapshot: Snapshot, marks: NDArray[np.void], first_slot: int) -> Statements:
        """Return the marks that are in these namespaces, whose episodes begin at a slot."""
        store, context = snapshot.slots, self._context
        slots = _first_slots(store, marks["seq"], first_slot)
        if not (admitted := store.admitted(slots, Scope(snapshot.space_numbers))).all():
            marks, slots = marks[admitted], slots[admitted]
        rows = store.rows(slots)
        inner = np.flatnonzero((rows["passages"] > 1) & (marks["start"] > 0))
        if sentences := marks[["seq", "start"]][inner].tolist():
            starts = sentence_marks.passage_starts(snapshot, {seq for seq, _ in sentences})
            passages = [bisect_right(starts[seq], start, 1) - 1 for seq, start in sentences]
            slots[inner] += np.array(passages, np.uint32)
        columns = np.empty(len(marks), _COLUMNS)
        columns[list(MARK.names or ())] = marks
        columns["speaker"], columns["at"] = rows["speaker"], rows["at"]
        columns["is_safety"] = (marks["always"] >= 0.5) & ~np.isin(marks["kind"], _NOT_SAFETY)
        is_own = np.bincount(columns["speaker"], minlength=1) > 0
        for number in (np.flatnonzero(is_own[1:]) + 1).tolist():
            name = episodes.speaker_name(snapshot, number)
            is_own[number] = context.first_person(name) == context.user
        columns["is_own"] = is_own[columns["speaker"]]
        return Statements(columns, slots, store.prefixes(slots, _SKETCH_BYTES), {})


def _first_slots(store: Slots, seqs: NDArray[np.uint32], start: int) -> NDArray[np.uint32]:
    """Return the first slots of ascending episodes. In SQLite that would read all their texts."""
    if not len(seqs):
        return np.empty(0, np.uint32)
    firsts = np.full(seqs[-1] - seqs[0] + 2, NO_SLOT, np.uint32)  # the last is for all others
    for at in range(start, store.count, _SLOTS_AT_ONCE):
        rows = store.rows(np.arange(at, min(at + _SLOTS_AT_ONCE, store.count), dtype=np.uint32))
        firsts[np.minimum(rows["episode"] - seqs[0], len(firsts) - 1)] = rows["first"]
    return firsts[seqs - seqs[0]]


def _joined(old: Statements, new: Statements) -> Statements:
    # As bytes, which NumPy copies many times faster than records.
    columns = np.concatenate([old.columns.view(np.uint8), new.columns.view(np.uint8)])
    slots = np.concatenate([old.slots, new.slots])
    sketches = np.concatenate([old.sketches, new.sketches])
    return Statements(columns.view(_COLUMNS), slots, sketches, old.chances)


def _before(known: Statements, slot: int) -> Statements:
    end = np.searchsorted(known.slots, slot)
    return Statements(known.columns[:end], known.slots[:end], known.sketches[:end], {})
