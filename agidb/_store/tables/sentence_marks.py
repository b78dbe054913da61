"""The sentences that are marked as lasting statements, and the episodes that await marking."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._store.forgetting.shadows import listed
from agidb._store.store import AMONG, Snapshot, Transaction
from agidb.types.profile import Section

MarkRow = tuple[int, int, str, float, float, float]
"""A sentence's start and end, its kind, and the three chances of the table."""

KINDS = tuple(map(str, Section))
MARK = np.dtype(
    [
        *(("seq", "u4"), ("start", "u2"), ("end", "u2"), ("kind", "u1")),
        *(("chance", "f8"), ("guides", "f8"), ("always", "f8")),
    ]
)
"""An episode and a `MarkRow`, whose kind is an index of `KINDS`."""

_CHANGES = "changes to marks"
_STEPS = 10_000  # a chance has four decimals
_KIND = " ".join(f"WHEN '{kind}' THEN {at}" for at, kind in enumerate(KINDS))
_CHANCE, _GUIDES, _ALWAYS = (
    f"CAST({name} * {_STEPS} + 0.5 AS INTEGER)" for name in ("chance", "guides", "always")
)
# Two lists of packed numbers, since a Python object for each mark would cost far more.
_PACKED = f"""
    SELECT group_concat((episode << 32) + (start << 16) + end),
        group_concat((CASE kind {_KIND} END << 48)
            + ({_CHANCE} << 32) + ({_GUIDES} << 16) + {_ALWAYS})
    FROM sentence_marks WHERE episode > ?
"""


def add(transaction: Transaction, seq: int, marks: Iterable[MarkRow]) -> None:
    if rows := [(seq, *mark) for mark in marks]:
        transaction.run_many("INSERT INTO sentence_marks VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def replace(transaction: Transaction, marks: Mapping[int, Sequence[MarkRow]]) -> None:
    """Give episodes new marks, and take them off the queue. One that has gone is passed over."""
    for seq, own in marks.items():
        if transaction.value("SELECT 1 FROM episodes WHERE seq = ?", seq):
            transaction.run("DELETE FROM sentence_marks WHERE episode = ?", seq)
            transaction.run("DELETE FROM unmarked WHERE episode = ?", seq)
            add(transaction, seq, own)
    transaction.run(
        "INSERT INTO settings VALUES (?, 1) ON CONFLICT DO UPDATE SET value = value + 1", _CHANGES
    )


def changes(snapshot: Snapshot) -> int:
    """Return a number that rises whenever marks are replaced, so that caches can tell."""
    return snapshot.value("SELECT value FROM settings WHERE name = ?", _CHANGES) or 0


def after(snapshot: Snapshot, seq: int) -> NDArray[np.void]:
    """Return each `MARK` of the episodes stored after this one, in order, from every namespace."""
    spans, values = (
        np.fromstring(one or "", np.int64, sep=",") for one in snapshot.value(_PACKED, seq)
    )
    marks = np.empty(len(spans), MARK)
    marks["seq"], marks["start"], marks["end"] = spans >> 32, spans >> 16 & 0xFFFF, spans & 0xFFFF
    marks["kind"] = values >> 48
    for name, shift in ("chance", 32), ("guides", 16), ("always", 0):
        marks[name] = (values >> shift & 0xFFFF) / _STEPS
    return marks


def passage_starts(snapshot: Snapshot, seqs: Collection[int]) -> dict[int, Sequence[int]]:
    """Return the first character of each passage of these episodes, which have several."""
    rows = snapshot.stream(f"SELECT seq, starts FROM episodes WHERE seq {AMONG}", listed(seqs))
    return {seq: memoryview(starts).cast("I") for seq, starts in rows}


def waiting(snapshot: Snapshot, limit: int) -> list[tuple[int, str | None, str]]:
    """Return the seq, speaker and text of the latest episodes that await marking."""
    return snapshot.rows(
        "SELECT e.seq, (SELECT name FROM speakers WHERE seq = e.speaker), text"
        " FROM unmarked CROSS JOIN episodes e ON e.seq = episode"
        f" WHERE +{snapshot.in_spaces} ORDER BY episode DESC LIMIT ?",
        *snapshot.space_numbers,
        limit,
    )


def unjudged_texts(snapshot: Snapshot, seqs: Collection[int]) -> dict[int, str]:
    """Return the texts of those of these episodes that the judge has not read."""
    query = f"SELECT seq, text FROM episodes WHERE seq {AMONG} AND seq NOT IN judged"
    return dict(snapshot.rows(query, listed(seqs)))


def count_waiting(snapshot: Snapshot) -> int:
    query = "SELECT count(*) FROM unmarked CROSS JOIN episodes ON seq = episode WHERE +"
    return int(snapshot.value(query + snapshot.in_spaces, *snapshot.space_numbers))
