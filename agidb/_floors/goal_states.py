"""A goal, folded from its records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from agidb._base.instants import Calendar, instant_of
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import Record
from agidb.types.goals import Goal, GoalRevision, GoalState

NO_PARENT = 0
UNFINISHED = (GoalState.ACTIVE, GoalState.PAUSED)


class GoalRow(NamedTuple):
    description: str | None = None
    state: str | None = None
    part_of: int | None = None
    deadline: int | None = None
    sets_criteria: bool = False
    reason: str | None = None


class FoldedGoal(NamedTuple):
    seq: int
    goal: Goal
    part_of: int
    imprinted: int
    """The record that holds its present description."""


def folded(
    snapshot: Snapshot, seqs: Sequence[int], known_at: int, calendar: Calendar
) -> list[FoldedGoal]:
    histories = records.histories(snapshot, "goal", seqs, known_at)
    parents = {GoalRow(*one.fields).part_of for history in histories for one in history}
    ids = records.ids_of(snapshot, filter(None, parents)) if any(parents) else {}
    now = min(known_at, calendar.now())
    moved = [own[0].seq for own in histories if any(GoalRow(*r.fields).part_of for r in own[1:])]
    void = {_closing_a_cycle(snapshot, seq, known_at) for seq in moved}
    return [_fold(history, ids, void, now, calendar) for history in histories]


def is_overdue(goal: Goal, now: int) -> bool:
    return goal.state in UNFINISHED and bool(goal.deadline and instant_of(goal.deadline) < now)


def _closing_a_cycle(snapshot: Snapshot, seq: int, known_at: int) -> int | None:
    """Unlearning a move can bring one about. Its latest link is the one that would be refused."""
    links: dict[int, int] = {}
    above = seq
    while above not in links and (link := records.goal_parent(snapshot, above, known_at)):
        links[above], above = link
    return max(links.values()) if links and above == seq else None


def _fold(
    history: list[Record], ids: dict[int, str], void: set[int | None], now: int, calendar: Calendar
) -> FoldedGoal:
    first = history[0]
    state = GoalRevision(calendar.moment(0), "", GoalState.ACTIVE, None, (), None, None)
    states, part_of, imprinted = [], NO_PARENT, first.seq
    for record in history:
        row = GoalRow(*record.fields)
        if state.state not in UNFINISHED:  # told while the finishing was unlearned
            break
        if row.description is not None:
            imprinted = record.seq
        if row.part_of is not None:
            part_of = row.part_of if row.part_of in ids and record.seq not in void else NO_PARENT
        criteria = tuple(record.lists.get("criteria", ())) if row.sets_criteria else state.criteria
        state = GoalRevision(
            calendar.moment(record.recorded_at),
            row.description or state.description,
            GoalState(row.state or state.state),
            ids.get(part_of),
            criteria,
            state.deadline if row.deadline is None else calendar.optional_moment(row.deadline),
            row.reason,
        )
        states.append(state)
    goal = Goal(
        id=first.id,
        description=state.description,
        state=state.state,
        parent=state.parent,
        criteria=state.criteria,
        deadline=state.deadline,
        overdue=False,
        history=tuple(states),
        provenance=first.provenance(calendar),
    )
    return FoldedGoal(first.seq, replace(goal, overdue=is_overdue(goal, now)), part_of, imprinted)
