"""BEAM (Tavakoli et al., 2025): a user and an assistant who write long messages."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agidb.errors import InputError
from agidb.evals.datasets.records import Conversation, Message, Question
from agidb.evals.files import PathLike, expecting, objects, read_json, text, whole_number

_CHAT_FILES = ("chat_trunecated.json", "chat.json")  # so spelt, and preferred where there is one
_QUESTIONS_FILE = "probing_questions/probing_questions.json"
_ANSWER_KEYS = ("answer", "ideal_answer", "ideal_response", "ideal_summary", "expected_compliance")
_TRAILING_MARK = re.compile(r"->->[^\n>]{0,24}\s*\Z")


def read_beam(path: PathLike) -> list[Conversation]:
    """Read the chat in a folder, or those in its subfolders. Abstentions have no evidence."""
    root = Path(path)
    folders = [root] if _chat_file(root) else filter(_chat_file, root.glob("*/"))
    in_order = sorted(folders, key=lambda folder: (len(folder.name), folder.name))
    if not in_order:
        raise InputError(
            f"{path} holds no BEAM chats; name a folder with chat.json and {_QUESTIONS_FILE}, "
            "or a folder of such folders"
        )
    return [_conversation(folder) for folder in in_order]


def _chat_file(folder: Path) -> Path | None:
    return next((folder / name for name in _CHAT_FILES if (folder / name).is_file()), None)


def _conversation(folder: Path) -> Conversation:
    with expecting("BEAM's JSON object of question lists", folder / _QUESTIONS_FILE):
        questions = tuple(_questions(read_json(folder / _QUESTIONS_FILE)))
    chat = _chat_file(folder) or folder
    with expecting("BEAM's JSON list of batches with turns", chat):
        messages = tuple(_messages(read_json(chat)))
        return Conversation(f"beam-{folder.resolve().name}", messages, questions)


def _messages(batches: object) -> Iterator[Message]:
    anchor = None
    for number, batch in enumerate(objects(batches, "the file"), start=1):
        turns = [turn for exchange in batch["turns"] for turn in objects(exchange, "a turn")]
        # A chat's opening turns may come before its first anchor.
        anchor = (
            batch.get("time_anchor")
            or anchor
            or next((turn["time_anchor"] for turn in turns if turn.get("time_anchor")), None)
        )
        for turn in turns:
            anchor = turn.get("time_anchor") or anchor
            if anchor is None:
                raise ValueError(f"batch {number} has no time_anchor")
            at = datetime.strptime(anchor.strip(), "%B-%d-%Y").replace(tzinfo=UTC)
            if said := _TRAILING_MARK.sub("", text(turn, "content")).strip():
                yield Message(_id(turn["id"]), said, text(turn, "role"), f"batch_{number}", at)


def _questions(by_category: dict[str, Any]) -> Iterator[Question]:
    if not isinstance(by_category, dict):
        raise ValueError("the file is not an object")
    for category, entries in by_category.items():
        for entry in objects(entries, category):
            abstains = category == "abstention"
            cited = None if abstains else entry.get("source_chat_ids")
            evidence = frozenset(() if cited is None else _nested_ids(cited))
            answer = next((str(entry[key]) for key in _ANSWER_KEYS if entry.get(key)), None)
            if evidence or abstains:
                yield Question(text(entry, "question"), evidence, category, answer)


def _nested_ids(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _nested_ids(item)
    else:
        yield _id(value)


def _id(value: object) -> str:
    return str(whole_number(value, "a message id"))
