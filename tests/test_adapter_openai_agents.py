"""The OpenAI Agents session, beside the SDK's own SQLite one."""

import asyncio
import json

import pytest

import agidb

pytest.importorskip("agents")
from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool
from agents.memory import Session
from agents.testing import ScriptedModel, assistant_message, function_call

from agidb.integrations.openai_agents import AgidbSession

run = asyncio.run


def said(*texts):
    return [{"role": "user", "content": text} for text in texts]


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


def test_popping_and_clearing_unlearn_only_their_own(db):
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
    assert [episode.text for episode in db.between()] == ["kept", "a note"]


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
