"""Stores of one user's statements, which keep coming back to a few topics."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

import agidb

from . import stores

_START = datetime(2020, 1, 1, tzinfo=UTC)
_TOPICS = {
    "I really love {} food": "Thai Greek Indian Korean Mexican Italian Turkish spicy",
    "I can't stand {} films": "horror war silent long romantic action French sad",
    "I prefer {} for my code": "tabs spaces Python Rust Vim Emacs pytest Git",
    "Always answer in {}": "metric English bullets prose tables brief detail French",
    "I'm allergic to {}": "peanuts sesame shellfish eggs kiwi soy pollen penicillin",
    "I live in {}": "Leeds Oslo Lisbon Cork Pune Busan Galway Bristol",
    "I switched to {} tea": "green black mint white jasmine ginger lemon oolong",
}
_OPENINGS = ("", "Honestly, ", "By the way, ", "Just so you know, ", "Remember, ", "Well, ")
_ENDINGS = ("", " these days", ", as I said", ", you know", " now", ", really")
_CLOSINGS = ("", " Thanks!", " Does that matter?", " What do you think?", " Anyway, carry on.")


def texts(seed: int) -> Iterator[str]:
    chosen, topics = random.Random(seed).choice, list(_TOPICS)
    while True:
        topic = chosen(topics)
        said = topic.format(chosen(_TOPICS[topic].split()))
        yield f"{chosen(_OPENINGS)}{said}{chosen(_ENDINGS)}.{chosen(_CLOSINGS)}"


def store(size: int) -> Path:
    def fill(path: Path) -> None:
        with agidb.open(path, encoder="lexical", timezone="UTC") as db:
            db.observe_many(
                {"text": text, "at": _START + timedelta(minutes=20 * number)}
                for number, text in zip(range(size), texts(seed=0), strict=False)
            )

    return stores.built(f"statements-{size}", fill)
