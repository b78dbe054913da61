"""`db.pins`: named blocks of text that lead every prompt."""

from agidb._base.instants import LATEST, Calendar
from agidb._base.keywords import strict_keywords
from agidb._base.masking import warning_once
from agidb._context import Context
from agidb._floors.lookup import found_record
from agidb._floors.origins import checked_origin, masked_origin
from agidb._store.kinds import PIN, PinRow
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import StoredRecord
from agidb.errors import NotFoundError
from agidb.types.episodes import When
from agidb.types.working import Pin


class Pins:
    """Named texts that lead every prompt, such as standing instructions."""

    def __init__(self, context: Context) -> None:
        self._context = context

    @warning_once()
    @strict_keywords
    def set(
        self,
        name: str,
        text: str,
        *,
        source: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> str:
        """Pin a text, in place of any under that name.

        Args:
            name: The pin's name.
            text: The text to pin.
            source: Where it came from, such as an application or a file.
            session_id: The conversation or stretch of work that it belongs to.
            trace_id: The request that produced it, to match with your own logs.

        Returns:
            The id of this version of the pin.
        """
        masking = self._context.masking
        name, text = masking.checked_label("name", name), masking.checked_note("text", text)
        origin = masked_origin(checked_origin(source, session_id, trace_id), masking)
        with self._context.write() as transaction:
            latest = records.pins_named(transaction, name)[-1:]
            for old, *_ in records.histories(transaction, PIN, latest, LATEST):
                if old.row == PinRow(name, text) and old.is_from(origin):
                    return old.id
            return records.add(transaction, PIN, PinRow(name, text), origin)[1]

    def remove(self, name: str) -> None:
        """Stop a pin from leading prompts. Its texts stay in `history`.

        Args:
            name: The pin's name.
        """
        with self._context.write() as transaction:
            row = PinRow(self._required(transaction, name).name, None)
            origin = checked_origin(None, None, None)
            records.add(transaction, PIN, row, origin)

    def get(self, name: str) -> Pin:
        """Return a pin. The engine's own namespace is searched before the others.

        Args:
            name: The pin's name, or the id of any of its versions.
        """
        with self._context.read() as snapshot:
            if records.seq_of(snapshot, PIN, self._name(name)):
                return self._version(snapshot, name)
            return self._required(snapshot, name)

    @strict_keywords
    def all(self, *, known_at: When | None = None) -> list[Pin]:
        """Return the pins, in the order in which they were first pinned.

        Args:
            known_at: Answer from what the store knew at this time. Default: now.
        """
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, LATEST)
        with self._context.read() as snapshot:
            return standing(snapshot, known, calendar)

    def history(self, name: str) -> list[Pin]:
        """Return every text that has had this name, oldest first.

        Args:
            name: The pin's name.
        """
        with self._context.read() as snapshot:
            return _history(snapshot, self._name(name), self._context.calendar)

    def _name(self, name: object) -> str:
        return self._context.masking.quiet.checked_label("name", name)

    def _standing(self, snapshot: Snapshot, name: str) -> Pin | None:
        found = [
            pin for pin in standing(snapshot, LATEST, self._context.calendar) if pin.name == name
        ]
        own = self._context.namespace
        return min(found, key=lambda pin: pin.provenance.namespace != own, default=None)

    def _required(self, snapshot: Snapshot, name: str) -> Pin:
        if pin := self._standing(snapshot, self._name(name)):
            return pin
        raise NotFoundError(f"there is no pin {name!r}; pins.all() lists them")

    def _version(self, snapshot: Snapshot, id: str) -> Pin:
        ((record, *_),) = records.histories(
            snapshot, PIN, [found_record(snapshot, PIN, id)], LATEST
        )
        versions = _history(snapshot, record.row.name, self._context.calendar)
        # A removal's id stands for the version that it ended.
        earlier = [pin for pin in versions if pin.id == id] or versions[-1:]
        return earlier[0] if earlier else self._required(snapshot, record.row.name)


def standing(snapshot: Snapshot, known_at: int, calendar: Calendar) -> list[Pin]:
    """Return the pins in force. The latest record under a name holds, unless it removes the pin."""
    seqs = records.latest_pins(snapshot, known_at)
    latest = {first.seq: first for first, *_ in records.histories(snapshot, PIN, seqs, known_at)}
    return [_pin(latest[seq], LATEST, calendar) for seq in seqs if latest[seq].row.text]


def _history(snapshot: Snapshot, name: str, calendar: Calendar) -> list[Pin]:
    found, ends = [], dict[str, int]()
    seqs = records.pins_named(snapshot, name)
    for record, *_ in reversed(records.histories(snapshot, PIN, seqs, LATEST)):
        if record.row.text:
            found.append(_pin(record, ends.get(record.namespace, LATEST), calendar))
        ends[record.namespace] = record.recorded_at
    return found[::-1]


def _pin(record: StoredRecord[PinRow], known_to: int, calendar: Calendar) -> Pin:
    return Pin(
        record.id,
        record.row.name,
        record.row.text or "",
        calendar.optional_moment(known_to),
        record.provenance(calendar),
    )
