"""Carrying a consolidation out: one process at a time, in short transactions."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TypeVar

from agidb._context import Context
from agidb._encode.runtime import cores
from agidb._floors.beliefs.stances import Stances
from agidb._floors.episodic.marking import mark_waiting
from agidb._floors.semantic.consolidation.planner import ConsolidationPlan, Planner
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.updates.detector import UpdateDetector
from agidb._forgetting import Forgetting
from agidb._maintenance.background import StoppedError
from agidb._maintenance.compaction import compact, worth_compacting
from agidb._maintenance.refining import Refinery
from agidb._store import maintenance
from agidb._store.connections import connections_in_use
from agidb._store.store import Transaction
from agidb._store.tables import events, statements, unrefined, usage
from agidb._store.tables.deferred import forgettings
from agidb.types.self_model import EventKind
from agidb.types.semantic import ConsolidationReport

T = TypeVar("T")

_ROWS_PER_SLICE, _BELIEFS_PER_SLICE = 2000, 20
_PAUSE_S = 0.004  # longer than a waiting writer sleeps between its attempts
_TURN_S = 0.003


class _OvertakenError(Exception):
    """Something was unlearned or restored since the plan was made."""


class Consolidation:
    def __init__(
        self,
        context: Context,
        vocabulary: Vocabulary,
        stances: Stances,
        forgetting: Forgetting,
        detector: UpdateDetector,
        refinery: Refinery,
    ) -> None:
        self._refinery = refinery
        self._context, self._vocabulary = context, vocabulary
        self._stances, self._forgetting, self._detector = stances, forgetting, detector

    def run(self, dry_run: bool, stop: threading.Event | None = None) -> ConsolidationReport:
        started = time.perf_counter()

        def checkpoint() -> None:
            self._context.store.require_open()
            if stop and stop.is_set():
                raise StoppedError

        if dry_run:
            plan, compacted = self._plan(checkpoint)[0], self._is_wasteful()
            with self._context.read_own() as snapshot:
                refined, judged = unrefined.count(snapshot), self._detector.waiting(snapshot)
        else:
            self._context.store.require_writable()
            with maintenance.work_lock(self._context.store.path, "consolidation", checkpoint):
                self._forgetting.enforce()  # first, so that nothing is drawn from what is due to go
                mark_waiting(self._context, checkpoint)
                plan, refined, judged = self._carry_out(checkpoint, 1 if stop else cores())
                checkpoint()
                if compacted := self._is_wasteful():
                    compact(self._context)
        elapsed_ms = 1000 * (time.perf_counter() - started)
        report = replace(plan.report(dry_run), refined=refined, judged=judged)
        return replace(report, compacted=compacted, elapsed_ms=elapsed_ms)

    def _is_wasteful(self) -> bool:
        with self._context.read_own() as snapshot:
            return worth_compacting(snapshot)

    def _plan(self, checkpoint: Callable[[], None]) -> tuple[ConsolidationPlan, int]:
        context = self._context
        with context.read_own(signatures=True) as snapshot:
            ontology = self._vocabulary.ontology(snapshot)
            timeline = Timeline(snapshot, ontology, context.user, NOW_KNOWN)
            planner = Planner(context, timeline, self._stances, _taking_turns(checkpoint))
            return planner.plan(), forgettings(snapshot)

    def _carry_out(
        self, checkpoint: Callable[[], None], threads: int
    ) -> tuple[ConsolidationPlan, int, int]:
        """Return the plan that was written, and how many episodes were refined and judged."""
        if not self._context.deferred.is_empty:
            with self._context.write() as transaction:
                self._context.deferred.write_uses(transaction)
        refined = judged = 0
        while True:
            refined += self._refinery.run(lambda *_: checkpoint(), threads)
            judged += self._detector.work(checkpoint, threads)
            plan, planned_at = self._plan(checkpoint)
            if self._refinery.waiting():  # an import came meanwhile, and its facts are unread
                continue
            try:
                _Writer(self._context, planned_at, checkpoint).write(plan)
                return plan, refined, judged
            except _OvertakenError:
                continue


class _Writer:
    """Writes a plan in slices. Each can be repeated, and the last marks the episodes as seen."""

    def __init__(self, context: Context, forgettings: int, checkpoint: Callable[[], None]) -> None:
        self._context, self._forgettings, self._checkpoint = context, forgettings, checkpoint
        self._began: int | None = None

    def write(self, plan: ConsolidationPlan) -> None:
        for rows in _slices(plan.statements, _ROWS_PER_SLICE):
            with self._slice() as (transaction, began):
                statements.save(transaction, rows, began)
        for weighed in _slices(plan.beliefs, _BELIEFS_PER_SLICE):
            with self._slice() as (transaction, began):
                for one in weighed:
                    one.write(transaction, began if one.signed_text else transaction.now)
        for unused in _slices(plan.unused, _ROWS_PER_SLICE):
            with self._slice() as (transaction, _):
                usage.fade(transaction, [seq for seq, _ in unused], plan.unused_since)
                faded = [(seq, None) for seq, important in unused if not important]
                events.log_each(transaction, EventKind.FADED, faded)
        for kind, noted in _findings(plan).items():
            for some in _slices(noted, _ROWS_PER_SLICE):
                with self._slice() as (transaction, _):
                    events.log_unless_logged(transaction, kind, some)
        if self._began is not None:
            with self._slice() as (transaction, _):
                statements.finish(transaction, plan.through)
                events.log(transaction, EventKind.CONSOLIDATED, detail=_summary(plan))

    @contextmanager
    def _slice(self) -> Iterator[tuple[Transaction, int]]:
        self._checkpoint()
        with self._context.write() as transaction:
            if forgettings(transaction) != self._forgettings:
                raise _OvertakenError
            began = self._began = transaction.now if self._began is None else self._began
            held_from = time.perf_counter()
            yield transaction, began
        time.sleep(min(time.perf_counter() - held_from, _PAUSE_S))


def _taking_turns(checkpoint: Callable[[], None]) -> Callable[[], None]:
    """Return a checkpoint that also leaves half the time to other threads that are using a store.

    A write gives up the GIL at each statement, and a busy thread would keep it for 5 ms each time.
    """
    resumed = time.perf_counter()

    def take_turns() -> None:
        nonlocal resumed
        checkpoint()
        if time.perf_counter() - resumed >= _TURN_S:
            if connections_in_use() > 1:
                time.sleep(_TURN_S)
            resumed = time.perf_counter()

    return take_turns


def _findings(plan: ConsolidationPlan) -> dict[EventKind, list[tuple[int, int | None]]]:
    """Return the events to log, each as the episode and the claim that it points at."""
    return {
        EventKind.SURPRISED: [(seq, None) for seq in plan.surprises],
        EventKind.ATOM_FORMED: [(seq, None) for seq in plan.atoms_formed],
        EventKind.CONTRADICTION_RESOLVED: [
            (new.episode, new.seq) for _, new in plan.contradictions
        ],
    }


def _summary(plan: ConsolidationPlan) -> str:
    report = plan.report(dry_run=False)
    return (
        f"{report.episodes_seen} episodes seen, {len(report.atoms_formed)} atoms and "
        f"{len(report.beliefs_formed)} beliefs formed, {report.links} links, {report.faded} faded"
    )


def _slices(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[at : at + size] for at in range(0, len(items), size))
