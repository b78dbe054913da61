"""Finding sessions, by their steps and by their episodes."""

from agidb._store.kinds import StepRow
from agidb._store.store import Snapshot, marks

_STEPS = "records INDEXED BY records_by_session CROSS JOIN session_steps ON record = seq"


def steps(snapshot: Snapshot, name: str) -> list[StepRow]:
    rows = snapshot.rows(
        f"SELECT step, at, text FROM {_STEPS} WHERE {snapshot.in_spaces} AND kind = 'session'"
        " AND session_id = ? ORDER BY recorded_at, seq",
        *(*snapshot.space_numbers, name),
    )
    return list(map(StepRow._make, rows))


def summary(snapshot: Snapshot, name: str) -> tuple[int, int | None, int | None]:
    """Return a session's number of episodes, and when the first and the last were said."""
    own = numbers(snapshot, name)
    found: tuple[int, int | None, int | None] = snapshot.value(
        f"SELECT count(*), min(at), max(at) FROM episodes WHERE session IN ({marks(own)})", *own
    )
    return found


def latest_episodes(snapshot: Snapshot, name: str, limit: int) -> list[int]:
    """Return a session's episodes, latest first. A negative limit returns them all."""
    own = numbers(snapshot, name)
    return snapshot.column(
        f"SELECT seq FROM episodes WHERE session IN ({marks(own)})"
        " ORDER BY at DESC, seq DESC LIMIT ?",
        *(*own, limit),
    )


def latest_open(snapshot: Snapshot, known_at: int) -> str | None:
    """Return the open session that was started last. A crash leaves earlier ones open."""
    found: str | None = snapshot.value(
        f"SELECT session_id FROM (SELECT session_id, step, max(seq) AS last FROM {_STEPS}"
        f" WHERE {snapshot.in_spaces} AND kind = 'session' AND step IN ('start', 'end')"
        " AND recorded_at <= ? GROUP BY session_id) WHERE step = 'start'"
        " ORDER BY last DESC LIMIT 1",
        *(*snapshot.space_numbers, known_at),
    )
    return found


def numbers(snapshot: Snapshot, name: str) -> list[int]:
    return snapshot.column(
        f"SELECT seq FROM sessions WHERE {snapshot.in_spaces} AND name = ?",
        *(*snapshot.space_numbers, name),
    )


def latest_active(snapshot: Snapshot, limit: int, *, worked_in: bool = False) -> list[str]:
    """Return sessions by latest activity. With `worked_in`, a mere start does not count."""
    active: dict[str, tuple[int, ...]] = {}
    stepped = snapshot.rows(
        f"SELECT session_id, max(at), max(recorded_at) FROM {_STEPS} WHERE {snapshot.in_spaces}"
        " AND kind = 'session' AND NOT (? AND step IN ('start', 'goal')) GROUP BY session_id"
        " ORDER BY 2, 3, max(seq)",
        *(*snapshot.space_numbers, worked_in),
    )
    for name, *times in (*_latest_spoken(snapshot, limit), *stepped):
        active[name] = max(active.pop(name, tuple(times)), tuple(times))
    return sorted(active, key=active.__getitem__)[::-1][:limit]


def _latest_spoken(snapshot: Snapshot, limit: int) -> list[tuple[str, int, int]]:
    """Return the sessions of the latest episodes, oldest first, reading no more than it must."""
    found: list[tuple[str, int, int]] = []
    for space in snapshot.space_numbers:
        own: dict[str, tuple[str, int, int]] = {}
        for row in snapshot.stream(
            "SELECT name, at, recorded_at FROM episodes e CROSS JOIN sessions s"
            " ON s.seq = e.session WHERE e.space = ? ORDER BY at DESC, first_slot DESC",
            space,
        ):
            own.setdefault(row[0], row)
            if len(own) == limit:
                break
        found += reversed(own.values())
    return found
