"""Where episodes lie in the signature file, and moving them up over the slots of erased ones.

An episode is *held* while it has slots: it is live, or unlearned and can still be restored. Held
episodes lie in the order of their seqs. All of this covers every namespace.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.postings import IMPACT_BITS
from agidb._kernel.slots import NO_SLOT, ROW, Slots
from agidb._store.index import dead_slots
from agidb._store.index.slot_files import Block
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import media
from agidb.errors import DamagedStoreError

Held = NDArray[np.void]
"""Episodes, with the fields of `PLACE`."""

PLACE = ("episode", "space", "session", "speaker", "at", "recorded_at", "first", "passages")
"""The fields of a slot's row that repeat its episode's columns."""

_COLUMNS = (
    "seq, space, ifnull(session, 0), ifnull(speaker, 0), at, recorded_at, first_slot, passages"
)
_HELD = np.dtype([(field, np.int64) for field in PLACE])
_BATCH_SLOTS = 512
_BATCH_LISTS = 4096
_DAMAGED_INDEX = "the index is damaged; run `agidb doctor --repair`"
_AMONG = "IN (SELECT value FROM json_each(?1))"


class IndexInput(NamedTuple):
    """What an episode's slots and postings are derived from."""

    text: str
    speaker: str | None
    session_id: str | None
    source: str | None
    metadata: str | None
    media_hashes: str | None
    live: bool


def held_after(snapshot: Snapshot, seq: int) -> Held:
    """Return the held episodes that follow `seq`, a few hundred slots' worth."""
    rows = snapshot.rows(
        f"SELECT {_COLUMNS} FROM episodes WHERE seq > ?1"
        f" UNION ALL SELECT {_COLUMNS} FROM forgotten_episodes WHERE seq > ?1"
        " ORDER BY seq LIMIT ?2",
        *(seq, _BATCH_SLOTS),
    )
    held = np.array(rows, _HELD)
    return held[starts_of(held) < _BATCH_SLOTS]


def batches(snapshot: Snapshot) -> Iterator[Held]:
    seq = 0
    while len(held := held_after(snapshot, seq)):
        yield held
        seq = int(held["episode"][-1])


def last_seq(snapshot: Snapshot) -> int:
    """Return the highest seq that any episode has had."""
    return snapshot.value("SELECT seq FROM sqlite_sequence WHERE name = 'episodes'") or 0


def count_through(snapshot: Snapshot, seq: int) -> int:
    """Count the held episodes up to and including `seq`."""
    count: int = snapshot.value(
        "SELECT (SELECT count(*) FROM episodes) - (SELECT count(*) FROM episodes WHERE seq > ?1)"
        " + (SELECT count(*) FROM forgotten_episodes WHERE seq <= ?1)",
        seq,
    )
    return count


def spread(snapshot: Snapshot, count: int, *, with_claims: bool = False) -> list[int]:
    """Return the seqs of up to `count` live episodes of the namespaces, spread from old to new."""
    table, seq = ("claims", "episode") if with_claims else ("episodes", "seq")
    query = (
        f"SELECT {seq} FROM {table} WHERE {seq} >= ? AND +{snapshot.in_spaces} ORDER BY 1 LIMIT 1"
    )
    starts = np.linspace(1, last_seq(snapshot), count).astype(int).tolist()
    return sorted({snapshot.value(query, s, *snapshot.space_numbers) for s in starts} - {None})


def starts_of(held: Held) -> NDArray[np.int64]:
    """Return the slot at which each episode would start, if they lay end to end from 0."""
    starts: NDArray[np.int64] = np.cumsum(held["passages"]) - held["passages"]
    return starts


def mapped(slots: Slots, held: Held) -> Block:
    """Copy these episodes' slots out of the mapped file."""
    numbers = dead_slots.slots_of(held["first"], held["passages"]).astype(np.uint32)
    return Block.of(slots, numbers)


def rows_of(held: Held) -> NDArray[np.void]:
    """Make a row for each slot, with only the fields of `PLACE` filled in."""
    rows = np.zeros(len(held), ROW)
    for field in PLACE:
        rows[field] = held[field]
    rows["previous"] = rows["next"] = NO_SLOT
    return np.repeat(rows, held["passages"])


def sources(snapshot: Snapshot, seqs: Sequence[int]) -> dict[int, IndexInput]:
    def name(kind: str) -> str:
        return (
            f"ifnull((SELECT name FROM {kind}s WHERE seq = e.{kind}),"
            f" (SELECT name FROM forgotten_{kind}s WHERE space = e.space AND seq = e.{kind}))"
        )

    columns = f"seq, text, {name('speaker')}, {name('session')}, source, metadata"
    rows = snapshot.rows(
        f"SELECT {columns}, {media.hashes_column()}, TRUE FROM episodes e WHERE seq {_AMONG}"
        f" UNION ALL SELECT {columns}, {media.hashes_column('forgotten_')}, FALSE"
        f" FROM forgotten_episodes e WHERE seq {_AMONG}",
        json.dumps(seqs),
    )
    return {row[0]: IndexInput._make(row[1:]) for row in rows}


