"""What a short text is about and what values it gives, read from its words without a parse."""

import re
from collections.abc import Iterator
from itertools import dropwhile, pairwise

from agidb._encode.english import BASE_FORMS, FIRST_PERSON, TITLES
from agidb._encode.words import Word, split_words, terms_of
from agidb._extract.builtin.kinds import kind_of
from agidb._extract.builtin.nouns import PLACES, is_relation
from agidb._extract.builtin.verbs import Form, verb_of
from agidb._extract.builtin.words import NUMBER_WORDS, PREPOSITIONS
from agidb._extract.word_sets import word_set
from agidb._facts import change_words
from agidb._facts.paraphrase_words import NUMBERS

_DETERMINERS = word_set("my our the his her their")
_VALUE_LINKS = word_set("to at in into on under behind inside near for with by of")
_PLACES = frozenset(terms_of(" ".join(PLACES)))
_AGES = frozenset(terms_of("old age"))
_OF_CHANGE = frozenset(terms_of("new old current latest now back forward"))
_LIGHT_VERBS = frozenset(terms_of("use take keep store go get live work cost pay run come"))
_HOLDINGS = frozenset(terms_of("account subscription membership contract job plan"))
_TIME = re.compile(
    r"((mon|tues|wednes|thurs|fri|satur|sun|week)day|weekend|morning|afternoon|evening|night)s?"
    r"|january|february|march|april|may|june|july|august|september|october|november|december"
    r"|noon|midnight|spring|summer|autumn|winter|daily|weekly|fortnightly|monthly|week|month|year"
)
_ASKS_TIME = re.compile(r"(when|(what|which) (time(?! ?zone)|day|date))\b", re.IGNORECASE)
_ASKS_WHETHER = re.compile(r"(do|does|am|is|are|can) ", re.IGNORECASE)
_ASKS_AMOUNT = re.compile(r"how (much|many|old|far|tall|big)\b", re.IGNORECASE)
_ASKS_NO_MEASURE = re.compile(r"(when|what (time|day|date)|how (old|many))\b", re.IGNORECASE)
_MEASURES = frozenset(
    terms_of("dollar euro pound cent k kg kilo gram cm km mile metre meter litre people")
)
_NEW_THING = re.compile(r"\b(?:a|got|some|\d+) new ([a-z]+(?: (?!at|in|on|for|with)[a-z]+)?)")
_HOUR_OF_HABIT = re.compile(r"^\D*[a-z]{3}(?<!are)(?<!now) at \d\d?(?! ?[%\d]|[.,]\d)\D*$")
_HAS_DO = re.compile(r"\bdo(es)?\b")
_LONGEST_UNIT = 3  # letters, as in "kg"; a longer word after a number may be what it counts
_UNITS = frozenset(
    terms_of(
        """second minute hour day week month year dollar euro pound cent kilo gram stone mile metre
        meter percent degree people time last next today yesterday now starting instead"""
    )
)


