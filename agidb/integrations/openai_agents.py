"""A session for the OpenAI Agents SDK, whose turns `recall` can find. See docs/adapters.md.

The SDK clears a session in order to compact it, and then adds some of its items again. So clearing
only stores a mark, past which the session does not read, and an item that comes again is stored as
a copy, which refers to the first and has no words or facts of its own.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from typing import Any

import agidb
from agidb._base.extras import needs_extra
from agidb._base.masking import warning_once
from agidb.integrations._common import checked_count, checked_engine
from agidb.integrations._common.episodes import unlearn_listed
from agidb.integrations._common.json_values import (
    Draft,
    copy_of,
    ids_with_parts,
    masked_value,
    packed,
    restored,
    searchable,
    unpacked,
)

with needs_extra("openai-agents", ImportError):
    from agents import SessionSettings, TResponseInputItem
    from agents.memory import SessionABC
    from agents.memory.session import await_session_mutation
    from agents.memory.session_settings import coerce_session_settings, resolve_session_limit

__all__ = ["AgidbSession"]

SOURCE = "openai-agents"

_CLEARED, _COPY_OF = "agents_cleared", "agents_copy_of"
_OTHER_ROLES = ("assistant", "system", "developer")
_NO_WORDS = "…"  # the text of a mark or a copy, so that no cue matches it


class AgidbSession(SessionABC):
    """A session of the OpenAI Agents SDK that keeps each item as an episode.

    An item's words are the episode's text, and its role is the speaker. Items come back as they
    were given, except that credentials are masked. An item has the same limits as a value of
    `AgidbStore`.

    A cleared item that is added again before the user says something new is remembered once, under
    its first date. It leaves the session if that episode is unlearned. Each such copy, and each
    clearing, is an episode whose text is "…".

    Args:
        session_id: The conversation's id.
        db: An open store, which the caller closes.
        user: The person who is talking, where several share the store's namespace.
        session_settings: The SDK's settings, such as the default `limit` of `get_items`.
        clock: A function that gives the time, for tests.
    """

    def __init__(
        self,
        session_id: str,
        db: "agidb.Engine",
        *,
        user: str | None = None,
        session_settings: SessionSettings | dict[str, Any] | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        if not isinstance(session_id, str) or not session_id.strip():
            raise agidb.InputError(f"session_id must be some text, not {session_id!r:.60}")
        if user is not None and (not isinstance(user, str) or not user.strip()):
            raise agidb.InputError(f"user must be a name, or None, not {user!r:.60}")
        self.session_id, self._user = session_id, user
        self.session_settings = coerce_session_settings(session_settings or SessionSettings())
        self._db, self._clock = checked_engine(db), clock
        self._changing = threading.Lock()

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """Return the session's latest items, oldest first.

        Args:
            limit: The most items to return. Default: that of the settings, or else all.
        """
        if (limit := resolve_session_limit(limit, self.session_settings)) is not None:
            checked_count("limit", limit)
        latest = await asyncio.to_thread(lambda: list(islice(self._items(), limit)))
        return [item for _, item in reversed(latest)]

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Append items to the session.

        Args:
            items: Messages, tool calls and the SDK's other items.
        """
        await await_session_mutation(asyncio.to_thread(self._add, items))

    async def pop_item(self) -> TResponseInputItem | None:
        """Unlearn the latest item and return it, or return None if there is none."""
        return await await_session_mutation(asyncio.to_thread(self._pop))

    async def clear_session(self) -> None:
        """Empty the session but keep the memory. `db.unlearn(session_id=...)` forgets both."""
        await await_session_mutation(asyncio.to_thread(self._clear))

    def _episodes(self) -> Iterator["agidb.Episode"]:
        return self._db.between(where={"agents_session": self.session_id}, newest_first=True)

    def _current(self) -> Iterator["agidb.Episode"]:
        """Yield the episodes since the session was last cleared, newest first."""
        return takewhile(lambda one: _CLEARED not in one.metadata, self._episodes())

    def _items(self) -> Iterator[tuple["agidb.Episode", TResponseInputItem]]:
        for episode in self._current():
            if (item := self._item(episode)) is not None:
                yield episode, item

    def _item(self, episode: "agidb.Episode") -> Any:
        """Return an episode's item, or None if it is forgotten, as a copy is with its original."""
        value = unpacked(self._db, episode)
        if value is None or _COPY_OF not in episode.metadata:
            return value
        try:
            first = self._db.get(episode.metadata[_COPY_OF])
        except agidb.NotFoundError:
            return None
        assert isinstance(first, agidb.Episode)
        original = unpacked(self._db, first)
        return None if original is None else restored(value, original)

    @warning_once()
    def _add(self, items: list[TResponseInputItem]) -> None:
        items = [masked_value(self._db, "an item", item) for item in items]
        drafts = [self._draft(item) for item in items]
        new = [packed(self._db, "an item", *pair) for pair in zip(items, drafts, strict=True)]
        with self._changing:
            cleared = self._repeatable(drafts)
            for at, (item, draft) in enumerate(zip(items, drafts, strict=True)):
                first = cleared.get((draft["speaker"], draft["text"]))
                if first and (original := unpacked(self._db, first)) is not None:
                    wordless = self._episode(_NO_WORDS, "system", {_COPY_OF: first.id})
                    new[at] = packed(self._db, "an item", copy_of(item, original), wordless)
            self._store([draft for some in new for draft in some])

    def _repeatable(self, drafts: list[Draft]) -> dict[tuple[str | None, str], "agidb.Episode"]:
        """Return the cleared items that these may be copies of, by speaker and text.

        None once the user has said something new, since a repeat is then meant as one.
        """
        user = self._user or "user"
        marks = self._db.between(where={"agents_session": self.session_id, _CLEARED: True})
        if not any(marks) or any(one.speaker == user for one in self._current()):
            return {}
        said = [one for one in self._episodes() if not {_CLEARED, _COPY_OF} & one.metadata.keys()]
        if [draft["speaker"] for draft in drafts] == [user]:  # this is how a new turn arrives
            said = [one for one in said if one.speaker == user][:1]
        return {(one.speaker, one.text): one for one in reversed(said)}

    def _store(self, drafts: list[Draft]) -> None:
        # Time gives the order, in other stores too, so a clock that is set back must not show.
        at, last = self._clock(), next(self._episodes(), None)
        if last and at < last.at:
            at = last.at.astimezone(UTC) + timedelta.resolution
        self._db.observe_many([{**draft, "at": at} for draft in drafts])

    def _draft(self, item: object) -> Draft:
        if not isinstance(item, Mapping):
            raise agidb.InputError(f"an item must be a dict, not {type(item).__name__}")
        role = item.get("role")
        text = searchable(_words(item)) or searchable([f"({item.get('type', 'message')})"])
        if role == "user":  # a tool's "I" is not the user, so only these give facts
            return self._episode(text, self._user or role, {}) | {"facts": None}
        return self._episode(text, role if role in _OTHER_ROLES else None, {})

    def _episode(self, text: str, speaker: str | None, metadata: Mapping[str, object]) -> Draft:
        owner = {"user_id": self._user} if self._user else {}
        return {
            "text": text,
            "speaker": speaker,
            "session_id": self.session_id,
            "source": SOURCE,
            "facts": [],
            "metadata": {"agents_session": self.session_id, **owner, **metadata},
        }

    def _pop(self) -> TResponseInputItem | None:
        newest: list[tuple[agidb.Episode, TResponseInputItem]] = []

        def listing() -> list[str]:
            newest[:] = islice(self._items(), 1)
            return ids_with_parts(self._db, [episode for episode, _ in newest])

        with self._changing:
            return newest[0][1] if unlearn_listed(self._db, listing, "pop_item") else None

    def _clear(self) -> None:
        with self._changing:
            if not (current := list(self._current())):
                return
            self._store([self._episode(_NO_WORDS, "system", {_CLEARED: True})])
            copies = {one.id for one in current if _COPY_OF in one.metadata}

            def listing() -> list[str]:
                return ids_with_parts(self._db, (e for e in self._episodes() if e.id in copies))

            unlearn_listed(self._db, listing, "clear_session")


def _words(item: Mapping[str, Any]) -> Iterator[str]:
    """Yield what a person would read in an item: no ids, images or encrypted reasoning."""
    for field in ("content", "summary", "name", "arguments", "output"):
        value = item.get(field)
        for part in value if isinstance(value, list) else [value]:
            text = part.get("text", part.get("refusal")) if isinstance(part, Mapping) else part
            if isinstance(text, str):
                yield text
