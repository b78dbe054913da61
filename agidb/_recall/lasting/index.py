"""The marked statements of an engine's namespaces, kept between reads as columns without text."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._context import Context
from agidb._encode.statements import Mark, marks_of
from agidb._kernel.slots import NO_SLOT, Scope, Slots
from agidb._kernel.subsets import SKETCH_BYTES, Subset
from agidb._store.index import placements
from agidb._store.store import Snapshot
from agidb._store.tables import episodes, sentence_marks
from agidb._store.tables.sentence_marks import KINDS, MARK
from agidb.types.profile import Section

Places = NDArray[np.intp]
"""Positions among the statements."""

_COLUMNS = np.dtype(
    [
        *MARK.descr,
        *(("at", "i8"), ("speaker", "u4")),
        *(("is_own", "?"), ("is_safety", "?"), ("is_general", "?")),
    ],
    align=True,
)
_MIN_GUIDES, _MIN_GENERAL = 0.4, 0.5
_MAX_ALWAYS = 48
_SLOTS_AT_ONCE = 8192


class Statement(NamedTuple):
    seq: int
    slot: int
    """Of the passage that it starts in."""
    mark: Mark


class Guides(NamedTuple):
    """Some of the statements that say how a request should be met."""

    places: Places
    always: list[int]
    """The latest that are general instructions or matters of safety."""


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

    def __len__(self) -> int:
        return len(self.slots)

    def __getitem__(self, place: int) -> Statement:
        seq, start, end, kind, chance, guides, always, *_ = self.columns.item(place)
        mark = Mark(start, end, KINDS[kind], chance, guides, always)
        return Statement(seq, self.slots.item(place), mark)

    @cached_property
    def subset(self) -> Subset:
        return Subset(self.slots, self.columns["at"].copy(), self.sketches)

    @cached_property
    def may_be_the_users(self) -> NDArray[np.bool_]:
        """Which statements the user made, or are decisions, which may bind them all the same."""
        is_decision: NDArray[np.bool_] = self.columns["kind"] == KINDS.index(Section.DECISION)
        return is_decision | self.columns["is_own"].view(np.bool_)

    @cached_property
    def all_guides(self) -> Guides:
        is_plan = self.columns["kind"] == KINDS.index(Section.PLAN)
        return self.guides_at(np.flatnonzero((self.columns["guides"] >= _MIN_GUIDES) & ~is_plan))

    def guides_of(self, speakers: list[int], *, only_theirs: bool) -> Guides:
        """Return those that may be the user's, and those of some other speakers.

        With `only_theirs`, the user's are just those that apply always.
        """
        guides = self._users_guides
        if only_theirs and self._own_speakers.isdisjoint(speakers):
            guides = Guides(guides.places[:0], guides.always)
        for speaker in speakers:
            places, their_speakers = self._others_guides
            theirs = self.guides_at(places[their_speakers == speaker])
            guides = Guides(
                np.concatenate([guides.places, theirs.places]),
                sorted(guides.always + theirs.always)[-_MAX_ALWAYS:],
            )
        return guides

    def guides_at(self, places: Places) -> Guides:
        return Guides(places, places[self._is_always[places]][-_MAX_ALWAYS:].tolist())

    @cached_property
    def _is_always(self) -> NDArray[np.bool_]:
        return self.columns["always"] >= 0.5

    @cached_property
    def _own_speakers(self) -> set[int]:
        return set(np.unique(self.columns["speaker"][self.columns["is_own"]]).tolist())

    @cached_property
    def _users_guides(self) -> Guides:
        places = self.all_guides.places
        return self.guides_at(places[self.may_be_the_users[places]])

    @cached_property
    def _others_guides(self) -> tuple[Places, NDArray[np.uint32]]:
        places = self.all_guides.places
        places = places[~self.may_be_the_users[places]]
        return places, self.columns["speaker"][places]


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
        return snapshot.kept(self, lambda: self._caught_up(snapshot))

    def _caught_up(self, snapshot: Snapshot) -> Statements:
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
        is_always, kinds = marks["always"] >= 0.5, marks["kind"]
        is_instruction = kinds == KINDS.index(Section.INSTRUCTION)
        columns["is_safety"] = (
            is_always & ~is_instruction & (kinds != KINDS.index(Section.DECISION))
        )
        columns["is_general"] = is_always & is_instruction & (marks["guides"] >= _MIN_GENERAL)
        is_own = np.bincount(columns["speaker"], minlength=1) > 0
        for number in (np.flatnonzero(is_own[1:]) + 1).tolist():
            name = episodes.speaker_name(snapshot, number)
            is_own[number] = context.first_person(name) == context.user
        columns["is_own"] = is_own[columns["speaker"]]
        return Statements(columns, slots, store.prefixes(slots, SKETCH_BYTES), {})


def _first_slots(store: Slots, seqs: NDArray[np.uint32], start: int) -> NDArray[np.uint32]:
    """Return the first slots of ascending episodes. In SQLite that would read all their texts."""
    if not len(seqs):
        return np.empty(0, np.uint32)
    firsts = np.full(seqs[-1] - seqs[0] + 2, NO_SLOT, np.uint32)  # the last is for all others
    for at in range(start, store.count, _SLOTS_AT_ONCE):
        rows = store.rows(np.arange(at, min(at + _SLOTS_AT_ONCE, store.count), dtype=np.uint32))
        firsts[np.minimum(rows["episode"] - seqs[0], len(firsts) - 1)] = rows["first"]
    found: NDArray[np.uint32] = firsts[seqs - seqs[0]]
    return found


def _joined(old: Statements, new: Statements) -> Statements:
    # As bytes, which NumPy copies many times faster than records.
    columns = np.concatenate([old.columns.view(np.uint8), new.columns.view(np.uint8)])
    slots = np.concatenate([old.slots, new.slots])
    sketches = np.concatenate([old.sketches, new.sketches])
    return Statements(columns.view(_COLUMNS), slots, sketches, old.chances)


def _before(known: Statements, slot: int) -> Statements:
    end = np.searchsorted(known.slots, slot)
    return Statements(known.columns[:end], known.slots[:end], known.sketches[:end], {})
