"""LoCoMo (Maharana et al., 2024): two friends who talk over many months."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from agidb.evals.datasets.records import Conversation, Message, Question, require_unique
from agidb.evals.files import PathLike, expecting, objects, read_json, text, whole_number

_FORMAT = "LoCoMo's JSON list of objects with conversation and qa"
CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_ADVERSARIAL = 5  # a false premise, and so no answer to find
_SESSION = re.compile(r"session_(\d+)")
_TURN_ID = re.compile(r"D:?(\d+):(\d+)")  # loose, since a few labels are malformed


def read_locomo(path: PathLike) -> list[Conversation]:
    """Read a file's conversations, with those questions of categories 1 to 4 that cite evidence."""
    conversations = []
    with expecting(_FORMAT, path):
        for number, sample in enumerate(objects(read_json(path), "the file"), start=1):
            with expecting(_FORMAT, f"{path}, conversation {number}"):
                name = str(sample.get("sample_id") or number)
                messages = tuple(_messages(sample["conversation"]))
                conversations.append(Conversation(name, messages, tuple(_questions(sample))))
        require_unique((conversation.name for conversation in conversations), "sample_id")
        if not conversations:
            raise ValueError("it holds no conversations")
    return conversations


def sessions_of(dialogue: dict[str, Any]) -> list[str]:
    """Return the keys that hold sessions, in order."""
    found = sorted((int(hit[1]), hit[0]) for hit in map(_SESSION.fullmatch, dialogue) if hit)
    return [session for _, session in found]


def with_caption(said: str, turn: dict[str, Any]) -> str:
    return f"{said} [shares {text(turn, 'blip_caption')}]" if turn.get("blip_caption") else said


def _messages(dialogue: dict[str, Any]) -> Iterator[Message]:
    for session in sessions_of(dialogue):
        began = text(dialogue, f"{session}_date_time").strip()
        at = datetime.strptime(began, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for turn in objects(dialogue[session], session):
            said = with_caption(text(turn, "text"), turn)
            (turn_id,) = _turn_ids(text(turn, "dia_id")) or [turn["dia_id"]]
            if said.strip():
                yield Message(turn_id, said, text(turn, "speaker").strip(), session, at)


def _questions(sample: dict[str, Any]) -> Iterator[Question]:
    for entry in objects(sample["qa"], "qa"):
        category = whole_number(entry["category"], "a category")
        if category == _ADVERSARIAL:
            continue
        if category not in CATEGORIES:
            raise ValueError(f"category {category} is not from 1 to 5")
        if evidence := frozenset(_turn_ids(str(entry["evidence"]))):
            answer = None if entry.get("answer") is None else str(entry["answer"])
            yield Question(text(entry, "question"), evidence, CATEGORIES[category], answer)


def _turn_ids(label: str) -> list[str]:
    return [f"D{int(session)}:{int(turn)}" for session, turn in _TURN_ID.findall(label)]
