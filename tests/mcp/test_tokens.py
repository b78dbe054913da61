"""A team's tokens, and the commands that serve."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import click
import pytest
from click.testing import CliRunner

import agidb
from agidb.cli import main
from agidb.cli.commands.log import follow_events
from agidb.cli.options import json_option
from agidb.mcp.access import Right
from agidb.mcp.tokens import Tokens


@pytest.fixture
def tokens(tmp_path, clock):
    return Tokens(tmp_path / "team", clock=clock)


@pytest.fixture
def command(tokens):
    return lambda *words: CliRunner().invoke(main, words, env={"AGIDB_ROOT": str(tokens.root)})


def test_only_a_hash_is_kept_and_only_its_owner_reads_it(tokens):
    secret, token = tokens.create("ana")
    assert Tokens(tokens.root).verify(secret) == token
    saved = tokens.file.read_text()
    assert secret.removeprefix("agidb_") not in saved
    for wrong in ("", secret[:-1], token.id, json.loads(saved)["tokens"][0]["sha256"]):
        assert tokens.verify(wrong) is None
    if os.name == "posix":
        assert not any(one.stat().st_mode & 0o77 for one in (tokens.root, *tokens.root.iterdir()))


def test_a_token_decides_the_store_the_namespaces_and_the_rights(tokens):
    _, token = tokens.create("ana", tenant="acme", read_namespaces=["team", "ana"], user="Ana")
    access = tokens.access(token)
    assert access.scope.path == tokens.root / "tenants" / "acme.agidb"
    assert (access.scope.namespace, access.scope.read_namespaces) == ("ana", ("team",))
    assert (access.scope.user, access.rights) == ("Ana", Right.READ | Right.WRITE)
    assert tokens.access(tokens.create("r", read_only=True)[1]).rights == Right.READ
    assert Right.UNLEARN in tokens.access(tokens.create("u", may_unlearn=True)[1]).rights


@pytest.mark.parametrize(
    "tenant",
    ["", "..", "../x", "a/b", "a\\b", "c:", "Acme", "acmé", "a.", "a\n", "nul", "com1", "a" * 64],
)
def test_a_tenant_that_could_stray_or_collide_is_refused(tokens, tenant):
    with pytest.raises(agidb.InputError, match="a-z"):
        tokens.create("ana", tenant=tenant)
    assert not tokens.root.exists()


def test_a_token_expires(tokens, clock):
    secret, token = tokens.create("ana", lifetime=timedelta(days=1))
    assert tokens.verify(secret) == token
    clock.advance(days=1)
    assert tokens.verify(secret) is None


def test_edits_at_once_lose_nothing(tokens):
    old = [tokens.create(f"old {n}")[0] for n in range(16)]

    def rotate(secret):
        own = Tokens(tokens.root)
        own.revoke(secret)
        return own.create("new")[1].id

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(rotate, old)) == {one.id for one in tokens.all()}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"default"', '"../outside"'),
        ('"may_unlearn": false', '"may_unlearn": "false"'),
        ('"read_namespaces": []', '"read_namespaces": "team"'),
        ('"format": 1', '"format": 2'),
        ('"sha256"', '"hash"'),
        ("]\n}", ""),
    ],
)
def test_a_damaged_file_admits_nobody_and_is_not_overwritten(tokens, old, new):
    secret, _ = tokens.create("ana")
    tokens.file.write_text(damaged := tokens.file.read_text().replace(old, new))
    for use in (tokens.verify, tokens.create):
        with pytest.raises(agidb.StoreError, match="damaged"):
            use(secret)
    assert tokens.file.read_text() == damaged


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tokens, encoding):
    secret, token = tokens.create("Zoë", user="علی\u200cرضا")
    tokens.file.write_text(tokens.file.read_text(), encoding, newline="\r\n")
    assert tokens.verify(secret) == token


def test_an_operator_creates_lists_and_revokes(command, tokens):
    made = command(
        "token", "create", "ana", "--namespace", "team", "--read-namespace", "docs", "--days", "9"
    )
    first = tokens.verify(made.stdout.strip())
    assert (first.namespace, first.read_namespaces) == ("team", ("docs",))
    second = json.loads(command("token", "create", "ana", "--allow-unlearn", "--json").stdout)
    assert tokens.verify(second["token"]).may_unlearn
    assert "writes team; reads team, docs; expires" in command("token", "list").stdout
    assert "sha256" not in command("token", "list", "--json").stdout
    assert second["id"] in command("token", "revoke", "ana").stderr
    assert command("token", "revoke", first.id).exit_code == 0
    assert command("token", "revoke", "ana").exit_code == 0
    again = command("token", "revoke", second["token"])
    assert (again.exit_code, second["token"] in again.output) == (1, False)
    assert tokens.all() == []


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("token create ana --read-only --allow-unlearn", "cannot unlearn"),
        ("token create ana --namespace=", "one line"),
        ("token create ana --read-namespace team,docs", "repeat --read-namespace"),
        ("token --root= list", "blank"),
        ("token list --db memory", "--root"),
        ("token revoke ana", "token list"),
        ("serve --namespace team", "Each token"),
        ("serve --allow-host https://mem.example.com", "one name"),
        ("serve --allow-origin app.example.com", "https://"),
        ("serve --encoder lexcal", "no encoder"),
        ("serve --timezone Mars/Olympus", "Mars/Olympus"),
        ("mcp --project --namespace team", "drop"),
        ("mcp --read-only --allow-erase", "drop"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(command, tokens, words, hint):
    done = command(*words.split())
    assert (done.exit_code != 0, hint in done.stderr, done.stderr.count("\n")) == (True, True, 1)
    assert not tokens.root.exists()


def test_without_the_sdk_only_the_servers_refuse(command, monkeypatch):
    for name in ["mcp", "mcp_types", *(one for one in sys.modules if one.startswith("mcp."))]:
        monkeypatch.setitem(sys.modules, name, None)
    for name in ("agidb.mcp.tokens", "agidb.mcp.access"):
        monkeypatch.delitem(sys.modules, name)
    assert command("token", "create", "ana").exit_code == 0
    for name in ("mcp", "serve"):
        (line,) = command(name).stderr.splitlines()
        assert 'pip install "agidb[mcp]"' in line


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_following_prints_each_new_event_once_on_one_line(db, open_db, flags):
    db.observe("before")
    other, elsewhere = open_db(), open_db(namespace="elsewhere")
    writes = [(other, "third"), (elsewhere, "private"), (other, "first\nsecond")]

    def pause(_):
        if not writes:
            raise click.exceptions.Exit
        writer, text = writes.pop()
        writer.observe(text, facts=[])

    following = click.command()(json_option(lambda: follow_events(db, None, pause)))
    one, two = CliRunner().invoke(following, flags).stdout.splitlines()
    assert ("first\\nsecond" in one, "third" in two) == (True, True)
    assert not flags or json.loads(one)["cursor"] < json.loads(two)["cursor"]
