"""Attention traces."""

import math
from array import array
from collections.abc import Iterable, Mapping
from typing import Any

from agidb._base.instants import EARLIEST, LATEST, Calendar, instant_of
from agidb._store.store import Snapshot, Transaction
from agidb.types.recall import AttentionTrace, Candidate

KEPT = 1000


def append(transaction: Transaction, traces: Iterable[AttentionTrace]) -> None:
    for trace in traces:
        if not transaction.value("SELECT 1 FROM traces WHERE id = ?", trace.id):
            _add(transaction, trace)
    old = "SELECT seq FROM traces WHERE space = ? ORDER BY seq DESC LIMIT -1 OFFSET ?"
    for table, key in (("trace_notes", "trace"), ("trace_candidates", "trace"), ("traces", "seq")):
        transaction.run(f"DELETE FROM {table} WHERE {key} IN ({old})", transaction.space, KEPT)


def _add(transaction: Transaction, trace: AttentionTrace) -> None:
    start, end = trace.period or (None, None)
    period = (instant_of(start) if start else EARLIEST, instant_of(end) if end else LATEST)
    signals = list(dict.fromkeys(name for one in trace.candidates for name in one.signals))
    seq = transaction.run(
        "INSERT INTO traces VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        *(trace.id, transaction.space, instant_of(trace.at), trace.cue),
        *(period if trace.period else (None, None)),
        "\n".join(signals),
    )
    noted: dict[str, Mapping[str, object]] = {
        "term": trace.terms,
        "correction": trace.corrections,
        "arm": trace.gathered,
        "activated": trace.activated,
    }
    notes = [(kind, *item) for kind, items in noted.items() for item in items.items()]
    transaction.run_many(
        "INSERT INTO trace_notes VALUES (?, ?, ?, ?, ?)",
        [(seq, position, *note) for position, note in enumerate(notes)],
    )
    transaction.run_many(
        "INSERT INTO trace_candidates VALUES (?, ?, ?, ?, ?)",
        [
            (seq, position, one.episode_id, _packed(one, signals), one.rejected)
            for position, one in enumerate(trace.candidates)
        ],
    )


def by_id(snapshot: Snapshot, id: str, calendar: Calendar) -> AttentionTrace | None:
    row = snapshot.value(
        "SELECT seq, at, cue, period_start, period_end, signals FROM traces"
        f" WHERE id = ? AND +{snapshot.in_spaces}",
        *(id, *snapshot.space_numbers),
    )
    if row is None:
        return None
    seq, at, cue, start, end, signals = row
    notes: dict[str, dict[str, Any]] = {"term": {}, "correction": {}, "arm": {}, "activated": {}}
    for kind, name, value in snapshot.rows(
        "SELECT kind, name, value FROM trace_notes WHERE trace = ? ORDER BY position", seq
    ):
        notes[kind][name] = value
    candidates = []
    for episode_id, packed, rejected in snapshot.rows(
        "SELECT episode_id, shares, rejected FROM trace_candidates WHERE trace = ?"
        " ORDER BY position",
        seq,
    ):
        named = zip(signals.splitlines(), array("d", packed), strict=True)
        shares = {name: share for name, share in named if not math.isnan(share)}
        candidates.append(Candidate(episode_id, sum(shares.values()), shares, rejected))
    return AttentionTrace(
        id=id,
        at=calendar.moment(at),
        cue=cue,
        terms=notes["term"],
        corrections=notes["correction"],
        period=None
        if start is None
        else (calendar.optional_moment(start), calendar.optional_moment(end)),
        gathered=notes["arm"],
        candidates=tuple(candidates),
        activated=notes["activated"],
    )


def _packed(candidate: Candidate, signals: list[str]) -> bytes:
    return array("d", [candidate.signals.get(name, math.nan) for name in signals]).tobytes()
