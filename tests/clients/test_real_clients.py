"""The real assistants, cut off from the network, against a scripted model."""

import os

import pytest
from assistants import repository, run, scratch_home
from real_clients import CLIENTS, VARIABLE

import agidb
from agidb.integrations import hooks
from agidb.integrations.project import namespace_of

pytestmark = pytest.mark.skipif(
    VARIABLE not in os.environ, reason=f"{VARIABLE} names no folder with the clients from npm"
)

PROMPT = "Make the invoice check pass"
REPLY = "The check passes now. The refund webhook still needs a test."


@pytest.mark.parametrize(
    ("first", "second"),
    list(zip(CLIENTS, (*CLIENTS[1:], CLIENTS[0]), strict=True)),
    ids=lambda client: client.name,
)
def test_one_client_resumes_the_work_of_another(tmp_path, monkeypatch, first, second):
    home = scratch_home(tmp_path, monkeypatch)
    shop = repository(home / "shop")
    (shop / "check.py").write_text("import rates\nopen('report.txt', 'w').write('fine')\n")
    run(
        "integrate",
        "install",
        first.name,
        second.name,
        "--encoder",
        "lexical",
        "--recall",
        "--approve-reads",
    )
    with agidb.open("~/.agidb/memory.agidb", namespace=namespace_of(shop), encoder="lexical") as db:
        db.pins.set("style", "Prices are in whole cents")
        db.observe("Ticket SHOP-4821 is about double refunds.", session_id="old")
        db.observe("The warehouse is in Rotterdam.", session_id="old")

        one = first(home, shop)
        requests = one.chat(
            PROMPT,
            *one.recall("warehouse"),
            one.shell("python check.py"),
            one.write("rates.py", "VAT = 20"),
            one.shell("python check.py"),
            REPLY,
        )
        assert "Prices are in whole cents" in requests[0]
        assert one.offer() in requests[0]
        assert "Rotterdam" in requests[len(one.recall(""))]
        assert hooks.last_error() is None

        (session,) = [session for session in db.sessions.all() if session.id != "old"]
        assert (session.goal, session.is_open) == (PROMPT, False)
        assert {*session.files} == {"rates.py", "report.txt"}
        prompt, broke, reply = db.between(session_id=session.id)
        assert (prompt.text, reply.text) == (PROMPT, REPLY)
        assert reply.provenance.source.startswith(first.name)
        assert "ModuleNotFoundError: No module named 'rates'" in broke.text
        assert "Fixed by: edited rates.py (added `VAT = 20`)" in broke.text
        assert db.recall("what broke last time?").matches[0].id == broke.id
        for transcript in home.glob(first.transcripts):
            report = db.import_from(transcript)
            assert (report.added, report.already_stored) == (0, 3)

    (shop / "rates.py").unlink()
    other = second(home, shop)
    requests = other.chat("What is SHOP-4821 about?", other.shell("python check.py"), "I see.")
    assert all(part in requests[0] for part in (PROMPT, "refund webhook", "double refunds"))
    assert ["had this error before" in request for request in requests] == [False, True]
    assert hooks.last_error() is None
