"""Deciding what each memory is told and asked, before any system is run, so all get the same."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from random import Random

from agidb.errors import InputError
from agidb.evals.cues import unanswerable, with_dropped_words, with_typos
from agidb.evals.datasets import Conversation, Message, Question


class TrialKind(StrEnum):
    CLEAN = "clean"
    TYPOS = "typos"
    DROPPED_WORDS = "dropped_words"
    UNANSWERABLE = "unanswerable"
    """Labelled so by the data set."""
    CONSTRUCTED = "constructed"
    """Borrowed from another conversation, and so probably unanswerable."""


NOISE = {TrialKind.TYPOS: with_typos, TrialKind.DROPPED_WORDS: with_dropped_words}


@dataclass(frozen=True, slots=True)
class TrialProbe:
    """One cue. The noisy forms of a question share its `conversation` and `number`."""

    conversation: str
    number: int
    kind: TrialKind
    cue: str
    question: Question


@dataclass(frozen=True, slots=True)
class Trial:
    """One memory, and the cues that are put to it."""

    messages: tuple[Message, ...]
    probes: tuple[TrialProbe, ...]


def separate(
    conversations: Sequence[Conversation], *, noise: bool = False, limit: int | None = None
) -> list[Trial]:
    """Plan a memory for each conversation. `limit` keeps only the data set's first questions."""
    borrowed = unanswerable(conversations, Random(0))
    trials = []
    for conversation in _limited(conversations, limit):
        asked_at = conversation.questions[0].asked_at
        constructed = (
            Question(cue, frozenset(), TrialKind.CONSTRUCTED.value, asked_at=asked_at)
            for cue in borrowed[conversation.name][: len(conversation.questions)]
        )
        probes = list(_probes(conversation, noise))
        for number, question in enumerate(constructed, start=len(conversation.questions)):
            probes.append(
                TrialProbe(
                    conversation.name, number, TrialKind.CONSTRUCTED, question.text, question
                )
            )
        trials.append(Trial(conversation.messages, tuple(probes)))
    return trials


def together(
    conversations: Sequence[Conversation],
    *,
    among: Sequence[Conversation] = (),
    noise: bool = False,
    limit: int | None = None,
) -> list[Trial]:
    """Plan one memory for all, which also holds `among`, unasked. No cue is borrowed."""
    if shared := {each.name for each in conversations} & {each.name for each in among}:
        raise InputError(f"{min(shared)} is in both data sets; mix in a different one")
    asked = [_qualified(conversation) for conversation in conversations]
    stored = [*asked, *map(_qualified, among)]
    messages = tuple(message for each in stored for message in each.messages)
    probes = tuple(probe for each in _limited(asked, limit) for probe in _probes(each, noise))
    return [Trial(messages, probes)]


def _limited(conversations: Sequence[Conversation], limit: int | None) -> Iterator[Conversation]:
    if not any(conversation.questions for conversation in conversations):
        raise InputError("the data set has no question that can be scored; name another")
    for conversation in conversations:
        if questions := conversation.questions[:limit]:
            yield replace(conversation, questions=questions)
            limit = None if limit is None else limit - len(questions)


def _probes(conversation: Conversation, noise: bool) -> Iterator[TrialProbe]:
    for number, question in enumerate(conversation.questions):
        kind = TrialKind.CLEAN if question.evidence else TrialKind.UNANSWERABLE
        yield TrialProbe(conversation.name, number, kind, question.text, question)
    # In passes, not side by side, so that no cue is timed just after its own twin.
    for kind, distort in NOISE.items() if noise else ():
        for number, question in enumerate(conversation.questions):
            if question.evidence:
                cue = distort(question.text, Random(f"{conversation.name} {number} {kind}"))
                yield TrialProbe(conversation.name, number, kind, cue, question)


def _qualified(conversation: Conversation) -> Conversation:
    """Return a copy with ids and sessions that no other conversation has."""

    def unique(name: str) -> str:
        return f"{conversation.name}/{name}"

    messages = (
        replace(m, id=unique(m.id), session=unique(m.session)) for m in conversation.messages
    )
    questions = (
        replace(
            question,
            evidence=frozenset(map(unique, question.evidence)),
            sessions=frozenset(map(unique, question.sessions)),
        )
        for question in conversation.questions
    )
    return Conversation(conversation.name, tuple(messages), tuple(questions))
