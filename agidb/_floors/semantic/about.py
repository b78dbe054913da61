"""Everything that is known of one concept."""

from collections.abc import Callable, Iterator
from functools import cache, reduce
from itertools import islice

import numpy as np

from agidb._base import arguments
from agidb._base.instants import LATEST
from agidb._context import Context
from agidb._encode.words import split_words, terms_of
from agidb._floors.beliefs import confidence
from agidb._floors.beliefs.outdated import is_outdated
from agidb._floors.semantic.facts.results import as_facts
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, FactSpan, Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._kernel.postings import IMPACT_BITS
from agidb._kernel.slots import Scope
from agidb._language.name_keys import name_key
from agidb._store.index import postings
from agidb._store.store import Snapshot
from agidb._store.tables import beliefs, episodes, records
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.beliefs import Belief
from agidb.types.facts import About, Fact

MAX_HOPS = 8
_PAGE = 256


def what_about(
    context: Context,
    vocabulary: Vocabulary,
    name: str,
    as_of: object,
    known_at: object,
    hops: int,
    limit: int,
) -> About:
    name = context.masking.quiet.checked_label("name", name)
    hops = arguments.checked_count("hops", hops, 1, MAX_HOPS)
    limit = arguments.checked_count("limit", limit, 0, postings.MAX_SLOTS)
    calendar = context.calendar
    known = calendar.optional("known_at", known_at, NOW_KNOWN)
    said_by = calendar.optional("as_of", as_of, LATEST - 1)
    instant = min(known, calendar.now()) if as_of is None else said_by
    with context.read(signatures=True) as snapshot:
        timeline = Timeline(snapshot, vocabulary.ontology(snapshot), context.user, known)
        key = timeline.names.key(name)
        concept = timeline.names.concept(key)
        naming = cache(lambda one: timeline.of_subject(one) + timeline.of_object(one))
        spans, parents = _walk(timeline, naming, key, hops, instant)
        facts = as_facts(snapshot, spans, calendar, known)
        paths: list[tuple[Fact, ...]] = []
        for fact, parent in zip(facts, parents, strict=True):
            paths.append((fact,) if parent is None else (*paths[parent], fact))

        spellings = [concept.name, *concept.aliases] if concept else [name]
        stating = {row.episode for row in naming(key)}
        scope = Scope(snapshot.space_numbers, until=said_by + 1, known_at=known)
        rows = list(islice(_mentions(snapshot, spellings, stating, scope), limit + 1))
        shown = rows[:limit][::-1]
        return About(
            concept=concept,
            facts=tuple(facts),
            episodes=tuple(row.record(calendar) for row in shown),
            beliefs=_beliefs(context, timeline, key, spellings, shown, said_by),
            paths=tuple(paths),
            more_episodes=len(rows) > limit,
        )


def _beliefs(
    context: Context,
    timeline: Timeline,
    key: str,
    spellings: list[str],
    shown: list[EpisodeRow],
    as_of: int,
) -> tuple[Belief, ...]:
    """Return the beliefs that name the concept or that it holds: the agent's, and stated ones."""
    snapshot, known_at = timeline.snapshot, timeline.known_at
    own = [seq for seq, claim in beliefs.own_claims(snapshot) if _names_any(claim, spellings)]
    held = confidence.held(snapshot, own, min(known_at, as_of), context.calendar)
    stated = list(records.drawn_from(snapshot, [row.seq for row in shown]))
    for seq, belief in confidence.held(snapshot, stated, known_at, context.calendar).items():
        holder = belief.holder and timeline.names.key(belief.holder)
        if holder and (holder == key or _names_any(belief.claim, spellings)):
            held[seq] = belief
    instant = as_of if as_of < LATEST - 1 else min(known_at, context.calendar.now())
    standing = (belief for belief in confidence.distinct(held).values() if not belief.withdrawn)
    return tuple(belief for belief in standing if not is_outdated(timeline, belief, instant))


def _walk(
    timeline: Timeline, naming: Callable[[str], list[ClaimRow]], key: str, hops: int, instant: int
) -> tuple[list[FactSpan], list[int | None]]:
    """Collect facts breadth first, each with the position of the one that led to it."""
    spans: list[FactSpan] = []
    parents: list[int | None] = []
    seen_claims: set[int] = set()
    reached: set[str] = {key, ""}
    frontier: dict[str, int | None] = {key: None}
    for further in reversed(range(hops)):
        frontier, current = {}, frontier
        for concept, parent in current.items():
            for span in timeline.spans(naming(concept)):
                claim = span.claims[0]
                holds = span.covers(instant) and not timeline.is_moot(claim, instant)
                if not holds or claim.seq in seen_claims:
                    continue
                seen_claims.add(claim.seq)
                if further and not claim.negated:
                    ends = set(map(timeline.names.root, (claim.subject_key, claim.object_key)))
                    frontier |= dict.fromkeys(ends - reached, len(spans))
                    reached |= ends
                spans.append(span)
                parents.append(parent)
    return spans, parents


def _mentions(
    snapshot: Snapshot, spellings: list[str], stating: set[int], scope: Scope
) -> Iterator[EpisodeRow]:
    """Yield the episodes that name a concept, latest first, even if no extractor noticed."""
    found = [np.array(episodes.first_slots(snapshot, stating), np.uint32)]
    keys = set(map(name_key, spellings))
    for spelling in spellings:
        lists = [
            entries >> np.uint32(IMPACT_BITS)
            for entries in postings.entries(snapshot, terms_of(spelling)[:16])
        ]
        found += [reduce(np.intersect1d, lists)] if lists else []
        for _, speaker in episodes.speakers_by_first_word(snapshot, _words(spelling)[:1]):
            if name_key(speaker) in keys:
                spoken = postings.filter_terms(None, speaker, None, None)
                found.append(postings.slots_with_all(snapshot, spoken))
    slots = np.unique(np.concatenate(found)).astype(np.uint32)
    rows = snapshot.slots.rows(slots[snapshot.slots.admitted(slots, scope)])
    seqs = list(
        dict.fromkeys(rows["episode"][np.argsort(rows["at"], kind="stable")[::-1]].tolist())
    )
    for start in range(0, len(seqs), _PAGE):
        page = episodes.by_seq(snapshot, seqs[start : start + _PAGE])
        for row in (page[seq] for seq in seqs[start : start + _PAGE] if seq in page):
            spoke = row.speaker is not None and name_key(row.speaker) in keys
            if spoke or row.seq in stating or _names_any(row.text, spellings):
                yield row


def _words(text: str) -> list[str]:
    return [word.folded for _, word in split_words(text) if word.term or word.folded.isalpha()]


def _names_any(text: str, spellings: list[str]) -> bool:
    """Return whether a text has a spelling word for word. The index takes "Mark" for "marking"."""
    spaced = f" {' '.join(_words(text))} "
    return any(f" {' '.join(_words(spelling))} " in spaced for spelling in spellings)
