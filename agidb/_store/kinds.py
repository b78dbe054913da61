"""The one declaration of each kind of record: goal, belief, procedure, pin and session step.

Storage, unlearning, erasure, the doctor, the event log, export, import and sync are derived from
`KINDS`. A record never changes: a revision is a further record, whose parent is the first.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar, get_args

from agidb._base.instants import LATEST
from agidb._store.fields import (
    COUNT,
    EPISODE_ID,
    FLAG,
    LABEL,
    LINES,
    NOTE,
    ORIGIN,
    SHARE,
    TEXT,
    TIME,
    Field,
    computed,
    id_of,
    list_of,
    one_of,
    optional,
    required,
    select_id,
    select_list,
)
from agidb._store.store import Snapshot
from agidb.types.beliefs import Trigger
from agidb.types.goals import GoalState
from agidb.types.self_model import EventKind

Row = TypeVar("Row", bound=tuple[Any, ...])
Exported = Mapping[str, Any]
SeqOf = Callable[[str | None], int | None]

NO_PARENT = 0  # the `part_of` of a goal that stands alone
_SOURCE_EPISODE = computed(EPISODE_ID, select_id("episodes", "r.episode"))


class RecordKind(ABC, Generic[Row]):
    """What the store knows about one kind of record."""

    name: ClassVar[str]
    """The value of `records.kind`, and the prefix of its ids."""
    table: ClassVar[str]
    """Its own table, whose name is also the plural of its type in an export."""
    row: type[Row]
    """The columns of that table after `record`, in order."""
    fields: ClassVar[dict[str, Field]]
    """Its own fields in an export, in order. Their types also say which columns hold text."""
    summary: ClassVar[str]
    """SQL for an event's summary, given the record `r` and its `first` record."""
    event_id: ClassVar[str] = "first.id"
    """SQL for the id that an event shows."""
    reason: ClassVar[str | None] = None
    """The column that says why. Unlearning masks it and leaves the record."""
    said_at: ClassVar[str | None] = None
    """A column that defaults to the clock's time, which the doctor corrects after a wrong clock."""
    required_in_first: ClassVar[tuple[str, ...]] = ()
    """The fields that only a revision may omit. A kind that names none has no revisions."""
    is_in_stats: ClassVar[bool] = False
    revisions_are_cached: ClassVar[bool] = True
    """Whether recall's cache must be refreshed even for a record with no text to search."""

    @abstractmethod
    def event(self, snapshot: Snapshot, row: Row, is_first: bool) -> EventKind | None:
        """Return the event to log for a row that is about to be stored."""

    def search_text(self, row: Row) -> str:
        """Return the text by which a cue finds the row, or "" if none does."""
        return ""

    def imported_row(self, record: Exported, seq_of: SeqOf) -> Row:
        """Return the row for an exported record. `seq_of` finds a record of this kind by id."""
        return self.row(*(record[name] for name in self.columns))

    def fault(self, record: Exported) -> str | None:
        """Return what is inconsistent in an exported record whose fields are each valid."""
        return None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(self.row.__annotations__)

    @property
    def text_columns(self) -> list[str]:
        """The columns that hold a user's words, apart from the reason."""
        texts = (name for name, field in self.fields.items() if field.is_free_text)
        return [name for name in texts if name in self.columns and name != self.reason]

    @property
    def lists(self) -> list[str]:
        """The fields that are lists of text, and are kept in `record_lines`."""
        return [n for n, one in self.fields.items() if one.shape == "list" and one.is_free_text]

    @property
    def export_type(self) -> str:
        return self.table.removesuffix("s")

    @property
    def export_fields(self) -> dict[str, Field]:
        """Its own fields, between those that every kind has."""
        return {
            "id": required(id_of(self.name, "rev")),
            "revises": computed(id_of(self.name), select_id("records", "r.parent")),
            "recorded_at": required(TIME),
            **self.fields,
            **ORIGIN,
            "extractor": LABEL,
        }


class GoalRow(NamedTuple):
    """In a revision, None means unchanged."""

    description: str | None = None
    state: str | None = None
    part_of: int | None = None
    deadline: int | None = None
    sets_criteria: bool = False
    reason: str | None = None


class GoalKind(RecordKind[GoalRow]):
    name, table, row = "goal", "goals", GoalRow
    fields: ClassVar = {
        "description": NOTE,
        "state": one_of(*GoalState),
        "sets_part_of": computed(FLAG, "part_of NOT NULL"),
        "part_of": computed(id_of("goal"), select_id("records", "part_of")),
        "sets_deadline": computed(FLAG, "deadline NOT NULL"),
        "deadline": computed(TIME, f"nullif(deadline, {LATEST})"),
        "criteria": computed(
            optional(LINES), f"iif(sets_criteria, {select_list('criteria')}, NULL)"
        ),
        "reason": NOTE,
    }
    summary = """
        SELECT coalesce(g.description, f.description)
            || iif(r.parent, coalesce(' (' || g.state || ')', ''), '')
        FROM goals g, goals f WHERE g.record = r.seq AND f.record = first.seq"""
    reason = "reason"
    required_in_first = ("description",)
    is_in_stats = True

    def event(self, snapshot: Snapshot, row: GoalRow, is_first: bool) -> EventKind:
        return EventKind.GOAL_SET if is_first else EventKind.GOAL_REVISED

    def search_text(self, row: GoalRow) -> str:
        return row.description or ""

    def imported_row(self, record: Exported, seq_of: SeqOf) -> GoalRow:
        deadline = LATEST if record["deadline"] is None else record["deadline"]
        return GoalRow(
            record["description"],
            record["state"],
            (seq_of(record["part_of"]) or NO_PARENT) if record["sets_part_of"] else None,
            deadline if record["sets_deadline"] else None,
            record["criteria"] is not None,
            record["reason"],
        )


