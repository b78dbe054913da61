"""The later episodes that may replace a recall's matches.

The judge's verdicts are read from the store. A pair without one is weighed here, by its signatures
and its words, so doubt needs no model and never waits for the queue.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agidb._context import Context
from agidb._encode import traits
from agidb._encode.words import split_words
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.updates.linking import may_update
from agidb._floors.semantic.updates.wording import chance_by_words, hold_together
from agidb._recall.answer import matched_span
from agidb._recall.cue import Cue
from agidb._recall.finalists import Evidence
from agidb._recall.literals import codes_in
from agidb._recall.ranking import Entry
from agidb._recall.request import Scopes
from agidb._store.tables import episodes, verdicts
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.verdicts import LIKELY, PLAUSIBLE

LONG = 200
"""Characters. A longer text says so much that some later one nearly always seems to touch it."""

_SUSPECTS = 3  # later finalists that are read against a statement
_MIN_SIMILARITY = 0.08  # of a suspect to the statement and to the cue, on average


class Update(NamedTuple):
    chance: float
    row: EpisodeRow
    slot: int
    """The passage that holds the news."""


class Updates:
    """Of one recall. Filters are never widened, so an update outside them is none."""

    def __init__(
        self, context: Context, timeline: Timeline, cue: Cue, scopes: Scopes, until: int
    ) -> None:
        self._context, self._timeline, self._snapshot = context, timeline, timeline.snapshot
        self._cue, self._scopes, self._until = cue, scopes, until
        self._codes = codes_in(cue.words)
        self.rows: dict[int, EpisodeRow] = {}
        """The episodes that it has read."""
        self.found: dict[int, list[Update]] = {}
        """By the seq of the earlier episode."""

    def read_verdicts(self, entries: Sequence[Entry]) -> None:
        """Those on the part of each episode that the cue matched."""
        slots = {entry.seq: entry.slot for entry in entries}
        stored = verdicts.on_episodes(self._snapshot, slots, self._timeline.known_at)
        plausible = [v for v, _, at in stored if at <= self._until]
        self._read([seq for one in plausible for seq in (one.earlier, one.later)])
        matched = {
            seq: matched_span(self.rows[seq], slots[seq], self._cue)
            for seq in {one.earlier for one in plausible}
        }
        for verdict in plausible:
            earlier, later = self.rows[verdict.earlier], self.rows[verdict.later]
            start, end = matched[earlier.seq]
            slot = np.array([later.slot_at(verdict.later_start)], np.uint32)
            is_admitted = self._snapshot.slots.admitted(slot, self._scopes.matches)[0]
            if is_admitted and verdict.start < end and start < verdict.end:
                self._note(earlier, Update(verdict.chance, later, int(slot[0])))

    def weigh_unjudged(self, entries: Sequence[Entry], evidence: Evidence) -> None:
        """Read each of these against the later finalists that are most like it."""
        pairs = [(entry, *one) for entry in entries for one in self._suspects(entry, evidence)]
        self._read([seq for entry, later, *_ in pairs for seq in (entry.seq, later)])
        encoder, timeline = self._context.store.settings.encoder, self._timeline
        for entry, seq, slot, of_self, similarities in pairs:
            earlier, later = self.rows[entry.seq], self.rows[seq]
            if not may_update(self._context, later, earlier, of_self):
                continue
            texts = earlier.passage(entry.slot), later.passage(slot)
            chance = chance_by_words(encoder, *texts, similarities)
            if chance >= LIKELY and verdicts.judged_among(self._snapshot, [seq]):
                chance = PLAUSIBLE  # the linker has passed this pair over
            if chance >= PLAUSIBLE and not hold_together(timeline, earlier.seq, later):
                self._note(earlier, Update(chance, later, slot))

    def digests(self, slots: list[int]) -> list[int]:
        found: list[int] = self._snapshot.slots.rows(np.array(slots, np.uint32))["digest"].tolist()
        return found

    def _note(self, earlier: EpisodeRow, update: Update) -> None:
        if len(earlier.text) > LONG and update.chance < LIKELY:
            return
        if self._codes:  # news of ticket 4412 is no news of the ticket 4411 that is asked for
            old, new = (codes_in(w for _, w in split_words(r.text)) for r in (earlier, update.row))
            if new - old and (self._codes & old) - new:
                return
        self.found.setdefault(earlier.seq, []).append(update)

    def _suspects(
        self, entry: Entry, evidence: Evidence
    ) -> Iterator[tuple[int, int, bool, tuple[float, float, float]]]:
        """Each with its slot, whether either text speaks of self, and the pair's similarities."""
        rows, store, own = evidence.rows, self._snapshot.slots, entry.column
        columns = np.flatnonzero((rows["at"] > entry.at) & (rows["at"] <= self._until))
        columns = columns[rows["digest"][columns] != rows["digest"][own]][::-1]
        if own is None or not len(columns):
            return
        prefix = store.signatures(evidence.slots[own : own + 1])[0][0]
        to_statement = store.match_prefixes(prefix, evidence.slots[columns])
        to_cue = evidence.signals["gist"][columns].astype(np.float32)
        if (replies := evidence.signals["replies"][columns]).any():  # a question lends its topic
            asked = store.neighbours(rows["first"][columns[replies]], 1, self._scopes.context)[0]
            for alone, query in ((to_statement, prefix), (to_cue, self._cue.prefix)):
                alone[replies] = np.maximum(alone[replies], store.match_prefixes(query, asked))
        nearness = (to_statement + to_cue) / 2
        for at in np.argsort(-nearness, kind="stable")[:_SUSPECTS].tolist():
            row = rows[columns[at]]
            if nearness[at] >= _MIN_SIMILARITY and self._is_open(entry.seq, int(row["episode"])):
                of_self = bool((row["traits"] | rows[own]["traits"]) & traits.OF_SELF)
                similarities = (to_statement[at], to_cue[at], evidence.signals["gist"][own])
                yield int(row["episode"]), int(evidence.slots[columns[at]]), of_self, similarities

    def _is_open(self, earlier: int, later: int) -> bool:
        is_dismissed = (earlier, later) in self._timeline.dismissed
        return not is_dismissed and not verdicts.exists(self._snapshot, earlier, later)

    def _read(self, seqs: list[int]) -> None:
        if unread := set(seqs).difference(self.rows):
            self.rows |= episodes.by_seq(self._snapshot, unread)
