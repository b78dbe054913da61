"""Finds the episodes that may make or change a plan, in the indexes and without reading them."""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agidb._base.english import WEEKDAYS
from agidb._base.instants import DAY, EARLIEST, LATEST, instant_of
from agidb._encode.traits import NAMES_TIME
from agidb._encode.words import terms_of
from agidb._floors.episodic.plans import JUST_SAID, MISSED, Inquiry, Plan
from agidb._kernel.postings import IMPACT_BITS
from agidb._kernel.slots import Scope
from agidb._language.plans.changes import INDEXED_WORDS, LEANING_WORDS
from agidb._language.plans.mentions import RECENT
from agidb._language.plans.topics import with_synonyms
from agidb._store.index import derived_tables, postings
from agidb._store.store import Snapshot

_Rows = NDArray[np.void]

_YEAR = 366 * DAY
_MISSED = MISSED.days * DAY
_JUST_SAID = JUST_SAID.seconds * 1_000_000
_MAX_DELAY = 120 * DAY  # how long before the period a plan may have been, and be moved into it
_MAX_CORRECTION = 7 * DAY  # "it is on Thursday instead" stays within the week
_MAX_HOLDERS = 300  # a word in more passages than this is not enough to tie one to a plan
_MAX_HELD = 512  # of one word, the latest; one distant plan would else have the whole store read
_MAX_UNTIED = 50  # so few possible changes are all read, whatever their words
_MAX_RIVALS = 20  # the latest plans that "it" or "Friday's" is compared with


class _Holders(NamedTuple):
    """The passages in scope that hold some terms, once for each term."""

    rows: _Rows
    terms: NDArray[np.intp]
    """The place of each one's term."""
    is_rare: NDArray[np.bool_]


