"""Reading episodes, and their supersessions."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import EARLIEST, LATEST, Calendar
from agidb._store.index import postings
from agidb._store.store import Snapshot, Transaction, marks
from agidb._store.tables import events, media
from agidb.types.episodes import Episode, Provenance
from agidb.types.self_model import EventKind

REMOVED = "removed"
"""The digest of a note that supersedes what `bootstrap` no longer finds."""

_MANY_SPEAKERS = 64  # fewer are kept between reads, and not looked up
_MAX_BETWEEN = 8  # episodes of other sessions, between two turns of one


class EpisodeRow(NamedTuple):
    seq: int
    id: str
    namespace: str
    at: int
    recorded_at: int
    first_slot: int
    session_id: str | None
    speaker: str | None
    source: str | None
    trace_id: str | None
    key: str | None
    starts: bytes | None
    metadata: str | None
    text: str
    superseded_by: str | None
    supersedes: str | None
    reason: str | None
    media: str | None

    def provenance(self, calendar: Calendar) -> Provenance:
        recorded_at = calendar.moment(self.recorded_at)
        return Provenance(self.namespace, recorded_at, self.source, self.session_id, self.trace_id)

    @property
    def order(self) -> tuple[int, int, int]:
        """The key that sorts by time said. A tie goes the same way in every store."""
        return self.at, self.recorded_at, self.seq

    @property
    def passages(self) -> int:
        return len(self.starts or bytes(4)) // 4

    def has_slot(self, slot: int) -> bool:
        return 0 <= slot - self.first_slot < self.passages

    def passage_start(self, slot: int) -> int:
        return memoryview(self.starts or bytes(4)).cast("I")[slot - self.first_slot]

    def slot_at(self, position: int) -> int:
        """Return the slot of the passage that holds the character at `position`."""
        return (
            self.first_slot
            + bisect_right(memoryview(self.starts or bytes(4)).cast("I"), position, 1)
            - 1
        )

    def passage(self, slot: int) -> str:
        end = self.passage_start(slot + 1) if self.has_slot(slot + 1) else None
        return self.text[self.passage_start(slot) : end].rstrip()

    def parsed_metadata(self) -> dict[str, object]:
        return json.loads(self.metadata) if self.metadata else {}

    def record(self, calendar: Calendar) -> Episode:
        return Episode(
            self.id,
            self.text,
            calendar.moment(self.at),
            self.speaker,
            self.provenance(calendar),
            self.parsed_metadata(),
            self.key,
            self.superseded_by,
            self.supersedes,
            self.reason,
            media.parsed(self.media),
        )


_SELECT = f"""
    SELECT e.seq, e.id, spaces.name, e.at, e.recorded_at, e.first_slot, sessions.name,
        speakers.name, e.source, e.trace_id, e.key, e.starts, e.metadata, e.text,
        (SELECT id FROM episodes WHERE seq = later.new),
        (SELECT id FROM episodes WHERE seq = earlier.old), earlier.reason, {media.OF_EPISODE}
    FROM episodes e CROSS JOIN spaces USING (space)
    LEFT JOIN sessions ON sessions.seq = e.session
    LEFT JOIN speakers ON speakers.seq = e.speaker
    LEFT JOIN supersessions later ON later.old = e.seq
    LEFT JOIN supersessions earlier ON earlier.new = e.seq
