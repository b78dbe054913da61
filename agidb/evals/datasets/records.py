"""The shape that every data set is read into. Times are in UTC, since none of them names a zone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class Message:
    id: str
    text: str
    speaker: str
    session: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    evidence: frozenset[str]
    """The ids of the messages that answer it. Empty if the conversation holds no answer."""
    category: str
    answer: str | None = None
    asked_at: datetime | None = None
    sessions: frozenset[str] = frozenset()
    """The sessions that answer it, where a data set labels them apart from the messages."""

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise ValueError("a question is blank")


@dataclass(frozen=True, slots=True)
class Conversation:
    """What one store is told, in order, and what it is then asked."""

    name: str
    messages: tuple[Message, ...]
    questions: tuple[Question, ...]

    def __post_init__(self) -> None:
        if not self.messages:
            raise ValueError("it has no messages")
        require_unique((message.id for message in self.messages), "message id")


def require_unique(names: Iterable[str], kind: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"the {kind} {name!r} is used {count} times")
