"""Listing a scope's episodes best first, and unlearning them beside other writers."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import agidb

WORDING = "wording"
"""The metadata key for `wording_of`, by which `ranked` finds an episode's repeats."""

_DEPTHS = (50, 200, 1000, 10_000)  # the same for every page, so that pages never overlap


def wording_of(text: str) -> str:
    """Return a key that is equal for texts which recall folds into one match."""
    words = " ".join(text.casefold().split()).rstrip(".!")
    return hashlib.blake2b(words.encode(errors="replace"), digest_size=8).hexdigest()


def ranked(
    db: "agidb.Engine", query: str, source: str, where: Mapping[str, Any]
) -> Iterator[tuple["agidb.Episode", float]]:
    """Yield episodes with scores that never rise, recalling more only as the caller reads on."""
    seen: set[str] = set()
    score = 1.0
    for k in _DEPTHS:
        matches = db.recall(query, k=k, source=source, where=where).matches
        for match in matches:
            if match.episode_id in seen:
                continue
            score = min(score, match.confidence)
            for episode in _with_repeats(db, match, source, where):
                if episode.id not in seen:
                    seen.add(episode.id)
                    yield episode, score
        if len(matches) < k:
            return
    raise agidb.LimitError(
        f"a search reads the best {_DEPTHS[-1]:,} matches, and too few of those were wanted; "
        "narrow its scope, loosen its filter or ask for fewer"
    )


def _with_repeats(
    db: "agidb.Engine", match: "agidb.Match", source: str, where: Mapping[str, Any]
) -> Iterator["agidb.Episode"]:
    if match.repeats:
        same = {**where, WORDING: wording_of(match.text)}
        yield from db.between(source=source, where=same, newest_first=True)
    try:
        episode = db.get(match.episode_id)
    except agidb.NotFoundError:  # deleted since the recall
        return
    assert isinstance(episode, agidb.Episode)
    yield episode


def unlearn_listed(db: "agidb.Engine", listing: Callable[[], list[str]], reason: str) -> bool:
    """Unlearn the listed episodes, again if a rival took the first. False if there are none."""
    while ids := listing():
        try:
            if ids[0] in db.unlearn(ids=ids, reason=reason, repeats=False).episodes:
                return True
        except agidb.NotFoundError:  # erased meanwhile
            if listing() == ids:
                raise
    return False
