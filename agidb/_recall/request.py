"""A recall's arguments, checked, and the scope that they leave."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from agidb._base import arguments
from agidb._base.instants import EARLIEST, LATEST
from agidb._base.keywords import checked_member
from agidb._context import Context
from agidb._encode.media.sources import Source
from agidb._kernel.slots import Scope
from agidb._store.index import postings
from agidb._store.store import Snapshot
from agidb.errors import InputError
from agidb.types.prompt import DEFAULT_BUDGET
from agidb.types.recall import Tier


@dataclass(frozen=True, slots=True)
class Request:
    cue: str
    k: int
    now: int
    """The present of the question: `as_of`, or else `known_at`, or else the clock."""
    as_of: int
    known_at: int
    since: int
    until: int
    filters: list[str]
    min_confidence: float
    tier_floor: Tier
    token_budget: int
    trace: bool
    media: Sequence[Source] = ()
    """With these, the `cue` may be empty."""

    @property
    def is_narrowed(self) -> bool:
        return bool(self.filters) or self.since > EARLIEST or self.until < LATEST


def checked_request(
    context: Context,
    cue: object,
    *,
    media: Sequence[Source] = (),
    k: object = 10,
    as_of: object = None,
    known_at: object = None,
    since: object = None,
    until: object = None,
    session_id: object = None,
    speaker: object = None,
    source: object = None,
    where: object = None,
    min_confidence: object = None,
    tier_floor: object = None,
    token_budget: object = None,
    trace: bool = False,
) -> Request:
    if isinstance(cue, os.PathLike | bytes) or (cue is None and not media):
        raise InputError(
            f"cue must be a str, not {type(cue).__name__}; pass a file as image=, audio= or video="
        )
    calendar, masking = context.calendar, context.masking.quiet
    cue = (context.masking if trace else masking).text(cue)  # only a trace stores it
    text = "" if cue is None else arguments.checked_text("cue", cue, arguments.MAX_CUE_BYTES)
    said_by = calendar.optional("as_of", as_of, LATEST - 1)
    known = calendar.optional("known_at", known_at, LATEST - 1)
    start, end = calendar.period("since", since, "until", until)
    budget = DEFAULT_BUDGET if token_budget is None else token_budget
    return Request(
        cue=text,
        k=arguments.checked_count("k", k, 1, arguments.MAX_MATCHES),
        now=min(known, calendar.now()) if as_of is None else said_by,
        as_of=said_by,
        known_at=known,
        since=start,
        until=min(end, said_by + 1),
        filters=postings.filter_terms(
            masking.optional_label("session_id", session_id),
            masking.optional_label("speaker", speaker),
            masking.optional_label("source", source),
            masking.metadata(arguments.checked_metadata("where", where)),
        ),
        min_confidence=arguments.checked_share("min_confidence", min_confidence or 0),
        tier_floor=checked_member("tier_floor", tier_floor or Tier.NEAREST, Tier),
        token_budget=arguments.checked_count("token_budget", budget, 1),
        trace=bool(trace),
        media=media,
    )


class Scopes:
    """`matches` is what may be returned. `context` is what may count as a neighbour."""

    def __init__(self, snapshot: Snapshot, request: Request) -> None:
        self._spaces, self._request = snapshot.space_numbers, request
        self.passages = sum(space.passages for space in snapshot.spaces)
        filters = request.filters
        if not filters and len(self._spaces) == 1 and self.passages < snapshot.slot_count // 4:
            filters = [postings.EVERY_EPISODE]  # so that the scan skips the other namespaces
        self._listed = postings.slots_with_all(snapshot, filters) if filters else None
        if self._listed is not None:
            self.passages = len(self._listed)
        self.matches = self.said_within(EARLIEST, LATEST)
        self.context = Scope(self._spaces, until=request.as_of + 1, known_at=request.known_at)

    def said_within(self, start: int, end: int) -> Scope:
        return Scope(
            self._spaces,
            since=max(start, self._request.since),
            until=min(end, self._request.until),
            known_at=self._request.known_at,
            listed=self._listed,
        )
