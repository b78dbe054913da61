"""Clustering statements: each joins the cluster of the nearest earlier one that it restates."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from agidb._floors.beliefs.stances import SignedStatement, Stances
from agidb._kernel.alike import Paraphrases
from agidb._kernel.words import untracked
from agidb._language.paraphrase import Reading
from agidb._store.store import Snapshot
from agidb._store.tables import statements
from agidb._store.tables.records import SignedText
from agidb._store.tables.statements import StatementRow

T = TypeVar("T")

_BATCH, _BETWEEN_CHECKPOINTS = 2048, 64
_MAX_TRIED = 8  # of a statement's nearest, so that a crowd of near misses costs linear time

Checkpoint = Callable[[], None]
"""Called now and then during long work, which it may end by raising."""


def paced(items: Iterable[T], checkpoint: Checkpoint) -> Iterator[T]:
    """Yield the items, with a checkpoint after every few."""
    remaining = iter(items)
    while some := list(islice(remaining, _BETWEEN_CHECKPOINTS)):
        yield from some
        checkpoint()


def statement_of(seq: int, first_slot: int, reading: Reading | None) -> StatementRow:
    """Make an episode's statement, in a cluster of its own."""
    literal = (reading.guard, *reading.filters()) if reading else (None, 0, 0)
    return untracked(StatementRow(seq, first_slot, seq, *literal))


def prefixes_of(snapshot: Snapshot, slots: Sequence[int]) -> NDArray[np.uint8]:
    return snapshot.slots.prefixes(np.array(slots, np.uint32))


class Clustering:
    def __init__(
        self, snapshot: Snapshot, stances: Stances, checkpoint: Checkpoint = lambda: None
    ) -> None:
        self._snapshot, self._stances, self._checkpoint = snapshot, stances, checkpoint
        self.said = functools.lru_cache(maxsize=1 << 13)(self._said)

    def placed(
        self, asked: Sequence[StatementRow], settled: Iterable[StatementRow]
    ) -> list[StatementRow]:
        """Return `asked`, each in its cluster. `settled` has all others that share a guard."""
        unplaced = {one.episode for one in asked}
        groups: dict[int, list[StatementRow]] = defaultdict(list)
        others = (one for one in settled if one.episode not in unplaced)
        for one in paced(chain(asked, others), self._checkpoint):
            if one.guard is not None:
                groups[one.guard].append(one)
        clusters: dict[int, int] = {}
        for group in groups.values():
            if len(group) > 1:
                clusters |= self._clusters(sorted(group), unplaced)
        return [
            one
            if (first := clusters.get(one.episode, one.episode)) == one.cluster
            else one._replace(cluster=first)
            for one in paced(asked, self._checkpoint)
        ]

    def _clusters(self, group: list[StatementRow], unplaced: set[int]) -> dict[int, int]:
        """Map episodes to clusters. A verbatim repeat follows its original, uncompared."""
        slots = np.array([one.first_slot for one in group], np.uint32)
        digests = self._snapshot.slots.rows(slots)["digest"].tolist()
        originals: dict[tuple[int, int, int], StatementRow] = {}
        parents: dict[int, int] = {}
        for one, digest in paced(zip(group, digests, strict=True), self._checkpoint):
            original = originals.setdefault((digest, one.names, one.words), one)
            if original is not one:
                parents[one.episode] = original.episode
        parents |= self._parents(list(originals.values()), unplaced)
        clusters: dict[int, int] = {}
        for one in paced(group, self._checkpoint):
            seq = one.episode
            clusters[seq] = (
                clusters.get(parents.get(seq, 0), seq) if seq in unplaced else one.cluster
            )
        return clusters

    def _parents(self, rows: list[StatementRow], unplaced: set[int]) -> dict[int, int]:
        kernel = Paraphrases(
            prefixes_of(self._snapshot, [one.first_slot for one in rows]),
            np.array([one.names for one in rows], np.uint64),
            np.array([one.words for one in rows], np.uint64),
            self._stances.alike,
        )
        waiting = np.array([at for at, one in enumerate(rows) if one.episode in unplaced], np.int64)
        parents = {}
        for start in range(0, len(waiting), _BATCH):
            self._checkpoint()
            asked = waiting[start : start + _BATCH]
            nearest = kernel.nearest(asked, _MAX_TRIED)
            for at in paced(np.flatnonzero(nearest[:, 0] >= 0).tolist(), self._checkpoint):
                seq = rows[asked[at]].episode
                for other in (rows[row].episode for row in nearest[at].tolist() if row >= 0):
                    if self._stances.by_wording(self.said(seq), self.said(other)):
                        parents[seq] = other
                        break
        return parents

    def _said(self, seq: int) -> SignedStatement | None:
        slot, speaker, text = statements.text_of(self._snapshot, seq)
        prefixes, details = self._snapshot.slots.signatures(np.array([slot], np.uint32))
        signed_text = SignedText(text or "", prefixes.tobytes(), details.tobytes())
        return self._stances.said(signed_text, speaker)
