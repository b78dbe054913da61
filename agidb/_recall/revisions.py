"""Updates that no extractor understood: "I park on level 2", and later "I now park on level 5".

Wording is weaker evidence than a fact, so a revision orders two matches and supersedes nothing.
"""

import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agidb._encode.signer import PREFIX_BITS
from agidb._facts import change_words
from agidb._facts.wording import Wording
from agidb._recall.cue import Cue

LONGEST = 160  # bytes; a longer text says too many things to be judged whole

_LEAST_ASKED = 0.15  # of the earlier text's words; with fewer, it is about something else
_NEAR_CUE = 0.5  # the later text's similarity to the cue, as a share of the earlier's
_NEAR_EACH_OTHER = 0.28

# Of four signs: near the cue, near the earlier text, on its topic, and with a like value.
_SIGNS_IF_ANNOUNCED, _SIGNS_IF_NEW, _SIGNS_OTHERWISE = 2, 3, 4


class Statement(NamedTuple):
    seq: int
    text: str
    speaker: int
    at: int
    prefix: int
    """As one integer, whose bits are quick to count."""


class Revision(NamedTuple):
    old: int
    new: int
    is_switch: bool
    """It says that one thing took another's place, where a mere "now" may only add to a list."""


def revisions(statements: Sequence[Statement], cue: Cue) -> Iterator[Revision]:
    """Each statement that a later one by the same speaker revises, with the latest that does."""
    latest_first = sorted(statements, key=lambda statement: -statement.at)
    for old in latest_first[1:]:
        for new in latest_first:
            if new.at > old.at and new.speaker == old.speaker and _revises(new, old, cue):
                yield Revision(old.seq, new.seq, bool(change_words.SUCCESSION.search(new.text)))
                break


@functools.lru_cache(maxsize=16)
def _signs_needed(text: str) -> int:
    if change_words.LEAVING.search(text) or change_words.CHANGE.search(text):
        return _SIGNS_IF_ANNOUNCED
    return _SIGNS_IF_NEW if change_words.NOVELTY.search(text) else _SIGNS_OTHERWISE


def _revises(new: Statement, old: Statement, cue: Cue) -> bool:
    needed = _signs_needed(new.text)
    asking = int.from_bytes(cue.prefix.data)
    near_cue = _similarity(new.prefix, asking) >= _NEAR_CUE * _similarity(old.prefix, asking)
    near_old = _similarity(new.prefix, old.prefix) >= _NEAR_EACH_OTHER
    if near_cue + near_old + 2 < needed:  # before any text is split
        return False
    if "?" in new.text or change_words.NO_CHANGE.search(new.text):
        return False
    before, after, asked = Wording(old.text), Wording(new.text), Wording(cue.text)
    if (asked.names & before.terms) - after.terms:
        return False  # about somebody else
    if not near_old and len(before.terms & asked.terms) < _LEAST_ASKED * len(before.terms):
        return False
    known = before.terms | asked.terms
    if after.is_of_somebody_else(known):
        return False
    if after.leaves(before.answer_to(asked), known):  # "We replaced Jira with Linear"
        return True
    if not _addresses(asked, before, after):
        return False
    topic = before.topic_shared_with(asked)
    keeps_topic = bool(topic) and topic <= after.terms
    old_values = before.values(asked.terms)
    has_like_value = not old_values.isdisjoint(after.values(known))
    if after.is_about_another(asked, known, keeps_topic):
        return keeps_topic and has_like_value and needed == _SIGNS_IF_ANNOUNCED
    if not (has_like_value or before.terms & after.terms):  # two medicines, two hobbies
        return False
    if old_values and not has_like_value and needed > _SIGNS_IF_ANNOUNCED:
        return False  # news of the same thing, with no answer in it
    return near_cue + near_old + keeps_topic + has_like_value >= needed


def _addresses(asked: Wording, before: Wording, after: Wording) -> bool:
    """Whether the later text could answer the cue at all, however like the earlier one it is."""
    if asked.asks_who and after.opens_with(before.answer_to(asked)) and not after.involves_speaker:
        return False  # news of that person, and not of a successor
    known = before.terms | asked.terms
    return (
        after.can_answer(asked, known, before.values(asked.terms))
        and not after.changes_another_thing(known)
        and not after.tells_another_habit(asked, before)
    )


def _similarity(one: int, other: int) -> float:
    return 1 - (one ^ other).bit_count() / (PREFIX_BITS / 2)
