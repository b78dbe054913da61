"""Facts as callers see them, and which of them one episode stated, ended or conflicts with."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from agidb._base.instants import Calendar
from agidb._floors.semantic.facts.contradiction import HELD_THROUGH, is_measured
from agidb._floors.semantic.facts.timeline import FactSpan, Timeline
from agidb._language.name_keys import head_term, key_terms
from agidb._language.ontology import PARTINGS, PLANS, STAYING, UNWED_PARTNERS, WED_PARTNERS
from agidb._store.store import Snapshot
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.episodes import Provenance
from agidb.types.facts import Fact


def as_facts(
    snapshot: Snapshot, spans: Sequence[FactSpan], calendar: Calendar, known_at: int
) -> list[Fact]:
    """Turn spans into facts. A retraction made after `known_at` is not shown."""
    if not spans:
        return []
    stated = [claim for span in spans for claim in span.claims]
    sources = claims.sources(snapshot, {claim.episode for claim in stated})
    updates: dict[str | None, list[verdicts.Dated]] = {}
    for one in verdicts.on_claims(snapshot, [claim.id for claim in stated], known_at):
        updates.setdefault(one.verdict.claim, []).append(one)
    moment = cache(calendar.moment)  # a batch of facts shares its times
    facts = []
    for span in spans:
        first = span.claims[0]
        confidence, known_from, said_at = first.confidence, first.known_from, first.said_at
        id, namespace, recorded_at, source, session_id, trace_id = sources[first.episode]
        repeats: dict[str, None] = {}
        for claim in span.claims[1:]:
            # Not summed: an agent that feeds its own recall back must not convince itself.
            confidence = max(confidence, claim.confidence)
            known_from, said_at = min(known_from, claim.known_from), max(said_at, claim.said_at)
            if claim.episode != first.episode:
                repeats[sources[claim.episode][0]] = None
        later = [one.id for c in span.claims for one in updates.get(c.id, ()) if one.at >= said_at]
        retracted = first.known_to <= known_at
        facts.append(
            Fact(
                id=first.id,
                subject=first.subject,
                predicate=first.predicate,
                object=first.object,
                negated=bool(first.negated),
                confidence=confidence,
                valid_from=moment(span.start),
                valid_to=calendar.optional_moment(span.end),
                known_from=moment(known_from),
                known_to=moment(first.known_to) if retracted else None,
                episode_id=id,
                provenance=Provenance(
                    namespace, moment(recorded_at), source, session_id, trace_id, first.extractor
                ),
                repeated_in=tuple(repeats),
                retraction=first.retraction if retracted else None,
                updated_by=tuple(dict.fromkeys(later)),
            )
        )
    return facts


class Effects(NamedTuple):
    stated: list[FactSpan]
    superseded: list[FactSpan]
    conflicts: list[FactSpan]


def effects_of(timeline: Timeline, episode: EpisodeRow) -> Effects:
    own: dict[str, list[ClaimRow]] = {}
    for claim in claims.of_episodes(timeline.snapshot, [episode.seq]):
        if claim.known_to > timeline.known_at:
            own.setdefault(timeline.names.root(claim.subject_key), []).append(claim)
    replaced = _replaced_claims(timeline, episode)
    rows = [row for subject, said in own.items() for row in _related(timeline, subject, said)]
    effects = Effects([], [], [])
    for span in timeline.spans([*rows, *replaced]):
        said = own.get(timeline.names.root(span.claims[0].subject_key), [])
        if any(claim.episode == episode.seq for claim in span.claims):
            effects.stated.append(span)
        elif span.end == episode.at and not replaced.isdisjoint(span.claims):
            effects.superseded.append(span)
        elif span.start == span.end and timeline.void_claims.is_void(span.claims[0]):
            if timeline.void_claims.cancellation(span.claims[0]) in said:
                effects.superseded.append(span)
        elif any(_clashes(timeline, claim, span) for claim in said):
            effects.conflicts.append(span)
        elif any(_ends(timeline, claim, span) for claim in said):
            effects.superseded.append(span)
    return effects


def _replaced_claims(timeline: Timeline, episode: EpisodeRow) -> set[ClaimRow]:
    """Return the claims of the episode that this one supersedes, and those the judge named."""
    snapshot = timeline.snapshot
    old = episodes.by_id(snapshot, episode.supersedes) if episode.supersedes else None
    found = verdicts.by_episode(snapshot, episode.seq, timeline.known_at)
    named = (claims.by_id(snapshot, one.claim) for one in found if one.claim)
    return {*filter(None, named), *claims.of_episodes(snapshot, [old.seq] if old else [])}


def _related(timeline: Timeline, subject: str, said: list[ClaimRow]) -> list[ClaimRow]:
    """Return the subject's claims in each relation that can end, or be ended by, what was said."""
    stated = {claim.relation for claim in said}
    whole = {held for held, support in HELD_THROUGH.items() if support in stated}
    whole.update(done for done, plan in PLANS.items() if plan in stated or STAYING in stated)
    if not stated.isdisjoint(PARTINGS):
        whole.update(UNWED_PARTNERS, WED_PARTNERS)
    whole.update(c.relation for c in said if c.is_implied or is_measured(c) or not c.object_key)
    by_object = set(stated)
    for predicate in timeline.ontology.predicates:
        if predicate.name in stated:
            by_object.update(predicate.ended_by_not)
        if not stated.isdisjoint(predicate.ended_by_not):
            by_object.add(predicate.name)
    rows = [row for relation in whole for row in timeline.of_subject(subject, relation)]
    return rows + [row for one in by_object - whole for row in _alike(timeline, subject, one, said)]


def _alike(timeline: Timeline, subject: str, relation: str, said: list[ClaimRow]) -> list[ClaimRow]:
    """Return a relation's claims about the objects of what was said, and its value until then."""
    names, heads = timeline.names, {""}
    for claim in said:
        heads.update(map(head_term, names.group(claim.object_key)), key_terms(claim.object_key))
    scope = sorted(heads), names.subjects(subject), [relation]
    denials = claims.with_heads(timeline.snapshot, *scope, True, timeline.known_at)
    if timeline.ontology.get(relation).single_valued:
        before = min(claim.valid_from for claim in said) - 1
        return denials + timeline.candidates(subject, relation, before)
    return denials + claims.with_heads(timeline.snapshot, *scope, False, timeline.known_at)


def _ends(timeline: Timeline, claim: ClaimRow, span: FactSpan) -> bool:
    other = span.claims[0]
    return span.end == claim.valid_from and claim > other and timeline.contradicts(claim, other)


def _clashes(timeline: Timeline, claim: ClaimRow, span: FactSpan) -> bool:
    """Return whether one of the two keeps the other from holding at its very start."""
    other = span.claims[0]
    if claim > other:
        covers_start = claim.valid_from <= other.valid_from < claim.valid_to
        return covers_start and timeline.contradicts(claim, other)
    is_covered = span.covers(claim.valid_from) and not claim.is_implied
    return is_covered and timeline.contradicts(other, claim)
