"""A namespace's threshold of surprise for media."""

from dataclasses import astuple, replace

from agidb._base.instants import Calendar
from agidb._store.store import Snapshot, Transaction, marks
from agidb.types.media import Calibration


def save(transaction: Transaction, calibration: Calibration | None) -> None:
    transaction.run("DELETE FROM calibrations WHERE space = ?", transaction.space)
    if calibration:
        row = (transaction.space, *astuple(calibration)[:-1], transaction.now)
        transaction.run(f"INSERT INTO calibrations VALUES ({marks(row)})", *row)


def stored(snapshot: Snapshot, calendar: Calendar) -> Calibration | None:
    """For a snapshot of one namespace."""
    query = f"SELECT * FROM calibrations WHERE {snapshot.in_spaces}"
    if not (row := snapshot.value(query, *snapshot.space_numbers)):
        return None
    found = Calibration(*row[1:-1])
    return replace(found, measured=bool(found.measured), recorded_at=calendar.moment(row[-1]))
