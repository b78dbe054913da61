"""Everything that names a concept, whether or not an extractor noticed."""

from collections import defaultdict

import numpy as np

from agidb._arguments.moments import LATEST
from agidb._context import USER
from agidb._encode.words import terms_of
from agidb._facts.keys import acronym, first_name, name_key
from agidb._facts.names import Names
from agidb._facts.timeline import NOW_KNOWN
from agidb._floors.forgetting.naming import Name, Naming
from agidb._floors.forgetting.plan import Cause, Plan
from agidb._floors.learning import guessed_alias
from agidb._kernel.postings import IMPACT_BITS
from agidb._store import concepts, postings, reach
from agidb._store.concepts import Alias
from agidb._store.store import Snapshot

_NAMES = Cause("names the concept")


def take_concept(snapshot: Snapshot, plan: Plan, concept: str, user: str) -> Naming:
    group = _group(snapshot, concept, user)
    spellings = {} if name_key(concept) in ("i", "me", "myself") else {concept: Name(concept)}
    guesses = {short for name in group.values() for short in (first_name(name), acronym(name))}
    keys = set()
    for key, spelling in group.items():
        if key == USER != name_key(user):  # as a speaker it is the user, but in a text it is a word
            plan.take("episodes", _spoken_by_user(snapshot), _NAMES)
            continue
        name = Name(spelling, guessed=spelling in guesses and key != name_key(concept))
        spellings.setdefault(spelling, name)
        if not name.needs_capital and not (plain := Name(key)).needs_capital:
            spellings.setdefault(key, plain)  # without an article, for one
            keys.add(key)
    plan.names = tuple({name_key(one): one for one in reversed(spellings)}.values())[::-1]
    naming = Naming(spellings.values(), mask_each_word=True)

    indexed = _index_hits(snapshot, naming, list(spellings))
    found: dict[str, list[int]] = defaultdict(list)
    for root, row, words in reach.possibly_naming(snapshot, naming.patterns(), indexed is not None):
        if any(map(naming.is_in, filter(None, words))):
            found[root].append(row)
    unread = (indexed or set()).difference(found["episodes"])
    texts = reach.among(snapshot, "episodes", "seq, text", "seq", unread)
    found["episodes"] += [seq for seq, text in texts if naming.is_in(text)]

    for label in ("session", "speaker"):
        spoken = reach.among(snapshot, "episodes", "seq", label, found.pop(label, []))
        found["episodes"] += [seq for (seq,) in spoken]
    keys.update(map(str, found.pop("concept", [])))
    found["episodes"] += reach.mentioning(snapshot, keys)
    for table, seqs in found.items():
        plan.take(table, seqs, _NAMES)
    return naming


def _group(snapshot: Snapshot, concept: str, user: str) -> dict[str, str]:
    """Each key of the concept with a spelling, counting aliases that can still be restored."""
    names, hidden = Names(snapshot, NOW_KNOWN, user), _hidden_aliases(snapshot)
    group: dict[str, str] = {}
    unvisited = [(names.key(concept), concept)]
    while unvisited:
        key, spelling = unvisited.pop()
        if key in group:
            continue
        known = names.concept(key)
        members = names.group(key)
        written = [known.name, *known.aliases] if known else members
        for member, name in zip(members, written, strict=True):
            group[member] = spelling if name == member == name_key(spelling) else name
            unvisited += hidden[member]
    return group


def _hidden_aliases(snapshot: Snapshot) -> dict[str, list[tuple[str, str]]]:
    """For each key, the keys and spellings that restorable rows join it to."""
    joins = reach.forgotten_aliases(snapshot, LATEST)
    guesses: dict[str, dict[str, Alias]] = defaultdict(dict)
    spellings = {}
    for key, name, type in reach.forgotten_names(snapshot):
        spellings[key] = name
        if guess := guessed_alias(key, name, type):
            guesses[guess.alias_key][key] = guess
    apart = {alias.alias_key for alias in joins if alias.kind == "apart"}
    for short, meanings in guesses.items():
        live = concepts.aliases(snapshot, "alias_key", short, NOW_KNOWN)
        if short not in apart and len({*meanings, *(alias.concept_key for alias in live)}) == 1:
            joins += meanings.values()
    joined: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for alias_key, key, alias, _ in joins:
        joined[key].append((alias_key, alias))
        joined[alias_key].append((key, spellings.get(key, key)))
    return joined


def _spoken_by_user(snapshot: Snapshot) -> list[int]:
    speakers = reach.named(snapshot, "speakers")
    own = [seq for seq, name in speakers if name.lower() == USER]
    return [seq for (seq,) in reach.among(snapshot, "episodes", "seq", "speaker", own)]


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
