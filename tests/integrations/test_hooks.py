"""The hooks, from Claude Code's events and Git's commits to what the next session is told."""

import json
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import pytest
from assistants import Transcript, git, repository, run, scratch_home

import agidb
from agidb._base import transcripts
from agidb.integrations import hooks
from agidb.integrations.hooks import ledger, process
from agidb.integrations.hooks.corrections import is_correction
from agidb.integrations.project import namespace_of

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1A2"


@pytest.fixture
def home(tmp_path, monkeypatch):
    return scratch_home(tmp_path, monkeypatch)


@pytest.fixture
def site(home):
    return repository(home / "site")


@pytest.fixture
def chat(home, site):
    return Transcript(home, site)


def capture(transcript, name="Stop", **fields):
    event = transcript.event(name, **fields)
    return run("hook", "capture", "--wait", "--encoder", "lexical", input=event).stderr


def told(project, hook="start", *flags, **fields):
    event = json.dumps({"session_id": "new", "cwd": str(project), **fields})
    return run("hook", hook, *flags, input=event).stdout


def memory(project, **options):
    options = {"namespace": namespace_of(project), "encoder": "lexical", **options}
    return agidb.open("~/.agidb/memory.agidb", **options)


def texts(project):
    with memory(project) as db:
        return [episode.text for episode in db.between()]


def test_where_did_i_leave_off(home, site, chat):
    chat.user("hi")
    chat.user("Move the checkout page to the new payment API")
    chat.edit("shop/checkout.py")
    chat.edit("shop/refused.py", refused=True)
    chat.assistant("I switched checkout to the new API. The refund webhook still needs a test.")
    assert capture(chat) == capture(chat, "SessionEnd") == ""
    assert capture(Transcript(home, site, "empty"), "SessionEnd") == ""

    context = told(site)
    assert 'Goal:\n- "Move the checkout page to the new payment API"' in context
    assert 'Files:\n- "shop/checkout.py"\n' in context
    assert 'Open ends:\n- "assistant": "The refund webhook still needs a test."' in context
    assert 'Session "one", ended' in context
    assert "refused" not in context

    question = Transcript(home, site, "question")
    question.user("Where did I leave off?")
    question.assistant("At the checkout page.")
    capture(question)
    assert context.partition("The last session:")[2] in told(site)
    assert told(site, "start", "--project") == told(site)
    resumed = run("resume", "--namespace", namespace_of(site)).stdout
    assert "refund webhook" in resumed


def test_two_repositories_named_site_are_apart_and_a_worktree_shares(home):
    ours, theirs = repository(home / "a" / "site"), repository(home / "b" / "site")
    git(ours, "commit", "--allow-empty", "-m", "First")
    git(ours, "worktree", "add", home / "feature")
    for name, project in (("Postgres", home / "feature"), ("SQLite", theirs)):
        chat = Transcript(home, project, name)
        chat.user(f"This site keeps its orders in {name}")
        capture(chat)
    assert texts(ours) == ["This site keeps its orders in Postgres"]
    assert "SQLite" in told(theirs)
    assert "Postgres" not in told(theirs)


def test_secrets_reach_no_file(home, site, chat, monkeypatch):
    chat.user(f"Deploy with {TOKEN} and password=hunter2 please")
    chat.assistant("x " * 7990 + "password=" + "hunter2" * 9 + " y" * 20_000)  # where it is cut
    capture(chat, last_assistant_message=f"I used {TOKEN}.")
    git(site, "commit", "--allow-empty", "-m", "Use postgres://ana:hunter2@db/shop")
    monkeypatch.chdir(site)
    run("hook", "commit", "--wait")
    run("hook", "start", f"--{TOKEN}")

    saved = b"".join(path.read_bytes() for path in (home / ".agidb").rglob("*") if path.is_file())
    assert b"Deploy with [secret] and password=[secret] please" in saved
    assert b"postgres://ana:[secret]@db/shop" in saved
    assert b"hunter2" not in saved
    assert TOKEN[4:].lower().encode() not in saved.lower()
    assert "[secret]" in hooks.last_error().message


