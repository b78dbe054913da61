"""The pool of engines, and the rate limit."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import agidb
from agidb.mcp.access import Scope
from agidb.mcp.engines import EnginePool, open_scope
from agidb.mcp.gate import RateLimit


@pytest.fixture
def scopes(db):
    return [Scope(db.path, name) for name in "abc"]


def is_open(db):
    try:
        db.goals()
    except agidb.StoreError:
        return False
    return True


def test_the_engine_idle_longest_makes_way(scopes):
    engines, (a, b, c), seen = EnginePool(open_scope, max_size=2), scopes, []
    for scope in (a, b, a, c):
        with engines.borrowed(scope) as db:
            seen.append(db)
    assert seen[0] is seen[2]
    assert [*map(is_open, seen)] == [True, False, True, True]
    assert engines.close()
    assert not any(map(is_open, seen))


def test_an_engine_is_never_closed_under_a_call(scopes):
    engines, asked = EnginePool(open_scope, max_size=1), threading.Event()

    def second_caller():
        asked.set()
        with engines.borrowed(scopes[1]):
            return is_open(first)

    with ThreadPoolExecutor() as pool:
        with engines.borrowed(scopes[0]) as first:
            second = pool.submit(second_caller)
            asked.wait()
            first.observe_many(["one", "two"])
            assert not second.done()
        assert second.result() is False
    with engines.borrowed(scopes[0]) as first:
        assert not engines.close(timeout_s=0)
        first.observe("three")
    assert engines.close()
    with pytest.raises(agidb.StoreError, match="shutting down"), engines.borrowed(scopes[0]):
        pass


def test_an_engine_that_a_reindex_outdated_is_opened_again(scopes, db):
    engines = EnginePool(open_scope)
    with pytest.raises(agidb.EncoderError), engines.borrowed(scopes[0]) as old:
        raise agidb.EncoderError("open it again")
    with engines.borrowed(scopes[0]) as new:
        assert (is_open(old), is_open(new)) == (False, True)
    engines.close()


def test_a_reader_waits_for_no_call_and_no_closing(scopes, monkeypatch):
    engines, (a, b, c), may_close = EnginePool(open_scope, max_size=1), scopes, threading.Event()
    close, in_time = agidb.Engine.close, []

    def slowly(db):
        in_time.append(may_close.wait(30))
        close(db)

    monkeypatch.setattr(agidb.Engine, "close", slowly)
    with engines.borrowed(a) as busy:
        with pytest.raises(agidb.StoreError), engines.borrowed(a):
            raise agidb.StoreError("locked for too long")
        seen = [busy]
        for scope in (b, a, c):
            with engines.borrowed(scope, reading=True) as db:
                seen.append(db)
        assert (len(set(seen)), in_time) == (4, [])
        may_close.set()
        busy.observe("still open")
    assert engines.close()
    assert (in_time, any(map(is_open, seen))) == ([True] * 4, False)


def test_only_a_writer_consolidates_when_idle(scopes):
    def consolidators():
        return sum(one.name == "agidb-consolidation" for one in threading.enumerate())

    before = consolidators()
    with open_scope(scopes[0]), open_scope(Scope(scopes[0].path, readonly=True)):
        assert consolidators() == before + 1


def test_each_caller_has_a_minutes_requests_that_come_back_evenly(clock):
    limit = RateLimit(3, lambda: clock().timestamp())
    assert [limit.wait_s("ana") for _ in range(4)] == [0, 0, 0, pytest.approx(20)]
    assert limit.wait_s("bob") == 0
    clock.advance(seconds=21)
    assert [limit.wait_s("ana") for _ in range(2)] == [0, pytest.approx(19)]
    clock.advance(hours=1)
    assert [bool(limit.wait_s("ana")) for _ in range(4)] == [False, False, False, True]
