"""What the other floors add to a recall: pins, goals, beliefs, procedures and atoms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from agidb._arguments.moments import Calendar
from agidb._facts import credence
from agidb._folds import atoms, procedures
from agidb._folds.goals import is_overdue
from agidb._folds.imprints import RELEVANT, Probe, most_relevant
from agidb._folds.mind import Mind
from agidb._kernel.slots import Scope
from agidb._recall.cue import Cue
from agidb._recall.ranking import Entry
from agidb._recall.request import Request
from agidb._store import postings, records, statements
from agidb._store.store import Snapshot
from agidb.types.beliefs import Belief, Trigger
from agidb.types.goals import Goal
from agidb.types.procedures import Procedure
from agidb.types.records import Provenance
from agidb.types.semantic import Atom

T = TypeVar("T", Atom, Belief, Procedure)

_MOST_STEERING = 8  # goals
_MOST_OF_A_KIND = 5
_MOST_LISTED = 100  # episodes of an atom


class Awareness:
    """Goals, beliefs and procedures are as they stood at `as_of` and at `known_at` alike."""

    def __init__(
        self, snapshot: Snapshot, mind: Mind, cue: Cue, request: Request, calendar: Calendar
    ) -> None:
        self._snapshot, self._mind, self._request, self._calendar = (
            snapshot,
            mind,
            request,
            calendar,
        )
        self._probe = Probe(cue.prefix, cue.lanes, cue.lane_rarities)
        self._known_at = min(request.known_at, request.as_of)
        self.activated: dict[str, float] = {}
        self.goals: tuple[Goal, ...] = ()
        self.steering: list[Probe] = []
        """The active goals that are nearest to the cue."""
        if active := mind.active_goals(snapshot, self._known_at):
            shelf = mind.shelves.goal
            rows = np.flatnonzero(np.isin(shelf.places[:, 0], [one.imprinted for one in active]))
            hits = shelf.search(snapshot, self._probe, rows)
            closeness = {hit.first: hit.relevance for hit in hits}
            ordered = sorted(active, key=lambda one: (-closeness.get(one.seq, -1), -one.seq))
            self.goals = tuple(self._as_of_now(one.goal) for one in ordered)
            self.steering = [hit.as_probe() for hit in hits[:_MOST_STEERING]]
            for one in ordered[: len(hits)]:
                if closeness.get(one.seq, 0) >= RELEVANT:
                    self.activated[one.goal.id] = closeness[one.seq]

    def beliefs(self, won: Sequence[Entry]) -> tuple[Belief, ...]:
        """The agent's own, and those that were stated in the matches."""
        snapshot = self._snapshot
        hits = self._mind.shelves.belief.search(snapshot, self._probe)
        closeness = {hit.first: hit.relevance for hit in hits[::-1] if hit.relevance >= RELEVANT}
        held = credence.held(snapshot, list(closeness), self._known_at, self._calendar)
        found = [(one, closeness[seq]) for seq, one in held.items() if self._passes(one.provenance)]
        if sources := records.drawn_from(snapshot, [entry.seq for entry in won]):
            of_matches = self._closeness(won)
            held = credence.held(snapshot, list(sources), self._request.known_at, self._calendar)
            found += [
                (one, of_matches[sources[seq]])
                for seq, one in held.items()
                if one.formed_by is Trigger.STATED
            ]
        return self._noted(most_relevant([pair for pair in found if not pair[0].withdrawn]))

    def procedures(self) -> tuple[Procedure, ...]:
        if not (hits := self._mind.shelves.procedure.search(self._snapshot, self._probe)):
            return ()
        found = procedures.fitting(self._snapshot, hits, self._known_at, self._calendar)
        return self._noted([pair for pair in found if self._passes(pair[0].provenance)])

    def atoms(self, won: Sequence[Entry], scope: Scope) -> tuple[Atom, ...]:
        """Those that the standing matches are part of."""
        snapshot, request = self._snapshot, self._request
        if self._mind.is_blank or not won or not self._mind.has_consolidated(snapshot):
            return ()
        closeness = self._closeness(won)
        current = most_relevant(
            [(one.seq, closeness[one.seq]) for one in won if not one.superseded]
        )
        clusters = statements.clusters_of(snapshot, [seq for seq, _ in current], request.known_at)
        best: dict[int, float] = {}
        for seq, relevance in current:
            if seq in clusters:
                best.setdefault(clusters[seq], relevance)
        narrowed = scope if request.is_narrowed else None
        return self._noted(
            [
                (atom, relevance)
                for cluster, relevance in best.items()
                for atom in atoms.atoms_of(
                    snapshot, [cluster], request.known_at, self._calendar, _MOST_LISTED, narrowed
                )
            ]
        )

    def _closeness(self, won: Sequence[Entry]) -> dict[int, float]:
        store, probe = self._snapshot.slots, self._probe
        slots = np.array([entry.slot for entry in won], np.uint32)
        gists, lanes = (
            store.match_prefixes(probe.prefix, slots),
            store.match_lanes(probe.lanes, slots),
        )
        return dict(
            zip([one.seq for one in won], probe.relevance(gists, lanes).tolist(), strict=True)
        )

    def _passes(self, origin: Provenance) -> bool:
        """A record has no speaker and no metadata, so it passes no filter on those."""
        filters = self._request.filters
        return not filters or set(filters).issubset(
            postings.filter_terms(origin.session_id, None, origin.source, None)
        )

    def _as_of_now(self, goal: Goal) -> Goal:
        overdue = is_overdue(goal, self._request.now)
        return goal if overdue == goal.overdue else replace(goal, overdue=overdue)

    def _noted(self, found: Sequence[tuple[T, float]]) -> tuple[T, ...]:
        self.activated |= {one.id: relevance for one, relevance in found[:_MOST_OF_A_KIND]}
        return tuple(one for one, _ in found[:_MOST_OF_A_KIND])
