"""Follows plans through the later episodes that move them or call them off."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import NamedTuple

from agidb._base.english import WEEKDAYS
from agidb._base.instants import Calendar, instant_of
from agidb._base.patterns import lazy_pattern
from agidb._language.plans.changes import Change, change_in
from agidb._language.plans.mentions import Clause, Span, bounded, clauses_of, without_times
from agidb._language.plans.new_times import new_time
from agidb._language.plans.topics import Sameness, Topic, adds_to, sameness, topic_of, with_synonyms
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.verdicts import CERTAIN, LIKELY
from agidb.types.extraction import Period

MAX_CHARACTERS = 20_000
"""How much of one episode is read."""
MISSED = timedelta(days=3)
"""How long after its time a plan may still be moved."""
JUST_SAID = timedelta(minutes=30)
"""How long "it" may mean what the turn before was about."""

_SHORT = 200  # characters; a message as short as this is about one thing
_MAX_OPEN = 500  # plans that a change is compared with
_NOT_PLANNERS = frozenset({"assistant", "system", "tool"})
_OWN = lazy_pattern(r"\b(?:i|im|my)\b", re.I)
_MENTIONS_A_PLAN = lazy_pattern(r"\b(?:my|our|remind|remember|forget)\b", re.I)
_QUESTION = lazy_pattern(
    r"\s*(?:what|how|which|who|where|why|is (?:it|there)|am i|do i|will it|should i|anything)", re.I
)
_PRONOUN = lazy_pattern(r"\b(?:it|its|that|this|they)\b", re.I)

Links = Mapping[tuple[int, int], float]
"""The chance that a later episode replaces an earlier one, by their seqs. 0 rules it out."""


@dataclass(slots=True, eq=False)
class Plan:
    """A time that an episode names, and what has become of it."""

    row: EpisodeRow
    period: Period
    start: datetime
    end: datetime
    sentence: Span
    topic: Topic
    earlier: tuple["Plan", ...] = ()
    """The plans that it moved, oldest first."""
    is_new_time: bool = False
    """Whether the period is one to which something is moved."""
    ended_by: EpisodeRow | None = None
    is_moved: bool = False
    doubts: list[EpisodeRow] = field(default_factory=list)

    @property
    def is_ahead(self) -> bool:
        """Whether it was not yet over when it was said, so that it can be changed."""
        return instant_of(self.end) > self.row.at

    @property
    def is_changed(self) -> bool:
        """Whether it has been ended or put in doubt, or comes of a move."""
        return bool(self.ended_by or self.doubts or self.earlier)


class Inquiry(NamedTuple):
    """How a change looked for its plan."""

    row: EpisodeRow
    terms: frozenset[str]
    is_vague: bool
    """Whether it may mean a plan with none of the terms, as "it" and "Friday's" may."""


class _Reading(NamedTuple):
    """What a clause says, whatever the other episodes do."""

    clause: Clause
    change: Change | None
    around: Topic
    """Of its sentence, or of the whole text if that is short."""
    topic: Topic
    """Of the plans that it makes."""


class Follower:
    """Reads episodes in the order said. Each change goes to the plan that it fits best."""

    def __init__(
        self,
        calendar: Calendar,
        turn_before: Callable[[EpisodeRow], EpisodeRow | None],
        readings: dict[int, list[_Reading]],
    ) -> None:
        """`readings` is where the episodes that have been read are kept, by seq."""
        self._calendar, self._turn_before = calendar, cache(turn_before)
        self._readings = readings
        self._links: Links = {}
        self._open: list[Plan] = []
        self.inquiries: set[Inquiry] = set()
        """Those of the changes that have fitted a plan, or that name a new time."""

    def plans(self, rows: Iterable[EpisodeRow], links: Links) -> list[Plan]:
        """Return every plan of these episodes, ended or not."""
        self._links, self._open = links, []
        linked = {later for _, later in links}
        plans = []
        for row in sorted(rows, key=lambda row: row.order):
            if (row.speaker or "").lower() in _NOT_PLANNERS:
                continue
            said = self._calendar.moment(row.at)
            made = self._made(row, said)
            if row.seq in linked:
                self._close(said)
                self._apply_links(row, made, said)
            plans += made
            self._open += [plan for plan in made if plan.end > said]
        return plans

    def _made(self, row: EpisodeRow, said: datetime) -> list[Plan]:
        """Apply an episode's changes, and return the plans that it makes."""
        text = row.text[:MAX_CHARACTERS]
        if row.seq not in self._readings:
            self._readings[row.seq] = _readings_of(text, said)
        made: list[Plan] = []
        for clause, change, around, topic in self._readings[row.seq]:
            if change and (moved := self._apply(change, row, clause, said, around)) is not None:
                made += moved
            elif not _only_asks(text, clause) and not (made and _names_old_time(text, clause)):
                made += filter(None, (_plan(row, p, clause, topic, said) for p in clause.periods))
        return made

    def _close(self, said: datetime) -> None:
        """Forget the plans that can no longer be changed."""
        still = [plan for plan in self._open if not plan.is_moved and said - plan.end < MISSED]
        self._open = still[-_MAX_OPEN:]

    def _apply(
        self, change: Change, row: EpisodeRow, clause: Clause, said: datetime, around: Topic
    ) -> list[Plan] | None:
        """Apply a change, and return the plan that it makes. None means that it was no change."""
        self._close(said)
        fit, plans = self._best_fits(change, row, clause, said, around)
        if change.kind == "correct" and (
            fit < Sameness.SAME or adds_to(change.topic, plans[0].topic)
        ):
            return None
        is_one = len({plan.start.date() for plan in plans}) == 1
        is_sure = change.is_sure and fit is Sameness.SAME and is_one
        new = None
        if change.target is not None and change.is_sure:
            old = plans[0].period if plans else None
            period = new_time(row.text, change.target, said, old, change.way)
            new = period and _plan(row, period, clause, around, said)
        if new:
            new.is_new_time = True
        for plan in plans:
            if not is_sure:
                plan.doubts.append(row)
            elif change.kind == "restore":
                plan.ended_by = None
            elif new:
                _move(plan, new)
            else:
                plan.ended_by = row
        return [new] if new else []

    def _best_fits(
        self, change: Change, row: EpisodeRow, clause: Clause, said: datetime, around: Topic
    ) -> tuple[Sameness, list[Plan]]:
        """Return the plans that a change fits best, soonest first, and how well."""
        topic = change.topic
        if not topic.terms:
            topic = around
        named = [p for p in clause.periods if change.target is None or p.span[1] <= change.target]
        is_elliptical = not change.topic.terms and bool(
            not around.terms or _PRONOUN.search(row.text, *clause.span)
        )
        before = self._just_before(row, said) if is_elliptical else None
        context = topic_of(before.text[:_SHORT]) if before else Topic()
        referents = self._referents(change, before, context) if is_elliptical else []
        related = with_synonyms(topic.terms)
        scored: list[tuple[tuple[Sameness, bool, bool, int], Plan]] = []
        for plan in self._open:
            chance = self._links.get((plan.row.seq, row.seq))
            if not (named or chance or related & plan.topic.terms or plan in referents):
                continue
            is_over = plan.end <= said and change.target is None
            is_off = plan.ended_by is not None and change.kind == "cancel"
            if chance == 0 or is_over or is_off or _is_anothers(plan, row, clause):
                continue
            fit = sameness(topic, plan.topic)
            on_its_day = any(_is_day_of(plan, one) for one in named)
            if not on_its_day and any(_picks_a_day(one, said) for one in named):
                continue
            is_likely = (chance or 0) >= LIKELY
            if plan in referents:
                fit = Sameness.SAME
            if fit is Sameness.UNKNOWN and on_its_day:
                fit = Sameness.PERHAPS if change.topic.terms else Sameness.SAME
            elif fit is not Sameness.DIFFERENT and (is_likely or on_its_day):
                fit = Sameness.SAME
            if fit >= Sameness.PERHAPS:
                shared = len(topic.terms & plan.topic.terms)
                scored.append(((fit, on_its_day, plan.ended_by is None, shared), plan))
        if scored or change.target is not None:
            is_vague = is_elliptical or bool(named)
            self.inquiries.add(Inquiry(row, topic.terms | context.terms, is_vague))
        if not scored:
            return Sameness.UNKNOWN, []
        best = max(score for score, _ in scored)
        plans = sorted((plan for score, plan in scored if score == best), key=lambda p: p.start)
        # A plan that was told twice is changed in both tellings.
        twins = [
            plan
            for score, plan in scored
            if score != best and score[0] == best[0] and plan.start.date() == plans[0].start.date()
        ]
        return best[0], plans + twins

    def _just_before(self, row: EpisodeRow, said: datetime) -> EpisodeRow | None:
        before = self._turn_before(row)
        return before if before and said - self._calendar.moment(before.at) <= JUST_SAID else None

    def _referents(self, change: Change, before: EpisodeRow | None, context: Topic) -> list[Plan]:
        """Return the plans that "it" may be: those of the turn before, or else the only one."""
        found = [
            plan
            for plan in self._open
            if (before and before.seq == plan.row.seq)
            or sameness(context, plan.topic) is Sameness.SAME
        ]
        return found or self._open * (change.kind == "move" and len(self._open) == 1)

    def _apply_links(self, row: EpisodeRow, made: list[Plan], said: datetime) -> None:
        """Follow the updates that the store knows of, whatever their words."""
        for plan in self._open:
            chance = self._links.get((plan.row.seq, row.seq), 0)
            if chance < LIKELY or plan.ended_by or plan.end <= said:
                continue
            if any(old.row is plan.row for new in made for old in new.earlier):
                continue  # the news was of another plan in that episode
            ahead = [new for new in made if new.end > said and not new.earlier]
            same = [new for new in ahead if sameness(new.topic, plan.topic) is Sameness.SAME]
            if chance >= CERTAIN and (same or ahead):
                _move(plan, (same or ahead)[0])
            elif chance >= CERTAIN:
                plan.ended_by = row
            elif not any(new.start.date() == plan.start.date() for new in same):
                plan.doubts.append(row)


