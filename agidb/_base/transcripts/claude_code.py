"""Claude Code's transcripts. A tool's call and its result are on separate lines."""

import re
from collections.abc import Iterator

from agidb._base.loose_json import dict_of, dicts_in, text_of, texts_in
from agidb._base.transcripts.steps import (
    DamagedRecordError,
    Edit,
    Reader,
    Record,
    Run,
    Step,
    Turn,
    answer_to,
    digest,
    moment,
    split_tagged,
)

_ONLY_HERE = ("parentUuid", "leafUuid", "isSidechain", "isSnapshotUpdate", "snapshot")
_PLAIN_MESSAGE = ("text", "content", "body", "message")
_HIDDEN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_SHELL_TOOLS = ("Bash", "PowerShell")
_INSERTED = re.compile(
    r"<(system-reminder|command-(?:name|message|args|contents)|local-command-[a-z]{1,10}"
    r"|bash-(?:input|stdout|stderr)|ide_[a-z_]{1,20}|task-notification|user-prompt-submit-hook)>"
)
_INTERRUPTION = re.compile(r"\[Request interrupted by user[^\]]*\]")
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (\d{1,10})\s*")
_NEVER_RAN = re.compile(
    r"<tool_use_error>|\A.{0,200}(?:user doesn't want|interrupted by user|requires? approval"
    r"|requested permissions|Permission (?:to use|for this)|was blocked|hook error)"
)
_MIN_COMMAND_WORDS = 3  # "/fix the login bug" is a request, and "/model opus" a setting


class ClaudeCodeReader(Reader):
    NAME, TITLE = "claude-code", "Claude Code"

    def __init__(self) -> None:
        super().__init__()
        self._calls: dict[str, tuple[Record, str]] = {}

    @staticmethod
    def recognises(first: Record) -> bool:
        if "type" not in first:
            return False
        if any(name in first for name in _ONLY_HERE) or first["type"] == "queue-operation":
            return True
        return ("sessionId" in first or "uuid" in first) and not any(
            isinstance(first.get(name), str) for name in _PLAIN_MESSAGE
        )

    def steps(self, record: Record) -> Iterator[Step]:
        role, message = record.get("type"), dict_of(record.get("message"))
        self.folder = self.folder or text_of(record.get("cwd"))
        if any(map(record.get, _HIDDEN)) or (role == "user" and not _is_from_person(record)):
            return
        if role == "attachment" and (prompt := _queued_prompt(dict_of(record.get("attachment")))):
            role, message = "user", {"content": prompt}
        if role not in ("user", "assistant") or message.get("model") == "<synthetic>":
            return
        if not isinstance(content := message.get("content"), str | list):
            raise DamagedRecordError
        self.session_id = text_of(record.get("sessionId"))
        id, at = text_of(record.get("uuid")) or digest(record), moment(record.get("timestamp"))
        blocks = dicts_in(content)
        texts = texts_in(
            [one for one in blocks if one.get("type") == "text"] if blocks else content
        )
        if text := "\n\n".join(filter(None, map(_typed, texts) if role == "user" else texts)):
            yield Step(id, at, Turn(role, text))
        for number, what in enumerate(self._done(blocks, record)):
            yield Step(f"{id}:{number}", at, what)

    @staticmethod
    def run_in(event: Record) -> Run:
        command = text_of(dict_of(event.get("tool_input")).get("command"))
        if error := text_of(event.get("error")):
            return _failed_run(command, error) or Run(command, 0, "")
        streams = map(dict_of(event.get("tool_response")).get, ("stdout", "stderr"))
        return Run(command, 0, "\n".join(map(text_of, streams)))

    def _done(self, blocks: list[dict[str, object]], record: Record) -> Iterator[Turn | Run | Edit]:
        for block in blocks:
            if block.get("type") == "tool_use":
                self._calls[str(block.get("id"))] = block, text_of(record.get("cwd"))
            elif block.get("type") == "tool_result":
                call, folder = self._calls.pop(str(block.get("tool_use_id")), ({}, ""))
                details = dict_of(record.get("toolUseResult"))
                yield from filter(None, _outcome(call, folder, block, details))


def _outcome(
    call: Record, folder: str, result: Record, details: Record
) -> Iterator[Turn | Run | Edit | None]:
    name, given = call.get("name"), dict_of(call.get("input"))
    command, output = text_of(given.get("command")), "\n".join(texts_in(result.get("content")))
    if result.get("is_error"):
        yield _failed_run(command, output, folder) if name in _SHELL_TOOLS else None
    elif name in _SHELL_TOOLS:
        unfinished = given.get("run_in_background") or details.get("backgroundTaskId")
        yield None if unfinished or details.get("interrupted") else Run(command, 0, output, folder)
    elif name in _EDITING_TOOLS:
        path = text_of(given.get("file_path") or given.get("notebook_path"))
        change = next(iter(dicts_in(given.get("edits"))), given)
        new = change.get("new_string") or given.get("content") or given.get("new_source")
        old = change.get("old_string") or details.get("originalFile")
        yield Edit(path, text_of(old), text_of(new)) if path else None
    elif name in ("AskUserQuestion", None):
        asked = {text_of(one.get("question")): one for one in dicts_in(given.get("questions"))}
        for question, answer in dict_of(details.get("answers")).items():
            yield answer_to(asked.get(question, {"question": question}), answer)


def _failed_run(command: str, error: str, folder: str = "") -> Run | None:
    if found := _EXIT_CODE.match(error):
        return Run(command, int(found[1]), error[found.end() :], folder)
    return None if _NEVER_RAN.search(error) else Run(command, None, error, folder)


def _is_from_person(record: Record) -> bool:
    """Return whether a person wrote it. Agents and background tasks name their origin."""
    return dict_of(record.get("origin")).get("kind") not in ("peer", "task-notification")


def _queued_prompt(attachment: Record) -> object:
    """Return what was typed while the assistant worked, which is never a user's line."""
    if attachment.get("type") != "queued_command":
        return None
    is_typed = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
    return attachment.get("prompt") if is_typed and _is_from_person(attachment) else None


def _typed(text: str) -> str:
    """Return what the user typed, without the tagged blocks that the client puts beside it."""
    typed, inserted = split_tagged(text, _INSERTED)
    request = inserted.get("command-args", "")
    if len(request.split()) >= _MIN_COMMAND_WORDS:
        return f"{inserted.get('command-name', '')} {request}".strip()
    return "" if _INTERRUPTION.fullmatch(typed) else typed
