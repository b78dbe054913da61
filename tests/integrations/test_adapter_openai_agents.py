"""The OpenAI Agents session, beside the SDK's own SQLite one."""

import asyncio
import json
from types import SimpleNamespace

import pytest

import agidb

pytest.importorskip("agents")
from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool
from agents.memory import OpenAIResponsesCompactionSession, Session
from agents.testing import ScriptedModel, assistant_message, function_call

from agidb.integrations.openai_agents import AgidbSession

run = asyncio.run


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


def texts(db):
    return [episode.text for episode in db.between()]


def home(db, person="I"):
    return [fact.object for fact in db.facts.find(person, "lives_in")]


async def converse(session):
    @function_tool
    def weather(city: str) -> str:
        return f"I live in Oslo, and {city} is sunny"

    model = ScriptedModel(
        [
            [function_call("weather", {"city": "Lisbon"}, call_id="c1")],
            [assistant_message("Sunny.", item_id="m1")],
            [assistant_message("No coat.", item_id="m2")],
        ]
    )
    agent = Agent(name="Guide", model=model, tools=[weather])
    options = {"session": session, "run_config": RunConfig(tracing_disabled=True)}
    await Runner.run(agent, "I live in Lisbon. How is the weather?", **options)
    async for _ in Runner.run_streamed(agent, "A coat?", **options).stream_events():
        pass
    return [call.input for call in model.calls], await session.get_items()


def test_the_runner_sees_what_it_would_with_the_sdks_session(db):
    ours, theirs = AgidbSession("s", db), SQLiteSession("s")
    assert isinstance(ours, Session)
    inputs, items = run(converse(ours))
    assert (inputs, items) == run(converse(theirs))
    theirs.close()
    assert len(items) == 6
    assert [fact.object for fact in db.facts.find("I", "lives_in")] == ["Lisbon"]
    best = db.recall("coat", speaker="assistant").matches[0]
    assert (best.text, best.provenance.session_id) == ("No coat.", "s")


def test_items_come_back_exactly_after_reopening(open_db):
    items = [
        *said("same", "same", "", " \n", "nul \0", "half \ud83d"),
        {"z": 1.0, "a": 1, "type": "reasoning", "summary": [], "encrypted_content": "x" * 70_000},
        {"role": "user", "content": [{"type": "input_image", "image_url": "A" * 1_100_000}]},
        {},
    ]
    with open_db() as db:
        run(AgidbSession("s", db).add_items(items))
    assert json.dumps(run(AgidbSession("s", open_db()).get_items())) == json.dumps(items)


def test_limits_count_from_the_end_even_if_the_clock_goes_back(db, clock):
    session = AgidbSession("s", db, session_settings={"limit": 2}, clock=clock)
    for text in "abc":
        run(session.add_items(said(text)))
        clock.advance(hours=-1)
    assert run(session.get_items()) == said(*"bc")
    assert run(session.get_items(9)) == said(*"abc")
    assert run(session.get_items(0)) == []
    with pytest.raises(agidb.InputError, match="limit"):
        run(session.get_items(-1))


def test_popping_unlearns_only_its_own_and_clearing_nothing(db):
    session, other = AgidbSession("s", db), AgidbSession("t", db)
    large = {"type": "reasoning", "encrypted_content": "x" * 70_000}
    run(session.add_items([*said("I live in Lisbon", "I moved to Berlin"), large]))
    run(other.add_items(said("kept")))
    db.observe("a note", session_id="s")
    assert run(session.pop_item()) == large
    assert run(session.pop_item()) == said("I moved to Berlin")[0]
    assert [fact.object for fact in db.facts.find("I", "lives_in")] == ["Lisbon"]
    assert len(list(db.between())) == 3
    for _ in range(2):
        run(session.clear_session())
    assert run(session.pop_item()) is None
    assert texts(db) == ["I live in Lisbon", "kept", "a note", "…"]
    assert run(other.get_items()) == said("kept")


def compacting(session):
    """The SDK's own wrapper. As the service does, the mock returns the user's turns in parts."""

    async def compact(*, input, **_):
        turns = [item["content"] for item in input if item.get("role") == "user"]
        parts = [[{"type": "input_text", "text": t}] if isinstance(t, str) else t for t in turns]
        kept = [{"type": "message", "role": "user", "content": one} for one in parts]
        summary = {"type": "compaction", "encrypted_content": f"of {len(input)}"}
        return SimpleNamespace(output=[*kept, summary], usage=None)

    return OpenAIResponsesCompactionSession(
        "s",
        session,
        client=SimpleNamespace(responses=SimpleNamespace(compact=compact)),
        compaction_mode="input",
        should_trigger_compaction=lambda _: True,
    )


def test_compaction_shortens_the_session_and_keeps_each_turn_once(db):
    ours, theirs = (
        run(converse(compacting(one))) for one in (AgidbSession("s", db), SQLiteSession("s"))
    )
    assert ours == theirs
    assert [item["type"] for item in ours[1]] == ["message", "message", "compaction"]
    for text in ("I live in Lisbon. How is the weather?", "Sunny.", "A coat?", "No coat."):
        assert [one.repeats for one in db.recall(text).matches if one.text == text] == [0]
    assert texts(db).count("…") <= 5  # two marks, and copies of no more than the session holds