def _readings_of(text: str, said: datetime) -> list[_Reading]:
    """Read the clauses that name a time or a change."""
    clauses = clauses_of(text, said)
    periods = [one for clause in clauses for one in clause.periods]
    is_whole = len(periods) <= 1 and len(text) <= _SHORT
    readings = []
    for clause in clauses:
        if (change := change_in(text, clause, said)) or clause.periods:
            span = (0, len(text)) if is_whole else clause.sentence
            around = topic_of(without_times(text, span, periods))
            own = topic_of(without_times(text, clause.span, periods)) if periods[1:] else around
            readings.append(_Reading(clause, change, around, own if own.terms else around))
    return readings


def _plan(
    row: EpisodeRow, period: Period, clause: Clause, topic: Topic, said: datetime
) -> Plan | None:
    closed = bounded(period, said)
    if closed is None or closed.start is None or closed.end is None:
        return None
    return Plan(row, closed, closed.start, closed.end, clause.sentence, topic)


def _move(old: Plan, new: Plan) -> None:
    old.ended_by, old.is_moved = new.row, True
    new.earlier = (*new.earlier, *old.earlier, old)
    new.topic = new.topic.joined(old.topic)


def _only_asks(text: str, clause: Clause) -> bool:
    """Return whether a clause is like "what is on on Friday?", which makes no plan."""
    words = text[slice(*clause.span)]
    is_question = words.endswith("?") or bool(_QUESTION.match(words))
    return is_question and (not _MENTIONS_A_PLAN.search(words) or _asks_for_agenda(words))


