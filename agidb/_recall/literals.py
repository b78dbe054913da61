"""Exact matching of the identifiers and days in a cue: "ticket 13377", "P-201", "last Monday"."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import DAY
from agidb._encode.traits import NAMES_TIME
from agidb._encode.words import Word
from agidb._recall.cue import Cue, Floats
from agidb._recall.finalists import Evidence

_MAX_HOLDERS = 16  # a number in more passages than this identifies nothing
_MIN_DIGITS = 3
_MAX_WORDS_OF_A_LOOK_UP = 6  # in a longer cue, a number is more often a detail
_LONGEST_DAY = DAY * 25 // 24  # when the clocks go back


def exact_code_matches(cue: Cue, impacts: Floats) -> NDArray[np.bool_]:
    """Return which episodes (columns of `impacts`) hold every term of a look-up by identifier."""
    is_look_up = any(0 < count <= _MAX_HOLDERS for count in _code_counts(cue))
    # A question asks for more than its words: "Who closed ticket 13377?" may well go unanswered.
    is_question = cue.text.rstrip().endswith("?") or cue.words[0].folded.startswith(("wh", "how"))
    if not is_look_up or is_question or cue.corrections or cue.period:
        return np.zeros(impacts.shape[1], np.bool_)
    return np.asarray((impacts > 0).all(axis=0))


def literal_misses(cue: Cue, evidence: Evidence, columns: list[int]) -> NDArray[np.bool_]:
    """Return which episodes cannot be about the identifier or the day that the cue names."""
    if cue.period is None:
        is_brief = len(cue.lanes) <= _MAX_WORDS_OF_A_LOOK_UP
        return np.full(len(columns), is_brief and 0 in _code_counts(cue))
    if cue.period[1] - cue.period[0] > _LONGEST_DAY:
        return np.zeros(len(columns), np.bool_)
    # Another day's words may still tell of that day if they name a time, or follow such words.
    rows = evidence.rows[columns]
    alone = (rows["session"] == 0) & (rows["traits"] & NAMES_TIME == 0)
    return np.asarray(alone & (evidence.signals["said within"][columns] == 0))


def codes_in(words: Iterable[Word]) -> set[str]:
    """Return the terms of long numbers, and of identifiers with a digit."""
    return {
        code
        for word in words
        for code in (word.term * word.term.isdecimal(), word.joined)
        if _is_code(code)
    }


def _code_counts(cue: Cue) -> list[int]:
    """Return how many passages hold each of the cue's codes."""
    codes = codes_in(cue.words)
    return [count for term, count in zip(cue.terms, cue.term_counts, strict=True) if term in codes]


def _is_code(term: str) -> bool:
    is_mixed = term.isascii() and any(map(str.isdigit, term))
    return len(term) >= _MIN_DIGITS and (is_mixed or term.isdecimal())
