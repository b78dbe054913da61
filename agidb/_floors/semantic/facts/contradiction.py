"""Which claims of one subject cannot hold together."""

from agidb._floors.semantic.facts.aliases import ConceptNames
from agidb._floors.semantic.facts.replacement import replaces
from agidb._floors.semantic.facts.restatement import is_restatement
from agidb._language.name_keys import key_terms, without_amount
from agidb._language.ontology import MEASURED
from agidb._store.tables.claims import ClaimRow
from agidb.types.extraction import Predicate

# Stated together, the first lasts only as long as the second: "an analyst at Norvik Bank".
HELD_THROUGH = {"works_as": "works_at"}


def contradicts(
    later: ClaimRow, earlier: ClaimRow, predicate: Predicate, names: ConceptNames
) -> bool:
    """Return whether two claims cannot both hold. `predicate` is the earlier claim's."""
    if later.is_implied:
        return later.relation == earlier.relation and replaces(later, earlier)
    if later.relation != earlier.relation:
        return (
            later.relation in predicate.ended_by_not
            and (later.negated, earlier.negated) == (True, False)
            and bool(later.object_key)
            and denies(later, earlier, names, loosely=predicate.single_valued)
        )
    if later.negated != earlier.negated:
        denial, assertion = (later, earlier) if later.negated else (earlier, later)
        return denies(denial, assertion, names, loosely=predicate.single_valued)
    is_rival = predicate.single_valued or _measure_one_thing(later, earlier)
    if not is_rival or later.negated or _same_object(later, earlier, names):
        return False
    return not is_restatement(later.object, earlier.object)


def is_measured(claim: ClaimRow) -> bool:
    """Return whether a claim says how much of a thing is taken."""
    return claim.relation in MEASURED and without_amount(claim.object_key) != claim.object_key


def _measure_one_thing(one: ClaimRow, other: ClaimRow) -> bool:
    """Return whether two claims give amounts of one thing. In one episode, they are two doses."""
    if one.episode == other.episode or not (is_measured(one) and is_measured(other)):
        return False
    return key_terms(without_amount(one.object_key)) == key_terms(without_amount(other.object_key))


def _same_object(one: ClaimRow, other: ClaimRow, names: ConceptNames) -> bool:
    return names.root(one.object_key) == names.root(other.object_key)


def denies(denial: ClaimRow, assertion: ClaimRow, names: ConceptNames, loosely: bool) -> bool:
    """Return whether a denial is about an assertion. If `loosely`, part of the name is enough."""
    if not denial.object_key or _same_object(denial, assertion, names):
        return True
    if _measure_one_thing(denial, assertion):
        return is_restatement(denial.object, assertion.object)
    within = set(key_terms(denial.object_key)) <= set(key_terms(assertion.object_key))
    return within and (loosely or denial.head == assertion.head)
