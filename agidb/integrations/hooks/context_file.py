"""The start hook's text as a file, for an assistant that has neither hooks nor MCP."""

import shlex

from agidb._replacing import replace_file
from agidb.integrations.hooks.briefing import at_start
from agidb.integrations.hooks.events import Event, Memory
from agidb.integrations.project import repository_of

NAME = ".aider.agidb.md"


def content(memory: Memory) -> str:
    options = shlex.join(["--db", str(memory.store), "--namespace", memory.namespace])
    return (
        "# Long-term memory\n\nagidb writes this file again after each commit. "
        "These shell commands search the memory and add to it:\n\n"
        f'    agidb recall {options} "QUESTION"\n    agidb observe {options} "STATEMENT"\n\n'
        f"{at_start(memory, Event({})) or 'Nothing is pinned yet, and no session is recorded.'}\n"
    )


def refresh(memory: Memory) -> None:
    repository = repository_of(memory.folder)
    path = (repository.root if repository else memory.folder) / NAME
    if path.is_file():
        replace_file(path, content(memory).encode(errors="replace"), 0o600)
