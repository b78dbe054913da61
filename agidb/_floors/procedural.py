"""`db.procedures`: how to do things, found by the situation that calls for them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from agidb._base import arguments
from agidb._base.instants import LATEST, Calendar
from agidb._base.keywords import strict_keywords
from agidb._base.masking import warning_once
from agidb._context import Context
from agidb._floors.origins import checked_origin, masked_origin
from agidb._floors.record_cache import RecordCache
from agidb._floors.record_search import RELEVANT, Hit, Probe, most_relevant, sign_text
from agidb._store.kinds import PROCEDURE, ProcedureRow
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import Origin, StoredRecord
from agidb.errors import ConflictError, InputError, NotFoundError
from agidb.types.episodes import When
from agidb.types.procedures import Procedure, ProcedureRun, ProcedureVersion

_SUCCESS_WEIGHT = 0.6  # against relevance, which runs from 0 to 1


class FoldedProcedure(NamedTuple):
    procedure: Procedure
    signed_record: int
    """The record of its latest version."""


class Procedures:
    """Ways of doing things, with a record of how well each has worked. No step is ever executed."""

    def __init__(self, context: Context, record_cache: RecordCache) -> None:
        self._context, self._record_cache = context, record_cache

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
        """Store a procedure, or a new version of the one with this name.

        Args:
            name: The procedure's name.
            trigger: The situation that calls for it.
            steps: What to do, in order. There must be at least one step.
            preconditions: What must be true beforehand.
            reason: Why this version was made.
            source: Where it came from, such as an application or a file.
            session_id: The conversation or stretch of work that it belongs to.
            trace_id: The request that produced it, to match with your own logs.

        Returns:
            The procedure's id.
        """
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
        signed_text = sign_text(PROCEDURE.search_text(row), context.signer)
        with context.write() as transaction:
            older = records.procedures_named(transaction, name)
            if not (older and _repeats(transaction, older[-1], row, lists, origin)):
                seq, _ = records.add(
                    transaction, PROCEDURE, row, origin, lists=lists, signed_text=signed_text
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
        """Record how a run of a procedure's latest version went.

        Args:
            name: The procedure's name or id.
            succeeded: Whether it worked.
            trace: What was really done, step by step.
            note: A remark on the run.
            source: Where it came from, such as an application or a file.
            session_id: The conversation or stretch of work that it belongs to.
            trace_id: The request that produced it, to match with your own logs.
        """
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
            records.add(transaction, PROCEDURE, row, origin, parent=latest, lists=lists)

    @warning_once()
    @strict_keywords
    def retire(self, name: str, *, reason: str | None = None) -> None:
        """Stop a procedure from being found by situation. It keeps its history.

        Args:
            name: The procedure's name or id.
            reason: Why it is retired.
        """
        name = self._context.masking.quiet.label(name)
        row = ProcedureRow(note=self._context.masking.optional_note("reason", reason))
        with self._context.write() as transaction:
            latest = _versions(transaction, name)[-1]
            if not records.is_retired(transaction, latest):
                origin = checked_origin(None, None, None)
                records.add(transaction, PROCEDURE, row, origin, parent=latest)

    def get(self, name: str) -> Procedure:
        """Return a procedure. The engine's own namespace is searched before the others.

        Args:
            name: The procedure's name or id.
        """
        own, name = self._context.namespace, self._context.masking.quiet.label(name)
        with self._context.read() as snapshot:
            versions = _versions(snapshot, name)
            found = folded(snapshot, versions, LATEST, self._context.calendar)
        return min(
            (one.procedure for one in found),
            key=lambda one: (one.id != name, one.provenance.namespace != own),
        )

    @strict_keywords
    def all(self, *, retired: bool = False, known_at: When | None = None) -> list[Procedure]:
        """Return the procedures, oldest first.

        Args:
            retired: Include those that are retired.
            known_at: Answer from what the store knew at this time. Default: now.
        """
        calendar = self._context.calendar
        known = calendar.optional("known_at", known_at, LATEST)
        with self._context.read() as snapshot:
            found = folded(snapshot, records.firsts(snapshot, PROCEDURE), known, calendar)
        return [one.procedure for one in found if retired or not one.procedure.retired]

    @strict_keywords
    def find(self, situation: str, *, k: int = 5, known_at: When | None = None) -> list[Procedure]:
        """Return the procedures whose name or trigger fits a situation, best first.

        Of two that fit equally, the one that has worked comes first.

        Args:
            situation: What is happening, in plain words.
            k: The most procedures to return.
            known_at: Answer from what the store knew at this time. Default: now.
        """
        context = self._context
        situation = context.masking.quiet.text(situation)
        text = arguments.checked_text("situation", situation, arguments.MAX_CUE_BYTES)
        k = arguments.checked_count("k", k, 1, arguments.MAX_MATCHES)
        known = context.calendar.optional("known_at", known_at, LATEST)
        probes = Probe.each_of(sign_text(text, context.signer))
        with context.read() as snapshot:
            index = self._record_cache.of(snapshot).indexes.of(PROCEDURE.name)
            hits = [hit for probe in probes for hit in index.search(snapshot, probe, most=k)]
            found = fitting(snapshot, hits, known, context.calendar)
        return [procedure for procedure, _ in found[:k]]


def _versions(snapshot: Snapshot, name: str) -> list[int]:
    by_id = records.seq_of(snapshot, PROCEDURE, arguments.checked_label("name", name))
    own_name = records.procedure_names(snapshot, [by_id])[0] if by_id else name
    if found := records.procedures_named(snapshot, own_name):
        return found
    raise NotFoundError(f"there is no procedure {name!r}; procedures.all() lists them")


def _repeats(
    snapshot: Snapshot, version: int, row: ProcedureRow, lists: dict[str, list[str]], origin: Origin
) -> bool:
    ((old, *_),) = records.histories(snapshot, PROCEDURE, [version], LATEST)
    same = old.row.trigger == row.trigger and all(
        old.lists.get(name, []) == lines for name, lines in lists.items()
    )
    return same and old.is_from(origin) and not records.is_retired(snapshot, version)


def folded(
    snapshot: Snapshot, versions: Sequence[int], known_at: int, calendar: Calendar
) -> list[FoldedProcedure]:
    """Return procedures as they were known at a time. Pass every version of each."""
    named: dict[tuple[str, str | None], list[StoredRecord[ProcedureRow]]] = {}
    for history in records.histories(snapshot, PROCEDURE, versions, known_at):
        named.setdefault((history[0].namespace, history[0].row.name), []).extend(history)
    return [_fold(history, calendar) for history in named.values()]


def fitting(
    snapshot: Snapshot, hits: Sequence[Hit], known_at: int, calendar: Calendar
) -> list[tuple[Procedure, float]]:
    """Return the procedures in use whose present trigger was hit, with relevance, best first."""
    closeness = {hit.record: hit.relevance for hit in sorted(hits, key=lambda hit: hit.relevance)}
    near = [hit.record for hit in hits if hit.relevance >= RELEVANT]
    names = records.procedure_names(snapshot, near) if near else []
    seqs = [seq for name in names for seq in records.procedures_named(snapshot, name)]
    found = [
        (one.procedure, closeness[one.signed_record])
        for one in folded(snapshot, seqs, known_at, calendar)
        if one.signed_record in closeness and not one.procedure.retired
    ]
    return sorted(most_relevant(found), key=lambda pair: -_rank_score(*pair))


def _content(version: ProcedureVersion) -> object:
    return version.trigger, version.preconditions, version.steps


def _rank_score(procedure: Procedure, relevance: float) -> float:
    """Add the chance of success, by Laplace's rule, so an untried one ranks in the middle."""
    chance = (procedure.successes + 1) / (procedure.successes + procedure.failures + 2)
    return relevance + _SUCCESS_WEIGHT * chance


