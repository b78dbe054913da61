"""Cues about what is to come are answered from the agenda, and moved plans get their new dates."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agidb._base.instants import DAY, LATEST, Calendar, instant_of
from agidb._encode.traits import NAMES_TIME
from agidb._floors.episodic.agenda import Agenda, standing
from agidb._floors.episodic.plans import Plan
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._language.plans.changes import may_move
from agidb._language.plans.cues import AgendaCue, agenda_cue
from agidb._language.plans.mentions import Span, periods_in
from agidb._recall.cue import Cue
from agidb._recall.ranking import MAX_DOUBTFUL, Ranked
from agidb._recall.request import Request
from agidb._recall.updates import MAX_IN_DOUBT
from agidb._store.memos import bounded
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.extraction import Period

InScope = Callable[[set[int]], dict[int, int]]

_REACHES = (7 * DAY, 90 * DAY)  # the agenda is read further only if it has too few plans
_LISTED = 0.8  # the confidence of what the agenda lists; it is not fitted
_MAX_BESIDE = 3  # plans that are added where the cue also names a topic
_DATED_WHOLE = 800  # characters; of a longer text, only the snippet's times are read
_MAX_TIMES = 6
_MAX_KEPT = 1 << 13  # matches whose times are kept until the store changes

_Key = tuple[int, int, int]
"""An episode's seq, and the span of it that is read."""


class _Dated(NamedTuple):
    periods: tuple[Period, ...]
    may_move: bool


