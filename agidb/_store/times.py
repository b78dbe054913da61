"""Checking the clock against the store's history, and redating what a wrong clock wrote."""

from agidb._base.instants import DAY, EARLIEST, LATEST
from agidb._store.forgetting.shadows import PARENTS, SHADOW
from agidb._store.kinds import KINDS
from agidb._store.store import MAX_CLOCK_SKEW, Snapshot, Transaction

_TRANSACTION_TIMES = {
    "episodes": ("recorded_at",),
    "claims": ("known_from", "known_to"),
    "forgotten_retractions": ("known_to",),
    "mentions": ("known_from",),
    "concepts": ("known_from",),
    "aliases": ("known_from", "known_to"),
    "records": ("recorded_at",),
    "statements": ("seen_at",),
    "dismissals": ("recorded_at",),
    "uses": ("last_at",),
    "frames": ("recorded_at",),
    "traces": ("at",),
    "events": ("at",),
    "unlearnings": ("at",),
    "calibrations": ("recorded_at",),
    "state": ("recorded_at",),
}
_SAID_AT = {"episodes": "at", "frames": "at", "claims": "said_at"} | {
    kind.table: kind.said_at for kind in KINDS if kind.said_at
}
_MIN_SILENCE = 300 * DAY  # under a year, since a wrong year is the usual mistake


def expiry_cutoff(snapshot: Snapshot, now: int, period: int) -> int:
    """Return the time before which a record has certainly been stored for longer than `period`.

    A long silence looks just like a clock that has jumped, so it adds nothing to a record's age.
    """
    cutoff = now - period
    before, after = last_write(snapshot, cutoff), min(next_write(snapshot, cutoff), now)
    if before != EARLIEST and after - before > max(2 * period, _MIN_SILENCE):
        cutoff -= after - before
    # What a lagging clock dated may be as recent as the next write that the clock itself dated.
    lagging = snapshot.value(
        "SELECT min(at) FROM lagging_writes WHERE at > ?", last_write(snapshot, cutoff)
    )
    return cutoff if lagging is None else min(cutoff, int(lagging))


def last_write(snapshot: Snapshot, until: int) -> int:
    """Return the time of the last event by then that the clock dated, in any namespace."""
    found: int | None = snapshot.value(
        "SELECT max(at) FROM (SELECT (SELECT at FROM events WHERE space = s.space AND at <= ?1"
        "  AND at NOT IN lagging_writes ORDER BY at DESC LIMIT 1) at FROM spaces s"
        " UNION ALL SELECT at FROM forgotten_events WHERE at <= ?1 AND at NOT IN lagging_writes)",
        until,
    )
    return EARLIEST if found is None else found


def next_write(snapshot: Snapshot, after: int) -> int:
    """Return the time of the first event after then, in any namespace."""
    found: int | None = snapshot.value(
        "SELECT min((SELECT min(at) FROM events WHERE space = s.space AND at > ?)) FROM spaces s",
        after,
    )
    return LATEST if found is None else found


def redate(transaction: Transaction, now: int) -> None:
    """Bring the transaction times that are far ahead of `now` back to it, in the same order.

    The signature file and `mentioned_times` must be derived again afterwards.
    """
    horizon = now + MAX_CLOCK_SKEW
    columns = [
        (one, column)
        for table, names in _TRANSACTION_TIMES.items()
        for one in _with_shadow(table)
        for column in names
    ]
    transaction.run("CREATE TEMP TABLE future (old INTEGER PRIMARY KEY, new INTEGER)")
    for table, column in columns:
        transaction.run(
            f"INSERT OR IGNORE INTO temp.future (old) SELECT {column} FROM {table}"
            f" WHERE {column} > ? AND {column} < ?",
            *(horizon, LATEST),
        )
    first, last, count = transaction.value("SELECT min(old), max(old), count(*) FROM temp.future")
    _redate_statements(transaction, now, (first - DAY, last + DAY))
    kept = " UNION ALL ".join(f"SELECT {column} at FROM {table}" for table, column in columns)
    previous = transaction.value(f"SELECT max(at) FROM ({kept}) WHERE at <= ?", horizon)
    start = max(now - count, previous or EARLIEST)
    transaction.run(
        "UPDATE temp.future SET new = ? + place FROM"
        " (SELECT old time, row_number() OVER (ORDER BY old) place FROM temp.future)"
        " WHERE old = time",
        start,
    )
    for table, column in columns:
        transaction.run(f"UPDATE {table} SET {column} = new FROM temp.future WHERE old = {column}")
    transaction.run("DROP TABLE temp.future")
    for table in _with_shadow("faded"):
        transaction.run(f"DELETE FROM {table} WHERE since > ?", horizon)
    transaction.run("DELETE FROM lagging_writes WHERE at > ?", horizon)
    transaction.run("UPDATE spaces SET revision = revision + 1, forgettings = forgettings + 1")
    transaction.now = start + count


def is_ahead(snapshot: Snapshot, now: int) -> bool:
    """Return whether the store's time is further ahead of the clock than any device's may be."""
    return snapshot.recorded_at > now + MAX_CLOCK_SKEW


def _redate_statements(transaction: Transaction, now: int, wrong: tuple[int, int]) -> None:
    """Move what was said in the `wrong` period to just before the first thing said after it."""
    said = " UNION ALL ".join(
        f"SELECT {column} at FROM {one}"
        for table, column in _SAID_AT.items()
        for one in _with_shadow(table)
    )
    latest = transaction.value(f"SELECT max(at) FROM ({said}) WHERE at > ? AND at <= ?", *wrong)
    if latest is None:
        return
    previous = last_write(transaction, now)
    put_right = transaction.value(
        "SELECT min(at) FROM episodes WHERE recorded_at IN lagging_writes AND recorded_at > ?1"
        " AND at >= ?2 AND at <= ?1",
        *(now, max(previous, now - _MIN_SILENCE)),
    )
    bindings = (*wrong, latest + 1 - (put_right or now), previous)
    for table in _with_shadow("claims"):  # what is nearer the wrong time was counted from it
        moved = "{0} - iif({1} > said_at - ?3 / 2, said_at - max(said_at - ?3, ?4), 0)".format
        transaction.run(
            f"UPDATE {table} SET valid_from = {moved('valid_from', 'valid_from')},"
            f" precedence = {moved('precedence', 'valid_from')},"
            f" valid_to = iif(valid_to = {LATEST}, valid_to,"
            f"  max({moved('valid_to', 'valid_to')}, {moved('valid_from', 'valid_from')}))"
            " WHERE said_at > ?1 AND said_at <= ?2",
            *bindings,
        )
    for table, column in _SAID_AT.items():
        for one in _with_shadow(table):
            transaction.run(
                f"UPDATE {one} SET {column} = max({column} - ?3, ?4)"
                f" WHERE {column} > ?1 AND {column} <= ?2",
                *bindings,
            )


def _with_shadow(table: str) -> list[str]:
    return [table, SHADOW + table] if table in PARENTS else [table]
