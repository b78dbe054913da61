"""The agenda: episodes by the time that they mention. It is derived on each call, with no model."""

from collections.abc import Callable, Iterable
from dataclasses import fields
from datetime import timedelta

from agidb._base.instants import LATEST, Calendar, instant_of
from agidb._context import Context
from agidb._floors.episodic.plan_index import PlanIndex
from agidb._floors.episodic.plans import MAX_CHARACTERS, Follower, Plan
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.facts.void_claims import is_plan
from agidb._language.plans.changes import may_change, may_move
from agidb._language.plans.mentions import may_name_day_of_month
from agidb._store.memos import bounded
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.episodes import EpisodeRow
from agidb.types.episodes import AgendaEntry, Episode

_MAX_READINGS, _MAX_TESTED = 1 << 12, 1 << 16  # episodes, kept until the store changes
_MAX_UNDER_WAY = timedelta(days=3)  # "this weekend" is a plan, and "this year" is none


def agenda(
    context: Context, vocabulary: Vocabulary, start: object, end: object
) -> list[AgendaEntry]:
    calendar = context.calendar
    now = calendar.moment(calendar.now())
    first, last = calendar.period("start", now if start is None else start, "end", end)
    with context.read(signatures=True) as snapshot:
        timeline = Timeline(snapshot, vocabulary.ontology(snapshot), context.user, LATEST - 1)
        plans = Agenda(timeline, calendar, LATEST - 1).plans(first, last)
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
        readings = bounded(self._snapshot.kept((Follower, calendar.zone), dict), _MAX_READINGS)
        self._as_of, self._follower = as_of, Follower(calendar, self._turn_before, readings)

    def plans(
        self, start: int, end: int = LATEST, *, also: Iterable[int] = (), terms: Iterable[str] = ()
    ) -> list[Plan]:
        """Return the plans of a period, of the episodes in `also`, and those with the `terms`.

        Each has what became of it. Other plans come too, but their news may not have been read.

        The plans that are asked for bring in the news that may concern them, and each change
        brings in the other plans that it may mean, until nothing is new.
        """
        snapshot = self._snapshot
        index = PlanIndex(snapshot, self._as_of, self._timeline.known_at, start, end)
        named = index.planning.intersection(also) | index.holding(terms)
        leaning = self._having(index.leaning(), _may_lean)
        rows: dict[int, EpisodeRow] = {}
        plans: list[Plan] = []
        unread, seen, tested = named | index.due | leaning, set[object](), set[int]()
        while unread:
            rows |= episodes.by_seq(snapshot, unread)
            plans = self.followed(rows)
            wanted = (p for p in plans if p.row.seq in named or index.is_due(p) or p.is_changed)
            fresh = [plan for plan in wanted if plan.is_ahead and _key(plan) not in seen]
            news = index.news_of(fresh).difference(tested, rows) if fresh else set()
            inquiries = self._follower.inquiries - seen
            seen.update(map(_key, fresh), inquiries)
            tested |= news
            unread = (self._replaced_by(unread) & index.planning).union(
                self._having(news, may_change), *map(index.rivals, inquiries)
            )
            unread.difference_update(rows)
        return plans

    def followed(self, dated: dict[int, EpisodeRow]) -> list[Plan]:
        """Return the plans of these episodes, as they and the known updates leave them."""
        links, replaced, retracted = self._links(dated)
        unread = {later for _, later in links}.difference(dated)
        rows = dated | episodes.by_seq(self._snapshot, unread)
        plans = self._follower.plans((r for r in rows.values() if r.seq not in retracted), links)
        for plan in plans:
            plan.ended_by = plan.ended_by or rows.get(replaced.get(plan.row.seq, 0))
        return plans

    def _having(self, seqs: set[int], test: Callable[[str], bool]) -> set[int]:
        """Return the episodes whose text passes a test."""
        passes: dict[int, bool] = bounded(self._snapshot.kept(test, dict), _MAX_TESTED)
        for seq, _, text in episodes.spoken(self._snapshot, seqs.difference(passes)):
            passes[seq] = test(text[:MAX_CHARACTERS])
        return set(filter(passes.get, seqs))

    def _replaced_by(self, seqs: set[int]) -> set[int]:
        """Return the episodes that these supersede, or that a verdict says they update."""
        found = {old for _, old, _ in episodes.predecessors(self._snapshot, seqs)}
        for seq in seqs:
            known = verdicts.by_episode(self._snapshot, seq, self._timeline.known_at)
            found.update(verdict.earlier for verdict in known)
        return found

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


def _may_lean(text: str) -> bool:
    """Return whether a text may name a time that the index lacks, or has in the wrong month."""
    return may_move(text) or may_name_day_of_month(text)


def _key(plan: Plan) -> object:
    """Return all that decides which news may concern a plan."""
    return plan.row.seq, plan.start, plan.end, plan.topic.terms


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
