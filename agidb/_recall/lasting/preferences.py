"""The preferences, constraints and instructions that bear on a cue.

A request seldom resembles them, so they are ranked among themselves, apart from all other turns.
"""

import math
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import LATEST
from agidb._context import Context
from agidb._encode import heads
from agidb._encode.encoders import WITH_MODELS
from agidb._encode.statements import ASKS
from agidb._encode.words import fold
from agidb._floors.semantic.facts.timeline import Timeline
from agidb._floors.semantic.updates.linker import decoder, person_of, signs_of
from agidb._recall.cue import Cue
from agidb._recall.lasting.changes import Changes, Standing, is_convention
from agidb._recall.lasting.index import Guides, Statements
from agidb._recall.ranking import MAX_INEXACT, tier_of
from agidb._recall.request import Request, Scopes
from agidb._recall.updates import MAX_IN_DOUBT
from agidb._store.store import Snapshot
from agidb._store.tables import media
from agidb.types.recall import Match

Floats = NDArray[np.float32]

MAX_PREFERENCES = 6

_MAX_GENERAL, _MAX_SAFETY = 3, 3  # that lead, whatever else is nearer to the cue
_MAX_CUE_WORDS = 256
_REPLACED, _SAFETY_REPLACED = 0.5, 0.8  # an allergy that is dropped in error does harm
_A_REQUEST = 0.3  # the chance from which a cue is taken for one
_NEAREST = 48  # statements that are scored, beside those that apply always
_TURN = 3.0  # the say of what the request calls for, against the request itself
_BY_SURENESS, _SUREST = 0.025, 0.998  # on the log-odds of its mark

# The similarity that a statement needs. A request is owed the benefit of the doubt.
_FOR_A_REQUEST, _FOR_A_QUESTION, _FOR_SAFETY = 0.16, 0.42, 0.12
_OF_THE_BEST = 0.55
_SHARED_WORD = 0.55  # the similarity of two lanes that hold one word, with any encoder


def asks_of(encoder: str, cue: Cue) -> dict[str, float]:
    """Return the chance of each thing that a cue may ask for."""
    logits = heads.logits("cues", encoder, cue.words[:_MAX_CUE_WORDS], cue.vectors)
    odds = dict(zip(ASKS, map(math.exp, logits.tolist()[:-1]), strict=True))
    total = sum(odds.values())
    return {ask: one / total for ask, one in odds.items()}


