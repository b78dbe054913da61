"""What `agidb integrate install` tells each client, where, and how far it lets it go."""

import json
import sys
import tomllib

import pytest
from assistants import files_in, repository, run, scratch_home

from agidb.cli.commands import integrate
from agidb.integrations.clients.table import client_named
from agidb.mcp.tools import TOOLS

READING = {name for name, tool in TOOLS.items() if tool.read_only}
MARK = b"agidb:start"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.delenv("GEMINI_CLI_HOME", raising=False)
    return scratch_home(tmp_path, monkeypatch)


def saved(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def guided(home):
    return {
        path.relative_to(home).as_posix() for path, data in files_in(home).items() if MARK in data
    }


@pytest.mark.parametrize(
    ("client", "file", "keys", "prefix"),
    [
        ("claude-code", ".claude/settings.json", ("permissions", "allow"), "mcp__agidb__"),
        ("gemini", ".gemini/settings.json", ("tools", "allowed"), "mcp_agidb_"),
        ("codex", ".codex/config.toml", ("mcp_servers", "agidb", "tools"), ""),
        (
            "cline",
            ".cline/data/settings/cline_mcp_settings.json",
            ("mcpServers", "agidb", "autoApprove"),
            "",
        ),
    ],
)
def test_only_the_tools_that_read_are_approved_and_only_when_asked(
    home, client, file, keys, prefix
):
    def approved():
        found = (tomllib if file.endswith("toml") else json).loads((home / file).read_text())
        for key in keys:
            found = found.get(key, {})
        return set(found)

    assert "--approve-reads" in run("integrate", "install", client).stdout
    assert not approved()
    run("integrate", "install", client, "--approve-reads")
    assert approved() == {prefix + name for name in READING}
    again = run("integrate", "install", client).stdout
    assert "nothing to change" in again
    assert "--approve-reads" not in again
    run("integrate", "uninstall", client)
    assert not files_in(home)


def test_what_the_user_has_decided_stays(home):
    ours = '[mcp_servers.agidb]\ncommand = "agidb"\nargs = ["mcp"]\nrequired = false\n'
    ours += '\n[mcp_servers.agidb.tools.get]\napproval_mode = "prompt"\n\n'
    codex = saved(home / ".codex/config.toml", ours + (theirs := "# looks\n[tui]\na = 1\n"))
    claude = saved(home / ".claude/settings.json", rules := '{"permissions": {"allow": ["Read"]}}')
    run("integrate", "install", "codex", "claude-code", "--approve-reads")
    entry = tomllib.loads(codex.read_text())["mcp_servers"]["agidb"]
    assert (entry["required"], entry["tools"]["get"]) == (False, {"approval_mode": "prompt"})
    run("integrate", "uninstall")
    assert (codex.read_text(), claude.read_text()) == (theirs, rules)


@pytest.mark.parametrize(("typed", "is_approved"), [("y\n", True), ("\n", False)])
def test_a_terminal_is_asked(home, monkeypatch, typed, is_approved):
    monkeypatch.setattr(integrate, "_has_terminal", lambda: True)
    monkeypatch.chdir(site := repository(home / "site"))
    assert "left to you" in run("init", input=typed).stdout
    assert (site / ".claude/settings.local.json").exists() == is_approved
    assert "allow" not in (site / ".claude/settings.json").read_text()


def test_each_client_is_guided_in_the_file_that_it_reads(home, monkeypatch):
    run("integrate", "install", "codex", "gemini", "opencode", "claude-code")
    usual = {".codex/AGENTS.md", ".gemini/GEMINI.md", ".config/opencode/AGENTS.md"}
    assert guided(home) == {*usual, ".claude/CLAUDE.md"}
    run("integrate", "uninstall")
    run("integrate", "install", "codex", "--no-guidance")
    assert not guided(home)

    monkeypatch.chdir(repository(home / "site"))
    run("integrate", "install", "codex", "gemini", "opencode", "--project")
    assert guided(home) == {"site/AGENTS.md", "site/GEMINI.md"}
    run("integrate", "uninstall", "codex", "gemini", "--project")
    assert guided(home) == {"site/AGENTS.md"}  # which opencode still reads


def test_guidance_hides_no_file_of_the_user(home):
    files = {".claude/CLAUDE.md", ".codex/AGENTS.override.md"}
    for name in files:
        saved(home / name, "Be brief.\n")
    saved(home / ".gemini/settings.json", '{"context": {"fileName": ["RULES.md"]}}')
    before = files_in(home)
    run("integrate", "install", "codex", "gemini", "opencode")
    assert guided(home) == {*files, ".gemini/RULES.md"}
    run("integrate", "uninstall")
    assert files_in(home) == before


def test_codex_waits_for_the_tools_and_all_can_be_listed(home):
    for flags in ((), ("--all-tools",), ("--all-tools",), ()):
        run("integrate", "install", "codex", *flags)
    entry = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["agidb"]
    assert (entry["required"], entry["args"].count("--all-tools")) == (True, 1)


@pytest.mark.parametrize(
    ("client", "variable", "below"),
    [
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("cline", "CLINE_DIR", "data/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_DATA_DIR", "settings/cline_mcp_settings.json"),
        ("cline-cli", "CLINE_MCP_SETTINGS_PATH", ""),
    ],
)
def test_a_variable_moves_the_settings(home, monkeypatch, client, variable, below):
    monkeypatch.setenv(variable, str(home / "moved"))
    run("integrate", "install", client)
    assert "agidb" in json.loads((home / "moved" / below).read_text())["mcpServers"]


def test_claude_desktop_from_the_windows_store(home, monkeypatch):
    desktop, name = client_named("claude-desktop"), "Claude/claude_desktop_config.json"
    monkeypatch.setenv("LOCALAPPDATA", str(home / "Local"))
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        assert desktop.settings_file(None) == home / "AppData" / name
        private = saved(home / "Local/Packages/Claude_x1/LocalCache/Roaming" / name, "{}")
        assert desktop.settings_file(None) == private
