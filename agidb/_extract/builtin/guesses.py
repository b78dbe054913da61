"""Readings that may be figures of speech: "I live in sweatpants" is worded as "I live in york"."""

from agidb._extract.builtin import nouns
from agidb._extract.builtin.predication import Clause
from agidb._extract.builtin.statements import Aspect, Statement
from agidb._extract.word_sets import word_set

# The confidence of such a claim. It may fill a gap, but never displaces what is known.
GUESS = 0.6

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
    is_news = statement.aspect is Aspect.CHANGE or clause.started or clause.times
    if (
        statement.predicate not in _KINDS
        or is_news
        or not clause.adverbs.isdisjoint(("now", "nowadays"))
    ):
        return False
    if statement.predicate == "lives_in" and thing in clause.after("on"):  # "on Red Bull"
        return not thing.mentions(nouns.WAYS)
    is_named = thing.is_pronoun or any(token.is_capitalized for token in thing.core)
    is_firm = statement.predicate == "works_at" and thing.determiner in ("a", "an")
    return not (is_named or is_firm or thing.mentions(_KINDS[statement.predicate]))
