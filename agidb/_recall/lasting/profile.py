"""A profile: someone's lasting statements that still hold. It is derived on each call."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from agidb._base import arguments
from agidb._base.instants import DAY, LATEST, bounds_of
from agidb._context import Context
from agidb._encode.words import terms_of, words_of
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.facts.vocabulary import Vocabulary
from agidb._floors.semantic.updates.linker import person_of
from agidb._kernel.slots import Scope
from agidb._language.times import find_times
from agidb._recall.lasting.changes import Changes, Standing, is_convention
from agidb._recall.lasting.index import Places, Statement, StatementCache, Statements
from agidb._store.tables import episodes
from agidb._store.tables.sentence_marks import KINDS
from agidb.types.profile import (
    MIN_SURE,
    PROFILE_BUDGET,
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
_MAX_PASSED_OVER = 500  # statements that add no entry, likewise; more under a large budget
_BATCH = 32


class Profiler:
    def __init__(self, context: Context, vocabulary: Vocabulary) -> None:
        self._context, self._vocabulary = context, vocabulary
        self._cache = StatementCache(context, _MAX_UNMARKED)

    def of(self, subject: object, as_of: object, known_at: object, token_budget: object) -> Profile:
        context, calendar = self._context, self._context.calendar
        name = context.masking.quiet.optional_label("subject", subject)
        said_by = calendar.optional("as_of", as_of, LATEST - 1)
        known = calendar.optional("known_at", known_at, LATEST - 1)
        now = min(known, calendar.now()) if as_of is None else said_by
        budget = PROFILE_BUDGET if token_budget is None else token_budget
        budget = arguments.checked_count("token_budget", budget, 1)
        with context.read(signatures=True) as snapshot:
            timeline = Timeline(snapshot, self._vocabulary.ontology(snapshot), context.user, known)
            scope = Scope(snapshot.space_numbers, until=said_by + 1, known_at=known)
            return self.within(timeline, scope, name, said_by, now, budget)

    def within(
        self, timeline: Timeline, scope: Scope, name: str | None, as_of: int, now: int, budget: int
    ) -> Profile:
        """Return the profile that the statements in a scope give."""
        statements = self._cache.of(timeline.snapshot)
        changes = Changes(self._context, timeline, statements, as_of, now)
        subject = _Subject(self._context, timeline, changes, name)
        wanted = timeline.snapshot.slots.admitted(statements.slots, scope)
        wanted &= (statements.columns["chance"] >= _MIN_CHANCE) & subject.may_concern(statements)
        waiting = np.flatnonzero(wanted)
        room, misfits, unread = budget - size([heading(subject.name, len(waiting))]), 0, 0
        patience = max(_MAX_PASSED_OVER, budget // 4)
        entries: dict[object, tuple[tuple[object, ...], ProfileEntry]] = {}
        ordered = subject.concerning(_by_priority(statements, waiting), statements)
        for tried, (done, statement) in enumerate(ordered):
            if tried - len(entries) >= patience:
                unread = len(waiting) - done + 1
                break
            standing = changes.current(statement, _REPLACED)
            if not standing:
                continue
            words = (word.folded for word in words_of(standing.text) if word.term)
            key = standing.row.speaker, *words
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
        self._snapshot = timeline.snapshot
        self._key = self._names.key(name or context.user)
        self._is_user = self._key == self._names.key(context.user)
        self.name = context.user if self._is_user or name is None else name
        concept = self._names.concept(self._key)
        spellings = [self.name, *((concept.name, *concept.aliases) if concept else ())]
        self._spellings = [] if self._is_user else [set(terms_of(one)) for one in spellings]
        self._speakers: dict[object, bool] = {}

    def may_concern(self, statements: Statements) -> NDArray[np.bool_] | bool:
        """Return False where the speaker alone rules a statement out, which saves reading it."""
        if not self._is_user:
            return True
        speakers = statements.columns["speaker"]
        is_user = np.bincount(speakers, minlength=1) > 0
        for number in (np.flatnonzero(is_user[1:]) + 1).tolist():
            is_user[number] = self._is(episodes.speaker_name(self._snapshot, number))
        found: NDArray[np.bool_] = statements.may_be_the_users | is_user[speakers]
        return found

    def concerning(
        self, slabs: Iterator[Places], statements: Statements
    ) -> Iterator[tuple[int, Statement]]:
        """Yield the statements that concern them, each with how many have been read by then.

        Of episodes that repeat each other, the first to concern them stands for all.
        """
        done, seen = 0, set[int]()
        for places in slabs:
            copies = self._snapshot.slots.rows(statements.slots[places])["digest"]
            copies = copies + statements.columns["start"][places]
            unseen = np.flatnonzero(~np.isin(copies, np.fromiter(seen, np.uint64)))
            numbered = zip(unseen.tolist(), copies[unseen].tolist(), strict=True)
            fresh = (pair for pair in numbered if pair[1] not in seen)
            while batch := list(islice(fresh, _BATCH)):
                read = [statements[places[at]] for at, _ in batch]
                self._changes.sources.read_ahead(one.seq for one in read)
                for (at, copy), statement in zip(batch, read, strict=True):
                    if copy not in seen and self._concerns(statement):
                        seen.add(copy)
                        yield done + at + 1, statement
            done += len(places)

    def _concerns(self, statement: Statement) -> bool:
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


def _by_priority(statements: Statements, places: Places) -> Iterator[Places]:
    """Order statements for a budget: the sure first, and the latest of each section in turn.

    They come in ever larger slabs, since few are read.
    """
    columns = statements.columns
    places = places[np.argsort(-columns["at"][places], kind="stable")]
    groups = (columns["chance"] < MIN_SURE) * np.uint8(len(KINDS)) + columns["kind"]
    keys = (2 * groups + ~columns["is_safety"])[places]
    order = np.argsort(keys, kind="stable")
    sections = np.split(
        places[order], np.searchsorted(keys[order], 2 * np.arange(1, 2 * len(KINDS)))
    )
    for turns in sections[: len(KINDS)], sections[len(KINDS) :]:
        start, end = 0, _BATCH
        while len(slab := np.concatenate(parts := [one[start:end] for one in turns])):
            depths = np.concatenate([np.arange(len(part)) for part in parts])
            ties = slab, ~columns["is_safety"][slab], -columns["at"][slab]
            yield slab[np.lexsort((*ties, -columns["always"][slab], depths))]
            start, end = end, 4 * end