class Upcoming:
    """The agenda's part in one recall."""

    def __init__(self, timeline: Timeline, calendar: Calendar, cue: Cue, request: Request) -> None:
        self._timeline, self._calendar, self._cue, self._request = timeline, calendar, cue, request
        self._plans: list[Plan] | None = None
        now = calendar.moment(request.now)
        self._asked = agenda_cue(request.cue, now, cue.speakers.words, cue.period is not None)
        self.is_asked_for = self._asked is not None and not self._asked.terms
        """Whether the cue asks for the agenda and nothing else."""

    def ranked(self, ranked: list[Ranked], in_scope: InScope) -> list[Ranked]:
        """Put the plans first, soonest first, if the cue asks for them."""
        if not (asked := self._asked):
            return ranked
        self._plans, plans, admitted = self._soonest(asked, ranked, in_scope)
        if asked.terms:  # "any dentist visits coming up?"
            on_topic = [plan for plan in plans if asked.terms & plan.topic.terms]
            leading = self._entries(on_topic, admitted, MAX_IN_DOUBT)
            beside = self._entries(plans[:_MAX_BESIDE], admitted, MAX_DOUBTFUL) * (not on_topic)
            sure = [entry for entry in ranked if entry.confidence > MAX_IN_DOUBT]
            entries = [*sure, *leading, *ranked[: len(sure) + 1], *beside, *ranked]
        else:
            rest = [self._doubted(entry) for entry in ranked] if asked.is_plain else ranked
            rest = sorted(rest, key=lambda entry: entry.confidence <= MAX_DOUBTFUL)
            entries = [*self._entries(plans, admitted, _LISTED), *rest]
        first: dict[int, Ranked] = {}
        for entry in entries:
            first.setdefault(entry.seq, entry)
        holding = {plan.row.seq for plan in self._plans if not plan.ended_by}
        ends = {
            p.row.seq: p.ended_by for p in self._plans if p.ended_by and p.row.seq not in holding
        }
        return [_ended(e, ends[e.seq]) if e.seq in ends else e for e in first.values()]

    def _soonest(
        self, asked: AgendaCue, ranked: list[Ranked], in_scope: InScope
    ) -> tuple[list[Plan], list[Plan], dict[int, int]]:
        """Return all the plans read, enough of those asked for, and the slots of those in scope."""
        start = max(self._request.now, instant_of(asked.start) if asked.start else 0)
        end = instant_of(asked.end) if asked.end else LATEST
        agenda, seqs = self._agenda(), [entry.seq for entry in ranked]
        for stop in sorted({min(start + reach, end) for reach in _REACHES} | {end}):
            read = agenda.plans(start, stop, also=seqs, terms=asked.terms)
            plans = [
                plan
                for plan in standing(read, start, end)
                if instant_of(plan.start) < stop or asked.terms & plan.topic.terms
            ]
            admitted = in_scope({one.row.seq for plan in plans for one in (plan, *plan.earlier)})
            plans = [plan for plan in plans if plan.row.seq in admitted and self._is_theirs(plan)]
            sure = {p.row.seq for p in plans if instant_of(p.start) < stop and not p.doubts}
            if len(sure) >= (_MAX_BESIDE if asked.terms else self._request.k):
                break
        return read, plans, admitted

    def _agenda(self) -> Agenda:
        return Agenda(self._timeline, self._calendar, self._request.as_of)

    def _entries(self, plans: list[Plan], admitted: dict[int, int], most: float) -> list[Ranked]:
        """Return each plan with what puts it in doubt, and then the first telling of each move."""
        entries, history = [], []
        for plan in plans:
            doubts = tuple(row.seq for row in plan.doubts)
            confidence = min(most, MAX_IN_DOUBT) if doubts else most
            entries.append(replace(_entry(plan, confidence), updated_by=doubts))
            history += [
                _entry(old, most / 2) for old in plan.earlier[:1] if old.row.seq in admitted
            ]
        return entries + history

    def _is_theirs(self, plan: Plan) -> bool:
        """Return whether a plan is that of someone whom the cue names, if it names anyone."""
        speakers = self._cue.speakers
        if not speakers.named:
            return True
        slot = np.array([plan.row.first_slot], np.uint32)
        speaker = self._timeline.snapshot.slots.rows(slot)["speaker"][0]
        return speaker in speakers.named or any(w in plan.row.text.lower() for w in speakers.words)

    def _doubted(self, entry: Ranked) -> Ranked:
        """Doubt what names some other time. What names none may still be a habit or a plan."""
        row = self._timeline.snapshot.slots.rows(np.array([entry.slot], np.uint32))[0]
        most = MAX_DOUBTFUL if row["traits"] & NAMES_TIME else MAX_IN_DOUBT
        return replace(entry, confidence=min(entry.confidence, most))

    def times(
        self, snippets: list[tuple[EpisodeRow, Span]], rows: dict[int, EpisodeRow]
    ) -> list[tuple[Period, ...]]:
        """Return the periods that each match names. "Moved to the 18th" leans on `rows`."""
        keys = [(row.seq, *_dated_span(row, span)) for row, span in snippets]
        kept: dict[_Key, _Dated] = self._timeline.snapshot.kept(
            (Upcoming, self._calendar.zone), dict
        )
        known = bounded(kept, _MAX_KEPT)
        if unread := [key for key in keys if key not in known]:
            known.update(self._read(unread, rows))
        if self._plans is None and any(known[key].may_move for key in keys):
            short = {seq: one for seq, one in rows.items() if len(one.text) <= _DATED_WHOLE}
            self._plans = self._agenda().followed(short)
        times = {key[0]: known[key].periods for key in keys}
        for plan in self._plans or ():
            if plan.is_new_time and plan.row.seq in times:
                times[plan.row.seq] = _with_new_time(times[plan.row.seq], plan.period)
        return [times[row.seq][:_MAX_TIMES] for row, _ in snippets]

    def _read(self, keys: list[_Key], rows: dict[int, EpisodeRow]) -> Iterator[tuple[_Key, _Dated]]:
        slots: list[int] = []
        for seq, start, end in keys:
            row = rows[seq]
            slots += (
                range(row.slot_at(start), row.slot_at(end) + 1) if row.starts else [row.first_slot]
            )
        passages = self._timeline.snapshot.slots.rows(np.array(slots, np.uint32))
        traits = zip(passages["episode"].tolist(), passages["traits"].tolist(), strict=True)
        dated = {seq for seq, own in traits if own & NAMES_TIME}  # which spares most a parse
        for seq, start, end in keys:
            row = rows[seq]
            text = row.text[start:end]
            found = periods_in(text, self._calendar.moment(row.at)) if seq in dated else []
            if start:
                found = [replace(p, span=(p.span[0] + start, p.span[1] + start)) for p in found]
            is_move = len(row.text) <= _DATED_WHOLE and may_move(text)
            yield (seq, start, end), _Dated(tuple(found), is_move)


def _dated_span(row: EpisodeRow, snippet: Span) -> Span:
    return (0, len(row.text)) if len(row.text) <= _DATED_WHOLE else snippet


def _with_new_time(periods: tuple[Period, ...], new: Period) -> tuple[Period, ...]:
    first, last = new.span
    others = [one for one in periods if one.span[1] <= first or last <= one.span[0]]
    return tuple(sorted([*others, new], key=lambda one: one.span))


def _entry(plan: Plan, confidence: float) -> Ranked:
    slot = plan.row.slot_at(plan.period.span[0])
    return Ranked(plan.row.seq, slot, plan.row.at, confidence, is_update=True)


def _ended(entry: Ranked, news: EpisodeRow) -> Ranked:
    return replace(entry, superseded=True, updated_by=tuple({*entry.updated_by, news.seq}))
