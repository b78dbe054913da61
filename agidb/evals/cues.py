"""Harder cues, made from a data set's own questions. The same `rng` gives the same cues."""

import re
from collections.abc import Sequence
from random import Random
from string import ascii_lowercase

from agidb.evals.datasets import Conversation

_EVERY = 5
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_ROLES = frozenset({"user", "assistant", "system"})


def with_typos(text: str, rng: Random) -> str:
    """Swap, drop, insert or substitute a letter in every fifth word. Numbers are left alone."""
    words = text.split()
    for position in _every_fifth(len(words), rng):
        words[position] = _LETTERS.sub(lambda hit: _mistyped(hit[0], rng), words[position], count=1)
    return " ".join(words)


def with_dropped_words(text: str, rng: Random) -> str:
    """Leave out every fifth word, but never the only one."""
    words = text.split()
    dropped = _every_fifth(len(words), rng)
    return " ".join(word for position, word in enumerate(words) if position not in dropped) or text


def unanswerable(
    conversations: Sequence[Conversation], rng: Random, count: int = 50
) -> dict[str, list[str]]:
    """Borrow up to `count` of the others' questions for each conversation, with its speakers.

    These cues are constructed, not labelled: some will have an answer by accident, so a perfect
    system would not flag them all.
    """
    speakers = {conversation.name: _speakers(conversation) for conversation in conversations}
    cues = {}
    for conversation in conversations:
        own = {question.text for question in conversation.questions}
        borrowed = [
            (question.text, speakers[other.name])
            for other in conversations
            if other is not conversation
            for question in other.questions
            if question.evidence
        ]
        rng.shuffle(borrowed)
        chosen: dict[str, None] = {}
        for text, names in borrowed:
            if len(chosen) == count:
                break
            if (cue := _recast(text, names, speakers[conversation.name])) not in own:
                chosen[cue] = None
        cues[conversation.name] = list(chosen)
    return cues


def _every_fifth(words: int, rng: Random) -> range:
    """Pick every fifth position from a random start, or the first four would never change."""
    return range(rng.randrange(_EVERY), words, _EVERY)


def _mistyped(word: str, rng: Random) -> str:
    while True:  # swapping a doubled letter, or substituting a letter for itself, is no typo
        at, letter = rng.randrange(len(word)), rng.choice(ascii_lowercase)
        before, here, after = word[:at], word[at], word[at + 1 :]
        swapped = before + after[:1] + here + after[1:]
        edits = (swapped, before + after, before + letter + here + after, before + letter + after)
        if (typo := rng.choice(edits)).casefold() != word.casefold():
            return typo


def _speakers(conversation: Conversation) -> list[str]:
    names = dict.fromkeys(message.speaker for message in conversation.messages)
    return [name for name in names if name.strip() and name.casefold() not in _ROLES]


def _recast(text: str, old: list[str], new: list[str]) -> str:
    if not old or not new:
        return text
    cast = {name: new[position % len(new)] for position, name in enumerate(old)}
    names = "|".join(map(re.escape, sorted(old, key=len, reverse=True)))
    return re.sub(rf"\b(?:{names})\b", lambda hit: cast[hit[0]], text)
