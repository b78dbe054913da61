"""Goals: setting, revising and listing them, and folding each one's state from its records."""

from collections.abc import Sequence
from dataclasses import replace
from types import EllipsisType
from typing import NamedTuple

from agidb._base.instants import LATEST, Calendar, instant_of
from agidb._base.keywords import checked_member
from agidb._base.masking import warning_once
from agidb._context import Context
from agidb._floors.lookup import found_record
from agidb._floors.origins import masked_origin
from agidb._floors.record_search import sign_text
from agidb._store.kinds import GOAL, NO_PARENT, GoalRow
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import Origin, StoredRecord
from agidb.errors import ConflictError, InputError
from agidb.types.goals import Goal, GoalRevision, GoalState

UNFINISHED = (GoalState.ACTIVE, GoalState.PAUSED)


class FoldedGoal(NamedTuple):
    seq: int
    goal: Goal
    part_of: int
    signed_record: int
    """The record that holds its present description."""


class Goals:
    def __init__(self, context: Context) -> None:
        self._context = context

    @warning_once()
    def set(
        self,
        description: object,
        parent: object,
        criteria: object,
        deadline: object,
        origin: Origin,
    ) -> str:
        context, masking = self._context, self._context.masking
        context.store.require_writable()
        origin = masked_origin(origin, masking)
        text = masking.checked_note("description", description)
        lists = {"criteria": masking.checked_lines("criteria", criteria)}
        due = context.calendar.optional("deadline", deadline, LATEST)
        signed_text = sign_text(text, context.signer)
        with context.write() as transaction:
            part_of = self._parent(transaction, parent)
            row = GoalRow(text, GoalState.ACTIVE.value, part_of, due, True)
            return records.add(
                transaction, GOAL, row, origin, lists=lists, signed_text=signed_text
            )[1]

    @warning_once()
    def revise(
        self,
        id: object,
        state: object,
        description: object,
        parent: object | EllipsisType,
        criteria: object,
        deadline: object | EllipsisType,
        reason: object,
        origin: Origin,
    ) -> str:
        """Revise a goal. An ellipsis keeps a parent or a deadline, since None takes it away."""
        context, masking = self._context, self._context.masking
        context.store.require_writable()
        origin = masked_origin(origin, masking)
        if all(one is None for one in (state, description, criteria)) and parent is deadline is ...:
            raise InputError(
                "nothing to revise; pass state, description, parent, criteria or deadline"
            )
        text = masking.optional_note("description", description)
        lines = masking.checked_lines("criteria", criteria)
        asked = GoalRow(
            text,
            None if state is None else checked_member("state", state, GoalState).value,
            None,
            None if deadline is ... else context.calendar.optional("deadline", deadline, LATEST),
            criteria is not None,
            masking.optional_note("reason", reason),
        )
        signed_text = sign_text(text, context.signer) if text else None
        with context.write() as transaction:
            seq = found_record(transaction, GOAL, id)
            if parent is not ... or not _plainly_changes(transaction, seq, asked):
                old = self._folded(transaction, seq)
                if parent is not ...:
                    asked = asked._replace(part_of=self._parent(transaction, parent, old))
                if not _changes(old, asked, lines):
                    return old.goal.id
            lists = {"criteria": lines}
            records.add(
                transaction, GOAL, asked, origin, parent=seq, lists=lists, signed_text=signed_text
            )
            return records.ids_of(transaction, [seq])[seq]

    def all(self, state: object, known_at: object) -> list[Goal]:
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, LATEST)
        wanted = None if state is None else checked_member("state", state, GoalState)
        with self._context.read() as snapshot:
            if wanted:
                seqs = records.goals_in_state(snapshot, wanted.value, known)
            else:
                seqs = records.firsts(snapshot, GOAL)
            return [one.goal for one in folded(snapshot, seqs, known, calendar)]

    def get(self, id: str) -> Goal:
        with self._context.read() as snapshot:
            return self._folded(snapshot, found_record(snapshot, GOAL, id)).goal

    def _folded(self, snapshot: Snapshot, seq: int) -> FoldedGoal:
        return folded(snapshot, [seq], LATEST, self._context.calendar)[0]

    def _parent(self, snapshot: Snapshot, id: object, child: FoldedGoal | None = None) -> int:
        if id is None:
            return NO_PARENT
        parent = above = self._folded(snapshot, found_record(snapshot, GOAL, id))
        if parent.goal.state not in UNFINISHED and not (child and child.part_of == parent.seq):
            raise ConflictError(f"the parent {id} is {parent.goal.state}; choose an unfinished one")
        while child:
            if above.seq == child.seq:
                raise ConflictError(
                    f"{child.goal.id} would be part of itself through {id}; choose another parent"
                )
            if not above.part_of:
                break
            above = self._folded(snapshot, above.part_of)
        return parent.seq


