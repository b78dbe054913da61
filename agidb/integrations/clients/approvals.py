"""Pre-approving the tools that only read. Each is named, so nothing else gains any trust."""

from pathlib import Path

from agidb._base.extras import import_extra
from agidb.integrations.clients.files import InstallPlan
from agidb.integrations.clients.settings import SettingsFile
from agidb.integrations.clients.table import SERVER, Client, claude_settings
from agidb.mcp.access import Right

# Where a client lists the tools that it runs unasked, and what leads each one's name.
_LISTS = {
    "claude-code": (("permissions", "allow"), f"mcp__{SERVER}__"),
    "gemini": (("tools", "allowed"), f"mcp_{SERVER}_"),
    "crush": (("permissions", "allowed_tools"), f"mcp_{SERVER}_"),
    "cline": (("mcpServers", SERVER, "autoApprove"), ""),
    "cline-cli": (("mcpServers", SERVER, "autoApprove"), ""),
    "roo": (("mcpServers", SERVER, "alwaysAllow"), ""),
}


def is_possible(client: Client) -> bool:
    return client.name in _LISTS or client.name == "codex"


def file_of(client: Client, project: Path | None, usual: Path) -> Path:
    """Return the file that holds a client's approvals: the user's own, where there is a choice."""
    if client.name != "claude-code":
        return usual
    settings = claude_settings(project)
    return settings.with_name("settings.local.json") if project else settings


def add(plan: InstallPlan, client: Client, path: Path) -> None:
    """Approve the tools. What the user has already decided about one stays."""
    settings = SettingsFile(plan.file(path))
    for name in _reading_tools():
        if client.name == "codex":
            mode = (client.section, SERVER, "tools", name, "approval_mode")
            settings.put(mode, settings.get(*mode) or "approve")
            continue
        keys, prefix = _LISTS[client.name]
        listed = settings.get(*keys, kind=list) or []
        if prefix + name not in listed:
            settings.put((*keys, len(listed)), prefix + name)


def remove(plan: InstallPlan, client: Client, path: Path) -> None:
    """Withdraw the approvals that do not go with the server's own entry."""
    keys, prefix = _LISTS.get(client.name, ((), ""))
    if prefix and prefix in (plan.file(path).text or ""):
        settings, ours = SettingsFile(plan.file(path)), [prefix + one for one in _reading_tools()]
        for index, name in reversed([*enumerate(settings.get(*keys, kind=list) or ())]):
            if name in ours:
                settings.remove((*keys, index))


def any_in(plan: InstallPlan, client: Client, path: Path) -> bool:
    settings = SettingsFile(plan.file(path))
    keys, prefix = _LISTS.get(client.name, ((client.section, SERVER, "tools"), ""))
    listed = settings.get(*keys)
    return isinstance(listed, list | dict) and f"{prefix}recall" in listed


def _reading_tools() -> list[str]:
    """Name the tools that read memory or the project's code, and no other file."""
    tools = import_extra("agidb.mcp.tools", "mcp").TOOLS
    return sorted(name for name, one in tools.items() if one.needs in Right.READ | Right.PROJECT)
