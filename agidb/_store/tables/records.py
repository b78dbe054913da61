"""Storing and reading records of the kinds in `kinds.py`, with their lists and signed texts."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from types import EllipsisType
from typing import Any, Generic, NamedTuple

from agidb._base.instants import Calendar
from agidb._store.kinds import RecordKind, Row
from agidb._store.store import AMONG, Snapshot, Transaction, marks
from agidb._store.tables import events
from agidb.types.episodes import Provenance
from agidb.types.self_model import EventKind


class Origin(NamedTuple):
    source: str | None = None
    session_id: str | None = None
    trace_id: str | None = None
    extractor: str | None = None


class SignedText(NamedTuple):
    """The text by which a cue finds a record, with the signatures of its passages."""

    text: str
    prefixes: bytes
    details: bytes


class StoredRecord(NamedTuple, Generic[Row]):
    seq: int
    id: str
    namespace: str
    recorded_at: int
    episode_id: str | None
    rival_id: str | None
    origin: Origin
    row: Row
    lists: Mapping[str, Sequence[str]]

    def is_from(self, origin: Origin) -> bool:
        """Compare source and session. Unlearning goes by them, so others' repeats must be kept."""
        return self.origin[:2] == origin[:2]

    def provenance(self, calendar: Calendar) -> Provenance:
        return Provenance(self.namespace, calendar.moment(self.recorded_at), *self.origin)


def add(
    transaction: Transaction,
    kind: RecordKind[Row],
    row: Row,
    origin: Origin,
    *,
    event: EventKind | EllipsisType | None = ...,
    parent: int | None = None,
    episode: int | None = None,
    rival: int | None = None,
    lists: Mapping[str, Sequence[str]] | None = None,
    signed_text: SignedText | None = None,
    id: str | None = None,
    at: int | None = None,
) -> tuple[int, str]:
    """Store a record, and return its seq and id.

    `event` replaces the one that its kind would log. `at` backdates a record that is derived again.
    """
    if event is ...:
        event = kind.event(transaction, row, parent is None)
    id = id or transaction.new_id(kind.name if parent is None else "rev")
    seq = transaction.run(
        "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(id, transaction.space, kind.name, transaction.now if at is None else at),
        *(parent, episode, rival, *origin),
    )
    transaction.run(f"INSERT INTO {kind.table} VALUES (?, {marks(row)})", seq, *row)
    transaction.run_many(
        "INSERT INTO record_lines VALUES (?, ?, ?, ?)",
        [(seq, name, *line) for name, lines in (lists or {}).items() for line in enumerate(lines)],
    )
    if signed_text:
        transaction.run("INSERT INTO imprints VALUES (?, ?, ?, ?)", seq, *signed_text)
    if event:
        events.log(transaction, event, record=seq, at=at)
    if signed_text or kind.revisions_are_cached:
        transaction.raise_revision()
    return seq, id


def remove(transaction: Transaction, kind: RecordKind[Any], seqs: Iterable[int]) -> None:
    """Delete records with their revisions. Use it only on those that can be derived again."""
    listed = json.dumps(list(seqs))
    doomed = transaction.column(
        f"SELECT seq FROM records WHERE seq {AMONG} OR parent {AMONG} OR rival {AMONG}",
        *[listed] * 3,
    )
    if not doomed:
        return
    for table in (kind.table, "record_lines", "imprints", "evidence", "events"):
        transaction.run(f"DELETE FROM {table} WHERE record {AMONG}", json.dumps(doomed))
    transaction.run(f"DELETE FROM records WHERE seq {AMONG}", json.dumps(doomed))
    transaction.raise_revision()


def seq_of(snapshot: Snapshot, kind: RecordKind[Any], id: str) -> int | None:
    seq: int | None = snapshot.value(
        "SELECT seq FROM records WHERE id = ? AND kind = ? AND parent IS NULL"
        f" AND +{snapshot.in_spaces}",
        *(id, kind.name, *snapshot.space_numbers),
    )
    return seq


def firsts(snapshot: Snapshot, kind: RecordKind[Any]) -> list[int]:
    """Return the records of a kind that are not revisions."""
    return snapshot.column(
        f"SELECT seq FROM records WHERE {snapshot.in_spaces} AND kind = ? AND parent IS NULL",
        *(*snapshot.space_numbers, kind.name),
    )


