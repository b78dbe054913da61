"""`agidb serve` over real HTTP on loopback: who gets in, and what each can reach."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from datetime import timedelta

import anyio
import apsw
import httpx2
import pytest
from mcp import MCPError
from mcp_clients import GENERATIONS, blocking, remote, serving

import agidb
from agidb.mcp import http
from agidb.mcp.gate import Limits
from agidb.mcp.tokens import Tokens

LISTING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
SECRET = "zanzibar"


@pytest.fixture(scope="module")
def tokens(tmp_path_factory):
    return Tokens(tmp_path_factory.mktemp("team"))


@pytest.fixture(scope="module")
def url(tokens):
    allowed = {"hosts": ["mem.example"], "origins": ["https://app.example"]}
    with serving(tokens, limits=Limits(request_bytes=50_000, open_engines=4), **allowed) as url:
        yield url


@pytest.fixture
def join(url, tokens):
    with ExitStack() as stack:

        def join(name, mode="2026-07-28", **grants):
            secret, _ = tokens.create(name, **grants)
            return stack.enter_context(blocking(remote(url, secret, mode)))

        yield join


@pytest.fixture(scope="module")
def web():
    accept = {"Accept": "application/json, text/event-stream"}
    with httpx2.Client(headers=accept, trust_env=False, verify=False) as client:
        yield client


def bearer(secret, **others):
    return {"Authorization": f"Bearer {secret}", **others}


def store_of(tokens, tenant, **options):
    return agidb.open(tokens.root / "tenants" / f"{tenant}.agidb", **options)


def fill(owner, tokens, tenant):
    """A record of every kind, each of which holds the secret word. Returns their ids."""
    said = f"Marta lives in {SECRET.title()}"
    ids = [
        owner.observe(text=said, session_id="s", source="crm", key=f"k{n}")["id"] for n in range(3)
    ]
    ids += [
        owner.set_goal(description=f"Visit Marta in {SECRET}")["id"],
        owner.assert_belief(claim=f"Marta loves {SECRET}", evidence=ids[:1])["id"],
        owner.add_procedure(name="visit", trigger="visiting Marta", steps=[SECRET])["id"],
        owner.unlearn(ids=[owner.observe(text=f"{SECRET} is warm")["id"]])["audit_id"],
    ]
    owner.pin(name="home", text=SECRET)
    owner.save_session(goal=SECRET, open_ends=[SECRET], files=[SECRET], session_id="s")
    owner.observe(text=f"I am allergic to {SECRET}")
    owner.observe(text=f"I have an appointment in {SECRET} on 4 March 2099")
    owner.consolidate()
    with store_of(tokens, tenant, namespace="ana") as db:
        ids.append(db.recall(said, trace=True).attention_trace.id)
        ids += [atom.id for atom in db.semantic.atoms()]
        ids.append(db.sense(f"{SECRET} again", threshold=1).id)
        ids += [
            event.record_id for event in db.what_did_i_learn() if "_" in (event.record_id or "")
        ]
    kinds = {id.partition("_")[0]: id for id in ids}
    assert kinds.keys() >= {"ep", "fact", "goal", "belief", "procedure", "pin", "atom", "trace"}
    return list(kinds.values())


def calls(ids):
    """Every tool, aimed at what `fill` wrote. Those that would find their own writes go first."""
    yield from (("get", {"id": id}) for id in ids)
    for filters in ({}, {"session_id": "s"}, {"source": "crm"}, {"as_of": "2100-01-01"}):
        yield "recall", {"cue": "Where does Marta live?", **filters}
    yield "what_about", {"name": "Marta", "hops": 3}
    yield "goals", {"state": "all"}
    for tool, arguments in {
        "what_do_i_believe": {"about": "Marta"},
        "procedures": {"situation": "visiting Marta"},
        "resume": {"session_id": "s"},
        "timeline": {"session_id": "s"},
        "agenda": {"start": "2000-01-01"},
        "profile": {},
        "what_did_i_learn": {"after": 0},
        "consolidate": {"dry_run": True},
    }.items():
        yield from ((tool, arguments), (tool, {}))
    for id in ids:
        yield "supersede", {"id": id, "text": "x"}
        yield "dismiss_update", {"id": ids[0], "update_id": id}
        yield "revise_goal", {"id": id, "state": "abandoned"}
        yield "set_goal", {"description": "x", "parent": id}
        yield "revise_belief", {"id": id, "withdraw": True}
        yield "assert_belief", {"claim": "x", "evidence": [id]}
        yield "record_run", {"name": id, "succeeded": False}
        yield "restore", {"audit_id": id}
    for target in ({"concept": "Marta"}, {"source": "crm"}, {"session_id": "s"}):
        yield from (("unlearn", {**target, "dry_run": dry}) for dry in (True, False))
    yield from (("unlearn", {"ids": [id], "dry_run": dry}) for id in ids for dry in (True, False))
    yield "pin", {"name": "home", "remove": True}
    yield "pin", {"name": "home", "text": "x"}
    yield "add_procedure", {"name": "visit", "trigger": "x", "steps": ["x"]}
    yield "save_session", {"goal": "x", "open_ends": ["x"], "session_id": "s"}
    yield "observe", {"text": "Marta moved to Oslo", "key": "k0"}


def transcript(model, ids):
    """All that it is told, less what differs between any two stores."""
    told = [
        (tool, model.call(tool, **arguments).model_dump_json(exclude={"meta"}))
        for tool, arguments in calls(ids)
    ]
    assert {tool for tool, _ in told} == model.tools().keys()
    varying = r"(?<=_)[0-9a-f]{29}|\d{4}-\d\d-\d\d[T\d:+]*|cursor\W+\d+"
    return [(tool, re.sub(varying, "", reply)) for tool, reply in told]


def contents(tokens, tenant):
    with store_of(tokens, tenant, namespace="ana", readonly=True) as db:
        return db.what_did_i_learn(), list(db.between()), db.goals(), db.what_do_i_believe()


def test_other_tenants_and_namespaces_are_told_just_what_an_empty_store_would_tell(join, tokens):
    ids = fill(join("ana", tenant="acme", may_unlearn=True), tokens, "acme")
    before = contents(tokens, "acme")
    alone = transcript(join("bob", tenant="empty", may_unlearn=True), ids)
    neighbour = join("bob", "legacy", tenant="acme", read_namespaces=["team"], may_unlearn=True)
    namesake = join("bob", tenant="rival", namespace="ana", may_unlearn=True)
    own_only = " Records of a namespace that you only read cannot be changed."
    assert [(t, told.replace(own_only, "")) for t, told in transcript(neighbour, ids)] == alone
    assert transcript(namesake, ids) == alone
    assert SECRET not in str(alone).lower()
    assert contents(tokens, "acme") == before


def test_a_namespace_that_is_read_cannot_be_changed(join, tokens):
    ids = fill(join("ana", tenant="shared", may_unlearn=True), tokens, "shared")
    before = contents(tokens, "shared")
    teammate = join("bob", tenant="shared", read_namespaces=["ana"], may_unlearn=True)
    seeing = {tool for tool, told in transcript(teammate, ids) if SECRET in told.lower()}
    readers = {name for name, tool in teammate.tools().items() if tool.annotations.read_only_hint}
    assert seeing - {"observe"} == readers  # so the calls would have shown a leak
    assert contents(tokens, "shared") == before
    assert "only read" in teammate.refused("supersede", id=ids[0], text="x")


@pytest.mark.parametrize("mode", GENERATIONS)
def test_a_token_decides_the_tools(join, mode):
    reader = join("cy", mode, tenant=f"t-{mode}", namespace="team", read_only=True)
    assert reader.recall(cue="gate")["matches"] == []
    cursor = reader.what_did_i_learn()["cursor"]
    writer = join("dee", mode, tenant=f"t-{mode}", namespace="team", user="Dee")
    writer.observe(text="I live in Łódź")
    (said,) = reader.what_about(name="Dee")["episodes"]
    assert (said["source"], said["speaker"]) == ("dee", "Dee")
    assert reader.what_about(name="me")["facts"] == []
    assert reader.what_did_i_learn(after=cursor)["events"][0]["summary"] == "I live in Łódź"
    assert "not allowed" in reader.refused("observe", text="x")
    for tool in ("unlearn", "restore", "erase", "import_from"):
        assert tool not in writer.tools()
        assert "not allowed" in writer.refused(tool)


def test_thirty_two_clients_at_once_lose_nothing(url, tokens):
    """They have six scopes, and the server keeps four engines."""
    stored = {}

    async def client(number, secret):
        async with remote(url, secret, GENERATIONS[number % 2]) as one:
            for note in range(4):
                text = f"note {note} of client {number}"
                result = await one.call_tool("observe", {"text": text})
                stored[result.structured_content["id"]] = (
                    f"busy{number % 2}",
                    f"n{number % 3}",
                    text,
                )

    async def all_of_them():
        async with anyio.create_task_group() as clients:
            for n in range(32):
                secret, _ = tokens.create(f"c{n}", tenant=f"busy{n % 2}", namespace=f"n{n % 3}")
                clients.start_soon(client, n, secret)

    anyio.run(all_of_them)
    found = {}
    for tenant in ("busy0", "busy1"):
        with store_of(tokens, tenant, read_namespaces=["n0", "n1", "n2"]) as db:
            found |= {e.id: (tenant, e.provenance.namespace, e.text) for e in db.between()}
            assert db.check().ok
    assert (len(found), found) == (128, stored)


def test_a_revoked_token_is_refused_on_its_next_request(join, tokens):
    model = join("leaver")
    model.observe(text="last words")
    Tokens(tokens.root).revoke("leaver")
    with pytest.raises(MCPError, match="revoked"):
        model.recall(cue="last words")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "mem.example"}, 200),
        ({"Host": "MEM.example:8443", "Origin": "https://app.example"}, 200),
        ({"Host": "other.example"}, 421),
        ({"Host": "localhost.other.example"}, 421),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer agidb_unknown"}, 401),
    ],
)
def test_the_gate(web, url, tokens, headers, status):
    answer = web.post(f"{url}/mcp", json=LISTING, headers=bearer(tokens.create("g")[0], **headers))
    assert answer.status_code == status
    assert ("result" in answer.json()) == (status == 200)
    assert "mcp-session-id" not in answer.headers


def test_a_large_request_is_refused_whether_or_not_it_declares_its_size(web, url, tokens):
    headers = bearer(tokens.create("big")[0], **{"Content-Type": "application/json"})
    body = json.dumps(LISTING).encode() + b" " * 50_000
    for content in (body, iter([body])):
        assert web.post(f"{url}/mcp", content=content, headers=headers).status_code == 413


def test_a_rate_is_each_tokens_own_and_damage_closes_the_gate(web, tmp_path):
    tokens = Tokens(tmp_path)
    eager, calm = (bearer(tokens.create(name)[0]) for name in ("eager", "calm"))
    with serving(tokens, limits=Limits(requests_per_minute=1)) as url:
        answers = [
            web.post(f"{url}/mcp", json=LISTING, headers=one) for one in (eager, eager, calm)
        ]
        assert [one.status_code for one in answers] == [200, 429, 200]
        assert 0 < int(answers[1].headers["Retry-After"]) <= 60
        assert web.get(f"{url}/health").json() == {"status": "ok"}
        tokens.file.write_text("{")
        assert web.post(f"{url}/mcp", json=LISTING, headers=calm).status_code == 503
        assert web.get(f"{url}/health").status_code == 503


def test_a_broken_store_is_explained_to_the_operator_alone(join, tokens, caplog):
    (folder := tokens.root / "tenants" / "broken.agidb").mkdir(parents=True)
    (folder / "stray").touch()
    model = join("eve", tenant="broken")
    assert str(tokens.root) not in model.refused("goals")
    assert "not an agidb store" in caplog.text
    (folder / "stray").unlink()
    assert model.goals()["goals"] == []


def test_a_tenant_whose_store_is_stuck_holds_up_no_other(url, tokens, monkeypatch):
    stuck, free = (tokens.create("x", tenant=tenant)[0] for tenant in ("stuck", "free"))
    entered, released, gave_up = threading.Semaphore(0), threading.Event(), []

    def goals(db, _):
        if db.path.stem == "stuck":
            entered.release()
            if not released.wait(30):
                gave_up.append(db)
                released.set()
        return []

    async def both():
        async with (
            remote(url, stuck) as one,
            remote(url, free) as two,
            anyio.create_task_group() as waiting,
        ):
            for _ in range(45):  # more than a thread pool has by default
                waiting.start_soon(one.call_tool, "goals", {})
            await anyio.to_thread.run_sync(entered.acquire)
            answered = await two.call_tool("goals", {})
            released.set()
        return answered

    monkeypatch.setattr(agidb.Engine, "goals", goals)
    assert not anyio.run(both).is_error
    assert not gave_up


def calling(tool, **arguments):
    return {**LISTING, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


def test_writes_that_wait_hold_up_no_recall_and_end_with_their_token(web, tmp_path, monkeypatch):
    tokens, arrived = Tokens(tmp_path), threading.Semaphore(0)
    writer, leaver = (tokens.create(name, namespace="n")[0] for name in ("writer", "leaver"))
    readers = [writer, tokens.create("new")[0], tokens.create("far", tenant="far")[0]]

    def counted(function):
        return lambda *args, **kwargs: (arrived.release(), function(*args, **kwargs))[1]

    with serving(tokens, limits=Limits(open_engines=1)) as url, ThreadPoolExecutor(9) as pool:

        def call(secret, tool, **arguments):
            body = calling(tool, **arguments)
            return web.post(f"{url}/mcp", json=body, headers=bearer(secret), timeout=30).json()

        call(writer, "observe", text="first")
        with closing(apsw.Connection(str(tmp_path / "tenants/default.agidb/meta.sqlite"))) as lock:
            lock.execute("BEGIN IMMEDIATE")
            monkeypatch.setattr(agidb.Engine, "observe", counted(agidb.Engine.observe))
            writes = [pool.submit(call, writer, "observe", text=f"note {n}") for n in range(8)]
            assert all(arrived.acquire(timeout=30) for _ in writes)
            monkeypatch.setattr(tokens, "access", counted(tokens.access))
            late = pool.submit(call, leaver, "observe", text="too late")
            assert arrived.acquire(timeout=30)
            tokens.revoke("leaver")
            assert not any(call(one, "recall", cue="first")["result"]["isError"] for one in readers)
            assert not any(one.done() for one in (*writes, late))
        assert not any(one.result()["result"]["isError"] for one in writes)
        assert "revoked" in late.result()["result"]["content"][0]["text"]
    with store_of(tokens, "default", namespace="n") as db:
        assert len(list(db.between())) == 9


def connected(url):
    return socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), timeout=30)


def head(secret, length, *others):
    lines = ["POST /mcp HTTP/1.1", "Host: localhost", f"Authorization: Bearer {secret}"]
    lines += ["Content-Type: application/json", "Accept: application/json, text/event-stream"]
    return "\r\n".join([*lines, f"Content-Length: {length}", *others, "", ""]).encode()


def statuses(connection):
    """Of all that the server sends before it hangs up."""
    with connection.makefile("rb") as stream:
        return [int(one) for one in re.findall(rb"HTTP/1.1 (\d+)", stream.read())]


def test_half_sent_requests_time_out_and_a_slow_call_does_not(web, tmp_path, monkeypatch):
    tokens, ended = Tokens(tmp_path), threading.Event()
    secret, body = tokens.create("slow")[0], json.dumps(LISTING).encode()
    whole = head(secret, len(body)) + body
    halves = {
        b"": [],
        whole[:40]: [],
        whole[:-1]: [408],
        head("unknown", 9): [401],
        whole + whole[:40]: [200],
        whole + whole[:-1]: [200, 408],
        b"GET /health HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n": [200],
    }
    monkeypatch.setattr(agidb.Engine, "goals", lambda *_: [] if ended.wait(30) else None)
    with serving(tokens, limits=Limits(request_seconds=1.5)) as url, ExitStack() as stack:
        options = {"json": calling("goals"), "headers": bearer(secret), "timeout": 30}
        slow = stack.enter_context(ThreadPoolExecutor()).submit(web.post, f"{url}/mcp", **options)
        stalled = []
        for sent in [*halves] * 9:
            stalled.append(stack.enter_context(connected(url)))
            stalled[-1].sendall(sent)
        assert web.post(f"{url}/mcp", json=LISTING, headers=bearer(secret)).status_code == 200
        assert [*map(statuses, stalled)] == [*halves.values()] * 9
        ended.set()
        assert not slow.result().json()["result"]["isError"]


@pytest.mark.parametrize("part", ["headers", "body", "refused body"])
def test_trickling_does_not_keep_a_request_alive(tmp_path, part):
    tokens = Tokens(tmp_path)
    start = head(tokens.create("slow")[0] if part == "body" else "unknown", 10_000)
    with serving(tokens, limits=Limits(request_seconds=0.2)) as url, connected(url) as connection:
        connection.sendall(start[:40] if part == "headers" else start)
        connection.settimeout(0.02)

        def trickle():
            for _ in range(1000):
                connection.sendall(b"x")
                with suppress(TimeoutError):
                    connection.recv(4096)

        with pytest.raises(ConnectionError):
            trickle()


@pytest.mark.parametrize(("end", "status"), [("revoked", 401), ("expired", 401), (None, 200)])
def test_a_token_must_outlast_its_request(tmp_path, clock, end, status):
    tokens, body = Tokens(tmp_path, clock=clock), json.dumps(calling("observe", text="x")).encode()
    secret, _ = tokens.create("slow", lifetime=timedelta(days=1))
    with serving(tokens) as url, connected(url) as connection:
        connection.sendall(head(secret, len(body), "Expect: 100-continue", "Connection: close"))
        assert b"100 Continue" in connection.recv(4096)  # so the token has been accepted once
        if end == "revoked":
            tokens.revoke("slow")
        clock.advance(days=end == "expired")
        connection.sendall(body)
        assert statuses(connection) == [status]
    assert (tmp_path / "tenants").exists() == (end is None)


def test_a_port_in_use_is_named(url):
    with pytest.raises(agidb.InputError, match="--port"):
        http.listen("127.0.0.1", int(url.rpartition(":")[2]))


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_command_serves_until_a_signal_and_then_closes_its_stores(tmp_path):
    flags = ["--root", str(tmp_path), "--port", "0", "--encoder", "lexical", "--json"]
    command = [sys.executable, "-m", "agidb", "serve", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"].removesuffix("/mcp")
            assert url.startswith("http://127.0.0.1:")
            with blocking(remote(url, Tokens(tmp_path).create("ana")[0], "auto")) as model:
                model.observe(text="The gate code changed")
        finally:
            server.send_signal(signal.SIGINT)
        (warning,) = server.stderr.readlines()
    assert (server.returncode, b"no token yet" in warning) == (0, True)
    assert not list(tmp_path.rglob("*-wal"))
