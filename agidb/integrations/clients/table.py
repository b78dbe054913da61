"""The assistants: where each keeps its settings, and how it wants a server described."""

import os
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

import agidb

SERVER = "agidb"

_VSCODE_STORAGE = "{apps}/Code/User/globalStorage"
_STDIO = {"type": "stdio"}


@dataclass(frozen=True, slots=True)
class Client:
    name: str
    title: str
    user_file: str | None
    """It starts with one of `_folders`."""
    project_file: str | None = None
    section: str = "mcpServers"
    fixed: Mapping[str, object] = field(default_factory=dict)
    """What a new entry holds beside its command."""
    command_key: str = "command"
    args_key: str | None = "args"
    """None if the command is a list that holds them."""
    env_key: str = "env"
    follows_project: bool = False
    """Whether a server in the user's file can tell which project is open."""
    workspace: str | None = None
    """Its variable for the open folder, if it does not start servers there."""
    expands: str = r"\$\{"
    """What it takes for a variable in a path."""
    sign: str | None = None
    """What shows that it is installed, if not the folder of `user_file`."""
    rule_file: str | None = None
    rule_heading: str = ""

    def settings_file(self, project: Path | None) -> Path | None:
        template = self.project_file if project else self.user_file
        if template is None:
            return None
        path = project / template if project else _expanded(template)
        commented = path.with_suffix(".jsonc")
        return commented if self.name == "opencode" and commented.exists() else path

    def is_present(self, project: Path | None) -> bool:
        """Return whether this user, or this project, seems to use it."""
        if project:
            files = filter(None, (self.project_file, self.rule_file))
            tops = {Path(file).parts[0] for file in files}
            # Many tools share these two folders.
            names = {self.project_file} if tops & {".vscode", ".agents"} else tops
            return any((project / str(name)).exists() for name in names)
        file = self.settings_file(None)
        if file is None:
            return False
        return file.exists() or (_expanded(self.sign) if self.sign else file.parent).exists()


# fmt: off
CLIENTS = (
    Client("claude-code", "Claude Code", "{claude_state}/.claude.json", ".mcp.json",
           fixed=_STDIO, follows_project=True, sign="{claude}"),
    Client("claude-desktop", "Claude Desktop", "{apps}/Claude/claude_desktop_config.json"),
    Client("cursor", "Cursor", "{home}/.cursor/mcp.json", ".cursor/mcp.json",
           fixed=_STDIO, follows_project=True, workspace="${workspaceFolder}",
           rule_file=".cursor/rules/agidb.mdc", rule_heading="alwaysApply: true"),
    Client("codex", "Codex", "{codex}/config.toml", ".codex/config.toml",
           section="mcp_servers", follows_project=True, expands=r"(?!)"),
    Client("gemini", "Gemini CLI", "{home}/.gemini/settings.json", ".gemini/settings.json",
           follows_project=True, expands=r"\$[\w{]", sign="{home}/.gemini/settings.json"),
    Client("vscode", "VS Code", "{apps}/Code/User/mcp.json", ".vscode/mcp.json",
           section="servers", fixed=_STDIO, workspace="${workspaceFolder}"),
    Client("windsurf", "Windsurf", "{home}/.codeium/windsurf/mcp_config.json",
           rule_file=".windsurf/rules/agidb.md", rule_heading="trigger: always_on"),
    Client("cline", "Cline",
           f"{_VSCODE_STORAGE}/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
           rule_file=".clinerules/agidb.md"),
    Client("cline-cli", "Cline CLI", "{cline}/data/settings/cline_mcp_settings.json"),
    Client("roo", "Roo Code",
           f"{_VSCODE_STORAGE}/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
           ".roo/mcp.json", rule_file=".roo/rules/agidb.md"),
    Client("zed", "Zed", "{zed}/settings.json", ".zed/settings.json", section="context_servers"),
    Client("opencode", "opencode", "{config}/opencode/opencode.json", "opencode.json",
           section="mcp", fixed={"type": "local", "enabled": True}, args_key=None,
           env_key="environment", follows_project=True, expands=r"\{(env|file):"),
    Client("goose", "Goose", "{goose}/config.yaml", section="extensions",
           fixed={"name": SERVER, "description": "Long-term memory", **_STDIO, "enabled": True,
                  "timeout": 300},
           command_key="cmd", env_key="envs"),
    Client("crush", "Crush", "{config}/crush/crush.json", "crush.json",
           section="mcp", fixed=_STDIO, follows_project=True, expands=r"[$`]"),
    Client("antigravity", "Antigravity", "{home}/.gemini/config/mcp_config.json",
           ".agents/mcp_config.json"),
    Client("pi", "Pi", "{pi}/mcp.json", ".pi/mcp.json", follows_project=True),
    Client("aider", "Aider", None, ".aider.conf.yml"),  # it has no MCP client, so it gets a file
)
# fmt: on


def client_named(name: str) -> Client:
    wanted = _squeezed(name)
    for client in CLIENTS:
        if wanted in (_squeezed(client.name), _squeezed(client.title)):
            return client
    names = [client.name for client in CLIENTS]
    close = [one for one in names if one.startswith(name)] or get_close_matches(name, names)
    raise agidb.InputError(f"there is no client {name!r}; name one of: {', '.join(close or names)}")


def claude_settings(project: Path | None) -> Path:
    return (project / ".claude" if project else _expanded("{claude}")) / "settings.json"


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def _expanded(template: str) -> Path:
    folder, _, rest = template.partition("/")
    return _folders()[folder.strip("{}")] / rest


def _folders() -> dict[str, Path]:
    def named(variable: str, default: Path) -> Path:
        return Path(os.environ.get(variable) or default).expanduser().absolute()

    home = Path.home()
    config = named("XDG_CONFIG_HOME", home / ".config")
    apps, zed, goose = config, config / "zed", config / "goose"
    if sys.platform == "darwin":
        apps, zed = home / "Library/Application Support", home / ".config/zed"
    elif sys.platform == "win32":
        apps = named("APPDATA", home / "AppData/Roaming")
        zed, goose = apps / "Zed", apps / "Block/goose/config"
    return {
        "home": home,
        "config": config,
        "apps": apps,
        "zed": zed,
        "goose": goose,
        "claude": named("CLAUDE_CONFIG_DIR", home / ".claude"),
        "claude_state": named("CLAUDE_CONFIG_DIR", home),
        "cline": named("CLINE_DIR", home / ".cline"),
        "codex": named("CODEX_HOME", home / ".codex"),
        "pi": named("PI_CODING_AGENT_DIR", home / ".pi/agent"),
    }
