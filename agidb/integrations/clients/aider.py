"""Aider has no MCP client, so it reads a context file that agidb keeps up to date."""

from pathlib import Path

from agidb.integrations.clients.files import Plan
from agidb.integrations.clients.settings import Settings
from agidb.integrations.hooks.context_file import NAME, content
from agidb.integrations.hooks.events import Memory


def is_installed(settings: Settings) -> bool:
    read = settings.get("read")
    return NAME in (read if isinstance(read, list) else [read])


def add(plan: Plan, settings: Settings, memory: Memory) -> None:
    plan.file(memory.folder / NAME).text = content(memory)
    if is_installed(settings):
        return
    read = settings.get("read")
    if isinstance(read, str):
        settings.put(("read",), [read, NAME])
    else:
        settings.put(("read", len(settings.get("read", kind=list) or ())), NAME)


def remove(plan: Plan, settings: Settings, project: Path) -> None:
    plan.file(project / NAME).text = None
    if is_installed(settings):
        read = settings.get("read")
        settings.remove(("read", read.index(NAME)) if isinstance(read, list) else ("read",))
