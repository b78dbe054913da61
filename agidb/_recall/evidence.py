"""Handing a cue to the kernel's ranking, with what only the tables know of it."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray

from agidb._base.instants import DAY, EARLIEST, LATEST
from agidb._kernel.ranking import TOLD_AFTER, TOLD_BEFORE, Evidence, Model, Query, rank
from agidb._kernel.slots import Scope
from agidb._recall.cue import Cue
from agidb._recall.echoes import only_ask
from agidb._recall.facts import FactAnswers
from agidb._recall.literals import is_look_up, lacks_its_code
from agidb._recall.request import Scopes
from agidb._store.index import postings
from agidb._store.store import Snapshot
from agidb._store.tables import episodes

DEPTH = 200
"""The passages that each way of searching brings, at the least."""

# Among so many times `DEPTH`, lexical prefixes add next to nothing to a full round of terms.
_LARGE_SCOPE = 50
_RARE_SPEAKER = 4  # one who has at most one turn in so many is searched apart
_MAX_MENTIONS = 512
_WIDEST_MENTION = 31 * DAY


def collect_evidence(
    snapshot: Snapshot,
    cue: Cue,
    scopes: Scopes,
    answers: FactAnswers,
    stating: dict[int, int],
    *,
    model: Model,
    k: int,
    count: int,
) -> Evidence:
    """Return the finalists, with the best `count` chosen. There are none if the scope is empty.

    `stating` has the first slot of each episode in scope that has a claim among the `answers`.
    """
    then, mentioning = None, []
    if cue.period:
        start, end = cue.period
        then = scopes.said_within(max(start - TOLD_BEFORE, EARLIEST), min(end + TOLD_AFTER, LATEST))
        mentioning = _mentioning(snapshot, start, end, scopes.matches)
    query = Query(
        cue,
        matches=scopes.matches,
        context=scopes.context,
        then=then,
        theirs=_of_the_named(snapshot, cue, scopes),
        passages=scopes.passages,
        k=k,
        depth=max(DEPTH, 2 * k, math.isqrt(scopes.passages)),  # more match by chance in more
        trusts_terms=snapshot.encoder == "lexical" and scopes.passages > _LARGE_SCOPE * DEPTH,
        mentioning=mentioning,
        facts=sorted((at, answers.fits[seq], seq in answers.exact) for seq, at in stating.items()),
        is_never_stated=answers.is_never_stated,
        is_look_up=is_look_up(cue),
        lacks_its_code=lacks_its_code(cue),
    )
    return rank(snapshot.slots, query, model, count, partial(only_ask, snapshot, cue))


def _of_the_named(snapshot: Snapshot, cue: Cue, scopes: Scopes) -> Scope | None:
    """Return the scope of the speakers that the cue names, if the others' turns drown theirs."""
    if not cue.speakers.named or scopes.passages < _RARE_SPEAKER * DEPTH:
        return None
    named = tuple(cue.speakers.named)
    slots = snapshot.kept(("said by", named), lambda: _said_by(snapshot, named))
    return None if slots is None else scopes.among(slots)


def _said_by(snapshot: Snapshot, speakers: tuple[int, ...]) -> NDArray[np.uint32] | None:
    """Return the slots of these speakers, ascending, unless they say much of what there is."""
    names = [episodes.speaker_name(snapshot, seq) for seq in speakers]
    terms = [term for name in names for term in postings.filter_terms(None, name, None, None)]
    turns = sum(postings.counts(snapshot, terms).values())
    if _RARE_SPEAKER * turns > sum(space.episodes for space in snapshot.spaces):
        return None
    listed = np.sort(np.concatenate(postings.entries(snapshot, terms)))
    return postings.episode_slots(snapshot, listed)


def _mentioning(snapshot: Snapshot, start: int, end: int, scope: Scope) -> list[int]:
    """Return the first slots of the episodes in scope that name about this period."""
    if start == EARLIEST or end == LATEST:
        return []
    slack = min(max(end - start, 7 * DAY), _WIDEST_MENTION)
    slots = episodes.slots_mentioning(snapshot, start, end, slack, _MAX_MENTIONS)
    found = np.array(slots, np.uint32)
    admitted: list[int] = found[snapshot.slots.admitted(found, scope)].tolist()
    return admitted