@pytest.mark.parametrize("failing", ["add_items", "clear_session"])
@pytest.mark.parametrize("is_committed", [False, True])
def test_a_failed_compaction_is_rolled_back(db, monkeypatch, failing, is_committed):
    session = AgidbSession("s", db)
    items = [*said("I live in Leeds", "yes", "yes"), {"role": "assistant", "content": "Noted"}]
    run(session.add_items(items))
    real = getattr(session, failing)

    async def fail_once(*arguments):
        monkeypatch.undo()
        if is_committed:
            await real(*arguments)
        raise OSError("full")

    monkeypatch.setattr(session, failing, fail_once)
    with pytest.raises(OSError, match="full"):
        run(compacting(session).run_compaction({"force": True}))
    assert run(session.get_items()) == items
    assert [texts(db).count(one) for one in ("I live in Leeds", "yes", "Noted")] == [1, 2, 1]


@pytest.mark.parametrize("step", [0, -1, 1])
def test_a_clearing_travels(open_db, tmp_path, clock, step):
    db, imported, synced = (open_db(name) for name in ("a", "b", "c"))
    session, kept = AgidbSession("s", db, clock=clock), said("In short: a move", "#0 =two")
    for change in (session.add_items(said("one", "#0 =two")), session.clear_session()):
        run(change)
        clock.advance(hours=step)
    for items in ([], kept):
        run(session.add_items(items))
        imported.import_from(db.export(tmp_path / f"{len(items)}.jsonl").path)
        for one in (db, synced):
            one.sync(tmp_path / "vault")
        for one in (open_db("a"), imported, synced):
            assert run(AgidbSession("s", one).get_items()) == items
            assert one.recall("one").matches[0].text == "one"


def test_a_turn_that_is_added_again_is_no_news_but_one_that_is_said_again_is(db):
    session, leeds = AgidbSession("s", db), said("I live in Leeds")
    run(session.add_items([*leeds, *said("I moved to Berlin")]))
    run(session.clear_session())
    run(session.add_items([{"role": "system", "content": "A summary"}, *leeds]))
    assert home(db) == ["Berlin"]
    assert run(session.pop_item()) == leeds[0]
    assert texts(db).count("I live in Leeds") == 1
    run(session.clear_session())
    run(session.add_items(leeds))
    assert home(db) == ["Leeds"]


@pytest.mark.parametrize("by_session", [False, True])
def test_erasing_reaches_a_cleared_turn_and_its_copy(db, by_session):
    session, items = AgidbSession("s", db), said("The safe opens with zqxjkvw", "kept")
    run(session.add_items(items))
    run(session.clear_session())
    run(session.add_items(items))
    target = {"session_id": "s"} if by_session else {"ids": [next(db.between()).id]}
    assert db.unlearn(**target, erase=True).complete
    assert run(session.get_items()) == ([] if by_session else said("kept"))
    assert not any(b"zqxjkvw" in one.read_bytes() for one in db.path.rglob("*") if one.is_file())


def test_people_in_one_namespace_do_not_update_each_other(db):
    for user, place in (("alice", "live in Leeds"), ("bob", "moved to Berlin")):
        reply = {"role": "assistant", "content": f"The user's family {place}"}
        run(AgidbSession(user, db, user=user).add_items([*said(f"I {place}"), reply]))
    assert (home(db, "alice"), home(db, "bob")) == (["Leeds"], ["Berlin"])
    assert not any(one.updated_by for one in db.recall("Where does the family live?").matches)
    run(AgidbSession("later", db, user="alice").add_items(said("I moved to Oslo")))
    assert (home(db, "alice"), home(db, "bob")) == (["Oslo"], ["Berlin"])


def test_racing_pops_each_get_another_item(open_db):
    sessions = [AgidbSession("s", open_db()) for _ in range(4)]
    run(sessions[0].add_items(said(*"abcdefgh")))

    async def pop_all():
        return await asyncio.gather(*(session.pop_item() for session in sessions * 2))

    assert sorted(item["content"] for item in run(pop_all())) == list("abcdefgh")


def test_a_large_item_goes_when_a_name_deep_inside_it_is_unlearned(db):
    session = AgidbSession("s", db)
    large = {"type": "function_call_output", "output": "- " * 20_000 + "\nSarah Chen"}
    run(session.add_items([*said("kept"), large]))
    db.unlearn(concept="Sarah Chen")
    assert run(session.get_items()) == said("kept")


@pytest.mark.parametrize("bad", ["text", {"content": b"bytes"}, {"n": float("nan")}])
def test_a_bad_item_refuses_them_all(db, bad):
    with pytest.raises(agidb.InputError, match="an item"):
        run(AgidbSession("s", db).add_items([*said("fine"), bad]))
    assert list(db.between()) == []


def test_a_path_is_not_an_engine():
    with pytest.raises(agidb.InputError, match=r"agidb\.open"):
        AgidbSession("s", "conversations.db")


def test_popping_a_repeated_turn_leaves_the_first(db):
    session = AgidbSession("s", db)
    run(session.add_items(said("Book the ferry", "Book the ferry")))
    run(session.pop_item())
    assert run(session.get_items()) == said("Book the ferry")
