"""The assistants: where each keeps its settings, and how it wants a server described.

Crush gets its older JSON format, and opencode its first, which both still read.
"""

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
    user_notes: tuple[str, ...] = ()
    """The files of instructions for all projects. It reads only the first that exists."""
    project_notes: tuple[str, ...] = ("AGENTS.md",)
    """The same in a project. They are not used where there is a `rule_file`."""
    needs: str | None = None
    """What the user must still do after an install."""
    project_needs: str | None = None
    """The same, for a project's settings alone."""

    def settings_file(self, project: Path | None) -> Path | None:
        template = self.project_file if project else self.user_file
        if template is None:
            return None
        path = project / template if project else expanded(template)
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
        return file.exists() or (expanded(self.sign) if self.sign else file.parent).exists()


# fmt: off
CLIENTS = (
    Client("claude-code", "Claude Code", "{claude_state}/.claude.json", ".mcp.json",
           fixed=_STDIO, follows_project=True, sign="{claude}",
           user_notes=("{claude}/CLAUDE.md",), project_notes=("CLAUDE.md",),
           needs="`claude -p` cannot ask, so name the tools that it may use in --allowedTools",
           project_needs="approve the project's agidb server when Claude Code asks"),
    Client("claude-desktop", "Claude Desktop", "{claude_desktop}/claude_desktop_config.json",
           needs="quit Claude Desktop, since closing its window does not restart it"),
    Client("cursor", "Cursor", "{home}/.cursor/mcp.json", ".cursor/mcp.json",
           fixed=_STDIO, follows_project=True, workspace="${workspaceFolder}",
           rule_file=".cursor/rules/agidb.mdc", rule_heading="alwaysApply: true"),
    Client("codex", "Codex", "{codex}/config.toml", ".codex/config.toml",
           section="mcp_servers", follows_project=True, expands=r"(?!)",
           user_notes=("{codex}/AGENTS.override.md", "{codex}/AGENTS.md"),
           project_notes=("AGENTS.override.md", "AGENTS.md"),
           project_needs="trust this project in Codex, which otherwise ignores its settings"),
    Client("gemini", "Gemini CLI", "{gemini}/settings.json", ".gemini/settings.json",
           follows_project=True, expands=r"\$[\w{]", sign="{gemini}/settings.json",
           user_notes=("{gemini}/GEMINI.md",), project_notes=("GEMINI.md",),
           needs="trust the folder in Gemini CLI; `gemini -p` offers only pre-approved tools"),
    Client("vscode", "VS Code", "{apps}/Code/User/mcp.json", ".vscode/mcp.json",
           section="servers", fixed=_STDIO, workspace="${workspaceFolder}",
           project_notes=(".github/copilot-instructions.md",),
           needs="trust the agidb server when VS Code asks"),
    Client("windsurf", "Windsurf", "{home}/.codeium/windsurf/mcp_config.json",
           rule_file=".windsurf/rules/agidb.md", rule_heading="trigger: always_on",
           user_notes=("{home}/.codeium/windsurf/memories/global_rules.md",)),
    Client("cline", "Cline", "{cline}", sign=f"{_VSCODE_STORAGE}/saoudrizwan.claude-dev",
           rule_file=".clinerules/agidb.md"),
    Client("cline-cli", "Cline CLI", "{cline}"),
    Client("roo", "Roo Code",
           f"{_VSCODE_STORAGE}/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
           ".roo/mcp.json", rule_file=".roo/rules/agidb.md"),
    Client("zed", "Zed", "{zed}/settings.json", ".zed/settings.json", section="context_servers"),
    Client("opencode", "opencode", "{config}/opencode/opencode.json", "opencode.json",
           section="mcp", fixed={"type": "local", "enabled": True}, args_key=None,
           env_key="environment", follows_project=True, expands=r"\{(env|file):",
           user_notes=("{config}/opencode/AGENTS.md", "{home}/.claude/CLAUDE.md"),
           project_notes=("AGENTS.md", "CLAUDE.md")),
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
    return (project / ".claude" if project else expanded("{claude}")) / "settings.json"


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_-]", "", name).lower()


def expanded(template: str) -> Path:
    """Return the path that starts with one of the named folders, as "{codex}/AGENTS.md" does."""
    folder, _, rest = template.partition("/")
    return _folders()[folder.strip("{}")] / rest


def _msix_folder(packages: list[Path], usual: Path) -> Path:
    """Choose the private folder, unless only the usual one exists: Windows then lets it through."""
    private = [one / "LocalCache/Roaming/Claude" for one in packages]
    return next((one for one in (*private, usual) if one.is_dir()), (*private, usual)[0])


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
    desktop = apps / "Claude"
    if sys.platform == "win32":  # an MSIX install has a private copy of the roaming folder
        packages = sorted(named("LOCALAPPDATA", home / "AppData/Local").glob("Packages/Claude_*"))
        desktop = _msix_folder(packages, desktop)
    cline = named("CLINE_DATA_DIR", named("CLINE_DIR", home / ".cline") / "data")
    return {
        "home": home,
        "config": config,
        "apps": apps,
        "zed": zed,
        "goose": goose,
        "claude": named("CLAUDE_CONFIG_DIR", home / ".claude"),
        "claude_state": named("CLAUDE_CONFIG_DIR", home),
        "claude_desktop": desktop,
        "cline": named("CLINE_MCP_SETTINGS_PATH", cline / "settings/cline_mcp_settings.json"),
        "gemini": named("GEMINI_CLI_HOME", home) / ".gemini",
        "codex": named("CODEX_HOME", home / ".codex"),
        "pi": named("PI_CODING_AGENT_DIR", home / ".pi/agent"),
    }
