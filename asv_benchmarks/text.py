"""A seeded stream of chat-like episodes, and cues that they answer.

Words are drawn at their real English frequencies, with a few topic words a session. Some sentences
state facts or name times, so that extraction and date finding have work to do.
"""

import functools
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from random import Random
from typing import Any

import wordfreq

START = datetime(2016, 1, 1, tzinfo=UTC)
STEP = timedelta(minutes=5)
SESSION_TURNS = 20

_VOCABULARY = 30_000
_COMMON = 150  # the words above this rank are the small ones that cues leave out
_FACTS = (
    "I moved to {name}.",
    "I really like {word}.",
    "{name} works at {other}.",
    "My {word} is {name}.",
    "We use {name} for {word}.",
)
_TIMES = ("yesterday", "last week", "on Friday", "in March", "tomorrow")
_QUESTIONS = (
    "What did I say about {}?",
    "When did we talk about {}?",
    "Who mentioned the {}?",
    "{}",
)


@functools.cache
def vocabulary() -> tuple[list[str], list[float]]:
    """The words, commonest first, and their running total of frequency."""
    frequencies = wordfreq.get_frequency_dict("en")
    words = [word for word in frequencies if word.isascii() and word.isalpha()][:_VOCABULARY]
    return words, list(accumulate(frequencies[word] for word in words))


def session(number: int) -> list[dict[str, Any]]:
    rng = Random(number)
    words, totals = vocabulary()
    topics = [words[int(_COMMON * (_VOCABULARY / _COMMON) ** rng.random())] for _ in range(12)]
    turns = []
    for turn in range(number * SESSION_TURNS, (number + 1) * SESSION_TURNS):
        said = rng.choices(words, cum_weights=totals, k=rng.randint(6, 20)) + rng.sample(topics, 2)
        rng.shuffle(said)
        said += [rng.choice(_TIMES)] * (rng.random() < 0.1)
        text = " ".join(said).capitalize() + rng.choice("....?!")
        if rng.random() < 0.1:
            name, other = (word.title() for word in rng.sample(words[5000:], 2))
            text = rng.choice(_FACTS).format(name=name, other=other, word=rng.choice(topics))
        turns.append(
            {
                "text": text,
                "at": START + turn * STEP,
                "speaker": ("user", "assistant")[turn % 2],
                "session_id": f"session-{number}",
                "source": f"source-{number % 100}",
            }
        )
    return turns


def episodes(count: int, first: int = 0) -> Iterator[dict[str, Any]]:
    """Both numbers are multiples of SESSION_TURNS."""
    for number in range(first // SESSION_TURNS, (first + count) // SESSION_TURNS):
        yield from session(number)


def cues(size: int, count: int) -> list[str]:
    """Each has up to four words of one of the first `size` episodes. A tenth name its month."""
    rng, common = Random(-1), set(vocabulary()[0][:_COMMON])
    made: list[str] = []
    while len(made) < count:
        episode = rng.choice(session(rng.randrange(size // SESSION_TURNS)))
        words = [word for word in episode["text"][:-1].lower().split() if word not in common]
        if len(words) >= 3:
            topic = " ".join(
                words[at] for at in sorted(rng.sample(range(len(words)), min(4, len(words))))
            )
            month = f" in {episode['at']:%B %Y}" * (len(made) % 10 == 9)
            made.append(rng.choice(_QUESTIONS).format(topic + month))
    return made
