"""Ordering matches by what is true now: an update leads, or stands beside what it puts in doubt."""

from collections.abc import Callable
from dataclasses import replace

from agidb._recall.facts import Standing
from agidb._recall.finalists import Evidence
from agidb._recall.ranking import Entry, current_first
from agidb._recall.updates import LONG, Update, Updates
from agidb._store.tables.verdicts import CERTAIN, LIKELY

MAX_IN_DOUBT = 0.55
"""The confidence of a statement that may have been replaced."""

_MAX_STEPS = 4  # an update may have been replaced in its turn
_LEADERS = 3  # matches whose updates are brought in; those of the rest would displace better ones
_MAX_WEIGHED = 5  # confident matches that are read against unjudged later ones
_OVER_A_FACT = 0.5  # the chance that an update needs, to lead an exact answer
_AS_LIKELY = 0.8  # of several updates that are about as likely, the latest leads
_MAX_BESIDE = 2  # updates that are moved up to one statement


class Present:
    """Of one recall. Episodes are given by seq."""

    def __init__(
        self, standing: Standing, updates: Updates, in_scope: Callable[[set[int]], dict[int, int]]
    ) -> None:
        """`in_scope` gives the first slot of each episode that may be returned."""
        self._standing, self._updates, self._in_scope = standing, updates, in_scope
        self._entries: dict[int, Entry] = {}
        self._successors: dict[int, int | None] = {}
        self._leaders: set[int] = set()

    def ordered(self, entries: list[Entry], evidence: Evidence) -> list[Entry]:
        self._leaders = {
            e.seq for at, e in enumerate(entries) if at < _LEADERS or e.confidence == 1
        }
        fresh = entries
        for _ in range(_MAX_STEPS):
            if not (fresh := self._follow(fresh, evidence)):
                break
        if self._successors:
            entries = current_first(entries, self._successors, self._entries)
        return self._distinct(self._with_doubts(entries)) if self._updates.found else entries

    def _follow(self, entries: list[Entry], evidence: Evidence) -> list[Entry]:
        """Mark these by the facts and by their updates. Returns the successors that are new."""
        self._entries |= {entry.seq: entry for entry in entries}
        brief = set(evidence.rows["episode"][evidence.rows["passages"] == 1].tolist())
        marked, below = self._standing.outdated([entry.seq for entry in entries], brief)
        self._updates.read_verdicts(entries)
        leaders = entries[:1] + [e for e in entries[1:] if e.confidence > MAX_IN_DOUBT]
        unsettled = [e for e in leaders if e.column is not None and e.seq not in {*marked, *below}]
        if not self._standing.is_of_the_past:  # what happened stays so, whatever words suggest
            self._updates.weigh_unjudged(unsettled[:_MAX_WEIGHED], evidence)

        reached = self._in_scope(
            {seq for seq in below.values() if seq and seq not in self._entries}
        )
        for entry in entries:
            found = self._updates.found.get(entry.seq, [])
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
                self._standing.withdraw(entry.seq)
        self._successors |= below
        self._leaders.update(reached)
        fresh = [
            Entry(seq, slot, 0, 0.0) for seq, slot in reached.items() if seq not in self._entries
        ]
        self._entries |= {entry.seq: entry for entry in fresh}
        return fresh

    def _current(self, entry: Entry) -> list[Update]:
        """Its updates, likeliest first, unless the cue asks for what held before them."""
        if not (found := self._updates.found.get(entry.seq)):
            return []
        rows = self._updates.rows
        return [
            one
            for one in sorted(found, key=lambda one: -one.chance)
            if not self._standing.asks_for_earlier(rows[entry.seq].text, one.row.text)
        ]

    def _with_doubts(self, entries: list[Entry]) -> list[Entry]:
        """Lower the confidence of what may have been replaced, and put its updates next to it."""
        waiting = {entry.seq: entry for entry in entries}
        ordered: dict[int, Entry] = {}
        for seq in waiting:
            entry = ordered.setdefault(seq, waiting[seq])
            if not (found := self._current(entry)):
                continue
            entry = ordered[seq] = replace(entry, confidence=min(entry.confidence, MAX_IN_DOUBT))
            matters = seq == entries[0].seq or entry.confidence == MAX_IN_DOUBT
            for _, row, slot in found[:_MAX_BESIDE] if matters and seq in self._leaders else ():
                update = ordered.get(row.seq) or waiting.get(row.seq) or Entry(row.seq, slot, 0, 0)
                confidence = max(update.confidence, entry.confidence)
                ordered[row.seq] = replace(update, slot=slot, confidence=confidence, is_update=True)
        return list(ordered.values())

    def _distinct(self, entries: list[Entry]) -> list[Entry]:
        """An update that was brought in may repeat a match, and then stands for it."""
        digests = self._updates.digests([entry.slot for entry in entries])
        first: dict[int, Entry] = {}
        for digest, entry in zip(digests, entries, strict=True):
            first.setdefault(digest, entry)
        return list(first.values())