def test_noise_is_left_out(site, chat):
    chat.append(b'{"type": "summary", "summary": "noise"}\n\n')
    chat.user("noise", type="api-request-blob")
    for flag in ("isMeta", "isSidechain", "isCompactSummary"):
        chat.user("noise", **{flag: True})
    chat.assistant("API Error: noise", isApiErrorMessage=True)
    chat.user("<command-name>/model</command-name>\n<command-args>opus</command-args>")
    chat.user("<local-command-stdout>noise</local-command-stdout>")
    chat.user([{"type": "text", "text": "[Request interrupted by user for tool use]"}])
    chat.append(chat.line("assistant", [{"type": "thinking", "thinking": "noise"}]))
    chat.user("<command-name>/fix</command-name><command-args>the login bug</command-args>")
    chat.user("<system-reminder>noise</system-reminder>Is <bash-input> a tag? Łódź 🙂 \ud83d")
    assert capture(chat) == ""
    assert texts(site) == ["/fix the login bug", "Is <bash-input> a tag? Łódź 🙂 \ufffd"]


def test_a_line_is_taken_once_it_is_whole(site, chat):
    chat.user("First prompt")
    line = chat.line("assistant", "A reply")
    for piece in (line[:30], line[30:-1], b"\n"):
        assert capture(chat) == ""
        chat.append(piece)
    assert capture(chat, "PreCompact") == ""
    assert texts(site) == ["First prompt", "A reply"]


def test_a_reply_that_the_transcript_lacks_is_stored_once(site, chat):
    chat.user("First prompt")
    for _ in range(2):
        capture(chat, last_assistant_message="Done.")
    assert texts(site) == ["First prompt", "Done."]
    chat.assistant("Done.")
    chat.user("Second prompt")
    chat.assistant("Done.")
    capture(chat, last_assistant_message="Done.")
    assert sorted(texts(site)) == ["Done.", "Done.", "First prompt", "Second prompt"]


def test_an_erased_turn_does_not_come_back(home, site, chat):
    chat.user("Tidy the shop's code")
    chat.user("My diagnosis is private")
    capture(chat)
    with memory(site) as db:
        db.unlearn(ids=[list(db.between())[1].id], erase=True)
    capture(chat)
    chat.path.write_bytes(chat.line("user", "Written in front") + chat.path.read_bytes())
    capture(chat)
    fork = Transcript(home, site, "fork")
    fork.append(chat.path.read_bytes())
    fork.user("After the fork")
    assert capture(fork) == ""
    assert texts(site) == ["Tidy the shop's code", "Written in front", "After the fork"]


def test_a_crash_before_the_position_is_saved_stores_nothing_twice(site, chat, monkeypatch):
    chat.user("Before the crash")
    with monkeypatch.context() as patch:
        patch.setattr(ledger.Ledger, "advance", lambda *_: 1 / 0)
        assert "ZeroDivisionError" in capture(chat)
    chat.session_id = "resumed"  # so that the key is taken, by other content
    chat.user("After the crash")
    assert capture(chat) == ""
    assert texts(site) == ["Before the crash", "After the crash"]


