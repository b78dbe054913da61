"""Pins: the latest record under a name holds, unless it removes the pin."""

from agidb._base.instants import LATEST, Calendar
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import Record
from agidb.types.working import Pin


def standing(snapshot: Snapshot, known_at: int, calendar: Calendar) -> list[Pin]:
    seqs = records.latest_pins(snapshot, known_at)
    latest = {first.seq: first for first, *_ in records.histories(snapshot, "pin", seqs, known_at)}
    return [_pin(latest[seq], LATEST, calendar) for seq in seqs if latest[seq].fields[1]]


def history(snapshot: Snapshot, name: str, calendar: Calendar) -> list[Pin]:
    found, ends = [], dict[str, int]()
    seqs = records.pins_named(snapshot, name)
    for record, *_ in reversed(records.histories(snapshot, "pin", seqs, LATEST)):
        if record.fields[1]:
            found.append(_pin(record, ends.get(record.namespace, LATEST), calendar))
        ends[record.namespace] = record.recorded_at
    return found[::-1]


def _pin(record: Record, known_to: int, calendar: Calendar) -> Pin:
    name, text = record.fields
    return Pin(
        record.id, name, text, calendar.optional_moment(known_to), record.provenance(calendar)
    )
