"""Storing another store's telling of a goal, a belief, a procedure, a pin or a session."""

from agidb._floors.goal_states import NO_PARENT, GoalRow
from agidb._floors.procedure_states import ProcedureRow
from agidb._forgetting.plan import stands
from agidb._store.store import Transaction
from agidb._store.tables import beliefs, records
from agidb._store.tables.beliefs import CONSOLIDATION, BeliefRow
from agidb._store.tables.records import Imprint, Kind, Origin
from agidb._store.transfer.finding import Finder
from agidb._store.transfer.writing import first_record, open_end
from agidb._transfer.format import Record
from agidb.types.beliefs import Trigger
from agidb.types.events import EventKind

_LISTS = ("criteria", "preconditions", "steps")
_STEPS = {
    "start": EventKind.SESSION_STARTED,
    "file": EventKind.SESSION_TOUCHED,
    "commit": EventKind.SESSION_TOUCHED,
    "end": EventKind.SESSION_ENDED,
}


class UnmetError(Exception):
    """A record needs another, whose id this has, and which the store lacks."""


def needed(seq: int | None, id: str | None) -> int | None:
    if id and not seq:
        raise UnmetError(id)
    return seq


def is_derived(record: Record) -> bool:
    """Whether it is consolidation's work, which any store does again for itself."""
    is_weighed = record["type"] == "belief" and record["extractor"] in (CONSOLIDATION, "judge")
    return is_weighed or record["type"] == "statement"


def findable_by(record: Record) -> str | None:
    text: str | None = None
    if record["type"] == "belief" and record["trigger"] != Trigger.STATED:
        text = record["claim"]
    elif record["type"] == "procedure":
        text = record["trigger"] and f"{record['name']}: {record['trigger']}"
    elif record["type"] == "goal":
        text = record["description"]
    return text


def add(transaction: Transaction, finder: Finder, record: Record, imprint: Imprint | None) -> None:
    kind: Kind = "session" if record["type"] == "session_step" else record["type"]
    parent, rival = (
        needed(first_record(transaction, kind, id), id)
        for id in (record["revises"], record.get("rival"))
    )
    episode = needed(finder.seq("episodes", record.get("episode_id")), record.get("episode_id"))
    sides = [(id, True) for id in record.get("evidence", ())]
    sides += [(id, False) for id in record.get("against", ())]
    evidence = [(finder.seq("episodes", id) or 0, supports) for id, supports in sides]
    if not stands(evidence, parent is not None, bool):
        raise UnmetError(sides[0][0])
    seq, _ = records.add(
        transaction,
        kind,
        _event(transaction, record),
        _row(transaction, record),
        Origin(*map(record.get, Origin._fields)),
        parent=parent,
        episode=episode,
        rival=rival,
        lists={name: record[name] for name in _LISTS if record.get(name)},
        imprint=imprint,
        id=record["id"],
        at=record["recorded_at"],
    )
    beliefs.cite(transaction, seq, {cited: side for cited, side in evidence if cited})


def _row(transaction: Transaction, record: Record) -> tuple[object, ...]:
    if record["type"] == "goal":
        part_of = first_record(transaction, "goal", record["part_of"]) or NO_PARENT
        return GoalRow(
            record["description"],
            record["state"],
            part_of if record["sets_part_of"] else None,
            open_end(record["deadline"]) if record["sets_deadline"] else None,
            record["criteria"] is not None,
            record["reason"],
        )
    columns: dict[str, tuple[str, ...]] = {
        "belief": BeliefRow._fields,
        "procedure": ProcedureRow._fields,
        "pin": ("name", "text"),
        "session_step": ("step", "at", "text"),
    }
    return tuple(record[name] for name in columns[record["type"]])


def _event(transaction: Transaction, record: Record) -> EventKind | None:
    type, is_first = record["type"], record["revises"] is None
    if type == "goal":
        return EventKind.GOAL_SET if is_first else EventKind.GOAL_REVISED
    if type == "pin":
        return EventKind.PINNED if record["text"] else EventKind.UNPINNED
    if type == "session_step":
        return _STEPS.get(record["step"])
    if type == "procedure":
        if is_first:
            is_known = records.procedures_named(transaction, record["name"])
            return EventKind.PROCEDURE_REVISED if is_known else EventKind.PROCEDURE_LEARNED
        has_run = record["succeeded"] is not None
        return EventKind.PROCEDURE_RAN if has_run else EventKind.PROCEDURE_RETIRED
    if is_derived(record):
        return None
    if record["trigger"] == Trigger.WITHDRAWN:
        return EventKind.BELIEF_WITHDRAWN
    return EventKind.BELIEF_FORMED if is_first else EventKind.BELIEF_REVISED
