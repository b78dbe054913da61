"""Finds proper names, acronyms and identifiers, and their types where the context tells."""

import re
from collections.abc import Iterator

from agidb._language.parser import nouns, words
from agidb._language.parser.phrases import at
from agidb._language.parser.subjects import is_finite_verb, skip_adverbs
from agidb._language.parser.tokens import Kind, Token, spell
from agidb._language.parser.verbs import Form, verb_of
from agidb._language.word_sets import word_set
from agidb.types.extraction import Claim, Entity

_IDENTIFIER = re.compile(r"[A-Za-z]+[-_]\d[\w-]*|#\d+")
_NOT_NAMES = word_set("ok lol omg fyi btw ps asap imo tbh todo am pm tv")
_LONGEST = 6

_OBJECT_TYPES = {
    **dict.fromkeys(("lives_in", "comes_from", "born_in", "located_in"), "place"),
    **dict.fromkeys(("works_at", "studies_at", "graduated_from"), "organization"),
    **dict.fromkeys(("married_to", "dating", "owes", "met", *nouns.PEOPLE), "person"),
    **dict.fromkeys(("runs_on", "written_in"), "technology"),
    **dict.fromkeys(nouns.PETS, "animal"),
    "speaks": "language",
}
_OF_PEOPLE = word_set(
    """lives_in born_in works_at works_as studies_at graduated_from married_to dating speaks owes
    allergic_to likes recommends manager"""
)


def names_in(sentence: list[Token]) -> Iterator[Entity]:
    """Yield the names of one sentence, with the type that their own words give."""
    done = 0
    for index, token in enumerate(sentence):
        is_plain = token.text.islower() and token.text.isalpha()
        if is_plain or index < done or not _is_name_part(token):
            continue
        end = index + 1
        while _is_name_part(at(sentence, end)) or _joins(sentence, end):
            end += 1
        if _is_only_an_opening(sentence, index, end):
            continue
        if end - index <= _LONGEST:
            name = sentence[index:end]
            yield Entity(spell(name), _type_of(name))
        done = end


def typed(entities: list[Entity], claims: list[Claim]) -> tuple[Entity, ...]:
    """One entity a name, typed by the claims that it takes part in if it has no type yet."""
    implied = {claim.subject: "person" for claim in claims if claim.predicate in _OF_PEOPLE}
    implied |= {
        c.object: _OBJECT_TYPES[c.predicate] for c in claims if c.predicate in _OBJECT_TYPES
    }
    types = {entity.name: implied.get(entity.name) or entity.type for entity in entities}
    return tuple(Entity(name, kind) for name, kind in types.items())


def _is_name_part(token: Token) -> bool:
    if token.kind is not Kind.CONTENT or token.word in _NOT_NAMES:
        return False
    is_name = token.is_capitalized and len(token.text) > 1 and not token.is_number
    return is_name or token.word == "&" or _IDENTIFIER.fullmatch(token.text) is not None


def _joins(sentence: list[Token], index: int) -> bool:
    is_link = at(sentence, index).word in ("of", "de", "van", "von", "da")
    return is_link and _is_name_part(at(sentence, index + 1))


def _is_only_an_opening(sentence: list[Token], start: int, end: int) -> bool:
    """Whether a word has its capital just from standing first."""
    first = sentence[start]
    stands_first = start == 0 or sentence[start - 1].word in (":", "-", "—", "(")
    if not stands_first or not first.text.istitle() or not first.text.isalpha():
        return False
    if first.word in nouns.PLACES or first.word in words.TITLES:
        return False
    is_common = first.word in words.LEAD_INS or nouns.looks_common(first.word)
    if end - start > 1:
        return is_common or _IDENTIFIER.fullmatch(sentence[start + 1].text) is not None
    following = at(sentence, skip_adverbs(sentence, end))
    acts = is_finite_verb(following) or following.word.endswith("ed") or following.word == "'s"
    verb = verb_of(following.word)
    acts &= verb is None or verb[1] != Form.BASE
    acts &= following.word not in words.MODALS or not first.word.endswith("s")
    is_paired = following.word == "and" and at(sentence, end + 1).text[:1].isupper()
    return is_common or following.word in ("are", "were") or not (acts or is_paired)


def _type_of(name: list[Token]) -> str | None:
    first, last = name[0].word, name[-1].word
    if first in words.TITLES:
        return "person"
    if len(name) > 1 and (last in nouns.ORGANIZATIONS or first in nouns.SCHOOLS):
        return "organization"
    if last in nouns.PLACES:
        return "place"
    if first in nouns.TECHNOLOGY:
        return "technology"
    return "identifier" if _IDENTIFIER.fullmatch(name[-1].text) else None