class BeliefRow(NamedTuple):
    claim: str | None
    holder: str | None
    trigger: str
    confidence: float | None
    cited: int
    reason: str | None


def _evidence(supports: bool) -> Field:
    return computed(
        list_of(EPISODE_ID),
        f"(SELECT json_group_array({select_id('episodes', 'v.episode')} ORDER BY v.episode)"
        f" FROM evidence v WHERE v.record = r.seq AND supports = {supports:d})",
    )


class BeliefKind(RecordKind[BeliefRow]):
    name, table, row = "belief", "beliefs", BeliefRow
    fields: ClassVar = {
        "claim": TEXT,
        "holder": LABEL,
        "trigger": required(one_of(*Trigger)),
        "confidence": SHARE,
        "cited": COUNT,
        "evidence": _evidence(supports=True),
        "against": _evidence(supports=False),
        "reason": NOTE,
        "episode_id": _SOURCE_EPISODE,
        "rival": computed(id_of("belief"), select_id("records", "r.rival")),
    }
    summary = "SELECT claim FROM beliefs WHERE record = first.seq"
    reason = "reason"
    required_in_first = ("claim",)
    is_in_stats = True
    revisions_are_cached = False

    def event(self, snapshot: Snapshot, row: BeliefRow, is_first: bool) -> EventKind:
        if row.trigger == Trigger.WITHDRAWN:
            return EventKind.BELIEF_WITHDRAWN
        return EventKind.BELIEF_FORMED if is_first else EventKind.BELIEF_REVISED

    def search_text(self, row: BeliefRow) -> str:
        """Return the claim, unless an episode stated it: that one is found through its episode."""
        return "" if row.trigger == Trigger.STATED else row.claim or ""

    def fault(self, record: Exported) -> str | None:
        cited = record["evidence"] + record["against"]
        if len(cited) > min(record["cited"], len(set(cited))):
            return "repeats its evidence, or has more than `cited` says"
        if record["rival"] and (not record["revises"] or record["confidence"] is not None):
            return "has a rival, and a claim or a confidence too"
        return None


class ProcedureRow(NamedTuple):
    """A version has a name and a trigger, a run has `succeeded`, and a retirement has neither."""

    name: str | None = None
    trigger: str | None = None
    succeeded: bool | None = None
    note: str | None = None


class ProcedureKind(RecordKind[ProcedureRow]):
    name, table, row = "procedure", "procedures", ProcedureRow
    fields: ClassVar = {
        "name": LABEL,
        "trigger": NOTE,
        "preconditions": LINES,
        "steps": LINES,
        "succeeded": optional(FLAG),
        "note": NOTE,
    }
    summary = "SELECT name FROM procedures WHERE record = first.seq"
    reason = "note"
    required_in_first = ("name", "trigger")

    def event(self, snapshot: Snapshot, row: ProcedureRow, is_first: bool) -> EventKind:
        if not is_first:
            return EventKind.PROCEDURE_RETIRED if row.succeeded is None else EventKind.PROCEDURE_RAN
        is_known = snapshot.value(
            "SELECT 1 FROM procedures CROSS JOIN records ON seq = record"
            f" WHERE name = ? AND +{snapshot.in_spaces} LIMIT 1",
            *(row.name, *snapshot.space_numbers),
        )
        return EventKind.PROCEDURE_REVISED if is_known else EventKind.PROCEDURE_LEARNED

    def search_text(self, row: ProcedureRow) -> str:
        return f"{row.name}: {row.trigger}" if row.trigger else ""

    def fault(self, record: Exported) -> str | None:
        if record["revises"] and record["trigger"]:
            return "is a version, and so cannot revise another"
        return None


class PinRow(NamedTuple):
    name: str
    text: str | None
    """None removes the pin."""


class PinKind(RecordKind[PinRow]):
    name, table, row = "pin", "pins", PinRow
    fields: ClassVar = {"name": required(LABEL), "text": NOTE}
    summary = "SELECT name FROM pins WHERE record = r.seq"

    def event(self, snapshot: Snapshot, row: PinRow, is_first: bool) -> EventKind:
        return EventKind.PINNED if row.text else EventKind.UNPINNED


StepName = Literal["start", "goal", "file", "commit", "outcome", "end"]


class StepRow(NamedTuple):
    """Something that happened in the session that its record's `session_id` names."""

    step: StepName
    at: int
    text: str | None


class SessionStepKind(RecordKind[StepRow]):
    name, table, row = "session", "session_steps", StepRow
    fields: ClassVar = {
        "step": required(one_of(*get_args(StepName))),
        "at": required(TIME),
        "text": NOTE,
        "episode_id": _SOURCE_EPISODE,
    }
    summary = "SELECT r.session_id"
    event_id = "r.session_id"
    said_at = "at"

    def event(self, snapshot: Snapshot, row: StepRow, is_first: bool) -> EventKind | None:
        return {
            "start": EventKind.SESSION_STARTED,
            "file": EventKind.SESSION_TOUCHED,
            "commit": EventKind.SESSION_TOUCHED,
            "end": EventKind.SESSION_ENDED,
        }.get(row.step)


GOAL, BELIEF, PROCEDURE = GoalKind(), BeliefKind(), ProcedureKind()
PIN, SESSION_STEP = PinKind(), SessionStepKind()

KINDS: tuple[RecordKind[Any], ...] = (GOAL, BELIEF, PROCEDURE, PIN, SESSION_STEP)
"""In the order of an export."""
KINDS_BY_TYPE = {kind.export_type: kind for kind in KINDS}
