"""Reads the end of a plan or of a couple: "Contoso withdrew the offer", "Tom and I split up".

Such news has too many forms to parse, so most is matched against a `Gist` of its key words.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.ontology import PLANS, STAYING
from agidb._language.parser.frames import is_technology
from agidb._language.parser.phrases import Phrase, at, pronoun
from agidb._language.parser.statements import Aspect, Statement
from agidb._language.parser.syntax import Clause
from agidb._language.parser.tokens import ADVERB, PUNCTUATION, TIME, Token, function_word, has_any
from agidb._language.parser.verbs import verb_of

_DROPPED = english.ARTICLES | word_set("am is are was were be been has have had do does did got")
_KEPT = word_set("almost nearly together back")
_FIRST_PERSON = {"me": "i", "us": "we", "our": "my", "no-longer": "not"}
_CLOSINGS = (("after", "all"), ("in", "the", "end"))

_PLAN_CUES = word_set(
    "contract job move moving offer position relocation role stay staying wedding"
)
_PLAN_WORDS = _PLAN_CUES | {"plan", "plans"}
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
_CANCELLATION_FORMS = (
    rf"{_PLAN} (?:{_FAILED})",
    rf"(?:i |we )?(?:{_REFUSED}) {_PLAN}",
    rf"(?:i|we) (?:turned|called) {_PLAN} (?:down|off)",
    rf"(?:they|(?P<firm>N\d+)) (?:{_WITHDREW}) (?:their |its )?(?=(?:my )?(?:job|offer)){_PLAN}",
    r"(?:i|we) (?:(?:will )?not (?P<noun>move|moving)|(?:decided to )?stay(?:ing)? put)",
)
_NEW_PLACE = word_set("move moving relocation")

_BREAKUP_CUES = word_set(
    """break-up breakup broke broken couple divorce divorced dumped ended engagement ex ex-boyfriend
    ex-fiance ex-fiancee ex-girlfriend ex-husband ex-partner ex-wife left marriage over parted quits
    dating relationship separate separated split through together no-longer"""
)
_BREAKUP_WORDS = _BREAKUP_CUES | {"things"}
_ROLE = "(?:boyfriend|girlfriend|partner|husband|wife|spouse|fianc[eé]e?)"
_ONE = rf"(?:i|N\d+|my {_ROLE}(?: N\d+)?)"
_OTHER = rf"(?P<b>{_ONE})"
_PARTED = """(?:broken?|split) up|split|separated|divorced?|parted(?: ways)?|called it quits
    |ended (?:it|things|my (?:relationship|marriage))|(?:gone|went) (?:my|their) separate ways
    |not (?:together|couple|dating)|over|through
    |(?:called|broken?) off (?:my )?engagement"""
_PARTED_FROM = """(?:broken?|split) up with|split (?:up )?(?:from|with)|separated from
    |dumped(?: by)?
    |divorced(?: from)?|(?:ended (?:it|things)|broken? (?:it|things) off|called it quits) with"""
_AFTERWORD = "(?: (?:and|after) .*)?"
_BREAKUP_FORMS = (
    rf"(?P<a>{_ONE}) and {_OTHER} (?:{_PARTED}){_AFTERWORD}",
    rf"we (?:(?:broken?|split) up|divorced?|called it quits){_AFTERWORD}",
    rf"(?P<a>{_ONE}|) ?(?:{_PARTED_FROM}) {_OTHER}{_AFTERWORD}",
    rf"(?P<b>my {_ROLE}(?: N\d+)?) left i(?: for (?:someone|somebody|another) \w+)?",
    rf"i left (?P<b>my {_ROLE}(?: N\d+)?)",
    rf"(?:it|things) (?:over|ended) (?:with|between(?: i and)?) {_OTHER}(?: and i)?",
    rf"my (?:relationship|marriage) (?:with|to) {_OTHER} (?:over|ended)",
    rf"(?:my )?divorce(?: (?:from|with) {_OTHER})? (?:final(?:i[sz]ed)?|\w+ through)",
    r"(?:he|she) (?:broken? up with|dumped|divorced) i",
    r"i (?:(?:broken? up with|dumped|divorced) (?:him|her)|divorce)",
    rf"i finali[sz]ed my divorce(?: (?:from|with) {_OTHER})?",
    rf"(?P<b>N\d+) my ex(?:[- ]{_ROLE})?",
    rf"(?:.* )?my ex(?:[- ]{_ROLE})? (?P<b>N\d+)(?: .*)?",
)
_MARRIAGE = re.compile(r"divorce|marriage|husband|wife|spouse")

ENDING_CUES = _PLAN_CUES | _BREAKUP_CUES | {"decided", *(closing[-1] for closing in _CLOSINGS)}
"""Without one of these words, nothing here reads or rewords a run of tokens."""


class Gist(NamedTuple):
    """A remark's key words. "Tom and I have just split up" is "N0 and i split up", N0 being Tom."""

    text: str
    names: list[Phrase]
    times: list[tuple[str, Token]]

    def name(self, piece: str | None) -> Phrase | None:
        found = re.search(r"N(\d+)", piece or "")
        return self.names[int(found[1])] if found else None

    def parts(self, forms: tuple[str, ...], ending: str = "") -> dict[str, str | None] | None:
        """Return the named groups of the first form that fits.

        A form may run over several lines.
        """
        matches = (pattern.fullmatch(self.text) for pattern in _patterns(forms, ending))
        return next((found.groupdict() for found in matches if found), None)


