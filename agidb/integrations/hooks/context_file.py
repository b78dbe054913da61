"""The start hook's text as a file, for an assistant that has neither hooks nor MCP."""

import re
import shlex
from pathlib import Path

import agidb
from agidb._base.atomic_write import replace_file
from agidb._base.text_files import decode
from agidb.integrations.hooks.briefing import at_start
from agidb.integrations.hooks.events import Event, ProjectMemory
from agidb.integrations.project import repository_of

NAME = ".aider.agidb.md"

_OPTIONS = re.compile(r'agidb recall (--db .+ --namespace .+) "QUESTION"')


def content(memory: ProjectMemory) -> str:
    options = shlex.join(["--db", str(memory.store), "--namespace", memory.namespace])
    if key := memory.settings.get("encryption_key"):
        options += f" --key-file {shlex.quote(str(key))}"
    if key or (memory.exists() and _is_encrypted(memory.store)):
        shown = "The memory is encrypted, so none of it is copied here."
    else:
        shown = at_start(memory, Event({})) or "Nothing is pinned yet, and no session is recorded."
    return (
        "# Long-term memory\n\nagidb writes this file again after each commit. "
        "These shell commands search the memory and add to it:\n\n"
        f'    agidb recall {options} "QUESTION"\n    agidb observe {options} "STATEMENT"\n\n'
        f"{shown}\n"
    )


def refresh(memory: ProjectMemory) -> None:
    if (path := _place(memory.folder)).is_file():
        replace_file(path, content(memory).encode(errors="replace"), 0o600)


def refresh_if_from(store: str, folder: Path, key_file: Path | None) -> None:
    """Write a project's file again if it shows this store, so that it keeps nothing forgotten."""
    path = _place(folder)
    if found := path.is_file() and _OPTIONS.search(decode(path.read_bytes(), errors="replace")):
        _, shown, _, namespace, *_ = shlex.split(found[1])
        memory = ProjectMemory.of(folder, store, namespace, encryption_key=key_file)
        if memory.store == Path(shown):
            refresh(memory)


def _is_encrypted(store: Path) -> bool:
    return agidb.encryption.status(store).encrypted


def _place(folder: Path) -> Path:
    repository = repository_of(folder)
    return (repository.root if repository else folder) / NAME
