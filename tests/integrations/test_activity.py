"""What an assistant did: commands, errors and their fixes, files, and the user's answers."""

import json
import os
from datetime import UTC, datetime, timedelta

import pytest
from assistants import Transcript, repository, run, scratch_home

import agidb
from agidb.integrations import hooks
from agidb.integrations.hooks import process
from agidb.integrations.project import namespace_of

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1A2"
TRACEBACK = """Traceback (most recent call last):
  File "/home/ana/site/app.py", line 3, in <module>
    import yaml
ModuleNotFoundError: No module named 'yaml'"""


@pytest.fixture
def chat(tmp_path, monkeypatch):
    home = scratch_home(tmp_path, monkeypatch)
    return Transcript(home, repository(home / "site"))


@pytest.fixture
def db(chat):
    options = {"namespace": namespace_of(chat.project), "encoder": "lexical"}
    with agidb.open("~/.agidb/memory.agidb", **options) as db:
        yield db


def capture(chat, name="Stop"):
    assert run("hook", "capture", "--wait", input=chat.event(name)).stderr == ""


def current(db, **filters):
    return [one.text for one in db.between(**filters) if not one.superseded_by]


def offered(chat, command, error):
    event = chat.event("PostToolUseFailure", tool_input={"command": command}, error=error)
    told = run("hook", "failure", input=event).stdout
    return told and json.loads(told)["hookSpecificOutput"]["additionalContext"]


def test_what_broke_last_time(chat, db):
    chat.user("Start the app")
    chat.shell("python app.py", TRACEBACK, 1)
    chat.assistant("It lacks a package. Shall I install it?")
    capture(chat)
    assert offered(chat, "python app.py", f"Exit code 1\n{TRACEBACK}") == ""
    chat.user("Yes")
    chat.shell("grep -r yaml requirements.txt", "", 1)
    chat.shell("pip install pyyaml", "Collecting pyyaml\nSuccessfully installed pyyaml-6.0")
    chat.shell("cd . && .venv/bin/python3 app.py 2>&1")
    capture(chat)
    capture(chat)

    assert current(db, speaker="tool") == [
        "Ran successfully:\n- `pip install pyyaml`: Successfully installed pyyaml-6.0",
        broke := "What broke: the command `python app.py` failed with exit status 1.\n"
        "Error: ModuleNotFoundError: No module named 'yaml'\n"
        'File "/home/ana/site/app.py", line 3, in <module>\n'
        "Fixed by: ran `pip install pyyaml`; then `.venv/bin/python3 app.py 2>&1` passed.",
    ]
    for cue in ("what broke last time?", "which command failed?", "how was the yaml error fixed?"):
        assert db.recall(cue).matches[0].text == broke
    started = run("hook", "start", input=json.dumps({"cwd": str(chat.project)})).stdout
    assert started.endswith(f"{json.dumps(broke)}\n")
    assert started.count("ModuleNotFoundError") == 1
    elsewhere = "Exit code 2\nE   ModuleNotFoundError: No module named 'yaml'\n1 error in 0.2s"
    assert "pip install pyyaml" in offered(chat, "pytest", elsewhere)
    assert offered(chat, "pytest", elsewhere.replace("yaml", "toml")) == ""
    assert offered(chat, "cat old.log", elsewhere) == ""
    assert db.import_from(chat.path).added == 0


def test_the_newest_failure_leads_whatever_the_word_for_failing(chat, db):
    chat.shell("make", "cannot create out/a", 2)
    chat.shell("python app.py", TRACEBACK, 1)
    chat.shell("./deploy.sh", "uploading the site to the bucket\nquota used up", 3)
    capture(chat)
    chat.shell("./deploy.sh")
    chat.user("Do it like last time")
    chat.assistant("Last time we did it by hand. My bicycle broke, says the commit.")
    capture(chat)

    for cue in (
        "what broke last time?",
        "what went wrong last time?",
        "most recent error",
        "What was the last command that failed?",
        "did anything crash?",
        "what didn't work last time",
    ):
        recall = db.recall(cue)
        commands = [match.text.split("`")[1] for match in recall.matches[:3]]
        assert commands == ["./deploy.sh", "python app.py", "make"], cue
        assert "passed" in recall.matches[0].text
        assert not recall.low_confidence
        assert not recall.unknown_words
    assert "yaml" in db.recall("what went wrong with app.py last time?").matches[0].text
    assert "bicycle" in db.recall("when did the bicycle last break?").matches[0].text
    assert db.recall("what broke last time?", speaker="user").matches[0].speaker == "user"
    assert db.recall("what went wrong in 2001?").low_confidence


