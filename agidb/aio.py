"""The same calls, awaitable. Each runs on a worker thread, so the event loop never waits.

    async with agidb.aio.open("memory.agidb") as db:
        await db.observe("The gate code is 4711")

Cancelling a call does not undo it: a write that has begun still commits.
"""

import asyncio
import functools
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Callable,
    Coroutine,
    Generator,
    Iterable,
    Iterator,
    Mapping,
)
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any, ParamSpec, Self, TypeVar

from agidb import engine

__all__ = ["Engine", "Opening", "open"]

P = ParamSpec("P")
R = TypeVar("R")
Item = str | Mapping[str, Any]

_PAGE = 64  # records for each trip to a worker thread


def _awaitable(call: Callable[P, R]) -> Callable[P, Coroutine[Any, Any, R]]:
    @functools.wraps(call)
    async def on_worker(*args: P.args, **kwargs: P.kwargs) -> R:
        return await asyncio.to_thread(call, *args, **kwargs)

    return on_worker


def _streamed(call: Callable[P, Iterator[R]]) -> Callable[P, AsyncIterator[R]]:
    @functools.wraps(call)
    async def in_pages(*args: P.args, **kwargs: P.kwargs) -> AsyncIterator[R]:
        records = await asyncio.to_thread(call, *args, **kwargs)
        while page := await asyncio.to_thread(lambda: list(islice(records, _PAGE))):
            for record in page:
                yield record

    return in_pages


# Calls are listed one by one so that type checkers see them. tests/test_aio.py fails if one is
# missing or has other keywords.
class Facts:
    def __init__(self, db: engine.Engine) -> None:
        self.find = _awaitable(db.facts.find)
        self.history = _awaitable(db.facts.history)
        self.get = _awaitable(db.facts.get)
        self.changes = _awaitable(db.facts.changes)
        self.retract = _awaitable(db.facts.retract)
        self.correct = _awaitable(db.facts.correct)
        self.register_predicate = _awaitable(db.facts.register_predicate)
        self.predicates = _awaitable(db.facts.predicates)


class Concepts:
    def __init__(self, db: engine.Engine) -> None:
        self.get = _awaitable(db.concepts.get)
        self.all = _awaitable(db.concepts.all)
        self.set_type = _awaitable(db.concepts.set_type)
        self.add_alias = _awaitable(db.concepts.add_alias)
        self.merge = _awaitable(db.concepts.merge)
        self.split = _awaitable(db.concepts.split)


class Symbolic:
    def __init__(self, db: engine.Engine) -> None:
        self.triples_to_signature = _awaitable(db.symbolic.triples_to_signature)
        self.signature_to_triples = _awaitable(db.symbolic.signature_to_triples)
        self.neurosymbolic_query = _awaitable(db.symbolic.neurosymbolic_query)


class Sensory:
    def __init__(self, db: engine.Engine) -> None:
        self.frames = _awaitable(db.sensory.frames)
        self.get = _awaitable(db.sensory.get)
        self.calibration = _awaitable(db.sensory.calibration)
        self.set_calibration = _awaitable(db.sensory.set_calibration)


class Bindings:
    def __init__(self, db: engine.Engine) -> None:
        self.fillers = _awaitable(db.media.fillers)
        self.signature = _awaitable(db.media.signature)
        self.unbind = _awaitable(db.media.unbind)


class Sessions:
    def __init__(self, db: engine.Engine) -> None:
        self.start = _awaitable(db.sessions.start)
        self.touch = _awaitable(db.sessions.touch)
        self.end = _awaitable(db.sessions.end)
        self.get = _awaitable(db.sessions.get)
        self.all = _awaitable(db.sessions.all)
        self.timeline = _awaitable(db.sessions.timeline)
        self.resume = _awaitable(db.sessions.resume)
        self.recap = _awaitable(db.sessions.recap)


class Pins:
    def __init__(self, db: engine.Engine) -> None:
        self.set = _awaitable(db.pins.set)
        self.remove = _awaitable(db.pins.remove)
        self.get = _awaitable(db.pins.get)
        self.all = _awaitable(db.pins.all)
        self.history = _awaitable(db.pins.history)


class Semantic:
    def __init__(self, db: engine.Engine) -> None:
        self.atoms = _awaitable(db.semantic.atoms)
        self.get = _awaitable(db.semantic.get)
        self.links = _awaitable(db.semantic.links)


class Procedures:
    def __init__(self, db: engine.Engine) -> None:
        self.add = _awaitable(db.procedures.add)
        self.record_run = _awaitable(db.procedures.record_run)
        self.retire = _awaitable(db.procedures.retire)
        self.get = _awaitable(db.procedures.get)
        self.all = _awaitable(db.procedures.all)
        self.find = _awaitable(db.procedures.find)


class SelfModel:
    def __init__(self, db: engine.Engine) -> None:
        self.vector = _awaitable(db.self_model.vector)
        self.history = _awaitable(db.self_model.history)
        self.cursor = _awaitable(db.self_model.cursor)


class Retention:
    def __init__(self, db: engine.Engine) -> None:
        self.get = _awaitable(db.retention.get)
        self.set = _awaitable(db.retention.set)
        self.enforce = _awaitable(db.retention.enforce)
        self.erase_namespace = _awaitable(db.retention.erase_namespace)


class Audit:
    def __init__(self, db: engine.Engine) -> None:
        self.entries = _awaitable(db.audit.entries)
        self.head = _awaitable(db.audit.head)
        self.verify = _awaitable(db.audit.verify)


