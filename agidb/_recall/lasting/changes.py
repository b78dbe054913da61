"""Whether a statement still holds, by all that was said after it. No model is needed."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from agidb._base.instants import LATEST
from agidb._context import Context
from agidb._encode.passages import sentence_spans
from agidb._encode.statements import Mark
from agidb._encode.words import fold, split_words, terms_of
from agidb._floors.episodic.agenda import Agenda
from agidb._floors.episodic.plans import Plan
from agidb._floors.semantic.facts.replacement import announces_change
from agidb._floors.semantic.facts.timeline import NOW_KNOWN, Timeline
from agidb._floors.semantic.updates.heuristics import hold_together, uncued_chance
from agidb._floors.semantic.updates.linker import may_update
from agidb._kernel.slots import Scope
from agidb._recall.lasting.index import Statement, Statements
from agidb._recall.lasting.sources import Sources
from agidb._store.memos import bounded
from agidb._store.tables import episodes, sentence_marks, verdicts
from agidb._store.tables.claims import ClaimRow
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.verdicts import LIKELY, PLAUSIBLE
from agidb.types.profile import Section

_PERSONAL = "default"  # the one namespace that is no project's
_FROM_FILES = ("bootstrap", "git")  # sources whose prose would crowd out what people said
_MAX_STEPS = 8  # from a statement to what replaced it
_NEAREST = 3  # later statements that one is read against, where the judge has not been
_ONE_TOPIC = 0.4  # the similarity of two statements that need share no word
_MAX_CACHED = 1 << 14


class Standing(NamedTuple):
    """A statement that has not been replaced."""

    statement: Statement
    row: EpisodeRow
    doubts: dict[str, float]
    """The chance that each of some later episodes replaces it, by id."""

    @property
    def text(self) -> str:
        return self.row.text[self.statement.mark.start : self.statement.mark.end]


class _Update(NamedTuple):
    chance: float
    later: EpisodeRow
    start: int | None = None
    """Of the sentence with the news, if that is known."""


def is_convention(row: EpisodeRow, mark: Mark) -> bool:
    """Return whether this is a decision of a project, which binds its user whoever made it."""
    if mark.kind != Section.DECISION or row.namespace == _PERSONAL or row.source in _FROM_FILES:
        return False
    words = {word.folded for _, word in split_words(row.text[mark.start : mark.end])}
    return words.isdisjoint(("i", "im", "my"))


class Changes:
    """Follows the statements of one snapshot, as things stood at `as_of`."""

    def __init__(
        self, context: Context, timeline: Timeline, statements: Statements, as_of: int, now: int
    ) -> None:
        self._context, self._timeline, self._snapshot = context, timeline, timeline.snapshot
        self._statements, self._as_of, self._now = statements, as_of, now
        self.sources = Sources(timeline)

    def row(self, seq: int) -> EpisodeRow:
        return self.sources[seq].row

    def current(self, statement: Statement, sure: float) -> Standing | None:
        """Return the statement, or the sentence that took its place, or None if it just ended.

        An update with a chance below `sure` only casts doubt, unless it says that it is a change.
        """
        for _ in range(_MAX_STEPS):
            row = self.row(statement.seq)
            updates = self._updates(statement, row)
            if updates is None:
                return None
            if not updates:
                return Standing(statement, row, {})
            endings = [one for one in updates if _ends(one, sure)]
            if not endings:
                doubts = {one.later.id: one.chance for one in sorted(updates)}
                return Standing(statement, row, doubts)
            _, later, start = max(endings, key=lambda one: (one.start is not None, one.chance))
            spans = sentence_spans(later.text)
            if start is None and len(spans) > 1:
                return None
            start, end = next((span for span in spans if span[1] > (start or 0)), spans[-1])
            mark = statement.mark._replace(start=start, end=end)
            statement = Statement(later.seq, later.slot_at(start), mark)
        return None

    def _updates(self, statement: Statement, row: EpisodeRow) -> list[_Update] | None:
        """Return what may replace a statement, or None if it was retracted or has run out."""
        mark, known_at = statement.mark, self._timeline.known_at
        if row.superseded_by and (
            new := episodes.successors(self._snapshot, [row.seq], self._as_of, known_at)
        ):
            return [_Update(1, self.row(new[row.seq]))]
        _, stated, judged = self.sources[row.seq]
        updates = self._by_claims(row, mark, stated) if stated else []
        if updates is None:
            return None
        for one, _, at in judged:
            if at <= self._as_of and one.start < mark.end and mark.start < one.end:
                updates.append(_Update(one.chance, self.row(one.later), one.later_start))
        for plan in self.plans_in(statement):
            updates += [_Update(1, plan.ended_by)] if plan.ended_by else []
            updates += [_Update(PLAUSIBLE, later) for later in plan.doubts]
        return [*updates, *self._unjudged(statement, row)]

    def _by_claims(
        self, row: EpisodeRow, mark: Mark, claims: list[ClaimRow]
    ) -> list[_Update] | None:
        """Return what overrules a sentence's claims, or None if they no longer count."""
        timeline = self._timeline
        text = fold(row.text[mark.start : mark.end])
        is_whole = mark.end - mark.start >= len(row.text.strip())
        stated = [
            claim
            for claim in claims
            if claim.known_from <= timeline.known_at
            and (claim.known_to > timeline.known_at or claim.retraction is not None)
            and (is_whole or fold(claim.object) in text)
        ]
        held = [c for c in timeline.known(stated) if not c.said_at < c.valid_to <= self._now]
        if stated and not held:
            return None
        asserted = [claim for claim in held if not claim.negated] or held
        rivals = [timeline.overruling(claim, self._now) for claim in asserted]
        return [
            _Update(1 if all(rivals) else PLAUSIBLE, self.row(rival.episode))
            for rival in rivals
            if rival and rival.episode != row.seq and rival.said_at <= self._as_of
        ]

    def plans_in(self, statement: Statement) -> list[Plan]:
        """Return what the agenda has of a plan, with what has become of it."""
        mark = statement.mark
        own = self._plans.get(statement.seq, []) if mark.kind == Section.PLAN else []
        return [plan for plan in own if mark.start <= plan.period.span[0] < mark.end]

    @cached_property
    def _plans(self) -> dict[int, list[Plan]]:
        plans: dict[int, list[Plan]] = {}
        columns = self._statements.columns
        marked = columns["seq"][columns["kind"] == sentence_marks.KINDS.index(Section.PLAN)]
        agenda = Agenda(self._timeline, self._context.calendar, self._as_of)
        for plan in agenda.plans(self._now, also=marked.tolist()):  # past ones may have been ended
            plans.setdefault(plan.row.seq, []).append(plan)
        return plans

    def _unjudged(self, statement: Statement, row: EpisodeRow) -> Iterator[_Update]:
        """Yield the updates that words suggest, among those that the judge has not read."""
        timeline, of_self = self._timeline, statement.mark.kind != Section.DECISION
        is_present = self._as_of >= LATEST - 1 and timeline.known_at == NOW_KNOWN
        cached, key = (
            self._statements.updates if is_present else {},
            (row.seq, statement.mark.start),
        )
        if (found := cached.get(key)) is None:
            found = list(self._by_words(statement, row, is_present))
            bounded(cached, _MAX_CACHED)[key] = found
        for (seq, _, mark), chance in found:
            later = self.row(seq)
            if (
                may_update(self._context, later, row, of_self)
                and not verdicts.judged_among(self._snapshot, [seq])
                and (row.seq, seq) not in timeline.dismissed
                and not hold_together(timeline, row.seq, later)
            ):
                yield _Update(chance, later, mark.start)

    def _by_words(
        self, statement: Statement, row: EpisodeRow, is_present: bool
    ) -> Iterator[tuple[Statement, float]]:
        """Yield those of the nearest later statements that read like an update, and the chances."""
        chances, start = self._statements.chances, statement.mark.start
        near = [
            (one, similarity, (row.seq, start, one.seq, one.mark.start))
            for place, similarity in self._nearest(statement, row, is_present)
            if (one := self._statements[place]).seq != row.seq
        ]
        known = {pair: chance for *_, pair in near if (chance := chances.get(pair)) is not None}
        unread = {one.seq for one, _, pair in near if pair not in known}
        texts = sentence_marks.unjudged_texts(self._snapshot, unread) if unread else {}
        text = row.text[start : statement.mark.end]
        for one, similarity, pair in near:
            if pair not in known and one.seq in texts:
                news = texts[one.seq][one.mark.start : one.mark.end]
                known[pair] = _chance_by_words(self._snapshot.encoder, text, news, similarity)
                bounded(chances, _MAX_CACHED)[pair] = known[pair]
            if known.get(pair, 0) >= PLAUSIBLE:
                yield one, known[pair]

    def _nearest(
        self, statement: Statement, row: EpisodeRow, is_present: bool
    ) -> list[tuple[int, float]]:
        """Return the places nearest to a statement, its own too, of those said since."""
        store, known = self._snapshot.slots, self._statements
        if is_present:
            return known.subset.nearest_since(store, statement.slot, row.at, _NEAREST + 1)
        spaces, known_at = self._snapshot.space_numbers, self._timeline.known_at
        scope = Scope(spaces, since=row.at, until=self._as_of + 1, known_at=known_at)
        places = np.flatnonzero(store.admitted(known.slots, scope))
        (prefix,) = store.prefixes(np.array([statement.slot], np.uint32))
        return known.subset.nearest(store, prefix, places, _NEAREST + 1)


def _chance_by_words(encoder: str, earlier: str, later: str, similarity: float) -> float:
    """Return the chance of an update, where no cue and no judge has brought two texts together.

    Among many statements some always sound like news, so the later must say that it is a change.
    """
    if similarity < _ONE_TOPIC and set(terms_of(earlier)).isdisjoint(terms_of(later)):
        return 0
    if fold(earlier) == fold(later):
        return 0
    chance = uncued_chance(encoder, earlier, later, similarity)
    return chance if not chance or announces_change(later) else PLAUSIBLE * (chance >= LIKELY)


def _ends(update: _Update, sure: float) -> bool:
    is_announced = update.chance >= LIKELY and announces_change(update.later.text)
    return is_announced or update.chance >= sure