@pytest.mark.parametrize(
    ("command", "status", "output", "telling", "again"),
    [
        (
            "cargo build",
            101,
            "   Compiling a\nerror[E0425]: cannot find value `x`\n --> a.rs",
            "E0425",
            None,
        ),
        ("npx tsc", 2, "src/a.ts(3,1): error TS2304: Cannot find name 'x'.", "TS2304", None),
        ("go vet ./...", 1, "# shop\n./main.go:4:2: undefined: Total", "undefined: Total", None),
        (
            "make",
            2,
            "cc a.c\na.c:1:10: fatal error: z.h: No such file\nmake: *** [a] Error 1",
            "z.h",
            None,
        ),
        ("./deploy.sh", 3, "uploading\nquota used up", "quota used up", None),
        (
            "ruff check",
            127,
            "bash: ruff: command not found",
            "command not found",
            "uv run ruff check",
        ),
        (
            "pytest tests/a.py 2>&1 | tail",
            0,
            "E   assert 1 == 2\n== 1 failed ==",
            "1 == 2",
            "pytest -q",
        ),
        (
            "npm test",
            1,
            "\x1b[31mTypeError: x is not a function\x1b[0m\n at a.js",
            "TypeError: x is",
            None,
        ),
    ],
)
def test_errors_and_their_fixes(chat, db, command, status, output, telling, again):
    for _ in range(3):
        chat.shell(command, "working\n" * 9000 + output, status)
    chat.call(
        "Edit", {"file_path": str(chat.project / "a"), "old_string": "k\nx", "new_string": "k\ny"}
    )
    chat.shell(again or command, "3 passed, 0 failed")
    capture(chat)
    (note,) = current(db)
    assert telling in note
    assert "Fixed by: edited a (`x` became `y`); then" in note
    assert len(note) < 400
    assert "edited a" in offered(chat, command, f"Exit code {status}\nworking\n{output}")


def test_only_its_own_command_shows_that_an_error_is_mended(chat, db):
    chat.shell("pytest", "E   assert 1 == 2", 1)
    chat.shell("pytest tests/other.py", "1 passed")
    chat.shell("pytest --version")
    chat.shell("pytest | tail", "E   assert 1 == 2")
    capture(chat)
    assert not current(db, where={"fixed": True})
    chat.shell("pytest")
    capture(chat)
    assert "had changed nothing" in current(db, where={"fixed": True})[0]


@pytest.mark.parametrize(
    ("commands", "fix"),
    [
        (["mkdir -p out", "git commit -m Out", "make"], "Fixed by: ran `mkdir -p out`; then"),
        (["cd docs && make"], "It passed when run as `cd docs && make`"),
        (["npm ci && make"], "Fixed by: ran `npm ci`; then `make` passed."),
    ],
)
def test_a_fix_that_is_no_edit(chat, db, commands, fix):
    chat.shell("make", "cannot create out/a", 2)
    for command in commands:
        chat.shell(command)
    capture(chat)
    assert fix in current(db, where={"fixed": True})[0]


def test_routine_commands_leave_nothing(chat, db):
    for command in (
        "ls -la",
        "git -C . status && git diff | head",
        "sed -n 1,9p 'a b'",
        "rg 'a|b'",
    ):
        chat.shell(command, TRACEBACK)
        chat.shell(command, "No such file", 2)
    chat.shell("python - <<'END'\nprint(1 > 0)\nrm x\nEND")
    chat.shell("npm start", "", 130)
    chat.call("Bash", {"command": "make"}, "The user doesn't want to proceed", failed=True)
    chat.call("Bash", {"command": "make", "run_in_background": True})
    capture(chat)
    assert (current(db), db.sessions.all()) == ([], [])


def test_files_changed_through_the_shell(chat, db):
    chat.shell("sed -i 's/a/b/' a.py 'b c.py' && git mv old.py new.py; echo x >/dev/null 2>&1")
    chat.shell(
        "cd docs && cat > page.md <<END\n> quoted\nEND\ncp ../x y; make > /tmp/log; rm $F *.o"
    )
    chat.shell("touch never", "denied", 1)
    now = datetime.now(UTC)
    for name, age in (("formatted.py", 5), ("by hand.py", 60)):
        (chat.project / name).touch()
        os.utime(chat.project / name, (now.timestamp() - age,) * 2)
    for text, age in (("Wait", 90), ("Format it", 9)):
        chat.user(text, timestamp=(now - timedelta(seconds=age)).isoformat())
    chat.shell("ruff format", timestamp=now.isoformat())
    capture(chat)
    named = {"a.py", "b c.py", "old.py", "new.py", "docs/page.md", "docs/y"}
    assert {*db.sessions.get("one").files} == {*named, "formatted.py"}