class Code:
    def __init__(self, db: engine.Engine) -> None:
        self.index = _awaitable(db.code.index)
        self.structure = _awaitable(db.code.structure)
        self.callers = _awaitable(db.code.callers)
        self.dependencies = _awaitable(db.code.dependencies)
        self.impact = _awaitable(db.code.impact)
        self.bootstrap = _awaitable(db.code.bootstrap)


class Engine:
    """An `agidb.Engine` whose calls are awaited. They keep its signatures and docstrings."""

    def __init__(self, db: engine.Engine) -> None:
        self._db = db
        self.path, self.namespaces, self.secrets = db.path, db.namespaces, db.secrets
        self.observe = _awaitable(db.observe)
        self.observe_multimodal = _awaitable(db.observe_multimodal)
        self.recall = _awaitable(db.recall)
        self.profile = _awaitable(db.profile)
        self.what_about = _awaitable(db.what_about)
        self.get = _awaitable(db.get)
        self.between = _streamed(db.between)
        self.agenda = _awaitable(db.agenda)
        self.supersede = _awaitable(db.supersede)
        self.dismiss_update = _awaitable(db.dismiss_update)
        self.sense = _awaitable(db.sense)
        self.set_goal = _awaitable(db.set_goal)
        self.revise_goal = _awaitable(db.revise_goal)
        self.goals = _awaitable(db.goals)
        self.assert_belief = _awaitable(db.assert_belief)
        self.revise_belief = _awaitable(db.revise_belief)
        self.what_do_i_believe = _awaitable(db.what_do_i_believe)
        self.what_did_i_learn = _awaitable(db.what_did_i_learn)
        self.attention_trace = _awaitable(db.attention_trace)
        self.consolidate = _awaitable(db.consolidate)
        self.unlearn = _awaitable(db.unlearn)
        self.restore = _awaitable(db.restore)
        self.import_from = _awaitable(db.import_from)
        self.refine = _awaitable(db.refine)
        self.export = _awaitable(db.export)
        self.to_arrow = _awaitable(db.to_arrow)
        self.sync = _awaitable(db.sync)
        self.check = _awaitable(db.check)
        self.doctor = _awaitable(db.doctor)
        self.backup = _awaitable(db.backup)
        self.compact = _awaitable(db.compact)
        self.reindex = _awaitable(db.reindex)
        self.stats = _awaitable(db.stats)
        self.close = _awaitable(db.close)
        self.facts = Facts(db)
        self.concepts = Concepts(db)
        self.symbolic = Symbolic(db)
        self.sensory = Sensory(db)
        self.media = Bindings(db)
        self.sessions = Sessions(db)
        self.pins = Pins(db)
        self.semantic = Semantic(db)
        self.procedures = Procedures(db)
        self.self_model = SelfModel(db)
        self.retention = Retention(db)
        self.audit = Audit(db)
        self.code = Code(db)

    async def observe_many(
        self,
        items: Iterable[Item] | AsyncIterable[Item],
        *,
        progress: Callable[[int], None] | None = None,
    ) -> list[str]:
        """Remember items as `agidb.Engine.observe_many` does. They may be an async iterable."""
        if not isinstance(items, AsyncIterable):
            return await asyncio.to_thread(self._db.observe_many, items, progress=progress)
        feed = _Feed(items)
        try:
            storing = _on_own_thread(lambda: self._db.observe_many(feed, progress=progress))
            return await asyncio.wrap_future(storing)
        finally:
            feed.stop()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.shield(self.close())

    def __repr__(self) -> str:
        return repr(self._db).replace("agidb.Engine", "agidb.aio.Engine", 1)


class Opening:
    """What `open` returns: await it, or enter it with `async with`."""

    def __init__(self, opener: Callable[[], engine.Engine]) -> None:
        self._opener = opener

    def __await__(self) -> Generator[Any, None, Engine]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Engine:
        opening = _on_own_thread(self._opener)
        try:
            self._db = Engine(await asyncio.wrap_future(opening))
        except asyncio.CancelledError:
            opening.add_done_callback(_close_unclaimed)
            raise
        return self._db

    async def __aexit__(self, *_: object) -> None:
        await self._db.__aexit__()


class _Feed:
    """Lets a worker thread iterate over an async iterable that lives on the event loop."""

    def __init__(self, items: AsyncIterable[Item]) -> None:
        self._items, self._loop = aiter(items), asyncio.get_running_loop()
        self._stopped = False
        self._pull: Future[list[Item]] | None = None

    def __iter__(self) -> Iterator[Item]:
        while not self._stopped:
            self._pull = asyncio.run_coroutine_threadsafe(self._next_or_none(), self._loop)
            if self._stopped:  # `stop` may have come before there was a pull to cancel
                self._pull.cancel()
            if not (pulled := self._pull.result()):
                return
            yield from pulled

    def stop(self) -> None:
        self._stopped = True
        if self._pull:
            self._pull.cancel()

    async def _next_or_none(self) -> list[Item]:
        async for item in self._items:
            return [item]
        return []


def _on_own_thread(call: Callable[[], R]) -> Future[R]:
    """Start a call on a new thread, since a long wait would starve the shared pool."""
    pool = ThreadPoolExecutor(1, "agidb")
    future = pool.submit(call)
    pool.shutdown(wait=False)
    return future


def _close_unclaimed(opening: Future[engine.Engine]) -> None:
    if not opening.cancelled() and not opening.exception():
        opening.result().close()


def _opening(opener: Callable[P, engine.Engine]) -> Callable[P, Opening]:
    @functools.wraps(opener, assigned=("__name__", "__doc__"))
    def open(*args: P.args, **kwargs: P.kwargs) -> Opening:
        return Opening(functools.partial(opener, *args, **kwargs))

    return open


open = _opening(engine.open)