def _asks_for_agenda(words: str) -> bool:
    return bool(re.search(r"\b(?:calendar|agenda|diary|schedule|plans|look like)\b", words, re.I))


def _names_old_time(text: str, clause: Clause) -> bool:
    return bool(re.match(r"\s*(?:not|instead of|(?:it )?was)\b", text[slice(*clause.span)], re.I))


def _is_anothers(plan: Plan, row: EpisodeRow, clause: Clause) -> bool:
    """Return whether two speakers each speak of a plan of their own."""
    speakers = {(one.speaker or "user").lower() for one in (plan.row, row)}
    return len(speakers) > 1 and bool(
        _OWN.search(row.text, *clause.span) and _OWN.search(plan.row.text, *plan.sentence)
    )


def _picks_a_day(period: Period, said: datetime) -> bool:
    """Return whether a period says which plan is meant, and not when the news came."""
    return bool(period.start and period.start > said) or any(map(str.isdigit, period.text))


def _is_day_of(plan: Plan, period: Period) -> bool:
    """Return whether a period picks out a plan. In "Friday's was cancelled", the tense misleads."""
    day = rf"{WEEKDAYS[plan.start.weekday()]}(['’]s)?|the {plan.start.day}[a-z]{{2}}"
    if re.fullmatch(rf"(on |from )?({day})", period.text.lower()):
        return True
    if period.start and period.start.timetuple()[1:3] == plan.start.timetuple()[1:3]:
        return True
    return bool(period.start and period.end and period.start < plan.end and plan.start < period.end)
