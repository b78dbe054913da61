"""Updates that no extractor understood: "I park on level 2", and later "I now park on level 5".

Wording is weaker evidence than a fact, so a revision orders two matches and supersedes nothing.
"""

import re
from collections.abc import Iterable, Iterator

from agidb._encode.words import terms_of
from agidb._facts.replacement import announces_change
from agidb._store.episodes import EpisodeRow

_LONGEST = 160  # characters; a longer text says too many things to be judged whole
_HANDOVER = re.compile(
    r"\b(t(ook|aken) over|no longer|any ?more|increased|decreased|raised|lowered|reduced|bumped|"
    r"updated|extended|(went|gone) (up|down))\b",
    re.IGNORECASE,
)
_UNSETTLED = re.compile(
    r"\?|\b(if|might|may|maybe|should|would|could|wish|hope|want|thinking|considering)\b",
    re.IGNORECASE,
)


def revisions(rows: Iterable[EpisodeRow], cue_terms: set[str]) -> Iterator[tuple[int, int]]:
    """Each episode that a later one revises, with the latest that does.

    The later one has the same speaker, announces a change, and has every word of the cue that the
    earlier one has.
    """
    brief = sorted((row for row in rows if len(row.text) <= _LONGEST), key=lambda row: -row.at)
    updates = [row for row in brief[:-1] if _is_update(row.text)]
    if not updates:
        return
    asked = {row.seq: cue_terms.intersection(terms_of(row.text)) for row in brief}
    for old in brief:
        for new in updates:
            is_sequel = new.at > old.at and new.speaker == old.speaker
            if is_sequel and asked[old.seq] and asked[old.seq] <= asked[new.seq]:
                yield old.seq, new.seq
                break


def _is_update(text: str) -> bool:
    is_change = announces_change(text) or bool(_HANDOVER.search(text))
    return is_change and not _UNSETTLED.search(text)
