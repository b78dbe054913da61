"""What a GLiNER model says about a text, before any of it is believed."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Mention:
    """An entity at the characters `start:end` of the text."""

    text: str
    start: int
    end: int
    label: str
    score: float


@dataclass(frozen=True, slots=True)
class Relation:
    head: Mention
    label: str
    tail: Mention
    score: float


@dataclass(frozen=True, slots=True)
class Prediction:
    mentions: tuple[Mention, ...]
    relations: tuple[Relation, ...]
