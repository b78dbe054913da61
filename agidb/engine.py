"""The facade. It wires the parts together and documents them; the logic lives in the parts."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import tzinfo
from pathlib import Path
from typing import Any, Self

from agidb._arguments.keywords import strict_keywords
from agidb._arguments.moments import Clock
from agidb._context import Context
from agidb._encode.reranker import Reranker, load_reranker
from agidb._facts.vocabulary import Vocabulary
from agidb._floors import about, lookup
from agidb._floors.concepts import Concepts
from agidb._floors.episodic import Episodic
from agidb._floors.facts import Facts
from agidb._floors.learning import checked_extractor
from agidb._floors.symbolic import Symbolic
from agidb._floors.upkeep import Upkeep
from agidb._opening import open_context
from agidb._recall.request import checked_request
from agidb._recall.search import Recaller
from agidb.types.encoder import Encoder
from agidb.types.extraction import Claim, Extractor
from agidb.types.facts import About, Fact
from agidb.types.recall import Recall, Tier
from agidb.types.records import Episode, When
from agidb.types.reports import CheckReport, ImportReport, ReindexReport, Stats

GivenFacts = Iterable[Sequence[str] | Mapping[str, Any] | Claim | Fact]


@strict_keywords
def open(
    path: str | os.PathLike[str],
    *,
    encoder: str | Encoder | None = None,
    extractor: str | Extractor | None = "builtin",
    reranker: str | None = None,
    namespace: str = "default",
    read_namespaces: Iterable[str] = (),
    user: str | None = None,
    timezone: str | tzinfo | None = None,
    readonly: bool = False,
    create: bool = True,
    clock: Clock | None = None,
    entropy: Callable[[int], bytes] = os.urandom,
    model_dir: str | os.PathLike[str] | None = None,
) -> "Engine":
    """Open the store in a folder, creating it unless `readonly` or `create=False`.

    A new store keeps its `encoder` ("minilm" by default) for good, and its `user` and `timezone`
    as defaults. The engine writes to `namespace`, and also reads `read_namespaces`.
    `reranker="ms-marco"` makes recall better and about twenty times slower.
    """
    chosen = checked_extractor(extractor)
    second_reader = None if reranker is None else load_reranker(reranker, model_dir)
    context = open_context(
        path,
        encoder=encoder,
        namespace=namespace,
        read_namespaces=read_namespaces,
        user=user,
        timezone=timezone,
        readonly=readonly,
        create=create,
        clock=clock,
        entropy=entropy,
        model_dir=model_dir,
    )
    return Engine(context, chosen, second_reader)


class Engine:
    """An open store, made by `agidb.open`. Threads may share one; processes each open their own."""

    def __init__(
        self, context: Context, extractor: Extractor | str | None, reranker: Reranker | None
    ) -> None:
        self._context = context
        self._vocabulary = Vocabulary(context.signer)
        self._episodic = Episodic(context, self._vocabulary, extractor)
        self._recaller = Recaller(context, self._vocabulary, reranker)
        self._upkeep = Upkeep(context, self._episodic)
        self.facts = Facts(context, self._vocabulary, self._episodic)
        self.concepts = Concepts(context)
        self.symbolic = Symbolic(context, self._vocabulary, self.recall)

    @property
    def path(self) -> Path:
        return self._context.store.path

    @strict_keywords
    def observe(
        self,
        text: str,
        *,
        at: When | None = None,
        speaker: str | None = None,
        session_id: str | None = None,
        source: str | None = None,
        trace_id: str | None = None,
        facts: GivenFacts | None = None,
        metadata: Mapping[str, Any] | None = None,
        key: str | None = None,
    ) -> str:
        """Remember a text, said `at` some time, and return its id once it is safely on disk.

        `facts` stand in for the extractor's. The same `key` again returns the first id.
        """
        labels = {
            "speaker": speaker,
            "session_id": session_id,
            "source": source,
            "trace_id": trace_id,
        }
        return self._episodic.observe(
            {"text": text, "at": at, "facts": facts, "metadata": metadata, "key": key, **labels}
        )

    @strict_keywords
    def observe_many(
        self,
        items: Iterable[str | Mapping[str, Any]],
        *,
        progress: Callable[[int], None] | None = None,
    ) -> list[str]:
        """Remember texts, or dicts of `text` and `observe`'s keywords, and return their ids.

        They are committed in batches, and `progress` is told the count after each. A failure is a
        `BatchError`, and every item before the failed one is stored.
        """
        return self._episodic.observe_many(items, progress)

    @strict_keywords
    def recall(
        self,
        cue: str,
        *,
        k: int = 10,
        as_of: When | None = None,
        known_at: When | None = None,
        since: When | None = None,
        until: When | None = None,
        session_id: str | None = None,
        speaker: str | None = None,
        source: str | None = None,
        where: Mapping[str, Any] | None = None,
        min_confidence: float | None = None,
        tier_floor: Tier | str | None = None,
        token_budget: int | None = None,
        trace: bool = False,
    ) -> Recall:
        """The `k` episodes that best answer a cue, best first.

        Filters and times are never widened. Within them the result is never empty: if nothing
        passes `min_confidence` and `tier_floor`, the best match comes back as `low_confidence`.
        """
        request = checked_request(
            self._context.calendar,
            cue,
            k=k,
            as_of=as_of,
            known_at=known_at,
            since=since,
            until=until,
            session_id=session_id,
            speaker=speaker,
            source=source,
            where=where,
            min_confidence=min_confidence,
            tier_floor=tier_floor,
            token_budget=token_budget,
            trace=trace,
        )
        return self._recaller.recall(request)

    @strict_keywords
    def what_about(
        self,
        name: str,
        *,
        as_of: When | None = None,
        known_at: When | None = None,
        hops: int = 1,
        limit: int = 1000,
    ) -> About:
        """The facts within `hops` of a concept, and the latest `limit` episodes that name it."""
        return about.what_about(self._context, self._vocabulary, name, as_of, known_at, hops, limit)

    def get(self, id: str) -> Episode | Fact:
        """The record with this id, or a `NotFoundError`."""
        return lookup.get(id, self._episodic, self.facts)

    @strict_keywords
    def between(
        self, start: When | None = None, end: When | None = None, *, newest_first: bool = False
    ) -> Iterator[Episode]:
        """The episodes said from `start` up to but not including `end`, lazily, in time order."""
        return self._episodic.between(start, end, newest_first)

    @strict_keywords
    def supersede(
        self,
        id: str,
        text: str,
        *,
        reason: str | None = None,
        at: When | None = None,
        facts: GivenFacts | None = None,
        metadata: Mapping[str, Any] | None = None,
    ) -> str:
        """Put a new text in an episode's place from `at` on, and return the new id.

        The old one stays as history, and its facts end. The new one keeps its speaker, session,
        source and, unless given, metadata.
        """
        item = {"text": text, "at": at, "facts": facts, "metadata": metadata}
        return self._episodic.supersede(id, item, reason)

    @strict_keywords
    def import_from(
        self, path: str | os.PathLike[str], *, progress: Callable[[int, int], None] | None = None
    ) -> ImportReport:
        """Remember the messages in a file, once each. `progress` is told (done, total)."""
        from agidb._exchange.importing import import_file  # few programs need the readers

        return import_file(self._context, self._episodic.observe_many, path, progress)

    def check(self) -> CheckReport:
        """Verify the database, the index and every signature's checksum."""
        return self._upkeep.check()

    @strict_keywords
    def reindex(
        self,
        *,
        signatures: bool = False,
        all_facts: bool = False,
        encoder: str | Encoder | None = None,
    ) -> ReindexReport:
        """Extract again where extraction failed, or everywhere with `all_facts`.

        `signatures` rebuilds the signature file from the text. `encoder` rebuilds it with another
        encoder, after which every open engine, this one too, must be opened again.
        """
        return self._upkeep.reindex(signatures, all_facts, encoder)

    def stats(self) -> Stats:
        return self._upkeep.stats()

    def close(self) -> None:
        """A commit that is under way finishes, and all else raises. Closing twice is harmless."""
        self._context.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<agidb.Engine {str(self.path)!r} namespace={self._context.namespace!r}>"
