"""Everything that names a concept, whether or not an extractor noticed."""

from collections import defaultdict

from agidb._arguments.moments import LATEST
from agidb._context import USER
from agidb._facts.keys import acronym, first_name, name_key
from agidb._facts.names import Names
from agidb._facts.timeline import NOW_KNOWN
from agidb._floors.forgetting.naming import Name, Naming
from agidb._floors.forgetting.people import NO_SIGN, FullName, Sign
from agidb._floors.forgetting.plan import Cause, Plan
from agidb._floors.forgetting.sightings import Row, sightings
from agidb._floors.learning import guessed_alias
from agidb._store import concepts, reach
from agidb._store.concepts import Alias
from agidb._store.store import Snapshot

_NAMES = Cause("names the concept")
_WORTH_LISTING = Sign.PART | Sign.INITIALLED | Sign.FIRST | Sign.UNSURE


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
    known = Names(snapshot, NOW_KNOWN, user)
    type = found.type if (found := known.concept(known.key(concept))) else None
    # The stored spelling comes last, so that its capitals count.
    written = {name_key(one): one for one in (concept, *group.values()) if one in spellings}
    people = [person for one in written.values() if (person := FullName.of(one, type))]
    guessed = {name_key(first) for one in group.values() if (first := first_name(one))}
    firsts = (guessed | {person.first for person in people}) - {name_key(concept)}
    short = {one: name for one, name in spellings.items() if name_key(one) in firsts}
    whole = Naming(name for one, name in spellings.items() if one not in short)
    is_given = any(_is_given(snapshot, name_key(one)) for one in short)

    sure, signed = sightings(snapshot, whole, Naming(short.values()), people, list(spellings))
    seen = NO_SIGN
    for sign in signed.values():
        seen |= sign
    enough = Sign.WHOLE if Sign.RELATIVE in seen else Sign.WHOLE | Sign.INITIALLED
    if is_given:
        enough |= Sign.FIRST | Sign.UNSURE
    elif Sign.NAMESAKE not in seen:
        enough |= Sign.FIRST
    else:
        keys -= firsts
        spellings = {one: name for one, name in spellings.items() if one not in short}
    plan.names = tuple({name_key(one): one for one in reversed(spellings)}.values())[::-1]

    taken = _by_table(snapshot, [*sure, *(row for row, sign in signed.items() if sign & enough)])
    keys.update(map(str, taken.pop("concept", [])))
    taken["episodes"] += reach.mentioning(snapshot, keys)
    for table, seqs in taken.items():
        plan.take(table, seqs, _NAMES)
    doubtful = [row for row, sign in signed.items() if sign & _WORTH_LISTING]
    plan.doubtful = _by_table(snapshot, doubtful)
    return Naming([*whole.names, *short.values()], mask_each_word=True)


def _by_table(snapshot: Snapshot, rows: list[Row]) -> dict[str, list[int]]:
    """A session or a speaker stands for its episodes."""
    found: dict[str, list[int]] = defaultdict(list)
    for root, row in rows:
        found[root].append(row)
    for label in ("session", "speaker"):
        spoken = reach.among(snapshot, "episodes", "seq", label, found.pop(label, []))
        found["episodes"] += [seq for (seq,) in spoken]
    return found


def _is_given(snapshot: Snapshot, key: str) -> bool:
    return any(
        one.kind == "given" for one in concepts.aliases(snapshot, "alias_key", key, NOW_KNOWN)
    )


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
