"""Turns phrases into the names of subjects and objects, following pronouns back."""

from agidb._language.parser import nouns
from agidb._language.parser.attributes import is_attribute
from agidb._language.parser.phrases import Phrase
from agidb._language.parser.predication import Clause
from agidb._language.parser.statements import WHOEVER
from agidb._language.word_sets import word_set

_SPEAKER = word_set("i we me us myself")
_PERSONAL = word_set("he she him her")
_NOT_PART_OF_A_NAME = word_set("new next upcoming current")
_LINK_TO_PLACE = {"move": "to", "relocate": "to", "live": "in", "settle": "in"}


class References:
    """Who and what one utterance has mentioned. A pronoun resolves only if it has one candidate."""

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
        said = [phrase.head for phrase in clause.objects] + [t.word for t in clause.rest[:1]]
        link = _LINK_TO_PLACE.get(clause.verb)
        if link and said == ["there"] and len(self._places) == 1:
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
        """Something was said that could not be parsed, and a pronoun may refer to it."""
        self._person = self._thing = None
        self._places = []


def _names_successor(clause: Clause, role: Phrase) -> bool:
    """Whether the clause is the second half of "I switched dentists. I see Dr Bell now."."""
    is_role = role.owner is not None and nouns.is_occupation(role.head)
    is_seen = clause.verb == "see" and clause.subjects[0].head in _SPEAKER and not clause.past
    return is_role and is_seen and len(clause.objects) == 1 and clause.objects[0].is_name
