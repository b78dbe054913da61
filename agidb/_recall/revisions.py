"""Updates that no extractor understood: "I park on level 2", and later "I now park on level 5".

Wording is weaker evidence than a fact, so a revision orders two matches and supersedes nothing.
"""

import functools
import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agidb._encode.signer import PREFIX_BITS
from agidb._facts import change_words
from agidb._facts.circumstances import circumstances
from agidb._facts.wording import Wording
from agidb._recall.cue import Cue

LONGEST = 160  # bytes; a longer text says too many things to be judged whole

_MOST_REVISED = 3  # of the leading statements; any of the rest may revise them

# Log-odds that one text revises another, from a logistic regression on model-labelled stories.
# The similarities, from 0 to 1, are weighed first, since they need no text to be split.
_PRIOR = -3.1
_NEW_TO_OLD, _NEW_TO_CUE, _OLD_TO_CUE = 11.4, 8.7, -6.3
_ANNOUNCED, _NOVEL, _ON_TOPIC = 1.7, 0.4, 0.4
_NO_SHARED_WORD, _NO_LIKE_VALUE, _SAME_ANSWER, _OF_ANOTHER_THING = -1.6, -1.35, -0.9, -1.05
_AS_NEAR = 0.75  # to the cue as the old text, for a new one that tells of no change
_UNRELATED = 0.05  # texts less alike than this share no word
_SETTING = re.compile(r"\b(?:my|our|the) (?:\S+ ){1,3}?(?:is|are) ")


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
    """The leading statements that a later one by the same speaker revises, with the latest."""
    latest_first = sorted(statements, key=lambda statement: -statement.at)
    pending = list(statements[:_MOST_REVISED])
    for old in pending:
        for new in latest_first:
            if new.at > old.at and new.speaker == old.speaker and _revises(new, old, cue):
                yield Revision(old.seq, new.seq, bool(change_words.SUCCESSION.search(new.text)))
                if new not in pending:  # it may have been revised in its turn
                    pending.append(new)
                break


@functools.lru_cache(maxsize=16)
def _announces_change(text: str) -> bool:
    return bool(change_words.LEAVING.search(text) or change_words.CHANGE.search(text))


def tells_of_change(old: str, new: str) -> bool:
    """A likeness of words alone is too little to set against a stored fact."""
    setting = _SETTING.search(old.lower())
    is_set_anew = setting is not None and setting[0] in new.lower()
    return is_set_anew or _announces_change(new) or bool(change_words.NOVELTY.search(new))


_wording = functools.lru_cache(maxsize=16)(Wording)


def _revises(new: Statement, old: Statement, cue: Cue) -> bool:
    asking = int.from_bytes(cue.prefix.data)
    likeness = _similarity(new.prefix, old.prefix)
    new_to_cue, old_to_cue = _similarity(new.prefix, asking), _similarity(old.prefix, asking)
    odds = _PRIOR + _NEW_TO_OLD * likeness + _NEW_TO_CUE * new_to_cue + _OLD_TO_CUE * old_to_cue
    is_hopeless = odds + _NOVEL + _ON_TOPIC <= 0
    if likeness < _UNRELATED or (is_hopeless and not _announces_change(new.text)):
        return False
    if new_to_cue < _AS_NEAR * old_to_cue and not tells_of_change(old.text, new.text):
        return False  # another matter in the same mould
    if "?" in new.text or change_words.NO_CHANGE.search(new.text):
        return False
    if change_words.CALLED_OFF.search(new.text) and not change_words.PLAN.search(old.text):
        return False  # what held before the plan holds still
    before, after, asked = _wording(old.text), _wording(new.text), _wording(cue.text)
    known = before.terms | asked.terms
    if circumstances(new.text) - known:
        return False
    if (asked.names & before.terms) - after.terms or after.is_of_somebody_else(known):
        return False
    if after.leaves(before.answer_to(asked), known):  # "We replaced Jira with Linear"
        return True
    return _addresses(asked, before, after) and odds + _by_words(asked, before, after) > 0


def _by_words(asked: Wording, before: Wording, after: Wording) -> float:
    """What their words add to the log-odds."""
    known = before.terms | asked.terms
    topic, answer = before.topic_shared_with(asked), before.answer_to(asked)
    keeps_topic = bool(topic) and topic <= after.terms
    old_values = before.values(asked.terms)
    has_like_value = not old_values.isdisjoint(after.values(known))
    is_elsewhere = not keeps_topic and after.has_another_subject(asked, known)
    if is_elsewhere and topic & after.terms:
        return -math.inf  # the port of prod, when asked for that of staging
    is_of_another = is_elsewhere or after.names_a_sibling(known)
    is_announced = _announces_change(after.text)
    is_novel = not is_announced and after.tells_of_novelty(known)
    is_off_topic = is_of_another and not keeps_topic
    if not is_announced and (is_off_topic or not (is_novel or has_like_value)):
        return -math.inf  # two medicines, two hobbies
    if is_announced and keeps_topic and has_like_value and not is_of_another:
        return math.inf  # whatever the encoder makes of them
    return (
        _ANNOUNCED * is_announced
        + _NOVEL * is_novel
        + _ON_TOPIC * keeps_topic
        + _NO_SHARED_WORD
        * (not after.topic_shared_with(before) and not after.topic_shared_with(asked))
        + _NO_LIKE_VALUE * (bool(old_values) and not has_like_value)
        + _SAME_ANSWER * (bool(answer) and answer <= after.terms)
        + _OF_ANOTHER_THING * is_of_another
    )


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
