"""mem0's calls. A memory is an episode, and an update supersedes it under the same id."""

import uuid
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from itertools import islice, takewhile
from types import EllipsisType
from typing import Any, Self

import agidb
from agidb._base.masking import Masking, warning_once
from agidb.integrations._common import checked_count, checked_engine
from agidb.integrations._common.episodes import WORDING, ranked, unlearn_listed, wording_of
from agidb.integrations.mem0 import shapes
from agidb.integrations.mem0.config import open_configured
from agidb.integrations.mem0.filters import Fields, Test, scope_and_test, scope_of
from agidb.integrations.mem0.shapes import ID, SOURCE
from agidb.integrations.mem0.versions import current_of, versions_of

Reply = dict[str, Any]

_TOP_K = 20
_NEEDS_AN_LLM = "it needs an LLM, and messages are stored as they are"


class Memory:
    """mem0's calls on an agidb store. Messages are stored word for word, with no LLM.

    The config's `vector_store` says where the memories are kept:

    - Without one, they are in `memory.agidb` under `MEM0_DIR` or `~/.mem0`, in the namespace
      `mem0`.
    - The provider `agidb` takes any keywords of `agidb.open` as its `config`.
    - The providers `qdrant`, `chroma` and `faiss` put `memory.agidb` in the folder that their
      `path` names. `collection_name` is the namespace.

    A config with `llm`, `embedder`, `reranker`, `history_db_path` or a server is refused. So are
    "*" as a user, agent or run, and metadata that would set one of those, `role` or `actor_id`. A
    memory may have 1 MiB of text and 64 KiB of metadata.

    Args:
        config: mem0's configuration, which names the store to open.
        db: An open store to use instead, which the caller closes.
        clock: A function that gives the time, for tests.
    """

    def __init__(
        self,
        config: Mapping[str, Any] | None = None,
        *,
        db: "agidb.Engine | None" = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        if config is not None and db is not None:
            raise agidb.InputError("pass either config or db, not both")
        self.db = open_configured(config or {}) if db is None else checked_engine(db)
        self._owns_db, self._clock = db is None, clock
        self._masking = Masking.of(self.db.secrets)

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        """Open the store that a configuration names.

        Args:
            config_dict: mem0's configuration.
        """
        return cls(config_dict)

    @warning_once()
    def add(
        self,
        messages: str | Fields | list[Any],
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Fields | None = None,
        timestamp: None = None,
        expiration_date: Any = None,
        infer: bool | None = None,
        memory_type: None = None,
        prompt: None = None,
    ) -> Reply:
        """Store each message as a memory.

        A message that is already held with the same scope, role and metadata is left out. As in
        mem0, so are system prompts and messages without content. A message with no role, or a part
        that is not text, is left out and reported to the logger `agidb.mem0`.

        Args:
            messages: A text, a dict with `role` and `content`, or a list of those.
            user_id: The user whose memories these are.
            agent_id: The agent whose memories these are.
            run_id: The run whose memories these are.
            metadata: Values to keep with each memory, which `filters` can test.
            timestamp: Refused. Put `created_at` in the metadata instead.
            expiration_date: The day after which the memories are no longer listed or found.
            infer: False stores a message even if it is held already. True is refused.
            memory_type: Refused, since it needs an LLM.
            prompt: Refused, since it needs an LLM.
        """
        _refuse(_NEEDS_AN_LLM, infer=infer, memory_type=memory_type, prompt=prompt)
        _refuse("put created_at in metadata instead", timestamp=timestamp)
        scope = scope_of(user_id, agent_id, run_id)
        drafts: dict[object, Reply] = {}
        for given in shapes.messages_in(messages):
            message = given._replace(text=self._masking.text(given.text))
            own = {"role": message.role, WORDING: wording_of(message.text)}
            named = {"actor_id": message.name} if message.name else {}
            fields = shapes.with_metadata(scope | own | named, metadata)
            if expiration_date is not None:
                fields["expiration_date"] = shapes.checked_day(expiration_date)
            if infer is None and self._holds(message.text, fields):
                continue
            drafts[message if infer is None else len(drafts)] = {
                "text": message.text,
                "speaker": message.name or message.role,
                "source": SOURCE,
                "facts": [],  # or one user's "I moved" would outdate another's "I live"
                "metadata": {**fields, ID: str(uuid.uuid4())},
            }
        self._store(list(drafts.values()))
        return {"results": [_added(draft["text"], draft["metadata"]) for draft in drafts.values()]}

    def get(self, memory_id: str) -> Reply | None:
        """Return a memory, or None if there is none with this id.

        Args:
            memory_id: The memory's id.
        """
        current = current_of(self.db, memory_id)
        return {**shapes.item_of(current), "score": None} if current else None

    def get_all(
        self,
        *,
        filters: Fields | None = None,
        top_k: int | None = None,
        show_expired: bool = False,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        limit: int | None = None,
    ) -> Reply:
        """Return memories, the most recently written first.

        Args:
            filters: mem0's filters. They, or the keywords, must give a user, an agent or a run.
            top_k: The most memories to return. Default: 20.
            show_expired: Include the memories that are past their `expiration_date`.
            user_id: The user whose memories these are.
            agent_id: The agent whose memories these are.
            run_id: The run whose memories these are.
            limit: An older name for `top_k`.
        """
        scope, test = scope_and_test(filters, user_id, agent_id, run_id)
        episodes = self.db.between(source=SOURCE, where=scope, newest_first=True)
        found: Iterable[tuple[agidb.Episode, Reply]] = ((episode, {}) for episode in episodes)
        return self._results(found, test, show_expired, _count(top_k, limit))

    def search(
        self,
        query: str,
        *,
        top_k: int | None = None,
        filters: Fields | None = None,
        threshold: float | None = None,
        rerank: bool = False,
        explain: bool = False,
        reference_date: None = None,
        show_expired: bool = False,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        limit: int | None = None,
    ) -> Reply:
        """Return the memories that best answer a query. A score is recall's confidence.

        Args:
            query: A question or a few words.
            top_k: The most memories to return. Default: 20.
            filters: mem0's filters. They, or the keywords, must give a user, an agent or a run.
            threshold: Leave out the memories below this score, from 0 to 1.
            rerank: Refused. Open the store with a `reranker` instead.
            explain: Refused. Use `db.recall(trace=True)` instead.
            reference_date: Refused. Use `db.recall(as_of=...)` instead.
            show_expired: Include the memories that are past their `expiration_date`.
            user_id: The user whose memories these are.
            agent_id: The agent whose memories these are.
            run_id: The run whose memories these are.
            limit: An older name for `top_k`.
        """
        _refuse("open the store with a reranker, which every search then uses", rerank=rerank)
        _refuse(
            "use db.recall, with trace or as_of", explain=explain, reference_date=reference_date
        )
        least = 0 if threshold is None else threshold
        if not isinstance(least, int | float) or not 0 <= least <= 1:
            raise agidb.InputError(f"threshold must be from 0 to 1, not {threshold!r:.60}")
        scope, test = scope_and_test(filters, user_id, agent_id, run_id)
        best = takewhile(lambda hit: hit[1] >= least, ranked(self.db, query, SOURCE, scope))
        found = ((episode, {"score": score}) for episode, score in best)
        return self._results(found, test, show_expired, _count(top_k, limit))

    @warning_once()
    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Fields | None = None,
        expiration_date: Any | EllipsisType = ...,
        data: str | None = None,
    ) -> Reply:
        """Change a memory. It keeps its id, and the old text stays in its history.

        Args:
            memory_id: The memory's id.
            text: The new text.
            metadata: Values to merge into its metadata.
            expiration_date: The new day on which it expires, or None for never.
            data: An older name for `text`.
        """
        text = self._masking.text(_one_of(text=text, data=data))
        if text is None and metadata is None and expiration_date is ...:
            raise agidb.InputError("pass at least one of text, metadata and expiration_date")
        while current := current_of(self.db, memory_id):
            new_text = current.text if text is None else text
            fields = shapes.with_metadata(current.metadata, metadata)
            fields.setdefault("created_at", shapes.item_of(current)["created_at"])
            fields |= {ID: str(memory_id), WORDING: wording_of(str(new_text))}
            if expiration_date is not ...:
                fields["expiration_date"] = shapes.checked_day(expiration_date)
            try:
                self.db.supersede(current.id, new_text, facts=[], metadata=fields)
            except agidb.ConflictError:  # another update came first, so build on that
                continue
            return {"message": "Memory updated successfully!"}
        raise _unknown(memory_id)

    def delete(self, memory_id: str) -> Reply:
        """Delete a memory and its history.

        Args:
            memory_id: The memory's id.
        """
        if not self._forget(lambda: versions_of(self.db, memory_id), "mem0 delete"):
            raise _unknown(memory_id)
        return {"message": "Memory deleted successfully!"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> Reply:
        """Delete all the memories of a user, an agent or a run.

        Args:
            user_id: The user whose memories these are.
            agent_id: The agent whose memories these are.
            run_id: The run whose memories these are.
        """
        scope = scope_of(user_id, agent_id, run_id)
        self._forget(lambda: self.db.between(source=SOURCE, where=scope), "mem0 delete_all")
        return {"message": "Memories deleted successfully!"}

    def history(self, memory_id: str) -> list[Reply]:
        """Return the changes that were made to a memory, oldest first.

        Args:
            memory_id: The memory's id.
        """
        versions = {one.supersedes: one for one in versions_of(self.db, memory_id)}
        changes, before = [], None
        while version := versions.get(before.id if before else None):
            changes.append(shapes.change_of(version, before))
            before = version
        return changes

    def reset(self) -> None:
        """Delete every memory, and nothing else that the store holds."""
        self.db.unlearn(source=SOURCE, reason="mem0 reset")

    def close(self) -> None:
        """Close the store, unless it was given as `db`."""
        if self._owns_db:
            self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _store(self, drafts: list[Reply]) -> None:
        """Store all or none, so that a caller may mend a refused message and try again."""
        try:
            self.db.observe_many(drafts)
        except agidb.BatchError as error:
            if not isinstance(error.__cause__, agidb.InputError):
                raise
            if error.stored:
                self.db.unlearn(
                    ids=error.stored, reason="a later message was refused", repeats=False
                )
            raise error.__cause__ from None

    def _forget(self, episodes: Callable[[], Iterable["agidb.Episode"]], reason: str) -> bool:
        """Unlearn episodes until none is left, since an update may slip in."""
        found = False
        while unlearn_listed(self.db, lambda: [one.id for one in episodes()], reason):
            found = True
        return found

    def _holds(self, text: str, fields: Fields) -> bool:
        names = {*fields, ID, "created_at"}  # one with more is in a narrower scope, or says more
        return any(
            one.text == text and not one.superseded_by and names.issuperset(one.metadata)
            for one in self.db.between(source=SOURCE, where=fields)
        )

    def _results(
        self, found: Iterable[tuple["agidb.Episode", Reply]], test: Test, expired: bool, count: int
    ) -> Reply:
        now = self._clock()
        items = (
            shapes.item_of(episode) | extra
            for episode, extra in found
            if not episode.superseded_by and (expired or not shapes.has_expired(episode, now))
        )
        passed = (item for item in items if test(shapes.filterable(item)))
        return {"results": list(islice(passed, count))}


def _added(text: str, fields: Fields) -> Reply:
    said = {name: fields.get(name) for name in ("actor_id", "role")}
    return {"id": fields[ID], "memory": text, "event": "ADD", **said}


def _count(top_k: int | None, limit: int | None) -> int:
    given = _one_of(top_k=top_k, limit=limit)
    return _TOP_K if given is None else checked_count("top_k", given)


def _one_of(**synonyms: Any) -> Any:
    given = [value for value in synonyms.values() if value is not None]
    if len(given) > 1:
        raise agidb.InputError(f"{' and '.join(synonyms)} are the same; pass one of them")
    return given[0] if given else None


def _refuse(why: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise agidb.InputError(f"{name} cannot be honoured ({why}); leave it out")


def _unknown(memory_id: str) -> "agidb.InputError":
    """Return the error for an unknown id, which is a `ValueError` as in mem0."""
    return agidb.InputError(f"Memory with id {memory_id} not found; get_all lists the ids")
