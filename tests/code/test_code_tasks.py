"""What `bootstrap` learns of building and testing, and how a commit keeps memory true."""

import json
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from assistants import Transcript, git, repository, run, scratch_home
from code_samples import SHOP, write

import agidb
from agidb.integrations.project import namespace_of

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs Git")

WORKFLOW = """\
on: {push: {tags: ["v*"]}}
env: {OLDEST: "3.10"}
jobs:
  check:
    strategy: {matrix: {os: [ubuntu-latest, macos-14], python: ["${{ env.OLDEST }}", 3.20]}}
    steps: [{uses: actions/checkout@v4}, {run: mypy shop}]
  ship:
    steps: [{run: "twine upload dist/* --password hunter2secret"}]
"""
TESTS, RELEASE = "How do I run the tests?", "How do I cut a release?"
PYTHONS = "Which Python versions are supported?"


def answer(db, question):
    return db.recall(question, k=1).matches[0].text


@pytest.mark.parametrize(
    ("path", "text", "question", "expected"),
    [
        ("pyproject.toml", '[project]\nrequires-python = ">=3.9"', PYTHONS, ">=3.9"),
        ("pyproject.toml", '[tool.poetry.dependencies]\npython = "^3.8"', PYTHONS, "^3.8"),
        ("pyproject.toml", "[tool.pytest.ini_options]", TESTS, "`pytest`"),
        ("setup.py", 'setup(name=NAME, python_requires=">=3.6")', PYTHONS, ">=3.6"),
        ("setup.cfg", "[options]\npython_requires = >=3.7", PYTHONS, ">=3.7"),
        ("package.json", '{"scripts": {"unit": "vitest"}}', TESTS, "npm run unit"),
        ("Cargo.toml", '[package]\nname = "shop"', TESTS, "cargo test"),
        ("go.mod", "module shop\n\ngo 1.21\n", "Which Go versions work?", "1.21"),
        ("pubspec.yaml", "dependencies: {flutter: {sdk: flutter}}", TESTS, "flutter test"),
        ("Makefile", "A := b\n# Slow\nverify:\n\t@pytest -q\n", TESTS, "make verify"),
        ("justfile", "publish tag='x':\n  ./upload\n", RELEASE, "just publish"),
        ("Taskfile.yml", "tasks: {test: {cmds: [ctest]}}", TESTS, "task test"),
        ("tox.ini", "[testenv:py39]\ncommands = pytest", TESTS, "tox -e py39"),
        ("noxfile.py", "@nox.session\ndef tests(s):\n    s.run('x')\n", TESTS, "nox -s tests"),
        ("scripts/release.sh", "#!/bin/sh\n# Tags it.\n", RELEASE, "./scripts/release.sh"),
        (".github/workflows/ci.yml", WORKFLOW, RELEASE, "twine upload"),
        (".github/workflows/ci.yml", WORKFLOW, "Which platforms does CI use?", "(3.10, 3.20)"),
        (".gitlab-ci.yml", "unit: {script: [go test ./...]}", TESTS, "go test"),
    ],
)
def test_manifests_task_files_and_ci_answer(db, tmp_path, path, text, question, expected):
    root = write(tmp_path / "shop", {path: text, "README.md": "# Shop\n\nSells tea."})
    assert db.code.bootstrap(root, commits=0).tasks
    assert expected in answer(db, question)
    assert not any("hunter2" in one.text for one in db.between())


@pytest.mark.parametrize("text", ["[1, 2]", "{", "jobs: {a: [b]}\ntasks: 3\nrepos: 4", "a = 1", ""])
def test_a_file_that_makes_no_sense_costs_only_itself(db, tmp_path, text):
    names = "pyproject.toml setup.cfg setup.py package.json Cargo.toml go.mod pubspec.yaml tox.ini"
    names += " Taskfile.yml .pre-commit-config.yaml .gitlab-ci.yml .github/workflows/ci.yml"
    root = write(tmp_path / "shop", dict.fromkeys(names.split(), text) | {"README": "Sells tea."})
    report = db.code.bootstrap(root, commits=0)
    assert report.sections == 1
    assert any("is malformed" in one.reason for one in report.skipped)


@pytest.fixture
def site(tmp_path, monkeypatch):
    site = repository(scratch_home(tmp_path, monkeypatch) / "site")
    write(site, SHOP | {"docs/brewing.md": "Steep oolong for three minutes."})
    monkeypatch.chdir(site)
    commit(site, "Open the shop")
    return site


def commit(site, message):
    git(site, "add", "-A")
    git(site, "commit", "--allow-empty", "-m", message)
    assert run("hook", "commit", "--wait", "--encoder", "lexical").stderr == ""


def recalled(cue):
    return json.loads(run("recall", "--project", "--json", cue).stdout)["matches"]


