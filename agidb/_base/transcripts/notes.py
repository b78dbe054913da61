"""Choosing what to remember of a session: all that was said, and a little of what was done."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from agidb._base.roles import TOOL
from agidb._base.secrets import masked
from agidb._base.transcripts.diagnosis import Diagnosis, diagnose, output_lines, shortened
from agidb._base.transcripts.shell import Part, parts_of
from agidb._base.transcripts.steps import Edit, Reader, Run, Step, Turn

_MAX_COMMAND, _MAX_SNIPPET, _MAX_DIFFED = 160, 80, 100_000  # characters
_MAX_CHANGES, _MAX_COMMANDS, _MAX_OPEN_FAILURES = 6, 12, 20

_PRIVATE_FILE = re.compile(r"(?i)(?:^|/|\.)(?:env|netrc|npmrc|pypirc|pem|key)\b|secret|credential")
_UNLISTED = re.compile(r"<<|^git commit|\b(?:python[\d.]*|node|ruby|perl|sh|bash) -[ce] ")
_SUMMARY = re.compile(r"\b\d+ (?:passed|passing|tests?)\b|^Successfully \w+")


@dataclass(frozen=True, slots=True)
class Note:
    """An episode to be. A later note with the same id takes its place."""

    id: str
    speaker: str
    text: str
    at: datetime | None
    metadata: Mapping[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class _Failure:
    note: Note
    command: str
    part: Part
    signature: str
    changes: list[str] = field(default_factory=list)
    gave_way: bool = False
    """Whether the command has since failed otherwise, so that later changes are for that."""


class NoteTaker:
    """Follows one session. A failure's note is written again when its command passes."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._seen: set[str] = set()
        self._failures: list[_Failure] = []
        self._listed: set[tuple[str, ...]] = set()
        self._commands: Note | None = None

    def notes(self, step: Step) -> list[Note]:
        if step.id in self._seen:  # clients write some steps twice
            return []
        self._seen.add(step.id)
        match step.what:
            case Turn(role, text, is_answer):
                if role == "user":
                    self._commands = None
                return [Note(step.id, role, text, step.at, {"decision": True} if is_answer else {})]
            case Edit() as edit:
                if self._failures:
                    self._changed([self._described(edit)])
                return []
            case Run() as run:
                return [*self._after(run, step)]

    def _after(self, run: Run, step: Step) -> Iterator[Note]:
        parts = parts_of(masked(run.command))
        working = [part for part in parts if not part.is_routine]
        command = self._one_line(run.command)
        if diagnosis := diagnose(run, parts):
            self._changed(self._changes_in(parts[: parts.index(working[-1])]))
            yield from self._failed(run, command, working[-1], diagnosis, step)
        elif run.status == 0:
            for part in parts:
                mended = [
                    one for one in self._failures if part in working and part.covers(one.part)
                ]
                self._failures = [one for one in self._failures if one not in mended]
                yield from (self._mended(failure, part, command, step) for failure in mended)
                self._changed([] if mended else self._changes_in([part]))
                if mended:
                    self._listed.add(part.identity)
            new = {one.identity for one in working if not _UNLISTED.search(one.text)}
            if new - self._listed:
                self._listed |= new
                yield self._ran(run, command, step)

    def _failed(
        self, run: Run, command: str, part: Part, diagnosis: Diagnosis, step: Step
    ) -> Iterator[Note]:
        for failure in self._failures:
            if part.covers(failure.part):
                failure.gave_way = failure.signature != diagnosis.signature
        if any(failure.signature == diagnosis.signature for failure in self._failures):
            return
        status = f" with exit status {run.status}" if run.status else ""
        error = "\n".join(map(self._without_folder, diagnosis.lines)) or "none was printed"
        error = error.removeprefix("Error: ")
        text = f"What broke: the command `{command}` failed{status}.\nError: {error}"
        metadata = {"activity": "failure", "call": step.id, "error": diagnosis.signature}
        note = Note(step.id, TOOL, text, step.at, metadata)
        self._failures.append(_Failure(note, command, part, diagnosis.signature))
        del self._failures[:-_MAX_OPEN_FAILURES]
        yield note

    def _mended(self, failure: _Failure, passed: Part, command: str, step: Step) -> Note:
        changes = [*dict.fromkeys(failure.changes)]
        if len(changes) > _MAX_CHANGES:
            changes[:-_MAX_CHANGES] = [f"{len(changes) - _MAX_CHANGES} earlier change(s)"]
        again = f"`{self._one_line(passed.text)}`"
        if changes:
            fix = f"Fixed by: {'; '.join(changes)}; then {again} passed."
        elif command != failure.command:
            fix = f"It passed when run as `{command}`, with no other change by the assistant."
        else:
            fix = "It passed when run again, though the assistant had changed nothing."
        note = failure.note
        metadata = {**note.metadata, "fixed": True}
        return replace(note, text=f"{note.text}\n{fix}", at=step.at, metadata=metadata)

    def _ran(self, run: Run, command: str, step: Step) -> Note:
        """Add a command to the one note that lists those since the user last spoke."""
        summaries = [line for line in output_lines(run.output) if _SUMMARY.search(line)]
        line = f"- `{command}`" + (
            f": {shortened(summaries[-1], _MAX_SNIPPET)}" if summaries else ""
        )
        note = self._commands
        if note is None or note.text.count("\n") == _MAX_COMMANDS:
            metadata = {"activity": "commands", "call": step.id}
            note = Note(step.id, TOOL, "Ran successfully:", step.at, metadata)
        self._commands = replace(note, text=f"{note.text}\n{line}", at=step.at)
        return self._commands

    def _changed(self, changes: Sequence[str]) -> None:
        for failure in self._failures:
            if not failure.gave_way:
                failure.changes += changes

    def _changes_in(self, parts: Sequence[Part]) -> list[str]:
        return [
            f"wrote {part.files[0]}"
            if part.files and ("<<" in part.text or any(map(_PRIVATE_FILE.search, part.files)))
            else f"ran `{self._one_line(part.text)}`"
            for part in parts
            if part.may_mend
        ]

    def _described(self, edit: Edit) -> str:
        """Name a file, and its first line that changed."""
        path = shortened(self._without_folder(masked(edit.path)), _MAX_COMMAND)
        if _PRIVATE_FILE.search(edit.path) or len(edit.old) + len(edit.new) > _MAX_DIFFED:
            return f"edited {path}"
        before, after = ([*map(str.strip, masked(one).split("\n"))] for one in (edit.old, edit.new))
        old, new = _first_apart(before, after), _first_apart(after, before)
        change = (
            f"{old} became {new}" if old and new else f"added {new}" if new else f"removed {old}"
        )
        return f"edited {path} ({change})" if old or new else f"edited {path}"

    def _one_line(self, command: str) -> str:
        first, more, _ = masked(command).replace("\\\n", " ").partition("\n")
        line = self._without_folder(" ".join(first.split()))
        return shortened(
            line.removeprefix(f"cd {self._reader.folder} && "), _MAX_COMMAND
        ) + " …" * bool(more)

    def _without_folder(self, text: str) -> str:
        folder = self._reader.folder.rstrip("/\\")
        return text.replace(f"{folder}/", "").replace(f"{folder}\\", "") if folder else text


def changed_files(step: Step, folder: str) -> list[str]:
    """Return the files that a step is seen to change. `folder` is where the session began."""
    match step.what:
        case Edit(path):
            return [os.path.join(folder, path)]
        case Run(command, 0, _, began):
            files = (path for part in parts_of(command) for path in part.files)
            return [os.path.join(folder, began, path) for path in files]
    return []


def _first_apart(lines: Sequence[str], others: Sequence[str]) -> str:
    known = {*others, ""}
    return next((f"`{shortened(one, _MAX_SNIPPET)}`" for one in lines if one not in known), "")
