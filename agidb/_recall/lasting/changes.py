"""Whether a statement still holds, by all that was said after it. No model is needed."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from agidb._context import Context
from agidb._encode.passages import sentence_spans
from agidb._encode.statements import Mark
from agidb._encode.words import fold, split_words, terms_of
from agidb._floors.episodic.agenda import Agenda
from agidb._floors.episodic.plans import Plan
from agidb._floors.semantic.facts.replacement import announces_change
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.updates.heuristics import hold_together, uncued_chance
from agidb._floors.semantic.updates.linker import may_update
from agidb._kernel.slots import Scope
from agidb._recall.lasting.index import Statement, Statements
from agidb._store.tables import claims, episodes, verdicts
from agidb._store.tables.episodes import EpisodeRow
from agidb._store.tables.verdicts import LIKELY, PLAUSIBLE
from agidb.types.profile import Section

_PERSONAL = "default"  # the one namespace that is no project's
_FROM_FILES = ("bootstrap", "git")  # sources whose prose would crowd out what people said
_MAX_STEPS = 8  # from a statement to what replaced it
_NEAREST = 3  # later statements that one is read against, where the judge has not been
_ONE_TOPIC = 0.4  # the similarity of two statements that need share no word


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


def is_safety(statement: Statement) -> bool:
    mark = statement.mark
    return mark.always >= 0.5 and mark.kind not in (Section.INSTRUCTION, Section.DECISION)


def is_convention(row: EpisodeRow, mark: Mark) -> bool:
    """Return whether this is a decision of a project, which binds its user whoever made it."""
    is_talk = row.namespace != _PERSONAL and row.source not in _FROM_FILES
    words = {word.folded for _, word in split_words(row.text[mark.start : mark.end])}
    return mark.kind == Section.DECISION and is_talk and words.isdisjoint(("i", "im", "my"))


class Changes:
    """Follows the statements of one snapshot, as things stood at `as_of`."""

    def __init__(
        self, context: Context, timeline: Timeline, statements: Statements, as_of: int, now: int
    ) -> None:
        self._context, self._timeline, self._snapshot = context, timeline, timeline.snapshot
        self._statements, self._as_of, self._now = statements, as_of, now
        self._rows: dict[int, EpisodeRow] = {}

    def row(self, seq: int) -> EpisodeRow:
        if seq not in self._rows:
            self._rows |= episodes.by_seq(self._snapshot, [seq])
        return self._rows[seq]

    def current(self, statement: Statement, sure: float) -> Standing | None:
        """Return the statement, or the sentence that took its place, or None if it just ended.

        An update with a chance below `sure` only casts doubt, unless it says that it is a change.
        """
        for _ in range(_MAX_STEPS):
            row = self.row(statement.seq)
            updates = self._updates(statement, row)
            if updates is None:
                return None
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
            statement = Statement(later.seq, later.slot_at(start), later.speaker, mark)
        return None

    def _updates(self, statement: Statement, row: EpisodeRow) -> list[_Update] | None:
        """Return what may replace a statement, or None if it was retracted or has run out."""
        timeline, snapshot, mark = self._timeline, self._snapshot, statement.mark
        if new := episodes.successors(snapshot, [row.seq], self._as_of, timeline.known_at):
            return [_Update(1, self.row(new[row.seq]))]
        text = fold(row.text[mark.start : mark.end])
        is_whole = mark.end - mark.start >= len(row.text.strip())
        stated = [
            claim
            for claim in claims.of_episodes(snapshot, [row.seq], implied=False)
            if claim.known_from <= timeline.known_at
            and (claim.known_to > timeline.known_at or claim.retraction is not None)
            and (is_whole or fold(claim.object) in text)
        ]
        held = [c for c in timeline.known(stated) if not c.said_at < c.valid_to <= self._now]
        if stated and not held:
            return None
        asserted = [claim for claim in held if not claim.negated] or held
        rivals = [timeline.overruling(claim, self._now) for claim in asserted]
        updates = [
            _Update(1 if all(rivals) else PLAUSIBLE, self.row(rival.episode))
            for rival in rivals
            if rival and rival.episode != row.seq and rival.said_at <= self._as_of
        ]
        updates += [
            _Update(one.chance, self.row(one.later), one.later_start)
            for one, _, at in verdicts.on_episodes(snapshot, [row.seq], timeline.known_at)
            if at <= self._as_of and one.start < mark.end and mark.start < one.end
        ]
        for plan in self.plans_in(statement):
            updates += [_Update(1, plan.ended_by)] if plan.ended_by else []
            updates += [_Update(PLAUSIBLE, later) for later in plan.doubts]
        return [*updates, *self._unjudged(statement, row)]

    def plans_in(self, statement: Statement) -> list[Plan]:
        """Return what the agenda has of a plan, with what has become of it."""
        mark = statement.mark
        own = self._plans.get(statement.seq, []) if mark.kind == Section.PLAN else []
        return [plan for plan in own if mark.start <= plan.period.span[0] < mark.end]

    @cached_property
    def _plans(self) -> dict[int, list[Plan]]:
        plans: dict[int, list[Plan]] = {}
        for plan in Agenda(self._timeline, self._context.calendar, self._as_of).plans(self._now):
            plans.setdefault(plan.row.seq, []).append(plan)
        return plans

    def _unjudged(self, statement: Statement, row: EpisodeRow) -> Iterator[_Update]:
        """Weigh by their words the nearest later statements that the judge has not read."""
        snapshot, timeline, known = self._snapshot, self._timeline, self._statements
        scope = Scope(
            snapshot.space_numbers, since=row.at, until=self._as_of + 1, known_at=timeline.known_at
        )
        places = np.flatnonzero(snapshot.slots.admitted(known.slots, scope))
        prefix = snapshot.slots.signatures(np.array([statement.slot], np.uint32))[0][0]
        similarities = snapshot.slots.match_prefixes(prefix, known.slots[places])
        text = row.text[statement.mark.start : statement.mark.end]
        for at in np.argsort(-similarities, kind="stable")[: _NEAREST + 1].tolist():
            seq, _, _, mark = known.all[places[at]]
            if seq == row.seq or verdicts.judged_among(snapshot, [seq]):
                continue
            later = self.row(seq)
            news = later.text[mark.start : mark.end]
            if (
                fold(news) != fold(text)
                and may_update(self._context, later, row, statement.mark.kind != Section.DECISION)
                and (row.seq, seq) not in timeline.dismissed
            ):
                chance = _chance_by_words(snapshot.encoder, text, news, float(similarities[at]))
                if chance >= PLAUSIBLE and not hold_together(timeline, row.seq, later):
                    yield _Update(chance, later, mark.start)


def _chance_by_words(encoder: str, earlier: str, later: str, similarity: float) -> float:
    """Return the chance of an update, where no cue and no judge has brought two texts together.

    Among many statements some always sound like news, so the later must say that it is a change.
    """
    if similarity < _ONE_TOPIC and set(terms_of(earlier)).isdisjoint(terms_of(later)):
        return 0
    chance = uncued_chance(encoder, earlier, later, similarity)
    return chance if announces_change(later) else PLAUSIBLE * (chance >= LIKELY)


def _ends(update: _Update, sure: float) -> bool:
    is_announced = update.chance >= LIKELY and announces_change(update.later.text)
    return is_announced or update.chance >= sure