def erased_slots(snapshot: Snapshot) -> int:
    return int(snapshot.value("SELECT total(passages) FROM dead_slots WHERE state != 'forgotten'"))


def close_gaps(transaction: Transaction, last_slots: Mapping[int, int]) -> None:
    """Renumber all that names a slot, as if the erased ones had never been.

    `last_slots` has the new first slot of each session's latest episode.
    """
    gaps = transaction.rows(
        "DELETE FROM dead_slots WHERE state != 'forgotten' RETURNING first_slot, passages"
    )
    if not gaps:
        return
    moves = _Moves(sorted(gaps))
    for table in ("episodes", "forgotten_episodes"):
        _move_episodes(transaction, table, moves)
    for table in ("mentioned_times", "forgotten_mentioned_times", "dead_slots"):
        _move_keyed(transaction, table, moves)
    _move_entries(transaction, "postings", ("seq",), "entries", moves)
    _move_entries(transaction, "terms", ("space", "term"), "tail", moves)
    for table in ("sessions", "forgotten_sessions"):
        rows = transaction.rows(f"SELECT rowid, seq FROM {table} WHERE last_slot >= ?", moves.first)
        transaction.run_many(
            f"UPDATE {table} SET last_slot = ? WHERE rowid = ?",
            [(last_slots.get(seq), rowid) for rowid, seq in rows],
        )
    transaction.slot_count -= moves.total


class _Moves:
    """Maps old slot numbers to new: a slot moves up by the length of the gaps before it."""

    def __init__(self, gaps: Sequence[tuple[int, int]]) -> None:
        self._starts, lengths = np.array(gaps, np.int64).T
        self._ends = np.append(0, self._starts + lengths)
        self._shifts = np.append(0, np.cumsum(lengths))
        self.first, self.total = int(self._starts[0]), int(self._shifts[-1])

    def of(self, slots: NDArray[np.integer]) -> NDArray[np.int64]:
        gaps_before = self._starts.searchsorted(slots, "right")
        if (slots < self._ends[gaps_before]).any():
            raise DamagedStoreError(_DAMAGED_INDEX)
        moved: NDArray[np.int64] = slots - self._shifts[gaps_before]
        return moved


def _move_episodes(transaction: Transaction, table: str, moves: _Moves) -> None:
    rows = transaction.stream(
        f"SELECT seq, first_slot FROM {table} WHERE first_slot >= ? ORDER BY seq", moves.first
    )
    seqs, firsts = np.fromiter(rows, np.dtype((np.int64, 2))).T
    shifts = firsts - moves.of(firsts)
    edges = np.flatnonzero(np.diff(shifts, prepend=-1, append=-1))
    transaction.run_many(
        f"UPDATE {table} SET first_slot = first_slot - ? WHERE seq BETWEEN ? AND ?",
        np.column_stack([shifts[edges[:-1]], seqs[edges[:-1]], seqs[edges[1:] - 1]]).tolist(),
    )


def _move_keyed(transaction: Transaction, table: str, moves: _Moves) -> None:
    """Renumber a table by deleting and inserting, since `first_slot` is part of its key."""
    columns = transaction.column("SELECT name FROM pragma_table_info(?)", table)
    rows = transaction.rows(f"DELETE FROM {table} WHERE first_slot >= ? RETURNING *", moves.first)
    at = columns.index("first_slot")
    moved = moves.of(np.array([row[at] for row in rows], np.int64)).tolist()
    transaction.run_many(
        f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})",
        [(*row[:at], slot, *row[at + 1 :]) for row, slot in zip(rows, moved, strict=True)],
    )


def _move_entries(
    transaction: Transaction, table: str, key: tuple[str, ...], column: str, moves: _Moves
) -> None:
    names, marks = ", ".join(key), ", ".join("?" * len(key))
    after: Sequence[object] = (0, "")[: len(key)]
    while rows := transaction.rows(
        f"SELECT {column}, {names} FROM {table} WHERE ({names}) > ({marks})"
        f" ORDER BY {names} LIMIT {_BATCH_LISTS}",
        *after,
    ):
        if any(len(row[0]) % 4 for row in rows):
            raise DamagedStoreError(_DAMAGED_INDEX)
        entries = np.frombuffer(b"".join(row[0] for row in rows), "<u4")
        slots = entries >> IMPACT_BITS
        moved = (entries - ((slots - moves.of(slots)) << IMPACT_BITS)).astype("<u4").tobytes()
        changes, end = [], 0
        for old, *row_key in rows:
            start, end = end, end + len(old)
            if moved[start:end] != old:
                changes.append((moved[start:end], *row_key))
        transaction.run_many(
            f"UPDATE {table} SET {column} = ? WHERE ({names}) = ({marks})", changes
        )
        after = rows[-1][1:]
