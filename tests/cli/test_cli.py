"""The command, in this process, on real stores."""

import json
import re
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import agidb
from agidb.cli import main

MANUAL = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    path = tmp_path / "memory.agidb"
    monkeypatch.setenv("AGIDB_PATH", str(path))
    return path


def run(*args, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def as_json(*args):
    return json.loads(run(*args, "--json").stdout)


def observe(*args):
    return as_json("observe", "--encoder", "lexical", *args)


def error_of(*args, status=1):
    result = run(*args, status=status)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


@pytest.fixture
def moved():
    return [
        observe("I live in Lisbon", "--at", "2025-01-10"),
        observe("I moved to Berlin", "--at", "2025-04-10"),
    ]


def leaf_commands(group=main, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        if name == "eval":  # it has a page of its own
            continue
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from leaf_commands(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


def test_the_manual_has_every_command_and_option():
    manual = "".join(page.read_text("utf-8") for page in MANUAL.rglob("*.md"))
    assert [name for name in main.list_commands(None) if f"agidb {name}" not in manual] == []
    for name, command in leaf_commands():
        flags = [one.opts[0] for one in command.params if isinstance(one, click.Option)]
        assert f"agidb {name}" in manual
        assert [flag for flag in flags if flag not in manual] == []
        assert {"--json", "--db"} <= set(flags)


def test_version_and_bare_help():
    assert run("--version").stdout == f"agidb {agidb.__version__}\n"
    assert "recall" in run().stdout


def test_help_lists_each_command_under_a_heading_with_the_everyday_ones_first():
    _, everyday, *others = re.split(r"(?m)^\w[\w, ]*:$", run("--help").stdout)
    assert ("  recall " in everyday, "  compact " in everyday) == (True, False)
    listed = re.findall(r"(?m)^  (\w[\w-]*)  ", everyday + "".join(others))
    assert listed == main.list_commands(None)


def test_observe_passes_every_keyword(store):
    id = observe(
        *("Ana's note", "--at", "2025-03-01T09:30", "--timezone", "+09:00", "--speaker", "Ana"),
        *("--session-id", "s", "--source", "mail", "--trace-id", "t", "--key", "k"),
        *("--metadata", "n=3", "--metadata", "v=3.10", "--metadata", '{"a": [1]}'),
        *("--fact", "Ana", "speaks", "Greek", "--facts", '[["Ana", "owns", "a kayak"]]'),
    )["id"]
    shown = as_json("inspect", id)
    assert (shown["at"], shown["speaker"], shown["key"]) == (
        "2025-03-01T09:30:00+09:00",
        "Ana",
        "k",
    )
    assert shown["metadata"] == {"n": 3, "v": "3.10", "a": [1]}
    assert [shown["provenance"][name] for name in ("session_id", "source", "trace_id")] == [
        "s",
        "mail",
        "t",
    ]
    assert len(shown["changes"]["stated"]) == 2
    assert "Ana's note" in run("inspect", id).stdout
    assert "Ana's note" in run("inspect", shown["changes"]["stated"][0]["id"]).stdout


def test_observe_reads_standard_input():
    run("observe", "--encoder", "lexical", input="Łódź\n🙂\n".encode())
    assert as_json("log")[0]["text"] == "Łódź\n🙂"


def test_observe_says_what_it_superseded():
    observe("I live in Lisbon", "--at", "2025-01-10")
    id, *changes = run("observe", "I moved to Berlin").stdout.splitlines()
    assert as_json("inspect", id)["text"] == "I moved to Berlin"
    assert any("supersedes" in line and "Lisbon" in line for line in changes)


def test_a_failed_extraction_is_one_warning_and_can_be_retried(monkeypatch):
    class Broken:
        name = "broken"

        def extract(self, utterance):
            raise RuntimeError("out of\norder")

    observe("first")
    real_open = agidb.open
    with monkeypatch.context() as patch:
        patch.setattr(
            "agidb.engine.open", lambda path, **given: real_open(path, **given, extractor=Broken())
        )
        (warning,) = run("observe", "I live in Oslo").stderr.splitlines()
        assert warning.startswith("warning: stored, but")
        run("reindex", status=1)
    assert "agidb reindex" in run("check", status=1).stdout
    assert as_json("reindex")["extracted"] == 1
    assert as_json("check") == {"problems": [], "ok": True}


def test_shared_options_stand_on_either_side_of_the_command(tmp_path, store):
    other = tmp_path / "other"
    run("--db", other, "--encoder", "lexical", "observe", "hello", "--namespace", "work")
    before = run("--db", other, "--namespace", "work", "--json", "log").stdout
    assert json.loads(before) == as_json("log", "--db", other, "--namespace", "work") != []
    assert as_json("log", "--db", other) == []
    assert not store.exists()


def test_the_default_store_is_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.delenv("AGIDB_PATH")
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    observe("hello")
    assert (tmp_path / ".agidb" / "memory.agidb").is_dir()


@pytest.mark.usefixtures("moved")
def test_recall():
    found = as_json("recall", "Where do I live?", "-k", "1")
    assert [match["text"] for match in found["matches"]] == ["I moved to Berlin"]
    assert {"tier_used", "low_confidence"} <= set(found)
    assert "Berlin" not in run("recall", "Where do I live?", "--as-of", "2025-03-01").stdout
    assert "Nothing is stored" in run("recall", "Berlin", "--where", "team=x").stdout
    assert '"I moved to Berlin"' in run("recall", "Berlin", "--prompt").stdout
    explained = run("recall", "Berlin", "-k", "1", "--explain").stdout
    assert "share of the score" in explained
    assert "rejected" in explained


def test_log_and_supersede(moved):
    new = as_json("supersede", moved[1]["id"], "I moved to Bonn", "--reason", "typo")["id"]
    assert [episode["id"] for episode in as_json("log", "-n", "2")] == [new, moved[1]["id"]]
    assert len(as_json("log", "--until", "2025-02-01", "--oldest-first")) == 1
    assert "superseded" in run("log").stdout


def test_history_draws_each_fact_and_shows_a_retraction(moved):
    _, lisbon, berlin = run("history", "user").stdout.splitlines()
    assert lisbon.rindex("█") < berlin.index("█")
    assert ("▶" in lisbon, "▶" in berlin) == (False, True)
    run("facts", "retract", moved[1]["stated"][0]["id"], "--reason", "a joke")
    assert "taken back: a joke" in run("history", "user").stdout
    assert [fact["object"] for fact in as_json("about", "user")["facts"]] == ["Lisbon"]


def test_correct(moved):
    wrong = moved[1]["stated"][0]["id"]
    assert as_json("facts", "correct", wrong, "--object", "Bern", "--reason", "typo")["id"] != wrong
    assert "lives_in Bern " in run("about", "user").stdout


def test_concepts():
    observe("note", "--fact", "Robert", "speaks", "Greek", "--fact", "Chief", "speaks", "Dutch")
    assert "Bobby" in as_json("concepts", "add-alias", "Robert", "Bobby")["aliases"]
    run("concepts", "merge", "Chief", "Robert")
    assert len(as_json("about", "Bobby")["facts"]) == 2
    run("concepts", "split", "Chief")
    assert len(as_json("about", "Bobby")["facts"]) == 1
    assert "Nothing is known" in run("about", "Zed").stdout


@pytest.mark.usefixtures("moved")
def test_check_finds_damage_and_reindex_repairs_it(store):
    for file in (store / "signatures").rglob("*"):
        if file.is_file():
            file.write_bytes(b"\xff" * file.stat().st_size)
    run("check", status=1)
    assert as_json("reindex", "--signatures")["signed"] == 2
    assert run("check").stdout == "ok\n"
    assert as_json("stats")["counts"]["episodes"] == 2
    assert "lexical" in run("stats").stdout


def test_import(tmp_path):
    file = tmp_path / "chat.jsonl"
    file.write_text('{"text": "one"}\n{"text": " "}\n')
    assert "Added 1 message (" in run("import", file, "--encoder", "lexical").stdout
    assert as_json("import", file)["already_stored"] == 1


def test_demo_leaves_the_users_store_alone(store):
    answers = as_json("demo", "--encoder", "lexical")["answers"]
    assert answers["Where do I live?"]["matches"][0]["text"] == "I moved to Berlin."
    assert answers["What is my blood type?"]["low_confidence"]
    assert "Lisbon" in run("demo", "--encoder", "lexical").stdout
    assert not store.exists()


@pytest.mark.parametrize(
    "args",
    [
        *("recall x", "log", "inspect x", "stats", "check", "about x", "history x", "reindex"),
        *("supersede x y", "facts retract x --reason y", "concepts split x", "models pull nothing"),
        *("import missing.jsonl", f"import {Path(__file__).name}", "observe x --at someday"),
    ],
)
def test_a_failure_is_one_line_and_creates_no_store(args, store, monkeypatch):
    monkeypatch.chdir(Path(__file__).parent)
    assert error_of(*args.split()).startswith("error: ")
    assert not store.exists()


@pytest.mark.parametrize(
    ("args", "named"),
    [
        (["recal", "x"], "'recall'"),
        (["recall"], "CUE"),
        (["recall", "x", "-k", "many"], "many"),
        (["recall", "x", "--where", "team"], "KEY=VALUE"),
        (["observe", "x", "--facts", "{"], "--facts"),
        (["--nope"], "--nope"),
        (["--db", "", "log"], "--db"),
    ],
)
def test_a_usage_error_is_one_line(args, named):
    assert named in error_of(*args, status=2)


def test_stored_text_stays_text():
    text = "[bold]key[/bold] \x1b[2J\x1b]0;title\x07 \x9b31m \u202e \r\x00 Łódź"
    id = observe(text, "--speaker", "\x1b[31mEve", "--fact", "key", "is", "\x1b[2Jx")["id"]
    for args in (["log"], ["recall", "key", "--explain"], ["inspect", id], ["history", "key"]):
        shown = run(*args).stdout
        assert "\\x1b[2J" in shown
        assert all(character.isprintable() for character in shown.replace("\n", ""))
    assert "[bold]key[/bold]" in run("log").stdout
    assert as_json("inspect", id)["text"] == text


def test_an_interrupt_is_quiet(monkeypatch):
    def interrupt(*args, **keywords):
        raise KeyboardInterrupt

    monkeypatch.setattr("agidb.engine.open", interrupt)
    assert run("log", status=130).output == ""


def test_resume_shows_the_pins():
    run("pins", "set", "deploys", "Never deploy on a Friday")
    shown = CliRunner().invoke(main, ["resume"]).stdout
    assert shown.startswith("Pinned:\ndeploys")
    assert "Never deploy on a Friday" in shown


def test_the_profile_is_printed_by_section_and_leads_resume():
    observe("I work as a vet in Galway.", "--at", "2025-02-03")
    observe("Always answer in metric.", "--at", "2025-02-04")
    assert "Identity\n  2025-02-03  I work as a vet in Galway.\n" in run("profile").stdout
    assert "Galway" in run("recall", "who am I?").stdout
    assert as_json("profile", "--as-of", "2025-02-03T12:00")["entries"][-1]["section"] == "identity"
    assert run("profile", "--prompt").stdout.startswith('Profile of "user"')
    assert CliRunner().invoke(main, ["resume"]).stdout.startswith('Profile of "user"')
    assert "preference: Always" in CliRunner().invoke(main, ["recall", "Suggest a cake"]).stdout
