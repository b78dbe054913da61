"""A recall's arguments, checked, and the scope that they leave."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from agidb._base import arguments
from agidb._base.instants import EARLIEST, LATEST
from agidb._base.keywords import checked_member
from agidb._context import Context
from agidb._encode.media.sources import MediaSource
from agidb._floors.episodic.filters import Filters
from agidb._kernel.slots import Scope
from agidb._store.index import postings
from agidb._store.store import Snapshot
from agidb.errors import InputError
from agidb.types.prompt import DEFAULT_BUDGET
from agidb.types.recall import Tier


@dataclass(slots=True)
class Request:
    cue: str
    k: int
    now: int
    """The present of the question: `as_of`, or else `known_at`, or else the clock."""
    as_of: int
    known_at: int
    filters: Filters
    min_confidence: float
    tier_floor: Tier
    token_budget: int
    trace: bool
    media: Sequence[MediaSource] = ()
    """With these, the `cue` may be empty."""


def checked_request(
    context: Context,
    cue: object,
    filters: Filters,
    *,
    media: Sequence[MediaSource] = (),
    k: object = 10,
    as_of: object = None,
    known_at: object = None,
    min_confidence: object = None,
    tier_floor: object = None,
    token_budget: object = None,
    trace: bool = False,
) -> Request:
    is_file = not isinstance(cue, str) and isinstance(cue, os.PathLike | bytes)
    if is_file or (cue is None and not media):
        raise InputError(
            f"cue must be a str, not {type(cue).__name__}; pass a file as image=, audio= or video="
        )
    calendar, masking = context.calendar, context.masking.quiet
    cue = (context.masking if trace else masking).text(cue)  # only a trace stores it
    text = "" if cue is None else arguments.checked_text("cue", cue, arguments.MAX_CUE_BYTES)
    said_by = calendar.optional("as_of", as_of, LATEST - 1)
    known = calendar.optional("known_at", known_at, LATEST - 1)
    budget = DEFAULT_BUDGET if token_budget is None else token_budget
    return Request(
        cue=text,
        k=arguments.checked_count("k", k, 1, arguments.MAX_MATCHES),
        now=min(known, calendar.now()) if as_of is None else said_by,
        as_of=said_by,
        known_at=known,
        filters=Filters(filters.since, min(filters.until, said_by + 1), filters.terms),
        min_confidence=arguments.checked_share("min_confidence", min_confidence or 0),
        tier_floor=checked_member("tier_floor", tier_floor or Tier.NEAREST, Tier),
        token_budget=arguments.checked_count("token_budget", budget, 1),
        trace=bool(trace),
        media=media,
    )


def context_scope(snapshot: Snapshot, request: Request) -> Scope:
    """Return the scope of all that had been said and was known, whatever the filters."""
    return Scope(snapshot.space_numbers, until=request.as_of + 1, known_at=request.known_at)


class Scopes:
    """The scan's scopes: `matches` is what may be returned, `context` what may be a neighbour."""

    def __init__(self, snapshot: Snapshot, request: Request) -> None:
        self._spaces, self._request = snapshot.space_numbers, request
        self.passages = sum(space.passages for space in snapshot.spaces)
        terms = request.filters.terms
        if not terms and len(self._spaces) == 1 and self.passages < snapshot.slot_count // 4:
            terms = [postings.EVERY_EPISODE]  # so that the scan skips the other namespaces
        self._listed = postings.slots_with_all(snapshot, terms) if terms else None
        if self._listed is not None:
            self.passages = len(self._listed)
        self.matches = self.said_within(EARLIEST, LATEST)
        self.context = context_scope(snapshot, request)

    def said_within(self, start: int, end: int) -> Scope:
        return self._narrowed(start, end, self._listed)

    def among(self, slots: NDArray[np.uint32]) -> Scope:
        """Return the scope of those of these ascending slots that may be returned."""
        if self._listed is not None:
            slots = np.intersect1d(slots, self._listed, assume_unique=True)
        return self._narrowed(EARLIEST, LATEST, slots)

    def _narrowed(self, start: int, end: int, listed: NDArray[np.uint32] | None) -> Scope:
        return Scope(
            self._spaces,
            since=max(start, self._request.filters.since),
            until=min(end, self._request.filters.until),
            known_at=self._request.known_at,
            listed=listed,
        )
