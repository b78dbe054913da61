"""Readings that may be figures of speech: "I live in sweatpants" is worded as "I live in york"."""

from agidb._language.parser import nouns
from agidb._language.parser.predication import Clause
from agidb._language.parser.statements import Aspect, Statement
from agidb._language.parser.tokens import has_any
from agidb._language.word_sets import word_set

# The confidence of such a claim. It may fill a gap, but never displaces what is known.
GUESS = 0.6

_OF_A_JOB = word_set(
    """career colleague colleagues company coworker employer firm full-time hired intern job laid
    leaving left offer part-time position quit resigned role salary staff startup team"""
)
_FIRMS = nouns.ORGANIZATIONS - {"library", "museum", "studio"}
_KINDS = {
    "lives_in": nouns.PLACES | {"countryside"},
    "comes_from": nouns.PLACES,
    "works_at": nouns.ORGANIZATIONS | nouns.GROUPS,
    "drives": nouns.VEHICLES,
    "married_to": nouns.PEOPLE,
}


def is_guess(statement: Statement, clause: Clause) -> bool:
    thing = statement.object
    if thing is None or clause.negated or clause.ended or statement.negated:
        return False
    if statement.predicate == "name":  # "I'm Maya" is worded as "I'm Sikh" is
        return clause.subjects[0].head == "i" and clause.verb == "be" and thing in clause.objects
    if statement.predicate == "works_at" and clause.verb == "join":  # a gym is joined too
        is_ahead = clause.times and not (clause.past or clause.perfect)
        has_role = any(role.head != "member" for role in clause.after("as"))
        is_firm = thing.mentions(_FIRMS)
        return not (is_ahead or has_role or is_firm or has_any(clause.sentence, _OF_A_JOB))
    is_news = statement.aspect is Aspect.CHANGE or clause.started or clause.times
    if is_news or not clause.adverbs.isdisjoint(("now", "nowadays")):
        return False
    role = clause.subjects[0]
    if clause.verb == "be" and nouns.is_relation(role.head) and thing in clause.objects:
        is_named = nouns.is_relation(statement.predicate.split("_")[-1]) and "new" not in role.words
        return is_named and nouns.may_describe(thing.head)
    if statement.predicate not in _KINDS:
        return False
    if statement.predicate == "lives_in" and thing in clause.after("on"):  # "on Red Bull"
        return not thing.mentions(nouns.WAYS)
    is_named = thing.is_pronoun or any(token.is_capitalized for token in thing.core)
    is_firm = statement.predicate == "works_at" and thing.determiner in ("a", "an")
    return not (is_named or is_firm or thing.mentions(_KINDS[statement.predicate]))
