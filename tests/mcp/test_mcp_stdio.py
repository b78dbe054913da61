"""`agidb mcp` as a real process."""

import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters
from mcp_clients import GENERATIONS, blocking

from agidb.integrations.project import namespace_of
from agidb.mcp.listing import EVERYDAY
from agidb.mcp.tools import TOOLS

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}

# Forked, since importing the SDK twenty times over would be most of the test.
TWENTY_CONNECTIONS = """
import gc, os, sys
import agidb.mcp.stdio, agidb.mcp.stdio_session
from agidb.cli import main

with agidb.open(sys.argv[3] + "-warm", encoder="lexical") as db:
    db.observe("I load the extractor")
[tool.definition for tool in agidb.mcp.tools.TOOLS.values()]
gc.freeze()
requests = sys.stdin.buffer.readlines()
for number in range(20):
    (server_reads, client_writes), (client_reads, server_writes) = os.pipe(), os.pipe()
    if not (pid := os.fork()):
        os.dup2(server_reads, 0), os.dup2(server_writes, 1), os.close(client_writes)
        main(sys.argv[1:])
    os.close(server_reads), os.close(server_writes)
    os.write(client_writes, b"".join(requests[: number % 5]))
    os.close(client_writes)
    with open(client_reads, "rb") as replies:  # which ends only once no process holds it
        print(len(replies.readlines()), os.waitpid(pid, 0)[1], flush=True)
"""

NEVER_OPENS = """
import sys, threading
import agidb
from agidb.cli import main

agidb.open = lambda *_, **__: (print("a library's noise", flush=True), threading.Event().wait())
main(sys.argv[1:])
"""

SAYS_WHAT_IT_LOADED = """
import atexit, sys
import agidb.mcp.stdio
from agidb.cli import main

agidb.mcp.stdio._WARM_UP_DELAY_S = 600
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main(sys.argv[1:])
"""


def lines(*calls):
    """A handshake, a listing, and then the calls."""
    messages = [
        {"id": 0, "method": "initialize", "params": HELLO},
        {"method": "notifications/initialized"},
        {"id": 1, "method": "tools/list"},
        *({"id": id, "method": "tools/call", "params": call} for id, call in enumerate(calls, 2)),
    ]
    return "".join(json.dumps({"jsonrpc": "2.0", **one}) + "\n" for one in messages).encode()


def run(program, *arguments, input):
    command = [sys.executable, *program, "mcp", *map(str, arguments)]
    return subprocess.run(command, input=input, capture_output=True, timeout=120, check=False)


def started(*arguments, mode, **environment):
    command = ["-m", "agidb", "mcp", *map(str, arguments)]
    server = StdioServerParameters(command=sys.executable, args=command, env=environment)
    return blocking(Client(server, mode=mode))


def test_one_client_recalls_what_another_wrote_on_a_cp1252_console(tmp_path):
    store, text = tmp_path / "mémoire 1", "Łódź 🙂 is where Zoë lives"
    console = {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}
    old, new = GENERATIONS
    with started("--db", store, "--encoder", "lexical", mode=old, **console) as writer:
        assert writer.client.protocol_version < new
        assert "save_session" in writer.client.instructions
        assert not {"erase", "import_from"} & writer.tools().keys()
        writer.observe(text=text)
        assert "did you mean text?" in writer.refused("observe", txt=text)
    with started("--db", store, "--read-only", mode=new, **console) as reader:
        assert reader.client.protocol_version == new
        assert "observe" not in reader.tools()
        assert reader.recall(cue="Łódź")["matches"][0]["text"] == text
        assert text in reader.text


def test_a_project_writes_its_own_namespace_and_reads_the_default(db, open_db, tmp_path):
    (project := tmp_path / "site").mkdir()
    db.observe("I prefer tabs")
    flags = ("--db", db.path, "--project", "--allow-erase", "--allow-paths")
    with started(*flags, mode="auto", CLAUDE_PROJECT_DIR=str(project)) as model:
        assert {"erase", "import_from"} <= model.tools().keys()
        id = model.observe(text="This site uses spaces")["id"]
        assert len(model.recall(cue="tabs or spaces")["matches"]) == 2
    assert [one.id for one in open_db(namespace=namespace_of(project)).between()] == [id]
    assert len(list(db.between())) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_twenty_connections_leave_no_process_and_lose_no_call(tmp_path, open_db):
    note = {"name": "observe", "arguments": {"text": "sent just before hanging up"}}
    store = ("--db", tmp_path / "memory.agidb", "--encoder", "lexical")
    done = run(["-c", TWENTY_CONNECTIONS], *store, input=lines(note))
    assert done.stdout.decode().splitlines() == ["0 0", "1 0", "1 0", "2 0", "3 0"] * 4
    assert done.stderr == b""
    assert not (tmp_path / "memory.agidb" / "meta.sqlite-wal").exists()  # so it was closed
    assert len(list(open_db().between())) == 4


