"""One recall, from its request to its result, inside one snapshot."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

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
from agidb._recall.boosts import POOL, boosts, keep_confident_first
from agidb._recall.candidates import gather
from agidb._recall.cue import Cue, read_cue
from agidb._recall.facts import FactLookup
from agidb._recall.finalists import Evidence, collect_evidence
from agidb._recall.lasting.api import Lasting
from agidb._recall.lasting.profile import Profiler
from agidb._recall.latest import newest_lifts, with_failures, without_latest
from agidb._recall.literals import exact_code_matches, literal_misses
from agidb._recall.matches import as_matches
from agidb._recall.model import RERANKED, Doubles, confidence_features, model_for, reranked
from agidb._recall.ranking import (
    MAX_DOUBTFUL,
    MAX_INEXACT,
    Ranked,
    best_distinct,
    rejection_reason,
    winners,
)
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
_NEVER_STATED = 0.75  # on the odds; mild, since the extractor misses many facts
_RIVALS = 10  # always ranked, so that a confidence does not depend on k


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
        searched = replace(request, cue=without_latest(request.cue))
        self.asks_latest = searched.cue != request.cue
        self.cue: Cue = read_cue(self.context, snapshot, searched)
        ontology = recaller.vocabulary.ontology(snapshot)
        self.timeline = timeline = Timeline(snapshot, ontology, self.context.user, request.known_at)
        self.fact_lookup = FactLookup(timeline, self.cue, request, self.context.user)
        self.answers = self.fact_lookup.answers()
        stating = np.array(list(self._in_scope(set(self.answers.fits)).values()), np.uint32)
        self.gathered = gather(snapshot, self.cue, self.scopes, stating, request.k)
        self.cached = recaller.record_cache.of(snapshot)
        self.activation = Activation(
            timeline, self.cached, self.cue, request, self.context.calendar
        )
        self.upcoming = Upcoming(timeline, self.context.calendar, self.cue, request)
        self._boosts: dict[int, dict[str, float]] = {}

    def _in_scope(self, seqs: set[int]) -> dict[int, int]:
        """Return the first slot of each of these episodes that may be returned."""
        if not seqs:
            return {}
        firsts = np.array(episodes.first_slots(self.snapshot, seqs), np.uint32)
        admitted = self.snapshot.slots.admitted(firsts, self.scopes.matches)
        return {s: int(f) for s, f, ok in zip(sorted(seqs), firsts, admitted, strict=True) if ok}

    def evidence(self) -> Evidence | None:
        """Return the finalists with their signals, or None if the scope is empty."""
        if not len(self.gathered.arms["prefixes"]):
            return None
        evidence = collect_evidence(
            self.snapshot, self.cue, self.scopes, self.gathered, self.request.k
        )
        if fits := self.answers.fits:
            seqs = evidence.rows["episode"].tolist()
            evidence.signals["fact"] = np.array([fits.get(seq, 0.0) for seq in seqs])
        return evidence

    def exact(self, evidence: Evidence) -> NDArray[np.bool_]:
        exact = exact_code_matches(self.cue, evidence.impacts)
        if stating := self.answers.exact:
            exact |= np.array([seq in stating for seq in evidence.rows["episode"].tolist()])
        return exact

    def result(self, started: float) -> Recall:
        request, snapshot, calendar = self.request, self.snapshot, self.context.calendar
        evidence = self.evidence()
        ranked = self._ranked(evidence) if evidence else []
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
        overlaps = (self.cue.term_weights @ (evidence.impacts > 0)).tolist() if evidence else []
        matches = as_matches(
            snapshot, calendar, self.cue, self.upcoming, won, rows=rows, overlaps=overlaps
        )
        self._note_uses(won)
        related = self.activation.related(won, self.scopes.matches)
        trace = (
            self._trace(evidence, ranked, set(rows), related.activated) if request.trace else None
        )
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
            asks_for_order=asks_for_order(replace(self.cue, text=request.cue)),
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

    def _ranked(self, evidence: Evidence) -> list[Ranked]:
        scores = self.model.scores(evidence)
        if self.reranker:
            evidence.signals[RERANKED] = reranked(
                self.reranker, self.snapshot, self.cue, evidence, scores
            )
            scores = self.model.scores(evidence)
        exact = self.exact(evidence)
        if self.asks_latest:
            lifts = newest_lifts(evidence, scores)
            scores = scores + lifts
            exact &= scores == scores.max()  # an older fact is not the answer
            self._boosts = {at: {"newest": lift} for at, lift in enumerate(lifts.tolist()) if lift}
        wanted = self.request.k + _RUNNERS_UP
        pool = max(wanted, _RIVALS if self.cached.is_blank else POOL)
        columns, repeats = best_distinct(evidence.rows, scores, exact, pool)
        chances = self.model.confidences(
            confidence_features(self.cue, evidence, scores, columns, self.scopes.passages)
        )
        if self.answers.is_never_stated:
            chances = _NEVER_STATED * chances / (1 - (1 - _NEVER_STATED) * chances)
        chances = np.minimum.accumulate(
            np.where(exact[columns], 1, np.minimum(chances, MAX_INEXACT))
        )
        doubted = literal_misses(self.cue, evidence, columns) | evidence.echoes[columns]
        doubted &= ~exact[columns]
        confidences = np.where(doubted, chances * MAX_DOUBTFUL, chances)
        order = keep_confident_first(
            self._boosted_order(evidence, scores, exact, columns), confidences
        )[:wanted]
        columns, repeats = [columns[at] for at in order], [repeats[at] for at in order]
        rows = evidence.rows[columns]
        seqs = rows["episode"].tolist()
        fields = (
            evidence.slots[columns].tolist(),
            rows["at"].tolist(),
            confidences[order].tolist(),
        )
        entries = list(map(Ranked, seqs, *fields, columns, repeats))

        updates = Updates(
            self.context, self.timeline, self.cue, self.scopes, self.fact_lookup.instant
        )
        return UpdateOrder(self.fact_lookup, updates, self._in_scope).ordered(entries, evidence)

    def _boosted_order(
        self, evidence: Evidence, scores: Doubles, exact: NDArray[np.bool_], columns: list[int]
    ) -> list[int]:
        """Return the order of these columns after the boosts."""
        if self.cached.is_blank:
            return list(range(len(columns)))
        own, goals = scores[columns], self.activation.steering
        found = boosts(
            self.snapshot, self.cached, self.request, goals, evidence.slots[columns], own
        )
        for name, boost in found.items():
            for column, share in zip(columns, boost.tolist(), strict=True):
                self._boosts.setdefault(column, {})[name] = share
        boosted = own.round(4) + sum(found.values())
        order: list[int] = np.lexsort((-boosted, ~exact[columns])).tolist()  # stable
        return order

    def _rows(self, entries: list[Ranked]) -> dict[int, EpisodeRow]:
        rows = episodes.by_seq(self.snapshot, [entry.seq for entry in entries])
        if not all(e.seq in rows and rows[e.seq].has_slot(e.slot) for e in entries):
            raise DamagedStoreError(f"the signature file names a wrong episode; {REBUILD}")
        return rows

    def _trace(
        self,
        evidence: Evidence | None,
        ranked: list[Ranked],
        won: set[int],
        activated: dict[str, float],
    ) -> AttentionTrace:
        cue, calendar = self.cue, self.context.calendar
        shares = self.model.shares(evidence) if evidence else {}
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
            gathered={arm: len(slots) for arm, slots in self.gathered.arms.items()},
            candidates=tuple(candidates),
            activated=activated,
        )
        self.context.deferred.traces.add(trace.id, trace, self.cached.forgettings)
        return trace
