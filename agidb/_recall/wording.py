"""What a cue's wording tells a prompt: whether order matters, and which words no memory holds."""

import re

import numpy as np

from agidb._base import english
from agidb._encode.words import Word, terms_of
from agidb._kernel.postings import IMPACT_BITS
from agidb._kernel.slots import Scope
from agidb._recall.cue import Cue
from agidb._store.index import postings
from agidb._store.store import Snapshot

_MAX_CUE_WORDS = 60  # a longer cue is a task, and most of its words are new
_MAX_UNKNOWN = 5
_ASKS_ORDER = re.compile(
    r"\b(?:(?:what|which|the|time|date) order|in order(?! to)|chronolog\w+|timeline|sequence of"
    r"|how long|how much time|how many (?:hours|days|weeks|months|years)|before or after"
    r"|after or before|(?:which|what|who)\b.*\b(?:first|earlier|earliest|most recent(?:ly)?)"
    r"|(?:first|oldest|earliest) to (?:last|newest|latest)|over (?:time|the (?:years|months))"
    r"|history of|evolved?|progress(?:ed|ion))\b"
)
_BEFORE_A_NOUN = english.ARTICLES | english.POSSESSIVES.keys() | {"any", "about", "of"}
_VAGUE = frozenset(
    terms_of(
        """
        name kind sort type thing stuff time date day week month year place way reason number amount
        favourite favorite current previous last latest first next new old best main usual exact
        order detail plan today tonight tomorrow yesterday
        """
        + " ".join([*english.MONTHS, *english.WEEKDAYS])
    )
)


def asks_for_order(typed: str, cue: Cue) -> bool:
    """Return whether a cue asks what came first, or how long something took."""
    return len(cue.words) <= _MAX_CUE_WORDS and bool(_ASKS_ORDER.search(typed.lower()))


def unknown_words(snapshot: Snapshot, cue: Cue, then: Scope | None) -> tuple[str, ...]:
    """Return the cue's names, identifiers and nouns that no episode holds, or held `then`."""
    if len(cue.words) > _MAX_CUE_WORDS or (then is None and all(cue.term_counts)):
        return ()
    counts = dict(zip(cue.terms, cue.term_counts, strict=True))
    words = {w.term: w.text for w in _specific(cue) if w.term in counts and w.term not in _VAGUE}
    held = [term for term in words if counts[term]]
    if then is not None:
        lists = zip(held, postings.entries(snapshot, held), strict=True)
        admitted = snapshot.slots.admitted
        held = [term for term, one in lists if admitted(one >> np.uint32(IMPACT_BITS), then).any()]
    unknown = [text for term, text in words.items() if term not in held][:_MAX_UNKNOWN]
    return tuple(text.removesuffix("'s").removesuffix("’s") for text in unknown)


def _specific(cue: Cue) -> list[Word]:
    """Return the words with a capital or a digit, and the two after "the", "my" and the like."""
    found, reach, opens, previous = [], 0, True, ""
    for word in cue.words:
        is_code = word.text[0].isdigit() and cue.period is None and len(word.text) > 2
        is_noun = reach > 0 and word.text.isascii() and word.text.isalpha()
        is_marked = is_code or (word.text[0].isupper() and not opens)
        if word.term and word.folded not in cue.speakers.words and (is_marked or is_noun):
            found.append(word)
        leads = word.folded in _BEFORE_A_NOUN or (word.term and word.text.endswith(("'s", "’s")))
        is_subject = previous in english.MODALS or previous in ("do", "does", "did")  # then a verb
        reach = 2 - is_subject if leads else reach - 1 if word.term else 0
        previous = word.folded
        opens = word.ends_sentence or not word.text[0].isalnum()
    return found
