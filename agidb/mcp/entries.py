"""Records as a model sees them: what each says first, then what is needed to judge or change it."""

from collections.abc import Iterable
from datetime import datetime
from typing import NotRequired

import agidb
from agidb.mcp.replies import Entry
from agidb.types.prompt import dated


class File(Entry):
    kind: str
    path: NotRequired[str]


class Episode(Entry):
    text: str
    episode_id: str
    at: str
    speaker: str | None
    source: str | None
    superseded: bool
    media: list[File]


class Match(Episode):
    dates: dict[str, str]
    confidence: float
    low_confidence: bool
    repeats: int | None
    updated_by: list[str]


class Fact(Entry):
    fact: str
    valid_from: str
    valid_to: str | None
    episode_id: str
    updated_by: list[str]


class Goal(Entry):
    description: str
    id: str
    state: str
    parent: str | None
    criteria: list[str]
    deadline: str | None
    overdue: bool


class Belief(Entry):
    claim: str
    id: str
    confidence: float
    holder: str | None
    withdrawn: bool
    evidence: NotRequired[list[str]]
    against: NotRequired[list[str]]


class Procedure(Entry):
    name: str
    id: str
    trigger: str
    preconditions: list[str]
    steps: list[str]
    successes: int
    failures: int


class Pin(Entry):
    text: str
    name: str


def time(moment: datetime) -> str:
    return moment.isoformat(timespec="minutes")


def optional_time(moment: datetime | None) -> str | None:
    return time(moment) if moment else None


def files(media: Iterable["agidb.Media"]) -> list[File]:
    """Convert media to entries. One that was given as bytes has no path."""
    return [
        File(kind=one.kind, path=one.path) if one.path else File(kind=one.kind) for one in media
    ]


def episode(one: "agidb.Episode") -> Episode:
    return Episode(
        text=one.text,
        episode_id=one.id,
        at=time(one.at),
        speaker=one.speaker,
        source=one.provenance.source,
        superseded=one.superseded_by is not None,
        media=files(one.media),
    )


def match(one: "agidb.Match", whole: bool, now: datetime | None) -> Match:
    text = one.text if whole else one.snippet
    return Match(
        text=text,
        dates=dated(one.times, text, one.at, now),
        episode_id=one.episode_id,
        at=time(one.at),
        speaker=one.speaker,
        source=one.provenance.source,
        confidence=round(one.confidence, 2),
        low_confidence=one.low_confidence,
        superseded=one.superseded,
        media=files(one.media),
        repeats=one.repeats or None,
        updated_by=list(one.updated_by),
        excerpt=text != one.text,
    )


def fact(one: "agidb.Fact") -> Fact:
    return Fact(
        fact=str(one),
        valid_from=one.valid_from.date().isoformat(),
        valid_to=one.valid_to.date().isoformat() if one.valid_to else None,
        episode_id=one.episode_id,
        updated_by=[] if one.valid_to else list(one.updated_by),
    )


def goal(one: "agidb.Goal") -> Goal:
    return Goal(
        description=one.description,
        id=one.id,
        state=one.state.value,
        parent=one.parent,
        criteria=list(one.criteria),
        deadline=optional_time(one.deadline),
        overdue=one.overdue,
    )


def belief(one: "agidb.Belief") -> Belief:
    return Belief(
        claim=one.claim,
        id=one.id,
        confidence=round(one.confidence, 2),
        holder=one.holder,
        withdrawn=one.withdrawn,
    )


def belief_with_evidence(one: "agidb.Belief") -> Belief:
    return {**belief(one), "evidence": list(one.evidence), "against": list(one.against)}


def procedure(one: "agidb.Procedure") -> Procedure:
    return Procedure(
        name=one.name,
        id=one.id,
        trigger=one.trigger,
        preconditions=list(one.preconditions),
        steps=list(one.steps),
        successes=one.successes,
        failures=one.failures,
    )


def pin(one: "agidb.Pin") -> Pin:
    return Pin(text=one.text, name=one.name)
