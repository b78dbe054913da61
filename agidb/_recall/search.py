"""One recall, from its request to its result, inside one snapshot."""

import time
from dataclasses import replace
from itertools import starmap
from typing import TYPE_CHECKING

import numpy as np

from agidb._base.instants import LATEST
from agidb._context import Context
from agidb._encode.media import presets
from agidb._encode.reranker import Reranker
from agidb._floors.episodic.media_encoders import MediaEncoderCache
from agidb._floors.record_cache import RecordCache
from agidb._floors.semantic.facts.results import as_facts
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._recall.activation import Activation
from agidb._recall.boosts import POOL, boosted_order, boosts, can_boost
from agidb._recall.cue import Cue, read_cue
from agidb._recall.evidence import collect_evidence
from agidb._recall.facts import FactLookup
from agidb._recall.lasting.api import Lasting
from agidb._recall.lasting.profile import Profiler
from agidb._recall.latest import newest_lifts, with_failures, without_latest
from agidb._recall.matches import as_matches
from agidb._recall.model import Doubles, model_for, reranked, score_shares
from agidb._recall.ranking import MAX_DOUBTFUL, Ranked, rejection_reason, winners
from agidb._recall.request import Request, Scopes
from agidb._recall.upcoming import Upcoming
from agidb._recall.updates import UpdateOrder, Updates
from agidb._recall.wording import asks_for_order, unknown_words
from agidb._store.index.signatures import REBUILD
from agidb._store.store import Snapshot
from agidb._store.tables import episodes
from agidb._store.tables.episodes import EpisodeRow
from agidb.errors import DamagedStoreError
from agidb.types.recall import AttentionTrace, Candidate, Recall

if TYPE_CHECKING:
    from agidb._recall.media import MediaCue

_RUNNERS_UP = 5  # kept beyond k, to stand in for retracted statements and to show in a trace


class Recaller:
    """Runs each recall of an engine as a `Search`."""

    def __init__(
        self,
        context: Context,
        vocabulary: Vocabulary,
        record_cache: RecordCache,
        encoder_cache: MediaEncoderCache,
        profiler: Profiler,
        reranker: Reranker | None,
    ) -> None:
        self.context, self.vocabulary, self.record_cache = context, vocabulary, record_cache
        self.lasting = Lasting(context, profiler)
        self.model = model_for(context.store.settings.encoder)
        self.reranker, self._encoder_cache = reranker, encoder_cache

    def recall(self, request: Request) -> Recall:
        started = time.perf_counter()
        media_cue = None
        if request.media:
            presets.require_extra()
            from agidb._recall.media import read_media

            request, media_cue = read_media(self.context, self._encoder_cache, request)
        with self.context.read(signatures=True) as snapshot:
            return Search(self, snapshot, request, media_cue).result(started)


