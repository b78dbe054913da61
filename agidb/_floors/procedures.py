"""`db.procedures`: how to do things, found by the situation that calls for them."""

from collections.abc import Iterable

from agidb._arguments import values
from agidb._arguments.keywords import strict_keywords
from agidb._arguments.moments import LATEST
from agidb._context import Context
from agidb._floors.origins import checked_origin
from agidb._folds import procedures
from agidb._folds.imprints import Probe, imprint_of
from agidb._folds.mind import Minds
from agidb._folds.procedures import FoldedProcedure, ProcedureRow
from agidb._store import records
from agidb._store.store import Snapshot
from agidb.errors import ConflictError, InputError, NotFoundError
from agidb.types.events import EventKind
from agidb.types.procedures import Procedure
from agidb.types.records import When


class Procedures:
    """Each call takes a procedure's name or its id."""

    def __init__(self, context: Context, minds: Minds) -> None:
        self._context, self._minds = context, minds

    @strict_keywords
    def add(
        self,
        name: str,
        *,
        trigger: str,
        steps: Iterable[str],
        preconditions: Iterable[str] = (),
        reason: str | None = None,
        source: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> str:
        """Learn a procedure for the situation `trigger`, or a new version of a known one."""
        context = self._context
        context.store.require_writable()
        name, trigger = values.checked_label("name", name), values.checked_note("trigger", trigger)
        lists = {
            "steps": values.checked_lines("steps", steps),
            "preconditions": values.checked_lines("preconditions", preconditions),
        }
        if not lists["steps"]:
            raise InputError("steps is empty; pass at least one")
        row = ProcedureRow(trigger=trigger, note=values.optional_note("reason", reason))
        origin = checked_origin(source, session_id, trace_id)
        imprint = imprint_of(trigger, context.signer)
        with context.write() as transaction:
            old = self._named(transaction, name)
            if old and _is_unchanged(old.procedure, trigger, lists):
                return old.procedure.id
            _, id = records.add(
                transaction,
                "procedure",
                EventKind.PROCEDURE_REVISED if old else EventKind.PROCEDURE_LEARNED,
                row if old else row._replace(name=name),
                origin,
                parent=old.seq if old else None,
                lists=lists,
                imprint=imprint,
            )
            return old.procedure.id if old else id

    @strict_keywords
    def record_run(
        self,
        name: str,
        *,
        succeeded: bool,
        trace: Iterable[str] = (),
        note: str | None = None,
        source: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> None:
        """Say how a run of its latest version went. `trace` is what was really done."""
        row = ProcedureRow(
            succeeded=values.checked_flag("succeeded", succeeded),
            note=values.optional_note("note", note),
        )
        lists = {"steps": values.checked_lines("trace", trace)}
        origin = checked_origin(source, session_id, trace_id)
        with self._context.write() as transaction:
            old = self._required(transaction, name)
            if old.procedure.retired:
                raise ConflictError(f"{name!r} is retired; add it again to bring it back")
            event = EventKind.PROCEDURE_RAN
            records.add(transaction, "procedure", event, row, origin, parent=old.seq, lists=lists)

    @strict_keywords
    def retire(self, name: str, *, reason: str | None = None) -> None:
        """It is no longer found by situation, and keeps its history."""
        row = ProcedureRow(note=values.optional_note("reason", reason))
        with self._context.write() as transaction:
            old = self._required(transaction, name)
            if not old.procedure.retired:
                event, origin = EventKind.PROCEDURE_RETIRED, checked_origin(None, None, None)
                records.add(transaction, "procedure", event, row, origin, parent=old.seq)

    def get(self, name: str) -> Procedure:
        with self._context.read() as snapshot:
            return self._required(snapshot, name).procedure

    @strict_keywords
    def all(self, *, retired: bool = False, known_at: When | None = None) -> list[Procedure]:
        """Oldest first. With `retired`, those too."""
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, LATEST)
        with self._context.read() as snapshot:
            found = procedures.folded(
                snapshot, records.firsts(snapshot, "procedure"), known, calendar
            )
        return [one.procedure for one in found if retired or not one.procedure.retired]

    @strict_keywords
    def find(self, situation: str, *, k: int = 5, known_at: When | None = None) -> list[Procedure]:
        """Those whose trigger fits. Of two that fit alike, the one that has worked comes first."""
        context = self._context
        text = values.checked_text("situation", situation, values.MOST_CUE_BYTES)
        k = values.checked_count("k", k, 1, values.MOST_MATCHES)
        known = context.calendar.optional("known_at", known_at, LATEST)
        probes = Probe.each_of(imprint_of(text, context.signer))
        with context.read() as snapshot:
            shelf = self._minds.of(snapshot).shelves.procedure
            hits = [hit for probe in probes for hit in shelf.search(snapshot, probe, most=k)]
            return [one for one, _ in procedures.fitting(snapshot, hits, known, context.calendar)][
                :k
            ]

    def _named(self, snapshot: Snapshot, name: str) -> FoldedProcedure | None:
        """This namespace's comes before another's."""
        by_id = records.seq_of(snapshot, "procedure", values.checked_label("name", name))
        seqs = [by_id] if by_id else records.procedures_named(snapshot, name)
        found = procedures.folded(snapshot, seqs, LATEST, self._context.calendar)
        own = self._context.namespace
        return min(
            found[::-1], key=lambda one: one.procedure.provenance.namespace != own, default=None
        )

    def _required(self, snapshot: Snapshot, name: str) -> FoldedProcedure:
        if found := self._named(snapshot, name):
            return found
        raise NotFoundError(f"there is no procedure {name!r}; procedures.all() lists them")


def _is_unchanged(old: Procedure, trigger: str, lists: dict[str, list[str]]) -> bool:
    given = (trigger, tuple(lists["steps"]), tuple(lists["preconditions"]))
    return not old.retired and given == (old.trigger, old.steps, old.preconditions)
