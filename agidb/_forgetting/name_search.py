"""Searching every record for a name, whole or in part."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from agidb._encode.words import terms_of
from agidb._forgetting.name_matching import Name, Naming
from agidb._forgetting.people import NO_SIGN, FullName, Sign
from agidb._kernel.postings import IMPACT_BITS
from agidb._store.forgetting import reach
from agidb._store.index import postings
from agidb._store.store import Snapshot

_LABELS = ("speaker", "mentions", "aliases")

Row = tuple[str, int]
"""A root of `reach.WORDINGS`, and a row of it."""
_Candidate = tuple[str, int, Sequence[str | None]]


class Sightings(NamedTuple):
    signs: dict[Row, Sign]
    """What each row has of the name."""
    texts: dict[Row, list[str]]


def sightings(
    snapshot: Snapshot, whole: Naming, short: Naming, people: list[FullName], spellings: list[str]
) -> Sightings:
    seen = Sightings({}, {})
    for root, row, words in _candidates(snapshot, [*whole.names, *short.names], people, spellings):
        texts, sign = list(filter(None, words)), NO_SIGN
        if any(map(whole.is_in, texts)):
            sign = Sign.WHOLE
        else:
            for text in texts:
                # A concept with capitals is often an extractor's cut of a text: "Norvik Ines".
                is_label = root in _LABELS or (root == "concept" and text.islower())
                sign |= _signs(text, is_label, short, people)
        if sign:
            seen.signs[root, row] = seen.signs.get((root, row), NO_SIGN) | sign
            seen.texts.setdefault((root, row), []).extend(texts)
    return seen


def _signs(text: str, is_label: bool, short: Naming, people: list[FullName]) -> Sign:
    sign = NO_SIGN
    for person in people:
        sign |= person.signs(text, is_label)
    if not short.is_in(text):
        return sign & ~(Sign.FIRST | Sign.UNSURE)
    return sign if sign & (Sign.NAMESAKE | Sign.UNSURE) else sign | Sign.FIRST


def _candidates(
    snapshot: Snapshot, names: list[Name], people: list[FullName], spellings: list[str]
) -> Iterator[_Candidate]:
    """In live episodes' texts, the index finds the parts of a name at less cost than a scan."""
    parts = [part for person in people for part in person.parts]
    broad = Naming([*names, *map(Name, parts)])
    unindexed = [Name(part) for part in parts if not terms_of(part.lower())]
    terms = [*spellings, *(part for part in parts if terms_of(part.lower()))]
    logins = [Name(login) for person in people for login in person.logins]
    indexed = _index_hits(snapshot, Naming([*broad.names, *logins]), terms)
    in_texts = None if indexed is None else Naming([*names, *unindexed]).patterns()
    spelt = set()
    for root, row, words in reach.possibly_naming(snapshot, broad.patterns(), in_texts):
        if root == "episodes":
            spelt.add((row, words[0]))
        yield root, row, words
    for seq, text in reach.among(snapshot, "episodes", "seq, text", "seq", indexed or ()):
        if (seq, text) not in spelt:
            yield "episodes", seq, [text]


def _index_hits(snapshot: Snapshot, naming: Naming, spellings: list[str]) -> set[int] | None:
    """The live episodes that may name it, or None if a name is made of words that have no term."""
    wanted = {name.joined_term for name in naming.names}
    for spelling in spellings:
        terms = terms_of(spelling.lower())
        if not terms:
            return None
        for variant in (terms, terms_of(spelling)):
            counts = postings.counts(snapshot, variant[:16])
            wanted.add(min(variant[:16] or terms, key=lambda term: counts.get(term, 0)))
    return episodes_with(snapshot, wanted)


def episodes_with(snapshot: Snapshot, terms: Collection[str]) -> set[int]:
    """The live episodes that have any of these terms."""
    if not terms:
        return set()
    slots = np.concatenate(postings.entries(snapshot, list(terms)))
    return set(snapshot.slots.rows(slots >> np.uint32(IMPACT_BITS))["episode"].tolist())
