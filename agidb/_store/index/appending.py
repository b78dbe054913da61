"""Writing episodes: their rows, their postings and their slots.

The slots are synced while the write lock is held and before the rows that name them commit, so a
crash leaves at worst some slots past the committed count, which the next write reuses.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._kernel.postings import IMPACT_BITS
from agidb._kernel.slots import NO_SLOT, ROW
from agidb._store.index import postings, spellings
from agidb._store.index.signatures import SignatureFile
from agidb._store.store import Transaction
from agidb._store.tables import events, media, sentence_marks
from agidb._store.tables.sentence_marks import MarkRow
from agidb.errors import LimitError
from agidb.types.media import Media
from agidb.types.self_model import EventKind

_MAX_LENGTH = 0xFFFF


@dataclass(slots=True)  # a frozen one takes five times as long to make
class NewEpisode:
    text: str
    at: int
    speaker: str | None
    session_id: str | None
    source: str | None
    trace_id: str | None
    metadata: str | None
    key: str | None
    fingerprint: bytes | None
    facts_given: bool
    media: tuple[Media, ...] = ()


@dataclass(slots=True)
class Indexed:
    """All that is derived from an episode's own text. Lists and arrays have an item a passage."""

    starts: list[int]
    impacts: list[dict[str, int]]
    lanes: list[int]
    traits: list[int]
    prefixes: NDArray[np.uint8]
    details: NDArray[np.uint8]
    digest: int
    spellings: set[str]
    speaker_word: str
    periods: set[tuple[int, int]]
    marks: Sequence[MarkRow]
    is_quick: bool
    """Whether the signatures await refining."""


class Placement(NamedTuple):
    """The columns of an episode that its slots repeat, so that a scan needs no SQL."""

    seq: int
    space: int
    session: int | None
    speaker: int | None
    at: int
    recorded_at: int
    first_slot: int


class SlotWriter:
    """Collects the slots of consecutive episodes, and links each to its session's last."""

    def __init__(self, file: SignatureFile) -> None:
        self._file = file
        self._pending: list[tuple[Placement, Indexed, int]] = []

    def add(self, place: Placement, indexed: Indexed, previous: int | None) -> None:
        self._pending.append((place, indexed, NO_SLOT if previous is None else previous))

    def flush(self) -> None:
        pending, self._pending = self._pending, []
        if not pending:
            return
        first = pending[0][0].first_slot
        rows = np.array([row for episode in pending for row in _slot_rows(*episode)], ROW)
        earlier_links = {}
        for place, _, previous in pending:
            if previous < first:
                earlier_links[previous] = place.first_slot
            elif previous != NO_SLOT:
                rows["next"][previous - first] = place.first_slot
        self._file.append(
            first,
            rows,
            np.concatenate([indexed.prefixes for _, indexed, _ in pending]),
            np.concatenate([indexed.details for _, indexed, _ in pending]),
            earlier_links,
        )


def _slot_rows(place: Placement, indexed: Indexed, previous: int) -> list[tuple[int, ...]]:
    shared = (
        *(place.at, place.recorded_at, indexed.digest, place.seq, place.space),
        *(place.session or 0, place.speaker or 0, place.first_slot, len(indexed.lanes), previous),
        min(sum(indexed.lanes), _MAX_LENGTH),
    )
    own = zip(indexed.lanes, indexed.traits, strict=True)
    return [(*shared, lanes, traits, 0, NO_SLOT) for lanes, traits in own]


