"""`agidb init`."""

import json
import os
import shlex
import sys

import pytest
from assistants import files_in, git, repository, run, scratch_home

pytestmark = pytest.mark.skipif(os.name != "posix", reason="runs shell scripts, and makes links")


@pytest.fixture
def site(tmp_path, monkeypatch):
    site = repository(scratch_home(tmp_path, monkeypatch) / "site")
    monkeypatch.chdir(site)
    return site


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_it_overwrites_nothing_and_can_be_undone(site, monkeypatch):
    (site / "AGENTS.md").write_bytes(b"# Caf\xe9\r\n")
    (site / ".mcp.json").write_text('{"mcpServers": {"other": {"command": "x"}}}')
    script(site / ".cursor" / "rules" / "own.mdc", "Ours")
    script(site / ".claude" / "commands" / "agidb-recall.md", "Edited")
    before = files_in(site)
    monkeypatch.chdir(site / ".cursor")
    run("init", "--dry-run")
    assert files_in(site) == before

    run("init", "roo")
    after = files_in(site)
    block = after[site / "CLAUDE.md"]
    assert after[site / "AGENTS.md"] == b"# Caf\xe9\r\n\r\n" + block.replace(b"\n", b"\r\n")
    assert after[site / ".claude" / "commands" / "agidb-recall.md"] == b"Edited"
    assert {site / ".cursor/rules/agidb.mdc", site / ".roo/mcp.json"} <= after.keys()
    assert list(json.loads(after[site / ".mcp.json"])["mcpServers"]) == ["other", "agidb"]
    assert not any(sys.prefix.encode() in data or b"Ana" in data for data in after.values())
    assert "nothing to change" in run("init").stdout
    assert "stays as it is" in run("init", "--absolute").stdout
    assert files_in(site) == after

    run("init", "--undo")
    assert files_in(site) == before
    assert not (site / ".roo").exists()
    assert not (site / ".git" / "hooks" / "post-commit").exists()


def test_one_bad_file_stops_it_all(site):
    script(site / ".claude" / "settings.json", "{")
    assert "not valid JSON" in run("init", status=1).stderr
    assert list(files_in(site)) == [site / ".claude" / "settings.json"]


def test_linked_instructions_get_one_block(site):
    (site / "AGENTS.md").write_text("Ours\n")
    (site / "CLAUDE.md").symlink_to("AGENTS.md")
    run("init")
    assert (site / "CLAUDE.md").is_symlink()
    assert (site / "AGENTS.md").read_text().count("## Memory") == 1


def test_a_commit_runs_our_hook_and_the_one_that_was_there(site, monkeypatch):
    log = site.parent / "log"
    logging = f'#!/bin/sh\nprintf "%s\\n" {{}} >> {shlex.quote(str(log))}\nexit 0\n'
    script(site.parent / "bin" / "agidb", logging.format('"$@"'))
    monkeypatch.setenv("PATH", f"{site.parent / 'bin'}:{os.environ['PATH']}")
    theirs = script(site / ".githooks" / "post-commit", logging.format("theirs"))
    git(site, "config", "core.hooksPath", ".githooks")
    run("init", "--db", '~/my "$(store)" it\'s')
    git(site, "commit", "--allow-empty", "-m", "First")
    expected = ["hook", "commit", "--db", '~/my "$(store)" it\'s', "theirs"]
    assert log.read_text().splitlines() == expected
    run("init", "--undo")
    assert theirs.read_text() == logging.format("theirs")


def test_a_hook_in_another_language_is_left_alone(site):
    hook = script(site / ".git" / "hooks" / "post-commit", "#!/usr/bin/env python3\n")
    assert "hook commit" in run("init").stdout
    assert hook.read_text() == "#!/usr/bin/env python3\n"


def test_a_folder_that_is_no_repository(site, monkeypatch):
    (site.parent / "plain").mkdir()
    monkeypatch.chdir(site.parent / "plain")
    assert "no Git repository" in run("init").stdout
    assert (site.parent / "plain" / ".mcp.json").exists()
