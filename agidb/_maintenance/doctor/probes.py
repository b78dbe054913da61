"""Trying each way of searching, with cues made from some stored episodes. Nothing is written."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from agidb._context import Context
from agidb._encode.passages import LANES
from agidb._kernel.postings import Postings
from agidb._kernel.slots import Scope
from agidb._maintenance.rewriting import index_held
from agidb._store.index import index_tables, placements, postings
from agidb._store.index.appending import Indexed
from agidb._store.store import Snapshot
from agidb._store.tables import claims, episodes

_SAMPLES = 8
_MIN_LIKENESS = 0.8  # under 1, because a model's arithmetic differs between processors
_DEPTH = 10
_EVERY_MENTION = 1 << 30


class Probes:
    """Each yields, for every try, whether the search found what it should."""

    def __init__(self, context: Context, snapshot: Snapshot) -> None:
        self._context, self._snapshot, self._slots = context, snapshot, snapshot.slots
        self._scope = Scope(snapshot.space_numbers)

    def prefixes(self) -> Iterator[bool]:
        for episode, indexed in self._samples:
            query, own = indexed.prefixes[0], np.array([episode["first"]], np.uint32)
            found = self._slots.nearest(query, _DEPTH, self._scope)
            best = self._slots.match_prefixes(query, found).max(initial=0)
            yield bool(best >= self._slots.match_prefixes(query, own)[0] >= _MIN_LIKENESS)

    def terms(self) -> Iterator[bool]:
        for episode, indexed in self._samples:
            if terms := list(indexed.impacts[0])[:LANES]:
                lists = Postings(postings.entries(self._snapshot, terms), [1.0] * len(terms))
                own = np.array([episode["first"]], np.uint32)
                found = lists.best(self._slots, 1, Scope(self._snapshot.space_numbers, listed=own))
                yield found.tolist() == own.tolist()

    def lanes(self) -> Iterator[bool]:
        for episode, indexed in self._samples:
            cue = indexed.details[0].reshape(LANES, -1)[: indexed.lanes[0]]
            likeness = self._slots.match_lanes(cue, np.array([episode["first"]], np.uint32))
            yield bool(likeness.mean() >= _MIN_LIKENESS)

    def facts(self) -> Iterator[bool]:
        snapshot = self._snapshot
        seqs = placements.spread(snapshot, _SAMPLES, with_claims=True)
        for claim in claims.of_episodes(snapshot, seqs, implied=False)[:_SAMPLES]:
            by_subject = claims.of_subject(snapshot, [claim.subject_key], claim.relation)
            by_object = claims.of_object(snapshot, [claim.object_key], [claim.head])
            yield claim in by_subject and claim in by_object

    def time(self) -> Iterator[bool]:
        snapshot = self._snapshot
        for episode, indexed in self._samples:
            at = int(episode["at"])
            then = Scope(snapshot.space_numbers, since=at, until=at + 1)
            query = indexed.prefixes[0]
            found = self._slots.nearest(query, 1, then)
            yield self._slots.rows(found)["at"].tolist() == [at]
        if mention := index_tables.a_mentioned_time(snapshot):
            start, end, slot = mention
            named = episodes.slots_mentioning(snapshot, start, end, 0, _EVERY_MENTION)
            yield (
                slot in named and self._slots.admitted(np.array([slot], np.uint32), self._scope)[0]
            )

    @cached_property
    def _samples(self) -> list[tuple[np.void, Indexed]]:
        context, snapshot = self._context, self._snapshot
        seqs = placements.spread(snapshot, _SAMPLES)
        sources = placements.sources(snapshot, seqs)
        held = [placements.held_after(snapshot, seq - 1)[0] for seq in seqs]
        return [(e, index_held(context, e, sources[e["episode"]], context.signer)) for e in held]
