"""A GLiNER model's predictions, and the choice of those that the text asserts.

The model links names that stand together, even in "Does Ana work at Acme?". It cannot tell what a
"not" or an "if" covers, so a relation from any sentence in doubt is dropped.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise

from agidb.types.extraction import Claim, Entity, Extraction, Utterance

# A full stop after a title or an initial ends nothing: "If Dr. Rao works at..."
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Za-z])(?<!\b(?:Mr|Ms|Dr|St|Jr|vs))(?<!\b(?:Mrs|Inc|Ltd))(?<!\bProf)\.[\"”')]?\s"
    r"|[!?][\"”')]?\s|\n\r?\n"
)
_DOUBT = re.compile(
    r"""
    [?？] | ^\W*(?:who|what|where|why|how|which|is|are|was|were|do|does|did|can)\b
    | n['’]t\b | \b(?:do|does|did|is|are|was|ca|wo)nt\b
    | \b(?:not|no|never|neither|nor|cannot|nobody|none|deny|denie[sd]|false|untrue)\b
    | \b(?:used\ to|former|formerly|ex|quit|left|stopped|resigned|retired)\b
    | \b(?:if|unless|whether|suppose|supposing|imagine|assuming|would|could|should|might|will)\b
    | ['’]ll\b | ['’]d\b | (?-i:\bmay\b)
    | \b(?:wish(?:es|ed)?|hop(?:e[sd]?|ing)|want(?:s|ed)?|wonder(?:s|ing)?)\b
    | \b(?:plan(?:s|ned|ning)?|going|about)\ to\b
    | \b(?:maybe|perhaps|probably|possibly|thinks?|thought|believes?|guess|doubts?)\b
    | \b(?:heard|says?|said|told|claim(?:s|ed)?|rumou?r(?:s|ed)?|according\ to)\b
    | \b(?:apparently|allegedly|supposedly|reportedly)\b
    """,
    re.IGNORECASE | re.VERBOSE,
)
_SPEAKER = re.compile(r"i(?:['’](?:m|ve))?|me|my|myself", re.IGNORECASE)
# All capitals is a name: "US", "IT".
_OTHER_PRONOUN = re.compile(
    r"[Ww]e|us|[Oo]ur|[Yy]our?|[Hh](?:e|im|is|er)|[Ss]he|[Ii]ts?|[Tt]he(?:y|m|ir)"
)


@dataclass(frozen=True, slots=True)
class PredictedEntity:
    """An entity at the characters `start:end` of the text."""

    text: str
    start: int
    end: int
    label: str
    score: float


@dataclass(frozen=True, slots=True)
class Relation:
    head: PredictedEntity
    label: str
    tail: PredictedEntity
    score: float


@dataclass(frozen=True, slots=True)
class Prediction:
    mentions: tuple[PredictedEntity, ...]
    relations: tuple[Relation, ...]


def to_extraction(prediction: Prediction, utterance: Utterance) -> Extraction:
    types: dict[str, str] = {}
    for mention in prediction.mentions:
        if not _SPEAKER.fullmatch(mention.text) and not _OTHER_PRONOUN.fullmatch(mention.text):
            types.setdefault(mention.text, mention.label.lower())

    sentences = _Sentences(utterance.text)
    scores: dict[tuple[str, str, str], float] = {}
    for relation in prediction.relations:
        head, tail = (_name(end, utterance.speaker) for end in (relation.head, relation.tail))
        if head and tail and head != tail and sentences.plainly_state(relation):
            triple = (head, "_".join(relation.label.lower().split()), tail)
            scores[triple] = max(relation.score, scores.get(triple, 0.0))

    return Extraction(
        claims=tuple(Claim(*triple, confidence=score) for triple, score in scores.items()),
        entities=tuple(Entity(name, kind) for name, kind in types.items()),
    )


def _name(mention: PredictedEntity, speaker: str) -> str | None:
    if _SPEAKER.fullmatch(mention.text):
        return speaker
    return None if _OTHER_PRONOUN.fullmatch(mention.text) else mention.text


class _Sentences:
    def __init__(self, text: str) -> None:
        self._ends = [match.end() for match in _SENTENCE_END.finditer(text)]
        bounds = pairwise([0, *self._ends, len(text)])
        self._in_doubt = [bool(_DOUBT.search(text[start:end])) for start, end in bounds]

    def plainly_state(self, relation: Relation) -> bool:
        """Return whether all the sentences that the relation spans are plain statements."""
        first = bisect_right(self._ends, min(relation.head.start, relation.tail.start))
        last = bisect_right(self._ends, max(relation.head.end, relation.tail.end) - 1)
        return not any(self._in_doubt[first : last + 1])