def _fold(history: list[StoredRecord[ProcedureRow]], calendar: Calendar) -> FoldedProcedure:
    versions: list[ProcedureVersion] = []
    runs: list[ProcedureRun] = []
    retired, signed_record = False, history[0].seq
    for record in history:
        row = record.row
        steps = tuple(record.lists.get("steps", ()))
        if row.trigger is not None:
            needs = tuple(record.lists.get("preconditions", ()))
            at = calendar.moment(record.recorded_at)
            new = ProcedureVersion(len(versions) + 1, at, row.trigger, needs, steps, row.note)
            if not versions or _content(versions[-1]) != _content(new):  # or another source's too
                versions.append(new)
            retired, signed_record = False, record.seq
        elif row.succeeded is not None:
            origin = record.provenance(calendar)
            runs.append(ProcedureRun(len(versions), bool(row.succeeded), steps, row.note, origin))
        else:
            retired = True
    first, latest = history[0], versions[-1]
    procedure = Procedure(
        id=first.id,
        name=first.row.name or "",
        trigger=latest.trigger,
        preconditions=latest.preconditions,
        steps=latest.steps,
        version=latest.number,
        retired=retired,
        versions=tuple(versions),
        runs=tuple(runs),
        provenance=first.provenance(calendar),
    )
    return FoldedProcedure(procedure, signed_record)
