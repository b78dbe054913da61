"""Updates that no extractor understood: "My rent is 900", and later "Rent jumped to 1,050".

Wording is weaker evidence than a fact, so a revision orders two matches and supersedes nothing.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._encode.english import BASE_FORMS, TITLES
from agidb._encode.words import Word, split_words, terms_of
from agidb._extract.builtin.kinds import kind_of
from agidb._extract.builtin.verbs import verb_of
from agidb._extract.builtin.words import NUMBER_WORDS
from agidb._recall.cue import Cue

LONGEST = 160  # bytes; a longer text says too many things to be judged whole

_LEAST_ASKED = 0.15  # of the earlier text's words; with fewer, it is about something else
_NEAR_CUE = 0.5  # the later text's similarity to the cue, as a share of the earlier's
_NEAR_EACH_OTHER = 0.28

_CHANGE = re.compile(
    r"\b(now(adays)?|these days|currently|instead|from (this|next)|as of"
    r"|(is|are|am|'m|'s|went|gone|back) (up|down) (to|at)|went|gone|became|become|turned"
    r"|(gave|given|took|taken|signed|picked) (up|over)|(pushed|brought|put) .*\b(back|forward|off)"
    r"|switched|changed|moved|relocated|migrated|ported|transferred"
    r"|upgraded|downgraded|updated|rewr(ote|itten)|rebuilt|(re)?set|rescheduled|postponed"
    r"|delay(ed)?|extended|shortened|increased|decreased|raised|lowered|reduced|doubled|halved|cut"
    r"|bumped|jumped|rose|risen|grew|grown|fell|promoted|recovered|healed)\b",
    re.IGNORECASE,
)
_LEAVING = re.compile(
    r"\b(replaced|swapped|traded|renamed|ditched|dropped|cancell?ed|closed|sold|quit|left|retired"
    r"|stopped|finished|g[ai]ven? up|no longer|any ?more|instead of|broke up|split up|t(ook|aken) over"
    r"|(switched|moved|migrated|changed|upgraded)\b.* (from|off|out of))\b",
    re.IGNORECASE,
)
_FRESH = re.compile(
    r"\b(new|just|finally|recently|today|started|joined|bought|got)\b", re.IGNORECASE
)
_SWITCH = re.compile(
    r"\b(t(ook|aken) over|replaced|(switched|migrated|moved|upgraded|changed)\b.* to)\b",
    re.IGNORECASE,
)
_NO_REVISION = re.compile(
    r"\?|\b(if|might|maybe|should|would|could|wish|hope|want|thinking|considering|also|too"
    r"|as well|another|still)\b",
    re.IGNORECASE,
)
_DETERMINERS = frozenset({"my", "our", "the", "his", "her", "their"})
_OF_CHANGE = frozenset(terms_of("new old current latest now"))
_LIGHT_VERBS = frozenset(terms_of("use take keep store go get live work cost pay run come"))
_DAYS = re.compile(r"(mon|tues|wednes|thurs|fri|satur|sun)days?")


@dataclass(frozen=True, slots=True)
class Statement:
    seq: int
    text: str
    speaker: int
    at: int
    prefix: NDArray[np.uint8]


class Revision(NamedTuple):
    old: int
    new: int
    is_switch: bool
    """It says that one thing took another's place, where a mere "now" may only add to a list."""


def revisions(statements: Sequence[Statement], cue: Cue) -> Iterator[Revision]:
    """Each statement that a later one by the same speaker revises, with the latest that does."""
    latest_first = sorted(statements, key=lambda statement: -statement.at)
    settled = [one for one in latest_first[:-1] if not _NO_REVISION.search(one.text)]
    for old in latest_first[1:]:
        for new in settled:
            if new.at > old.at and new.speaker == old.speaker and _revises(new, old, cue):
                yield Revision(old.seq, new.seq, bool(_SWITCH.search(new.text)))
                break


