"""What goals, beliefs, procedures, pins and sessions share: a record, its lists and its imprint."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from agidb._base.instants import Calendar
from agidb._store.store import AMONG, Snapshot, Transaction, marks
from agidb._store.tables import events
from agidb.types.events import EventKind
from agidb.types.records import Provenance

Kind = Literal["goal", "belief", "procedure", "pin", "session"]

_TABLES: dict[Kind, str] = {
    "goal": "goals",
    "belief": "beliefs",
    "procedure": "procedures",
    "pin": "pins",
    "session": "session_steps",
}


class Origin(NamedTuple):
    source: str | None = None
    session_id: str | None = None
    trace_id: str | None = None
    extractor: str | None = None


class Imprint(NamedTuple):
    text: str
    prefixes: bytes
    details: bytes


class Record(NamedTuple):
    seq: int
    id: str
    namespace: str
    recorded_at: int
    episode_id: str | None
    rival_id: str | None
    origin: Origin
    fields: tuple[Any, ...]
    """Its row in the table of its kind."""
    lists: Mapping[str, Sequence[str]]

    def is_from(self, origin: Origin) -> bool:
        """Unlearning goes by source and session, so only their own repeat is redundant."""
        return self.origin[:2] == origin[:2]

    def provenance(self, calendar: Calendar) -> Provenance:
        return Provenance(self.namespace, calendar.moment(self.recorded_at), *self.origin)


def add(
    transaction: Transaction,
    kind: Kind,
    event: EventKind | None,
    fields: Sequence[object],
    origin: Origin,
    *,
    parent: int | None = None,
    episode: int | None = None,
    rival: int | None = None,
    lists: Mapping[str, Sequence[str]] | None = None,
    imprint: Imprint | None = None,
    id: str | None = None,
    at: int | None = None,
) -> tuple[int, str]:
    """Returns its seq and its id. `at` backdates a record that is derived again."""
    id = id or transaction.new_id(kind if parent is None else "rev")
    seq = transaction.run(
        "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        *(id, transaction.space, kind, transaction.now if at is None else at),
        *(parent, episode, rival, *origin),
    )
    transaction.run(f"INSERT INTO {_TABLES[kind]} VALUES (?, {marks(fields)})", seq, *fields)
    transaction.run_many(
        "INSERT INTO record_lines VALUES (?, ?, ?, ?)",
        [(seq, name, *line) for name, lines in (lists or {}).items() for line in enumerate(lines)],
    )
    if imprint:
        transaction.run("INSERT INTO imprints VALUES (?, ?, ?, ?)", seq, *imprint)
    if event:
        events.log(transaction, event, record=seq, at=at)
    if imprint or kind != "belief":
        transaction.raise_revision()
    return seq, id


def remove(transaction: Transaction, kind: Kind, seqs: Iterable[int]) -> None:
    """With their revisions. Only for derived records, which can be derived again."""
    listed = json.dumps(list(seqs))
    doomed = transaction.column(
        f"SELECT seq FROM records WHERE seq {AMONG} OR parent {AMONG} OR rival {AMONG}",
        *[listed] * 3,
    )
    if not doomed:
        return
    for table in (_TABLES[kind], "record_lines", "imprints", "evidence", "events"):
        transaction.run(f"DELETE FROM {table} WHERE record {AMONG}", json.dumps(doomed))
    transaction.run(f"DELETE FROM records WHERE seq {AMONG}", json.dumps(doomed))
    transaction.raise_revision()


def seq_of(snapshot: Snapshot, kind: Kind, id: str) -> int | None:
    seq: int | None = snapshot.value(
        "SELECT seq FROM records WHERE id = ? AND kind = ? AND parent IS NULL"
        f" AND +{snapshot.in_spaces}",
        *(id, kind, *snapshot.space_numbers),
    )
    return seq


def firsts(snapshot: Snapshot, kind: Kind) -> list[int]:
    return snapshot.column(
        f"SELECT seq FROM records WHERE {snapshot.in_spaces} AND kind = ? AND parent IS NULL",
        *(*snapshot.space_numbers, kind),
    )


def drawn_from(snapshot: Snapshot, episodes: Iterable[int]) -> dict[int, int]:
    """The beliefs whose words are these episodes', each with its episode."""
    return dict(
        snapshot.rows(
            f"SELECT seq, episode FROM records WHERE episode {AMONG} AND parent IS NULL"
            " AND +kind = 'belief'",
            json.dumps(list(episodes)),
        )
    )


def histories(
    snapshot: Snapshot, kind: Kind, seqs: Sequence[int], known_at: int
) -> list[list[Record]]:
    """Each of these first records that was known by then, followed by its revisions."""
    if not seqs:
        return []
    listed = json.dumps(seqs)
    rows = snapshot.rows(
        "SELECT r.parent, r.seq, r.id, spaces.name, r.recorded_at,"
        " (SELECT id FROM episodes WHERE seq = r.episode),"
        " (SELECT id FROM records WHERE seq = r.rival),"
        " r.source, r.session_id, r.trace_id, r.extractor, own.*"
        f" FROM records r CROSS JOIN spaces USING (space) CROSS JOIN {_TABLES[kind]} own"
        f" ON own.record = r.seq WHERE (r.seq {AMONG} OR r.parent {AMONG})"
        " AND r.recorded_at <= ? ORDER BY r.parent IS NOT NULL, r.recorded_at, r.seq",
        *(listed, listed, known_at),
    )
    lists = _lists(snapshot, [row[1] for row in rows] if kind in ("goal", "procedure") else [])
    found: dict[int, list[Record]] = {}
    for row in rows:
        record = Record._make((*row[1:7], Origin(*row[7:11]), row[12:], lists.get(row[1], {})))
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


def imprints_after(snapshot: Snapshot, seq: int) -> list[tuple[int, int, Kind, bytes]]:
    """Each record's seq, its first record's, its kind and its prefixes."""
    return snapshot.rows(
        "SELECT seq, coalesce(parent, seq), kind, prefixes FROM imprints"
        f" CROSS JOIN records ON seq = record WHERE record > ? AND +{snapshot.in_spaces}"
        " ORDER BY record",
        *(seq, *snapshot.space_numbers),
    )


def imprint(snapshot: Snapshot, seq: int) -> Imprint | None:
    row = snapshot.value("SELECT text, prefixes, details FROM imprints WHERE record = ?", seq)
    return Imprint._make(row) if row else None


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
    """A goal's state is its first final one, or else its last."""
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


def goal_parent(snapshot: Snapshot, seq: int, known_at: int) -> tuple[int, int] | None:
    """The record that last set a goal's parent, and that parent."""
    found: tuple[int, int] | None = snapshot.value(
        "SELECT seq, part_of FROM records CROSS JOIN goals ON record = seq"
        " WHERE (seq = ?1 OR parent = ?1) AND part_of IS NOT NULL AND recorded_at <= ?2"
        " ORDER BY recorded_at DESC, seq DESC LIMIT 1",
        *(seq, known_at),
    )
    return found


def procedures_named(snapshot: Snapshot, name: str) -> list[int]:
    """The versions of that name, oldest first."""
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
    """Nothing follows a retirement, so only the last revision can be one."""
    return bool(
        snapshot.value(
            "SELECT succeeded IS NULL FROM records CROSS JOIN procedures ON record = seq"
            " WHERE parent = ? ORDER BY recorded_at DESC, seq DESC LIMIT 1",
            version,
        )
    )


def latest_pins(snapshot: Snapshot, known_at: int) -> list[int]:
    """The last record under each name in each namespace, in the order they were first pinned."""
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
