"""The agenda: episodes by the time that they mention. It is derived on each call, with no model."""

from collections.abc import Iterable
from dataclasses import fields
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import DAY, LATEST, Calendar, instant_of
from agidb._context import Context
from agidb._encode.words import terms_of
from agidb._floors.episodic.plans import MAX_CHARACTERS, Follower, Plan
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.facts.void_claims import is_plan
from agidb._kernel.postings import IMPACT_BITS
from agidb._kernel.slots import Scope
from agidb._language.plans.changes import INDEXED_WORDS, may_change
from agidb._language.plans.mentions import RECENT, may_name_day_of_month
from agidb._language.plans.topics import topic_of, with_synonyms
from agidb._store.index import derived_tables, postings
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.episodes import AgendaEntry, Episode

_Slots = NDArray[np.uint32]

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
        horizon = start - _MAX_DELAY
        planning, recalling = self._dated(horizon, start)
        if not (planning or recalling):
            return []
        dated = episodes.by_seq(self._snapshot, planning)
        near = self._near(dated.values(), horizon) | recalling
        return self.followed(dated, self._worth_reading(near - planning, recalling))

    def followed(self, dated: dict[int, EpisodeRow], news: set[int]) -> list[Plan]:
        """Return the plans of these episodes, as the `news` and the known updates leave them."""
        links, replaced, retracted = self._links(dated)
        unread = news.union(later for _, later in links).difference(dated)
        rows = dated | episodes.by_seq(self._snapshot, unread)
        follower = Follower(self._calendar, links, self._turn_before)
        plans = follower.plans(row for row in rows.values() if row.seq not in retracted)
        for plan in plans:
            plan.ended_by = plan.ended_by or rows.get(replaced.get(plan.row.seq, 0))
        return plans

    def _dated(self, horizon: int, start: int) -> tuple[set[int], set[int]]:
        """Return the episodes that may plan a time after `horizon`, and those that recall one."""
        found = derived_tables.mentioned_after(self._snapshot, horizon - _YEAR, _YEAR)
        firsts, lasts, slots = np.array(found, np.int64).reshape(-1, 3).T
        slots = slots.astype(np.uint32)
        rows = self._snapshot.slots.rows(slots)
        lasts, said = np.where(lasts == LATEST, firsts, lasts), rows["at"]
        # A date without a year may be next year's.
        may_recur = (said - _YEAR < lasts) & (lasts < said - RECENT.days * DAY)
        may_recur &= firsts > lasts - _YEAR + 2 * DAY
        admitted = self._snapshot.slots.admitted(slots, self._scope)
        is_recent = admitted & (lasts > horizon)
        is_plan = (is_recent & (lasts > np.minimum(said, start))) | (admitted & may_recur)
        return set(rows["episode"][is_plan].tolist()), set(rows["episode"][is_recent].tolist())

    def _near(self, dated: Iterable[EpisodeRow], horizon: int) -> set[int]:
        """Return the later episodes with a rare word of some plan, or with a word of change.

        Before `horizon`, a common word of change needs a word of a plan in or just before it.
        """
        since: dict[str, int] = {}  # when each term began to matter
        for row in sorted(dated, key=lambda row: row.at, reverse=True):
            topic = with_synonyms(topic_of(row.text[:_TOPIC_CHARACTERS]).terms)
            since |= dict.fromkeys(topic, row.at)
        lasting = {term for term, at in since.items() if at < horizon}
        changing = set(terms_of(INDEXED_WORDS))
        since |= dict.fromkeys(changing, min([horizon, *since.values()]))
        counts = postings.counts(self._snapshot, since)
        rare = {term for term, count in counts.items() if count <= _MAX_HOLDERS}
        slots, rows = self._holders(changing - rare, since)
        if len(slots) and lasting:
            tied = self._slots_of(list(lasting - changing))[0]
            is_tied = np.isin(slots, tied, kind="table") | np.isin(
                rows["previous"], tied, kind="table"
            )
            rows = rows[is_tied | (rows["at"] >= horizon)]
        return {*rows["episode"].tolist(), *self._holders(rare, since)[1]["episode"].tolist()}

    def _holders(self, wanted: set[str], since: dict[str, int]) -> tuple[_Slots, NDArray[np.void]]:
        """Return the slots, and their rows, that hold one of these terms from its time on."""
        terms = list(wanted)
        slots, sizes = self._slots_of(terms)
        rows = self._snapshot.slots.rows(slots)
        kept = rows["at"] >= np.repeat([since[term] for term in terms], sizes)
        kept &= self._snapshot.slots.admitted(slots, self._scope)
        return slots[kept], rows[kept]

    def _slots_of(self, terms: list[str]) -> tuple[_Slots, list[int]]:
        """Return the slots that hold each term, end to end, and how many each has."""
        lists = postings.entries(self._snapshot, terms)
        entries = np.concatenate([np.empty(0, np.uint32), *lists])
        return entries >> np.uint32(IMPACT_BITS), list(map(len, lists))

    def _worth_reading(self, seqs: set[int], dated: set[int]) -> set[int]:
        """Return those of the episodes whose words may change a plan, or make one after all."""
        return {
            seq
            for seq, _, text in episodes.spoken(self._snapshot, seqs)
            if may_change(text[:MAX_CHARACTERS]) or (seq in dated and may_name_day_of_month(text))
        }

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
