"""The other ways to write a full name, and telling them from the names of other people."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from enum import Flag, auto
from typing import NamedTuple

from agidb._base.english import MONTHS, STOP_WORDS, WEEKDAYS, word_set
from agidb._encode.words import fold
from agidb._floors.semantic.facts.aliases import PERSON
from agidb._forgetting.name_matching import HIDDEN_BREAK, Name

_TITLES = word_set("dr mr mrs ms miss mx prof professor doctor sir aunt uncle jr sr ii iii phd md")
_PARTICLES = word_set("al bin da de del della den der di dos du el ibn la le ten ter van von")
# Capitalised beside a name, these are no part of it.
_NO_NAMES = (STOP_WORDS | _TITLES) | word_set(
    """dear hi hello hey thanks regards cheers sorry please yes ok okay patient client customer name
    today yesterday tomorrow later meanwhile however finally"""
).union(WEEKDAYS, MONTHS)
_EXTENSIONS = word_set("csv doc docx eml html jpeg jpg json md pdf png txt vcf xlsx yaml yml")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]{2,})?")
_JOINED = re.compile(r"[._-]")
_SPACED = re.compile(r"[^\S\n]{1,3}")
_AFTER_AN_INITIAL = re.compile(r"[._-]?\s?")
_INVERTED = re.compile(r"\s?[,/^]\s{0,2}|[ ._-]")
_SURNAME_FIELD = re.compile(r"surname|(last|family)[ _-]?name|^(last|family)$", re.IGNORECASE)
_MAX_WORDS, _MAX_MIDDLE = 5, 3
_MIN_LOGIN, _MIN_ADDRESS = 4, 5


class NameMatch(Flag):
    """Which parts or forms of a full name a text has."""

    WHOLE = auto()
    INITIALLED = auto()
    """The surname with the first name's initial."""
    FIRST = auto()
    """The first name alone."""
    UNSURE = auto()
    """The first name with a word that may be someone else's, as in an identifier."""
    PART = auto()
    LOGIN = auto()
    """What may be a user name: `schen`, `sarahc`, `chens`."""
    NAMESAKE = auto()
    """Another full name with this first name."""
    RELATIVE = auto()
    """Another full name with this surname and initial."""


NO_MATCH = NameMatch(0)


class _Word(NamedTuple):
    folded: str
    is_capital: bool
    gap: str
    """What stands between it and the word before."""


_EDGE = _Word("", False, "\0")