def _revises(new: Statement, old: Statement, cue: Cue) -> bool:
    """No one sign is enough, and more are needed when nothing announces a change."""
    near_cue = _similarity(new.prefix, cue.prefix) >= _NEAR_CUE * _similarity(
        old.prefix, cue.prefix
    )
    near_old = _similarity(new.prefix, old.prefix) >= _NEAR_EACH_OTHER
    is_leaving = bool(_LEAVING.search(new.text))
    needed = 2 if is_leaving or _CHANGE.search(new.text) else 3 if _FRESH.search(new.text) else 4
    if not (near_cue or near_old or needed == 2):
        return False
    before, after = _words(old.text), _words(new.text)
    said, told, wanted = _terms(before), _terms(after), _terms(cue.words)
    asked = said & wanted - _LIGHT_VERBS
    if (_names(cue.words) & said) - told or (
        not near_old and len(said & wanted) < _LEAST_ASKED * len(said)
    ):
        return False
    keeps_the_topic = bool(asked) and asked <= told
    old_answer = (_names(before) | _last_term(before)) - wanted - TITLES
    if is_leaving and old_answer & told:  # "We replaced Jira with Linear"
        return True
    gives_a_like_answer = bool(_value_kinds(before, wanted) & _value_kinds(after, said | wanted))
    if _is_about_another(after, said | wanted, keeps_the_topic):
        return keeps_the_topic and gives_a_like_answer and needed == 2
    if not (gives_a_like_answer or said & told):  # likeness alone: two medicines, two hobbies
        return False
    return near_cue + near_old + keeps_the_topic + gives_a_like_answer >= needed


def _is_about_another(words: list[Word], known: set[str], keeps_the_topic: bool) -> bool:
    """As "my email password" is to the wifi password, or "my sister moved" to where I live."""
    phrases = [terms - _OF_CHANGE for terms in _definite_phrases(words)]
    if any(terms and terms <= known for terms in phrases):
        return False
    if any(terms & known for terms in phrases):
        return True
    first = words[0]
    if _opens_phrase(first) or (first.term and first.term not in known and not _is_verb(first)):
        return not keeps_the_topic
    return bool(phrases) and not _follows_preposition(words) and known.isdisjoint(_terms(words))


def _last_term(words: list[Word]) -> set[str]:
    """A short statement usually ends in its answer, unless that is the unit of a number."""
    last = [word for word in words if word.term][-3:]
    return set() if "number" in _value_kinds(last, set()) else {word.term for word in last[-1:]}


def _follows_preposition(words: list[Word]) -> bool:
    first = next(at for at, word in enumerate(words) if _opens_phrase(word))
    return first > 0 and words[first - 1].folded in ("to", "at", "in", "into", "on", "for", "with")


def _opens_phrase(word: Word) -> bool:
    return word.folded in _DETERMINERS or (bool(word.term) and word.text.endswith(("'s", "’s")))


def _definite_phrases(words: list[Word]) -> Iterator[set[str]]:
    """The terms of each "the ..." or "my ...", up to a verb or a small word."""
    for at, opener in enumerate(words):
        if _opens_phrase(opener):
            terms = {opener.term} - {""}
            for word in words[at + 1 :]:
                if not word.term or (terms and _is_verb(word)):
                    break
                terms.add(word.term)
            yield terms


def _is_verb(word: Word) -> bool:
    inflected = word.folded.endswith(("ed", "s", "ly")) and verb_of(word.folded) is not None
    return inflected or word.folded.endswith(("ed", "ly")) or word.folded in BASE_FORMS


def _value_kinds(words: list[Word], known: set[str]) -> set[str]:
    kinds = set()
    for at, word in enumerate(words):
        if not word.term or word.term in known:
            continue
        if word.folded[0].isdigit() or word.folded in NUMBER_WORDS:
            kinds.add("number")
        elif _DAYS.fullmatch(word.folded):
            kinds.add("day")
        elif at and word.text[0].isupper():
            kinds.add(kind_of(word.text) or "name")
    return kinds


def _names(words: list[Word]) -> set[str]:
    """Capitalised words past the first, and codes such as P-201."""
    codes = {word.joined for word in words if word.joined and not word.joined.isalpha()}
    return codes | {word.term for word in words[1:] if word.term and word.text[0].isupper()}


def _words(text: str) -> list[Word]:
    return [word for _, word in split_words(text)]


def _terms(words: list[Word]) -> set[str]:
    return {term for word in words for term in (word.term, word.joined) if term}


def _similarity(one: NDArray[np.uint8], other: NDArray[np.uint8]) -> float:
    return 1 - int.from_bytes((one ^ other).tobytes()).bit_count() / (4 * len(one))
