"""Decides whether two texts whose signatures are near say the same thing, or the opposite.

Encoders hardly notice a changed number, name or negation, so those are compared to the letter.
`Reading.guard` and its filters are stored, so a change to the word lists here needs a migration.
"""

import functools
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping

from agidb._base import english
from agidb._base.patterns import lazy_pattern
from agidb._encode.words import Word, split_words, stem, terms_of
from agidb.types._frozen import frozen

LONGEST = 600  # characters; a longer text says several things

_NEGATIVE = lazy_pattern(
    r"n['’]t\b|\b(?:not|never|no longer|cannot|dont|cant|avoids?|hates?|dislikes?"
    r"|(?:stopped|quit|g[ai]ven? up) \w+ing)\b"
)
_CLAUSE_END = lazy_pattern(
    r"[;.!—]|,(?= (?:i|we|it)\b)|\b(?:but|because|so|since|due to|as of|and)\b"
)
_CONFINED = lazy_pattern(
    r"\b(?:with|without|before|after|during|on|at|in|near|around|over|when|whenever|while|unless"
    r"|except|every|each|(?=(?:always|often|alone|daily|today|tonight|tomorrow)\b))\b([^,]*)"
)
_OF_CHANGE = frozenset(terms_of("anymore now longer more days moment all"))


def _stems(text: str, *more: str) -> frozenset[str]:
    """Return the words as they are compared: stemmed, unless they are stop words."""
    words = (*text.split(), *more)
    return frozenset(word if word in english.STOP_WORDS else stem(word) for word in words)


_NEGATIONS = _stems(
    """none nobody nothing neither nor without quit stop cease false untrue wrong nicht kein keine
    nie jamais nunca nao niet не нет ни नहीं 不 没 沒 未 无 無 非""",
    *english.NEGATIONS,
)
_HEDGES = _stems("maybe might perhaps probably possibly if would wish hope plan should think want")
_PAST = _stems("formerly previously former")
NUMBERS = {
    word: str(value)
    for series in (
        ("zero", *english.CARDINALS, "twenty"),
        ("nil", "once", "twice", "thrice"),
        ("zeroth", *english.ORDINALS[:10]),
    )
    for value, word in enumerate(series)
}
_LARGE_NUMBERS = _stems("hundred thousand million billion dozen half", *english.TENS[1:])
_SIGNS = frozenset("-−$€£¥₹")
_OPERATORS = frozenset("<>=+#*&|≤≥≠")
_ORDINAL_ENDINGS = frozenset({"st", "nd", "rd", "th"})

# Like names, these are never each other's synonyms, though an encoder finds them alike.
_VALUES = _stems(
    """spring summer autumn winter today tomorrow yesterday tonight noon midnight pm minute hour
    week month year red orange yellow green blue purple pink brown black white grey left right north
    south east west mother father sister brother wife husband son daughter aunt uncle euro dollar
    pound kb mb gb kg mg km mile he she they his her""",
    *english.WEEKDAYS,
    *(month for month in english.MONTHS if month != "may"),
)
# Adding one of these changes what is said.
_VALUES |= _stems(
    """before after until since over under above below only except unless but against off almost
    nearly hardly barely rarely seldom sometimes partly too less fewer least half fake old new"""
)

# A capital at the start of a sentence may be a name's, unless the word is one of these.
_FILLERS = _stems(
    """actually always anymore apparently big currently daily definitely every everyone generally
    happen honestly locate longer lot much normally note now often please quite really remember
    reminder still total truly typically usually use"""
)
_CHATTER = _stems(
    """thanks thank ok okay yes yeah yep sure hi hey hello bye goodbye wow oh sorry congrats
    congratulations haha lol cheers you your yours"""
)
_SYMMETRIC = frozenset({"and", "or", "is", "are", "was", "were", "with"})

_SYNONYM_WORDS = """
    like love enjoy adore prefer fan fond favourite favorite best preference; hate dislike detest;
    food cuisine dish; live reside based; work employ job; call name; need require must;
    buy purchase; begin start; end finish; big large; small little; fast quick; slow sluggish;
    lead head manage; fail break broken; allergic allergy; deploy deployment ship release;
    choose pick select; keep store save; allow permit; meeting meet; flaky unreliable; day daily
"""
_SYNONYMS = {word: min(own) for own in map(_stems, _SYNONYM_WORDS.split(";")) for word in own}

_OPPOSITE_WORDS = """
    like love enjoy adore prefer favourite favorite : hate dislike detest loathe avoid;
    up online running : down offline; on enable : off disable; open : close shut lock;
    pass succeed success work : fail failure broken; start begin join : leave end cancel;
    allow permit accept approve : forbid deny ban reject block refuse; buy : sell; win : lose;
    increase rise raise grow : decrease fall reduce drop; add : remove delete; to : from;
    early : late; more high : less low;
    good best : bad worst; fast quick : slow; cheap : expensive; safe : dangerous; full : empty;
    easy : hard difficult; public : private; required must : optional; hot warm : cold;
    big large : small; all always : some sometimes rarely seldom
"""
_OPPOSITES = [tuple(map(_stems, pair.split(":"))) for pair in _OPPOSITE_WORDS.split(";")]
_UNDOING = ("un", "in", "im", "dis", "non", "de")


