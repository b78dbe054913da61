"""Gemini CLI's chats: JSON Lines, where a message is written again as it grows, or one object."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import PurePath

from agidb._base.loose_json import dict_of, dicts_in, parsed, text_of, texts_in
from agidb._base.transcripts.steps import (
    Edit,
    Reader,
    Record,
    Run,
    Step,
    Turn,
    answer_to,
    moment,
    split_tagged,
)

_ROLES = {"user": "user", "gemini": "assistant", "model": "assistant"}
_INSERTED = re.compile(r"<(hook_context|session_context|state_snapshot)>")
_ATTACHED = "--- Content from referenced files ---"
_SETTING = re.compile(r"/[\w:-]+(?: \S+){0,2}")  # "/model pro", but not "/fix the login bug"
_EXIT_CODE = re.compile(r"^Exit Code: (-?\d{1,10})$", re.M)
_FRAME = re.compile(
    r"^(?:</?untrusted_context.*|Output: (?:\(empty\))?|Error: \(none\)"
    r"|(?:Command|Directory|Exit Code|Signal|Background PIDs|Process Group PGID): .*)",
    re.M,
)


class GeminiReader(Reader):
    NAME, TITLE = "gemini-cli", "Gemini CLI"

    def __init__(self) -> None:
        super().__init__()
        self._project_hash: object = None
        self._is_subagent = False

    @staticmethod
    def recognises(first: Record) -> bool:
        kinds = [one.get("type") for one in dicts_in(first.get("messages"))]
        return "sessionId" in first and ("projectHash" in first or "gemini" in kinds)

    def steps(self, record: Record) -> Iterator[Step]:
        if "sessionId" in record:
            self.session_id = text_of(record["sessionId"])
            self._project_hash = record.get("projectHash")
            self._is_subagent = record.get("kind") == "subagent"
        for message in dicts_in(record.get("messages")) or [dict(record)]:
            if not self._is_subagent and (role := _ROLES.get(str(message.get("type")))):
                yield from self._in_message(role, message)

    @staticmethod
    def run_in(event: Record) -> Run:
        output = "\n".join(texts_in(dict_of(event.get("tool_response")).get("llmContent")))
        return _run(dict_of(event.get("tool_input")), output)

    def _in_message(self, role: str, message: Record) -> Iterator[Step]:
        id, at = self.unique(message.get("id"), message), moment(message.get("timestamp"))
        content = message.get("displayContent") or message.get("content") or message.get("parts")
        if isinstance(content, list):
            content = [part for part in content if not dict_of(part).get("thought")]
        text = "\n\n".join(texts_in(content))
        if text := _typed(text) if role == "user" else text:
            yield Step(id, at, Turn(role, text))
        for index, call in enumerate(dicts_in(message.get("toolCalls"))):
            for number, what in enumerate(filter(None, _outcome(call))):
                if isinstance(what, Edit):
                    self._find_folder(what.path)
                yield Step(f"{id}:{index}:{number}", moment(call.get("timestamp")) or at, what)

    def _find_folder(self, path: str) -> None:
        """Find the project among a file's parents, since a chat has only a hash of its path."""
        for parent in map(str, PurePath(path).parents):
            if hashlib.sha256(parent.encode()).hexdigest() == self._project_hash:
                self.folder = parent


def _outcome(call: Record) -> Iterator[Turn | Run | Edit | None]:
    name, given, status = call.get("name"), dict_of(call.get("args")), call.get("status")
    result = dict_of(next(iter(dicts_in(call.get("result"))), {}).get("functionResponse"))
    response = dict_of(result.get("response"))
    output, _ = split_tagged(text_of(response.get("output") or response.get("error")), _INSERTED)
    if name == "run_shell_command" and not given.get("is_background"):
        yield _run(given, output) if status == "success" or _EXIT_CODE.search(output) else None
    elif status != "success":
        return
    elif name in ("write_file", "replace") and (path := text_of(given.get("file_path"))):
        old = given.get("old_string") or dict_of(call.get("resultDisplay")).get("originalContent")
        yield Edit(path, text_of(old), text_of(given.get("new_string") or given.get("content")))
    elif name == "ask_user":
        answers = dict_of((parsed(output) or {}).get("answers"))
        for number, question in enumerate(dicts_in(given.get("questions"))):
            yield answer_to(question, answers.get(str(number)))


def _run(given: Record, output: str) -> Run:
    *_, status = ["0", *_EXIT_CODE.findall(output)]
    command, folder = text_of(given.get("command")), text_of(given.get("dir_path"))
    return Run(command, int(status), _FRAME.sub("", output).strip(), folder)


def _typed(text: str) -> str:
    typed, _ = split_tagged(text.partition(_ATTACHED)[0], _INSERTED)
    return "" if _SETTING.fullmatch(typed) else typed
