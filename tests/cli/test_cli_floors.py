"""The floors from the command line, and their evaluation."""

import json

import pytest
from click.testing import CliRunner

import agidb
from agidb.cli import main
from agidb.evals import cognitive


@pytest.fixture
def run(tmp_path):
    def run(*arguments, input=None, status=0):
        shared = ["--db", str(tmp_path / "memory.agidb"), "--encoder", "lexical"]
        result = CliRunner().invoke(main, [*shared, *arguments], input=input)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


def test_goals_are_drawn_as_a_tree(run):
    whole = run("goals", "set", "Ship it", "--json")["id"]
    run("goals", "set", "Rest")
    part = run("goals", "set", "Test\x1b[2J it", "--parent", whole, "--json")["id"]
    run("goals", "revise", part, "--state", "completed")
    lines = [line.rpartition("  goal_")[0] for line in run("goals").splitlines()]
    assert lines == ["[active] Ship it", r"  [completed] Test\x1b[2J it", "[active] Rest"]
    assert "final" in run("goals", "revise", part, "--parent", "none", status=1)


def test_beliefs_show_what_changed_them(run):
    id = run("beliefs", "assert", "The cache is stale", "--confidence", "0.9", "--json")["id"]
    run("beliefs", "revise", id, "--confidence", "0.2", "--reason", "it was flushed")
    assert "0.90 -> 0.20 revised: it was flushed" in run("beliefs", "list", "cache")
    assert run("inspect", id) == run("beliefs")


def test_a_recall_brings_pins_and_procedures_and_keeps_its_trace(run):
    run("pins", "set", "style", "Be brief")
    run("procedures", "add", "flush", "--trigger", "the cache is stale", "--step", "run flush")
    run("procedures", "record-run", "flush", "succeeded")
    assert "worked 1 of 1" in run("procedures", "find", "stale cache")
    found = run("recall", "stale cache", "--prompt", "--trace", "--json")
    assert found["prompt"].startswith('Pinned:\n- "style": "Be brief"\nProcedures:')
    assert "stale cache" in run("inspect", found["attention_trace"]["id"])


def test_a_stream_is_sensed_recapped_and_consolidated(run):
    run("sessions", "start", "night", "--goal", "watch the kiln")
    lines = "kiln steady\r\n" * 5 + "\nStill need to replace the probe\n"
    assert len(run("sense", "--session", "night", input=lines).splitlines()) == 2
    assert len(run("sense", "--recent", "--json")) == 6
    run("sessions", "end", "night", "--file", "kiln.log")
    recap = run("sessions", "recap")
    assert all(part in recap for part in ("watch the kiln", "kiln.log", "replace the probe"))
    for _ in range(2):
        run("observe", "kiln steady")
    assert "Would see 4 new episodes" in run("consolidate", "--dry-run")
    assert run("semantic", "--json") == []
    run("consolidate")
    assert "3 times" in run("semantic")
    assert len(run("self", "--json")[0]["vector"]) == 2048
    assert [one["summary"] for one in run("learned", "--kind", "atom_formed", "--json")] == [
        "kiln steady"
    ]


def test_a_refused_write_and_a_read_create_no_store(run, tmp_path):
    run("goals", "set", "x", "--deadline", "soon", status=1)
    run("beliefs", status=1)
    assert list(tmp_path.iterdir()) == []


def test_the_cognitive_scenarios_pass_and_notice_a_fault(run, monkeypatch):
    scores = run("eval", "cognitive", "--runs", "2", "--json")
    assert len(scores) == len(cognitive.SCENARIOS)
    assert all(score["value"] >= (score["target"] or 0) for score in scores)
    monkeypatch.setattr(agidb.Engine, "consolidate", lambda db: None)
    monkeypatch.setattr(agidb.Engine, "revise_goal", lambda db, id, **_: id)
    monkeypatch.setattr(
        cognitive, "SCENARIOS", (cognitive.goals.consistency, cognitive.beliefs.revision)
    )
    assert all(score.value < 1 for score in cognitive.scores("lexical", 0, 3))


def test_the_agenda_shows_a_plan_with_its_earlier_time(run):
    run("observe", "The dentist is on 4 March 2099")
    assert "Nothing" in run("agenda", "2100-01-01")
    run("observe", "they pushed the dentist to the 18th")
    heading, news, earlier = run("agenda").splitlines()
    assert heading.startswith("2099-03-18  said ")
    assert (news.strip(), earlier.strip()) == (
        "they pushed the dentist to the 18th",
        "was: The dentist is on 4 March 2099",
    )
    assert run("agenda", "--json")[0]["start"].startswith("2099-03-18")
