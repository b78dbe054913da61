"""Finds names and their types, and resolves pronouns to what was mentioned before."""

import re
from collections.abc import Iterator

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.parser import nouns
from agidb._language.parser.phrases import Phrase, at, is_attribute
from agidb._language.parser.statements import WHOEVER
from agidb._language.parser.syntax import Clause, is_finite_verb, skip_adverbs
from agidb._language.parser.tokens import CONTENT, Token, spell
from agidb._language.parser.verbs import Form, verb_of
from agidb.types.extraction import Claim, Entity

_IDENTIFIER = re.compile(r"[A-Za-z]+[-_]\d[\w-]*|#\d+")
_NOT_NAMES = word_set("ok lol omg fyi btw ps asap imo tbh todo am pm tv")
_MAX_NAME_WORDS = 6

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

_SPEAKER = english.SELF_NAMES | {"we", "us"}
_PERSONAL = word_set("he she him her")
_NOT_PART_OF_A_NAME = word_set("new next upcoming current")
_LINK_TO_PLACE = {"move": "to", "relocate": "to", "live": "in", "settle": "in"}


def names_in(sentence: list[Token]) -> Iterator[Entity]:
    """Yield the names of one sentence, with the type that their own words give."""
    done = 0
    for index, token in enumerate(sentence):
        is_plain = token.kind is not CONTENT or (token.text.islower() and token.text.isalpha())
        if is_plain or index < done or not _is_name_part(token):
            continue
        end = index + 1
        while _is_name_part(at(sentence, end)) or _joins(sentence, end):
            end += 1
        if _is_only_an_opening(sentence, index, end):
            continue
        if end - index <= _MAX_NAME_WORDS:
            name = sentence[index:end]
            yield Entity(spell(name), _type_of(name))
        done = end


def typed(entities: list[Entity], claims: list[Claim]) -> tuple[Entity, ...]:
    """Return one entity for each name, typed by the claims that it takes part in."""
    if not entities:
        return ()
    implied = {claim.subject: "person" for claim in claims if claim.predicate in _OF_PEOPLE}
    implied |= {
        c.object: _OBJECT_TYPES[c.predicate] for c in claims if c.predicate in _OBJECT_TYPES
    }
    types = {entity.name: implied.get(entity.name) or entity.type for entity in entities}
    return tuple(Entity(name, kind) for name, kind in types.items())


def _is_name_part(token: Token) -> bool:
    if token.kind is not CONTENT or token.word in _NOT_NAMES:
        return False
    is_name = token.is_capitalized and len(token.text) > 1 and not token.is_number
    return is_name or token.word == "&" or _IDENTIFIER.fullmatch(token.text) is not None


def _joins(sentence: list[Token], index: int) -> bool:
    is_link = at(sentence, index).word in ("of", "de", "van", "von", "da")
    return is_link and _is_name_part(at(sentence, index + 1))


def _is_only_an_opening(sentence: list[Token], start: int, end: int) -> bool:
    """Return whether a word has its capital just from standing first."""
    first = sentence[start]
    stands_first = start == 0 or sentence[start - 1].word in (":", "-", "—", "(")
    if not stands_first or not first.text.istitle() or not first.text.isalpha():
        return False
    if first.word in nouns.PLACES or first.word in english.HONORIFICS:
        return False
    is_common = first.word in english.LEAD_INS or nouns.looks_common(first.word)
    if end - start > 1:
        return is_common or _IDENTIFIER.fullmatch(sentence[start + 1].text) is not None
    following = at(sentence, skip_adverbs(sentence, end))
    acts = is_finite_verb(following) or following.word.endswith("ed") or following.word == "'s"
    verb = verb_of(following.word)
    acts &= verb is None or verb[1] != Form.BASE
    acts &= following.word not in english.MODALS or not first.word.endswith("s")
    is_paired = following.word == "and" and at(sentence, end + 1).text[:1].isupper()
    return is_common or following.word in ("are", "were") or not (acts or is_paired)


def _type_of(name: list[Token]) -> str | None:
    first, last = name[0].word, name[-1].word
    if first in english.HONORIFICS:
        return "person"
    if len(name) > 1 and (last in nouns.ORGANIZATIONS or first in nouns.SCHOOLS):
        return "organization"
    if last in nouns.PLACES:
        return "place"
    if first in nouns.TECHNOLOGY:
        return "technology"
    return "identifier" if _IDENTIFIER.fullmatch(name[-1].text) else None