class Search:
    """The steps of one recall, and the state that they share."""

    def __init__(
        self,
        recaller: Recaller,
        snapshot: Snapshot,
        request: Request,
        media_cue: "MediaCue | None" = None,
    ) -> None:
        self.context, self.model, self.reranker = (
            recaller.context,
            recaller.model,
            recaller.reranker,
        )
        self.snapshot, self.request, self.media_cue = snapshot, request, media_cue
        self.lasting = recaller.lasting
        self.scopes = Scopes(snapshot, request)
        text = without_latest(request.cue)
        self.asks_latest = text != request.cue
        searched = replace(request, cue=text) if self.asks_latest else request
        self.cue: Cue = read_cue(self.context, snapshot, searched)
        ontology = recaller.vocabulary.ontology(snapshot)
        self.timeline = timeline = Timeline(snapshot, ontology, self.context.user, request.known_at)
        self.fact_lookup = FactLookup(timeline, self.cue, request, self.context.user)
        self.answers = self.fact_lookup.answers()
        self.cached = recaller.record_cache.of(snapshot)
        self.activation = Activation(
            timeline, self.cached, self.cue, request, self.context.calendar
        )
        self.upcoming = Upcoming(timeline, self.context.calendar, self.cue, request)
        self._can_boost = can_boost(snapshot, self.cached, request, self.activation.steering)
        self._pool = max(request.k + _RUNNERS_UP, POOL * self._can_boost)
        self.evidence = collect_evidence(
            snapshot,
            self.cue,
            self.scopes,
            self.answers,
            self._in_scope(set(self.answers.fits)),
            model=self.model,
            k=request.k,
            count=self._pool,
        )
        self._added: dict[str, Doubles] = {}
        """What was added to the finalists' scores, by name."""
        self._boosts: dict[int, dict[str, float]] = {}

    def _in_scope(self, seqs: set[int]) -> dict[int, int]:
        """Return the first slot of each of these episodes that may be returned."""
        if not seqs:
            return {}
        firsts = np.array(episodes.first_slots(self.snapshot, seqs), np.uint32)
        admitted = self.snapshot.slots.admitted(firsts, self.scopes.matches)
        return {s: int(f) for s, f, ok in zip(sorted(seqs), firsts, admitted, strict=True) if ok}

    def result(self, started: float) -> Recall:
        request, snapshot, calendar = self.request, self.snapshot, self.context.calendar
        ranked = self._ranked() if self.evidence else []
        ranked = with_failures(
            snapshot, self.cue, request, ranked, self._in_scope, asks_latest=self.asks_latest
        )
        ranked = self.upcoming.ranked(ranked, self._in_scope)
        if self.media_cue:
            most = request.k + _RUNNERS_UP
            ranked = self.media_cue.ranked(snapshot, request, self.scopes.matches, ranked, most)
        won = winners(ranked, request)
        rows = self._rows(won)
        facts = [s for s in self.answers.spans if any(c.episode in rows for c in s.claims)]
        matches = as_matches(
            self.timeline, calendar, self.cue, self.upcoming, won, rows=rows, evidence=self.evidence
        )
        self._note_uses(won)
        related = self.activation.related(won, self.scopes.matches)
        trace = self._trace(ranked, set(rows), related.activated) if request.trace else None
        preferences, profile = self.lasting.for_cue(self.timeline, self.cue, request, self.scopes)
        return Recall(
            matches=matches,
            token_budget=request.token_budget,
            searched=sum(space.episodes for space in snapshot.spaces),
            facts=tuple(as_facts(snapshot, facts, calendar, request.known_at)),
            beliefs=related.beliefs,
            semantic_atoms=related.atoms,
            procedures=related.procedures,
            active_goals=self.activation.goals(),
            pins=tuple(self.cached.pins(snapshot, request.known_at)),
            preferences=preferences,
            profile=profile,
            attention_trace=trace,
            now=calendar.moment(request.now),
            asks_for_order=asks_for_order(request.cue, self.cue),
            unknown_words=self._unknown_words(),
            elapsed_ms=1000 * (time.perf_counter() - started),
        )

    def _unknown_words(self) -> tuple[str, ...]:
        if self.upcoming.is_asked_for or self.media_cue:
            return ()
        is_earlier = min(self.request.as_of, self.request.known_at) < LATEST - 1
        return unknown_words(self.snapshot, self.cue, self.scopes.context if is_earlier else None)

    def _note_uses(self, won: list[Ranked]) -> None:
        """Count the best match as used, and any other that is not doubtful."""
        self.context.deferred.activity += 1
        if not self.context.store.readonly:
            used = won[:1] + [entry for entry in won[1:] if entry.confidence > MAX_DOUBTFUL]
            self.context.deferred.note_uses([one.seq for one in used], self.context.calendar.now())

    def _ranked(self) -> list[Ranked]:
        evidence, added = self.evidence, self._added
        if self.reranker:
            added["re-ranker"] = reranked(self.reranker, self.snapshot, self.cue, evidence)
            evidence.rescore(self.model, self._pool, added["re-ranker"])
        if self.asks_latest:
            added["newest"] = newest_lifts(evidence)
            evidence.lift(self.model, self._pool, added["newest"])
        entries = list(starmap(Ranked, evidence.chosen()))
        if self._can_boost:
            entries = self._boosted(entries)
        updates = Updates(
            self.context, self.timeline, self.cue, self.scopes, self.fact_lookup.instant
        )
        order = UpdateOrder(self.fact_lookup, updates, self._in_scope)
        return order.ordered(entries[: self.request.k + _RUNNERS_UP], evidence)

    def _boosted(self, entries: list[Ranked]) -> list[Ranked]:
        columns = [entry.column or 0 for entry in entries]
        slots, scores = self.evidence.slots[columns], self.evidence.scores[columns]
        goals = self.activation.steering
        found = boosts(self.snapshot, self.cached, self.request, goals, slots, scores)
        if self.request.trace:
            for at, column in enumerate(columns):
                self._boosts[column] = {name: float(boost[at]) for name, boost in found.items()}
        return boosted_order(entries, scores.round(4) + sum(found.values()))

    def _rows(self, entries: list[Ranked]) -> dict[int, EpisodeRow]:
        rows = self.timeline.episodes([entry.seq for entry in entries])
        if not all(e.seq in rows and rows[e.seq].has_slot(e.slot) for e in entries):
            raise DamagedStoreError(f"the signature file names a wrong episode; {REBUILD}")
        return rows

    def _trace(
        self, ranked: list[Ranked], won: set[int], activated: dict[str, float]
    ) -> AttentionTrace:
        cue, calendar = self.cue, self.context.calendar
        shares = score_shares(self.model, self.evidence, self._added)
        rows = self._rows(ranked)
        candidates = []
        for entry in ranked:
            column = entry.column
            signals = {} if column is None else {n: float(s[column]) for n, s in shares.items()}
            signals |= {} if column is None else self._boosts.get(column, {})
            signals = self.media_cue.signals.get(entry.seq, {}) if self.media_cue else signals
            rejected = (
                None
                if entry.seq in won
                else rejection_reason(entry, self.request) or "not in the top k"
            )
            candidates.append(
                Candidate(rows[entry.seq].id, sum(signals.values()), signals, rejected)
            )
        now = calendar.now()
        trace = AttentionTrace(
            id=self.context.store.new_id("trace", now),
            at=calendar.moment(now),
            cue=self.request.cue,
            terms=dict(zip(cue.terms, cue.term_weights.tolist(), strict=True)),
            corrections=cue.corrections,
            period=cue.period
            and (calendar.optional_moment(cue.period[0]), calendar.optional_moment(cue.period[1])),
            gathered=self.evidence.gathered,
            candidates=tuple(candidates),
            activated=activated,
        )
        self.context.deferred.traces.add(trace.id, trace, self.cached.forgettings)
        return trace