class Preferences:
    def __init__(self, context: Context) -> None:
        self._context, self._encoder = context, context.store.settings.encoder

    def bearing_on(
        self,
        timeline: Timeline,
        known: Statements,
        cue: Cue,
        asks: dict[str, float],
        request: Request,
        scopes: Scopes,
    ) -> tuple[Match, ...]:
        snapshot, context = timeline.snapshot, self._context
        guides = _eligible(snapshot, known, cue, asks, request, scopes)
        if not len(guides.places) and not guides.always:
            return ()
        groups = list(self._groups(snapshot, known, guides, cue, asks))
        changes = Changes(context, timeline, known, request.as_of, request.now)
        seqs, speakers = known.columns["seq"], known.columns["speaker"]
        changes.sources.read_ahead(seqs.item(at) for places, most in groups for at in places[:most])
        found: dict[str, Match] = {}
        tried: set[int] = set()
        for places, most in groups:
            most = min(len(found) + most, MAX_PREFERENCES)
            for place in places:
                if len(found) == most:
                    break
                statement = known[place]
                row, mark = changes.row(statement.seq), statement.mark
                if place in tried or _wording(row.text[mark.start : mark.end]) in found:
                    continue
                tried.add(place)
                applies = (
                    person_of(context, row) == context.user
                    or request.filters.terms
                    or speakers[place] in cue.speakers.named
                    or is_convention(row, mark)
                )
                sure = _SAFETY_REPLACED if known.columns["is_safety"][place] else _REPLACED
                if not applies or not (standing := changes.current(statement, sure)):
                    continue
                if standing.statement is not statement:
                    slot = np.array([standing.statement.slot], np.uint32)
                    if not snapshot.slots.admitted(slot, scopes.matches)[0]:
                        continue
                found.setdefault(_wording(standing.text), self._match(standing))
        return tuple(found.values())

    def _groups(
        self,
        snapshot: Snapshot,
        known: Statements,
        guides: Guides,
        cue: Cue,
        asks: dict[str, float],
    ) -> Iterator[tuple[list[int], int]]:
        """Yield matters of safety, general instructions and the rest, with the most of each."""
        query, prefix = self._query(cue)
        nearest = known.subset.nearest(snapshot.slots, prefix, guides.places, _NEAREST)
        near = sorted({place for place, _ in nearest}.union(guides.always))
        scores: list[float] = self._scores(snapshot, known.slots.take(near), cue, query).tolist()
        scored, columns = dict(zip(near, scores, strict=True)), known.columns
        sureness, is_safety = columns["guides"].item, columns["is_safety"].item

        def rank(place: int) -> float:
            sure = min(sureness(place), _SUREST)
            return -scored[place] - _BY_SURENESS * math.log(sure / (1 - sure))

        is_request = asks["request"] >= _A_REQUEST
        least = _FOR_A_REQUEST if is_request else _FOR_A_QUESTION
        least = max(least, _OF_THE_BEST * max(scores))
        for_safety = least
        if is_request:  # words alone cannot tell that a dinner has to do with an allergy
            for_safety = _FOR_SAFETY if self._encoder in WITH_MODELS else -1
        safety = [at for at in near if scored[at] >= for_safety and is_safety(at)]
        yield sorted(safety, key=rank), _MAX_SAFETY
        if asks["request"] + asks["fact"] >= 0.2:
            is_general = columns["is_general"].item
            yield sorted(filter(is_general, near), key=rank), _MAX_GENERAL
        yield sorted([at for at in near if scored[at] >= least], key=rank), MAX_PREFERENCES

    def _query(self, cue: Cue) -> tuple[Floats | None, NDArray[np.uint8]]:
        """Return the cue's direction, turned towards what such a request calls for, and its prefix.

        Only a built-in model has such a turn.
        """
        if self._encoder not in WITH_MODELS:
            return None, cue.plain_prefix
        query, fit = heads.unit(cue.vectors.sum(axis=0)), heads.fit_of(self._encoder)
        turned = query + _TURN * (query @ fit["turn, in"] @ fit["turn, out"])
        query = heads.unit(turned.astype(np.float32))
        return query, self._context.signer.projection.prefix(query)

    def _scores(
        self, snapshot: Snapshot, slots: NDArray[np.uint32], cue: Cue, query: Floats | None
    ) -> Floats:
        if query is None:
            lanes = snapshot.slots.match_lanes(cue.lanes, slots)
            shared: Floats = cue.lane_rarities @ (lanes >= _SHARED_WORD)
            return shared
        signs = signs_of(snapshot.slots.prefixes(slots))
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


def _eligible(
    snapshot: Snapshot,
    known: Statements,
    cue: Cue,
    asks: dict[str, float],
    request: Request,
    scopes: Scopes,
) -> Guides:
    """Return the statements in scope that are the user's or a named speaker's, or are decisions.

    Under a filter on terms, the filter alone says whose they are. The user's tastes have no
    bearing on a question about somebody else.
    """
    named, own = cue.speakers.named, cue.speakers.own
    is_of_another = bool(named) and not own and asks["request"] < _A_REQUEST
    guides = (
        known.all_guides
        if request.filters.terms
        else known.guides_of(named, only_theirs=is_of_another)
    )
    if request.filters.is_narrowed or request.known_at < LATEST - 1:
        places = np.union1d(guides.places, guides.always).astype(np.intp)
        return known.guides_at(places[snapshot.slots.admitted(known.slots[places], scopes.matches)])
    return guides


def _wording(text: str) -> str:
    return fold(text).rstrip(".!")
