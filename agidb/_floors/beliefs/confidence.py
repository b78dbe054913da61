"""A belief's confidence, folded from its records.

A revision that states a confidence sets it. Any other moves the odds: each witness that is new to
its side doubles them in favour, or divides them by three against.
"""

from collections.abc import Mapping, Sequence

from agidb._base.instants import LATEST, Calendar
from agidb._store.kinds import BELIEF, BeliefRow
from agidb._store.store import Snapshot
from agidb._store.tables import beliefs, records
from agidb._store.tables.beliefs import CONSOLIDATION, Cited
from agidb._store.tables.records import StoredRecord
from agidb.types.beliefs import Belief, BeliefRevision, Trigger

WITNESSES_FOR_A_BELIEF = 5

_STATING = (Trigger.ASSERTED, Trigger.REVISED, Trigger.WITHDRAWN)
_CONSOLIDATED = 0.8  # the confidence of a belief that consolidation forms
_IN_FAVOUR, _AGAINST = 2.0, 1 / 3
# Evidence alone never makes a belief certain, and can move even a certain one.
_MIN_CONFIDENCE, _MAX_CONFIDENCE = 0.01, 0.99


def held(
    snapshot: Snapshot, seqs: Sequence[int], known_at: int, calendar: Calendar
) -> dict[int, Belief]:
    """Return these beliefs as they stood at `known_at`, withdrawn ones included."""
    histories = records.histories(snapshot, BELIEF, seqs, known_at)
    if not histories:
        return {}
    citing = [one.seq for history in histories for one in history if one.row.cited]
    cited = beliefs.cited_by(snapshot, citing) if citing else {}
    sources = [history[0].episode_id for history in histories if history[0].episode_id]
    superseded = beliefs.superseded_at(snapshot, sources) if sources else {}
    found = {}
    for history in histories:
        fold = _Fold(history[0], cited.get(history[0].seq, []), calendar)
        for record in _in_order(history, superseded.get(history[0].episode_id or ""), known_at):
            fold.add(record, cited.get(record.seq, []))
        if belief := fold.belief():
            found[history[0].seq] = belief
    return found


def distinct(found: Mapping[int, Belief]) -> dict[int, Belief]:
    """Keep, of beliefs with one holder and one wording, the one with the latest confidence."""

    def last_stated(seq: int) -> tuple[bool, float, int]:
        belief = found[seq]
        stated = [one.at for one in belief.revisions if one.trigger in _STATING]
        is_given = bool(stated) or belief.formed_by is not Trigger.CONSOLIDATED
        return is_given, max([belief.provenance.recorded_at, *stated]).timestamp(), seq

    latest = {
        (found[seq].claim, found[seq].holder, found[seq].provenance.namespace): seq
        for seq in sorted(found, key=last_stated)
    }
    return {seq: found[seq] for seq in sorted(latest.values())}


def _in_order(
    history: list[StoredRecord[BeliefRow]], superseded_at: int | None, known_at: int
) -> list[StoredRecord[BeliefRow]]:
    """Return the revisions, with a withdrawal where the belief's own episode was superseded."""
    if superseded_at is None or superseded_at > known_at:
        return history[1:]
    row = BeliefRow(None, None, Trigger.WITHDRAWN.value, 0.0, 0, "its episode was superseded")
    withdrawal = history[0]._replace(seq=0, recorded_at=superseded_at, row=row)
    return sorted([withdrawal, *history[1:]], key=lambda record: record.recorded_at)


class _Fold:
    """Builds a belief from its records, one at a time."""

    def __init__(
        self, first: StoredRecord[BeliefRow], cited: list[Cited], calendar: Calendar
    ) -> None:
        self._first, self._row, self._calendar = first, first.row, calendar
        self._witnesses: dict[bool, set[object]] = {True: set(), False: set()}
        self._ids: dict[bool, dict[str, None]] = {True: {}, False: {}}
        self._revisions: list[BeliefRevision] = []
        self._withdrawn = False
        self._confidence = 0.0
        self._formed_at: int | None = None
        self._note(cited)
        if self._row.confidence is not None:
            self._confidence = self._stated(self._row.confidence, self._row, cited)
            self._formed_at = first.recorded_at

    def add(self, record: StoredRecord[BeliefRow], cited: list[Cited]) -> None:
        row, old = record.row, self._confidence
        if record.origin.extractor == CONSOLIDATION:
            cited = [one for one in cited if (one.superseded_at or LATEST) > record.recorded_at]
        if row.cited and not cited:  # all that it rested on has been unlearned, or superseded
            return
        if record.rival_id:
            cited = [Cited(record.rival_id, False, (record.rival_id,))]
        factor = self._note(cited)
        if self._formed_at is None:
            self._withdrawn |= row.trigger == Trigger.WITHDRAWN
            self._form(record)
            return
        if row.confidence is not None:
            self._withdrawn = row.trigger == Trigger.WITHDRAWN
            self._confidence = self._stated(row.confidence, row, cited)
        elif factor != 1 and not self._withdrawn:
            self._confidence = _moved(old, factor)
        self._revisions.append(
            BeliefRevision(
                self._calendar.moment(record.recorded_at),
                old,
                self._confidence,
                Trigger(row.trigger),
                row.reason,
                tuple(one.id for one in cited if one.supports),
                tuple(one.id for one in cited if not one.supports),
            )
        )

    def belief(self) -> Belief | None:
        if self._formed_at is None:
            return None
        return Belief(
            id=self._first.id,
            claim=self._row.claim or "",
            confidence=self._confidence,
            holder=self._row.holder,
            withdrawn=self._withdrawn,
            evidence=tuple(self._ids[True]),
            against=tuple(self._ids[False]),
            revisions=tuple(self._revisions),
            formed_by=Trigger(self._row.trigger),
            episode_id=self._first.episode_id,
            provenance=self._first._replace(recorded_at=self._formed_at).provenance(self._calendar),
        )

    def _form(self, record: StoredRecord[BeliefRow]) -> None:
        """Form a consolidated belief once enough witnesses agree, if nobody has objected."""
        is_opposed = self._witnesses[False] or self._withdrawn
        if len(self._witnesses[True]) >= WITNESSES_FOR_A_BELIEF and not is_opposed:
            self._confidence, self._formed_at = _CONSOLIDATED, record.recorded_at

    def _note(self, cited: list[Cited]) -> float:
        """Record the witnesses, and return the factor by which the new ones move the odds."""
        factor = 1.0
        for one in cited:
            self._ids[one.supports][one.id] = None
            if one.witness not in self._witnesses[one.supports]:
                self._witnesses[one.supports].add(one.witness)
                factor = min(factor * (_IN_FAVOUR if one.supports else _AGAINST), 1e300)
        return factor

    def _stated(self, confidence: float, row: BeliefRow, cited: list[Cited]) -> float:
        """Apply a stated confidence, by the share of its evidence that has not been unlearned."""
        if len(cited) == row.cited:
            return confidence
        share = len(cited) / row.cited or 1 / (row.cited + 1)  # later evidence keeps it alive
        return self._confidence + (confidence - self._confidence) * share


def _moved(confidence: float, factor: float) -> float:
    start = min(max(confidence, _MIN_CONFIDENCE), _MAX_CONFIDENCE)
    moved = start * factor / (start * factor + 1 - start)
    bounded = min(max(moved, _MIN_CONFIDENCE), _MAX_CONFIDENCE)
    return max(bounded, confidence) if factor > 1 else min(bounded, confidence)
