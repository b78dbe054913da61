"""Reading Claude Code's transcripts: what was said and which files were edited, without the noise.

The format is JSON Lines and is not documented, so whatever is unknown is passed over.
"""

import hashlib
import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, BinaryIO

from agidb._base.text_files import detect_encoding
from agidb.errors import InputError

MAX_LINE_BYTES = 1 << 26

_ROLES = ("user", "assistant")
_HIDDEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_INSERTED = re.compile(
    r"<(system-reminder|command-(?:name|message|args|contents)|local-command-[a-z]{1,10}"
    r"|bash-(?:input|stdout|stderr)|ide_[a-z_]{1,20}|task-notification|user-prompt-submit-hook)>"
)
_INTERRUPTION = re.compile(r"\[Request interrupted by user[^\]]*\]")
_MIN_COMMAND_WORDS = 3  # "/fix the login bug" is a request, and "/model opus" a setting


@dataclass(frozen=True, slots=True)
class Turn:
    role: str
    """Either "user" or "assistant"."""
    text: str
    at: datetime | None


@dataclass(frozen=True, slots=True)
class Line:
    end: int
    """The offset from which to read on."""
    id: str = ""
    """It stays the same when a session is resumed or forked into another file."""
    session_id: str | None = None
    folder: str | None = None
    turn: Turn | None = None
    edits: Mapping[str, str] = field(default_factory=dict)
    """The file that each editing call names, by the call's id."""
    failed_calls: tuple[str, ...] = ()
    damaged: bool = False


def read(path: str | os.PathLike[str], start: int = 0) -> Iterator[Line]:
    """Yield each line from an offset on. A last line still being written is left for later."""
    with open(path, "rb") as file:
        if "16" in detect_encoding(io.BytesIO(file.read(4))):
            raise InputError(f"{os.fspath(path)} is in UTF-16; save it as UTF-8")
        file.seek(start)
        while raw := file.readline(MAX_LINE_BYTES):
            record = _parsed(raw)
            if record is None and not raw.endswith(b"\n") and not _skip_line(file, len(raw)):
                return
            end = file.tell()
            yield Line(end, damaged=True) if record is None else _line(record, raw, end)


def well_formed(text: str) -> str:
    """Replace half emojis, which JavaScript leaves and UTF-8 cannot hold."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def _skip_line(file: BinaryIO, read_so_far: int) -> bool:
    """Skip the rest of an overlong line. Return False if the line has no end yet."""
    while read_so_far == MAX_LINE_BYTES and (rest := file.readline(MAX_LINE_BYTES)):
        if rest.endswith(b"\n"):
            return True
        read_so_far = len(rest)
    return False


def _parsed(raw: bytes) -> dict[str, Any] | None:
    try:
        record = json.loads(raw.strip() or b"{}")
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def _line(record: dict[str, Any], raw: bytes, end: int) -> Line:
    role, message = record.get("type"), record.get("message")
    if any(map(record.get, _HIDDEN)) or (role == "user" and not _is_from_person(record)):
        return Line(end)
    if role == "attachment" and (prompt := _queued_prompt(record.get("attachment"))):
        role, message = "user", {"content": prompt}
    if role not in _ROLES:  # someone's words under an unknown type must not be lost unseen
        return Line(end, damaged=isinstance(message, dict) and message.get("role") in _ROLES)
    content = message.get("content") if isinstance(message, dict) else None
    if not isinstance(message, dict) or not isinstance(content, str | list):
        return Line(end, damaged=True)
    if message.get("model") == "<synthetic>":
        return Line(end)
    given = [{"type": "text", "text": content}] if isinstance(content, str) else content
    blocks = [block for block in given if isinstance(block, dict)]
    texts = [_text(block, "text") or "" for block in blocks if block.get("type") == "text"]
    said = map(_typed if role == "user" else str.strip, texts)
    text = "\n\n".join(filter(None, said))
    return Line(
        end,
        id=_text(record, "uuid") or hashlib.sha256(raw.strip()).hexdigest()[:32],
        session_id=_text(record, "sessionId"),
        folder=_text(record, "cwd"),
        turn=Turn(role, text, _moment(record.get("timestamp"))) if text else None,
        edits=dict(_edits(blocks)),
        failed_calls=tuple(str(one.get("tool_use_id")) for one in blocks if one.get("is_error")),
    )


def _is_from_person(record: dict[str, Any]) -> bool:
    """Return whether a person wrote it. Agents and background tasks name their origin."""
    origin = record.get("origin")
    return not isinstance(origin, dict) or origin.get("kind") not in ("peer", "task-notification")


def _queued_prompt(attachment: object) -> object:
    """Return what was typed while the assistant worked, which is never a user's line."""
    if not isinstance(attachment, dict) or attachment.get("type") != "queued_command":
        return None
    is_typed = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
    return attachment.get("prompt") if is_typed and _is_from_person(attachment) else None


def _edits(blocks: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    for block in blocks:
        given = block.get("input")
        edits = block.get("name") in _EDITING_TOOLS and isinstance(given, dict)
        if edits and (path := _text(given, "file_path") or _text(given, "notebook_path")):
            yield _text(block, "id") or path, path


def _typed(text: str) -> str:
    """Return what the user typed, without the tagged blocks that the client puts beside it."""
    kept, inserted, unclosed, end = [], {}, set(), 0
    for tag in _INSERTED.finditer(text):
        if tag.start() < end or tag[1] in unclosed:
            continue
        closing = text.find(f"</{tag[1]}>", tag.end())
        if closing < 0:
            unclosed.add(tag[1])
            continue
        kept.append(text[end : tag.start()])
        inserted[tag[1]] = text[tag.end() : closing].strip()
        end = closing + len(tag[0]) + 1
    request = inserted.get("command-args", "")
    if len(request.split()) >= _MIN_COMMAND_WORDS:
        return f"{inserted.get('command-name', '')} {request}".strip()
    typed = "".join([*kept, text[end:]]).strip()
    return "" if _INTERRUPTION.fullmatch(typed) else typed


def _text(record: Any, name: str) -> str | None:
    value = record.get(name)
    return well_formed(value) if isinstance(value, str) and value.strip() else None


def _moment(value: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(value))
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