class References:
    """Resolves the pronouns of one utterance, each only if it has a single candidate."""

    def __init__(self, speaker: str) -> None:
        self._speaker = speaker
        self._person: str | None = None
        self._thing: Phrase | None = None
        self._places: list[Phrase] = []

    def subject(self, phrase: Phrase) -> str | None:
        if phrase.is_pronoun:
            if phrase.head == WHOEVER.word:
                return self._person or self._speaker
            if phrase.head in _SPEAKER:
                return self._speaker
            return self._person if phrase.head in _PERSONAL else None
        name = phrase.text
        if len(phrase.core) > 1 and phrase.words[0] in _NOT_PART_OF_A_NAME and not phrase.is_name:
            name = Phrase(phrase.core[1:]).text
        if phrase.owner is None:
            return "user" if phrase.words == ["user"] else name
        if phrase.owner.head == "we" and not nouns.is_relation(phrase.head):
            return name  # "our API" is "the API"
        owner = self.subject(phrase.owner)
        return owner and f"{owner}'s {name}"

    def object(self, phrase: Phrase) -> str | None:
        owner = phrase.owner
        needs_owner = owner is not None and (not owner.is_pronoun or phrase.is_a(nouns.PEOPLE))
        return self.subject(phrase) if phrase.is_pronoun or needs_owner else phrase.text

    def replace_it(self, clause: Clause) -> None:
        """Put the phrase itself in place of "it", since its noun may choose the predicate."""
        thing = self._thing
        if thing is None:
            return
        is_plural = nouns.singular(thing.head) != thing.head and not thing.is_name
        is_plural &= not nouns.is_relation(thing.head)
        pronouns = ("they", "them") if is_plural else ("it",)
        if clause.subjects[0].head in pronouns:
            # "It is hard to say" and "it is a pity" are about nothing.
            is_empty = clause.verb == "be" and clause.objects and not is_attribute(thing)
            if not is_empty or clause.links or clause.times:
                clause.subjects = [thing]
        elif clause.objects and clause.objects[0].head in pronouns:
            clause.objects = [thing]
        elif _names_successor(clause, thing):
            clause.subjects, clause.verb, clause.progressive = [thing], "be", False

    def replace_there(self, clause: Clause) -> None:
        """Read "I bought a house in Stirling and moved there"."""
        link = _LINK_TO_PLACE.get(clause.verb)
        if not link or len(self._places) != 1:
            return
        if [one.head for one in clause.objects] + [t.word for t in clause.rest[:1]] == ["there"]:
            clause.objects, clause.rest = [], []
            clause.links.insert(0, (link, self._places))

    def note(self, clause: Clause) -> None:
        """Remember what the next clause's pronouns may mean."""
        subject = clause.subjects[0]
        if subject.head in _PERSONAL:
            self._thing, self._places = None, clause.after("in")
            return
        is_speaker = subject.head in _SPEAKER
        candidates = clause.objects or clause.after("with", "to") if is_speaker else clause.subjects
        if clause.verb == "be" and clause.objects and nouns.is_relation(subject.head):
            candidates = clause.objects if clause.objects[0].is_name else candidates
        self.forget()
        self._places = clause.after("in")
        if len(candidates) != 1 or candidates[0].is_pronoun:
            return
        topic = candidates[0]
        if topic.is_bare and nouns.is_relation(topic.head):  # "I switched dentists. It's Dr Bell."
            self._thing = Phrase(topic.core, owner=subject) if is_speaker else None
        elif nouns.is_relation(topic.head) or (topic.is_name and topic.is_bare):
            self._person = self.subject(topic)
        elif not clause.rest and not (is_speaker and (clause.links or clause.verb == "be")):
            self._thing = topic  # after "I moved the sofa to the hall", "it" could be either

    def forget(self) -> None:
        """Drop all candidates, since a pronoun may refer to something that was not parsed."""
        self._person = self._thing = None
        self._places = []


def _names_successor(clause: Clause, role: Phrase) -> bool:
    """Return whether it is the second half of "I switched dentists. I see Dr Bell now."."""
    is_role = role.owner is not None and nouns.is_occupation(role.head)
    is_seen = clause.verb == "see" and clause.subjects[0].head in _SPEAKER and not clause.past
    return is_role and is_seen and len(clause.objects) == 1 and clause.objects[0].is_name
