"""The training texts. All of them are model-written and model-labelled."""

import functools
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._encode.passages import sentence_spans, split_passages
from agidb._encode.words import Word, split_words
from tools.updates import corpus as updates

DATA = Path(__file__).with_name("data")

LASTING = "lasting"
"""The label of a statement whose kind is not known."""

_OF_SELF = re.compile(r"\b(i|im|ive|id|my|me|we|our|us|were|weve)\b", re.IGNORECASE)
_STANDING = re.compile(r"\b(always|never|from now|prefer|dont|don't|no|stop)\b", re.IGNORECASE)
_SLOT = re.compile(r"{(\w+)}")
_SHORT = 12  # characters
_SPEAKERS = (None, "user", "user", "user", "Maya")
_APOSTROPHES = {
    "i": "I",
    "im": "I'm",
    "ive": "I've",
    "id": "I'd",
    "weve": "we've",
    "whats": "what's",
    **{word: f"{word[:-1]}'t" for word in ("dont", "cant", "wont", "isnt", "doesnt", "didnt")},
}


class Example(NamedTuple):
    """The characters of `text` from `start` to `end` are a sentence with this label."""

    text: str
    start: int
    end: int
    speaker: str | None
    label: str
    always: bool | None = None

    @property
    def words(self) -> list[Word]:
        return [word for at, word in split_words(self.text) if self.start <= at < self.end]

    def vectors(self, encoder: str) -> NDArray[np.float16]:
        starts = np.array([at for at, _ in split_words(self.text)])
        own = (self.start <= starts) & (starts < self.end)
        return word_vectors(encoder, self.text, self.speaker)[own]


@functools.cache
def word_vectors(encoder: str, text: str, speaker: str | None) -> NDArray[np.float16]:
    return updates.signer_of(encoder).in_context(split_passages(text), speaker).astype(np.float16)


def gist(encoder: str, text: str) -> NDArray[np.float32]:
    return word_vectors(encoder, text, None).astype(np.float32).sum(axis=0)


def rows(*names: str) -> list[dict[str, Any]]:
    texts = [(DATA / f"{name}.jsonl").read_text("utf-8") for name in names]
    return [json.loads(line) for text in texts for line in text.splitlines()]


def labelled() -> list[dict[str, Any]]:
    return rows("personal", "work_and_chat", "varied")


def statements() -> Iterator[Example]:
    """Each labelled text alone and amid talk, and what the update stories add."""
    talk = [row["text"] for row in rows("personal", "work_and_chat") if row["kind"] == "none"]
    for row in labelled():
        text, random_ = row["text"], random.Random(row["text"])
        always = None if row["kind"] == "none" else row.get("always", False)
        yield _alone(text, row["kind"], always)
        other = random_.choice(talk).rstrip(".!?")
        joint = random_.choice([", ", ", ", " ", ". ", ". ", ". "])
        first, second = random_.sample([text.rstrip(".!?"), other], 2)
        joined = f"{first}{joint}{second}"
        if joint != ". ":
            yield _alone(joined, row["kind"], always)
            continue
        speaker = random_.choice(_SPEAKERS)
        for part, start in ((first, 0), (second, len(first) + 2)):
            label = ("none", None) if part is other else (row["kind"], always)
            yield Example(joined, start, min(start + len(part) + 1, len(joined)), speaker, *label)
    yield from _from_updates(random.Random(0))
    yield from _from_frames(random.Random(0))
    requests = [row["request"] for row in labelled() if len(row.get("request", "")) > _SHORT]
    yield from (_alone(text, "none") for text in random.Random(0).sample(requests, 500))


def _from_frames(random_: random.Random) -> Iterator[Example]:
    """Fill each frame at random, so that a topic says nothing of a label. Some come in pairs."""
    written = json.loads((DATA / "frames.json").read_text("utf-8"))
    filled = []
    for row in written["frames"]:
        always = None if row["kind"] == "none" else row.get("always", False)
        for _ in range(row["count"]):
            text = _SLOT.sub(lambda slot: random_.choice(written["fillers"][slot[1]]), row["frame"])
            filled.append((text[0].upper() + text[1:], row["kind"], always))
    random_.shuffle(filled)
    half = len(filled) // 4 * 2
    yield from (_alone(*one) for one in filled[half:])
    for (first, *own), (second, *other) in zip(filled[:half:2], filled[1:half:2], strict=True):
        text = f"{first} {second}"
        yield Example(text, 0, len(first), "user", *own)
        yield Example(text, len(first) + 1, len(text), "user", *other)


def _from_updates(random_: random.Random) -> Iterator[Example]:
    stories = updates.stories()
    own = [story.earlier for story in stories if _OF_SELF.search(story.earlier)]
    yield from (_alone(text, LASTING) for text in random_.sample(own, 1500))
    yield from (_alone(story.cue, "none") for story in random_.sample(stories, 400))
    talk = updates.sentences_of([text for chat in updates.chats() for text in chat])
    plain = [text for text in talk if not (_OF_SELF.search(text) or _STANDING.search(text))]
    yield from (_alone(text, "none") for text in random_.sample(plain, 1200))
    voiced = [one for one in updates.voiced_sentences(random_) if not one.is_own]
    for text, start, end, _ in random_.sample(voiced, 900):
        if (start, end) == sentence_spans(text)[0] and text[:1] not in "\"'" and end == len(text):
            yield _alone(text, "none")
    yield from (_alone(text, "none") for text in random_.sample(plain, min(len(plain), 1500)))


def cues() -> Iterator[Example]:
    """Messages by what they ask for."""
    random_ = random.Random(0)
    asked = [row["request"] for row in labelled() if "request" in row and not row.get("always")]
    written = {row["text"]: row["asks"] for row in rows("cues")}
    texts = dict.fromkeys([text for text in asked if " " in text], "request")
    texts |= {story.cue: "lookup" for story in random_.sample(updates.stories(), 1500)}
    for text, label in (texts | written).items():
        plain = text.lower().rstrip(".?!").replace("'", "")
        for one in dict.fromkeys([plain, _tidied(plain), text] if text in written else [text]):
            one = one if text in written else random.Random(text).choice([plain, _tidied(plain)])
            yield Example(one, 0, len(one), None, label)


def _alone(text: str, label: str, always: bool | None = None) -> Example:
    """Restyle a text at random, so that capitals and stops say nothing of its label."""
    random_ = random.Random(f"style {text}")
    draw = random_.random()
    text = _tidied(text) if draw < 0.45 else text.rstrip(".") if draw < 0.8 else text
    return Example(text, 0, len(text), random_.choice(_SPEAKERS), label, always)


def _tidied(text: str) -> str:
    text = " ".join(_APOSTROPHES.get(word, word) for word in text.split(" "))
    asks = re.match(r"(wh|how|can|could|is|are|do |does|did|should|any)", text, re.IGNORECASE)
    return text[:1].upper() + text[1:] + ("?" if asks else ".") * text[-1:].isalnum()
