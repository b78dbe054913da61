"""One recall, from its request to its result, inside one snapshot."""

import time
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from agidb._context import Context
from agidb._encode.media import presets
from agidb._encode.reranker import Reranker
from agidb._floors.episodic.media_encoders import Senses
from agidb._floors.record_cache import Minds
from agidb._floors.semantic.facts.results import as_facts
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._recall.activation import Awareness
from agidb._recall.answer import MAX_DOUBTFUL, MAX_INEXACT, matched_span, tier_of
from agidb._recall.boosts import POOL, Doubles, tilts, unburied
from agidb._recall.cue import Cue, read_cue
from agidb._recall.facts import Standing
from agidb._recall.finalists import Evidence, weigh
from agidb._recall.gather import gather
from agidb._recall.literals import identified, missed
from agidb._recall.model import grounds, model_for
from agidb._recall.present import Present
from agidb._recall.ranking import Entry, best_distinct, refusal, winners
from agidb._recall.request import Request, Scopes
from agidb._recall.reranking import RERANKED, reranked
from agidb._recall.updates import Updates
from agidb._store.index.signatures import REBUILD
from agidb._store.store import Snapshot
from agidb._store.tables import episodes, media
from agidb._store.tables.episodes import EpisodeRow
from agidb.errors import DamagedStoreError
from agidb.types.recall import AttentionTrace, Candidate, Match, Recall, Tier

if TYPE_CHECKING:
    from agidb._recall.media import MediaCue

_RUNNERS_UP = 5  # kept beyond k, to stand in for retracted statements and to show in a trace
_UNHEARD_OF = 0.75  # on the odds; mild, since the extractor misses many facts
_RIVALS = 10  # always ranked, so that a confidence does not depend on k


class Recaller:
    def __init__(
        self,
        context: Context,
        vocabulary: Vocabulary,
        minds: Minds,
        senses: Senses,
        reranker: Reranker | None,
    ) -> None:
        self.context, self.vocabulary, self.minds = context, vocabulary, minds
        self.model = model_for(context.store.settings.encoder)
        self.reranker, self._senses = reranker, senses

    def recall(self, request: Request) -> Recall:
        started = time.perf_counter()
        shown = None
        if request.media:
            presets.require_extra()
            from agidb._recall.media import read_media

            request, shown = read_media(self.context, self._senses, request)
        with self.context.read(signatures=True) as snapshot:
            return Search(self, snapshot, request, shown).result(started)


