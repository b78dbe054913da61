"""Clustering statements: each joins the cluster of the nearest earlier one that it restates."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._floors.beliefs.stances import SignedStatement, Stances
from agidb._kernel.alike import Paraphrases
from agidb._language.paraphrase import Reading
from agidb._store.store import Snapshot
from agidb._store.tables import statements
from agidb._store.tables.records import SignedText
from agidb._store.tables.statements import StatementRow

_BATCH = 2048
_MAX_TRIED = 8  # of a statement's nearest, so that a crowd of near misses costs linear time

Checkpoint = Callable[[], None]
"""Called now and then during long work, which it may end by raising."""


def statement_of(seq: int, first_slot: int, reading: Reading | None) -> StatementRow:
    """Make an episode's statement, in a cluster of its own."""
    if reading is None:
        return StatementRow(seq, first_slot, seq, None, 0, 0)
    return StatementRow(seq, first_slot, seq, reading.guard, *reading.filters())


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
        for one in (*asked, *(one for one in settled if one.episode not in unplaced)):
            if one.guard is not None:
                groups[one.guard].append(one)
        clusters: dict[int, int] = {}
        for group in groups.values():
            if len(group) > 1:
                clusters |= self._clusters(sorted(group), unplaced)
        # Most stay as they are, and copying those would keep the GIL from writers for too long.
        return [
            one
            if (first := clusters.get(one.episode, one.episode)) == one.cluster
            else one._replace(cluster=first)
            for one in asked
        ]

    def _clusters(self, group: list[StatementRow], unplaced: set[int]) -> dict[int, int]:
        """Map episodes to clusters. A verbatim repeat follows its original, uncompared."""
        slots = np.array([one.first_slot for one in group], np.uint32)
        digests = self._snapshot.slots.rows(slots)["digest"].tolist()
        originals: dict[tuple[int, int, int], StatementRow] = {}
        parents: dict[int, int] = {}
        for one, digest in zip(group, digests, strict=True):
            original = originals.setdefault((digest, one.names, one.words), one)
            if original is not one:
                parents[one.episode] = original.episode
        parents |= self._parents(list(originals.values()), unplaced)
        clusters: dict[int, int] = {}
        for one in group:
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
            for at in np.flatnonzero(nearest[:, 0] >= 0).tolist():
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