"""


def by_seq(snapshot: Snapshot, seqs: Iterable[int]) -> dict[int, EpisodeRow]:
    rows = snapshot.rows(
        f"{_SELECT} WHERE e.seq IN (SELECT value FROM json_each(?)) AND +e.{snapshot.in_spaces}",
        json.dumps(list(seqs)),
        *snapshot.space_numbers,
    )
    return {row[0]: EpisodeRow._make(row) for row in rows}


def by_id(snapshot: Snapshot, id: str) -> EpisodeRow | None:
    row = snapshot.value(
        f"{_SELECT} WHERE e.id = ? AND +e.{snapshot.in_spaces}", id, *snapshot.space_numbers
    )
    return EpisodeRow._make(row) if row else None


def by_key(snapshot: Snapshot, key: str) -> tuple[str, int, bytes] | None:
    """Return the id, time and fingerprint stored under a key, in a snapshot of one namespace."""
    found: tuple[str, int, bytes] | None = snapshot.value(
        f"SELECT id, at, fingerprint FROM episodes WHERE {snapshot.in_spaces} AND key = ?",
        *snapshot.space_numbers,
        key,
    )
    return found


def in_time_order(
    snapshot: Snapshot, after: tuple[int, int], before: tuple[int, int], backwards: bool, limit: int
) -> list[EpisodeRow]:
    """Return a page of episodes strictly between two (at, seq) positions."""
    order = "DESC" if backwards else "ASC"
    first = (after[0], _slot_from(snapshot, after[1] + 1))
    end = (before[0], _slot_from(snapshot, before[1]))
    rows = [
        EpisodeRow._make(row)
        for space in snapshot.space_numbers  # one at a time, so that the index gives the order
        for row in snapshot.rows(
            f"{_SELECT} WHERE e.space = ? AND (e.at, e.first_slot) >= (?, ?)"
            " AND (e.at, e.first_slot) < (?, ?)"
            f" ORDER BY e.at {order}, e.first_slot {order} LIMIT ?",
            space,
            *first,
            *end,
            limit,
        )
    ]
    return sorted(rows, key=lambda row: (row.at, row.seq), reverse=backwards)[:limit]


def adjacent_turn(snapshot: Snapshot, row: EpisodeRow, *, before: bool) -> EpisodeRow | None:
    """Return the episode said just before or just after one, in its session if it has one."""
    here, edge = (row.at, row.seq), (EARLIEST if before else LATEST, 0)
    near = in_time_order(
        snapshot, *((edge, here) if before else (here, edge)), before, _MAX_BETWEEN
    )
    return next((one for one in near if one.session_id == row.session_id), None)


def any_said_after(snapshot: Snapshot, row: EpisodeRow) -> bool:
    return bool(in_time_order(snapshot, (row.at, row.seq), (LATEST, 0), False, 1))


def _slot_from(snapshot: Snapshot, seq: int) -> int:
    """Return the first slot from this seq on. The index of times holds slots, not seqs."""
    slot: int | None = snapshot.value(
        "SELECT first_slot FROM episodes WHERE seq >= ? ORDER BY seq LIMIT 1", seq
    )
    return postings.MAX_SLOTS if slot is None else slot


def seqs_with_all(
    snapshot: Snapshot, terms: Sequence[str], start: int, end: int
) -> NDArray[np.uint32]:
    """Return the episodes of a period that have all these filter terms, in time order."""
    slots = postings.slots_with_all(snapshot, terms)
    if not len(slots):
        return slots
    rows = snapshot.slots.rows(slots)
    rows = rows[(rows["first"] == slots) & (rows["at"] >= start) & (rows["at"] < end)]
    seqs: NDArray[np.uint32] = rows["episode"][np.lexsort((rows["episode"], rows["at"]))]
    return seqs


def slots_mentioning(snapshot: Snapshot, start: int, end: int, slack: int, limit: int) -> list[int]:
    """Return the first slots of the episodes that name a period overlapping this one.

    The named period may be at most `slack` wider on each side.
    """
    return snapshot.column(
        f"SELECT first_slot FROM mentioned_times WHERE {snapshot.in_spaces}"
        " AND start >= ? AND start < ? AND end > ? AND end <= ? LIMIT ?",
        *snapshot.space_numbers,
        *(start - slack, end, start, end + slack),
        limit,
    )


def speakers_by_first_word(snapshot: Snapshot, words: Sequence[str]) -> list[tuple[int, str]]:
    """Return the seq and name of each speaker whose name starts with one of these folded words."""
    select = (
        "SELECT seq, name, first_word FROM speakers INDEXED BY speakers_by_word"
        f" WHERE {snapshot.in_spaces}"
    )
    spaces, wanted = snapshot.space_numbers, set(words)
    rows = snapshot.kept(
        "speakers", lambda: snapshot.rows(f"{select} LIMIT ?", *spaces, _MANY_SPEAKERS)
    )
    if len(rows) == _MANY_SPEAKERS:
        rows = snapshot.rows(f"{select} AND first_word IN ({marks(words)})", *spaces, *words)
    return [(seq, name) for seq, name, first_word in rows if first_word in wanted]


def speaker_name(snapshot: Snapshot, seq: int) -> str:
    return str(snapshot.value("SELECT name FROM speakers WHERE seq = ?", seq))


def speakers_by_initial(snapshot: Snapshot, initial: str) -> list[tuple[int, str]]:
    """Return the seq and first word of each speaker whose name starts with this letter."""
    return snapshot.rows(
        "SELECT seq, first_word FROM speakers INDEXED BY speakers_by_word"
        f" WHERE {snapshot.in_spaces} AND first_word >= ? AND first_word < ?",
        *(*snapshot.space_numbers, initial, chr(ord(initial) + 1)),
    )


def speakers_with_an_episode(transaction: Transaction) -> list[tuple[str, int]]:
    return transaction.rows(
        "SELECT name, (SELECT max(seq) FROM episodes WHERE speaker = speakers.seq) FROM speakers"
        " WHERE space = ?",
        transaction.space,
    )


def spoken(snapshot: Snapshot, seqs: Iterable[int]) -> Iterator[tuple[int, str | None, str]]:
    """Yield the seq, speaker and text of each of these episodes."""
    return snapshot.stream(
        "SELECT seq, (SELECT name FROM speakers WHERE speakers.seq = speaker), text FROM episodes"
        " WHERE seq IN (SELECT value FROM json_each(?))",
        json.dumps(list(seqs)),
    )


def supersede(transaction: Transaction, old: int, new: int, reason: str | None) -> None:
    transaction.run("INSERT OR IGNORE INTO versions VALUES (?1, ?1, NULL)", old)
    transaction.run(
        "INSERT INTO versions SELECT ?, lineage, ? FROM versions WHERE episode = ?",
        new,
        reason,
        old,
    )
    transaction.run("INSERT INTO supersessions VALUES (?, ?, ?)", old, new, reason)
    events.log(transaction, EventKind.SUPERSEDED, episode=new)


def unlink_versions(transaction: Transaction, seqs: Iterable[int]) -> list[int]:
    """Unlink the versions of episodes about to leave or return, and return their lineages."""
    lineages = transaction.column(
        "SELECT lineage FROM (SELECT * FROM versions UNION ALL SELECT * FROM forgotten_versions)"
        " WHERE episode IN (SELECT value FROM json_each(?))",
        json.dumps(list(seqs)),
    )
    transaction.run(
        "DELETE FROM supersessions WHERE old IN"
        " (SELECT episode FROM versions WHERE lineage IN (SELECT value FROM json_each(?)))",
        json.dumps(lineages),
    )
    return lineages


def link_versions(transaction: Transaction, lineages: Sequence[int]) -> None:
    """Link each lineage's versions by when they were first stored, here or in another store."""
    transaction.run(
        "INSERT INTO supersessions SELECT * FROM (SELECT lag(seq)"
        " OVER (PARTITION BY lineage ORDER BY recorded_at, seq) AS old, seq, reason FROM versions"
        " CROSS JOIN episodes ON seq = episode"
        " WHERE lineage IN (SELECT value FROM json_each(?))) WHERE old IS NOT NULL",
        json.dumps(lineages),
    )


