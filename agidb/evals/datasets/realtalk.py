"""REALTALK (Lee et al., 2025): two real people who message each other for three weeks."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agidb.errors import InputError
from agidb.evals.datasets.locomo import CATEGORIES, sessions_of, with_caption
from agidb.evals.datasets.records import Conversation, Message, Question
from agidb.evals.files import PathLike, expecting, objects, read_json, text, whole_number

_FORMAT = "REALTALK's JSON object of sessions and qa"
_TURN_ID = re.compile(r"D\d+:\d+")


def read_realtalk(path: PathLike) -> list[Conversation]:
    """Read a chat's file, or a folder of them, with those questions that cite evidence."""
    files = sorted(Path(path).glob("*.json")) if Path(path).is_dir() else [Path(path)]
    if not files:
        raise InputError(f"{path} holds no REALTALK chats; name a JSON file, or a folder of them")
    return [_conversation(file) for file in files]


def _conversation(file: Path) -> Conversation:
    with expecting(_FORMAT, file):
        chat = read_json(file)
        if not isinstance(chat, dict):
            raise ValueError("the file is not an object")
        return Conversation(file.stem, tuple(_messages(chat)), tuple(_questions(chat)))


def _messages(chat: dict[str, Any]) -> Iterator[Message]:
    for session in sessions_of(chat):
        for turn in objects(chat[session], session):
            at = datetime.strptime(text(turn, "date_time"), "%d.%m.%Y, %H:%M:%S").replace(
                tzinfo=UTC
            )
            if (said := with_caption(text(turn, "clean_text"), turn)).strip():
                yield Message(
                    text(turn, "dia_id"), said, text(turn, "speaker").strip(), session, at
                )


def _questions(chat: dict[str, Any]) -> Iterator[Question]:
    for entry in objects(chat["qa"], "qa"):
        category = whole_number(entry["category"], "a category")
        if category not in CATEGORIES:
            raise ValueError(f"category {category} is not from 1 to {len(CATEGORIES)}")
        if evidence := frozenset(_TURN_ID.findall(str(entry["evidence"]))):
            answer = None if entry.get("answer") is None else str(entry["answer"])
            yield Question(text(entry, "question"), evidence, CATEGORIES[category], answer)
