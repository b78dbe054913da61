"""A procedure, folded from its versions and its runs."""

from collections.abc import Sequence
from typing import NamedTuple

from agidb._base.instants import Calendar
from agidb._floors.record_search import RELEVANT, Hit, most_relevant
from agidb._store.store import Snapshot
from agidb._store.tables import records
from agidb._store.tables.records import Record
from agidb.types.procedures import Procedure, ProcedureRun, ProcedureVersion

_SAY_OF_SUCCESS = 0.6  # against relevance, which runs from 0 to 1


class ProcedureRow(NamedTuple):
    name: str | None = None
    trigger: str | None = None
    succeeded: bool | None = None
    note: str | None = None


class FoldedProcedure(NamedTuple):
    procedure: Procedure
    imprinted: int
    """The record of its latest version."""


def folded(
    snapshot: Snapshot, versions: Sequence[int], known_at: int, calendar: Calendar
) -> list[FoldedProcedure]:
    """Give every version of each."""
    named: dict[tuple[str, str], list[Record]] = {}
    for history in records.histories(snapshot, "procedure", versions, known_at):
        named.setdefault((history[0].namespace, history[0].fields[0]), []).extend(history)
    return [_fold(history, calendar) for history in named.values()]


def fitting(
    snapshot: Snapshot, hits: Sequence[Hit], known_at: int, calendar: Calendar
) -> list[tuple[Procedure, float]]:
    """Those in use whose present trigger was hit closely enough, best first, with how closely."""
    closeness = {hit.record: hit.relevance for hit in sorted(hits, key=lambda hit: hit.relevance)}
    near = [hit.record for hit in hits if hit.relevance >= RELEVANT]
    names = records.procedure_names(snapshot, near) if near else []
    seqs = [seq for name in names for seq in records.procedures_named(snapshot, name)]
    found = [
        (one.procedure, closeness[one.imprinted])
        for one in folded(snapshot, seqs, known_at, calendar)
        if one.imprinted in closeness and not one.procedure.retired
    ]
    return sorted(most_relevant(found), key=lambda pair: -_merit(*pair))


def _content(version: ProcedureVersion) -> object:
    return version.trigger, version.preconditions, version.steps


def _merit(procedure: Procedure, relevance: float) -> float:
    """By Laplace's rule of succession, so an untried one stands between success and failure."""
    chance = (procedure.successes + 1) / (procedure.successes + procedure.failures + 2)
    return relevance + _SAY_OF_SUCCESS * chance


def _fold(history: list[Record], calendar: Calendar) -> FoldedProcedure:
    versions: list[ProcedureVersion] = []
    runs: list[ProcedureRun] = []
    retired, imprinted = False, history[0].seq
    for record in history:
        row = ProcedureRow(*record.fields)
        steps = tuple(record.lists.get("steps", ()))
        if row.trigger is not None:
            needs = tuple(record.lists.get("preconditions", ()))
            at = calendar.moment(record.recorded_at)
            new = ProcedureVersion(len(versions) + 1, at, row.trigger, needs, steps, row.note)
            if not versions or _content(versions[-1]) != _content(new):  # or another source's too
                versions.append(new)
            retired, imprinted = False, record.seq
        elif row.succeeded is not None:
            origin = record.provenance(calendar)
            runs.append(ProcedureRun(len(versions), bool(row.succeeded), steps, row.note, origin))
        else:
            retired = True
    first, latest = history[0], versions[-1]
    procedure = Procedure(
        id=first.id,
        name=ProcedureRow(*first.fields).name or "",
        trigger=latest.trigger,
        preconditions=latest.preconditions,
        steps=latest.steps,
        version=latest.number,
        retired=retired,
        versions=tuple(versions),
        runs=tuple(runs),
        provenance=first.provenance(calendar),
    )
    return FoldedProcedure(procedure, imprinted)
