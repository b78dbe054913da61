"""Working out, from one snapshot and without writing, all that a consolidation will do."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from agidb._base.instants import DAY, LATEST
from agidb._context import Context
from agidb._floors.beliefs.stances import Stances
from agidb._floors.semantic.atoms import EPISODES_FOR_AN_ATOM, atom_id
from agidb._floors.semantic.consolidation.clusters import (
    Checkpoint,
    Clustering,
    paced,
    prefixes_of,
    statement_of,
)
from agidb._floors.semantic.consolidation.evidence import BeliefUpdate, EvidenceWeigher, SeqRange
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._kernel.alike import nearest_before
from agidb._store.tables import beliefs, events, statements, usage
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.statements import StatementRow
from agidb.types.beliefs import Trigger
from agidb.types.episodes import SURPRISE_THRESHOLD
from agidb.types.self_model import EventKind
from agidb.types.semantic import ConsolidationReport, Contradiction

_LOOKS_BACK = 7 * DAY
_REREADINGS = (EventKind.CONCEPT_CHANGED, EventKind.PREDICATE_REGISTERED, EventKind.REINDEXED)
_FADES_AFTER = 90 * DAY
_SURPRISE_REACH = 256  # episodes
_MAX_SURPRISING = 10


@dataclass(slots=True)
class ConsolidationPlan:
    """All that a consolidation will write. Episodes go by seq, and a cluster by its earliest."""

    through: int
    unused_since: int
    statements: list[StatementRow] = field(default_factory=list)
    surprises: dict[int, float] = field(default_factory=dict)
    atoms_formed: list[int] = field(default_factory=list)
    atoms_strengthened: list[int] = field(default_factory=list)
    beliefs: list[BeliefUpdate] = field(default_factory=list)
    contradictions: list[tuple[ClaimRow, ClaimRow]] = field(default_factory=list)
    links: int = 0
    unused: list[tuple[int, bool]] = field(default_factory=list)
    """Unused episodes, each with whether it is important and so keeps its rank."""
    ids: dict[int, str] = field(default_factory=dict)

    def report(self, dry_run: bool) -> ConsolidationReport:
        def claims_with(event: EventKind) -> tuple[str, ...]:
            return tuple(one.subject.claim for one in self.beliefs if one.has(event))

        formed = claims_with(EventKind.BELIEF_FORMED)
        return ConsolidationReport(
            dry_run=dry_run,
            episodes_seen=len(self.statements),
            surprising={self.ids[seq]: surprise for seq, surprise in self.surprises.items()},
            atoms_formed=tuple(atom_id(self.ids[seq]) for seq in self.atoms_formed),
            atoms_strengthened=tuple(atom_id(self.ids[seq]) for seq in self.atoms_strengthened),
            beliefs_formed=formed,
            beliefs_revised=tuple(
                claim for claim in claims_with(EventKind.BELIEF_REVISED) if claim not in formed
            ),
            contradictions=tuple(Contradiction(old.id, new.id) for old, new in self.contradictions),
            links=self.links,
            faded=sum(not important for _, important in self.unused),
        )


class Planner:
    def __init__(
        self, context: Context, timeline: Timeline, stances: Stances, checkpoint: Checkpoint
    ) -> None:
        self._context, self._timeline, self._stances = context, timeline, stances
        self._snapshot, self._checkpoint = timeline.snapshot, checkpoint
        self._clustering = Clustering(self._snapshot, stances, checkpoint)
        self._seen_through = statements.through(self._snapshot)
        self._now = context.calendar.now()

    def plan(self) -> ConsolidationPlan:
        snapshot, new = self._snapshot, self._new_statements()
        plan = ConsolidationPlan(
            new[-1].episode if new else self._seen_through, self._now - _FADES_AFTER, new
        )
        grown = self._grown_clusters(plan)
        plan.surprises = self._surprises(new)
        plan.beliefs = [one for one in self._weighed(grown, plan.through) if one.verdicts]
        plan.contradictions = list(self._contradictions())
        plan.links = statements.pairs_named_after(snapshot, self._seen_through)
        used = self._context.deferred.unwritten_uses()
        in_atoms = {seq for own in grown.values() for seq in own}
        plan.unused = [
            (seq, bool(important) or seq in in_atoms)
            for seq, important in usage.unused(snapshot, plan.unused_since)
            if seq not in used
        ]
        named = statements.members(snapshot, [*plan.surprises, *grown])
        plan.ids = {member.seq: member.id for member in named}
        return plan

    def _new_statements(self) -> list[StatementRow]:
        texts = statements.texts_after(self._snapshot, self._seen_through)
        new = [
            statement_of(seq, slot, self._stances.reading(text, speaker))
            for seq, slot, speaker, text in paced(texts, self._checkpoint)
        ]
        guards = {one.guard for one in new if one.guard is not None}
        settled = statements.with_guards(self._snapshot, guards, self._seen_through)
        return self._clustering.placed(new, settled)

    def _grown_clusters(self, plan: ConsolidationPlan) -> dict[int, list[int]]:
        """Return every episode of each atom that has gained any."""
        joined: dict[int, list[int]] = defaultdict(list)
        for one in plan.statements:
            if one.cluster != one.episode:
                joined[one.cluster].append(one.episode)
        stored = statements.followers(self._snapshot, joined, LATEST)
        grown = {}
        for cluster, new in joined.items():
            old = [cluster, *(seq for seq in stored.get(cluster, ()) if seq <= self._seen_through)]
            if len(old) + len(new) >= EPISODES_FOR_AN_ATOM:
                is_new = len(old) < EPISODES_FOR_AN_ATOM
                (plan.atoms_formed if is_new else plan.atoms_strengthened).append(cluster)
                grown[cluster] = old + new
        return grown

    def _surprises(self, new: list[StatementRow]) -> dict[int, float]:
        """Score the new episodes that are least like those just before them."""
        slots = statements.slots_before(self._snapshot, self._seen_through, _SURPRISE_REACH)
        slots += [one.first_slot for one in new]
        likeness = nearest_before(prefixes_of(self._snapshot, slots), _SURPRISE_REACH)
        surprises = 1 - likeness
        surprises[:1] = 0  # nothing came before it
        surprises = surprises[len(slots) - len(new) :]
        most = np.argsort(-surprises, kind="stable")[: min(_MAX_SURPRISING, -(-len(new) // 20))]
        return {
            new[at].episode: float(surprises[at])
            for at in most
            if surprises[at] >= SURPRISE_THRESHOLD
        }

    def _weighed(self, grown: dict[int, list[int]], through: int) -> Iterator[BeliefUpdate]:
        """Weigh new evidence, and the last week's again if its facts may read differently now."""
        weigher = EvidenceWeigher(self._context, self._timeline, self._stances, self._clustering)
        before = self._seen_through
        if events.since_last(self._snapshot, EventKind.CONSOLIDATED, _REREADINGS):
            before = statements.last_stored_before(self._snapshot, self._now - _LOOKS_BACK)
        recent, unbelieved = SeqRange(min(before, self._seen_through), through), dict(grown)
        for subject in beliefs.subjects(self._snapshot):
            self._checkpoint()
            is_earned = subject.trigger == Trigger.CONSOLIDATED
            cluster = unbelieved.pop(subject.episode or 0, []) if is_earned else []
            if recent.after < through and not subject.withdrawn:
                yield weigher.weighed(subject, recent, cluster, judged_after=self._seen_through)
        for cluster in unbelieved.values():
            self._checkpoint()
            if earned := weigher.earned_by(cluster):
                yield weigher.weighed(earned, SeqRange(0, through), cluster)

    def _contradictions(self) -> Iterator[tuple[ClaimRow, ClaimRow]]:
        """Yield each overruled fact with the one that overruled it, where either is new."""
        timeline, seen = self._timeline, self._seen_through
        root = timeline.names.root
        touched = statements.relations_stated_after(self._snapshot, seen)
        for subject, relation in sorted({(root(key), relation) for key, relation in touched}):
            self._checkpoint()
            rows = timeline.of_subject(subject, relation)
            for span in timeline.spans(rows) if len(rows) > 1 else ():
                last = span.claims[-1]
                rival = timeline.overruling(last, span.end) if span.end < last.valid_to else None
                if rival and not rival.is_implied and max(rival.episode, last.episode) > seen:
                    yield span.claims[0], rival