def test_a_store_that_never_opens_holds_up_neither_the_handshake_nor_the_exit(tmp_path):
    command = [sys.executable, "-c", NEVER_OPENS, "mcp", "--db", tmp_path]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as server:
        server.stdin.write(lines())
        server.stdin.flush()
        assert b"noise" in server.stderr.readline()  # so the store is being opened, unasked
        printed, _ = server.communicate(timeout=120)
    replies = {one["id"]: one for one in map(json.loads, printed.splitlines())}
    assert replies[0]["result"]["serverInfo"]["name"] == "agidb"
    assert replies[1]["result"]["tools"]
    assert server.returncode == 0


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def opening(version):
    if version != GENERATIONS[1]:
        hello = request(0, "initialize", **HELLO | {"protocolVersion": version})
        done = {"jsonrpc": "2.0", "method": "notifications/initialized"}
        return [hello, done, request("a", "ping"), request(1, "tools/list")]
    said = {"protocolVersion": version, "clientCapabilities": {}, "clientInfo": HELLO["clientInfo"]}
    meta = {f"io.modelcontextprotocol/{key}": value for key, value in said.items()}
    return [request(0, "server/discover", _meta=meta), request(1, "tools/list", _meta=meta)]


def replies_to(messages, store, program=("-m", "agidb"), first=b""):
    sent = first + "".join(json.dumps(one) + "\n" for one in messages).encode()
    done = run(program, "--db", store, "--encoder", "lexical", input=sent)
    assert done.returncode == 0, done.stderr
    replies = [one for one in map(json.loads, done.stdout.splitlines()) if one["id"] is not None]
    return sorted(replies, key=lambda one: str(one["id"])), done.stderr.decode()


@pytest.mark.parametrize("version", ["2024-11-05", "2025-11-25", GENERATIONS[1]])
def test_the_handshake_needs_no_sdk_and_says_what_the_sdk_would(version, tmp_path):
    early, loaded = replies_to(opening(version), tmp_path / "store", ["-c", SAYS_WHAT_IT_LOADED])
    assert not {"mcp", "mcp_types", "anyio", "numpy", "apsw"} & {*loaded.split()}
    assert "click" in loaded.split()
    assert not (tmp_path / "store").exists()
    # After a line that is no JSON, every answer is the SDK's.
    assert early == replies_to(opening(version), tmp_path / "store", first=b"not json\n")[0]


def test_a_connection_keeps_the_generation_that_it_opened_with(tmp_path):
    newer, older = opening(GENERATIONS[1]), opening("2025-11-25")
    for messages in ([*newer, older[0] | {"id": 2}], [*older[:2], older[3], newer[1] | {"id": 2}]):
        replies, _ = replies_to(messages, tmp_path / "store")
        assert [(one["id"], "error" in one) for one in replies] == [(0, 0), (1, 0), (2, 1)]


def test_few_tools_are_listed_and_every_tool_and_argument_still_works(tmp_path):
    store = ("--db", tmp_path / "store", "--encoder", "lexical", "--project")
    with started(*store, mode="auto", CLAUDE_PROJECT_DIR=str(tmp_path)) as model:
        tools = model.tools()
        assert list(tools) == list(EVERYDAY)
        shown = [(one.name, one.description, one.input_schema) for one in tools.values()]
        assert len(json.dumps(shown, separators=(",", ":"))) < 5400  # 1,500 tokens
        for one in tools.values():
            assert {*one.input_schema.get("required", ())} <= one.input_schema["properties"].keys()
        model.set_goal(description="Ship it")
        model.observe(text="Ana drinks tea", metadata={"topic": "tea"})
        assert model.recall(cue="tea", where={"topic": "tea"})["matches"]
    with started(*store, "--all-tools", mode="auto", CLAUDE_PROJECT_DIR=str(tmp_path)) as model:
        assert TOOLS.keys() - model.tools().keys() == {"erase", "import_from"}
        assert model.goals()["goals"]
