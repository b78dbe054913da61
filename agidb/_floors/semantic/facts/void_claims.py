"""Claims that never held: plans that were called off, and guesses against what was known."""

from itertools import islice

from agidb._base.instants import DAY
from agidb._floors.semantic.facts.contradiction import denies
from agidb._floors.semantic.facts.known_claims import KnownClaims
from agidb._floors.semantic.facts.restatement import is_restatement
from agidb._language.ontology import PLANS, STAYING
from agidb._language.parser.nouns import is_relation, may_describe
from agidb._language.parser.validity import GUESS
from agidb._store.tables.claims import ClaimRow

# Later than this after a plan's date, "the move is off" is about another move.
_GRACE = 31 * DAY
_MAX_READ = 16


def is_plan(claim: ClaimRow) -> bool:
    return claim.valid_from > claim.said_at


def is_guess(claim: ClaimRow) -> bool:
    return claim.confidence == GUESS and claim.extractor == "builtin" and not claim.negated


def may_be_void(claim: ClaimRow) -> bool:
    return claim.valid_from > claim.said_at or claim.confidence == GUESS


class VoidClaims:
    def __init__(self, reader: KnownClaims, cancellations: dict[int, ClaimRow | None]) -> None:
        self._reader = reader
        self._cancellations = cancellations
        self._stated: dict[tuple[str, str], list[ClaimRow]] = {}

    def is_void(self, claim: ClaimRow) -> bool:
        return bool(self.cancellation(claim)) or (is_guess(claim) and self._is_outweighed(claim))

    def cancellation(self, claim: ClaimRow) -> ClaimRow | None:
        """Return the claim that called off this plan, or a plan that it is part of."""
        if not is_plan(claim):
            return None
        if claim.seq not in self._cancellations:
            beside = self._reader.beside(claim)
            found = [
                row for part in beside if _goes_with(claim, part) for row in self._against(part)
            ]
            self._cancellations[claim.seq] = min(found, default=None)
        return self._cancellations[claim.seq]

    def _against(self, plan: ClaimRow) -> list[ClaimRow]:
        if plan.relation not in PLANS:
            return []
        rows = self._of(plan.subject_key, PLANS[plan.relation]) + self._of(
            plan.subject_key, STAYING
        )
        later = (row for row in rows if (row.said_at, row.episode) > (plan.said_at, plan.episode))
        return [row for row in later if self._cancels(row, plan)]

    def _cancels(self, row: ClaimRow, plan: ClaimRow) -> bool:
        names, is_timely = self._reader.names, row.said_at < plan.valid_from + _GRACE
        if row.relation != STAYING:
            is_meant = row.negated and not plan.negated and (is_timely or bool(row.object_key))
            return is_meant and denies(row, plan, names, loosely=True)
        if row.negated or not is_timely:
            return False
        if denies(row, plan, names, loosely=True):
            return bool(plan.negated)
        # One can stay only where one is: anywhere else is a visit.
        present = self._latest_before(plan, plan.said_at)
        is_there = any(not one.negated and denies(row, one, names, True) for one in present[:1])
        return is_there and not plan.negated

    def _is_outweighed(self, guess: ClaimRow) -> bool:
        earlier = self._latest_before(guess, guess.valid_from)
        sure = [row for row in earlier if not is_guess(row)]
        # Of guessed names the first is likeliest, since people are introduced early.
        is_name = guess.relation == "name" or is_relation(guess.relation)
        names = [row for row in earlier if is_name and not may_describe(row.object_key)]
        return any(
            not (row.negated or is_restatement(row.object, guess.object))
            and self._stands(row, guess)
            for row in sure[:1] or names[-1:]
        )

    def _stands(self, known: ClaimRow, guess: ClaimRow) -> bool:
        """Return whether a claim still held at the time of a guess.

        A divorce, say, would end it.
        """
        enders = (known.relation, *self._reader.ontology.get(known.relation).ended_by_not)
        rows = (row for relation in enders for row in self._of(known.subject_key, relation))
        ends = (row for row in rows if row.negated and row > known and row.said_at <= guess.said_at)
        is_denied = any(denies(end, known, self._reader.names, loosely=True) for end in ends)
        judged = self._reader.judged_denials(known)
        is_denied |= any(end.said_at <= guess.said_at for end in judged)
        return known.valid_to > guess.valid_from and not is_denied

    def _latest_before(self, claim: ClaimRow, instant: int) -> list[ClaimRow]:
        rows = self._reader.latest_first(claim.subject_key, claim.relation, instant)
        return list(islice((row for row in rows if row < claim), _MAX_READ))

    def _of(self, subject: str, relation: str) -> list[ClaimRow]:
        if (subject, relation) not in self._stated:
            reader = self._reader
            self._stated[subject, relation] = reader.known(reader.of_subject(subject, relation))
        return self._stated[subject, relation]


def _goes_with(claim: ClaimRow, part: ClaimRow) -> bool:
    if not is_plan(part) or part.subject_key != claim.subject_key:
        return False
    if part.relation == claim.relation:
        return part.seq == claim.seq or part.negated != claim.negated
    is_title = (claim.relation, part.relation) == ("works_as", "works_at")
    return (is_title or claim.is_implied) and part.valid_from == claim.valid_from
