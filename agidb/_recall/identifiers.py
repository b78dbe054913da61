"""Cues that look something up by its identifier, such as "ticket 13377" or "P-201"."""

import numpy as np
from numpy.typing import NDArray

from agidb._recall.cue import Cue, Floats

_MOST_HOLDERS = 16  # a number in more passages than this identifies nothing
_FEWEST_DIGITS = 3


def identified(cue: Cue, impacts: Floats) -> NDArray[np.bool_]:
    """Which episodes hold every term of such a cue. `impacts` has a column for each."""
    codes = {word.term for word in cue.words if word.term.isdecimal()}
    codes |= {word.joined for word in cue.words if _is_code(word.joined)}
    is_look_up = any(
        term in codes and len(term) >= _FEWEST_DIGITS and 0 < count <= _MOST_HOLDERS
        for term, count in zip(cue.terms, cue.term_counts, strict=True)
    )
    # A question asks for more than its words: "Who closed ticket 13377?" may well go unanswered.
    is_question = cue.text.rstrip().endswith("?") or cue.words[0].folded.startswith(("wh", "how"))
    if not is_look_up or is_question or cue.corrections or cue.period:
        return np.zeros(impacts.shape[1], np.bool_)
    return np.asarray((impacts > 0).all(axis=0))


def _is_code(joined: str) -> bool:
    return joined.isascii() and any(map(str.isdigit, joined))