def predecessors(snapshot: Snapshot, seqs: Iterable[int]) -> list[tuple[str, int, int]]:
    """Return the id and seq of each episode that these supersede, and its successor's seq."""
    return snapshot.rows(
        "SELECT id, old, new FROM supersessions CROSS JOIN episodes ON seq = old"
        " WHERE new IN (SELECT value FROM json_each(?))",
        json.dumps(list(seqs)),
    )


def successors(
    snapshot: Snapshot, seqs: Iterable[int], as_of: int, known_at: int
) -> dict[int, int]:
    """Map each superseded episode to the newest along its chain of successors."""
    if not snapshot.value("SELECT 1 FROM supersessions LIMIT 1"):
        return {}
    steps = dict(
        snapshot.rows(
            """
            WITH RECURSIVE chain(old, new) AS (
                SELECT NULL, value FROM json_each(?)
                UNION
                SELECT s.old, s.new FROM chain
                CROSS JOIN supersessions s ON s.old = chain.new
                CROSS JOIN episodes e ON e.seq = s.new AND e.at <= ? AND e.recorded_at <= ?
            )
            SELECT old, new FROM chain CROSS JOIN episodes ON seq = new WHERE old IS NOT NULL
            ORDER BY recorded_at DESC, seq DESC
            """,
            json.dumps(list(seqs)),
            as_of,
            known_at,
        )
    )
    for old, new in steps.items():  # newest first, so a successor's own end is known by now
        steps[old] = steps.get(new, new)
    return steps


def replaced_at(snapshot: Snapshot, seqs: Iterable[int], known_at: int) -> dict[int, int]:
    """Map each superseded episode to the time at which its successor was said."""
    return dict(
        snapshot.rows(
            "SELECT old, at FROM supersessions CROSS JOIN episodes ON seq = new"
            " WHERE old IN (SELECT value FROM json_each(?)) AND recorded_at <= ?",
            json.dumps(list(seqs)),
            known_at,
        )
    )


def first_slots(snapshot: Snapshot, seqs: Iterable[int]) -> list[int]:
    return snapshot.column(
        "SELECT first_slot FROM episodes WHERE seq IN (SELECT value FROM json_each(?))"
        " ORDER BY seq",
        json.dumps(list(seqs)),
    )


class Seeded(NamedTuple):
    id: str
    metadata: dict[str, Any]


def signposts(snapshot: Snapshot, seqs: Iterable[int]) -> dict[int, int | None]:
    """Map each note of `bootstrap` to the episode that it stands for, or None if it is gone."""
    rows = snapshot.rows(
        """
        SELECT note.seq, (
            SELECT seq FROM episodes WHERE space = note.space AND key IN
                (SELECT value FROM json_each(note.metadata, '$.stands_for'))
        )
        FROM json_each(?) CROSS JOIN episodes note ON note.seq = value
        WHERE note.source = 'bootstrap' AND (
            json_extract(note.metadata, '$.digest') = ?
            OR json_type(note.metadata, '$.stands_for') = 'array'
        )
        """,
        json.dumps(list(seqs)),
        REMOVED,
    )
    return dict(rows)


def seeded(snapshot: Snapshot, source: str) -> list[Seeded]:
    """Return the episodes from a source that nothing has superseded, oldest first."""
    rows = snapshot.stream(
        f"SELECT id, metadata FROM episodes WHERE {snapshot.in_spaces} AND source = ?"
        " AND seq NOT IN (SELECT old FROM supersessions) ORDER BY seq",
        *snapshot.space_numbers,
        source,
    )
    return [Seeded(id, json.loads(metadata or "{}")) for id, metadata in rows]
