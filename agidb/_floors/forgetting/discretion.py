"""Keeping out of the audit's reason the names that only the forgotten records held."""

import re
from collections.abc import Iterator
from itertools import pairwise

from agidb._encode.words import fold, terms_of
from agidb._floors.forgetting.cascade import unheld_terms
from agidb._floors.forgetting.naming import Name, Naming
from agidb._floors.forgetting.plan import Plan
from agidb._store import reach
from agidb._store.store import Snapshot

_WORD = re.compile(r"[^\W\d_]{2,}")
_ADDRESS = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


def lost_names(snapshot: Snapshot, plan: Plan, reason: str) -> Naming:
    """A name is a word that the records capitalise, or an address. Call it before they go."""
    said = [fold(word) for word in _WORD.findall(reason)]
    terms = {word: set(terms_of(word)) for word in said}
    unheld = unheld_terms(snapshot, plan, set().union(*terms.values()))
    rare = {word for word in said if terms[word] & unheld}
    if not rare:
        return Naming([])
    addresses = set(_ADDRESS.findall(fold(reason)))
    capitalised: set[str] = set()
    held: set[str] = set()
    for text in _texts(snapshot, plan):
        folded = fold(text)
        if any(word in folded for word in rare):
            capitalised.update(fold(word) for word in _WORD.findall(text) if word[0].isupper())
            held.update(address for address in addresses if address in folded)
    names = rare & capitalised
    for pair in pairwise(said):  # a common first name goes with a rare surname
        if all(terms[word] and word in capitalised for word in pair) and rare.intersection(pair):
            names.update(pair)
    return Naming(map(Name, names | held))


def _texts(snapshot: Snapshot, plan: Plan) -> Iterator[str]:
    rows = plan.leaving()
    for table in ("episodes", "records", "frames"):
        yield from reach.words_of(snapshot, table, rows[table])
    spoken = reach.among(snapshot, "episodes", "DISTINCT speaker", "seq", rows["episodes"])
    yield from reach.words_of(snapshot, "speaker", [seq for (seq,) in spoken if seq])
