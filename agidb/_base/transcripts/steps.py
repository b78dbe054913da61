"""What every client's transcript is read into, and what its reader must provide."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, ClassVar

from agidb._base.loose_json import dict_of, dicts_in, text_of

Record = Mapping[str, Any]

_MIN_UNIQUE_ID = 20  # characters
_ASKS_FOR_SECRET = re.compile(r"pass(word|phrase|code)|secret|token|\bkey\b|\bpin\b", re.I)


@dataclass(frozen=True, slots=True)
class Turn:
    role: str
    """Either "user" or "assistant"."""
    text: str
    is_answer: bool = False
    """Whether it is the user's answer to a question that a tool asked."""


@dataclass(frozen=True, slots=True)
class Run:
    """A shell command that has ended."""

    command: str
    status: int | None
    """None if the client does not say."""
    output: str
    folder: str = ""
    """Where it began, if that is known."""


@dataclass(frozen=True, slots=True)
class Edit:
    """A change that an editing tool made."""

    path: str
    old: str = ""
    new: str = ""


@dataclass(frozen=True, slots=True)
class Step:
    id: str
    """It stays the same when a session is resumed or forked into another file."""
    at: datetime | None
    what: Turn | Run | Edit


class DamagedRecordError(Exception):
    """A record of a known kind lacks what that kind must hold."""


class Reader:
    """Reads one transcript's records, in order. A kind that it does not know has no steps."""

    NAME: ClassVar[str]
    TITLE: ClassVar[str]

    def __init__(self) -> None:
        self.session_id = ""
        self.folder = ""
        """Where the session began, once a record has shown it."""

    @staticmethod
    def recognises(first: Record) -> bool:
        """Return whether a transcript that starts with this record is this client's."""
        raise NotImplementedError

    def steps(self, record: Record) -> Iterator[Step]:
        raise NotImplementedError

    @staticmethod
    def run_in(event: Record) -> Run:
        """Return the command that a hook's event tells of."""
        raise NotImplementedError

    def unique(self, id: object, record: Record) -> str:
        """Return an id that no other session has: some versions only number their messages."""
        given = text_of(id) or digest(record)
        return given if len(given) >= _MIN_UNIQUE_ID else f"{self.session_id}:{given}"


def answer_to(question: object, answer: object) -> Turn | None:
    """Return the user's answer as a statement that stands alone."""
    asked = text_of(dict_of(question).get("question"))
    parts = answer if isinstance(answer, list) else [answer]
    chosen = ", ".join(filter(None, map(text_of, parts)))
    if not (asked and chosen):
        return None
    offered = [option.get("label") for option in dicts_in(dict_of(question).get("options"))]
    if _ASKS_FOR_SECRET.search(asked) and " " not in chosen and chosen not in offered:
        chosen = "[secret]"  # the label that masking goes by is in the question
    return Turn("user", f'Asked "{asked}", I decided: {chosen}', is_answer=True)


def edits_in_patch(patch: str) -> Iterator[Edit]:
    """Yield the changes of a patch in OpenAI's format, which several clients use."""
    _, *pieces = re.split(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", patch)
    for path, diff in zip(pieces[::2], pieces[1::2], strict=True):
        yield edit_from_diff(path.strip(), diff)


def edit_from_diff(path: str, diff: str) -> Edit:
    lines = [line for line in diff.splitlines() if not line.startswith(("--- ", "+++ "))]
    old, new = ("\n".join(line[1:] for line in lines if line[:1] == sign) for sign in "-+")
    return Edit(path, old, new)


def split_tagged(text: str, tags: re.Pattern[str]) -> tuple[str, dict[str, str]]:
    """Return a text without the blocks that `tags` opens, and those blocks by name."""
    kept, blocks, unclosed, end = [], {}, set(), 0
    for tag in tags.finditer(text):
        if tag.start() < end or tag[1] in unclosed:
            continue
        closing = text.find(f"</{tag[1]}>", tag.end())
        if closing < 0:
            unclosed.add(tag[1])
            continue
        kept.append(text[end : tag.start()])
        blocks[tag[1]] = text[tag.end() : closing].strip()
        end = closing + len(f"</{tag[1]}>")
    return "".join([*kept, text[end:]]).strip(), blocks


def status_of(value: object) -> int | None:
    return value if isinstance(value, int) else None


def moment(value: object) -> datetime | None:
    """Return the time in an ISO text, or in milliseconds since 1970."""
    try:
        if isinstance(value, int):
            return datetime.fromtimestamp(value / 1000, UTC)
        at = datetime.fromisoformat(str(value))
    except (ValueError, OverflowError, OSError):
        return None
    return at if at.tzinfo else at.replace(tzinfo=UTC)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]
