"""Whether two texts whose signatures are near say the same thing, or the opposite.

Encoders hardly notice a changed number, name or negation, so those are compared to the letter.
"""

import functools
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from agidb._encode.words import Word, split_words, stem
from agidb._language import paraphrase_words as lexicon
from agidb._language.circumstances import circumstances

LONGEST = 600  # characters; a longer text says several things


@dataclass(frozen=True, slots=True)
class Reading:
    """What is literal in a statement."""

    keys: tuple[str, ...]
    """One for each word, in order."""
    content: Mapping[str, str]
    """Each term, with the word as it was spelt."""
    numbers: tuple[str, ...]
    negated: bool
    mood: tuple[bool, bool]
    """Whether it is hedged, and whether it is over."""
    names: tuple[str, ...]
    """In order, since "Bob owes Carla" is not its reverse."""
    values: frozenset[str]
    circumstances: frozenset[str]
    """The terms that confine it, if it is negative."""

    @property
    def guard(self) -> int:
        """Equal for paraphrases."""
        return zlib.crc32(
            ascii((self.numbers, self.negated, self.mood, sorted(self.values))).encode()
        )

    @property
    def is_personal(self) -> bool:
        """Whether it says "I"."""
        return any(name.startswith("<") for name in self.names)

    def filters(self) -> tuple[int, int]:
        """Bloom filters of what a paraphrase must hold, and of what this holds."""
        return _bloom(self.names), _bloom(self.keys)


def reading_of(text: str, person: str) -> Reading | None:
    """None for what states nothing on its own: a question, small talk, or a long text."""
    if len(text) > LONGEST or "?" in text or "？" in text:
        return None
    words = [word for _, word in split_words(text)]
    keys = [
        f"<{person.casefold()}>" if word.folded in lexicon.SPEAKER else word.term or word.folded
        for word in words
    ]
    held, terms = set(keys), {word.term for word in words if word.term}
    if len(terms) < 2 or keys[0] in lexicon.CHATTER or "you" in held:
        return None
    figures = dict(_figures(words))
    names = [key for at, key in enumerate(keys) if at not in figures and _is_name(words, at)]
    is_over = not lexicon.PAST.isdisjoint(held) or "used to" in text.lower()
    return Reading(
        keys=tuple(keys),
        content={
            word.term: word.folded
            for at, word in enumerate(words)
            if word.term and at not in figures and word.term not in lexicon.NEGATIONS
        },
        numbers=tuple(filter(None, figures.values())),
        negated=sum(map(lexicon.NEGATIONS.__contains__, keys)) % 2 == 1,
        mood=(not lexicon.HEDGES.isdisjoint(held), is_over),
        names=tuple(dict.fromkeys(name for name in names if name not in lexicon.VALUES)),
        values=lexicon.VALUES.intersection(held),
        circumstances=circumstances(text),
    )


def agreement(one: Reading, other: Reading, encoder_agrees: Callable[[], bool]) -> bool | None:
    """True if they say the same, False if the opposite, and None if they differ otherwise.

    One may say more than the other. Where each has a word that the other lacks, and those are no
    known synonyms, the encoder must vouch that they mean the same.
    """
    if (one.numbers, one.mood, one.values) != (other.numbers, other.mood, other.values):
        return None
    if not _have_same_roles(one, other):
        return None
    if one.circumstances - {*other.keys} or other.circumstances - {*one.keys}:
        is_alike = one.circumstances and other.circumstances and one.negated == other.negated
        if not is_alike:
            return None  # "not on Fridays" neither denies nor repeats what is said of all days
    opposed = _opposites(one, other) | _opposites(other, one)
    mine, theirs = (_senses(own.content.keys() - opposed) for own in (one, other))
    if (opposed and one.negated != other.negated) or (
        mine - theirs and theirs - mine and not encoder_agrees()
    ):
        return None
    return one.negated == other.negated and not opposed


def _have_same_roles(one: Reading, other: Reading) -> bool:
    if not ({*other.keys} >= {*one.names} and {*one.keys} >= {*other.names}):
        return False
    shared = {*one.names} & {*other.names}
    if [*filter(shared.__contains__, one.names)] != [*filter(shared.__contains__, other.names)]:
        return False
    if len(one.keys) != len(other.keys) or sorted(one.keys) != sorted(other.keys):
        return True
    moved = [at for at, key in enumerate(one.keys) if key != other.keys[at]]
    between = one.keys[moved[0] + 1 : moved[1]] if len(moved) == 2 else ()
    return not between or not lexicon.SYMMETRIC.isdisjoint(between)  # "tabs over spaces"


def _senses(content: Iterable[str]) -> set[str]:
    return {lexicon.SYNONYMS.get(word, word) for word in content if word not in lexicon.FILLERS}


def _opposites(one: Reading, other: Reading) -> set[str]:
    """Of the words that each has and the other lacks, those that oppose each other."""
    mine, theirs = {*one.keys} - {*other.keys}, {*other.keys} - {*one.keys}
    found: set[str] = set()
    for this, that in lexicon.OPPOSITES if mine and theirs else ():
        if mine & this and theirs & that:
            found |= (mine & this) | (theirs & that)
    for term in theirs.intersection(other.content):
        word = other.content[term]
        done = {stem(word[len(lead) :]) for lead in lexicon.UNDOING if word.startswith(lead)}
        if undone := {one for one in mine & done if len(one) > 2}:
            found |= {term, *undone}
    return found


def _is_name(words: list[Word], at: int) -> bool:
    word = words[at]
    if word.folded in lexicon.SPEAKER:
        return True
    if word.term in lexicon.NEGATIONS:
        return False
    if not word.text[0].isupper():  # "room b"; and where no capital marks a name, any word may be
        return word.term.isalpha() and (len(word.text) == 1 or not word.text[0].islower())
    if at and not words[at - 1].ends_sentence:
        return True
    return bool(word.term) and word.term not in lexicon.FILLERS


def _figures(words: list[Word]) -> Iterator[tuple[int, str]]:
    """The place and the value of each number and operator, and the place of the "rd" in "3rd"."""
    for at, word in enumerate(words):
        before = words[at - 1] if at and word.offset else None  # joined to it
        if word.folded[:1].isdigit():
            is_hyphen = before and before.text == "-" and before.offset > 0
            is_signed = before and before.text in lexicon.SIGNS and not is_hyphen
            yield at, (before.text if before and is_signed else "") + word.term
        elif word.text in lexicon.OPERATORS:
            yield at, "!=" if before and before.text == "!" else word.text
        elif word.folded in lexicon.NUMBERS or word.term in lexicon.LARGE_NUMBERS:
            yield at, lexicon.NUMBERS.get(word.folded, word.term)
        elif before and before.folded.isdigit() and word.folded in lexicon.ORDINAL_ENDINGS:
            yield at, ""


@functools.lru_cache(maxsize=1 << 15)
def _bits(word: str) -> int:
    hashed = zlib.crc32(word.encode())
    return 1 << hashed % 63 | 1 << (hashed >> 8) % 63


def _bloom(words: Iterable[str]) -> int:
    found = 0
    for word in words:
        found |= _bits(word)
    return found