class PlanIndex:
    """The episodes that name a time in a period, or from which a plan could be moved into it."""

    def __init__(self, snapshot: Snapshot, as_of: int, known_at: int, start: int, end: int) -> None:
        self._snapshot = snapshot
        known_since = partial(Scope, snapshot.space_numbers, until=as_of + 1, known_at=known_at)
        self._start, self._end = start - _MAX_CORRECTION, end
        horizon = start - _MAX_DELAY
        found = derived_tables.mentioned_after(snapshot, horizon - _YEAR, _YEAR)
        firsts, lasts, numbers = np.array(found, np.int64).reshape(-1, 3).T
        slots = numbers.astype(np.uint32)
        rows, admitted = snapshot.slots.rows(slots), snapshot.slots.admitted(slots, known_since())
        lasts, said = np.where(lasts == LATEST, firsts, lasts), rows["at"]
        is_recent = admitted & (lasts > horizon)
        is_plan = is_recent & (lasts > np.minimum(said, start))
        is_due = is_plan & (lasts > self._start) & (firsts < end)

        # A date without a year may be next year's.
        may_recur = admitted & (said - _YEAR < lasts) & (lasts < said - RECENT.days * DAY)
        may_recur &= firsts > lasts - _YEAR + 2 * DAY
        lasts = np.where(may_recur, lasts + _YEAR, lasts)
        is_due |= may_recur & (lasts > self._start) & (firsts + _YEAR - 2 * DAY < end)
        is_plan |= may_recur

        self._dated, self._plans, self._ends = rows[is_recent], rows[is_plan], lasts[is_plan]
        self.planning = _seqs(self._plans)
        """The episodes that name a time that was ahead, or that may be in the period."""
        self.due = _seqs(rows[is_due])
        """Those of them whose time may be in the period as it stands."""
        # Nothing that was said before the first of these can bear on a plan.
        self._scope = known_since(since=int(said[is_recent | is_plan].min(initial=LATEST)))
        self._held: dict[str, tuple[NDArray[np.uint32], int]] = {}
        """Each term's slots in that scope, and how many it has in all."""

    def is_due(self, plan: Plan) -> bool:
        """Return whether a plan is in the period, or a correction could put it there."""
        return instant_of(plan.end) > self._start and instant_of(plan.start) < self._end

    def leaning(self) -> set[int]:
        """Return the episodes with a word of a time that leans on another, as "the 18th" does."""
        rows = self._holders(terms_of(LEANING_WORDS)).rows
        return _seqs(rows[rows["at"] < self._end])

    def holding(self, terms: Iterable[str]) -> set[int]:
        """Return the episodes that name a time, and hold one of these terms."""
        return _seqs(self._holders(terms).rows) & self.planning

    def news_of(self, plans: list[Plan]) -> set[int]:
        """Return the episodes that were said while one of these plans was open, and may concern it.

        Such a one has a rare word of the plan. Or it has a time or a word of change, and any word
        of the plan stands in it or in the turn before.
        """
        windows: dict[str, tuple[int, int]] = {}
        for plan in plans:
            for term in (*with_synonyms(plan.topic.terms), WEEKDAYS[plan.start.weekday()]):
                since, until = windows.get(term, (LATEST, EARLIEST))
                windows[term] = min(since, plan.row.at), max(until, instant_of(plan.end) + _MISSED)
        bounds = np.array(list(windows.values()))
        rows, terms, is_rare = self._holders(windows)
        is_timely = (bounds[terms, 0] <= rows["at"]) & (rows["at"] < bounds[terms, 1])
        is_enough = is_rare | (rows["traits"] & NAMES_TIME > 0)

        marked = self._marked
        marked = marked[(bounds.min() <= marked["at"]) & (marked["at"] < bounds.max())]
        if len(marked) > _MAX_UNTIED:
            own = np.array([plan.row.first_slot for plan in plans], np.uint32)
            tied = np.concatenate([rows[is_timely], self._snapshot.slots.rows(own)])
            marked = marked[_among(marked["first"], tied["first"]) | _may_follow(marked, tied)]
        return _seqs(rows[is_timely & is_enough]) | _seqs(marked)

    def rivals(self, inquiry: Inquiry) -> set[int]:
        """Return the episodes whose plans were open at a change, and may be what it means."""
        at = inquiry.row.at
        plans = self._plans[(self._plans["at"] <= at) & (at < self._ends + _MISSED)]
        holders = self._holders(with_synonyms(inquiry.terms)).rows
        found = _seqs(plans[_among(plans["first"], holders["first"])])
        if inquiry.is_vague:
            found |= _seqs(plans[np.argsort(plans["at"], kind="stable")[-_MAX_RIVALS:]])
        return found

    @cached_property
    def _marked(self) -> _Rows:
        """The passages with a word of change, and the episodes that name a time."""
        return np.concatenate([self._holders(terms_of(INDEXED_WORDS)).rows, self._dated])

    def _holders(self, terms: Iterable[str]) -> _Holders:
        distinct, store = list(dict.fromkeys(terms)), self._snapshot.slots
        if unread := [term for term in distinct if term not in self._held]:
            for term, entries in zip(unread, postings.entries(self._snapshot, unread), strict=True):
                slots = entries >> np.uint32(IMPACT_BITS)
                latest = slots[store.admitted(slots, self._scope)][-_MAX_HELD:].copy()
                self._held[term] = latest, len(slots)
        held = [self._held[term] for term in distinct]
        places = np.repeat(np.arange(len(held)), [len(slots) for slots, _ in held])
        rows = store.rows(np.concatenate([np.empty(0, np.uint32), *(slots for slots, _ in held)]))
        totals = np.array([total for _, total in held], np.intp)
        return _Holders(rows, places, totals[places] <= _MAX_HOLDERS)


def _may_follow(rows: _Rows, others: _Rows) -> NDArray[np.bool_]:
    """Return which rows may be the turn after another. Outside a session, only the time tells."""
    times = np.sort(others["at"])
    is_soon = times.searchsorted(rows["at"] - _JUST_SAID) < times.searchsorted(rows["at"], "right")
    return np.where(rows["session"], _among(rows["previous"], others["first"]), is_soon)


def _among(slots: NDArray[np.uint32], others: NDArray[np.uint32]) -> NDArray[np.bool_]:
    return np.isin(slots, others, kind="table")


def _seqs(rows: _Rows) -> set[int]:
    return set(rows["episode"].tolist())
