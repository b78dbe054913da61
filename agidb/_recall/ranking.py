"""The order and tiers of matches: history comes after what is current, and thresholds apply."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, replace

from agidb._kernel.ranking import MAX_DOUBTFUL as MAX_DOUBTFUL
from agidb._kernel.ranking import MAX_INEXACT as MAX_INEXACT
from agidb._recall.request import Request
from agidb.types.recall import Tier

_TIERS = list(Tier)
_HOPELESS = 0.02  # a confidence
_MAX_IF_UNCERTAIN = 0.75  # the confidence that an update inherits when it is only likely


@dataclass(slots=True)
class Ranked:
    """A ranked episode, from which a `Match` is made."""

    seq: int
    slot: int
    at: int
    confidence: float
    column: int | None = None
    """Its place in the evidence. A successor that did not match the cue has none."""
    repeats: int = 0
    superseded: bool = False
    updated_by: tuple[int, ...] = ()
    is_update: bool = False
    """Whether it is here for its news, which need hold none of the cue's words."""


def current_first(
    entries: list[Ranked],
    successors: Mapping[int, int | None],
    reachable: Mapping[int, Ranked],
    about_others: Container[int] = (),
) -> list[Ranked]:
    """Put each superseded entry below what replaced it, bringing that in if it is in scope.

    A successor of None marks a statement that is no answer, which goes last with all that it
    superseded. One of `about_others` stays above what is hopeless, since its subject may be the
    cue's under another word, as "automobile" is "car".
    """
    ordered: dict[int, Ranked] = {}
    histories: dict[int, list[Ranked]] = {}
    doubted: set[int] = set()
    revising: set[int] = set()
    for entry in entries:
        if entry.seq not in successors:
            ordered.setdefault(entry.seq, entry)
            continue
        head = _head(entry.seq, successors)
        if head is None:
            ordered.setdefault(entry.seq, entry)
            doubted.add(entry.seq)
            continue
        if not entry.superseded:  # news of somebody else may be what puts it out of date
            revising.add(head)
        elif successors.get(head, head) is None:
            doubted.update((head, entry.seq))
        if head in reachable and head not in ordered:
            most = MAX_INEXACT if entry.superseded else _MAX_IF_UNCERTAIN
            inherited = max(reachable[head].confidence, min(entry.confidence, most))
            ordered[head] = replace(reachable[head], confidence=inherited)
        if entry.seq not in ordered:
            ordered[entry.seq] = replace(entry, confidence=entry.confidence / 2)
            # A poor match that only seems to be revised must not take a good one's place.
            if entry.superseded or entry.confidence > MAX_DOUBTFUL:
                histories.setdefault(head, []).append(ordered[entry.seq])
    for history in histories.values():  # newest first, in the places that they hold
        newest = sorted(history, key=lambda entry: (entry.at, entry.seq), reverse=True)
        for place, entry in zip(history, newest, strict=True):
            ordered[place.seq] = replace(entry, confidence=place.confidence)
    doubted -= revising
    kept = [entry for place, entry in ordered.items() if place not in doubted]
    last = [_doubtful(entry) for place, entry in ordered.items() if place in doubted]
    possible = [e for e in last if e.seq in about_others and e.confidence >= _HOPELESS]
    hopeful = max((at + 1 for at, e in enumerate(kept) if e.confidence >= _HOPELESS), default=0)
    return kept[:hopeful] + possible + kept[hopeful:] + [e for e in last if e not in possible]


def _doubtful(entry: Ranked) -> Ranked:
    return replace(entry, confidence=min(entry.confidence, MAX_DOUBTFUL))


def _head(seq: int, successors: Mapping[int, int | None]) -> int | None:
    seen = {seq}
    while (following := successors.get(seq, seq)) not in seen:
        if following is None:
            return None if len(seen) == 1 else seq
        seen.add(seq := following)
    return seq


def rejection_reason(entry: Ranked, request: Request) -> str | None:
    if entry.confidence < request.min_confidence:
        return "below min_confidence"
    floor = request.tier_floor
    if floor is not Tier.NEAREST and _TIERS.index(tier_of(entry.confidence)) > _TIERS.index(floor):
        return "below tier_floor"
    return None


def winners(ranked: list[Ranked], request: Request) -> list[Ranked]:
    """Return the top `k` that pass the thresholds, or else the best one, marked as doubtful."""
    passing = [entry for entry in ranked if not rejection_reason(entry, request)][: request.k]
    return passing or [_doubtful(entry) for entry in ranked[:1]]


def tier_of(confidence: float) -> Tier:
    if confidence == 1:
        return Tier.EXACT
    if confidence >= 0.6:
        return Tier.SIMILARITY
    return Tier.GIST if confidence > MAX_DOUBTFUL else Tier.NEAREST
