"""An episode's index entries: terms, signatures, traits and periods, derived from it alone."""

import hashlib
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from agidb._base.instants import bounds_of
from agidb._encode.passages import Passage, is_spellable, spellings_of, split_passages
from agidb._encode.signer import Signatures, Signer
from agidb._encode.statements import Mark, marks_of
from agidb._encode.traits import NAMES_TIME, traits_of
from agidb._encode.words import words_of
from agidb._kernel.postings import MAX_IMPACT
from agidb._store.index.appending import Indexed
from agidb.types.extraction import Period

# BM25, against a fixed typical length so that no stored number depends on other episodes.
_SATURATION, _LENGTH_EFFECT, _TYPICAL_LANES = 1.2, 0.5, 16
_MAX_PERIODS = 256
_MAX_COUNT = 256  # each of a passage's words has at most two terms


class Said(NamedTuple):
    """All that an episode's entries are derived from."""

    text: str
    speaker: str | None
    periods: Sequence[Period]
    media_hashes: str | None


def index_episode(
    text: str,
    speaker: str | None,
    periods: Sequence[Period],
    signer: Signer,
    media_hashes: str | None,
) -> Indexed:
    return index_episodes([Said(text, speaker, periods, media_hashes)], signer)[0]


def index_episodes(said: Sequence[Said], signer: Signer) -> list[Indexed]:
    """Take each step for all the episodes in turn, which keeps it in the processor's caches."""
    cut = [(one, split_passages(one.text)) for one in said]
    signatures = [signer.sign(passages, one.speaker) for one, passages in cut]
    reader = None if signer.is_quick else signer
    marks = [marks_of(one.text, one.speaker, passages, reader) for one, passages in cut]
    return [
        _indexed(one, passages, signed, marked, signer.is_quick)
        for (one, passages), signed, marked in zip(cut, signatures, marks, strict=True)
    ]


def _indexed(
    said: Said, passages: list[Passage], signatures: Signatures, marks: list[Mark], is_quick: bool
) -> Indexed:
    text, speaker, periods, media_hashes = said
    starts = [passage.start for passage in passages]
    traits = [traits_of(passage) for passage in passages]
    for period in periods:
        traits[bisect_right(starts, period.span[0]) - 1] |= NAMES_TIME
    speaker_word, spellings = _of_speaker(speaker or "")
    return Indexed(
        starts=starts,
        impacts=[_impacts(passage) for passage in passages],
        lanes=[len(passage.content) for passage in passages],
        traits=traits,
        prefixes=signatures.prefixes,
        details=signatures.details,
        digest=digest_of(text, speaker, media_hashes),
        spellings=spellings_of(passages) | spellings,
        speaker_word=speaker_word,
        periods=indexed_periods(periods),
        is_quick=is_quick,
        marks=marks,
    )


@lru_cache(maxsize=64)
def _of_speaker(speaker: str) -> tuple[str, frozenset[str]]:
    """Return a speaker's first word, and the spellings among the words."""
    words = [word.folded for word in words_of(speaker)]
    return words[0] if words else "", frozenset(filter(is_spellable, words))


def indexed_periods(periods: Sequence[Period]) -> set[tuple[int, int]]:
    return {bounds_of(period) for period in periods[:_MAX_PERIODS]}


def _impacts(passage: Passage) -> dict[str, int]:
    by_count = _impacts_by_count(len(passage.content))
    return {term: by_count[count] for term, count in passage.terms().items()}


@cache
def _impacts_by_count(lanes: int) -> list[int]:
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lanes / _TYPICAL_LANES)
    return [round(MAX_IMPACT * count / (count + damping)) for count in range(_MAX_COUNT + 1)]


def digest_of(text: str, speaker: str | None, media_hashes: str | None) -> int:
    """Return a hash that is equal for episodes that only repeat each other."""
    same = f"{speaker or ''}\0{' '.join(text.casefold().split()).rstrip('.!')}{media_hashes or ''}"
    return int.from_bytes(hashlib.blake2b(same.encode(), digest_size=8).digest())