class Wording:
    """Words are compared by their terms. `known` ones are those of the texts it is read against."""

    def __init__(self, text: str) -> None:
        self.text = text
        placed = list(split_words(text))
        self._starts = [start for start, _ in placed]
        self._words = [word for _, word in placed]
        self.terms = {term for word in self._words for term in (word.term, word.joined) if term}

    @property
    def names(self) -> set[str]:
        """Capitalised words past the first, and codes such as P-201 or ticket 13377."""
        codes = {word.joined for word in self._words if word.joined and not word.joined.isalpha()}
        if not _ASKS_WHETHER.match(self.text):  # there a number may be the value in doubt
            codes |= {term for term in self.terms if term.isdecimal()}
        return codes | {word.term for word in self._words[1:] if _is_capitalized(word)}

    @property
    def asks_who(self) -> bool:
        return self.text[:4].lower() in ("who ", "who'")

    @property
    def involves_speaker(self) -> bool:
        """Past its first word."""
        return any(word.folded in FIRST_PERSON for word in self._words[1:])

    def topic_shared_with(self, other: "Wording") -> set[str]:
        """Names are left out: all sorts of things are said of one person."""
        return (self.terms & other.terms) - _LIGHT_VERBS - other.names

    def answer_to(self, cue: "Wording") -> set[str]:
        """Its names and its last word that the cue lacks, unless that is the unit of a number."""
        content = [word for word in self._words if word.term and word.term not in cue.terms]
        last = [] if any(map(_is_number, content[-3:])) else content[-1:]
        subject = self._words[:1] if cue.asks_who and self._words[0].term else []
        if _ASKS_WHETHER.match(cue.text):  # the cue itself holds the answer
            return (self.terms & cue.terms) - cue.names
        return (self.names | {word.term for word in last + subject}) - cue.terms - TITLES

    def values(self, known: set[str]) -> set[str]:
        """The kinds of value that it gives: "number", "time", "name", "database" and so on."""
        kinds = set()
        for at, word in enumerate(self._words):
            if not word.term or word.term in known:
                continue
            if _is_number(word):
                kinds.add(self._kind_of_number(at, known))
            elif _TIME.fullmatch(word.folded):
                kinds.add("time")
            elif _is_capitalized(word) and (at or self._opens_with_name()):
                kinds.add(kind_of(word.text) or "name")
        return kinds

    def can_answer(self, cue: "Wording", known: set[str], old_values: set[str]) -> bool:
        """Whether it has what the question word calls for: a time, an amount, a name or a place."""
        values = self.values(known)
        if _ASKS_NO_MEASURE.match(cue.text) and self._measures_anew(known):
            values.discard("number")
        if _ASKS_TIME.match(cue.text):
            return not values.isdisjoint(("number", "time"))
        amounts = {kind for kind in old_values if kind.startswith(("number", "count"))}
        if _ASKS_AMOUNT.match(cue.text) and amounts:
            return bool(values & {"number", *amounts}) and not _HOUR_OF_HABIT.search(self.text)
        if cue.asks_who and "name" in old_values:
            return bool(values - {"number", "time"})
        if cue.text.lower().startswith("where"):
            onward = dropwhile(lambda word: word.folded not in _VALUE_LINKS, self._words)
            is_placed = any(word.term and word.term not in known for word in onward)
            return is_placed or "name" in values or not self.terms.isdisjoint(_PLACES - known)
        return not cue.text.lower().startswith("why")

    def is_of_somebody_else(self, known: set[str]) -> bool:
        """As "my neighbour sold his Prius" is, and "my wife changed the password" is not."""
        if not _opens_phrase(self._words[0]) or self.involves_speaker:
            return False
        person = "".join(word.folded for word in self._words[1:2] if word.term not in known)
        things = {noun.term for link, noun in pairwise(self._words[1:]) if link.folded == "the"}
        return is_relation(person) and things.isdisjoint(known)

    def opens_with(self, terms: set[str]) -> bool:
        return self._words[0].term in terms

    def leaves(self, answer: set[str], known: set[str]) -> bool:
        """As "sold the Civic" and "Carl left" do, but not "replaced the tyres on the Civic"."""
        for found in change_words.LEAVING.finditer(self.text):
            following = self._object_after(found.end())
            preceding = {
                word.term
                for start, word in zip(self._starts, self._words, strict=True)
                if start < found.end()
            }
            is_passive = self.text[: found.start()].endswith(("been ", "was ", "got ", "is "))
            is_object = answer & following and following <= known | _HOLDINGS | _OF_CHANGE
            if is_object or (answer & preceding and (is_passive or not following)):
                return True
        return False

    def changes_another_thing(self, known: set[str]) -> bool:
        """As "raised the timeout" does when asked for the limit, or "Ana's rent" for mine."""
        first = self._words[0]
        if _is_possessive(first) and first.term not in known:
            return True
        found = change_words.ADJUSTMENT.search(self.text)
        changed = self._object_after(found.end()) - _OF_CHANGE - _HOLDINGS if found else set()
        return bool(changed) and changed.isdisjoint(known)

    def tells_another_habit(self, cue: "Wording", earlier: "Wording") -> bool:
        """As "the shop opens at 8 now" does, when asked when it closes."""
        verb = next((word for word in reversed(cue._words) if word.term), None)
        if verb is None or not _HAS_DO.search(cue.text) or verb_of(verb.folded) is None:
            return False
        if verb.term not in earlier.topic_shared_with(cue) or verb.term in self.terms:
            return False
        return any(
            _is_present_verb(word) and word.term not in earlier.terms | _LIGHT_VERBS
            for word in self._words[1:4]
        )

    def names_a_sibling(self, known: set[str]) -> bool:
        """As "my email password" does, beside the wifi password."""
        phrases = [terms - _OF_CHANGE for terms in self._definite_phrases()]
        shared = [terms for terms in phrases if terms & known]
        return bool(shared) and not any(terms <= known for terms in shared)

    def has_another_subject(self, cue: "Wording", known: set[str]) -> bool:
        """As "Pilates is on Fridays" has, beside yoga. Who acts on us, or on it, is no subject."""
        if any(terms & known for terms in self._definite_phrases()):
            return False
        first = self._words[0]
        if _opens_phrase(first) or (first.term and first.term not in known | _OF_CHANGE):
            is_successor = cue.asks_who and self._opens_with_name() and self.terms & cue.terms
            acts_on_us = any(word.folded in ("me", "us") for word in self._words[2:4])
            return not (is_successor or acts_on_us or _opens_remark(first))
        return False

    def tells_of_novelty(self, known: set[str]) -> bool:
        """As "I joined a new gym" does of my gym, and "the gym got new treadmills" does not."""
        if found := _NEW_THING.search(self.text):
            return not known.isdisjoint(terms_of(found[1])[-1:])
        return bool(change_words.NOVELTY.search(self.text))

    def _kind_of_number(self, at: int, known: set[str]) -> str:
        if at and self._words[at - 1].folded == "turned" and known.isdisjoint(_AGES):
            return "age"
        for link, measured in pairwise(self._words[at + 1 : at + 4]):
            if (
                link.folded == "of"
                and measured.text.islower()
                and measured.term not in {*known, ""}
            ):
                return f"amount of {measured.term}"
        for unit in self._words[at + 1 : at + 3]:
            if len(unit.term) <= _LONGEST_UNIT or unit.term in known | _UNITS:
                break
            if unit.folded.endswith("s") and not _TIME.fullmatch(unit.folded):
                return f"count of {unit.term}"
        return "number"

    def _measures_anew(self, known: set[str]) -> bool:
        return any(
            _is_number(number) and unit.term in _MEASURES - known
            for number, unit in pairwise(self._words)
        )

    def _opens_with_name(self) -> bool:
        """A capital proves nothing there, but a successor often comes first: "Marco took over"."""
        return len(self._words) > 1 and _is_verb(self._words[1]) and not _is_verb(self._words[0])

    def _object_after(self, position: int) -> set[str]:
        """The terms from a position to the next preposition or the end of the clause."""
        terms = set()
        for start, word in zip(self._starts, self._words, strict=True):
            if start >= position:
                if word.folded in PREPOSITIONS or word.folded in ("and", "but", ",", ";", "now"):
                    break
                terms.add(word.term)
        return terms - {""}

    def _definite_phrases(self) -> Iterator[set[str]]:
        """The terms of each "the ..." or "my ...", up to a verb or a small word."""
        for at, opener in enumerate(self._words):
            if _opens_phrase(opener):
                terms = {opener.term} - {""}
                for word in self._words[at + 1 :]:
                    if not word.term or (terms and _is_verb(word)):
                        break
                    terms.add(word.term)
                yield terms


def _is_number(word: Word) -> bool:
    return word.folded[:1].isdigit() or word.folded in NUMBERS or word.folded in NUMBER_WORDS


def _is_capitalized(word: Word) -> bool:
    return bool(word.term) and word.text[0].isupper()


def _is_possessive(word: Word) -> bool:
    return bool(word.term) and word.text.endswith(("'s", "’s"))


def _opens_phrase(word: Word) -> bool:
    return word.folded in _DETERMINERS or _is_possessive(word)


def _opens_remark(word: Word) -> bool:
    """Whether it is the verb of a sentence with no subject: "Cut back to one", "Broke 1400"."""
    verb = verb_of(word.folded)
    return word.folded.endswith(("ed", "ly")) or (verb is not None and bool(verb[1] & Form.PAST))


def _is_present_verb(word: Word) -> bool:
    verb = verb_of(word.folded) if word.term else None
    return verb is not None and not verb[1] & (Form.PAST | Form.PARTICIPLE)


def _is_verb(word: Word) -> bool:
    is_third_person = word.folded.endswith("s") and verb_of(word.folded) is not None
    return is_third_person or word.folded.endswith(("ed", "ly")) or word.folded in BASE_FORMS