def gists(tokens: list[Token], known: frozenset[str]) -> Iterator[Gist]:
    """Yield a gist of each run between commas. A `known` word is never taken for a name."""
    start = 0
    for index, token in enumerate([*tokens, at([], 0)]):
        if token.kind is PUNCTUATION:
            if index > start:
                yield _gist(tokens[start:index], known)
            start = index + 1


def without_closing(tokens: list[Token]) -> list[Token]:
    """Drop "after all" and "in the end", where they end a clause."""
    for index, token in enumerate(tokens):
        for closing in _CLOSINGS:
            end = index + len(closing)
            if token.word == closing[0] and tuple(t.word for t in tokens[index:end]) == closing:
                after = at(tokens, end)
                if after.kind is PUNCTUATION or after.word in ("and", "i", "we"):
                    return tokens[:index] + tokens[end:]
    return tokens


@cache
def _patterns(forms: tuple[str, ...], ending: str) -> list[re.Pattern[str]]:
    return [re.compile(re.sub(r"\n +", "", form) + ending) for form in forms]


def _gist(tokens: list[Token], known: frozenset[str]) -> Gist:
    said: list[str] = []
    names: list[list[Token]] = []
    times: list[tuple[str, Token]] = []
    for index, token in enumerate(tokens):
        is_common = token.opens_sentence and (token.word in known or verb_of(token.word))
        if token.kind is TIME:
            is_linked = bool(said) and said[-1] in ("in", "on", "at", "since", "for", "until")
            times.append((said.pop() if is_linked else "", token))
            if times[-1][0] in ("for", "until"):  # only for a while, which no pattern allows
                said.append("awhile")
        elif token.is_capitalized and not is_common:
            if names and names[-1][-1] is tokens[index - 1]:
                names[-1].append(token)
            else:
                said.append(f"N{len(names)}")
                names.append([token])
        elif token.word in _KEPT or token.word in _FIRST_PERSON:
            said.append(_FIRST_PERSON.get(token.word, token.word))
        elif token.word not in _DROPPED and token.kind is not ADVERB:
            said.append(token.word)
    return Gist(" ".join(said), list(map(Phrase, names)), times)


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
    """Return what a denial such as "I am not moving to Bristol" says of a plan."""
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
    """Yield the cancellations that name the plan by a noun: "the move fell through"."""
    for gist in gists(tokens, _PLAN_WORDS) if has_any(tokens, _PLAN_CUES) else ():
        parts = gist.parts(_CANCELLATION_FORMS, ending="(?: and .*)?")
        if parts is not None and (statement := _cancellation(gist, parts)):
            yield statement


def _cancellation(gist: Gist, parts: dict[str, str | None]) -> Statement | None:
    noun = (parts.get("noun") or "move").split()[-1]
    if gist.times and re.search(r"\b(not|put)\b", gist.text):
        return None  # "I'm not moving today"
    owner = gist.name(parts.get("owner"))
    named = gist.name(parts.get("firm") or parts.get("before") or parts.get("after"))
    if noun == "job" and not named and re.search("cancel|off|pulled|scrapped", gist.text):
        return None  # a computer's, as likely as not
    if noun == "wedding":
        return Statement(owner or named or pronoun("i"), PLANS["married_to"], None, negated=True)
    if noun in _NEW_PLACE:
        place = None if (parts.get("after") or "").startswith(" from") else named
        return Statement(owner or pronoun("i"), PLANS["lives_in"], place, negated=True)
    if noun == "offer" and owner:  # "Contoso's offer"
        owner, named = None, named or owner
    return Statement(owner or pronoun("i"), PLANS["works_at"], named, negated=True)


def breakups_in(tokens: list[Token]) -> Iterator[tuple[Statement, Clause]]:
    """Yield each break-up or divorce, with a clause that carries its dates."""
    if not has_any(tokens, _BREAKUP_CUES) or has_any(
        tokens, ("when", "dream", "dreamt", "dreamed")
    ):
        return
    for gist in gists(tokens, _BREAKUP_WORDS):
        if (parties := gist.parts(_BREAKUP_FORMS)) is not None:
            times = [] if "my ex" in gist.text else gist.times[:1]
            for statement in _breakup_statements(gist, parties):
                yield statement, Clause([statement.subject], past=True, times=times)


def _breakup_statements(gist: Gist, parties: dict[str, str | None]) -> Iterator[Statement]:
    if any(map(is_technology, gist.names)):
        return  # "I dumped Postgres"
    predicate = "married_to" if _MARRIAGE.search(gist.text) else "dating"
    sides = parties.get("a") or "i", parties.get("b")
    is_mutual = " and " in gist.text or sides[1] == "i"
    for own, other in (sides, sides[::-1])[: 1 + is_mutual]:
        subject: Phrase | None = pronoun("i") if own == "i" else gist.name(own)
        if subject and other != "i":
            yield Statement(subject, predicate, gist.name(other), Aspect.CHANGE, negated=True)
        elif subject and own != "i":
            yield Statement(subject, predicate, pronoun("me"), Aspect.CHANGE, negated=True)
