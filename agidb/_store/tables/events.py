"""The log of learning events."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from agidb._store.kinds import KINDS
from agidb._store.store import Snapshot, Transaction, marks
from agidb.types.self_model import EventKind

_INSERT = "INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
_OF_EPISODES = "kind = ? AND episode IN (SELECT value FROM json_each(?))"
_IDS = " ".join(f"WHEN '{kind.name}' THEN {kind.event_id}" for kind in KINDS)
_SUMMARIES = " ".join(f"WHEN '{kind.name}' THEN ({kind.summary})" for kind in KINDS)

Pointer = tuple[int, int | None]
"""An episode, and perhaps one of its claims."""


class EventRow(NamedTuple):
    seq: int
    kind: str
    at: int
    namespace: str
    record_id: str | None
    summary: str


def log(
    transaction: Transaction,
    kind: EventKind,
    *,
    episode: int | None = None,
    claim: int | None = None,
    record: int | None = None,
    detail: str | None = None,
    at: int | None = None,
) -> None:
    when = transaction.now if at is None else at
    transaction.run(_INSERT, transaction.space, when, kind.value, episode, claim, record, detail)


def log_each(transaction: Transaction, kind: EventKind, about: Sequence[Pointer]) -> None:
    shared = (transaction.space, transaction.now, kind.value)
    transaction.run_many(_INSERT, [(*shared, *pointer, None, None) for pointer in about])


def log_unless_logged(transaction: Transaction, kind: EventKind, about: Sequence[Pointer]) -> None:
    logged = transaction.rows(
        f"SELECT episode, claim FROM events WHERE {_OF_EPISODES}",
        *(kind.value, json.dumps([episode for episode, _ in about])),
    )
    log_each(transaction, kind, sorted(set(about) - set(logged)))


def remove(transaction: Transaction, kind: EventKind, episodes: Sequence[int]) -> None:
    transaction.run(f"DELETE FROM events WHERE {_OF_EPISODES}", kind.value, json.dumps(episodes))


def _selected(most_characters: int) -> str:
    """Return SQL for events with the id and summary of what each points at."""
    return f"""
        SELECT v.seq, v.kind, v.at, spaces.name,
            coalesce(c.id, CASE r.kind {_IDS} END, e.id),
            coalesce(
                v.detail,
                c.subject || iif(c.negated, ' not ', ' ') || c.predicate || ' ' || c.object,
                CASE r.kind {_SUMMARIES} END,
                substr(e.text, 1, {most_characters:d}),
                ''
            )
        FROM events v CROSS JOIN spaces USING (space)
        LEFT JOIN claims c ON c.seq = v.claim
        LEFT JOIN episodes e ON e.seq = v.episode
        LEFT JOIN records r ON r.seq = v.record
        LEFT JOIN records first ON first.seq = coalesce(r.parent, r.seq)
    """


def between(
    snapshot: Snapshot,
    period: tuple[int, int],
    after: int,
    kinds: Sequence[EventKind] | None,
    limit: int,
    most_characters: int,
) -> list[EventRow]:
    """Return the events of a period, in the order in which they were logged."""
    # With a cursor, the rows after it are fewer to walk than the period's.
    scope = f"+v.{snapshot.in_spaces} AND v.seq > ?" if after else f"v.{snapshot.in_spaces}"
    chosen = "" if kinds is None else f"AND v.kind IN ({marks(kinds)})"
    rows = snapshot.rows(
        f"{_selected(most_characters)} WHERE v.seq IN (SELECT seq FROM events v WHERE {scope}"
        f" AND v.at >= ? AND v.at < ? {chosen} ORDER BY v.seq LIMIT ?) ORDER BY v.seq",
        *snapshot.space_numbers,
        *[after] * bool(after),
        *period,
        *(kind.value for kind in kinds or ()),
        limit,
    )
    return list(map(EventRow._make, rows))


def latest(snapshot: Snapshot) -> int:
    return snapshot.value("SELECT max(seq) FROM events") or 0


def since_last(snapshot: Snapshot, mark: EventKind, kinds: Sequence[EventKind]) -> bool:
    """Return whether an event of these kinds has been logged since the last `mark`."""
    last = snapshot.value(
        f"SELECT kind FROM events WHERE {snapshot.in_spaces} AND kind IN (?, {marks(kinds)})"
        " ORDER BY at DESC, seq DESC LIMIT 1",
        *(*snapshot.space_numbers, mark.value, *(kind.value for kind in kinds)),
    )
    return last not in (None, mark.value)
