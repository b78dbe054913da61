"""The awaitable engine."""

import asyncio
import inspect
import threading

import pytest

import agidb


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def run(path, story):
    async def opened():
        async with agidb.aio.open(path, encoder="lexical") as db:
            return await story(db)

    return asyncio.run(opened())


def test_every_call_of_the_engine_is_there_with_its_keywords(tmp_path):
    def compare(plain, awaited):
        assert public(awaited) == public(plain)
        for name in public(plain) - {"path", "namespaces", "secrets"}:
            ours, theirs = getattr(awaited, name), getattr(plain, name)
            if not callable(theirs):
                compare(theirs, ours)
                continue
            assert inspect.iscoroutinefunction(ours) or inspect.isasyncgenfunction(ours)
            assert [*inspect.signature(ours).parameters] == [*inspect.signature(theirs).parameters]

    with agidb.open(tmp_path, encoder="lexical") as db:
        compare(db, agidb.aio.Engine(db))


def test_open_can_be_awaited_or_entered(tmp_path):
    async def story():
        db = await agidb.aio.open(tmp_path, encoder="lexical")
        id = await db.observe("I live in Lisbon")
        await db.close()
        async with agidb.aio.open(tmp_path) as db:
            assert (await db.recall("Lisbon")).matches[0].episode_id == id
            assert (await db.facts.find("user"))[0].object == "Lisbon"
            with pytest.raises(agidb.KeywordError):
                await db.recall("Lisbon", limit=1)
        with pytest.raises(agidb.Error):
            await db.stats()

    asyncio.run(story())


def test_calls_run_off_the_loop_and_side_by_side(tmp_path):
    threads = set()

    def items(number):
        threads.add(threading.current_thread())
        yield f"note {number}"

    async def story(db):
        return await asyncio.gather(*(db.observe_many(items(number)) for number in range(8)))

    assert len({id for (id,) in run(tmp_path, story)}) == 8
    assert threading.current_thread() not in threads


def test_async_iterables_go_in_and_come_out(tmp_path):
    async def story(db):
        async def notes():
            for number in range(70):
                await db.stats()  # the producer may use the store too
                yield {"text": f"note {number}", "at": "2025-01-01"}

        ids = await db.observe_many(notes())
        assert [episode.id async for episode in db.between()] == ids

    run(tmp_path, story)


def test_a_failing_producer_keeps_what_came_before(tmp_path):
    async def notes():
        yield "first"
        raise RuntimeError("the feed broke")

    with pytest.raises(agidb.BatchError, match="the feed broke") as caught:
        run(tmp_path, lambda db: db.observe_many(notes()))
    assert len(caught.value.stored) == 1


def test_cancelling_stops_a_waiting_producer(tmp_path):
    async def story(db):
        waiting, stopped = asyncio.Event(), asyncio.Event()

        async def notes():
            try:
                waiting.set()
                await asyncio.Event().wait()
                yield "never"
            finally:
                stopped.set()

        task = asyncio.create_task(db.observe_many(notes()))
        await waiting.wait()
        task.cancel()
        await asyncio.wait_for(stopped.wait(), 60)

    run(tmp_path, story)
