"""`agidb integrate`, in a scratch home."""

import json
import os
import shlex
import sys
import tomllib
from pathlib import Path

import anyio
import mcp
import pytest
from assistants import files_in, git, repository, run, scratch_home

import agidb
from agidb.integrations.clients.table import CLIENTS, client_named
from agidb.integrations.project import namespace_of

posix = pytest.mark.skipif(os.name != "posix", reason="needs modes and links")

OTHER = '"other": {"command": "x", "args": []}'
SAVED = {
    "cursor": [
        "{}",
        '{"mcpServers": {}}\n',
        f'{{"theme": "Łódź", "mcpServers": {{{OTHER}}}}}',
        f'// top\n{{\n\t"mcpServers": {{\n\t\t{OTHER} // why\n\t}}, /* a */\n\t"z": "//",\n}}\n',
        '{\n    "mcpServers": {\n        // none yet\n    }\n}\n',
    ],
    "codex": [
        "# only a comment\n",
        'model = "x"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n# looks\n[tui]\na = 1\n',
        "[mcp_servers]\n",
        'mcp_servers.other.command = "x"\n',
        'mcp_servers = {other = {command = "x"}}\n',
    ],
    "goose": [
        "# only a comment\n",
        "extensions: {}\nMODEL: 'x'\n",
        "---\nextensions:\n    other:\n        args:\n        - a   # why\n\n# model\nMODEL: x\n",
        "extensions:\n  other:\n    about: |\n      text\n\n    empty:\nMODEL: x\n",
    ],
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    return scratch_home(tmp_path, monkeypatch)


def saved(client, data):
    path = client_named(client).settings_file(None)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def status_of(client, *flags):
    return json.loads(run("integrate", "status", client, "--json", *flags).stdout)[0]


@pytest.mark.parametrize(
    ("client", "flags"),
    [(one.name, ()) for one in CLIENTS if one.user_file]
    + [(one.name, ("--project",)) for one in CLIENTS if one.project_file],
)
def test_every_client_installs_once_and_leaves_nothing(home, monkeypatch, client, flags):
    monkeypatch.chdir(repository(home / "site"))
    assert "+" in run("integrate", "install", client, *flags, "--dry-run").stdout
    assert not files_in(home)
    run("integrate", "install", client, *flags)
    installed, status = files_in(home), status_of(client, *flags)
    assert status["state"] == "installed"
    assert status["command"][:1] == (
        [] if client == "aider" else ["agidb" if flags else sys.executable]
    )
    assert "nothing to change" in run("integrate", "install", client, *flags).stdout
    assert files_in(home) == installed
    run("integrate", "uninstall", *flags)
    assert not files_in(home)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.parametrize(("client", "text"), [(one, text) for one in SAVED for text in SAVED[one]])
def test_the_users_file_comes_back_byte_for_byte(client, text, encoding, newline):
    before = text.replace("\n", newline).encode(encoding)
    path = saved(client, before)
    (outcome,) = json.loads(run("integrate", "install", client, "--json").stdout)
    assert Path(outcome["changes"][0]["backup"]).read_bytes() == before
    after = path.read_bytes().decode(encoding)
    assert "\n" not in text or after.count("\n") == after.count(newline)
    run("integrate", "install", client, "--namespace", "work")
    assert status_of(client)["command"][-2:] == ["--namespace", "work"]
    run("integrate", "uninstall", client)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("client", "ours", "theirs"),
    [
        (
            "codex",
            '[mcp_servers.agidb]\ncommand = "agidb"\nargs = ["mcp"]\n\n',
            "# looks\n[tui]\na = 1\n",
        ),
        (
            "goose",
            "extensions:\n  agidb:\n    args:\n    - mcp\n    cmd: agidb\n",
            "# model\nMODEL: x\n",
        ),
    ],
)
def test_what_follows_an_entry_that_the_client_rewrote_stays(client, ours, theirs):
    path = saved(client, ours + theirs)
    run("integrate", "install", client)
    assert status_of(client)["command"][0] == sys.executable
    run("integrate", "uninstall", client)
    assert path.read_text() == theirs


@pytest.mark.parametrize(
    ("client", "text", "cause"),
    [
        ("cursor", '{\n"a": 1\n"b": 2}', "line 3"),
        ("cursor", '{"a": 1} /* open', "not valid JSON"),
        ("cursor", "[]", "named settings"),
        ("cursor", '{"mcpServers": []}', "mcpServers"),
        ("cursor", '{"mcpServers": {"agidb": {"url": "https://example.com"}}}', "another server"),
        ("codex", "a = \n", "not valid TOML"),
        ("goose", "a: [\n", "not valid YAML"),
    ],
)
def test_a_file_that_is_not_understood_is_left_alone(client, text, cause):
    path = saved(client, text)
    assert cause in run("integrate", "install", client, "zed", status=1).stderr
    assert status_of(client)["state"] in ("broken", "other server")
    assert status_of("zed")["state"] == "installed"
    run("integrate", "uninstall", client, status=int(cause != "another server"))
    assert path.read_text() == text


