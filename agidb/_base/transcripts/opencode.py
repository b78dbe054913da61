"""opencode's sessions, as `opencode export` prints them and as agidb's plugin passes them on."""

from collections.abc import Iterator

from agidb._base.loose_json import dict_of, dicts_in, list_of, text_of
from agidb._base.transcripts.steps import (
    Edit,
    Reader,
    Record,
    Run,
    Step,
    Turn,
    answer_to,
    edits_in_patch,
    moment,
    status_of,
)


class OpencodeReader(Reader):
    NAME = TITLE = "opencode"

    @staticmethod
    def recognises(first: Record) -> bool:
        id = text_of(dict_of(first.get("info")).get("id"))
        return id.startswith("ses_") and "messages" in first

    def steps(self, record: Record) -> Iterator[Step]:
        info = dict_of(record.get("info"))
        self.session_id, self.folder = text_of(info.get("id")), text_of(info.get("directory"))
        for message in [] if info.get("parentID") else dicts_in(record.get("messages")):
            about = dict_of(message.get("info"))
            role, at = about.get("role"), moment(dict_of(about.get("time")).get("created"))
            if role not in ("user", "assistant") or about.get("summary") is True:
                continue
            for part in dicts_in(message.get("parts")):
                times = dict_of(dict_of(part.get("state")).get("time") or part.get("time"))
                for number, what in enumerate(filter(None, _in_part(role, part))):
                    id = f"{self.unique(part.get('id'), part)}:{number}"
                    yield Step(id, moment(times.get("end")) or at, what)

    @staticmethod
    def run_in(event: Record) -> Run:
        return _run(dict_of(event.get("tool_input")), dict_of(event.get("tool_response")))


def _in_part(role: str, part: Record) -> Iterator[Turn | Run | Edit | None]:
    if part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored")):
        text = text_of(part.get("text"))
        yield Turn(role, _unquoted(text) if role == "user" else text) if text else None
    tool, state = part.get("tool"), dict_of(part.get("state"))
    given, details = dict_of(state.get("input")), dict_of(state.get("metadata"))
    if state.get("status") != "completed":
        return
    if tool == "bash":
        yield _run(given, state) if details.get("exit") is not None else None
    elif tool in ("edit", "write") and (path := text_of(given.get("filePath"))):
        new = given.get("newString") or given.get("content")
        yield Edit(path, text_of(given.get("oldString")), text_of(new))
    elif tool == "apply_patch":
        yield from edits_in_patch(text_of(given.get("patchText")))
    elif tool == "question":
        yield from map(answer_to, list_of(given.get("questions")), list_of(details.get("answers")))


def _run(given: Record, result: Record) -> Run:
    details = dict_of(result.get("metadata"))
    # The copy in the details has nothing that a plugin added.
    output = text_of(details.get("output") or result.get("output"))
    command, folder = text_of(given.get("command")), text_of(given.get("workdir"))
    return Run(command, status_of(details.get("exit")), output, folder)


def _unquoted(prompt: str) -> str:
    """Take off the quotes that `opencode run` puts around its argument."""
    inner = prompt[1:-1]
    is_quoted = prompt[0] == prompt[-1] == '"' and '"' not in inner.replace('\\"', "")
    return inner.replace('\\"', '"') if is_quoted and inner.strip() else prompt
