"""Codex's rollouts. Most things are there twice: as the model saw them, and as an event."""

import re
import shlex
from collections.abc import Iterator
from urllib.parse import unquote

from agidb._base.loose_json import dict_of, dicts_in, list_of, parsed, text_of, texts_in
from agidb._base.transcripts.steps import (
    DamagedRecordError,
    Edit,
    Reader,
    Record,
    Run,
    Step,
    Turn,
    answer_to,
    edit_from_diff,
    edits_in_patch,
    moment,
    status_of,
)

_SHELL_TOOLS = ("shell", "shell_command", "exec_command")
_INSERTED = re.compile(
    r"<(?:environment_context|user_instructions|turn_aborted|user_shell_command|user_action|skill"
    r"|subagent_notification|hook_prompt|recommended_plugins|[a-z_]{1,30}_context|/?image)\b"
    r"|# AGENTS\.md instructions"
)
_REQUEST_MARK = "## My request for Codex:"  # an editor puts its open files in front of this
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d{1,10})$", re.M)


class CodexReader(Reader):
    NAME, TITLE = "codex", "Codex"

    def __init__(self) -> None:
        super().__init__()
        self._calls: dict[str, Record] = {}
        self._is_subagent = False

    @staticmethod
    def recognises(first: Record) -> bool:
        kinds = ("session_meta", "response_item", "event_msg", "turn_context")
        return first.get("type") in kinds and isinstance(first.get("payload"), dict)

    def steps(self, record: Record) -> Iterator[Step]:
        kind, payload = record.get("type"), dict_of(record.get("payload"))
        if kind == "session_meta" and not self.session_id:  # a fork also has its parent's
            self.session_id, self.folder = text_of(payload.get("id")), text_of(payload.get("cwd"))
            self._is_subagent = "subagent" in dict_of(payload.get("source"))
        if self._is_subagent or kind not in ("response_item", "event_msg"):
            return
        item = dict_of(payload.get("item")) or payload
        found = self._seen_by_model(item) if kind == "response_item" else _told_by_event(item)
        for number, what in enumerate(filter(None, found)):
            id = self.unique(item.get("call_id") or item.get("id"), record)
            yield Step(f"{id}:{number}", moment(record.get("timestamp")), what)

    @staticmethod
    def run_in(event: Record) -> Run:
        command = _command(dict_of(event.get("tool_input")).get("command"))
        return Run(command, *_result(event.get("tool_response")))

    def _seen_by_model(self, item: Record) -> Iterator[Turn | Run | Edit | None]:
        kind, call_id = item.get("type"), str(item.get("call_id"))
        if kind == "message" and item.get("role") in ("user", "assistant"):
            yield _turn(item)
        elif kind in ("function_call", "custom_tool_call"):
            self._calls[call_id] = item
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from _outcome(self._calls.pop(call_id, {}), item.get("output"))


def _turn(message: Record) -> Turn | None:
    if not isinstance(content := message.get("content"), str | list):
        raise DamagedRecordError
    if message["role"] == "user":
        about = dict_of(message.get("internal_chat_message_metadata_passthrough"))
        origins = [
            dict_of(one.get("provenance")) for one in dicts_in(about.get("content_item_metadata"))
        ]
        if isinstance(content, list) and len(origins) == len(content):
            pairs = zip(content, origins, strict=True)
            content = [block for block, origin in pairs if origin.get("type", "user") == "user"]
        typed = (text for text in texts_in(content) if not _INSERTED.match(text))
        content = [text.rpartition(_REQUEST_MARK)[2] for text in typed]
    text = "\n\n".join(texts_in(content))
    return Turn(message["role"], text) if text else None


def _told_by_event(item: Record) -> Iterator[Run | Edit]:
    kind, status = item.get("type"), status_of(item.get("exit_code"))
    if kind in ("CommandExecution", "exec_command_end"):
        if status is not None and item.get("status") != "declined":
            folder = text_of(item.get("cwd"))
            if folder.startswith("file://"):
                folder = re.sub(r"^file://(?:/(?=\w:))?", "", unquote(folder))
            output = text_of(item.get("aggregated_output"))
            yield Run(_command(item.get("command")), status, output, folder)
    elif kind in ("FileChange", "patch_apply_end") and (
        item.get("success") or item.get("status") == "completed"
    ):
        for path, change in dict_of(item.get("changes")).items():
            if dict_of(change).get("type") == "add":
                yield Edit(text_of(path), new=text_of(change.get("content")))
            else:
                yield edit_from_diff(text_of(path), text_of(dict_of(change).get("unified_diff")))


def _outcome(call: Record, output: object) -> Iterator[Turn | Run | Edit | None]:
    """Yield what a tool did. Older versions write no event for it."""
    name, given = call.get("name"), parsed(call.get("arguments") or call.get("input")) or {}
    if name == "request_user_input":
        answers = dict_of((parsed(output) or {}).get("answers"))
        for question in dicts_in(given.get("questions")):
            if not question.get("isSecret"):
                answer = dict_of(answers.get(str(question.get("id"))))
                yield answer_to(question, answer.get("answers"))
        return
    status, text = _result(output)
    if name in _SHELL_TOOLS and status is not None:
        command = _command(given.get("command") or given.get("cmd"))
        yield Run(command, status, text, text_of(given.get("workdir")))
    elif name == "apply_patch" and status == 0:
        yield from edits_in_patch(text_of(given.get("input") or call.get("input")))


def _result(output: object) -> tuple[int | None, str]:
    text = "\n".join(texts_in(output))
    wrapped = parsed(text) or {}
    if (status := status_of(dict_of(wrapped.get("metadata")).get("exit_code"))) is not None:
        return status, text_of(wrapped.get("output"))
    heading, mark, rest = text.partition("\nOutput:")
    found = _EXIT_CODE.search(heading) if mark else None
    return (int(found[1]), rest.strip()) if found else (None, text)


def _command(given: object) -> str:
    words = [*map(text_of, list_of(given))]
    if len(words) > 2 and words[-2].lower() in ("-c", "-lc", "-command") and "sh" in words[0]:
        return words[-1]
    return shlex.join(words) or text_of(given)