def _plainly_changes(snapshot: Snapshot, seq: int, asked: GoalRow) -> bool:
    """Return whether one field shows that a revision changes an unfinished goal."""
    return any(
        records.unfinished_goal_field(snapshot, seq, name) not in (None, new)
        for name in ("state", "description", "deadline")
        if (new := getattr(asked, name)) is not None
    )


def _changes(old: FoldedGoal, asked: GoalRow, criteria: list[str]) -> bool:
    """Return whether a revision changes the goal, so a retry is harmless. A finished one raises."""
    goal = old.goal
    differs = (
        asked.description not in (None, goal.description)
        or asked.state not in (None, goal.state)
        or asked.part_of not in (None, old.part_of)
        or asked.deadline not in (None, instant_of(goal.deadline) if goal.deadline else LATEST)
        or (asked.sets_criteria and tuple(criteria) != goal.criteria)
    )
    if differs and goal.state not in UNFINISHED:
        raise ConflictError(f"{goal.id} is {goal.state}, which is final; set a new goal")
    return differs


def folded(
    snapshot: Snapshot, seqs: Sequence[int], known_at: int, calendar: Calendar
) -> list[FoldedGoal]:
    """Return these goals as they were known at a time."""
    histories = records.histories(snapshot, GOAL, seqs, known_at)
    parents = {one.row.part_of for history in histories for one in history}
    ids = records.ids_of(snapshot, filter(None, parents)) if any(parents) else {}
    now = min(known_at, calendar.now())
    moved = [own[0].seq for own in histories if any(r.row.part_of for r in own[1:])]
    void = {_closing_a_cycle(snapshot, seq, known_at) for seq in moved}
    return [_fold(history, ids, void, now, calendar) for history in histories]


def is_overdue(goal: Goal, now: int) -> bool:
    return goal.state in UNFINISHED and bool(goal.deadline and instant_of(goal.deadline) < now)


def _closing_a_cycle(snapshot: Snapshot, seq: int, known_at: int) -> int | None:
    """Return the latest link of a cycle of parents, which unlearning a move can bring about."""
    links: dict[int, int] = {}
    above = seq
    while above not in links and (link := records.goal_parent(snapshot, above, known_at)):
        links[above], above = link
    return max(links.values()) if links and above == seq else None


def _fold(
    history: list[StoredRecord[GoalRow]],
    ids: dict[int, str],
    void: set[int | None],
    now: int,
    calendar: Calendar,
) -> FoldedGoal:
    first = history[0]
    state = GoalRevision(calendar.moment(0), "", GoalState.ACTIVE, None, (), None, None)
    states, part_of, signed_record = [], NO_PARENT, first.seq
    for record in history:
        row = record.row
        if state.state not in UNFINISHED:  # told while the finishing was unlearned
            break
        if row.description is not None:
            signed_record = record.seq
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
    return FoldedGoal(
        first.seq, replace(goal, overdue=is_overdue(goal, now)), part_of, signed_record
    )
