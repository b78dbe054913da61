"""agidb's hooks in Claude Code's settings."""

from collections.abc import Iterator

from agidb.integrations.clients.launch import Launch
from agidb.integrations.clients.settings import SettingsFile
from agidb.integrations.clients.syntax.jsonc import Keys
from agidb.integrations.hooks.clients import HOOK_COMMAND

HOOKS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "Stop": "capture",
    "PreCompact": "capture",
    "SessionEnd": "capture",
}

_TIMEOUT_S = 15  # a hook gives up sooner by itself, and so can record why


def installed(settings: SettingsFile) -> tuple[str, ...]:
    return tuple(event for event in HOOKS if any(_ours(settings, event)))


def add(
    settings: SettingsFile, launch: Launch, *, recall: bool, fallback: bool, update: bool
) -> None:
    """Add the hooks. A `fallback` hook stands aside in a project that has its own."""
    for event, hook in HOOKS.items():
        # Status 2 would block the assistant, whichever program gave it.
        command = f"{launch.shell('hook', hook, *['--fallback'] * fallback)} || exit 1"
        found = list(_ours(settings, event))
        for keys in found * update:
            settings.put((*keys, "command"), command)
        if not found and (recall or hook != "prompt"):
            group = {"hooks": [{"type": "command", "command": command, "timeout": _TIMEOUT_S}]}
            settings.put(("hooks", event, len(settings.get("hooks", event) or ())), group)


def remove(settings: SettingsFile) -> None:
    for event in HOOKS:
        while keys := next(_ours(settings, event), None):
            alone = len(settings.get(*keys[:-1])) == 1
            settings.remove(keys[:-2] if alone else keys)


def _ours(settings: SettingsFile, event: str) -> Iterator[Keys]:
    settings.get("hooks", kind=dict)
    for group in range(len(settings.get("hooks", event, kind=list) or ())):
        handlers = ("hooks", event, group, "hooks")
        for index in range(len(settings.get(*handlers, kind=list) or ())):
            if HOOK_COMMAND.search(str(settings.get(*handlers, index, "command"))):
                yield (*handlers, index)
