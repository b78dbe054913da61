"""Searching every record for a name, whole or in part."""

from collections.abc import Iterator, Sequence

import numpy as np

from agidb._encode.words import terms_of
from agidb._floors.forgetting.naming import Name, Naming
from agidb._floors.forgetting.people import NO_SIGN, FullName, Sign
from agidb._kernel.postings import IMPACT_BITS
from agidb._store import postings, reach
from agidb._store.store import Snapshot

_LABELS = ("speaker", "mentions", "aliases")

Row = tuple[str, int]
"""A root of `reach.WORDINGS`, and a row of it."""
_Candidate = tuple[str, int, Sequence[str | None]]


def sightings(
    snapshot: Snapshot, whole: Naming, short: Naming, people: list[FullName], spellings: list[str]
) -> tuple[list[Row], dict[Row, Sign]]:
    """The rows that spell a name out, and what the others have of one."""
    sure, signed = [], dict[Row, Sign]()
    for root, row, words in _candidates(snapshot, [*whole.names, *short.names], people, spellings):
        texts = list(filter(None, words))
        if any(map(whole.is_in, texts)):
            sure.append((root, row))
            continue
        for text in texts:
            # A concept with capitals is often an extractor's cut of running text: "Norvik Ines".
            sign, is_label = NO_SIGN, root in _LABELS or (root == "concept" and text.islower())
            for person in people:
                sign |= person.signs(text, is_label)
            if not short.is_in(text):  # no alias, or an everyday word
                sign &= ~(Sign.FIRST | Sign.UNSURE)
            elif not sign & (Sign.NAMESAKE | Sign.UNSURE):  # nothing says that it is another's
                sign |= Sign.FIRST
            signed[root, row] = signed.get((root, row), NO_SIGN) | sign
    return sure, signed


def _candidates(
    snapshot: Snapshot, names: list[Name], people: list[FullName], spellings: list[str]
) -> Iterator[_Candidate]:
    """In live episodes' texts, the index finds the parts of a name at less cost than a scan."""
    parts = [part for person in people for part in person.parts]
    broad = Naming([*names, *map(Name, parts)])
    unindexed = [Name(part) for part in parts if not terms_of(part.lower())]
    terms = [*spellings, *(part for part in parts if terms_of(part.lower()))]
    logins = [Name(person.login) for person in people]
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
    slots = np.concatenate([postings.entries(snapshot, [term])[0] for term in wanted])
    return set(snapshot.slots.rows(slots >> np.uint32(IMPACT_BITS))["episode"].tolist())