@frozen
class Reading:
    """The parts of a statement that are compared to the letter: numbers, names and negation."""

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
        """A checksum of the literal parts, which is equal for paraphrases."""
        return zlib.crc32(
            ascii((self.numbers, self.negated, self.mood, sorted(self.values))).encode()
        )

    @property
    def is_personal(self) -> bool:
        """Whether it says "I"."""
        return any(name.startswith("<") for name in self.names)

    def filters(self) -> tuple[int, int]:
        """Return Bloom filters of the words that a paraphrase must hold, and of all its words."""
        return _bloom(self.names), _bloom(self.keys)


def reading_of(text: str, person: str) -> Reading | None:
    """Return a text's literal parts, or None for a question, small talk or a long text."""
    if len(text) > LONGEST or "?" in text or "？" in text:
        return None
    words = [word for _, word in split_words(text)]
    keys = [
        f"<{person.casefold()}>"
        if word.folded in english.FIRST_PERSON_SINGULAR
        else word.term or word.folded
        for word in words
    ]
    held, terms = set(keys), {word.term for word in words if word.term}
    if len(terms) < 2 or keys[0] in _CHATTER or "you" in held:
        return None
    figures = dict(_figures(words))
    names = [key for at, key in enumerate(keys) if at not in figures and _is_name(words, at)]
    is_over = not _PAST.isdisjoint(held) or "used to" in text.lower()
    return Reading(
        keys=tuple(keys),
        content={
            word.term: word.folded
            for at, word in enumerate(words)
            if word.term and at not in figures and word.term not in _NEGATIONS
        },
        numbers=tuple(filter(None, figures.values())),
        negated=sum(map(_NEGATIONS.__contains__, keys)) % 2 == 1,
        mood=(not _HEDGES.isdisjoint(held), is_over),
        names=tuple(dict.fromkeys(name for name in names if name not in _VALUES)),
        values=_VALUES.intersection(held),
        circumstances=circumstances(text),
    )


def agreement(one: Reading, other: Reading, encoder_agrees: Callable[[], bool]) -> bool | None:
    """Return True if they say the same, False if the opposite, and None otherwise.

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
    mine, theirs = (_meanings(own.content.keys() - opposed) for own in (one, other))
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
    return not between or not _SYMMETRIC.isdisjoint(between)  # "tabs over spaces"


def _meanings(content: Iterable[str]) -> set[str]:
    return {_SYNONYMS.get(word, word) for word in content if word not in _FILLERS}


def _opposites(one: Reading, other: Reading) -> set[str]:
    """Return the opposed words among those that one has and the other lacks."""
    mine, theirs = {*one.keys} - {*other.keys}, {*other.keys} - {*one.keys}
    found: set[str] = set()
    for this, that in _OPPOSITES if mine and theirs else ():
        if mine & this and theirs & that:
            found |= (mine & this) | (theirs & that)
    for term in theirs.intersection(other.content):
        word = other.content[term]
        done = {stem(word[len(lead) :]) for lead in _UNDOING if word.startswith(lead)}
        if undone := {one for one in mine & done if len(one) > 2}:
            found |= {term, *undone}
    return found


def _is_name(words: list[Word], at: int) -> bool:
    word = words[at]
    if word.folded in english.FIRST_PERSON_SINGULAR:
        return True
    if word.term in _NEGATIONS:
        return False
    if not word.text[0].isupper():  # "room b"; and where no capital marks a name, any word may be
        return word.term.isalpha() and (len(word.text) == 1 or not word.text[0].islower())
    if at and not words[at - 1].ends_sentence:
        return True
    return bool(word.term) and word.term not in _FILLERS


def _figures(words: list[Word]) -> Iterator[tuple[int, str]]:
    """Yield the index and value of each number and operator, and "" for the "rd" of "3rd"."""
    for at, word in enumerate(words):
        before = words[at - 1] if at and word.offset else None  # joined to it
        if word.folded[:1].isdigit():
            is_hyphen = before and before.text == "-" and before.offset > 0
            is_signed = before and before.text in _SIGNS and not is_hyphen
            yield at, (before.text if before and is_signed else "") + word.term
        elif word.text in _OPERATORS:
            yield at, "!=" if before and before.text == "!" else word.text
        elif word.folded in NUMBERS or word.term in _LARGE_NUMBERS:
            yield at, NUMBERS.get(word.folded, word.term)
        elif before and before.folded.isdigit() and word.folded in _ORDINAL_ENDINGS:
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


def circumstances(text: str) -> frozenset[str]:
    """Return the terms that confine a denial, as "on Fridays" does; none if any clause affirms."""
    clauses = [part for part in _CLAUSE_END.split(text.lower()) if part.strip()]
    if not all(map(_NEGATIVE.search, clauses)):
        return frozenset()
    found = (confined[1] for clause in clauses for confined in _CONFINED.finditer(clause))
    return frozenset(terms_of(" ".join(found))) - _OF_CHANGE
