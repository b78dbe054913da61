"""The marked statements of an engine's namespaces, kept between reads."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from agidb._encode.statements import Mark, marks_of
from agidb._store.store import Snapshot
from agidb._store.tables import sentence_marks
from agidb._store.tables.sentence_marks import Placed
from agidb.types.profile import Section

_COLUMNS = np.dtype([("slot", "u4"), ("guides", "f4"), ("always", "f4"), ("is_decision", "?")])


class Statement(NamedTuple):
    seq: int
    slot: int
    """Of the passage that it starts in."""
    speaker: str | None
    mark: Mark


class Statements:
    """Some statements, with the columns that a search goes by."""

    def __init__(self, new: Sequence[Statement], old: "Statements | None" = None) -> None:
        self.all: list[Statement] = [*old.all, *new] if old else list(new)
        rows = [
            (slot, m.guides * (m.kind != Section.PLAN), m.always, m.kind == Section.DECISION)
            for _, slot, _, m in new
        ]
        added = np.array(rows, _COLUMNS)
        self.columns: np.ndarray = np.concatenate([old.columns, added]) if old else added
        self.slots = np.ascontiguousarray(self.columns["slot"])


class _Read(NamedTuple):
    key: object
    slot_count: int
    last_seq: int
    statements: Statements


class StatementCache:
    """Threads that race here only repeat some work."""

    def __init__(self, max_unmarked: int) -> None:
        """The latest `max_unmarked` episodes of the queue are marked here, by their words."""
        self._max_unmarked = max_unmarked
        self._latest: _Read | None = None

    def of(self, snapshot: Snapshot) -> Statements:
        spaces = [(space.number, space.forgettings) for space in snapshot.spaces]
        key = (snapshot.generation, sentence_marks.changes(snapshot), spaces)
        read = self._latest
        if read is None or read.key != key or read.slot_count > snapshot.slot_count:
            waiting = sentence_marks.waiting(snapshot, self._max_unmarked)[::-1]
            guessed = [
                _statement(placed, mark)
                for placed, text in waiting
                for mark in marks_of(text, placed.speaker)
            ]
            read = _Read(key, -1, 0, Statements(guessed))
        if read.slot_count != snapshot.slot_count:
            rows = sentence_marks.after(snapshot, read.last_seq)
            new = [_statement(placed, Mark._make(mark)) for placed, mark in rows]
            statements = Statements(new, read.statements) if new else read.statements
            last_seq = new[-1].seq if new else read.last_seq
            read = self._latest = _Read(key, snapshot.slot_count, last_seq, statements)
        return read.statements


def _statement(placed: Placed, mark: Mark) -> Statement:
    passage = placed.starts and bisect_right(memoryview(placed.starts).cast("I"), mark.start, 1) - 1
    return Statement(placed.seq, placed.first_slot + (passage or 0), placed.speaker, mark)
