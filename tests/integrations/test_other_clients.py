"""Codex, Gemini CLI and opencode: their transcripts, in hooks and imports, and their settings."""

import json

import pytest
from assistants import files_in, repository, run, scratch_home

import agidb
from agidb.integrations.project import namespace_of

AT = "2025-06-01T10:00:00Z"
ERROR = "KeyError: 'price'"
QUESTION = {"id": "db", "question": "Which database?"}
EXPECTED = {
    ("user", "Mend the basket"),
    ("user", 'Asked "Which database?", I decided: DuckDB'),
    (
        "tool",
        f"What broke: the command `make` failed with exit status 2.\nError: {ERROR}\n"
        "Fixed by: edited a.py (`cost` became `price`); then `make` passed.",
    ),
    ("assistant", "Mended."),
}


def codex(*work):
    def said(role, text):
        return {"type": "message", "role": role, "content": [{"text": text}]}

    items = [
        ("session_meta", {"id": "one"}),
        ("response_item", said("developer", "noise")),
        ("response_item", said("user", "<environment_context>noise</environment_context>")),
        ("response_item", said("user", "# AGENTS.md instructions for /a\nnoise")),
        ("event_msg", {"type": "user_message", "message": "Mend the basket"}),
        (
            "response_item",
            said("user", "# Context: noise\n## My request for Codex:\nMend the basket"),
        ),
        ("of_next_year", said("user", "noise")),
        *called(
            "q",
            "request_user_input",
            {"questions": [QUESTION]},
            '{"answers": {"db": {"answers": ["DuckDB"]}}}',
        ),
        *work,
        ("response_item", said("assistant", "Mended.")),
    ]
    return lines({"timestamp": AT, "type": kind, "payload": item} for kind, item in items)


def called(id, name, given, output):
    call = {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(given)}
    result = {"type": "function_call_output", "call_id": id, "output": output}
    return ("response_item", call), ("response_item", result)


def completed(id, kind, **item):
    return "event_msg", {"type": "item_completed", "item": {"type": kind, "id": id, **item}}


def gemini_messages():
    def call(name, given, output=""):
        result = [{"functionResponse": {"response": {"output": output}}}]
        return {"name": name, "args": given, "status": "success", "result": result}

    calls = [
        call("ask_user", {"questions": [QUESTION]}, '{"answers": {"0": "DuckDB"}}'),
        call("run_shell_command", {"command": "make"}, f"Output: {ERROR}\nExit Code: 2"),
        call("replace", {"file_path": "a.py", "old_string": "cost", "new_string": "price"}),
        call("run_shell_command", {"command": "make"}, "Output: (empty)"),
    ]
    return [
        {"id": "0", "type": "user", "content": "<session_context>noise</session_context>"},
        {
            "id": "1",
            "type": "user",
            "content": [{"text": "<hook_context>noise</hook_context>Mend the basket"}],
        },
        {"id": "2", "type": "info", "content": "noise"},
        {
            "id": "3",
            "type": "gemini",
            "content": "Mended.",
            "toolCalls": [{**calls[0], "status": "scheduled"}],
        },
        {"id": "3", "type": "gemini", "content": "Mended.", "toolCalls": calls},
    ]


def opencode():
    def call(tool, given, **details):
        return {"tool": tool, "state": {"status": "completed", "input": given, "metadata": details}}

    prompt = [{"text": '"Mend the basket"'}, {"text": "noise", "synthetic": True}]
    work = [
        {"type": "reasoning", "text": "noise"},
        call("question", {"questions": [QUESTION]}, answers=[["DuckDB"]]),
        call("bash", {"command": "make"}, exit=2, output=ERROR),
        call("edit", {"filePath": "a.py", "oldString": "cost", "newString": "price"}),
        call("bash", {"command": "make"}, exit=0),
        {"type": "text", "text": "Mended."},
    ]
    messages = [
        {"info": {"role": "user"}, "parts": [{"type": "text", **part} for part in prompt]},
        {"info": {"role": "assistant"}, "parts": work},
    ]
    return json.dumps({"info": {"id": "ses_one"}, "messages": messages}, indent=2)