@pytest.mark.parametrize("flags", [("--project",), ()])
def test_a_commit_refreshes_what_it_touched(site, flags):
    run("bootstrap", *flags)
    git(site, "mv", "shop/tax.py", "shop/duties.py")
    git(site, "rm", "docs/brewing.md")
    write(site, {"Makefile": "test:\n\tpytest\n"})
    commit(site, "Tidy up")
    for _ in range(2):  # and another bootstrap changes nothing
        found = recalled("levy, the tax that is due")
        assert found[0]["text"].startswith("shop/duties.py")
        for one in (*found, *recalled("how long to steep oolong")):
            if one["metadata"].get("path") in ("shop/tax.py", "docs/brewing.md"):
                assert one["low_confidence"]
        assert "oolong" not in recalled("how long to steep oolong")[0]["text"]
        assert "make test" in recalled(TESTS)[0]["text"]
        assert "Tidy up" in recalled("What was the last commit?")[0]["text"]
        assert "Added nothing" in run("bootstrap", *flags).stdout or not flags


def test_a_session_brings_its_commits_where_git_has_no_hook(site):
    run("bootstrap")
    chat, now = Transcript(site.parent, site), datetime.now(UTC)
    chat.user("Rename the tax module", timestamp=(now - timedelta(hours=1)).isoformat())
    git(site, "mv", "shop/tax.py", "shop/duties.py")
    git(site, "commit", "-m", "Call it duties")
    chat.assistant("Renamed.", timestamp=(now + timedelta(minutes=5)).isoformat())
    assert run("hook", "capture", "--wait", input=chat.event()).stderr == ""
    assert "Call it duties" in run("resume", "--project").stdout
    assert recalled("levy, the tax that is due")[0]["text"].startswith("shop/duties.py")


def test_a_commit_adds_no_more_than_was_asked_for(site):
    def stored():
        with agidb.open("~/.agidb/memory.agidb", namespace=namespace_of(site)) as db:
            return {one.metadata.get("path") for one in db.between() if not one.superseded_by}

    assert stored() == {None}  # only the commit, since there has been no bootstrap
    run("bootstrap", "--project", "--no-symbols")
    write(site, {"shop/new.py": "def fresh(): ...", "NOTES.md": "Committed."})
    git(site, "add", "-A")
    git(site, "commit", "-m", "Add notes")
    write(site, {"DRAFT.md": "Not committed."})
    run("hook", "commit", "--wait")
    assert stored() == {None, "", "NOTES.md", "docs/brewing.md"}


def test_what_is_gone_is_still_found_as_of_before(db, site):
    db.code.bootstrap(commits=0)
    (before,) = db.recall("steep oolong", k=1).matches
    (site / "docs/brewing.md").unlink()
    assert db.code.bootstrap(changed=[]).superseded == 1
    assert db.recall("steep oolong").low_confidence
    (then,) = db.recall("steep oolong", k=1, as_of=before.at).matches
    assert (then.text, then.low_confidence) == (before.text, False)


def test_an_erased_commit_leaves_no_copy_as_the_last_one(db, site):
    db.code.bootstrap()
    (last, *_) = db.recall("What was the last commit?").matches
    assert "Open the shop" in last.text
    db.unlearn(ids=[last.episode_id], erase=True, reason="private")
    db.code.bootstrap()
    assert not any("Open the shop" in one.text for one in db.between())
    with pytest.raises(agidb.InputError, match="list of paths"):
        db.code.bootstrap(changed="README.md")


TOOL = {
    "pkg/__init__.py": "",
    "pkg/logs.py": "def read(path): ...\ndef unused(): ...",
    "pkg/plugin.py": "from pkg.logs import read\ndef load(): return read(1)",
    "pkg/app.py": "from pkg import plugin\nALL = [plugin]\n"
    "class App:\n    def ingest(self): return [one.load() for one in ALL]",
    "pkg/cli.py": "from pkg import logs\n@main.command()\ndef replay_all(): logs.read(2)\n"
    "@app.get('/logs/{id}')\ndef show(id): logs.read(id)",
    "tests/conftest.py": "from pkg.logs import read\n@pytest.fixture\ndef log(): return read(3)",
    "tests/test_direct.py": "from pkg.plugin import load\ndef test_it(): load()",
    "tests/test_fixture.py": "def test_it(log): ...",
    "tests/test_untyped.py": "def test_it(app): app.ingest()",
    "tests/test_command.py": "def test_it(): run('replay-all')",
    "tests/test_route.py": "def test_it(web): web.get('/logs/7')",
    "tests/test_other.py": "def test_it(file): print('read')",
}


def test_impact_names_the_tests_that_reach_a_symbol_and_only_real_mentions(db, tmp_path):
    root = write(tmp_path / "tool", TOOL)
    real = db.observe_many(["logs.read skips blank lines.", "`read` is slow.", "Call read() once."])
    db.observe_many(["Please read the guide.", "Read this first.", "It calls file.read()."])
    found = db.code.impact("pkg.logs.read", root=root, depth=1)
    assert {one.id for one in found.episodes} == set(real)
    assert found.tests == ("tests/test_direct.py", *found.likely_tests)
    ways = ("fixture", "untyped", "command", "route")
    assert set(found.likely_tests) == {f"tests/test_{way}.py" for way in ways}
