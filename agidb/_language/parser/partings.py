"""The end of a couple: "Tom and I split up", "Eva is my ex", "my divorce came through"."""

import re
from collections.abc import Iterator

from agidb._language.parser.frames import is_technology
from agidb._language.parser.outlines import Outline, outlines
from agidb._language.parser.phrases import Phrase, pronoun
from agidb._language.parser.predication import Clause
from agidb._language.parser.statements import Aspect, Statement
from agidb._language.parser.tokens import Token, has_any
from agidb._language.word_sets import word_set

_CUES = word_set(
    """break-up breakup broke broken couple divorce divorced dumped ended engagement ex ex-boyfriend
    ex-fiance ex-fiancee ex-girlfriend ex-husband ex-partner ex-wife left marriage over parted quits
    dating relationship separate separated split through together no-longer"""
)
_KNOWN = _CUES | {"things"}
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
_FORMS = (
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
_WEDLOCK = re.compile(r"divorce|marriage|husband|wife|spouse")


def partings_in(tokens: list[Token]) -> Iterator[tuple[Statement, Clause]]:
    """Each with a clause that carries its dates."""
    if not has_any(tokens, _CUES) or has_any(tokens, ("when", "dream", "dreamt", "dreamed")):
        return
    for outline in outlines(tokens, _KNOWN):
        if (parties := outline.parts(_FORMS)) is not None:
            times = [] if "my ex" in outline.text else outline.times[:1]
            for statement in _statements(outline, parties):
                yield statement, Clause([statement.subject], past=True, times=times)


def _statements(outline: Outline, parties: dict[str, str | None]) -> Iterator[Statement]:
    if any(map(is_technology, outline.names)):
        return  # "I dumped Postgres"
    predicate = "married_to" if _WEDLOCK.search(outline.text) else "dating"
    sides = parties.get("a") or "i", parties.get("b")
    is_mutual = " and " in outline.text or sides[1] == "i"
    for own, other in (sides, sides[::-1])[: 1 + is_mutual]:
        subject: Phrase | None = pronoun("i") if own == "i" else outline.name(own)
        if subject and other != "i":
            yield Statement(subject, predicate, outline.name(other), Aspect.CHANGE, negated=True)
        elif subject and own != "i":
            yield Statement(subject, predicate, pronoun("me"), Aspect.CHANGE, negated=True)
