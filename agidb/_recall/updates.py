"""The later episodes that may replace a recall's matches.

The judge's verdicts are read from the store. A pair without one is weighed here, by its signatures
and its words, so doubt needs no model and never waits for the queue.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agidb._context import Context
from agidb._encode import traits
from agidb._encode.words import split_words
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.updates.heuristics import chance_by_words, hold_together
from agidb._floors.semantic.updates.linker import may_update
from agidb._kernel.ranking import Evidence
from agidb._recall.cue import Cue, matched_span
from agidb._recall.facts import FactLookup
from agidb._recall.literals import codes_in
from agidb._recall.ranking import Ranked, current_first
from agidb._recall.request import Scopes
from agidb._store.tables import verdicts
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.verdicts import CERTAIN, LIKELY, PLAUSIBLE

LONG = 200
"""Characters. A longer text says so much that some later one nearly always seems to touch it."""

MAX_IN_DOUBT = 0.55
"""The confidence of a statement that may have been replaced."""

_MAX_STEPS = 4  # an update may have been replaced in its turn
_LEADERS = 3  # matches whose updates are brought in; those of the rest would displace better ones
_MAX_ESTIMATED = 5  # confident matches that are read against unjudged later ones
_OVER_A_FACT = 0.5  # the chance that an update needs, to lead an exact answer
_AS_LIKELY = 0.8  # of several updates that are about as likely, the latest leads
_MAX_BESIDE = 2  # updates that are moved up to one statement


class Update(NamedTuple):
    chance: float
    row: EpisodeRow
    slot: int
    """The passage that holds the news."""


class Updates:
    """Finds the updates of one recall's matches. An update outside the filters does not count."""

    def __init__(
        self, context: Context, timeline: Timeline, cue: Cue, scopes: Scopes, until: int
    ) -> None:
        self._context, self._timeline, self._snapshot = context, timeline, timeline.snapshot
        self._cue, self._scopes, self._until = cue, scopes, until
        self.rows: dict[int, EpisodeRow] = {}
        """The episodes that it has read."""
        self.found: dict[int, list[Update]] = {}
        """The updates, by the seq of the earlier episode."""

    def read_verdicts(self, entries: Sequence[Ranked]) -> None:
        """Read the stored verdicts on the part of each episode that the cue matched."""
        slots = {entry.seq: entry.slot for entry in entries}
        stored = verdicts.on_episodes(self._snapshot, slots, self._timeline.known_at)
        if not (plausible := [v for v, _, at in stored if at <= self._until]):
            return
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

    def estimate_unjudged(self, entries: Sequence[Ranked], evidence: Evidence) -> None:
        """Read each of these against the later finalists that are most like it."""
        pairs = [
            (entry, *later)
            for entry in entries
            if entry.column is not None
            for later in evidence.nearest_later(entry.column, self._until)
            if self._is_open(entry.seq, later[0])
        ]
        self._read([seq for entry, later, *_ in pairs for seq in (entry.seq, later)])
        encoder, timeline = self._context.store.settings.encoder, self._timeline
        for entry, seq, slot, marks, similarities in pairs:
            earlier, later = self.rows[entry.seq], self.rows[seq]
            if not may_update(self._context, later, earlier, bool(marks & traits.OF_SELF)):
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
        # News of ticket 4412 is no news of the ticket 4411 that is asked for.
        if codes := codes_in(self._cue.words):
            old, new = (codes_in(w for _, w in split_words(r.text)) for r in (earlier, update.row))
            if new - old and (codes & old) - new:
                return
        self.found.setdefault(earlier.seq, []).append(update)

    def _is_open(self, earlier: int, later: int) -> bool:
        is_dismissed = (earlier, later) in self._timeline.dismissed
        return not is_dismissed and not verdicts.exists(self._snapshot, earlier, later)

    def _read(self, seqs: list[int]) -> None:
        self.rows |= self._timeline.episodes(seqs)


