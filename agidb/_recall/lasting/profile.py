"""A profile: someone's lasting statements that still hold. It is derived on each call."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from agidb._base.instants import DAY, bounds_of
from agidb._context import Context
from agidb._encode.words import split_words, terms_of
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.updates.linker import person_of
from agidb._kernel.slots import Scope
from agidb._language.times import find_times
from agidb._recall.lasting.changes import Changes, Standing, is_convention, is_safety
from agidb._recall.lasting.index import Statement, StatementCache
from agidb.types.profile import (
    MIN_SURE,
    TITLES,
    Profile,
    ProfileEntry,
    Section,
    heading,
    line_of,
)
from agidb.types.prompt import size

_MIN_CHANCE = 0.55
_REPLACED = 0.95  # high, since a reader of a profile sees a doubt and its cause side by side
_MAX_UNMARKED = 20_000
_PLAN_LIFE = 90 * DAY  # after which a plan without a date is unsure
_MAX_IN_DOUBT = 0.55
_MAX_MISFITS = 8  # entries too long for the room that is left, before the search ends


class Profiler:
    def __init__(self, context: Context) -> None:
        self._context, self._cache = context, StatementCache(_MAX_UNMARKED)

    def within(
        self, timeline: Timeline, scope: Scope, name: str | None, as_of: int, now: int, budget: int
    ) -> Profile:
        """Return the profile that the statements in a scope give."""
        statements = self._cache.of(timeline.snapshot)
        changes = Changes(self._context, timeline, statements, as_of, now)
        subject = _Subject(self._context, timeline, changes, name)
        admitted = timeline.snapshot.slots.admitted(statements.slots, scope).tolist()
        times = timeline.snapshot.slots.rows(statements.slots)["at"].tolist()
        dated = [
            (at, one)
            for one, at, is_admitted in zip(statements.all, times, admitted, strict=True)
            if is_admitted and one.mark.chance >= _MIN_CHANCE and subject.may_concern(one)
        ]
        waiting = _by_priority(dated)
        room, misfits, unread = budget - size([heading(subject.name, len(waiting))]), 0, 0
        entries: dict[object, tuple[tuple[object, ...], ProfileEntry]] = {}
        for done, standing in _standing(waiting, changes, subject.is_concerned):
            key = (
                standing.row.speaker,
                *(w.folded for _, w in split_words(standing.text) if w.term),
            )
            if key in entries or not (entry := self._entry(standing, subject, changes, now)):
                continue
            is_first = all(one.section is not entry.section for _, one in entries.values())
            needed = size([line_of(entry), *[f"{TITLES[entry.section]}:"] * is_first])
            if needed <= room:
                order = list(Section).index(entry.section), standing.row.order, standing.statement
                entries[key], room = (order, entry), room - needed
            elif (misfits := misfits + 1) == _MAX_MISFITS:
                unread = len(waiting) - done
                break
        shown = tuple(entry for _, entry in sorted(entries.values(), key=lambda one: one[0]))
        return Profile(subject.name, shown, budget, misfits + unread)

    def _entry(
        self, standing: Standing, subject: "_Subject", changes: Changes, now: int
    ) -> ProfileEntry | None:
        """Return a statement's entry, unless it is a plan whose time has passed."""
        row, mark = standing.row, standing.statement.mark
        said, confidence = self._context.calendar.moment(row.at), mark.chance
        if mark.kind == Section.PLAN:
            periods = [plan.period for plan in changes.plans_in(standing.statement)]
            ends = [bounds_of(p)[1] for p in periods or find_times(standing.text, said, "future")]
            if ends and max(ends) <= now:
                return None
            if not ends and now - row.at > _PLAN_LIFE:
                confidence = min(confidence, _MAX_IN_DOUBT)
        if standing.doubts:
            confidence = min(confidence * (1 - max(standing.doubts.values())), _MAX_IN_DOUBT)
        return ProfileEntry(
            section=Section(mark.kind),
            text=standing.text,
            at=said,
            episode_id=row.id,
            confidence=round(confidence, 3),
            speaker=None if subject.said(row.seq) else row.speaker or self._context.user,
            updated_by=tuple(standing.doubts),
        )


class _Subject:
    """Whom a profile is of. It has what they said, and what others said that names them."""

    def __init__(
        self, context: Context, timeline: Timeline, changes: Changes, name: str | None
    ) -> None:
        self._context, self._names, self._changes = context, timeline.names, changes
        self._key = self._names.key(name or context.user)
        self._is_user = self._key == self._names.key(context.user)
        self.name = context.user if self._is_user or name is None else name
        concept = self._names.concept(self._key)
        spellings = [self.name, *((concept.name, *concept.aliases) if concept else ())]
        self._spellings = [] if self._is_user else [set(terms_of(one)) for one in spellings]
        self._speakers: dict[object, bool] = {}

    def may_concern(self, statement: Statement) -> bool:
        """Return False where the speaker alone rules a statement out, which saves reading it."""
        if self._is_user:
            person = self._context.first_person(statement.speaker)
            return self._is(person) or statement.mark.kind == Section.DECISION
        return True

    def is_concerned(self, statement: Statement) -> bool:
        if self.said(statement.seq):
            return True
        row, mark = self._changes.row(statement.seq), statement.mark
        if self._is_user:
            return is_convention(row, mark)
        terms = set(terms_of(row.text[mark.start : mark.end]))
        return any(one and one <= terms for one in self._spellings)

    def said(self, seq: int) -> bool:
        return self._is(person_of(self._context, self._changes.row(seq)))

    def _is(self, person: object) -> bool:
        if not isinstance(person, str):
            return False
        if person not in self._speakers:
            self._speakers[person] = self._names.key(person) == self._key
        return self._speakers[person]


def _by_priority(dated: Iterable[tuple[int, Statement]]) -> list[Statement]:
    """Order statements for a budget: the sure first, and the latest of each section in turn."""
    depths: Counter[tuple[bool, str]] = Counter()
    ranked = []
    for at, one in sorted(dated, key=lambda pair: (is_safety(pair[1]), pair[0]), reverse=True):
        group = (one.mark.chance < MIN_SURE, one.mark.kind)
        depths[group] += 1
        ranked.append(((group[0], depths[group], -one.mark.always, -at), one))
    return [one for _, one in sorted(ranked, key=lambda pair: pair[0])]


def _standing(
    statements: list[Statement], changes: Changes, is_concerned: Callable[[Statement], bool]
) -> Iterator[tuple[int, Standing]]:
    """Yield what stands of each statement, with how many have been read."""
    for done, statement in enumerate(statements, start=1):
        if is_concerned(statement) and (standing := changes.current(statement, _REPLACED)):
            yield done, standing
