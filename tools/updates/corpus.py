"""The training texts. All of them are model-written and model-labelled."""

import functools
import json
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._encode.encoders import load_encoder
from agidb._encode.passages import sentence_spans
from agidb._encode.signer import Signer, new_projection
from agidb._encode.words import split_words
from agidb._floors.semantic.updates.linker import gist_of
from agidb._language.parser.tokens import sentences

DATA = Path(__file__).with_name("data")

_MARKED = re.compile(r"\[\[(.*?)]]", re.DOTALL)
_OF_SELF = re.compile(r"\b(i|im|my|we|our)\b", re.IGNORECASE)


class Story(NamedTuple):
    """A statement, a cue that it answers, and later messages, each with any question before it."""

    earlier: str
    cue: str
    replaces: list[str]
    leaves_true: list[str]


class Sentence(NamedTuple):
    text: str
    start: int
    end: int
    is_own: bool


@functools.cache
def stories(pattern: str = "stories/*.jsonl") -> list[Story]:
    def joined(messages: list[Any]) -> list[str]:
        return [
            one if isinstance(one, str) else f"{one['asked']} {one['text']}" for one in messages
        ]

    return [
        Story(row["earlier"], row["cue"], joined(row["replaces"]), joined(row["leaves_true"]))
        for row in _rows(pattern)
    ]


def chats(name: str = "*") -> list[list[str]]:
    """Each is one person's messages, of which none replaces another."""
    return list(_rows(f"chats/{name}.jsonl"))


def sentences_of(messages: Sequence[str]) -> list[str]:
    return [text[start:end] for text in messages for start, end in sentence_spans(text)]


def voiced_sentences(random_: random.Random) -> list[Sentence]:
    """Those of `voices/`, with plain statements and chat, so that most are the speaker's."""
    plain = [text for story in stories() for text in (story.earlier, *story.replaces)]
    talk = [text for chat in chats() for text in chat]
    own = [
        random_.sample([text for text in texts if _OF_SELF.search(text)], 600)
        for texts in (plain, talk)
    ]
    return [one for text in (*_rows("voices/*.jsonl"), *own[0], *own[1]) for one in _voiced(text)]


def _voiced(marked: str) -> Iterator[Sentence]:
    """A sentence that is partly the speaker's own statement and partly not is left out."""
    parts = _MARKED.split(marked)
    text = "".join(parts)
    blanked = "".join("\0" * len(part) if at % 2 else part for at, part in enumerate(parts))
    for tokens in sentences(text):
        start, end = tokens[0].start, tokens[-1].end
        rest = blanked[start:end]
        if "\0" in rest and not _OF_SELF.search(rest):
            yield Sentence(text, start, end, False)
        elif "\0" not in rest and (_OF_SELF.search(rest) or len(parts) == 1):
            yield Sentence(text, start, end, True)


def amid_chat(text: str, talk: Sequence[str], random_: random.Random) -> str:
    """The text with a sentence of other talk before it, after it or both."""
    before, after = random_.choice([(1, 0), (0, 1), (1, 1)])
    parts = [*random_.sample(talk, before), text, *random_.sample(talk, after)]
    return " ".join(part + "." * part[-1].isalnum() for part in parts)


@functools.cache
def signer_of(encoder: str) -> Signer:
    loaded = load_encoder(encoder, None)
    return Signer(loaded, new_projection(loaded.dimensions))


def gists(encoder: str, texts: Sequence[str]) -> NDArray[np.float32]:
    """A unit vector for each text."""
    return np.array([_gist(encoder, text) for text in texts])


@functools.cache
def _gist(encoder: str, text: str) -> NDArray[np.float32]:
    return gist_of(signer_of(encoder).vectors([word.text for _, word in split_words(text)]))


def _rows(pattern: str) -> Iterator[Any]:
    for file in sorted(DATA.glob(pattern)):
        yield from map(json.loads, file.read_text("utf-8").splitlines())