class FullName:
    def __init__(self, words: list[str], type: str | None) -> None:
        # Words without capitals may be ordinary ones, so a text must capitalise them.
        self._is_proper = not (words[0][0].islower() or words[-1][0].islower())
        self._is_person, self._may_be_person = type == PERSON, type in (PERSON, None)
        self._pieces = [[word.folded for word in _words(one)] for one in (words[0], words[-1])]
        self.first, self._last = map("".join, self._pieces)
        self._middle = [word.folded for word in _words(" ".join(words[1:-1]))]
        self.parts = [
            one for one in dict.fromkeys((words[-1], words[0])) if len(one.strip(".")) > 1
        ]
        self._lone = [Name(part.title()) for part in self.parts]
        first, last = self.first, self._last
        logins = (first[0] + last, first + last[0], last + first[0], last + first)
        self.logins = [one for one in logins if len(one) >= _MIN_LOGIN and self._may_be_person]

    @classmethod
    def of(cls, spelling: str, type: str | None) -> "FullName | None":
        """Parse a spelling, or return None if it is no full name. `type` is the concept's."""
        surname, _, given = unicodedata.normalize("NFC", spelling).partition(",")
        written = f"{given} {surname}".split()
        words = [word for word in written if fold(word).replace(".", "") not in _TITLES]
        if not words or not 2 <= len(written) <= _MAX_WORDS or re.search(r"\d", spelling):
            return None
        if not all(map(_WORD.match, words)) or fold(words[0]) in ("a", "an", "the"):
            return None
        return cls(words, type)

    def match(self, text: str, is_label: bool = False) -> NameMatch:
        """Match a text. In a label, such as a speaker, a name needs no capitals."""
        if text.startswith("{"):
            with suppress(ValueError, RecursionError):
                return self._of_fields(json.loads(text))
        folded = fold(text)
        if not any(pieces[-1][-4:] in folded for pieces in self._pieces):
            return NO_MATCH
        words, found = [_EDGE, _EDGE, *self._merged(_words(text)), _EDGE, _EDGE], NO_MATCH
        has_part = False
        for at, word in enumerate(words):
            if word.folded in self.logins:
                is_address = words[at + 1].gap == "@" and len(word.folded) >= _MIN_ADDRESS
                is_usual = word.folded == self.first[0] + self._last
                found |= NameMatch.INITIALLED if is_address and is_usual else NameMatch.LOGIN
            elif not (word.is_capital or self._is_proper):
                continue
            elif word.folded == self._last:
                found |= self._at_surname(words, at)
                has_part = True
            elif word.folded == self.first:
                found |= self._at_first_name(words, at, is_label)
                has_part = True
        if has_part and any(name.is_in(text) for name in self._lone):  # and no verb, as `will` is
            found |= NameMatch.PART
        return found

    def _of_fields(self, value: object) -> NameMatch:
        """Match metadata, which may keep the parts of a name in fields of their own."""
        found = NO_MATCH
        if isinstance(value, str):
            return self.match(value, is_label=len(value.split()) <= 3)
        if isinstance(value, dict):
            texts = {key: _squeezed(one) for key, one in value.items() if isinstance(one, str)}
            if self.first in texts.values() and self.first != self._last:
                surnames = {self._last, "".join([*self._middle, self._last])}
                if not surnames.isdisjoint(texts.values()):
                    found = NameMatch.WHOLE
                elif any(one and _SURNAME_FIELD.search(key) for key, one in texts.items()):
                    return NameMatch.NAMESAKE | NameMatch.PART | self._of_fields(_nested(value))
            value = [*value, *value.values()]
        for one in value if isinstance(value, list) else ():
            found |= self._of_fields(one)
        return found

    def _at_surname(self, words: list[_Word], at: int) -> NameMatch:
        if self.first == self._last or len(self._last) == 1:  # too little to vary
            return NameMatch.PART if words[at].is_capital else NO_MATCH
        found, start = NO_MATCH, at
        while at - start <= _MAX_MIDDLE and _are_one_name(words[start - 1], words[start]):
            start -= 1
            word, middle = words[start], words[start + 1 : at]
            if not all(map(self._may_be_middle, middle)):
                break
            if word.folded == self.first and (self._may_be_person or not self._middle):
                return NameMatch.WHOLE if word.is_capital or self._is_proper else NO_MATCH
            if self._is_initial(word, words[start + 1]):
                found |= NameMatch.INITIALLED
            elif _is_a_name(word) and word.folded[0] == self.first[0]:
                found = NameMatch.RELATIVE
                break
        before, given, after = words[at - 1], words[at + 1], words[at + 2]
        goes_on = after.folded == "and" or after.gap.strip(". ")[:1] in (",", "&")
        may_be_a_verb = _opens_sentence(words, at - 1) and not goes_on
        is_in_a_list = _is_a_name(before) and _SPACED.fullmatch(words[at].gap) and not may_be_a_verb
        if not _INVERTED.fullmatch(given.gap) or is_in_a_list:
            return found
        if _are_one_name(given, after) and _is_a_name(after) and after.folded not in self._middle:
            return found
        if given.folded == self.first:
            return NameMatch.WHOLE
        if given.is_capital and self._is_initial(given, after):
            return NameMatch.INITIALLED
        is_relative = _is_a_name(given) and given.folded[0] == self.first[0] and "," in given.gap
        return found | NameMatch.RELATIVE if is_relative else found

    def _is_initial(self, word: _Word, following: _Word) -> bool:
        if word.folded != self.first[0] or not self._may_be_person:
            return False
        if word.folded in ("a", "i"):
            is_dotted = following is _EDGE or following.gap[:1] == "."
            return following.gap in (".", "_") or (word.is_capital and is_dotted)
        return word.is_capital or bool(_JOINED.fullmatch(following.gap))

    def _may_be_middle(self, word: _Word) -> bool:
        if not self._may_be_person:
            return word.folded in self._middle
        if given := [one for one in self._middle if one not in _PARTICLES]:
            short = [one for one in given if 1 in (len(one), len(word.folded))]
            return word.folded in self._middle or any(one[0] == word.folded[0] for one in short)
        is_initial = len(word.folded) == 1 and (word.is_capital or word.gap == ".")
        return is_initial or word.folded in self._middle or (self._is_person and _is_a_name(word))

    def _at_first_name(self, words: list[_Word], at: int, is_label: bool) -> NameMatch:
        """Classify a use of the first name. A word that an identifier adds may be a surname."""
        own = {self._last, self._last[0], *self._middle}
        before, word, end = words[at - 1], words[at], at + 1
        while words[end].folded in _PARTICLES and _are_one_name(words[end - 1], words[end]):
            end += 1
        after = words[end]
        is_a_file = after.gap == "." and after.folded in _EXTENSIONS
        is_uncased = is_label and not word.is_capital
        if _are_one_name(words[end - 1], after) and not is_a_file:
            if after.folded in own:
                return NameMatch.FIRST
            if words[end + 1].folded == self._last and _are_one_name(after, words[end + 1]):
                return NameMatch.UNSURE
            is_initial = len(after.folded) == 1 and after.is_capital and after.folded != "i"
            if is_initial or _is_a_name(after) or (is_uncased and after.folded not in _NO_NAMES):
                return NameMatch.NAMESAKE
            if _JOINED.fullmatch(after.gap):
                return (
                    NameMatch.NAMESAKE if "@" in word.gap + words[end + 1].gap else NameMatch.UNSURE
                )
        if before is _EDGE or before.folded in own or not _INVERTED.fullmatch(word.gap):
            return NameMatch.FIRST
        if _JOINED.fullmatch(word.gap):
            is_other = is_label or _is_a_name(before) or "@" in before.gap + after.gap
            return NameMatch.NAMESAKE if is_other else NameMatch.UNSURE
        # "Berg, Ines" stands by itself, where "In Paris, Ines fell ill" runs on.
        runs_on = _SPACED.fullmatch(after.gap) and not after.is_capital
        if is_a_file or (runs_on and not is_label):
            return NameMatch.FIRST
        is_marked = "," in word.gap or not _opens_sentence(words, at - 1)
        if is_uncased and "," in word.gap:
            is_other = before.folded not in _NO_NAMES
        else:
            is_other = _is_a_name(before) and (is_marked or is_label)
        return NameMatch.NAMESAKE if is_other else NameMatch.FIRST

    def _merged(self, words: list[_Word]) -> Iterator[_Word]:
        """Yield the words, with a double-barrelled part of the name as one."""
        at, doubles = 0, [pieces for pieces in self._pieces if len(pieces) > 1]
        while at < len(words):
            fitting = (p for p in doubles if [w.folded for w in words[at : at + len(p)]] == p)
            pieces = next(fitting, None)
            yield words[at]._replace(folded="".join(pieces)) if pieces else words[at]
            at += len(pieces) if pieces else 1


