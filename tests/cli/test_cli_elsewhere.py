"""A read that finds nothing says where else to look."""

import json

import pytest
from assistants import repository, run, scratch_home

from agidb.integrations.project import NAME_FILE

README = "# Shop\n\nInstall it with pip install shop, then run the shop command.\n"


@pytest.fixture
def site(tmp_path, monkeypatch):
    site = repository(scratch_home(tmp_path, monkeypatch) / "site")
    (site / "README.md").write_text(README)
    monkeypatch.chdir(site)
    return site


def test_every_empty_read_points_to_the_project_that_was_bootstrapped(site):
    run("init")
    assert "need --project" in run("bootstrap", "--encoder", "lexical").stdout
    for words in ("recall install", "about shop", "history shop", "log", "between", "goals"):
        assert "--project reads" in run(*words.split()).stderr
    for words in ("beliefs", "pins", "sessions", "procedures", "learned", "semantic"):
        assert "--project reads" in run(words).stderr
    (seeded,) = json.loads(run("log", "--project", "--json").stdout)
    for words in (("inspect", seeded["id"]), ("sessions", "recap")):
        assert "--project reads" in run(*words, status=1).stderr
    assert json.loads(run("log", "--json").stdout) == []
    assert run("goals", "--project").stderr == ""
    run("unlearn", "--project", "--source", "bootstrap", "--reason", "undo")
    assert json.loads(run("log", "--project", "--json").stdout) == []


def test_other_namespaces_are_named_unless_the_answer_was_found(site):
    run("observe", "I live in Lisbon", "--encoder", "lexical")
    assert run("recall", "gate code").stderr == ""
    run("observe", "The gate code is 4711", "--namespace", "home")
    assert "--namespace reads another: 'home'" in run("recall", "gate code").stderr
    assert run("recall", "Where do I live?").stderr == ""
    assert not (site / ".git" / NAME_FILE).exists()
