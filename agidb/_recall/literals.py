"""The identifiers in a cue, which must match exactly: "ticket 13377", "P-201"."""

from collections.abc import Iterable

from agidb._encode.words import Word
from agidb._recall.cue import Cue

_MAX_HOLDERS = 16  # a number in more passages than this identifies nothing
_MIN_DIGITS = 3
_MAX_WORDS_OF_A_LOOK_UP = 6  # in a longer cue, a number is more often a detail


def is_look_up(cue: Cue) -> bool:
    """Return whether the cue looks up an identifier, so that what has all its terms is exact."""
    if cue.corrections or cue.period:
        return False
    # A question asks for more than its words: "Who closed ticket 13377?" may well go unanswered.
    is_question = cue.text.rstrip().endswith("?") or cue.words[0].folded.startswith(("wh", "how"))
    return not is_question and any(0 < count <= _MAX_HOLDERS for count in _code_counts(cue))


def lacks_its_code(cue: Cue) -> bool:
    """Return whether the cue is about an identifier that no episode holds."""
    is_brief = len(cue.lanes) <= _MAX_WORDS_OF_A_LOOK_UP
    return cue.period is None and is_brief and 0 in cue.term_counts and 0 in _code_counts(cue)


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
