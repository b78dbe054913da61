"""Aider has no MCP client, so it reads a context file that agidb keeps up to date."""

from pathlib import Path

from agidb.integrations.clients import blocks
from agidb.integrations.clients.files import InstallPlan, PlannedFile
from agidb.integrations.clients.settings import SettingsFile
from agidb.integrations.hooks.context_file import NAME, content
from agidb.integrations.hooks.events import ProjectMemory
from agidb.integrations.project import repository_of

_UNTRACKED = "info/exclude"


def is_installed(settings: SettingsFile) -> bool:
    read = settings.get("read")
    return NAME in (read if isinstance(read, list) else [read])


def add(plan: InstallPlan, settings: SettingsFile, memory: ProjectMemory) -> None:
    _context_file(plan, memory.folder).text = content(memory)
    if repository := repository_of(memory.folder):
        blocks.append(plan.file(repository.common / _UNTRACKED), NAME, blocks.SHELL)
    if is_installed(settings):
        return
    read = settings.get("read")
    if isinstance(read, str):
        settings.put(("read",), [read, NAME])
    else:
        settings.put(("read", len(settings.get("read", kind=list) or ())), NAME)


def remove(plan: InstallPlan, settings: SettingsFile, project: Path) -> None:
    _context_file(plan, project).text = None
    if repository := repository_of(project):
        blocks.remove(plan.file(repository.common / _UNTRACKED), blocks.SHELL, empty="")
    if is_installed(settings):
        read = settings.get("read")
        settings.remove(("read", read.index(NAME)) if isinstance(read, list) else ("read",))


def _context_file(plan: InstallPlan, project: Path) -> PlannedFile:
    file = plan.file(project / NAME)
    file.mode, file.is_generated = 0o600, True
    return file
