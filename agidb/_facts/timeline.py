"""When each claim held.

A claim holds over the period that it states, less the periods stated by later claims that
contradict it. "Later" is by valid time. So a bounded claim replaces only its own portion, and the
remainders survive; and ending Berlin does not bring Lisbon back.
"""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from agidb._arguments.moments import LATEST
from agidb._extract.ontology import Ontology
from agidb._facts.keys import head_term, key_terms
from agidb._facts.names import Names
from agidb._store import claims, episodes
from agidb._store.claims import ClaimRow
from agidb._store.store import Snapshot

NOW_KNOWN = LATEST - 1  # a `known_at` that sees all that is not retracted


@dataclass(slots=True)
class Span:
    """One fact: claims that say the same, over an unbroken period. It is empty if none held."""

    claims: list[ClaimRow]
    start: int
    end: int

    def covers(self, instant: int) -> bool:
        return self.start <= instant < self.end


class Timeline:
    def __init__(self, snapshot: Snapshot, ontology: Ontology, user: str, known_at: int) -> None:
        self.snapshot, self.ontology = snapshot, ontology
        self.known_at = min(known_at, NOW_KNOWN)
        self.names = Names(snapshot, self.known_at, user)

    def known(self, rows: Iterable[ClaimRow]) -> list[ClaimRow]:
        return [row for row in rows if row.known_from <= self.known_at < row.known_to]

    def of_subject(self, key: str, relation: str | None = None) -> list[ClaimRow]:
        return claims.of_subject(self.snapshot, self.names.group(key), relation)

    def of_object(self, key: str) -> list[ClaimRow]:
        keys = self.names.group(key)
        return claims.of_object(self.snapshot, keys, list(map(head_term, keys)))

    def latest_first(self, key: str, relation: str) -> Iterator[ClaimRow]:
        return self._in_order(key, relation, None, backwards=True)

    def spans(self, rows: Iterable[ClaimRow]) -> list[Span]:
        """The facts that these claims make. Give all the claims of each, to have them whole."""
        ordered = sorted(set(self.known(rows)))
        replaced = episodes.replaced_at(
            self.snapshot, {row.episode for row in ordered}, self.known_at
        )
        by_value: dict[tuple[object, ...], list[Span]] = {}
        for claim in ordered:
            spans = by_value.setdefault(self.value(claim), [])
            end = min(claim.valid_to, replaced.get(claim.episode, LATEST))
            if spans and spans[-1].covers(claim.valid_from) and end == spans[-1].end == LATEST:
                spans[-1].claims.append(claim)  # nothing ends the earlier, so nothing ends this
                continue
            for start, stop in self._periods(claim, end):
                _absorb(spans, Span([claim], start, stop))
        found = [span for spans in by_value.values() for span in spans]
        return sorted(found, key=lambda span: (span.start, span.claims[0]))

    def keys(self, claim: ClaimRow) -> tuple[str, str, str]:
        return self.names.root(claim.subject_key), claim.relation, self.names.root(claim.object_key)

    def value(self, claim: ClaimRow) -> tuple[object, ...]:
        """Equal for claims that say the same."""
        return self.keys(claim), claim.negated

    def overruling(self, claim: ClaimRow, instant: int) -> ClaimRow | None:
        """The latest claim that contradicts this one at an instant."""
        rivals = self._rivals(claim, backwards=True)
        return next((row for row in rivals if row.valid_from <= instant < row.valid_to), None)

    def contradicts(self, later: ClaimRow, earlier: ClaimRow) -> bool:
        """Given that they have one subject."""
        predicate = self.ontology.get(earlier.relation)
        if later.relation != earlier.relation:
            return (
                later.relation in predicate.ended_by_not
                and (later.negated, earlier.negated) == (True, False)
                and bool(later.object_key)
                and self._denies(later, earlier, loosely=False)
            )
        if later.negated != earlier.negated:
            denial, assertion = (later, earlier) if later.negated else (earlier, later)
            return self._denies(denial, assertion, loosely=predicate.single_valued)
        return (
            predicate.single_valued and not later.negated and not self._same_object(later, earlier)
        )

    def _same_object(self, one: ClaimRow, other: ClaimRow) -> bool:
        return self.names.root(one.object_key) == self.names.root(other.object_key)

    def _denies(self, denial: ClaimRow, assertion: ClaimRow, loosely: bool) -> bool:
        """Where there can be only one object, any part of its name picks it out."""
        if not denial.object_key or self._same_object(denial, assertion):
            return True
        within = set(key_terms(denial.object_key)) <= set(key_terms(assertion.object_key))
        return within and (loosely or denial.head == assertion.head)

    def _periods(self, claim: ClaimRow, end: int) -> list[tuple[int, int]]:
        periods = [(claim.valid_from, end)] if claim.valid_from < end else []
        for rival in self._rivals(claim, backwards=False):
            periods = [
                (start, stop)
                for first, last in periods
                for start, stop in (
                    (first, min(last, rival.valid_from)),
                    (max(first, rival.valid_to), last),
                )
                if start < stop
            ]
            if not periods or (rival.valid_from == rival.precedence >= periods[-1][1]):
                break
        return periods or [(claim.valid_from, claim.valid_from)]

    def _rivals(self, claim: ClaimRow, backwards: bool) -> Iterator[ClaimRow]:
        """The later claims that contradict this one, read lazily: a history can be long."""
        predicate = self.ontology.get(claim.relation)
        sources: list[Iterable[ClaimRow]] = []
        by_object = [] if claim.negated else list(predicate.ended_by_not)
        if predicate.single_valued or not claim.object_key:
            sources.append(self._in_order(claim.subject_key, claim.relation, claim, backwards))
        else:
            by_object.append(claim.relation)
        if by_object:
            opposed = claims.with_heads(
                self.snapshot,
                ["", *map(head_term, self.names.group(claim.object_key))],
                self.names.group(claim.subject_key),
                by_object,
                not claim.negated,
                self.known_at,
            )
            sources.append([row for row in opposed[:: -1 if backwards else 1] if row > claim])
        return (row for row in _merged(sources, backwards) if self.contradicts(row, claim))

    def _in_order(
        self, key: str, relation: str, after: ClaimRow | None, backwards: bool
    ) -> Iterator[ClaimRow]:
        keys = self.names.group(key)
        streams = claims.streams(
            self.snapshot, keys, relation, self.known_at, after=after, backwards=backwards
        )
        return _merged(list(streams), backwards)


def _merged(sources: list[Iterable[ClaimRow]], backwards: bool) -> Iterator[ClaimRow]:
    return iter(sources[0]) if len(sources) == 1 else iter(heapq.merge(*sources, reverse=backwards))


def _absorb(spans: list[Span], new: Span) -> None:
    """Join `new` with the spans that it touches, keeping `spans` in order."""
    following = []
    while spans and spans[-1].end >= new.start:
        old = spans.pop()
        if old.start > new.end:
            following.append(old)
            continue
        if len(new.claims) == 1 and new.claims[0] > old.claims[-1]:
            old.claims += new.claims
        else:
            old.claims = sorted({*old.claims, *new.claims})
        new = Span(old.claims, min(old.start, new.start), max(old.end, new.end))
    spans += [new, *reversed(following)]
