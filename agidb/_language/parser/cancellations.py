"""Plans that are called off: "I'm not moving after all", "Contoso withdrew the offer"."""

import re
from collections.abc import Iterator
from dataclasses import replace

from agidb._language.ontology import PLANS, STAYING
from agidb._language.parser.outlines import Outline, outlines
from agidb._language.parser.phrases import at, pronoun
from agidb._language.parser.predication import Clause
from agidb._language.parser.statements import Aspect, Statement
from agidb._language.parser.tokens import Token, function_word, has_any
from agidb._language.word_sets import word_set

_CUES = word_set("contract job move moving offer position relocation role stay staying wedding")
_KNOWN = _CUES | {"plan", "plans"}
_PLAN = (
    r"(?:(?P<owner>N\d+) 's |my )?(?:plans? (?:to|for|of) |planned |new |big )?(?P<before>N\d+ )?"
    r"(?P<noun>(?:house )?move|moving|relocation|wedding|(?:job )?offer|job|role|position)"
    r"(?P<after> (?:to|at|from|with) N\d+)?"
)
_FAILED = """(?:fell|fallen) (?:through|apart)|off|called off|cancell?ed|scrapped|withdrawn
    |rescinded|revoked|pulled|not (?:happening|happen|go(?:ing)? ahead|work out)
    |will not (?:happen|go ahead)"""
_REFUSED = """called off|cancell?ed|scrapped|abandoned|turn(?:ed|ing) down|declin(?:ed|ing)|rejected
    |(?:backed|pulled) out of|(?:will )?not (?:tak(?:e|ing)|going ahead with)"""
_WITHDREW = "withdr(?:ew|awn)|rescinded|revoked|retracted|pulled|cancell?ed|took back"
_FORMS = (
    rf"{_PLAN} (?:{_FAILED})",
    rf"(?:i |we )?(?:{_REFUSED}) {_PLAN}",
    rf"(?:i|we) (?:turned|called) {_PLAN} (?:down|off)",
    rf"(?:they|(?P<firm>N\d+)) (?:{_WITHDREW}) (?:their |its )?(?=(?:my )?(?:job|offer)){_PLAN}",
    r"(?:i|we) (?:(?:will )?not (?P<noun>move|moving)|(?:decided to )?stay(?:ing)? put)",
)
_NEW_PLACE = word_set("move moving relocation")


def with_decision_as_plan(tokens: list[Token]) -> list[Token]:
    """Make "decided not to move" into "will not move", and so with "decided against moving"."""
    for index, token in enumerate(tokens):
        if token.word == "decided":
            start = index - (index > 0 and tokens[index - 1].word in ("has", "have"))
            first, second = at(tokens, index + 1).word, at(tokens, index + 2).word
            if (first, second) == ("not", "to") and at(tokens, index + 3).word != "use":
                return [*tokens[:start], *map(function_word, ("will", "not")), *tokens[index + 3 :]]
            if first == "against" and second in ("moving", "relocating", "joining", "leaving"):
                return [*tokens[:start], *map(function_word, ("is", "not")), *tokens[index + 2 :]]
    return tokens


def called_off(statement: Statement, clause: Clause) -> Statement | None:
    """What "I am not moving to Bristol" says of a plan."""
    is_ahead = clause.modal == "will" or (clause.progressive and not clause.perfect)
    is_unmade = clause.past and not clause.ended and not clause.modal
    is_change = statement.aspect is Aspect.CHANGE or clause.started
    if not clause.negated or statement.predicate not in PLANS or "yet" in clause.adverbs:
        return None
    if clause.times or not (clause.modal == "will" or (is_change and (is_ahead or is_unmade))):
        return None  # "not until May" only puts it off
    if statement.negated:  # "I'm not leaving Acme"
        return replace(statement, predicate=STAYING, negated=False) if statement.object else None
    return replace(statement, predicate=PLANS[statement.predicate], negated=True)


def staying(clause: Clause) -> Iterator[Statement]:
    """Read "I'm staying at Northwind". With more said, it is likelier a hotel or a delay."""
    is_meant = clause.progressive or clause.decided or clause.modal == "will"
    if clause.verb not in ("stay", "remain") or clause.negated or not is_meant:
        return
    if len(clause.links) == 1 and not (clause.times or clause.rest or clause.conditional):
        for place in clause.after("at", "in", "with")[:1]:
            if place.is_name and place.is_bare and clause.adverbs.isdisjoint(("now", "rn")):
                yield Statement(clause.subjects[0], STAYING, place)


def cancellations_in(tokens: list[Token]) -> Iterator[Statement]:
    """Those that name the plan by a noun."""
    for outline in outlines(tokens, _KNOWN) if has_any(tokens, _CUES) else ():
        parts = outline.parts(_FORMS, ending="(?: and .*)?")
        if parts is not None and (statement := _cancellation(outline, parts)):
            yield statement


def _cancellation(outline: Outline, parts: dict[str, str | None]) -> Statement | None:
    noun = (parts.get("noun") or "move").split()[-1]
    if outline.times and re.search(r"\b(not|put)\b", outline.text):
        return None  # "I'm not moving today"
    owner = outline.name(parts.get("owner"))
    named = outline.name(parts.get("firm") or parts.get("before") or parts.get("after"))
    if noun == "job" and not named and re.search("cancel|off|pulled|scrapped", outline.text):
        return None  # a computer's, as likely as not
    if noun == "wedding":
        return Statement(owner or named or pronoun("i"), PLANS["married_to"], None, negated=True)
    if noun in _NEW_PLACE:
        place = None if (parts.get("after") or "").startswith(" from") else named
        return Statement(owner or pronoun("i"), PLANS["lives_in"], place, negated=True)
    if noun == "offer" and owner:  # "Contoso's offer"
        owner, named = None, named or owner
    return Statement(owner or pronoun("i"), PLANS["works_at"], named, negated=True)
