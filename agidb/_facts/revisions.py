"""Updates that no extractor understood: "I park on level 2", and later "I now park on level 5".

Wording is weaker evidence than a fact, so a revision orders two matches and supersedes nothing.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from agidb._encode.words import terms_of
from agidb._extract.builtin.kinds import kind_of
from agidb._facts.replacement import announces_change
from agidb._store.episodes import EpisodeRow

_LONGEST = 160  # characters; a longer text says too many things to be judged whole
_LEAST_ASKED = 0.25  # of the earlier text's words; with fewer, it is about something else
_ADJUSTMENT = re.compile(
    r"\b(no longer|any ?more|increased|decreased|raised|lowered|reduced|bumped|updated|extended|"
    r"(re)?set|renamed|rescheduled|postponed|finished|stopped|quit|(gave|given) up|"
    r"(went|gone) (up|down))\b",
    re.IGNORECASE,
)
_SWITCH = re.compile(
    r"\b(t(ook|aken) over|(switched|migrated|moved|upgraded|changed)\b.* to)\b", re.IGNORECASE
)
_UNSETTLED = re.compile(
    r"\?|\b(if|might|maybe|should|would|could|wish|hope|want|thinking|considering)\b",
    re.IGNORECASE,
)
_IMPLIED_BY_A_SWITCH = frozenset(terms_of("use take store keep"))


class Revision(NamedTuple):
    old: int
    new: int
    is_switch: bool
    """It says that one thing took another's place, where a mere "now" may only add to a list."""


def revisions(rows: Iterable[EpisodeRow], cue_terms: set[str]) -> Iterator[Revision]:
    """Each episode that a later one revises, with the latest that does.

    The later one has the same speaker, announces a change, and has every word of the cue that the
    earlier one has.
    """
    brief = sorted((row for row in rows if len(row.text) <= _LONGEST), key=lambda row: -row.at)
    updates = [(row, _terms_of_update(row.text)) for row in brief[:-1] if _is_update(row.text)]
    for old in brief[1:] if updates else ():
        said = set(terms_of(old.text))
        asked = said & cue_terms
        if not asked or len(asked) < _LEAST_ASKED * len(said):
            continue
        for new, terms in updates:
            if asked <= terms and new.at > old.at and new.speaker == old.speaker:
                yield Revision(old.seq, new.seq, bool(_SWITCH.search(new.text)))
                break


def _is_update(text: str) -> bool:
    is_change = announces_change(text) or _ADJUSTMENT.search(text) or _SWITCH.search(text)
    return bool(is_change) and not _UNSETTLED.search(text)


def _terms_of_update(text: str) -> set[str]:
    """A switch to a thing of known kind implies nothing here: the facts know what it ended."""
    terms = set(terms_of(text))
    is_switch = _SWITCH.search(text) and " moved to " not in text
    if is_switch and not any(kind_of(word.strip(".,!")) for word in text.split()):
        terms |= _IMPLIED_BY_A_SWITCH
    return terms
