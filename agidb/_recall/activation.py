"""What the other floors add to a recall: goals, beliefs, procedures and atoms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from agidb._base.instants import Calendar
from agidb._floors import procedural
from agidb._floors.beliefs import confidence
from agidb._floors.beliefs.outdated import is_outdated
from agidb._floors.goals import is_overdue
from agidb._floors.record_cache import CachedRecords
from agidb._floors.record_search import RELEVANT, Probe, least_relevant, most_relevant
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._kernel.slots import Scope
from agidb._recall.cue import Cue
from agidb._recall.ranking import Ranked
from agidb._recall.request import Request
from agidb._store.kinds import BELIEF, GOAL, PROCEDURE
from agidb._store.tables import records, statements
from agidb.types.beliefs import Belief, Trigger
from agidb.types.goals import Goal
from agidb.types.procedures import Procedure
from agidb.types.semantic import Atom

T = TypeVar("T", Atom, Belief, Goal, Procedure)

_MAX_BOOSTING_GOALS = 8  # goals
_MAX_OF_A_KIND = 5
_ALWAYS_RELEVANT = 0.5  # however well something on another floor fits


class Related(NamedTuple):
    beliefs: tuple[Belief, ...]
    atoms: tuple[Atom, ...]
    procedures: tuple[Procedure, ...]
    activated: dict[str, float]


class Activation:
    """Finds the records related to a recall, as they stood at both `as_of` and `known_at`."""

    def __init__(
        self,
        timeline: Timeline,
        cached: CachedRecords,
        cue: Cue,
        request: Request,
        calendar: Calendar,
    ) -> None:
        snapshot = timeline.snapshot
        self._timeline, self._snapshot, self._cached = timeline, snapshot, cached
        self._request, self._calendar = request, calendar
        self._probe = Probe(cue.prefix, cue.lanes, cue.lane_rarities)
        self._known_at = min(request.known_at, request.as_of)
        self._goals: list[tuple[Goal, float]] = []
        self.steering: list[Probe] = []
        """The active goals that are nearest to the cue."""
        if active := cached.active_goals(snapshot, self._known_at):
            index = cached.indexes.of(GOAL.name)
            rows = np.flatnonzero(
                np.isin(index.places[:, 0], [one.signed_record for one in active])
            )
            hits = index.search(snapshot, self._probe, rows)
            closeness = {hit.first: hit.relevance for hit in hits}
            scored = [(one.goal, closeness.get(one.seq, -1)) for one in reversed(active)]
            self._goals = sorted(scored, key=lambda pair: -pair[1])
            self.steering = [hit.as_probe() for hit in hits[:_MAX_BOOSTING_GOALS]]

    def goals(self) -> tuple[Goal, ...]:
        now = self._request.now
        return tuple(
            goal
            if goal.overdue == is_overdue(goal, now)
            else replace(goal, overdue=not goal.overdue)
            for goal, _ in self._goals
        )

    def related(self, won: Sequence[Ranked], scope: Scope) -> Related:
        """Return the related records, without any that fit far worse than the best of any kind."""
        sources = records.drawn_from(self._snapshot, [entry.seq for entry in won])
        if self._cached.is_blank and not sources:
            return Related((), (), (), {})
        matched = self._closeness(won)
        # A stated belief fits as well as its episode, so most need not be read.
        least = min(least_relevant(matched.values()), _ALWAYS_RELEVANT)
        stated = {
            seq: matched[source] for seq, source in sources.items() if matched[source] >= least
        }
        if self._cached.is_blank and not stated:
            return Related((), (), (), {})
        beliefs, found_procedures = self._beliefs(stated), self._procedures()
        others = [score for found in (beliefs, found_procedures, self._goals) for _, score in found]
        least = min(least_relevant([*matched.values(), *others]), _ALWAYS_RELEVANT)
        standing = [(one.seq, matched[one.seq]) for one in won if not one.superseded]
        activated: dict[str, float] = {}

        def chosen(found: Sequence[tuple[T, float]]) -> tuple[T, ...]:
            kept = [pair for pair in found if pair[1] >= least][:_MAX_OF_A_KIND]
            activated.update((one.id, score) for one, score in kept)
            return tuple(one for one, _ in kept)

        chosen(most_relevant(self._goals[:_MAX_OF_A_KIND]))
        found_atoms = chosen(self._atoms(most_relevant(standing), scope))
        return Related(chosen(beliefs), found_atoms, chosen(found_procedures), activated)

    def _beliefs(self, stated: dict[int, float]) -> list[tuple[Belief, float]]:
        """Return the agent's own relevant beliefs, and those that were stated in the matches."""
        snapshot = self._snapshot
        hits = self._cached.indexes.of(BELIEF.name).search(snapshot, self._probe)
        closeness = {hit.first: hit.relevance for hit in hits[::-1] if hit.relevance >= RELEVANT}
        held = confidence.held(snapshot, list(closeness), self._known_at, self._calendar)
        passing = {
            seq: one
            for seq, one in held.items()
            if self._request.filters.admits_record(one.provenance)
        }
        found = [(one, closeness[seq]) for seq, one in confidence.distinct(passing).items()]
        held = confidence.held(snapshot, list(stated), self._request.known_at, self._calendar)
        found += [
            (one, stated[seq])
            for seq, one in confidence.distinct(held).items()
            if one.formed_by is Trigger.STATED
        ]
        now = self._request.now
        return most_relevant(
            [
                (one, score)
                for one, score in found
                if not one.withdrawn and not is_outdated(self._timeline, one, now)
            ]
        )

    def _procedures(self) -> list[tuple[Procedure, float]]:
        hits = self._cached.indexes.of(PROCEDURE.name).search(self._snapshot, self._probe)
        found = procedural.fitting(self._snapshot, hits, self._known_at, self._calendar)
        return [pair for pair in found if self._request.filters.admits_record(pair[0].provenance)]

    def _atoms(self, matches: list[tuple[int, float]], scope: Scope) -> list[tuple[Atom, float]]:
        """Return the atoms that these matches are part of."""
        snapshot, known_at = self._snapshot, self._request.known_at
        if self._cached.is_blank or not matches or not self._cached.has_consolidated(snapshot):
            return []
        clusters = statements.clusters_of(snapshot, [seq for seq, _ in matches], known_at)
        best: dict[int, float] = {}
        for seq, relevance in matches:
            if seq in clusters:
                best.setdefault(clusters[seq], relevance)
        narrowed = scope if self._request.filters.is_narrowed else None
        return [
            (atom, relevance)
            for cluster, relevance in best.items()
            for atom in self._cached.atoms(snapshot, cluster, known_at, narrowed)
        ]

    def _closeness(self, won: Sequence[Ranked]) -> dict[int, float]:
        store, probe = self._snapshot.slots, self._probe
        slots = np.array([entry.slot for entry in won], np.uint32)
        gists = store.match_prefixes(probe.prefix, slots)
        scores = probe.relevance(gists, store.match_lanes(probe.lanes, slots)).tolist()
        return {entry.seq: score for entry, score in zip(won, scores, strict=True)}
