"""When each claim held.

A claim holds over the period that it states, less the periods stated by later claims that
contradict it. "Later" is by valid time. So a bounded claim replaces only its own portion, and the
remainders survive; and ending Berlin does not bring Lisbon back. A later episode that the judge is
certain of counts as a denial, from when it was said.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from agidb._base.instants import LATEST
from agidb._floors.semantic.facts.contradiction import HELD_THROUGH, contradicts, is_measured
from agidb._floors.semantic.facts.known_claims import KnownClaims, merged
from agidb._floors.semantic.facts.replacement import classes_of
from agidb._floors.semantic.facts.void_claims import VoidClaims, may_be_void
from agidb._language.name_keys import head_term, key_terms
from agidb._language.ontology import PLANS, STAYING, Ontology
from agidb._language.parser.validity import GUESS
from agidb._store.store import Snapshot
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.claims import ClaimRow

NOW_KNOWN = LATEST - 1  # a `known_at` that sees all that is not retracted

_ENDERS = 4
_SHORT_LIST = 64  # claims, which are looked through sooner than one object is looked up
_MAX_LOOKUPS = 100  # of single objects, before it pays to look through a whole relation

Periods = list[tuple[int, int]]
Side = tuple[tuple[str, ...], tuple[str, ...], bool]
"""Subject keys, relations and a sign."""
Value = tuple[tuple[str, str, str], bool]


@dataclass(slots=True)
class FactSpan:
    """One fact: claims that say the same, over an unbroken period. It is empty if none held."""

    claims: list[ClaimRow]
    start: int
    end: int

    @classmethod
    def as_stated(cls, claim: ClaimRow) -> "FactSpan":
        return cls([claim], claim.valid_from, claim.valid_to)

    def covers(self, instant: int) -> bool:
        return self.start <= instant < self.end


class Timeline(KnownClaims):
    """The facts of one snapshot, as known at one time."""

    def __init__(self, snapshot: Snapshot, ontology: Ontology, user: str, known_at: int) -> None:
        super().__init__(snapshot, ontology, user, min(known_at, NOW_KNOWN))
        self._opposed: dict[tuple[object, ...], list[ClaimRow]] = {}
        self._asked: dict[Side, int] = {}
        self._unopposed: set[Side] = snapshot.kept("unopposed", set)
        self._vagueness: dict[str, int] = {}
        self._supports: dict[int, ClaimRow | None] = {}
        self._cancellations: dict[int, ClaimRow | None] = {}
        self._replaced: dict[int, int] = {}

    @cached_property
    def dismissed(self) -> frozenset[tuple[int, int]]:
        """Return the pairs of episodes of which a caller has said that both hold."""
        return verdicts.dismissed(self.snapshot, self.known_at)

    @property
    def void_claims(self) -> VoidClaims:
        """Return a new `VoidClaims`. Keeping one would make a cycle that holds the snapshot."""
        return VoidClaims(self, self._cancellations)

    def spans(self, rows: Iterable[ClaimRow]) -> list[FactSpan]:
        """Return the facts that these claims make.

        Give all the claims of each, to have them whole.
        """
        ordered = sorted(set(self.known(rows)))
        if not ordered:
            return []
        self.names.prefetch(row.object_key for row in ordered)
        sources = {row.episode for row in ordered}
        replaced = episodes.replaced_at(self.snapshot, sources, self.known_at)
        self._replaced |= dict.fromkeys(sources, LATEST) | replaced
        by_value: dict[Value, list[ClaimRow]] = {}
        found: list[FactSpan] = []
        for claim in ordered:
            if self._is_void(claim):
                found.append(FactSpan([claim], claim.valid_from, claim.valid_from))
            else:
                by_value.setdefault(self.value(claim), []).append(claim)
        for same in by_value.values():
            found += self._joined(same)
        return sorted(found, key=lambda span: (span.start, span.claims[0]))

    def _joined(self, same: list[ClaimRow]) -> list[FactSpan]:
        """Return the spans of claims that say the same, which are given in order."""
        spans: list[FactSpan] = []
        last_worked_out: dict[tuple[object, ...], Periods] = {}
        for claim in same:
            end = min(claim.valid_to, self._replaced[claim.episode])
            # A restatement has the same rivals as what it restates, and need not read them again.
            support = self._support(claim)
            alike = (claim.object_key, end, support and support.object_key)
            inherited = alike in last_worked_out and _inherited(last_worked_out[alike], claim)
            periods = last_worked_out[alike] = inherited or self._periods(claim, end)
            for start, stop in periods:
                _absorb(spans, FactSpan([claim], start, stop))
        return spans

    def candidates(self, key: str, relation: str, instant: int) -> list[ClaimRow]:
        """Return a subject's claims in a relation, less old values that cannot hold at an instant.

        Where one value holds at a time, a few unrelated later values end all that came before.
        """
        if not self.ontology.get(relation).single_valued or self.dismissed:
            return self.of_subject(key, relation)
        found: list[ClaimRow] = []
        enders: list[ClaimRow] = []
        for claim in self.latest_first(key, relation, LATEST):
            found.append(claim)
            is_lasting = claim.valid_from <= instant and claim.valid_to == LATEST
            if is_lasting and not claim.negated and not may_be_void(claim):
                if not self._is_withdrawn(claim) and all(
                    claim.valid_from < one.valid_from and self.contradicts(one, claim)
                    for one in enders
                ):
                    enders.append(claim)
                if len(enders) >= _ENDERS and not _share_a_term(enders):
                    break
        return found

    def spans_of(self, claim: ClaimRow) -> list[FactSpan]:
        """Return the spans that a claim is part of, or its stated period if it was retracted."""
        same = [row for row in self.matching(*self.keys(claim)) if row.negated == claim.negated]
        found = [span for span in self.spans(same) if claim in span.claims]
        return found or [FactSpan.as_stated(claim)]

    def keys(self, claim: ClaimRow) -> tuple[str, str, str]:
        return self.names.root(claim.subject_key), claim.relation, self.names.root(claim.object_key)

    def value(self, claim: ClaimRow) -> Value:
        """Return a key that is equal for claims that say the same."""
        return self.keys(claim), claim.negated

    def overruling(self, claim: ClaimRow, instant: int) -> ClaimRow | None:
        """Return the latest claim that contradicts this one at an instant, or called it off."""
        if may_be_void(claim):
            cancellation = self.void_claims.cancellation(claim)
            if cancellation and cancellation.said_at <= instant:
                return cancellation
        rivals = self._rivals(claim, backwards=True, begun_by=instant)
        return next((row for row in rivals if row.valid_from <= instant < row.valid_to), None)

    def is_moot(self, claim: ClaimRow, instant: int) -> bool:
        """Return whether a claim is a denial, and the one value that holds instead is as recent."""
        if not claim.negated or not self.ontology.get(claim.relation).single_valued:
            return False
        rows = self.of_subject(claim.subject_key, claim.relation)
        since = [row for row in rows if not row.negated and row.precedence >= claim.valid_from]
        return any(span.covers(instant) for span in self.spans(since))

    def contradicts(self, later: ClaimRow, earlier: ClaimRow) -> bool:
        """Return whether a later claim contradicts an earlier one of the same subject."""
        if later.relation == HELD_THROUGH.get(earlier.relation):
            support = self._support(earlier)
            is_news = later.episode != earlier.episode
            return support is not None and is_news and self.contradicts(later, support)
        return contradicts(later, earlier, self.ontology.get(earlier.relation), self.names)

    def relates(self, earlier: int, later: int) -> bool:
        """Return whether two episodes' claims already say how the later bears on the earlier."""
        return any(
            new.relation in (STAYING, PLANS.get(old.relation))
            or self.contradicts(new, old)
            or (
                new.relation == old.relation
                and self.ontology.get(old.relation).single_valued
                and not new.negated
            )
            for old, new in self.pairs(earlier, later)
            if self.keys(old)[0] == self.keys(new)[0] and new.confidence != GUESS
        )

    def _support(self, claim: ClaimRow) -> ClaimRow | None:
        """Return the claim that this one was stated with, and ends with."""
        relation = HELD_THROUGH.get(claim.relation)
        if relation is None or claim.negated:
            return None
        if claim.seq not in self._supports:
            wanted = (claim.subject_key, relation, claim.valid_from, False)
            self._supports[claim.seq] = next(
                (
                    r
                    for r in self.beside(claim)
                    if (r.subject_key, r.relation, r.valid_from, r.negated) == wanted
                ),
                None,
            )
        return self._supports[claim.seq]

    def _periods(self, claim: ClaimRow, end: int) -> Periods:
        periods = [(claim.valid_from, end)] if claim.valid_from < end else []
        for rival in self._rivals(claim, backwards=False):
            if not periods or self._is_past(rival, periods[-1][1]):
                break
            periods = _without(periods, rival.valid_from, rival.valid_to)
        return periods or [(claim.valid_from, claim.valid_from)]

    def _is_past(self, rival: ClaimRow, instant: int) -> bool:
        """Return whether this rival, and every later one, begins at `instant` or after it.

        A later one can begin sooner only by having a vague start, such as "in 2019".
        """
        if rival.valid_from < instant:
            return False
        subject = self.names.root(rival.subject_key)
        if subject not in self._vagueness:
            self._vagueness[subject] = claims.vagueness(self.snapshot, self.names.subjects(subject))
        return rival.precedence - self._vagueness[subject] >= instant

    def _rivals(
        self, claim: ClaimRow, backwards: bool, begun_by: int = LATEST
    ) -> Iterator[ClaimRow]:
        """Return the later claims that contradict this one, read lazily: a history can be long."""
        predicate = self.ontology.get(claim.relation)
        sources: list[Iterable[ClaimRow]] = []
        by_object = () if claim.negated else tuple(predicate.ended_by_not)
        if predicate.single_valued or not claim.object_key or is_measured(claim):
            sources.append(
                self._in_order(claim.subject_key, claim.relation, claim, backwards, begun_by)
            )
        else:
            by_object += (claim.relation,)
        if support := self._support(claim):
            sources.append(
                self._in_order(claim.subject_key, support.relation, support, backwards, begun_by)
            )
        if by_object and (opposed := self._opposed_to(claim, by_object)):
            later = range(bisect_right(opposed, claim), len(opposed))
            sources.append(map(opposed.__getitem__, reversed(later) if backwards else later))
        judged = self.judged_denials(claim)
        if not sources and not judged:
            return iter(())
        rivals: Iterator[ClaimRow]
        rivals = (row for row in merged(sources, backwards) if self.contradicts(row, claim))
        if judged:
            rivals = merged([rivals, judged[::-1] if backwards else judged], backwards)
        return (
            row
            for row in rivals
            if not self._is_void(row) and (claim.episode, row.episode) not in self.dismissed
        )

    def _is_withdrawn(self, claim: ClaimRow) -> bool:
        """Return whether its episode was superseded as of when it was said: it never held."""
        if (seq := claim.episode) not in self._replaced:
            self._replaced |= {seq: LATEST} | episodes.replaced_at(
                self.snapshot, [seq], self.known_at
            )
        return self._replaced[seq] <= claim.said_at

    def _is_void(self, claim: ClaimRow) -> bool:
        return self._is_withdrawn(claim) or (may_be_void(claim) and self.void_claims.is_void(claim))

    def _opposed_to(self, claim: ClaimRow, relations: tuple[str, ...]) -> list[ClaimRow]:
        """Return the claims of the other sign whose objects may be this one's, in order."""
        side = (self.names.subjects(claim.subject_key), relations, not claim.negated)
        if self._is_empty(side):
            return []
        objects = (*self.names.group(claim.object_key), *classes_of(claim.object))
        heads = ["", *map(head_term, objects)]
        if not claim.negated and self.ontology.get(claim.relation).single_valued:
            heads += key_terms(claim.object_key)  # "the Skoda" is the Skoda Fabia
        asked = (tuple(heads), *side)
        if asked not in self._opposed:
            self._opposed[asked] = claims.with_heads(self.snapshot, *asked, self.known_at)
        return self._opposed[asked]

    def _is_empty(self, side: Side) -> bool:
        """Return whether no claim is on this side, if that is cheap to tell. Few are denials."""
        if side in self._unopposed:
            return True
        asked = self._asked[side] = self._asked.get(side, 0) + 1
        limit = {1: _SHORT_LIST, _MAX_LOOKUPS: LATEST}.get(asked)
        if is_empty := limit is not None and claims.lacks_sign(self.snapshot, *side, limit):
            self._unopposed.add(side)
        return is_empty


def _share_a_term(rows: list[ClaimRow]) -> bool:
    """Return whether one broader value, such as "Leeds", could agree with all of these."""
    return bool(set.intersection(*(set(key_terms(row.object_key)) for row in rows)))


def _without(periods: Periods, cut_from: int, cut_to: int) -> Periods:
    return [
        (start, stop)
        for first, last in periods
        for start, stop in ((first, min(last, cut_from)), (max(first, cut_to), last))
        if start < stop
    ]


def _inherited(periods: Periods, restatement: ClaimRow) -> Periods:
    """Return the rest of a claim's periods, if it held throughout its restatement's start."""
    for at, (start, stop) in enumerate(periods):
        if start <= restatement.valid_from and restatement.precedence < stop:
            return [(restatement.valid_from, stop), *periods[at + 1 :]]
    return []


def _absorb(spans: list[FactSpan], new: FactSpan) -> None:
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
        new = FactSpan(old.claims, min(old.start, new.start), max(old.end, new.end))
    spans += [new, *reversed(following)]
