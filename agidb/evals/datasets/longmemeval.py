"""LongMemEval (Wu et al., 2024): each question has a haystack of sessions of its own."""

import re
from datetime import UTC, datetime
from typing import Any

from agidb.evals.datasets.records import Conversation, Message, Question, require_unique
from agidb.evals.files import PathLike, expecting, objects, read_json, text

_FORMAT = "LongMemEval's JSON list of objects with question and haystack_sessions"
_HAYSTACK = ("haystack_session_ids", "haystack_dates", "haystack_sessions")
_WEEKDAY = re.compile(r"\s*\(\w+\)")


def read_longmemeval(path: PathLike) -> list[Conversation]:
    """Read a conversation for each question. Those whose id ends in `_abs` have no evidence.

    A file whose questions have their evidence `turns` alone, and no haystacks, is read as one
    conversation, of all the user's turns.
    """
    conversations = []
    with expecting(_FORMAT, path):
        entries = list(objects(read_json(path), "the file"))
        if entries and "turns" in entries[0]:
            return [_evidence_only(entries)]
        for number, entry in enumerate(entries, start=1):
            with expecting(_FORMAT, f"{path}, question {number}"):
                conversations.append(_conversation(entry))
        require_unique((conversation.name for conversation in conversations), "question_id")
        if not conversations:
            raise ValueError("it holds no questions")
    return conversations


def _evidence_only(entries: list[dict[str, Any]]) -> Conversation:
    """A question that only the assistant's turns answer is left out, with those turns."""
    messages: dict[tuple[datetime, str], Message] = {}
    questions = []
    for entry in entries:
        evidence = set()
        for turn in objects(entry["turns"], "turns"):
            if text(turn, "speaker") == "user":
                at, said = _moment(text(turn, "at")), text(turn, "text")
                message = Message(str(len(messages)), said, "user", at.isoformat(), at)
                evidence.add(messages.setdefault((at, said), message).id)
        asked, answer = text(entry, "question"), str(entry["answer"])
        if str(entry["id"]).endswith("_abs"):
            questions.append(Question(asked, frozenset(), "abstention", answer))
        elif evidence:
            questions.append(Question(asked, frozenset(evidence), text(entry, "type"), answer))
    in_order = sorted(messages.values(), key=lambda message: message.at)
    return Conversation("evidence", tuple(in_order), tuple(questions))


def _conversation(entry: dict[str, Any]) -> Conversation:
    name = str(entry["question_id"])
    messages, marked = _haystack(entry)
    if name.endswith("_abs"):
        category, sessions, evidence = "abstention", frozenset[str](), frozenset[str]()
    else:
        category = text(entry, "question_type")
        if not isinstance(entry["answer_session_ids"], list):
            raise ValueError("'answer_session_ids' is not a list")
        sessions = frozenset(map(str, entry["answer_session_ids"]))
        evidence = frozenset(marked or (m.id for m in messages if m.session in sessions))
        if not evidence:
            raise ValueError("no turn has has_answer, and no answer session is in the haystack")
    answer = None if entry.get("answer") is None else str(entry["answer"])
    asked_at = _moment(text(entry, "question_date"))
    question = Question(text(entry, "question"), evidence, category, answer, asked_at, sessions)
    return Conversation(name, tuple(messages), (question,))


def _haystack(entry: dict[str, Any]) -> tuple[list[Message], list[str]]:
    """Return the messages, and the ids of those that are marked as holding the answer."""
    columns = [entry[key] for key in _HAYSTACK]
    if len(set(map(len, columns))) > 1:
        raise ValueError(f"{', '.join(_HAYSTACK)} differ in length")
    messages, marked = [], []
    for position, (session, date, turns) in enumerate(zip(*columns, strict=True)):
        at = _moment(date)
        for number, turn in enumerate(objects(turns, f"session {session}")):
            if not text(turn, "content").strip():
                continue
            turn_id = f"{position}:{number}"  # by position, since a haystack may repeat a session
            messages.append(Message(turn_id, turn["content"], text(turn, "role"), str(session), at))
            if turn.get("has_answer") not in (None, True, False):
                raise ValueError(f"'has_answer' is {turn['has_answer']!r}, not true or false")
            if turn.get("has_answer"):
                marked.append(turn_id)
    return messages, marked


def _moment(written: str) -> datetime:
    """Parse "2023/05/20 (Sat) 02:21", or ISO 8601."""
    moment = datetime.fromisoformat(_WEEKDAY.sub("", written).strip().replace("/", "-"))
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