class Appender:
    """Adds episodes in one transaction. Nothing is findable until `finish`."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._slots = SlotWriter(transaction.signatures)
        self._entries: dict[str, list[int]] = defaultdict(list)
        self._spellings: dict[str, int] = {}
        self._filter_terms: dict[tuple[str | None, ...], list[str]] = {}
        self._periods: list[tuple[int, ...]] = []
        self._speakers: dict[str, int] = {}
        self._sessions: dict[str, int] = {}
        self._last_slots: dict[int | None, int | None] = {}
        self._episodes = 0
        self._first_slot = transaction.slot_count

    def add(
        self, episode: NewEpisode, indexed: Indexed, first_stored: tuple[str, int] | None = None
    ) -> tuple[int, str]:
        """Add an episode, and return its seq and id. An import keeps its id and stored time."""
        transaction = self._transaction
        first, count = transaction.slot_count, len(indexed.starts)
        if first + count > postings.MAX_SLOTS:
            raise LimitError(f"a store holds {postings.MAX_SLOTS:,} passages; start another")
        session = self._session(episode.session_id)
        speaker = self._speaker(episode.speaker, indexed.speaker_word)
        id, recorded_at = first_stored or (transaction.new_id("ep"), transaction.now)
        seq = transaction.run(
            "INSERT INTO episodes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(id, transaction.space, episode.at, recorded_at, first, count, session, speaker),
            *(episode.source, episode.trace_id, episode.key, episode.fingerprint),
            episode.facts_given,
            np.array(indexed.starts, "<u4").tobytes() if count > 1 else None,
            *(episode.metadata, episode.text),
        )
        for medium in episode.media:
            media.add(transaction, seq, medium)
        sentence_marks.add(transaction, seq, indexed.marks)
        if indexed.is_quick:
            transaction.run("INSERT INTO unrefined VALUES (?, NULL)", seq)
        events.log(transaction, EventKind.OBSERVED, episode=seq)
        place = Placement(seq, transaction.space, session, speaker, episode.at, recorded_at, first)
        self._slots.add(place, indexed, self._last_slots.get(session))
        if session:
            self._last_slots[session] = first
        self._index(episode, indexed, first)
        self._spellings |= dict.fromkeys(indexed.spellings, seq)
        self._episodes += 1
        transaction.slot_count += count
        return seq, id

    def finish(self) -> None:
        transaction = self._transaction
        if not self._episodes:
            return
        postings.append(transaction, self._entries)
        spellings.add(transaction, self._spellings)
        transaction.run_many("INSERT INTO mentioned_times VALUES (?, ?, ?, ?)", self._periods)
        transaction.run_many(
            "UPDATE sessions SET last_slot = ?2 WHERE seq = ?1", list(self._last_slots.items())
        )
        transaction.run(
            "UPDATE spaces SET episodes = episodes + ?, passages = passages + ? WHERE space = ?",
            *(self._episodes, transaction.slot_count - self._first_slot, transaction.space),
        )
        self._slots.flush()

    def _index(self, episode: NewEpisode, indexed: Indexed, first: int) -> None:
        entries = self._entries
        for slot, impacts in enumerate(indexed.impacts, start=first):
            entry = slot << IMPACT_BITS
            for term, impact in impacts.items():
                entries[term].append(entry | impact)
        labels = (episode.session_id, episode.speaker, episode.source, episode.metadata)
        if labels not in self._filter_terms:
            self._filter_terms[labels] = [postings.EVERY_EPISODE, *postings.filter_terms(*labels)]
        entry = first << IMPACT_BITS | (len(indexed.starts) > 1)
        for term in self._filter_terms[labels]:
            entries[term].append(entry)
        for period in indexed.periods:
            self._periods.append((self._transaction.space, *period, first))

    def _session(self, name: str | None) -> int | None:
        if name is not None and name not in self._sessions:
            seq, *_, last_slot = self._named("sessions", name, None)
            self._sessions[name], self._last_slots[seq] = seq, last_slot
        return None if name is None else self._sessions[name]

    def _speaker(self, name: str | None, first_word: str) -> int | None:
        if name is not None and name not in self._speakers:
            self._speakers[name] = self._named("speakers", name, first_word)[0]
        return None if name is None else self._speakers[name]

    def _named(self, table: str, name: str, last_column: str | None) -> tuple[Any, ...]:
        """Return the row of a session or a speaker, adding it if it is new.

        One that was unlearned gets its old number back, which restorable slots still carry.
        """
        transaction = self._transaction
        where, key = "WHERE space = ? AND name = ?", (transaction.space, name)
        row: tuple[Any, ...] | None = transaction.value(f"SELECT * FROM {table} {where}", *key)
        if row:
            return row
        if transaction.spaces[0].forgettings:
            row = transaction.value(f"DELETE FROM forgotten_{table} {where} RETURNING *", *key)
        row = row or (None, *key, last_column)
        return transaction.run(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", *row), *row[1:]