class Search:
    def __init__(
        self,
        recaller: Recaller,
        snapshot: Snapshot,
        request: Request,
        shown: "MediaCue | None" = None,
    ) -> None:
        self.context, self.model, self.reranker = (
            recaller.context,
            recaller.model,
            recaller.reranker,
        )
        self.snapshot, self.request, self.shown = snapshot, request, shown
        self.scopes = Scopes(snapshot, request)
        self.cue: Cue = read_cue(self.context, snapshot, request)
        ontology = recaller.vocabulary.ontology(snapshot)
        self.timeline = timeline = Timeline(snapshot, ontology, self.context.user, request.known_at)
        self.standing = Standing(timeline, self.cue, request, self.context.user)
        self.answers = self.standing.answers()
        stating = np.array(list(self._in_scope(set(self.answers.fits)).values()), np.uint32)
        self.gathered = gather(snapshot, self.cue, self.scopes, stating, request.k)
        self.mind = recaller.minds.of(snapshot)
        self.awareness = Awareness(timeline, self.mind, self.cue, request, self.context.calendar)
        self._tilts: dict[int, dict[str, float]] = {}

    def _in_scope(self, seqs: set[int]) -> dict[int, int]:
        """The first slot of each of these episodes that may be returned."""
        if not seqs:
            return {}
        firsts = np.array(episodes.first_slots(self.snapshot, seqs), np.uint32)
        admitted = self.snapshot.slots.admitted(firsts, self.scopes.matches)
        return {s: int(f) for s, f, ok in zip(sorted(seqs), firsts, admitted, strict=True) if ok}

    def evidence(self) -> Evidence | None:
        """None if the scope is empty."""
        if not len(self.gathered.arms["prefixes"]):
            return None
        evidence = weigh(self.snapshot.slots, self.cue, self.scopes, self.gathered, self.request.k)
        if fits := self.answers.fits:
            seqs = evidence.rows["episode"].tolist()
            evidence.signals["fact"] = np.array([fits.get(seq, 0.0) for seq in seqs])
        return evidence

    def exact(self, evidence: Evidence) -> NDArray[np.bool_]:
        exact = identified(self.cue, evidence.impacts)
        if stating := self.answers.exact:
            exact |= np.array([seq in stating for seq in evidence.rows["episode"].tolist()])
        return exact

    def result(self, started: float) -> Recall:
        request, snapshot, calendar = self.request, self.snapshot, self.context.calendar
        evidence = self.evidence()
        ranked = self._ranked(evidence) if evidence else []
        if self.shown:
            most = request.k + _RUNNERS_UP
            ranked = self.shown.ranked(snapshot, request, self.scopes.matches, ranked, most)
        won = winners(ranked, request)
        rows = self._rows(won)
        facts = [s for s in self.answers.spans if any(c.episode in rows for c in s.claims)]
        matches = self._matches(won, rows)
        self._note_uses(won)
        bearing = self.awareness.bearing(won, self.scopes.matches)
        trace = (
            self._trace(evidence, ranked, set(rows), bearing.activated) if request.trace else None
        )
        return Recall(
            matches=matches,
            token_budget=request.token_budget,
            searched=sum(space.episodes for space in snapshot.spaces),
            facts=tuple(as_facts(snapshot, facts, calendar, request.known_at)),
            beliefs=bearing.beliefs,
            semantic_atoms=bearing.atoms,
            procedures=bearing.procedures,
            active_goals=self.awareness.goals(),
            pins=tuple(self.mind.pins(snapshot, request.known_at)),
            attention_trace=trace,
            elapsed_ms=1000 * (time.perf_counter() - started),
        )

    def _matches(self, won: list[Entry], rows: dict[int, EpisodeRow]) -> tuple[Match, ...]:
        calendar = self.context.calendar
        unread = {seq for entry in won for seq in entry.updated_by}.difference(rows)
        known = rows | episodes.by_seq(self.snapshot, unread) if unread else rows
        matches = []
        for entry in won:
            row, tier = rows[entry.seq], tier_of(entry.confidence)
            matches.append(
                Match(
                    episode_id=row.id,
                    text=row.text,
                    snippet=self._snippet(row, entry),
                    at=calendar.moment(row.at),
                    speaker=row.speaker,
                    confidence=entry.confidence,
                    tier=tier,
                    low_confidence=tier is Tier.NEAREST,
                    superseded=entry.superseded,
                    provenance=row.provenance(calendar),
                    metadata=row.parsed_metadata(),
                    repeats=entry.repeats,
                    media=media.parsed(row.media),
                    updated_by=tuple(known[seq].id for seq in entry.updated_by),
                )
            )
        return tuple(matches)

    def _snippet(self, row: EpisodeRow, entry: Entry) -> str:
        if not row.starts:
            return row.text
        if entry.is_update:
            return row.passage(entry.slot)
        return row.text[slice(*matched_span(row, entry.slot, self.cue))].strip()

    def _note_uses(self, won: list[Entry]) -> None:
        """The best match counts as used, and any other that is not doubtful."""
        self.context.deferred.activity += 1
        if not self.context.store.readonly:
            used = won[:1] + [entry for entry in won[1:] if entry.confidence > MAX_DOUBTFUL]
            self.context.deferred.note_uses([one.seq for one in used], self.context.calendar.now())

    def _ranked(self, evidence: Evidence) -> list[Entry]:
        scores = self.model.scores(evidence)
        if self.reranker:
            evidence.signals[RERANKED] = reranked(
                self.reranker, self.snapshot, self.cue, evidence, scores
            )
            scores = self.model.scores(evidence)
        exact = self.exact(evidence)
        wanted = self.request.k + _RUNNERS_UP
        pool = max(wanted, _RIVALS if self.mind.is_blank else POOL)
        columns, repeats = best_distinct(evidence.rows, scores, exact, pool)
        chances = self.model.confidences(
            grounds(self.cue, evidence, scores, columns, self.scopes.passages)
        )
        if self.answers.is_unheard_of:
            chances = _UNHEARD_OF * chances / (1 - (1 - _UNHEARD_OF) * chances)
        chances = np.minimum.accumulate(
            np.where(exact[columns], 1, np.minimum(chances, MAX_INEXACT))
        )
        doubted = missed(self.cue, evidence, columns) & ~exact[columns]
        confidences = np.where(doubted, chances * MAX_DOUBTFUL, chances)
        order = unburied(self._tilted(evidence, scores, exact, columns), confidences)[:wanted]
        columns, repeats = [columns[at] for at in order], [repeats[at] for at in order]
        rows = evidence.rows[columns]
        seqs = rows["episode"].tolist()
        fields = (
            evidence.slots[columns].tolist(),
            rows["at"].tolist(),
            confidences[order].tolist(),
        )
        entries = list(map(Entry, seqs, *fields, columns, repeats))

        updates = Updates(self.context, self.timeline, self.cue, self.scopes, self.standing.instant)
        return Present(self.standing, updates, self._in_scope).ordered(entries, evidence)

    def _tilted(
        self, evidence: Evidence, scores: Doubles, exact: NDArray[np.bool_], columns: list[int]
    ) -> list[int]:
        """The order of these columns once the other floors have had their say."""
        if self.mind.is_blank:
            return list(range(len(columns)))
        own, goals = scores[columns], self.awareness.steering
        found = tilts(self.snapshot, self.mind, self.request, goals, evidence.slots[columns], own)
        for name, tilt in found.items():
            for column, share in zip(columns, tilt.tolist(), strict=True):
                self._tilts.setdefault(column, {})[name] = share
        tilted = own.round(4) + sum(found.values())
        order: list[int] = np.lexsort((-tilted, ~exact[columns])).tolist()  # stable
        return order

    def _rows(self, entries: list[Entry]) -> dict[int, EpisodeRow]:
        rows = episodes.by_seq(self.snapshot, [entry.seq for entry in entries])
        if not all(e.seq in rows and rows[e.seq].has_slot(e.slot) for e in entries):
            raise DamagedStoreError(f"the signature file names a wrong episode; {REBUILD}")
        return rows

    def _trace(
        self,
        evidence: Evidence | None,
        ranked: list[Entry],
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
            signals |= {} if column is None else self._tilts.get(column, {})
            signals = self.shown.signals.get(entry.seq, {}) if self.shown else signals
            rejected = (
                None if entry.seq in won else refusal(entry, self.request) or "not in the top k"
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
        self.context.deferred.traces.add(trace.id, trace, self.mind.forgettings)
        return trace
