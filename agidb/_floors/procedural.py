"""`db.procedures`: how to do things, found by the situation that calls for them."""

from collections.abc import Iterable

from agidb._base import arguments
from agidb._base.instants import LATEST
from agidb._base.keywords import strict_keywords
from agidb._base.masking import warning_once
from agidb._context import Context
from agidb._floors import procedure_states
from agidb._floors.origins import checked_origin, masked_origin
from agidb._floors.procedure_states import ProcedureRow
from agidb._floors.record_cache import Minds
from agidb._floors.record_search import Probe, imprint_of
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import Origin
from agidb.errors import ConflictError, InputError, NotFoundError
from agidb.types.events import EventKind
from agidb.types.procedures import Procedure
from agidb.types.records import When


class Procedures:
    """Each call but `add` takes a procedure's name or its id."""

    def __init__(self, context: Context, minds: Minds) -> None:
        self._context, self._minds = context, minds

    @warning_once()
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
        context, masking = self._context, self._context.masking
        context.store.require_writable()
        name = masking.checked_label("name", name)
        trigger = masking.checked_note("trigger", trigger)
        lists = {
            "steps": masking.checked_lines("steps", steps),
            "preconditions": masking.checked_lines("preconditions", preconditions),
        }
        if not lists["steps"]:
            raise InputError("steps is empty; pass at least one")
        row = ProcedureRow(name, trigger, note=masking.optional_note("reason", reason))
        origin = masked_origin(checked_origin(source, session_id, trace_id), masking)
        imprint = imprint_of(f"{name}: {trigger}", context.signer)
        with context.write() as transaction:
            older = records.procedures_named(transaction, name)
            if not (older and _repeats(transaction, older[-1], row, lists, origin)):
                event = EventKind.PROCEDURE_REVISED if older else EventKind.PROCEDURE_LEARNED
                seq, _ = records.add(
                    transaction, "procedure", event, row, origin, lists=lists, imprint=imprint
                )
                older.append(seq)
            return records.ids_of(transaction, older[:1])[older[0]]

    @warning_once()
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
        masking = self._context.masking
        name = masking.quiet.label(name)
        row = ProcedureRow(
            succeeded=arguments.checked_flag("succeeded", succeeded),
            note=masking.optional_note("note", note),
        )
        lists = {"steps": masking.checked_lines("trace", trace)}
        origin = masked_origin(checked_origin(source, session_id, trace_id), masking)
        with self._context.write() as transaction:
            latest = _versions(transaction, name)[-1]
            if records.is_retired(transaction, latest):
                raise ConflictError(f"{name!r} is retired; add it again to bring it back")
            event = EventKind.PROCEDURE_RAN
            records.add(transaction, "procedure", event, row, origin, parent=latest, lists=lists)

    @warning_once()
    @strict_keywords
    def retire(self, name: str, *, reason: str | None = None) -> None:
        """It is no longer found by situation, and keeps its history."""
        name = self._context.masking.quiet.label(name)
        row = ProcedureRow(note=self._context.masking.optional_note("reason", reason))
        with self._context.write() as transaction:
            latest = _versions(transaction, name)[-1]
            if not records.is_retired(transaction, latest):
                event, origin = EventKind.PROCEDURE_RETIRED, checked_origin(None, None, None)
                records.add(transaction, "procedure", event, row, origin, parent=latest)

    def get(self, name: str) -> Procedure:
        """By name, this namespace's comes before another's."""
        own, name = self._context.namespace, self._context.masking.quiet.label(name)
        with self._context.read() as snapshot:
            versions = _versions(snapshot, name)
            found = procedure_states.folded(snapshot, versions, LATEST, self._context.calendar)
        return min(
            (one.procedure for one in found),
            key=lambda one: (one.id != name, one.provenance.namespace != own),
        )

    @strict_keywords
    def all(self, *, retired: bool = False, known_at: When | None = None) -> list[Procedure]:
        """Oldest first. With `retired`, those too."""
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, LATEST)
        with self._context.read() as snapshot:
            found = procedure_states.folded(
                snapshot, records.firsts(snapshot, "procedure"), known, calendar
            )
        return [one.procedure for one in found if retired or not one.procedure.retired]

    @strict_keywords
    def find(self, situation: str, *, k: int = 5, known_at: When | None = None) -> list[Procedure]:
        """Those whose trigger fits. Of two that fit alike, the one that has worked comes first."""
        context = self._context
        situation = context.masking.quiet.text(situation)
        text = arguments.checked_text("situation", situation, arguments.MAX_CUE_BYTES)
        k = arguments.checked_count("k", k, 1, arguments.MAX_MATCHES)
        known = context.calendar.optional("known_at", known_at, LATEST)
        probes = Probe.each_of(imprint_of(text, context.signer))
        with context.read() as snapshot:
            shelf = self._minds.of(snapshot).shelves.procedure
            hits = [hit for probe in probes for hit in shelf.search(snapshot, probe, most=k)]
            found = procedure_states.fitting(snapshot, hits, known, context.calendar)
        return [procedure for procedure, _ in found[:k]]


def _versions(snapshot: Snapshot, name: str) -> list[int]:
    by_id = records.seq_of(snapshot, "procedure", arguments.checked_label("name", name))
    own_name = records.procedure_names(snapshot, [by_id])[0] if by_id else name
    if found := records.procedures_named(snapshot, own_name):
        return found
    raise NotFoundError(f"there is no procedure {name!r}; procedures.all() lists them")


def _repeats(
    snapshot: Snapshot, version: int, row: ProcedureRow, lists: dict[str, list[str]], origin: Origin
) -> bool:
    ((old, *_),) = records.histories(snapshot, "procedure", [version], LATEST)
    same = ProcedureRow(*old.fields).trigger == row.trigger and all(
        old.lists.get(name, []) == lines for name, lines in lists.items()
    )
    return same and old.is_from(origin) and not records.is_retired(snapshot, version)