def _words(text: str) -> list[_Word]:
    text = HIDDEN_BREAK.sub(" ", unicodedata.normalize("NFC", text))
    words, end = [], 0
    for found in _WORD.finditer(text):
        folded = fold(found[0]).replace("'", "")
        words.append(_Word(folded, found[0][0].isupper(), text[end : found.start()]))
        end = found.end()
    return words


def _opens_sentence(words: list[_Word], at: int) -> bool:
    return words[at - 1] is _EDGE or bool(re.search(r'[.!?\n"]', words[at].gap))


def _is_a_name(word: _Word) -> bool:
    return word.is_capital and len(word.folded) > 1 and word.folded not in _NO_NAMES


def _are_one_name(word: _Word, following: _Word) -> bool:
    if len(word.folded) == 1:
        return bool(_AFTER_AN_INITIAL.fullmatch(following.gap))
    return bool(
        word.folded and (_SPACED.fullmatch(following.gap) or _JOINED.fullmatch(following.gap))
    )


def _squeezed(text: str) -> str:
    return "".join(word.folded for word in _words(text)) if len(text) < 256 else ""


def _nested(fields: dict[str, object]) -> list[object]:
    """Return the values of the fields, except those of one word."""
    return [one for one in fields.values() if not (isinstance(one, str) and one.isalpha())]