class UpdateOrder:
    """Reorders one recall's matches: an update leads, or stands beside what it puts in doubt."""

    def __init__(
        self, facts: FactLookup, updates: Updates, in_scope: Callable[[set[int]], dict[int, int]]
    ) -> None:
        """`in_scope` gives the first slot of each episode that may be returned."""
        self._facts, self._updates, self._in_scope = facts, updates, in_scope
        self._entries: dict[int, Ranked] = {}
        self._successors: dict[int, int | None] = {}
        self._leaders: set[int] = set()

    def ordered(self, entries: list[Ranked], evidence: Evidence) -> list[Ranked]:
        self._leaders = {
            e.seq for at, e in enumerate(entries) if at < _LEADERS or e.confidence == 1
        }
        fresh = entries
        for _ in range(_MAX_STEPS):
            if not (fresh := self._follow(fresh, evidence)):
                break
        if self._successors:
            others = self._facts.about_others
            entries = current_first(entries, self._successors, self._entries, others)
        return self._distinct(self._with_doubts(entries)) if self._updates.found else entries

    def _follow(self, entries: list[Ranked], evidence: Evidence) -> list[Ranked]:
        """Mark the entries that facts or updates supersede, and return the new successors."""
        self._entries |= {entry.seq: entry for entry in entries}
        marked, below = self._facts.outdated([entry.seq for entry in entries])
        self._updates.read_verdicts(entries)
        if not self._facts.is_of_the_past:  # what happened stays so, whatever words suggest
            leaders = entries[:1] + [e for e in entries[1:] if e.confidence > MAX_IN_DOUBT]
            settled = {*marked, *below}
            unsettled = [e for e in leaders if e.column is not None and e.seq not in settled]
            self._updates.estimate_unjudged(unsettled[:_MAX_ESTIMATED], evidence)
        if not (marked or below or self._updates.found):
            return []

        reached = self._in_scope(
            {seq for seq in below.values() if seq and seq not in self._entries}
        )
        for entry in entries:
            found = self._updates.found.get(entry.seq, [])
            if not found and entry.seq not in marked:
                continue
            by_facts = [below.get(entry.seq)] * (entry.seq in marked)
            later = [*filter(None, by_facts), *(one.row.seq for one in found)]
            entry.updated_by = tuple(dict.fromkeys(later))
            is_short = bool(found) and len(self._updates.rows[entry.seq].text) <= LONG
            is_replaced = is_short and any(one.chance >= CERTAIN for one in found)
            entry.superseded = entry.seq in marked or is_replaced
            least = _OVER_A_FACT if entry.confidence == 1 else LIKELY
            likely = [one for one in self._current(entry) if one.chance >= least]
            # The update of a long text may be about another part of it, unless it fits the cue too.
            likely = [one for one in likely if is_short or one.row.seq in self._leaders]
            if likely and entry.seq in self._leaders:
                likeliest = [one for one in likely if one.chance >= _AS_LIKELY * likely[0].chance]
                lead = max(likeliest, key=lambda one: one.row.order)
                self._successors[entry.seq], reached[lead.row.seq] = lead.row.seq, lead.slot
                self._facts.withdraw(entry.seq)
        self._successors |= below
        self._leaders.update(reached)
        fresh = [
            Ranked(seq, slot, 0, 0.0) for seq, slot in reached.items() if seq not in self._entries
        ]
        self._entries |= {entry.seq: entry for entry in fresh}
        return fresh

    def _current(self, entry: Ranked) -> list[Update]:
        """Return an entry's updates, likeliest first, unless the cue asks what held before them."""
        if not (found := self._updates.found.get(entry.seq)):
            return []
        rows = self._updates.rows
        return [
            one
            for one in sorted(found, key=lambda one: -one.chance)
            if not self._facts.asks_for_earlier(rows[entry.seq].text, one.row.text)
        ]

    def _with_doubts(self, entries: list[Ranked]) -> list[Ranked]:
        """Lower the confidence of what may have been replaced, and put its updates next to it."""
        waiting = {entry.seq: entry for entry in entries}
        ordered: dict[int, Ranked] = {}
        for seq in waiting:
            entry = ordered.setdefault(seq, waiting[seq])
            if not (found := self._current(entry)):
                continue
            entry = ordered[seq] = replace(entry, confidence=min(entry.confidence, MAX_IN_DOUBT))
            matters = seq == entries[0].seq or entry.confidence == MAX_IN_DOUBT
            for _, row, slot in found[:_MAX_BESIDE] if matters and seq in self._leaders else ():
                update = ordered.get(row.seq) or waiting.get(row.seq) or Ranked(row.seq, slot, 0, 0)
                confidence = max(update.confidence, entry.confidence)
                ordered[row.seq] = replace(update, slot=slot, confidence=confidence, is_update=True)
        return list(ordered.values())

    def _distinct(self, entries: list[Ranked]) -> list[Ranked]:
        """Drop repeats, since an update that was brought in may repeat a match."""
        digests = self._updates.digests([entry.slot for entry in entries])
        first: dict[int, Ranked] = {}
        for digest, entry in zip(digests, entries, strict=True):
            first.setdefault(digest, entry)
        return list(first.values())
