"""The doctor's checks of the index against the texts, its rebuilding, and trial searches."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from agidb._context import Context
from agidb._encode.passages import LANES, Passage
from agidb._encode.signer import Signatures, Signer
from agidb._floors.episodic.index_entries import digest_of
from agidb._kernel.postings import IMPACT_BITS, Postings
from agidb._kernel.slots import Scope
from agidb._maintenance.signature_rewrite import index_held
from agidb._store import integrity
from agidb._store.forgetting import reach
from agidb._store.index import derived_tables, placements, postings, spellings
from agidb._store.index.appending import Indexed
from agidb._store.integrity import REPAIR, RESTORE
from agidb._store.store import Snapshot, Transaction
from agidb._store.tables import claims, episodes, unrefined
from agidb.errors import DamagedStoreError

_WRAP = 1 << 64
_MAX_NAMED = 5
_SAMPLES = 8
_MIN_LIKENESS = 0.8  # under 1, because a model's arithmetic differs between processors
_DEPTH = 10
_EVERY_MENTION = 1 << 30


class _Derived(NamedTuple):
    seq: int
    space: int
    first_slot: int
    live: bool
    indexed: Indexed
    entries: list[tuple[str, int]]


class _NoSigner(Signer):
    """A signer that does nothing. The index needs no signatures, which are most of the cost."""

    def sign(self, passages: Sequence[Passage], speaker: str | None) -> Signatures:
        nothing = np.empty((len(passages), 0), np.uint8)
        return Signatures(nothing, nothing)


def index_problems(context: Context, snapshot: Snapshot) -> Iterator[str]:
    """Compare the index with the texts, by a sum a term so that little memory is needed."""
    sums = Counter[tuple[int, str]]()
    witnesses, spelt, attested = derived_tables.witnesses(snapshot), set(), set()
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
    if wrong := derived_tables.stray_mentioned_times(snapshot):
        yield f"{wrong} mentioned times belong to no episode; {REPAIR}"


def _wrong_terms(snapshot: Snapshot, sums: Counter[tuple[int, str]]) -> int:
    wrong, lasts = set(), dict[tuple[int, str], int]()
    for space, term, block in derived_tables.posting_blocks(snapshot):
        key = (space, term)
        entries = np.frombuffer(block, "<u4", len(block) // 4).astype(np.int64)
        if len(block) % 4 or (np.diff(entries, prepend=lasts.get(key, -1)) <= 0).any():
            wrong.add(key)
        lasts[key] = int(entries.max(initial=lasts.get(key, -1)))
        sums[key] -= int(((entries + 1) ** 2).sum())
    return len(wrong.union(key for key, rest in sums.items() if rest % _WRAP))


def rebuild_index(context: Context) -> None:
    """Rebuild each namespace's index in one transaction, so that no recall sees half of it."""
    with context.read() as snapshot:
        names = integrity.namespaces(snapshot)
    for name in names:
        with context.store.write(name, context.calendar.now) as transaction:
            derived_tables.clear(transaction)
            transaction.raise_revision()  # so that engines drop their copies of the lists
            for batch in _derived(context, transaction, transaction.space):
                _add_to_index(transaction, batch)


def _add_to_index(transaction: Transaction, batch: list[_Derived]) -> None:
    entries, witnesses = defaultdict[str, list[int]](list), dict[str, int]()
    for episode in batch:
        for term, entry in episode.entries:
            entries[term].append(entry)
        if episode.live:
            witnesses |= dict.fromkeys(episode.indexed.spellings, episode.seq)
        periods = sorted(episode.indexed.periods)
        derived_tables.add_mentioned_times(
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


def text_problems(context: Context) -> Iterator[str]:
    """Report texts that no longer fit their slots' digests.

    SQLite's pages have no checksums, and a repair must not index a text that has decayed.
    """
    # A damaged signature file is another finding's.
    with suppress(DamagedStoreError), context.read(signatures=True) as snapshot:
        if changed := list(_changed_texts(snapshot)):
            live = reach.among(snapshot, "episodes", "id", "seq", changed[:_MAX_NAMED])
            ids = "".join(f", {id}" for (id,) in live)
            yield (
                f"{len(changed)} episode(s) no longer say what was stored{ids}; {RESTORE}, "
                "erase them, or accept them as they are with `agidb reindex --signatures`"
            )


def _changed_texts(snapshot: Snapshot) -> Iterator[int]:
    for held in placements.batches(snapshot):
        block, starts = placements.mapped(snapshot.slots, held), placements.starts_of(held)
        rows, seqs = block.rows[starts], held["episode"].tolist()
        trusted = block.intact()[starts] & (rows["episode"] == seqs) & (rows["digest"] != 0)
        sources = placements.sources(snapshot, seqs)
        for seq, digest, is_trusted in zip(seqs, rows["digest"].tolist(), trusted, strict=True):
            said = sources[seq]
            if is_trusted and digest != digest_of(said.text, said.speaker, said.media_hashes):
                yield seq


class Probes:
    """Trial searches for stored episodes. Each method yields whether each try found its own."""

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
        if mention := derived_tables.a_mentioned_time(snapshot):
            start, end, slot = mention
            named = episodes.slots_mentioning(snapshot, start, end, 0, _EVERY_MENTION)
            yield (
                slot in named and self._slots.admitted(np.array([slot], np.uint32), self._scope)[0]
            )

    @cached_property
    def _samples(self) -> list[tuple[np.void, Indexed]]:
        context, snapshot = self._context, self._snapshot
        seqs = placements.spread(snapshot, _SAMPLES)
        seqs = sorted({*seqs} - unrefined.among(snapshot, seqs))  # whose signatures differ
        sources = placements.sources(snapshot, seqs)
        held = [placements.held_after(snapshot, seq - 1)[0] for seq in seqs]
        return [(e, index_held(context, e, sources[e["episode"]], context.signer)) for e in held]
