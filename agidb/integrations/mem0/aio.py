"""The same calls, awaitable, on worker threads."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from functools import partial
from typing import Any, ParamSpec, Self, TypeVar

import agidb
from agidb.integrations.mem0.memory import Memory

P = ParamSpec("P")
R = TypeVar("R")


def _awaitable(call: Callable[P, R]) -> Callable[P, Coroutine[Any, Any, R]]:
    return partial(asyncio.to_thread, call)


class AsyncMemory:
    """The calls of `Memory`, awaitable. Each runs on a worker thread.

    Args:
        config: mem0's configuration, which names the store to open.
        db: An open store to use instead, which the caller closes.
    """

    def __init__(
        self, config: Mapping[str, Any] | None = None, *, db: "agidb.Engine | None" = None
    ) -> None:
        memory = Memory(config, db=db)
        self.db, self.close = memory.db, memory.close
        self.add = _awaitable(memory.add)
        self.get = _awaitable(memory.get)
        self.get_all = _awaitable(memory.get_all)
        self.search = _awaitable(memory.search)
        self.update = _awaitable(memory.update)
        self.delete = _awaitable(memory.delete)
        self.delete_all = _awaitable(memory.delete_all)
        self.history = _awaitable(memory.history)
        self.reset = _awaitable(memory.reset)

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        """Open the store that a configuration names.

        Args:
            config_dict: mem0's configuration.
        """
        return cls(config_dict)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