def drawn_from(snapshot: Snapshot, episodes: Iterable[int]) -> dict[int, int]:
    """Map each belief that was drawn from one of these episodes to that episode."""
    return dict(
        snapshot.rows(
            f"SELECT seq, episode FROM records WHERE episode {AMONG} AND parent IS NULL"
            " AND +kind = 'belief'",
            json.dumps(list(episodes)),
        )
    )


def histories(
    snapshot: Snapshot, kind: RecordKind[Row], seqs: Sequence[int], known_at: int
) -> list[list[StoredRecord[Row]]]:
    """Return a list for each first record known by then: itself, and then its revisions."""
    if not seqs:
        return []
    listed = json.dumps(seqs)
    rows = snapshot.rows(
        "SELECT r.parent, r.seq, r.id, spaces.name, r.recorded_at,"
        " (SELECT id FROM episodes WHERE seq = r.episode),"
        " (SELECT id FROM records WHERE seq = r.rival),"
        " r.source, r.session_id, r.trace_id, r.extractor, own.*"
        f" FROM records r CROSS JOIN spaces USING (space) CROSS JOIN {kind.table} own"
        f" ON own.record = r.seq WHERE (r.seq {AMONG} OR r.parent {AMONG})"
        " AND r.recorded_at <= ? ORDER BY r.parent IS NOT NULL, r.recorded_at, r.seq",
        *(listed, listed, known_at),
    )
    lists = _lists(snapshot, [row[1] for row in rows] if kind.lists else [])
    found: dict[int, list[StoredRecord[Row]]] = {}
    for row in rows:
        own = (Origin(*row[7:11]), kind.row(*row[12:]), lists.get(row[1], {}))
        record: StoredRecord[Row] = StoredRecord._make((*row[1:7], *own))
        if row[0] is None:
            found[record.seq] = [record]
        elif row[0] in found:
            found[row[0]].append(record)
    return list(found.values())


def _lists(snapshot: Snapshot, seqs: list[int]) -> dict[int, dict[str, list[str]]]:
    found: dict[int, dict[str, list[str]]] = defaultdict(dict)
    if seqs:
        for seq, name, text in snapshot.rows(
            f"SELECT record, list, text FROM record_lines WHERE record {AMONG}"
            " ORDER BY record, list, position",
            json.dumps(seqs),
        ):
            found[seq].setdefault(name, []).append(text)
    return found


def prefixes_after(snapshot: Snapshot, seq: int) -> list[tuple[int, int, str, bytes]]:
    """Return each later signed record's seq, its first record's seq, its kind and prefixes."""
    return snapshot.rows(
        "SELECT seq, coalesce(parent, seq), kind, prefixes FROM imprints"
        f" CROSS JOIN records ON seq = record WHERE record > ? AND +{snapshot.in_spaces}"
        " ORDER BY record",
        *(seq, *snapshot.space_numbers),
    )


def signed_text_of(snapshot: Snapshot, seq: int) -> SignedText | None:
    row = snapshot.value("SELECT text, prefixes, details FROM imprints WHERE record = ?", seq)
    return SignedText._make(row) if row else None


def details_of(snapshot: Snapshot, seqs: Iterable[int]) -> dict[int, bytes]:
    return dict(
        snapshot.rows(
            f"SELECT record, details FROM imprints WHERE record {AMONG}", json.dumps(list(seqs))
        )
    )


def ids_of(snapshot: Snapshot, seqs: Iterable[int]) -> dict[int, str]:
    return dict(
        snapshot.rows(f"SELECT seq, id FROM records WHERE seq {AMONG}", json.dumps(list(seqs)))
    )


def goals_in_state(snapshot: Snapshot, state: str, known_at: int) -> list[int]:
    """Return the goals in a state. A goal's state is its first final one, or else its last."""
    return snapshot.column(
        "SELECT seq FROM records first CROSS JOIN goals own ON own.record = seq"
        f" WHERE {snapshot.in_spaces} AND kind = 'goal' AND parent IS NULL AND coalesce("
        " (SELECT state FROM records CROSS JOIN goals ON record = seq WHERE parent = first.seq"
        "  AND state IS NOT NULL AND recorded_at <= ? ORDER BY"
        "  iif(state IN ('completed', 'abandoned'), recorded_at, NULL) NULLS LAST,"
        "  iif(state IN ('completed', 'abandoned'), seq, NULL), recorded_at DESC, seq DESC"
        "  LIMIT 1), own.state) = ?",
        *(*snapshot.space_numbers, known_at, state),
    )


