"""Spans as the facts that callers see."""

from collections.abc import Sequence
from dataclasses import replace

from agidb._base.instants import Calendar
from agidb._floors.semantic.facts.timeline import Span
from agidb._store.store import Snapshot
from agidb._store.tables import episodes, verdicts
from agidb.types.facts import Fact


def as_facts(
    snapshot: Snapshot, spans: Sequence[Span], calendar: Calendar, known_at: int
) -> list[Fact]:
    """A retraction made after `known_at` is not shown, since it was not known."""
    if not spans:
        return []
    sources = episodes.by_seq(snapshot, {claim.episode for span in spans for claim in span.claims})
    updates: dict[str | None, list[verdicts.Dated]] = {}
    for one in verdicts.on_claims(
        snapshot, [c.id for span in spans for c in span.claims], known_at
    ):
        updates.setdefault(one.verdict.claim, []).append(one)
    facts = []
    for span in spans:
        first = span.claims[0]
        source, *repeats = dict.fromkeys(claim.episode for claim in span.claims)
        retracted = first.known_to <= known_at
        said_at = max(claim.said_at for claim in span.claims)
        later = [one for claim in span.claims for one in updates.get(claim.id, ())]
        facts.append(
            Fact(
                id=first.id,
                subject=first.subject,
                predicate=first.predicate,
                object=first.object,
                negated=bool(first.negated),
                # Not summed: an agent that feeds its own recall back must not convince itself.
                confidence=max(claim.confidence for claim in span.claims),
                valid_from=calendar.moment(span.start),
                valid_to=calendar.optional_moment(span.end),
                known_from=calendar.moment(min(claim.known_from for claim in span.claims)),
                known_to=calendar.moment(first.known_to) if retracted else None,
                episode_id=sources[source].id,
                provenance=replace(sources[source].provenance(calendar), extractor=first.extractor),
                repeated_in=tuple(sources[seq].id for seq in repeats),
                retraction=first.retraction if retracted else None,
                updated_by=tuple(dict.fromkeys(one.id for one in later if one.at >= said_at)),
            )
        )
    return facts