def test_installing_again_keeps_the_users_choices(home):
    entry = {"command": "/gone/agidb", "args": ["mcp", "--read-only", f"--db={home}/work"], "x": 1}
    path = saved("windsurf", json.dumps({"mcpServers": {"agidb": entry}}))
    assert "is gone" in status_of("windsurf")["problem"]
    run("integrate", "install")
    entry = json.loads(path.read_text())["mcpServers"]["agidb"]
    assert entry["args"][-4:] == ["mcp", "--read-only", "--db", str(home / "work")]
    assert (entry["command"], entry["x"]) == (sys.executable, 1)
    assert all(
        one.is_relative_to(path.parent) for one in files_in(home)
    )  # no other client was found


@posix
def test_a_link_and_a_mode_are_kept(home):
    real = home / "dotfiles.json"
    real.write_text('{"env": {"API_TOKEN": "hunter2"}}')
    real.chmod(0o640)
    (home / ".claude.json").symlink_to(real)
    assert "hunter2" not in run("integrate", "install", "claude-code", "--dry-run").stdout
    run("integrate", "install", "Claude Code", "--no-hooks", "--no-guidance")
    assert list(json.loads(real.read_text())) == ["env", "mcpServers"]
    assert real.stat().st_mode & 0o777 == 0o640
    assert not (home / ".claude").exists()


def test_only_our_hooks_are_removed(home):
    theirs = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}
    path = home / ".claude" / "settings.json"
    path.parent.mkdir()
    path.write_text(json.dumps(theirs, indent=2))
    run("integrate", "install", "claude-code", "--recall")
    assert len(status_of("claude-code")["hooks"]) == 7
    merged = json.loads(path.read_text())
    merged["hooks"]["Stop"][0]["hooks"] += merged["hooks"]["Stop"].pop()["hooks"]
    path.write_text(json.dumps(merged, indent=2))
    run("integrate", "uninstall", "claude-code")
    assert path.read_text() == json.dumps(theirs, indent=2)


def test_an_awkward_path_stays_text_or_is_refused(home, monkeypatch):
    monkeypatch.setenv("AGIDB_PATH", store := str(home / 'my "$(store)" $HOME'))
    run("integrate", "install", "claude-code", "codex")
    codex = tomllib.loads((home / ".codex" / "config.toml").read_text())
    assert store in codex["mcp_servers"]["agidb"]["args"]
    (group,) = json.loads((home / ".claude" / "settings.json").read_text())["hooks"]["Stop"]
    assert shlex.quote(store) in group["hooks"][0]["command"]
    for client in ("gemini", "crush"):
        assert "for a variable" in run("integrate", "install", client, status=1).stderr


def test_aider_reads_a_context_file(home, monkeypatch):
    monkeypatch.chdir(site := repository(home / "site"))
    with agidb.open("~/.agidb/memory.agidb", encoder="lexical", namespace=namespace_of(site)) as db:
        db.pins.set("style", "Tabs")
    (site / ".aider.conf.yml").write_text("read: CONVENTIONS.md  # ours\n")
    run("integrate", "install", "aider", "--project")
    listed = 'read: ["CONVENTIONS.md", ".aider.agidb.md"]  # ours\n'
    assert (site / ".aider.conf.yml").read_text() == listed
    assert "Tabs" in (site / ".aider.agidb.md").read_text()
    assert git(site, "status", "--short") == "?? .aider.conf.yml"

    run("pins", "set", "style", "Spaces", "--namespace", namespace_of(site))
    git(site, "commit", "--allow-empty", "-m", "First")
    run("hook", "commit", "--wait")
    assert "Spaces" in (site / ".aider.agidb.md").read_text()
    run("unlearn", "--concept", "Spaces", "--reason", "private", "--all-namespaces")
    assert "Spaces" not in (site / ".aider.agidb.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("install",), "no client was found"),
        (("install", "claude"), "claude-code, claude-desktop"),
        (("install", "aider"), "add --project"),
        (("install", "zed", "--timezone", "Mars"), "Mars"),
        (("install", "zed", "--project"), "home folder is no project"),
        (("test", "zed"), "has no agidb server"),
    ],
)
def test_refusals(home, arguments, cause):
    assert cause in run("integrate", *arguments, status=1).stderr
    assert not files_in(home)


def test_the_test_makes_a_round_trip_and_leaves_no_store(home):
    run("integrate", "install", "cursor")
    assert "was recalled" in run("integrate", "test").stdout
    assert not (home / ".agidb" / "memory.agidb").exists()
    entry = {"command": "agidb", "args": ["mcp", "--no-such-flag"]}
    saved("cursor", json.dumps({"mcpServers": {"agidb": entry}}))
    assert "--no-such-flag" in run("integrate", "test", "cursor", status=1).stdout


def test_what_one_client_writes_another_recalls(home):
    site = repository(home / "site")
    (site / "agidb.py").write_text("raise SystemExit('the project shadows the package')")
    run("integrate", "install", "codex", "claude-code", "--encoder", "lexical")

    async def call(client, tool, **arguments):
        program, *words = status_of(client)["command"]
        server = mcp.StdioServerParameters(command=program, args=words, env={"PATH": ""}, cwd=site)
        async with mcp.Client(server) as session:
            return (await session.call_tool(tool, arguments)).content[0].text

    anyio.run(lambda: call("codex", "observe", text="The site deploys from Łódź."))
    assert "from Łódź" in anyio.run(lambda: call("claude-code", "recall", cue="deploys"))