def unfinished_goal_field(snapshot: Snapshot, seq: int, column: str) -> object:
    """Return one field of a goal without reading its history, or None if it is finished."""
    if snapshot.value(
        "SELECT 1 FROM goals INDEXED BY goals_finished CROSS JOIN records ON seq = record"
        " WHERE state IN ('completed', 'abandoned') AND parent = ? LIMIT 1",
        seq,
    ):
        return None
    return snapshot.value(
        f"SELECT coalesce((SELECT {column} FROM records CROSS JOIN goals ON record = seq"
        f" WHERE parent = ?1 AND {column} NOT NULL ORDER BY recorded_at DESC, seq DESC LIMIT 1),"
        f" {column}) FROM goals WHERE record = ?1",
        seq,
    )


def goal_parent(snapshot: Snapshot, seq: int, known_at: int) -> tuple[int, int] | None:
    """Return the record that last set a goal's parent, and that parent."""
    found: tuple[int, int] | None = snapshot.value(
        "SELECT seq, part_of FROM records CROSS JOIN goals ON record = seq"
        " WHERE (seq = ?1 OR parent = ?1) AND part_of IS NOT NULL AND recorded_at <= ?2"
        " ORDER BY recorded_at DESC, seq DESC LIMIT 1",
        *(seq, known_at),
    )
    return found


def procedures_named(snapshot: Snapshot, name: str) -> list[int]:
    """Return the versions of the procedure with this name, oldest first."""
    return snapshot.column(
        "SELECT seq FROM procedures CROSS JOIN records ON seq = record"
        f" WHERE name = ? AND +{snapshot.in_spaces} ORDER BY recorded_at, seq",
        *(name, *snapshot.space_numbers),
    )


def procedure_names(snapshot: Snapshot, seqs: Iterable[int]) -> list[str]:
    return snapshot.column(
        f"SELECT DISTINCT name FROM procedures WHERE record {AMONG}", json.dumps(list(seqs))
    )


def is_retired(snapshot: Snapshot, version: int) -> bool:
    """Return whether a version is retired. Only its last revision can be a retirement."""
    return bool(
        snapshot.value(
            "SELECT succeeded IS NULL FROM records CROSS JOIN procedures ON record = seq"
            " WHERE parent = ? ORDER BY recorded_at DESC, seq DESC LIMIT 1",
            version,
        )
    )


def latest_pins(snapshot: Snapshot, known_at: int) -> list[int]:
    """Return the last record under each name in each namespace, in the order first pinned."""
    rows = snapshot.stream(
        "SELECT space, name, seq FROM records CROSS JOIN pins ON record = seq"
        f" WHERE {snapshot.in_spaces} AND kind = 'pin' AND parent IS NULL AND recorded_at <= ?"
        " ORDER BY recorded_at, seq",
        *(*snapshot.space_numbers, known_at),
    )
    return list({(space, name): seq for space, name, seq in rows}.values())


def pins_named(snapshot: Snapshot, name: str) -> list[int]:
    return snapshot.column(
        "SELECT seq FROM pins CROSS JOIN records ON seq = record"
        f" WHERE name = ? AND +{snapshot.in_spaces} ORDER BY seq",
        *(name, *snapshot.space_numbers),
    )


def all_signed_texts(snapshot: Snapshot) -> dict[int, str]:
    """Return the signed text of every record, live or unlearned, in every namespace."""
    return dict(
        snapshot.rows(
            "SELECT record, text FROM imprints"
            " UNION ALL SELECT record, text FROM forgotten_imprints"
        )
    )


def replace_signatures(
    transaction: Transaction, signatures: Mapping[int, tuple[bytes, bytes]]
) -> None:
    """Replace the prefixes and details of every record, live or unlearned."""
    for table in ("imprints", "forgotten_imprints"):
        rows = transaction.rows(f"SELECT rowid, record FROM {table}")
        transaction.run_many(
            f"UPDATE {table} SET prefixes = ?, details = ? WHERE rowid = ?",
            [(*signatures[record], rowid) for rowid, record in rows],
        )
    transaction.run("UPDATE spaces SET revision = revision + 1")
