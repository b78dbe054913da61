"""A session for the OpenAI Agents SDK, whose turns `recall` can find. See docs/adapters.md."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice
from typing import Any

import agidb
from agidb.integrations._adapting import checked_count, checked_engine, missing_library
from agidb.integrations._adapting.deleting import unlearn_listed
from agidb.integrations._adapting.packing import Draft, ids_with_parts, packed, searchable, unpacked

try:
    from agents import SessionSettings, TResponseInputItem
    from agents.memory import SessionABC
    from agents.memory.session import await_session_mutation
    from agents.memory.session_settings import coerce_session_settings, resolve_session_limit
except ImportError as error:
    raise missing_library("openai-agents", error) from error

__all__ = ["AgidbSession"]

SOURCE = "openai-agents"


class AgidbSession(SessionABC):
    """One conversation in an open store, which the caller closes. Each item is an episode."""

    def __init__(
        self,
        session_id: str,
        db: "agidb.Engine",
        *,
        session_settings: SessionSettings | dict[str, Any] | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        if not isinstance(session_id, str) or not session_id.strip():
            raise agidb.InputError(f"session_id must be some text, not {session_id!r:.60}")
        self.session_id = session_id
        self.session_settings = coerce_session_settings(session_settings or SessionSettings())
        self._db, self._clock = checked_engine(db), clock
        self._changing = threading.Lock()

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """The latest `limit` items, or all, oldest first."""
        if (limit := resolve_session_limit(limit, self.session_settings)) is not None:
            checked_count("limit", limit)
        latest = await asyncio.to_thread(lambda: list(islice(self._items(), limit)))
        return [item for _, item in reversed(latest)]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await await_session_mutation(asyncio.to_thread(self._add, items))

    async def pop_item(self) -> TResponseInputItem | None:
        return await await_session_mutation(asyncio.to_thread(self._pop))

    async def clear_session(self) -> None:
        await await_session_mutation(asyncio.to_thread(self._clear))

    def _episodes(self) -> Iterator["agidb.Episode"]:
        return self._db.between(where={"agents_session": self.session_id}, newest_first=True)

    def _items(self) -> Iterator[tuple["agidb.Episode", TResponseInputItem]]:
        for episode in self._episodes():
            if (item := unpacked(self._db, episode)) is not None:
                yield episode, item

    def _add(self, items: list[TResponseInputItem]) -> None:
        drafts = [one for item in items for one in packed("an item", item, self._draft(item))]
        with self._changing:
            # Time gives the order, so a clock that is set back must not show.
            at = max([self._clock(), *(last.at for last in islice(self._episodes(), 1))])
            self._db.observe_many([{**draft, "at": at} for draft in drafts])

    def _draft(self, item: object) -> Draft:
        if not isinstance(item, Mapping):
            raise agidb.InputError(f"an item must be a dict, not {type(item).__name__}")
        role = item.get("role")
        speaker = role if role in ("user", "assistant", "system", "developer") else None
        return {
            "text": searchable(_words(item)) or searchable([f"({item.get('type', 'message')})"]),
            "speaker": speaker,
            "session_id": self.session_id,
            "source": SOURCE,
            "facts": None if speaker == "user" else [],  # a tool's "I" is not the user
            "metadata": {"agents_session": self.session_id},
        }

    def _pop(self) -> TResponseInputItem | None:
        newest: list[tuple[agidb.Episode, TResponseInputItem]] = []

        def listing() -> list[str]:
            newest[:] = islice(self._items(), 1)
            return ids_with_parts(self._db, [episode for episode, _ in newest])

        with self._changing:
            return newest[0][1] if unlearn_listed(self._db, listing, "pop_item") else None

    def _clear(self) -> None:
        def listing() -> list[str]:
            return [one.id for one in self._db.between(session_id=self.session_id, source=SOURCE)]

        with self._changing:
            unlearn_listed(self._db, listing, "clear_session")


def _words(item: Mapping[str, Any]) -> Iterator[str]:
    """What a person would read in an item: no ids, images or encrypted reasoning."""
    for field in ("content", "summary", "name", "arguments", "output"):
        value = item.get(field)
        for part in value if isinstance(value, list) else [value]:
            text = part.get("text", part.get("refusal")) if isinstance(part, Mapping) else part
            if isinstance(text, str):
                yield text
