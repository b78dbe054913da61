"""Whether two texts whose signatures are near say the same thing, or the opposite.

Encoders hardly notice a changed number, name or negation, so those are compared to the letter.
"""

import functools
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

from agidb._encode.words import Word, split_words, stem

LONGEST = 600  # characters; a longer text says several things


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


_NEGATIONS = frozenset("not no never none nobody nothing neither nor without cannot".split())  # noqa: SIM905
_UNSPACED_NEGATIONS = frozenset("不没沒未无無非")
_OTHER_NEGATIONS = _stems("nicht kein keine nie pas jamais nunca nao non niet nee не нет ни नहीं")
_HEDGES = _stems("maybe might perhaps probably possibly if would wish hope plan should think")
_PAST = _stems("formerly previously former")
_NUMBERS = {
    word: str(value)
    for series in (
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
        " fifteen sixteen seventeen eighteen nineteen twenty",
        "never once twice thrice",
        "zeroth first second third fourth fifth sixth seventh eighth ninth tenth",
    )
    for value, word in enumerate(series.split())
    if word != "never"
}
_LARGE_NUMBERS = _stems(
    "thirty forty fifty sixty seventy eighty ninety hundred thousand million billion dozen half"
)
_SIGNS = frozenset("-−$€£¥₹%<>")
# Like names, these are never each other's synonyms, though an encoder finds them alike.
_VALUES = _stems(
    """monday tuesday wednesday thursday friday saturday sunday january february march april june
    july august september october november december spring summer autumn winter today tomorrow
    yesterday tonight noon midnight pm minute hour week month year red orange yellow green blue
    purple pink brown black white grey left right north south east west mother father sister
    brother wife husband son daughter aunt uncle euro dollar pound kb mb gb kg mg km mile he she
    they his her"""
)
_SPEAKER = frozenset({"i", "me", "my", "mine", "myself"})
# A capital at the start of a sentence may be a name's, unless the word is one of these.
_OPENERS = _stems(
    """actually always apparently currently daily every everyone generally honestly normally note
    often please remember reminder sometimes typically usually use"""
)
_CHATTER = _stems(
    """thanks thank ok okay yes yeah yep sure hi hey hello bye goodbye wow oh sorry congrats
    congratulations haha lol cheers you your yours"""
)
_OPPOSITE_WORDS = """
    like love enjoy adore prefer favourite favorite : hate dislike detest loathe avoid;
    up online running : down offline; on enable : off disable; open : close shut lock;
    pass succeed success work : fail failure broken; start begin join : stop quit leave end cancel;
    allow permit accept approve : forbid deny ban reject block refuse; buy : sell; win : lose;
    increase rise raise grow : decrease fall reduce drop; add : remove delete; to : from;
    before early : after late; above over more high : below under less low; true : false;
    good best : bad worst; fast quick : slow; cheap : expensive; safe : dangerous; full : empty;
    easy : hard difficult; public : private; required must : optional; hot warm : cold;
    big large : small; all always : some sometimes rarely seldom
"""
_OPPOSITES = [tuple(map(_stems, pair.split(":"))) for pair in _OPPOSITE_WORDS.split(";")]
_UNDOING = ("un", "in", "im", "dis", "non", "de")


@dataclass(frozen=True, slots=True)
class Reading:
    """What is literal in a statement."""

    numbers: tuple[str, ...]
    negated: bool
    mood: tuple[bool, bool]
    names: tuple[str, ...]
    """In order, since "Bob owes Carla" is not its reverse."""
    values: frozenset[str]
    words: frozenset[str]

    @property
    def guard(self) -> int:
        """Equal for paraphrases."""
        return zlib.crc32(ascii((self.numbers, self.negated, self.mood)).encode())

    @property
    def is_personal(self) -> bool:
        """Whether it says "I"."""
        return any(name.startswith("<") for name in self.names)

    def filters(self) -> tuple[int, int]:
        """Bloom filters of what a paraphrase must hold, and of what this holds."""
        return _bloom((*self.names, *self.values)), _bloom(self.words)