def lines(records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


MAKE, DIFF = ["/bin/bash", "-lc", "make"], "@@\n-cost\n+price"
GEMINI = {"sessionId": "one", "projectHash": "0"}
SAMPLES = {
    "codex": codex(
        completed("a", "CommandExecution", command=MAKE, exit_code=2, aggregated_output=ERROR),
        *called(
            "a", "exec_command", {"cmd": "make"}, f"Process exited with code 2\nOutput:\n{ERROR}"
        ),
        completed("b", "FileChange", status="completed", changes={"a.py": {"unified_diff": DIFF}}),
        completed("c", "CommandExecution", command=MAKE, exit_code=0),
    ),
    "codex, older": codex(
        *called(
            "a",
            "shell",
            {"command": MAKE},
            json.dumps({"output": ERROR, "metadata": {"exit_code": 2}}),
        ),
        *called(
            "b", "apply_patch", {"input": f"*** Update File: a.py\n{DIFF}"}, "Exit code: 0\nOutput:"
        ),
        *called("c", "shell_command", {"command": "make"}, "Exit code: 0\nWall time: 1 s\nOutput:"),
    ),
    "gemini": lines([GEMINI, {"$set": {}}, *gemini_messages(), {"$of_next_year": 1}]),
    "gemini, older": json.dumps({**GEMINI, "messages": gemini_messages()}, indent=2),
    "opencode": opencode(),
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    return repository(scratch_home(tmp_path, monkeypatch) / "site")


@pytest.fixture
def db(site):
    with agidb.open("~/.agidb/memory.agidb", namespace=namespace_of(site), encoder="lexical") as db:
        yield db


def hook(name, client, site, *flags, **fields):
    event = json.dumps({"session_id": "one", "cwd": str(site), **fields})
    done = run("hook", name, "--client", client, *flags, input=event)
    assert done.stderr == ""
    return done.stdout


@pytest.mark.parametrize("imported_first", [False, True])
@pytest.mark.parametrize("sample", SAMPLES)
def test_hooks_and_imports_store_the_same_once(site, db, sample, imported_first):
    client, path = sample.partition(",")[0], site.parent / "chat.json"
    path.write_text(SAMPLES[sample])
    passed = {"transcript_path": str(path)}
    if client == "opencode":
        passed = {"transcript": json.loads(SAMPLES[sample])}
    if imported_first:
        assert db.import_from(path).format.startswith(client)
    for _ in range(2):
        hook("capture", client, site, "--wait", **passed)
    assert db.import_from(path).added == 0
    assert sorted((one.speaker, one.text) for one in db.between()) == sorted(EXPECTED)
    assert db.sessions.get("one").files == ("a.py",)


def test_a_subagents_prompt_is_not_the_users(site, db):
    path = site.parent / "chat.jsonl"
    path.write_text(
        SAMPLES["codex"].replace('"id": "one"', '"id": "a", "source": {"subagent": {}}')
    )
    hook("capture", "codex", site, "--wait", transcript_path=str(path))
    hook("capture", "codex", site, "--wait", transcript_path=None)
    assert not [*db.between()]


@pytest.mark.parametrize("client", ["codex", "gemini", "opencode"])
def test_installed_hooks_stand_aside_and_leave_no_trace(site, db, client, monkeypatch):
    db.pins.set("style", "Tabs")
    before = files_in(site.parent)
    run("integrate", "install", client)
    assert "hooks: SessionStart" in run("integrate", "status", client).stdout
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(site if client == "gemini" else site.parent))
    assert "Tabs" in hook("start", client, site, "--fallback")
    monkeypatch.chdir(site)
    run("integrate", "install", client, "--project")
    assert hook("start", client, site, "--fallback") == ""
    for scope in (["--project"], []):
        run("integrate", "uninstall", client, *scope)
    assert files_in(site.parent) == before
