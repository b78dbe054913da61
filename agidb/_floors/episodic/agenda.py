"""The agenda: episodes by the time that they mention. It is derived on each call, with no model."""

from collections.abc import Iterable
from dataclasses import fields
from datetime import timedelta

import numpy as np

from agidb._base.instants import DAY, LATEST, Calendar, instant_of
from agidb._context import Context
from agidb._encode.words import terms_of
from agidb._floors.episodic.plans import Follower, Plan
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.facts.void_claims import is_plan
from agidb._kernel.postings import IMPACT_BITS
from agidb._kernel.slots import Scope
from agidb._language.plans.changes import INDEXED_WORDS
from agidb._language.plans.mentions import RECENT
from agidb._language.plans.topics import topic_of, with_synonyms
from agidb._store.index import derived_tables, postings
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.episodes import AgendaEntry, Episode

_YEAR = 366 * DAY
_MAX_DELAY = 120 * DAY  # how long before the period a plan may have been, and be moved into it
_MAX_HOLDERS = 300  # a word in more passages than this ties nothing to a plan
_TOPIC_CHARACTERS = 400
_MAX_UNDER_WAY = timedelta(days=3)  # "this weekend" is a plan, and "this year" is none


def agenda(
    context: Context, vocabulary: Vocabulary, start: object, end: object
) -> list[AgendaEntry]:
    calendar = context.calendar
    now = calendar.moment(calendar.now())
    first, last = calendar.period("start", now if start is None else start, "end", end)
    with context.read(signatures=True) as snapshot:
        timeline = Timeline(snapshot, vocabulary.ontology(snapshot), context.user, LATEST - 1)
        plans = Agenda(timeline, calendar, LATEST - 1).plans(first)
    return [_entry(plan, calendar) for plan in standing(plans, first, last)]


def standing(plans: Iterable[Plan], start: int, end: int) -> list[Plan]:
    """Return the plans of a period that still hold, soonest first, and each only once."""
    kept: dict[object, Plan] = {}
    for plan in sorted(plans, key=lambda plan: (plan.start, plan.end, plan.row.order)):
        first, last = instant_of(plan.start), instant_of(plan.end)
        is_background = first <= plan.row.at < last and plan.end - plan.start > _MAX_UNDER_WAY
        is_within = first < end and (first >= start if is_background else last > start)
        if is_within and not plan.ended_by:
            kept[plan.start, plan.end, plan.row.speaker, plan.topic.terms or plan.row.seq] = plan
    return list(kept.values())


class Agenda:
    """Finds the plans of one snapshot, as things stood at `as_of`."""

    def __init__(self, timeline: Timeline, calendar: Calendar, as_of: int) -> None:
        self._timeline, self._snapshot = timeline, timeline.snapshot
        self._calendar, self._as_of = calendar, as_of
        self._scope = Scope(
            self._snapshot.space_numbers, until=as_of + 1, known_at=timeline.known_at
        )

    def plans(self, start: int) -> list[Plan]:
        """Return the plans from `start` on, and some before it, with what has become of each."""
        dated = episodes.by_seq(self._snapshot, self._dated(start - _MAX_DELAY))
        return self.followed(dated, self._news_of(dated.values())) if dated else []

    def followed(self, dated: dict[int, EpisodeRow], news: set[int]) -> list[Plan]:
        """Return the plans of these episodes, as the `news` and the known updates leave them."""
        links, replaced, retracted = self._links(dated)
        unread = news.union(later for _, later in links).difference(dated)
        rows = dated | episodes.by_seq(self._snapshot, unread)
        follower = Follower(self._calendar, links, self._turn_before)
        plans = follower.plans((r for r in rows.values() if r.seq not in retracted), set(dated))
        for plan in plans:
            plan.ended_by = plan.ended_by or rows.get(replaced.get(plan.row.seq, 0))
        return plans

    def _dated(self, start: int) -> set[int]:
        """Return the episodes that name a time from `start` on, or whose year may be misread."""
        found = derived_tables.mentioned_after(self._snapshot, start - _YEAR, _YEAR)
        if not found:
            return set()
        firsts, lasts, slots = np.array(found, np.int64).T
        slots = slots.astype(np.uint32)
        rows = self._snapshot.slots.rows(slots)
        lasts = np.where(lasts == LATEST, firsts, lasts)
        is_distant = lasts < rows["at"] - RECENT.days * DAY
        wanted = ((lasts > start) | is_distant) & self._snapshot.slots.admitted(slots, self._scope)
        return set(rows["episode"][wanted].tolist())

    def _news_of(self, dated: Iterable[EpisodeRow]) -> set[int]:
        """Return the later episodes with a word of change, or with a rare word of some plan."""
        since, terms = LATEST, set[str]()
        for row in dated:
            since = min(since, row.at)
            terms |= with_synonyms(topic_of(row.text[:_TOPIC_CHARACTERS]).terms)
        counts = postings.counts(self._snapshot, terms)
        wanted = {term for term, count in counts.items() if count <= _MAX_HOLDERS}
        lists = postings.entries(self._snapshot, [*wanted.union(terms_of(INDEXED_WORDS))])
        slots = np.unique(np.concatenate(lists) >> np.uint32(IMPACT_BITS))
        rows = self._snapshot.slots.rows(slots[self._snapshot.slots.admitted(slots, self._scope)])
        return set(rows["episode"][rows["at"] >= since].tolist())

    def _links(
        self, dated: dict[int, EpisodeRow]
    ) -> tuple[dict[tuple[int, int], float], dict[int, int], set[int]]:
        """Return the chances of updates, the episodes' successors, and those that are retracted."""
        snapshot, timeline, known_at = self._snapshot, self._timeline, self._timeline.known_at
        links: dict[tuple[int, int], float] = {}
        for verdict, _, at in verdicts.on_episodes(snapshot, dated, known_at):
            if at <= self._as_of:
                pair = verdict.earlier, verdict.later
                links[pair] = max(links.get(pair, 0), verdict.chance)
        stated = claims.of_episodes(snapshot, dated, implied=False)
        known = timeline.known(stated)
        for claim in filter(is_plan, known):
            rival = timeline.overruling(claim, claim.valid_from)
            if rival and claim.said_at < rival.said_at <= self._as_of:
                pair = claim.episode, rival.episode
                links[pair] = max(links.get(pair, 0), verdicts.LIKELY)
        links |= {pair: 0 for pair in timeline.dismissed if pair[0] in dated}
        replaced = episodes.successors(snapshot, dated, self._as_of, known_at)
        links |= dict.fromkeys(replaced.items(), 1)
        retracted = {
            c.episode for c in stated if c.retraction is not None and c.known_to <= known_at
        }
        return links, replaced, retracted.difference(claim.episode for claim in known)

    def _turn_before(self, row: EpisodeRow) -> EpisodeRow | None:
        before = episodes.adjacent_turn(self._snapshot, row, before=True)
        return before if before and before.recorded_at <= self._timeline.known_at else None


def _entry(plan: Plan, calendar: Calendar) -> AgendaEntry:
    episode = plan.row.record(calendar)
    earlier = {old.row.seq: old.row for old in plan.earlier}
    return AgendaEntry(
        **{field.name: getattr(episode, field.name) for field in fields(Episode)},
        start=plan.start,
        end=plan.end,
        when=plan.period.text,
        snippet=plan.row.text[slice(*plan.sentence)].strip(),
        moved_from=tuple(row.record(calendar) for row in earlier.values()),
        updated_by=tuple(dict.fromkeys(row.id for row in plan.doubts)),
    )
