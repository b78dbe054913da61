"""The assistants that have hooks: their events, and where a project keeps their settings."""

import re
from collections.abc import Mapping
from pathlib import Path

from agidb._base.text_files import decode
from agidb.types._frozen import frozen

HOOK_COMMAND = re.compile(
    r"""\bagidb(?:\.exe)?['"]? hook (start|prompt|failure|capture)\b( --fallback)?"""
)


@frozen
class HookClient:
    name: str
    source: str
    """Of its episodes, which is also the name of its transcripts' reader."""
    project_files: tuple[str, ...]
    """agidb writes the first."""
    events: Mapping[str, str]
    """The hook that each event runs."""
    shell_tool: str
    timeout: int = 15
    """In its own unit. A hook gives up sooner by itself, and so can record why."""

    def event_of(self, hook: str) -> str:
        return next(event for event, name in self.events.items() if name == hook)

    def has_own_hook(self, folder: Path, hook: str) -> bool:
        """Return whether a project's settings run this hook, which the user's copy would repeat."""
        files = [folder / name for name in self.project_files]
        texts = [decode(file.read_bytes(), errors="replace") for file in files if file.is_file()]
        if self is OPENCODE:  # one plugin runs them all
            return bool(texts)
        return any((hook, "") in HOOK_COMMAND.findall(text) for text in texts)


_USUAL = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PostToolUse": "failure",  # a pipe hides a command's status, so any may have failed
    "Stop": "capture",
    "PreCompact": "capture",
    "SessionEnd": "capture",
}
_GEMINI = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "AfterTool": "failure",
    "AfterAgent": "capture",
    "SessionEnd": "capture",
}

CLAUDE_CODE = HookClient(
    "claude-code",
    "claude-code",
    (".claude/settings.json", ".claude/settings.local.json"),
    {**_USUAL, "PostToolUseFailure": "failure"},
    "Bash|PowerShell",
)
CODEX = HookClient("codex", "codex", (".codex/hooks.json",), _USUAL, "Bash")
GEMINI = HookClient(
    "gemini", "gemini-cli", (".gemini/settings.json",), _GEMINI, "run_shell_command", 15_000
)
OPENCODE = HookClient(
    "opencode",
    "opencode",
    (".opencode/plugins/agidb.js",),
    {event: hook for event, hook in _USUAL.items() if event != "PreCompact"},
    "bash",
)

HOOK_CLIENTS = {client.name: client for client in (CLAUDE_CODE, CODEX, GEMINI, OPENCODE)}