def reading_of(text: str, person: str) -> Reading | None:
    """None for what states nothing on its own: a question, small talk, or a long text."""
    if len(text) > LONGEST or "?" in text or "？" in text:
        return None
    words = [word for _, word in split_words(text)]
    keys = [_key(word, person) for word in words]
    held = frozenset(keys)
    if sum(bool(word.term) for word in words) < 2 or keys[0] in _CHATTER or "you" in held:
        return None
    names = [key for at, key in enumerate(keys) if _is_name(words, at) and key not in _VALUES]
    joined = [word.joined for word in words if word.joined and not word.joined.isalpha()]
    negations = sum(
        word.folded in _NEGATIONS or key in _OTHER_NEGATIONS or key in _UNSPACED_NEGATIONS
        for word, key in zip(words, keys, strict=True)
    )
    is_past = not _PAST.isdisjoint(held) or "used to" in text.lower()
    return Reading(
        numbers=tuple(_numbers(words)),
        negated=negations % 2 == 1,
        mood=(not _HEDGES.isdisjoint(held), is_past),
        names=tuple(dict.fromkeys(names)),
        values=held & _VALUES,
        words=held.union(joined),
    )


def agreement(one: Reading, other: Reading) -> bool | None:
    """True if they say the same, False if the opposite, and None if they differ otherwise."""
    if (one.numbers, one.mood, one.values) != (other.numbers, other.mood, other.values):
        return None
    if not (other.words.issuperset(one.names) and one.words.issuperset(other.names)):
        return None
    if [name for name in one.names if name in other.names] != [
        name for name in other.names if name in one.names
    ]:
        return None
    opposed = _has_opposites(one.words - other.words, other.words - one.words)
    if one.negated == other.negated:
        return not opposed
    return None if opposed else False


def _key(word: Word, person: str) -> str:
    return f"<{person.casefold()}>" if word.folded in _SPEAKER else word.term or word.folded


def _is_name(words: list[Word], at: int) -> bool:
    word = words[at]
    if word.folded in _SPEAKER:
        return True
    if not word.text[0].isupper():  # "room b", "v2" and a script without capitals
        is_lone_letter = len(word.text) == 1 and word.text.isascii() and word.term.isalpha()
        return is_lone_letter or (
            bool(word.term) and not word.text.isascii() and _is_caseless(word)
        )
    if at and not words[at - 1].ends_sentence:
        return word.folded not in _NUMBERS
    is_common = word.term in _OPENERS or word.folded in _NUMBERS or word.folded in _NEGATIONS
    return bool(word.term) and not is_common


def _is_caseless(word: Word) -> bool:
    """Where no capital marks a name, any word may be one."""
    return word.text.upper() == word.text.lower() and word.term not in _UNSPACED_NEGATIONS


def _numbers(words: list[Word]) -> Iterable[str]:
    for at, word in enumerate(words):
        if word.folded[:1].isdigit():
            before = words[at - 1] if at else None
            is_signed = before and before.text in _SIGNS and before.offset + 1 == word.offset
            is_hyphen = before and before.text == "-" and before.offset > 0
            yield (before.text if before and is_signed and not is_hyphen else "") + word.term
        elif word.folded in _NUMBERS or word.term in _LARGE_NUMBERS:
            yield _NUMBERS.get(word.folded, word.term)


def _has_opposites(mine: frozenset[str], theirs: frozenset[str]) -> bool:
    """Given the words that each has and the other lacks."""
    for one, other in ((mine, theirs), (theirs, mine)):
        if any(one & this and other & that for this, that in _OPPOSITES):
            return True
        if any(
            stem(prefix + word) in other or prefix + word in other
            for word in one
            if len(word) > 2
            for prefix in _UNDOING
        ):
            return True
    return False


@functools.lru_cache(maxsize=1 << 15)
def _bits(word: str) -> int:
    hashed = zlib.crc32(word.encode())
    return 1 << hashed % 63 | 1 << (hashed >> 8) % 63


def _bloom(words: Iterable[str]) -> int:
    found = 0
    for word in words:
        found |= _bits(word)
    return found
