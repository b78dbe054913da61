"""The preferences, constraints and instructions that bear on a cue.

A request seldom resembles them, so they are ranked among themselves, apart from all other turns.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agidb._context import Context
from agidb._encode import heads
from agidb._encode.encoders import WITH_MODELS
from agidb._encode.statements import ASKS
from agidb._encode.words import fold
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.updates.linker import decoder, person_of, signs_of
from agidb._recall.cue import Cue
from agidb._recall.lasting.changes import Changes, Standing, is_convention, is_safety
from agidb._recall.lasting.index import Statement, StatementCache, Statements
from agidb._recall.ranking import MAX_INEXACT, tier_of
from agidb._recall.request import Request, Scopes
from agidb._recall.updates import MAX_IN_DOUBT
from agidb._store.store import Snapshot
from agidb._store.tables import media
from agidb.types.profile import Section
from agidb.types.recall import Match

Floats = NDArray[np.float32]

MAX_PREFERENCES = 6

_MAX_GENERAL, _MAX_SAFETY = 3, 3  # that lead, whatever else is nearer to the cue
_MAX_UNMARKED = 1000
_MAX_CUE_WORDS = 256
_MIN_GUIDES, _MIN_GENERAL = 0.4, 0.5
_REPLACED, _SAFETY_REPLACED = 0.5, 0.8  # an allergy that is dropped in error does harm
_NEAREST = 48  # statements that are scored
_TURN = 3.0  # the say of what the request calls for, against the request itself
_BY_SURENESS, _SUREST = 0.025, 0.998  # on the log-odds of its mark

# The similarity that a statement needs. A request is owed the benefit of the doubt.
_FOR_A_REQUEST, _FOR_A_QUESTION, _FOR_SAFETY = 0.16, 0.42, 0.12
_OF_THE_BEST = 0.55
_SHARED_WORD = 0.55  # the similarity of two lanes that hold one word, with any encoder


def asks_of(encoder: str, cue: Cue) -> dict[str, float]:
    """Return the chance of each thing that a cue may ask for."""
    logits = heads.logits("cues", encoder, cue.words[:_MAX_CUE_WORDS], cue.vectors)
    return dict(zip(ASKS, heads.softmax(logits[:-1]).tolist(), strict=True))


class Preferences:
    def __init__(self, context: Context) -> None:
        self._context, self._encoder = context, context.store.settings.encoder
        self.cache = StatementCache(_MAX_UNMARKED)

    def bearing_on(
        self, timeline: Timeline, cue: Cue, asks: dict[str, float], request: Request, scopes: Scopes
    ) -> tuple[Match, ...]:
        snapshot = timeline.snapshot
        known = self.cache.of(snapshot)
        places = np.flatnonzero(known.columns["guides"] >= _MIN_GUIDES)
        places = places[snapshot.slots.admitted(known.slots[places], scopes.matches)]
        if not request.filters.terms and len(places):
            places = places[self._of_the_asker(snapshot, known, places, cue)]
        if not len(places):
            return ()
        changes = Changes(self._context, timeline, known, request.as_of, request.now)
        found: dict[str, Match] = {}
        for statements, most in self._groups(snapshot, known, places, cue, asks):
            most = min(len(found) + most, MAX_PREFERENCES)
            for statement in statements:
                if len(found) == most:
                    break
                row = changes.row(statement.seq)
                is_own = person_of(self._context, row) == self._context.user
                speaker = snapshot.slots.rows(np.array([statement.slot], np.uint32))["speaker"][0]
                is_asked_for = request.filters.terms or speaker in cue.speakers.named
                applies = is_own or is_asked_for or is_convention(row, statement.mark)
                sure = _SAFETY_REPLACED if is_safety(statement) else _REPLACED
                if not applies or not (standing := changes.current(statement, sure)):
                    continue
                slot = np.array([standing.statement.slot], np.uint32)
                if snapshot.slots.admitted(slot, scopes.matches)[0]:
                    found.setdefault(fold(standing.text).rstrip(".!"), self._match(standing))
        return tuple(found.values())

    def _of_the_asker(
        self, snapshot: Snapshot, known: Statements, places: NDArray[np.intp], cue: Cue
    ) -> NDArray[np.bool_]:
        """Return which statements are the user's or a named speaker's, or are decisions."""
        speakers = snapshot.slots.rows(known.slots[places])["speaker"]
        numbers, firsts = np.unique(speakers, return_index=True)
        user = self._context.user
        own = [
            number
            for number, first in zip(numbers.tolist(), places[firsts].tolist(), strict=True)
            if self._context.first_person(known.all[first].speaker) == user
        ]
        is_own = np.isin(speakers, own + cue.speakers.named)
        return is_own | known.columns["is_decision"][places]  # type: ignore[no-any-return]

    def _groups(
        self,
        snapshot: Snapshot,
        known: Statements,
        places: NDArray[np.intp],
        cue: Cue,
        asks: dict[str, float],
    ) -> Iterator[tuple[list[Statement], int]]:
        """Yield matters of safety, general instructions and the rest, with the most of each."""
        query = self._query(cue)
        prefix = self._context.signer.projection.prefix(query)
        rough = snapshot.slots.match_prefixes(prefix, known.slots[places])
        always = places[known.columns["always"][places] >= 0.5]
        near = np.union1d(places[np.argsort(-rough, kind="stable")[:_NEAREST]], always[-_NEAREST:])
        scores = self._scores(snapshot, known.slots[near], cue, query)
        sure = known.columns["guides"][near].clip(0, _SUREST)
        order = np.argsort(-scores - _BY_SURENESS * np.log(sure / (1 - sure)), kind="stable")
        scored = [(scores[at], known.all[near[at]]) for at in order]
        is_request = asks["request"] >= 0.3
        least = _FOR_A_REQUEST if is_request else _FOR_A_QUESTION
        least = max(least, _OF_THE_BEST * scores.max())
        for_safety = least
        if is_request:  # words alone cannot tell that a dinner has to do with an allergy
            for_safety = _FOR_SAFETY if self._encoder in WITH_MODELS else -1
        yield [one for score, one in scored if is_safety(one) and score >= for_safety], _MAX_SAFETY
        if asks["request"] + asks["fact"] >= 0.2:
            yield [one for _, one in scored if _is_general(one)], _MAX_GENERAL
        yield [one for score, one in scored if score >= least], MAX_PREFERENCES

    def _query(self, cue: Cue) -> Floats:
        """Return the cue's direction, turned towards what such a request calls for."""
        query = heads.unit(cue.vectors.sum(axis=0))
        if self._encoder not in WITH_MODELS:
            return query
        fit = heads.fit_of(self._encoder)
        turned = query + _TURN * (query @ fit["turn, in"] @ fit["turn, out"])
        return heads.unit(turned.astype(np.float32))

    def _scores(
        self, snapshot: Snapshot, slots: NDArray[np.uint32], cue: Cue, query: Floats
    ) -> Floats:
        if self._encoder not in WITH_MODELS:
            lanes = snapshot.slots.match_lanes(cue.lanes, slots)
            shared: Floats = cue.lane_rarities @ (lanes >= _SHARED_WORD)
            return shared
        signs = signs_of(snapshot.slots.signatures(slots)[0])
        gists: Floats = np.einsum("ij,j->i", signs, np.einsum("ij,j->i", self._decoder, query))
        return gists

    @cached_property
    def _decoder(self) -> Floats:
        settings = self._context.store.settings
        return decoder(settings.projection, settings.dimensions)

    def _match(self, standing: Standing) -> Match:
        row, calendar = standing.row, self._context.calendar
        most = MAX_IN_DOUBT if standing.doubts else MAX_INEXACT
        confidence = min(standing.statement.mark.guides, most)
        return Match(
            episode_id=row.id,
            text=row.text,
            snippet=standing.text,
            at=calendar.moment(row.at),
            speaker=row.speaker,
            confidence=confidence,
            tier=tier_of(confidence),
            low_confidence=False,
            superseded=False,
            provenance=row.provenance(calendar),
            metadata=row.parsed_metadata(),
            media=media.parsed(row.media),
            updated_by=tuple(standing.doubts),
        )


def _is_general(statement: Statement) -> bool:
    mark = statement.mark
    return mark.kind == Section.INSTRUCTION and min(mark.always, mark.guides) >= _MIN_GENERAL
