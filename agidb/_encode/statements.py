"""Marks the sentences of a text that are its speaker's own lasting statements, each by its kind."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agidb._base.english import FIRST_PERSON
from agidb._encode import heads, ngrams
from agidb._encode.encoders import WITH_MODELS
from agidb._encode.passages import Passage, span_of, split_sentences
from agidb._encode.signer import Signer
from agidb._encode.words import Word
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
_SET_OFF = re.compile(
    r'```.*?(?:```|\Z)|^>[^\n]*|(?<!\w)["“«](?:[^\s"“«”»]+\s+){4,}[^\s"“«”»]*["”»]', re.S | re.M
)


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
    set_off = [range(*hit.span()) for hit in _SET_OFF.finditer(text)]
    marks, stop = [], 0
    for sentence in split_sentences(text):
        first, stop = stop, stop + len(sentence)
        span = span_of(sentence)
        own = dict(enumerate(sentence, first))
        for part in set_off:
            own = {at: placed for at, placed in own.items() if placed[0] not in part}
        if len(own) >= _MIN_WORDS and span[1] - span[0] <= _MAX_SENTENCE:
            words = [word for _, word in own.values()]
            rows = None if vectors is None else vectors[list(own)]
            found = [
                *_marked(text, *span, heads.logits("statements", encoder, words, rows).tolist())
            ]
            if lead := _lead_in(words):  # a question would drown the allergy that comes before it
                outputs = heads.logits(
                    "statements", encoder, words[:lead], None if rows is None else rows[:lead]
                )
                found += filter(_is_safety, _marked(text, *span, outputs.tolist()))
            marks += sorted(found, key=lambda mark: mark.chance)[-1:]
    return marks


def _lead_in(words: Sequence[Word]) -> int:
    """Return how many words of a question come before its last comma, if they speak of oneself."""
    if words[-1].text != "?":
        return 0
    comma = max((at for at, word in enumerate(words) if word.text == ","), default=0)
    return comma if any(word.folded in _OF_SELF for word in words[:comma]) else 0


def _is_safety(mark: Mark) -> bool:
    return mark.always >= 0.5 and mark.kind in (Section.HEALTH, Section.CONSTRAINT)


def _marked(text: str, start: int, end: int, outputs: list[float]) -> Iterator[Mark]:
    *logits, always = outputs
    odds = dict(zip(KINDS, map(math.exp, logits), strict=True))
    scale = 1 / sum(odds.values())
    lasting = 1 / scale - odds.pop("none")
    if scale * lasting >= MIN_CHANCE and not ngrams.is_alone(text, start, end):
        around = ngrams.sentence_features(text, start, start + len(text[start:end].rstrip(".!?")))
        scale *= min(ngrams.chance("own", around) / _OWN, 1)
    if scale * lasting >= MIN_CHANCE:
        always = 1 / (1 + math.exp(-always))
        guiding = sum([odds[kind] for kind in GUIDING]) + always * odds[Section.RELATION]
        chances = scale * lasting, scale * guiding, always
        kind = max(odds, key=odds.__getitem__)
        yield Mark(start, end, str(kind), *[round(one, 4) for one in chances])
