"""Goals: setting them, moving them between states, and listing them."""

from types import EllipsisType

from agidb._base.instants import LATEST, instant_of
from agidb._base.keywords import checked_member
from agidb._base.masking import warning_once
from agidb._context import Context
from agidb._floors.goal_states import NO_PARENT, UNFINISHED, FoldedGoal, GoalRow, folded
from agidb._floors.origins import found_record, masked_origin
from agidb._floors.record_search import imprint_of
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import Origin
from agidb.errors import ConflictError, InputError
from agidb.types.events import EventKind
from agidb.types.goals import Goal, GoalState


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
        imprint = imprint_of(text, context.signer)
        with context.write() as transaction:
            part_of = self._parent(transaction, parent)
            row = GoalRow(text, GoalState.ACTIVE.value, part_of, due, True)
            return records.add(
                transaction, "goal", EventKind.GOAL_SET, row, origin, lists=lists, imprint=imprint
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
        """An ellipsis leaves a parent or a deadline as it is, since None takes it away."""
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
        imprint = imprint_of(text, context.signer) if text else None
        with context.write() as transaction:
            old = self._folded(transaction, found_record(transaction, "goal", id))
            if parent is not ...:
                asked = asked._replace(part_of=self._parent(transaction, parent, old))
            if _changes(old, asked, lines):
                records.add(
                    transaction,
                    "goal",
                    EventKind.GOAL_REVISED,
                    asked,
                    origin,
                    parent=old.seq,
                    lists={"criteria": lines},
                    imprint=imprint,
                )
            return old.goal.id

    def all(self, state: object, known_at: object) -> list[Goal]:
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, LATEST)
        wanted = None if state is None else checked_member("state", state, GoalState)
        with self._context.read() as snapshot:
            if wanted:
                seqs = records.goals_in_state(snapshot, wanted.value, known)
            else:
                seqs = records.firsts(snapshot, "goal")
            return [one.goal for one in folded(snapshot, seqs, known, calendar)]

    def get(self, id: str) -> Goal:
        with self._context.read() as snapshot:
            return self._folded(snapshot, found_record(snapshot, "goal", id)).goal

    def _folded(self, snapshot: Snapshot, seq: int) -> FoldedGoal:
        return folded(snapshot, [seq], LATEST, self._context.calendar)[0]

    def _parent(self, snapshot: Snapshot, id: object, child: FoldedGoal | None = None) -> int:
        if id is None:
            return NO_PARENT
        parent = above = self._folded(snapshot, found_record(snapshot, "goal", id))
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


def _changes(old: FoldedGoal, asked: GoalRow, criteria: list[str]) -> bool:
    """So that a retry is harmless. A finished goal may not change at all."""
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
