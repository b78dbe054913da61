"""A cue's posting lists: short ones from their terms' rows, and long ones kept between recalls."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.postings import without
from agidb._store.index import postings
from agidb._store.store import Snapshot

Entries = NDArray[np.uint32]

_MAX_KEPT_BYTES = 32 << 20
_ENTRY_BYTES = 4
_UNREAD: tuple[int, Entries] = (0, np.empty(0, np.uint32))


class _Kept(dict[str, tuple[int, Entries]]):
    """Each list, after the stored count at which it was read."""

    def __init__(self, version: object = None) -> None:
        self.version, self._bytes = version, 0

    def keep(self, term: str, count: int, entries: Entries) -> None:
        self._bytes += entries.nbytes - self.get(term, _UNREAD)[1].nbytes
        if self._bytes > _MAX_KEPT_BYTES:
            self.clear()
            self._bytes = entries.nbytes
        self[term] = (count, entries)


class ListCache:
    """The long lists of one engine. Threads that race here only repeat some work.

    Within one version a list only grows, so its count tells whether a copy is whole.
    """

    def __init__(self) -> None:
        self._kept = _Kept()

    def of(self, snapshot: Snapshot) -> _Kept:
        counters = [(space.number, space.revision, space.forgettings) for space in snapshot.spaces]
        kept, version = self._kept, (snapshot.generation, counters)
        if kept.version != version:
            kept = self._kept = _Kept(version)
        return kept


class TermLists:
    """Some terms, as one committed snapshot has them, without unlearned episodes."""

    def __init__(self, snapshot: Snapshot, cache: ListCache, terms: Sequence[str]) -> None:
        self._snapshot, self._kept = snapshot, cache.of(snapshot)
        self._rows = rows = postings.term_rows(snapshot, terms)
        dead = snapshot.dead()
        self._dead = dead.bits if dead and dead.in_postings else None
        self.counts = {term: row[0] for term, row in rows.items()}
        """Of the passages that hold each term. Unknown terms are left out."""
        if self._dead is not None:
            lists = zip(rows, self.entries(list(rows)), strict=True)
            self.counts = {term: len(one) for term, one in lists if len(one)}

    def entries(self, terms: Sequence[str]) -> list[Entries]:
        lists = {term: self._at_hand(term) for term in terms}
        if unread := [term for term, one in lists.items() if one is None]:
            for term, read in zip(unread, postings.entries(self._snapshot, unread), strict=True):
                self._kept.keep(term, self._rows[term][0], read)
                lists[term] = read
        return [one for term in terms if (one := lists[term]) is not None]

    def _at_hand(self, term: str) -> Entries | None:
        """Return a list if all that its copy lacks is in its term's row."""
        if term not in self._rows:
            return _UNREAD[1]
        count, tail = self._rows[term]
        known, entries = self._kept.get(term, _UNREAD)
        if count == known:
            return entries
        if not 0 < _ENTRY_BYTES * (count - known) <= len(tail):
            return None
        new = np.frombuffer(tail[_ENTRY_BYTES * (known - count) :], np.uint32)
        if self._dead is not None:
            new = without(new, self._dead)
        if known:
            self._kept.keep(term, count, new := np.concatenate([entries, new]))
        return new
