"""LangGraph's four operations.

A put stores the new episode and then unlearns the old. Where a crash or a race leaves both, every
read takes the newer.
"""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC
from itertools import chain, islice, takewhile

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    validate_op_namespace,
)

import agidb
from agidb._base.masking import warning_once
from agidb.integrations._common import checked_count, checked_engine
from agidb.integrations._common.episodes import ranked, unlearn_listed
from agidb.integrations._common.json_values import ids_with_parts, unpacked
from agidb.integrations.langgraph import items
from agidb.integrations.langgraph.items import Address, Namespace
from agidb.integrations.langgraph.matching import namespace_matches, value_test

Scored = tuple["agidb.Episode", float | None]


class AgidbStore(BaseStore):
    """A LangGraph store that keeps its items as episodes.

    It answers as `InMemoryStore` does, with these differences:

    - A `score` is recall's confidence. Items that were put with `index=False` come last, without a
      score.
    - Values must be JSON, so tuples come back as lists. `ttl` is refused.
    - `created_at` survives a later put.
    - A namespace is listed only while it has items. A search without a query orders namespaces by
      their oldest item.
    - `$gt`, `$gte`, `$lt` and `$lte` skip an item whose field is not a number, and do not raise.

    A search without a query reads every item under the prefix, and so does `list_namespaces`.

    A value may have 67,108,864 characters of JSON, nested 100 deep. Its first 20,000 characters of
    text are searched. A value of over 32,000 bytes takes extra episodes, whose text is "(part of a
    large value)". A namespace and key together may have 64 labels and 4,096 bytes.

    Args:
        db: An open store, which the caller closes.
        fields: The paths within a value that are searched. "$" is the whole value.
    """

    def __init__(self, db: "agidb.Engine", *, fields: Sequence[str] = ("$",)) -> None:
        self._db = checked_engine(db)
        self._fields = items.checked_paths("fields", fields)

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run operations as LangGraph's stores do: reads first, and a key's last put wins.

        Args:
            ops: LangGraph's operations to get, put, search and list.
        """
        results: list[Result] = []
        puts: dict[Address, PutOp] = {}
        for op in ops:
            validate_op_namespace(op)
            if isinstance(op, PutOp):
                if op.ttl is not None:
                    raise agidb.InputError("items cannot have a ttl; see db.retention instead")
                puts[tuple(op.namespace), op.key] = op
            results.append(None if isinstance(op, PutOp) else self._read(op))
        if puts:
            self._write(puts)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """Run `batch` on a worker thread.

        Args:
            ops: LangGraph's operations to get, put, search and list.
        """
        return await asyncio.to_thread(self.batch, list(ops))

    def _read(self, op: object) -> Result:
        if isinstance(op, GetOp):
            return self._get(op)
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        raise agidb.InputError(f"{type(op).__name__} is not an operation of a store")

    def _get(self, op: GetOp) -> Item | None:
        episode = self._current((op.namespace, op.key))
        if not episode or not (found := self._item(episode, None)):
            return None
        return Item(
            value=found.value,
            key=found.key,
            namespace=found.namespace,
            created_at=found.created_at,
            updated_at=found.updated_at,
        )

    def _search(self, op: SearchOp) -> list[SearchItem]:
        test, page = value_test(op.filter), _page(op)
        scored: Iterable[Scored] = (
            chain(self._best(op.query, op.namespace_prefix), self._unindexed(op.namespace_prefix))
            if op.query
            else ((episode, None) for episode in self._listed(op.namespace_prefix))
        )
        found = (self._item(episode, score) for episode, score in scored)
        passed = (item for item in found if item and test(item.value))
        return list(islice(passed, page.start, page.stop))

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        conditions, page = op.match_conditions or (), _page(op)
        if op.max_depth is not None:
            checked_count("max_depth", op.max_depth)
        prefix: Namespace = ()
        for condition in conditions:
            if condition.match_type == "prefix":
                prefix = tuple(takewhile("*".__ne__, condition.path))
            elif condition.match_type != "suffix":
                raise agidb.InputError(f"match by prefix or suffix, not {condition.match_type!r}")
        used = {items.address_of(one)[0] for one in self._db.between(where=items.under(prefix))}
        matching = [one for one in used if all(namespace_matches(c, one) for c in conditions)]
        return sorted({namespace[: op.max_depth] for namespace in matching})[page]

    @warning_once()
    def _write(self, puts: dict[Address, PutOp]) -> None:
        replaced = {address: self._versions(address) for address in puts}
        drafts = [
            draft
            for address, op in puts.items()
            if op.value is not None
            for draft in items.drafts_of(
                self._db, op, self._fields, next(iter(replaced[address]), None)
            )
        ]
        self._db.observe_many(drafts)
        old = {episode.id for versions in replaced.values() for episode in versions}

        def listing() -> list[str]:
            left = (one for address in puts if replaced[address] for one in self._versions(address))
            return ids_with_parts(self._db, (one for one in left if one.id in old))

        unlearn_listed(self._db, listing, "replaced or deleted through LangGraph")

    def _versions(self, address: Address) -> list["agidb.Episode"]:
        return list(self._db.between(where=items.at_address(*address), newest_first=True))

    def _current(self, address: Address) -> "agidb.Episode | None":
        return next(iter(self._versions(address)), None)

    def _listed(self, prefix: Namespace) -> list["agidb.Episode"]:
        """List items by namespace, all in the order in which they were created."""
        current = {
            items.address_of(one): one for one in self._db.between(where=items.under(prefix))
        }
        groups: dict[Namespace, list[agidb.Episode]] = {}
        for episode in sorted(current.values(), key=items.created_at):
            groups.setdefault(items.address_of(episode)[0], []).append(episode)
        return list(chain.from_iterable(groups.values()))

    def _best(self, query: str, prefix: Namespace) -> Iterator[Scored]:
        where = {**items.under(prefix), items.INDEXED: True}
        for episode, score in ranked(self._db, query, items.SOURCE, where):
            if episode == self._current(items.address_of(episode)):
                yield episode, score

    def _unindexed(self, prefix: Namespace) -> Iterator[Scored]:
        for episode in self._db.between(where={**items.under(prefix), items.INDEXED: False}):
            if episode == self._current(items.address_of(episode)):
                yield episode, None

    def _item(self, episode: "agidb.Episode", score: float | None) -> SearchItem | None:
        if (value := unpacked(self._db, episode)) is None:
            return None
        times = (items.created_at(episode), episode.at.astimezone(UTC))
        return SearchItem(*items.address_of(episode), value, *times, score)


def _page(op: SearchOp | ListNamespacesOp) -> slice:
    start = checked_count("offset", op.offset)
    return slice(start, start + checked_count("limit", op.limit))