def test_a_long_transcript_with_bad_lines(site, chat, monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_LINE_BYTES", 1000)
    chat.append(b"not json\n" + chat.line("user", None) + chat.line("user", "x" * 5000))
    for number in range(450):
        chat.user(f"Prompt {number}")
    assert "3 line(s)" in capture(chat)
    assert texts(site) == [f"Prompt {number}" for number in range(450)]


def test_an_idle_window_that_closes_is_not_the_last_session(home, site, chat):
    chat.user("Work on the old matter")
    later = Transcript(home, site, "two")
    later.user("Work on the new matter")
    for transcript, event in ((chat, "Stop"), (later, "Stop"), (chat, "SessionEnd")):
        capture(transcript, event)
    assert "new matter" in told(site)
    assert "old matter" in told(site, session_id="one", source="resume")


def test_corrections_are_marked(site, chat):
    chat.assistant("No, that's wrong of me.")
    chat.user("No, we use pnpm.")
    capture(chat)
    with memory(site) as db:
        found = db.recall("wrong pnpm", where={"correction": True})
    assert [match.text for match in found.matches] == ["No, we use pnpm."]
    corrections = ("That’s not what I asked", "I said tabs", "Use uv, not pip", "You forgot docs")
    others = ("No thanks", "No problem", "Now add tests", "Stop the server", "What is wrong here?")
    assert [text for text in (*corrections, *others) if is_correction(text)] == [*corrections]


def test_the_start_fits_the_limit_and_shows_shared_pins(site, chat):
    assert told(site) == ""
    assert not (site.parent / ".agidb" / "memory.agidb").exists()
    with memory(site, namespace="default") as db:
        db.pins.set("name", "Call me Ana")
    with memory(site) as db:
        db.revise_goal(db.set_goal("A paused goal"), state="paused")
        for number in range(30):
            db.pins.set(f"pin {number}", "long text " * 500)
            db.set_goal(f"Goal {number} " + "of length " * 10)
            chat.user(f"Item{number} still needs " + f"word{number} " * 60)
    capture(chat)
    context = json.loads(told(site, "start", "--json"))["hookSpecificOutput"]["additionalContext"]
    assert len(context) < 10_000
    assert all(part in context for part in ("Call me Ana", "Goal 29", "Open ends"))
    assert "paused goal" not in context


def test_the_start_loads_no_model(home, site, monkeypatch):
    """Files that are no model would fail their hashes if they were loaded."""
    from agidb._encode.model_catalog import MINILM

    for name in MINILM.hashes:
        (home / "models" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "models" / name).write_text("no model")
    monkeypatch.setenv("AGIDB_MODELS", str(home / "models"))
    with memory(site, encoder="minilm") as db:
        db.pins.set("style", "Tabs")
        db.sessions.start(goal="Ship it")
    assert all(part in told(site) for part in ("Tabs", "Ship it"))


def test_a_prompt_brings_only_confident_matches(site):
    with memory(site) as db:
        db.observe("Ticket SHOP-4821 is about double refunds.", session_id="old")
        db.observe("The office plant needs water.", session_id="old")
    context = told(site, "prompt", prompt="What is SHOP-4821 about?")
    assert "double refunds" in context
    assert "plant" not in context
    assert told(site, "prompt", prompt="Rename the parser module") == ""
    assert told(site, "prompt", prompt="What is SHOP-4821 about?", session_id="old") == ""


def test_a_prompt_brings_a_rule_in_doubt_with_its_update(site):
    with memory(site) as db:
        db.observe("Always squash commits before merging a pull request.", at="2025-01-10")
        db.observe("From now on use rebase merges, never squash.", at="2025-04-10")
    context = told(site, "prompt", prompt="Should I squash commits before merging?")
    assert '2025-04-10] "From now on use rebase' in context
    assert 'may be out of date: see 2025-04-10] "Always squash' in context


def test_a_commit_is_stored_once_and_joins_its_session(site, chat, monkeypatch):
    monkeypatch.chdir(site)
    (site / "Łódź map.txt").write_text("x")
    git(site, "add", ".")
    git(site, "commit", "-m", "Add the map\n\nDrivers got lost.")
    for _ in range(2):
        assert run("hook", "commit", "--wait", "--encoder", "lexical").stderr == ""
    now = datetime.now(UTC)
    chat.user("Commit the map", timestamp=(now - timedelta(hours=1)).isoformat())
    chat.assistant("Committed.", timestamp=now.isoformat())
    capture(chat)
    commit = git(site, "rev-parse", "HEAD")
    with memory(site) as db:
        (episode,) = [one for one in db.between() if one.provenance.source == "git"]
        assert db.sessions.get("one").commits == (f"{commit[:7]} Add the map",)
    assert (episode.text, episode.speaker) == ("Add the map\n\nDrivers got lost.", "Ana")
    assert episode.metadata == {"commit": commit, "files": ["Łódź map.txt"]}


@pytest.mark.parametrize("first", ["in order", "late", "bootstrap", "on a branch"])
def test_an_amended_commit_is_superseded(site, monkeypatch, first):
    monkeypatch.chdir(site)
    hook = ("hook", "commit", "--wait", "--encoder", "lexical")
    git(site, "commit", "--allow-empty", "-m", "Cache with Redis")
    old = git(site, "rev-parse", "HEAD")
    if first != "late":
        run(*(("bootstrap", "--project", "--encoder", "lexical") if first == "bootstrap" else hook))
    if first == "on a branch":
        git(site, "branch", "kept")
    git(site, "commit", "--amend", "--allow-empty", "-m", "Cache with Memcached")
    for named in ("HEAD", *[old] * (first == "late"), "HEAD"):
        assert run(*hook, "--commit", named).stderr == ""
    run("bootstrap", "--project")
    with memory(site) as db:
        current = " ".join(one.text for one in db.between() if not one.superseded_by)
    assert (current.count("Memcached"), current.count("Redis")) == (1, first == "on a branch")


@pytest.mark.parametrize(
    ("arguments", "event", "cause"),
    [
        ((), "", "Missing argument"),
        (("stop",), "", "not one of"),
        (("start", "--unknown"), "", "No such option"),
        (("start", "--project", "--namespace", "x"), "", "drop it"),
        (("start", "extra"), "", "extra argument"),
        (("start", "--db"), "", "requires an argument"),
        (("start", "--db", " "), "", "blank"),
        (("start", "--db", "one.jsonl"), "", "is a file"),
        (("prompt",), "[1", "not a JSON object"),
        (("capture", "--wait"), '{"session_id": 7}', "no 'session_id'"),
        (("capture", "--wait"), '{"session_id": "a", "transcript_path": "gone"}', "gone"),
        (("commit",), "", "not a git repository"),
    ],
)
def test_a_failure_has_status_0_and_is_seen(chat, arguments, event, cause):
    assert hooks.finding().ok
    result = run("hook", *arguments, input=event)
    assert result.stdout == ""
    assert cause in result.stderr
    assert cause in hooks.last_error().message
    assert cause in hooks.finding().problems[0]


def test_a_failure_stands_until_that_hook_works(home, site, chat):
    (home / ".agidb").mkdir()
    (home / ".agidb" / "memory.agidb").write_text("in the way")
    chat.user("Not to be lost")
    assert "is a file" in capture(chat)
    (home / ".agidb" / "memory.agidb").unlink()
    capture(Transcript(home, site, "empty"))
    assert "Memory may be incomplete" in told(site)
    assert not hooks.finding().ok

    capture(chat)
    assert texts(site) == ["Not to be lost"]
    assert hooks.finding().ok
    assert "is a file" in hooks.finding().summary


def test_a_hook_that_is_kept_waiting_gives_up(home):
    waiting = (
        "from agidb.integrations.hooks.process import time_limit\n"
        "with time_limit('start', 0.01): __import__('threading').Event().wait()"
    )
    assert subprocess.run([sys.executable, "-c", waiting], capture_output=True).returncode == 0
    assert "gave up" in hooks.last_error().message


def test_capture_returns_while_the_store_is_locked_and_finishes_later(site, chat):
    chat.user("Stored in the background")
    with memory(site) as db, db._context.write():
        done = subprocess.run(
            [*process.THIS_PROGRAM, "hook", "capture"],
            input=chat.event("SessionEnd").encode(),
            capture_output=True,
        )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    with memory(site, readonly=True) as db:
        for _ in range(1200):
            if [one for one in db.sessions.all() if one.ended_at] or hooks.last_error():
                break
            time.sleep(0.05)
    assert texts(site) == ["Stored in the background"]


def test_the_users_hook_stands_aside_for_the_projects(site, monkeypatch):
    with memory(site) as db:
        db.pins.set("style", "Tabs")
    run("integrate", "install", "claude-code")
    assert "Tabs" in told(site, "start", "--fallback")
    assert "Tabs" in told(site.parent, "start", "--fallback", "--namespace", namespace_of(site))
    monkeypatch.chdir(site)
    run("init")
    assert told(site, "start", "--fallback") == ""
    assert "Tabs" in told(site)
    monkeypatch.setenv("AGIDB_NO_HOOKS", "1")
    assert told(site) == ""


def test_the_profile_leads_a_session_and_preferences_come_with_a_prompt(site):
    with memory(site) as db:
        db.observe("Always answer in metric.", session_id="old")
        db.observe("I work as a vet in Galway.", session_id="old")
    assert told(site).split("\n\n")[1].startswith('Profile of "user"')
    context = told(site, "prompt", prompt="Suggest a cake recipe")
    assert context.strip().endswith('"Always answer in metric."')
    assert told(site, "prompt", prompt="Suggest a cake recipe", session_id="old") == ""
    assert "Galway" in told(site, "prompt", prompt="What do you know about me?")
