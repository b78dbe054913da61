"""A call has one name in Python, on the command line and over MCP."""

import json

import click
import pytest
from click.testing import CliRunner

import agidb
from agidb.cli import main
from agidb.cli.program import CALLS
from agidb.mcp.tools import TOOLS


@pytest.fixture
def run(tmp_path):
    def run(*arguments, status=0):
        shared = ["--db", str(tmp_path / "memory.agidb"), "--encoder", "lexical", "--json"]
        result = CliRunner().invoke(main, [*shared, *arguments])
        assert result.exit_code == status, result.output
        return result.output if status else json.loads(result.stdout)

    return run


def test_a_tool_that_is_a_call_is_a_command_too(tmp_path):
    with agidb.open(tmp_path / "store", encoder="lexical") as db:
        assert all(hasattr(db, name.replace("-", "_")) for name in CALLS)
        for name in (*CALLS, *(name for name in TOOLS if hasattr(db, name))):
            assert main.resolve_command(click.Context(main), [name])[1]


def test_a_calls_name_gives_what_its_short_command_does(run):
    id = run("observe", "I live in Lisbon", "--speaker", "Ana")["id"]
    assert run("get", id) == run("inspect", id)
    assert run("what-about", "Ana") == run("what_about", "Ana") == run("about", "Ana")
    assert run("what-did-i-learn") == run("learned")
    assert "Did you mean 'what-about'?" in run("what-abut", status=2)


def test_between_and_log_take_the_calls_filters(run):
    for day, speaker in enumerate(("Ana", "Ben", "Ana", "Ana"), 1):
        run("observe", f"Day {day}", "--speaker", speaker, "--at", f"2025-03-0{day}")
    found = run("between", "2025-03-01", "2025-03-04", "--speaker", "Ana")
    assert [one["text"] for one in found] == ["Day 1", "Day 3"]
    assert run("log", "--until", "2025-03-04", "--speaker", "Ana") == found[::-1]
    assert "since is not an ISO" in run("log", "--since", "soon", status=1)
