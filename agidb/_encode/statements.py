"""Marks the sentences of a text that are its speaker's own lasting statements, each by its kind."""

import math
import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from agidb._base.english import FIRST_PERSON
from agidb._base.patterns import lazy_pattern
from agidb._encode import heads, ngrams
from agidb._encode.encoders import WITH_MODELS
from agidb._encode.passages import Passage, sentence_bounds
from agidb._encode.signer import Signer
from agidb._encode.words import Word, words_of
from agidb.types.profile import Section

KINDS = ("none", *Section)
ASKS = ("request", "fact", "lookup", "profile")
"""What a cue may want: help or advice, general knowledge, a memory, or all about the user."""

GUIDING = (
    *(Section.HEALTH, Section.CONSTRAINT, Section.INSTRUCTION),
    *(Section.PREFERENCE, Section.DECISION),
)
"""The kinds that say how a request should be met."""

MACHINES = frozenset({"assistant", "system", "tool"})
MIN_CHANCE = 0.25
"""Of a mark that is kept."""

MAX_CHARACTERS = 4000
"""Of a text. What is longer is a document."""

_MAX_SENTENCE = 500
_MIN_WORDS = 2
_OF_SELF = FIRST_PERSON | {"im", "ive"}
_OWN = 0.5  # below this chance that it is not pasted or quoted, a sentence's own chance falls
# Code, a quoted line, or a quotation that is longer than a name or a title.
_SET_OFF = lazy_pattern(
    r'```.*?(?:```|\Z)|^>[^\n]*|(?<!\w)["“«](?:[^\s"“«”»]+\s+){4,}[^\s"“«”»]*["”»]', re.S | re.M
)
_SETS_OFF = lazy_pattern('[`>"“«]')


class Mark(NamedTuple):
    start: int
    end: int
    kind: str
    chance: float
    """That the sentence is a lasting statement, of whichever kind."""
    guides: float
    """That it is of a `GUIDING` kind, or a matter of someone else's safety."""
    always: float
    """That, if so, it is a general instruction or a matter of safety."""


def marks_of(
    text: str, speaker: str | None, passages: Sequence[Passage] = (), signer: Signer | None = None
) -> list[Mark]:
    """Return a text's marks, by its words alone unless a signer has just signed its passages."""
    if len(text) > MAX_CHARACTERS or (speaker or "").lower() in MACHINES:
        return []
    encoder = signer.encoder.name if signer else heads.BY_WORDS
    vectors = signer.in_context(passages, speaker) if signer and encoder in WITH_MODELS else None
    starts: list[int] = []
    every = words_of(text, starts)
    set_off = _set_off(text, starts)
    marks = []
    for first, stop in sentence_bounds(text, starts, every):
        span = starts[first], starts[stop - 1] + len(every[stop - 1].text)
        own = [at for at in range(first, stop) if at not in set_off]
        if len(own) >= _MIN_WORDS and span[1] - span[0] <= _MAX_SENTENCE:
            words = [every[at] for at in own]
            rows = None if vectors is None else vectors[own]
            found = _marked(text, *span, heads.logits("statements", encoder, words, rows).tolist())
            if lead := _lead_in(words):  # a question would drown the allergy that comes before it
                outputs = heads.logits(
                    "statements", encoder, words[:lead], None if rows is None else rows[:lead]
                )
                found += filter(_is_safety, _marked(text, *span, outputs.tolist()))
            if found:
                marks.append(max(reversed(found), key=lambda mark: mark.chance))
    return marks


def _set_off(text: str, starts: list[int]) -> set[int]:
    """Return which words are in code or in a quotation."""
    hits = _SET_OFF.finditer(text) if _SETS_OFF.search(text) else ()
    return {
        at
        for hit in hits
        for at in range(bisect_left(starts, hit.start()), bisect_left(starts, hit.end()))
    }


def _lead_in(words: Sequence[Word]) -> int:
    """Return how many words of a question come before its last comma, if they speak of oneself."""
    if words[-1].text != "?":
        return 0
    comma = max((at for at, word in enumerate(words) if word.text == ","), default=0)
    return comma if any(word.folded in _OF_SELF for word in words[:comma]) else 0


def _is_safety(mark: Mark) -> bool:
    return mark.always >= 0.5 and mark.kind in (Section.HEALTH, Section.CONSTRAINT)


def _marked(text: str, start: int, end: int, outputs: list[float]) -> list[Mark]:
    """Return the sentence's mark, if it is likely enough."""
    *logits, always = outputs
    powers = list(map(math.exp, logits))
    scale = 1 / sum(powers)
    lasting = 1 / scale - powers[0]
    if scale * lasting >= MIN_CHANCE and not ngrams.is_alone(text, start, end):
        around = ngrams.sentence_features(text, start, start + len(text[start:end].rstrip(".!?")))
        scale *= min(ngrams.chance("own", around) / _OWN, 1)
    if scale * lasting < MIN_CHANCE:
        return []
    odds = dict(zip(KINDS[1:], powers[1:], strict=True))
    always = 1 / (1 + math.exp(-always))
    guiding = sum([odds[kind] for kind in GUIDING]) + always * odds[Section.RELATION]
    chances = scale * lasting, scale * guiding, always
    kind = max(odds, key=odds.__getitem__)
    return [Mark(start, end, str(kind), *[round(one, 4) for one in chances])]
