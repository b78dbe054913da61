"""agidb's hooks in the settings of Claude Code, Codex and Gemini CLI, or as opencode's plugin."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from agidb.integrations.clients import opencode_plugin
from agidb.integrations.clients.files import InstallPlan
from agidb.integrations.clients.launch import Launch
from agidb.integrations.clients.settings import SettingsFile
from agidb.integrations.clients.syntax.jsonc import Keys
from agidb.integrations.clients.table import Client, claude_settings
from agidb.integrations.hooks.clients import (
    CLAUDE_CODE,
    CODEX,
    GEMINI,
    HOOK_CLIENTS,
    HOOK_COMMAND,
    OPENCODE,
)

_CODEX_END_TIMEOUT_S = 3  # it allows no more


class HookSettings:
    """The hooks of one client, for the user or for a project."""

    def __init__(self, plan: InstallPlan, client: Client, project: Path | None) -> None:
        self._client = hooks = HOOK_CLIENTS[client.name]
        self._plan, self._is_users = plan, project is None
        if project:
            path = project / hooks.project_files[0]
        elif hooks is not CLAUDE_CODE and (servers := client.settings_file(None)):
            path = servers.parent / hooks.project_files[0].partition("/")[2]
        else:
            path = claude_settings(None)
        self._file = plan.file(path)

    def installed(self) -> tuple[str, ...]:
        if self._client is OPENCODE:
            return opencode_plugin.installed(self._file)
        settings = SettingsFile(self._file)
        return tuple(event for event in self._client.events if any(_ours(settings, event)))

    def add(self, launch: Launch, *, recall: bool, update: bool) -> None:
        """Add the hooks. The user's stand aside in a project that has its own."""
        client, fallback = self._client, self._is_users
        if client is OPENCODE:
            opencode_plugin.add(self._file, launch, recall=recall, fallback=fallback, update=update)
            return
        settings = SettingsFile(self._file)
        for event, hook in client.events.items():
            command, found = self._command(launch, hook), list(_ours(settings, event))
            for keys in found * update:
                settings.put((*keys, "command"), command)
            if not found and (recall or hook != "prompt"):
                is_brief = client is CODEX and event == "SessionEnd"
                timeout = _CODEX_END_TIMEOUT_S if is_brief else client.timeout
                group = {
                    **({"matcher": client.shell_tool} if hook == "failure" else {}),
                    "hooks": [{"type": "command", "command": command, "timeout": timeout}],
                }
                settings.put(("hooks", event, len(settings.get("hooks", event) or ())), group)
        if client is CODEX and self._file.changed:
            self._plan.notes.append("left to you: trust the hooks in /hooks, or Codex skips them")

    def remove(self) -> None:
        if self._client is OPENCODE:
            opencode_plugin.remove(self._file)
            return
        settings = SettingsFile(self._file)
        for event in self._client.events:
            while keys := next(_ours(settings, event), None):
                alone = len(settings.get(*keys[:-1])) == 1
                settings.remove(keys[:-2] if alone else keys)

    def _command(self, launch: Launch, hook: str) -> str:
        words = ["hook", hook, *["--fallback"] * self._is_users]
        if self._client is not CLAUDE_CODE:
            words += ["--client", self._client.name]
            if sys.platform == "win32":  # where these two use no POSIX shell
                line = subprocess.list2cmdline(launch.words(*words))
                return f"& {line}" if self._client is GEMINI and line.startswith('"') else line
        # Status 2 would block the assistant, whichever program gave it.
        return f"{launch.shell(*words)} || exit 1"


def _ours(settings: SettingsFile, event: str) -> Iterator[Keys]:
    settings.get("hooks", kind=dict)
    for group in range(len(settings.get("hooks", event, kind=list) or ())):
        handlers = ("hooks", event, group, "hooks")
        for index in range(len(settings.get(*handlers, kind=list) or ())):
            if HOOK_COMMAND.search(str(settings.get(*handlers, index, "command"))):
                yield (*handlers, index)
