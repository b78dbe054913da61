"""Turns phrases into the names of subjects and objects, following pronouns back."""

from agidb._extract.builtin import nouns
from agidb._extract.builtin.phrases import Phrase
from agidb._extract.builtin.predication import Clause
from agidb._extract.ontology import word_set

_SPEAKER = word_set("i we me us myself")
_PERSONAL = word_set("he she him her")
_NOT_PART_OF_A_NAME = word_set("new next upcoming current")


class References:
    """Who and what one utterance has mentioned. A pronoun resolves only if it has one candidate."""

    def __init__(self, speaker: str) -> None:
        self._speaker = speaker
        self._person: str | None = None
        self._thing: str | None = None

    def subject(self, phrase: Phrase) -> str | None:
        if phrase.is_pronoun:
            return self._pronoun(phrase.head)
        name = phrase.text
        if len(phrase.core) > 1 and phrase.words[0] in _NOT_PART_OF_A_NAME and not phrase.is_name:
            name = Phrase(phrase.core[1:]).text
        if phrase.owner is None:
            return name
        if phrase.owner.head == "we" and not nouns.is_relation(phrase.head):
            return name  # "our API" is "the API"
        owner = self.subject(phrase.owner)
        return owner and f"{owner}'s {name}"

    def object(self, phrase: Phrase) -> str | None:
        if phrase.is_pronoun:
            return self._pronoun(phrase.head)
        is_others = phrase.owner is not None and not phrase.owner.is_pronoun
        if is_others or (phrase.owner is not None and phrase.is_a(nouns.PEOPLE)):
            return self.subject(phrase)
        return phrase.text

    def note(self, clause: Clause) -> None:
        """Remember what the next clause's pronouns may mean."""
        subject = clause.subjects[0]
        if subject.head in _PERSONAL:
            self._thing = None
            return
        is_speaker = subject.head in _SPEAKER
        candidates = clause.objects if is_speaker else clause.subjects
        if is_speaker and not candidates:
            candidates = clause.after("with", "to")
        if clause.verb == "be" and clause.objects and nouns.is_relation(subject.head):
            candidates = clause.objects if clause.objects[0].is_name else candidates
        topic = candidates[0] if len(candidates) == 1 else None
        name = self.subject(topic) if topic is not None else None
        if topic is None or topic.is_pronoun:
            self._person, self._thing = None, name if topic and topic.head == "it" else None
            return
        is_person = nouns.is_relation(topic.head) or (topic.is_name and topic.is_bare)
        is_thing = not is_person and (not topic.is_bare or topic.is_name) and not clause.rest
        self._person = name if is_person else None
        # "I moved the sofa to the hall. It..." could be about either.
        self._thing = name if is_thing and not (is_speaker and clause.links) else None

    def forget(self) -> None:
        """Something was said that could not be parsed, and a pronoun may refer to it."""
        self._person = self._thing = None

    def _pronoun(self, word: str) -> str | None:
        if word in _SPEAKER:
            return self._speaker
        if word in _PERSONAL:
            return self._person
        return self._thing if word == "it" else None