def test_answers_are_the_users_decisions(chat, db):
    answers = {"Which database?": "DuckDB", "What is its password?": "hunter2"}
    chat.call("AskUserQuestion", {}, toolUseResult={"answers": answers})
    capture(chat)
    assert current(db, speaker="user", where={"decision": True}) == [
        'Asked "Which database?", I decided: DuckDB',
        'Asked "What is its password?", I decided: [secret]',
    ]


def test_no_secret_is_kept_of_what_was_done(chat, db):
    command = f"API_TOKEN=hunter2 ./push {'x' * 130} {TOKEN}"
    chat.shell(command, f"Error: {'y ' * 90}{TOKEN} was refused", 1)
    chat.call("Write", {"file_path": str(chat.project / ".env"), "content": "PLAIN=hunter2"})
    chat.call("Write", {"file_path": "a.py", "content": f"{'z' * 60} = '{TOKEN}'"})
    chat.shell("echo PLAIN=hunter2 >> .env.local")
    chat.shell(command)
    capture(chat)
    assert "edited .env; " in current(db)[0]
    saved = b"".join(one.read_bytes() for one in (db.path.parent).rglob("*") if one.is_file())
    assert b"hunter2" not in saved
    assert TOKEN[:9].encode() not in saved


def test_an_erased_failure_does_not_come_back_with_its_fix(chat, db):
    chat.shell("python app.py", TRACEBACK, 1)
    capture(chat)
    db.unlearn(ids=[next(db.between()).id], erase=True)
    chat.edit("app.py")
    chat.shell("python app.py")
    capture(chat)
    assert current(db) == []


def test_claude_codes_memory_files_are_followed(chat, db):
    folder = chat.path.parent / "memory"
    folder.mkdir()

    def save(name, text):
        (folder / name).write_text(text)
        capture(chat)
        return sorted(current(db, source="claude-code-memory"))

    front = "---\nname: deploy\n---\n\n"
    index = "# Notes\n- [Deploy](deploy.md) — when\n- The linter is ruff\n- Ask Bo\n  about tax\n"
    save("deploy.md", f"{front}Deploy on Mondays with {TOKEN}")
    notes = ["Notes: Ask Bo\n  about tax", "Notes: The linter is ruff"]
    assert save("MEMORY.md", index) == ["Deploy on Mondays with [secret]", *notes]
    for day in ("Fridays", "Sundays", "Fridays"):
        assert save("deploy.md", f"{front}Ship on {day}") == [*notes, f"Ship on {day}"]
    (folder / "deploy.md").unlink()
    assert save("MEMORY.md", index.replace("ruff", "biome")) == [
        notes[0],
        "Notes: The linter is biome",
    ]

    db.unlearn(ids=[db.recall("Bo tax").matches[0].id], erase=True)
    assert save("MEMORY.md", index) == notes[1:]
    assert save("MEMORY.md", index.replace("tax", "VAT")) == notes[1:]


def test_a_sessions_end_syncs_once_a_vault_is_set_up(chat, db, open_db, tmp_path, monkeypatch):
    def run_here(arguments, event):
        run(*arguments, input=json.dumps(event.fields))

    def synced():
        other.sync(vault)
        return current(other)

    monkeypatch.setattr(process, "run_detached", run_here)
    monkeypatch.chdir(chat.project)
    vault, other = tmp_path / "vault", open_db(namespace=namespace_of(chat.project))
    vault.mkdir()
    for text, flags, expected in (
        ("First", [], []),
        ("Second", ["--auto"], ["First", "Second"]),
        ("Third", ["--no-auto"], ["First", "Second"]),
    ):
        run("sync", vault, "--project", *flags)
        chat.user(text)
        capture(chat, "SessionEnd")
        assert synced() == expected

    run("sync", vault, "--project", "--auto")
    vault.rename(tmp_path / "unplugged")
    capture(chat, "SessionEnd")
    assert hooks.last_error().hook == "sync"
    assert not vault.exists()
