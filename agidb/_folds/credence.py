"""A belief's confidence, folded from its records.

A revision that states a confidence sets it. Any other moves the odds: each witness that is new to
its side doubles them in favour, or divides them by three against.
"""

from collections.abc import Sequence

from agidb._arguments.moments import Calendar
from agidb._store import beliefs, records
from agidb._store.beliefs import BeliefRow, Cited
from agidb._store.records import Record
from agidb._store.store import Snapshot
from agidb.types.beliefs import Belief, BeliefRevision, Trigger

WITNESSES_FOR_A_BELIEF = 5

_CONSOLIDATED = 0.8  # the confidence of a belief that consolidation forms
_IN_FAVOUR, _AGAINST = 2.0, 1 / 3
_LEAST, _MOST = 0.01, 0.99  # evidence alone never makes certain, and can move even the certain


def held(
    snapshot: Snapshot, seqs: Sequence[int], known_at: int, calendar: Calendar
) -> dict[int, Belief]:
    """Withdrawn ones too."""
    histories = records.histories(snapshot, "belief", seqs, known_at)
    if not histories:
        return {}
    cited = beliefs.cited_by(snapshot, [one.seq for history in histories for one in history])
    found = {}
    for history in histories:
        fold = _Fold(history[0], cited.get(history[0].seq, []), calendar)
        for record in history[1:]:
            fold.add(record, cited.get(record.seq, []))
        if belief := fold.belief():
            found[history[0].seq] = belief
    return found


class _Fold:
    def __init__(self, first: Record, cited: list[Cited], calendar: Calendar) -> None:
        self._first, self._row, self._calendar = first, BeliefRow(*first.fields), calendar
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

    def add(self, record: Record, cited: list[Cited]) -> None:
        row, old = BeliefRow(*record.fields), self._confidence
        if row.cited and not cited:  # all that it rested on has been unlearned
            return
        if record.rival_id:
            cited = [Cited(record.rival_id, False, (record.rival_id,))]
        factor = self._note(cited)
        if self._formed_at is None:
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

    def _form(self, record: Record) -> None:
        """Consolidation's belief is held only from when enough agree, and nobody has objected."""
        if len(self._witnesses[True]) >= WITNESSES_FOR_A_BELIEF and not self._witnesses[False]:
            self._confidence, self._formed_at = _CONSOLIDATED, record.recorded_at

    def _note(self, cited: list[Cited]) -> float:
        """What the new witnesses do to the odds."""
        factor = 1.0
        for one in cited:
            self._ids[one.supports][one.id] = None
            if one.witness not in self._witnesses[one.supports]:
                self._witnesses[one.supports].add(one.witness)
                factor = min(factor * (_IN_FAVOUR if one.supports else _AGAINST), 1e300)
        return factor

    def _stated(self, confidence: float, row: BeliefRow, cited: list[Cited]) -> float:
        """A stated confidence counts by the share of its evidence that has not been unlearned."""
        if len(cited) == row.cited:
            return confidence
        return self._confidence + (confidence - self._confidence) * len(cited) / row.cited


def _moved(confidence: float, factor: float) -> float:
    start = min(max(confidence, _LEAST), _MOST)
    moved = start * factor / (start * factor + 1 - start)
    bounded = min(max(moved, _LEAST), _MOST)
    return max(bounded, confidence) if factor > 1 else min(bounded, confidence)
