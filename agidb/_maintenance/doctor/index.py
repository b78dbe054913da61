"""Comparing the inverted index and the spellings with the texts, and rebuilding them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agidb._context import Context
from agidb._encode.passages import Passage
from agidb._encode.signer import Signatures, Signer
from agidb._kernel.postings import IMPACT_BITS
from agidb._maintenance.rewriting import index_held
from agidb._store import integrity
from agidb._store.index import index_tables, placements, postings, spellings
from agidb._store.index.appending import Indexed
from agidb._store.integrity import REPAIR
from agidb._store.store import Snapshot, Transaction

_WRAP = 1 << 64


class _Derived(NamedTuple):
    seq: int
    space: int
    first_slot: int
    live: bool
    indexed: Indexed
    entries: list[tuple[str, int]]


class _NoSigner(Signer):
    """The index needs no signatures, which are most of the cost."""

    def sign(self, passages: Sequence[Passage], speaker: str | None) -> Signatures:
        nothing = np.empty((len(passages), 0), np.uint8)
        return Signatures(nothing, nothing)


def index_problems(context: Context, snapshot: Snapshot) -> Iterator[str]:
    """A term's entries are compared by a sum, so memory grows with the vocabulary alone."""
    sums = Counter[tuple[int, str]]()
    witnesses, spelt, attested = index_tables.witnesses(snapshot), set(), set()
    for batch in _derived(context, snapshot):
        for episode in batch:
            for term, entry in episode.entries:
                sums[episode.space, term] += (entry + 1) ** 2
            words = {(episode.space, word) for word in episode.indexed.spellings if episode.live}
            spelt |= words
            attested |= {word for word in words if witnesses.get(word) == episode.seq}
    if wrong := _wrong_terms(snapshot, sums):
        yield f"{wrong} terms of the index disagree with the texts; {REPAIR}"
    else:
        yield from integrity.index_problems(snapshot)
    if wrong := len((spelt | witnesses.keys()) - attested):
        yield f"{wrong} spellings disagree with the texts; {REPAIR}"
    if wrong := index_tables.stray_mentioned_times(snapshot):
        yield f"{wrong} mentioned times belong to no episode; {REPAIR}"


def _wrong_terms(snapshot: Snapshot, sums: Counter[tuple[int, str]]) -> int:
    wrong, lasts = set(), dict[tuple[int, str], int]()
    for space, term, block in index_tables.posting_blocks(snapshot):
        key = (space, term)
        entries = np.frombuffer(block, "<u4", len(block) // 4).astype(np.int64)
        if len(block) % 4 or (np.diff(entries, prepend=lasts.get(key, -1)) <= 0).any():
            wrong.add(key)
        lasts[key] = int(entries.max(initial=lasts.get(key, -1)))
        sums[key] -= int(((entries + 1) ** 2).sum())
    return len(wrong.union(key for key, rest in sums.items() if rest % _WRAP))


def rebuild_index(context: Context) -> None:
    """Each namespace in one transaction, so that no recall sees half an index."""
    with context.read() as snapshot:
        names = integrity.namespaces(snapshot)
    for name in names:
        with context.store.write(name, context.calendar.now) as transaction:
            index_tables.clear(transaction)
            for batch in _derived(context, transaction, transaction.space):
                _add(transaction, batch)


def _add(transaction: Transaction, batch: list[_Derived]) -> None:
    entries, witnesses = defaultdict[str, list[int]](list), dict[str, int]()
    for episode in batch:
        for term, entry in episode.entries:
            entries[term].append(entry)
        if episode.live:
            witnesses |= dict.fromkeys(episode.indexed.spellings, episode.seq)
        periods = sorted(episode.indexed.periods)
        index_tables.add_mentioned_times(
            transaction, episode.first_slot, periods, live=episode.live
        )
    postings.append(transaction, entries)
    spellings.add(transaction, witnesses)


def _derived(
    context: Context, snapshot: Snapshot, only_space: int | None = None
) -> Iterator[list[_Derived]]:
    signer = _NoSigner(context.signer.encoder, context.store.settings.projection)
    for everywhere in placements.batches(snapshot):
        held = everywhere if only_space is None else everywhere[everywhere["space"] == only_space]
        sources, batch = placements.sources(snapshot, held["episode"].tolist()), []
        for episode in held:
            seq, space, first = episode[["episode", "space", "first"]].tolist()
            source = sources[seq]
            indexed = index_held(context, episode, source, signer)
            entries = [
                (term, slot << IMPACT_BITS | impact)
                for slot, impacts in enumerate(indexed.impacts, start=first)
                for term, impact in impacts.items()
            ]
            labels = (source.session_id, source.speaker, source.source, source.metadata)
            whole = first << IMPACT_BITS | (len(indexed.starts) > 1)
            entries += [
                (t, whole) for t in (postings.EVERY_EPISODE, *postings.filter_terms(*labels))
            ]
            batch.append(_Derived(seq, space, first, source.live, indexed, entries))
        yield batch
