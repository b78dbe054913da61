"""Finding every record that names a concept, whether or not an extractor noticed.

What is sure is taken, and what is in doubt is listed in `partial_matches`:

- A full name covers metadata that has its parts in the fields of one object. It covers "S. Chen"
  and schen@example.org unless a Simon Chen is named too.
- An alias that a caller gave is taken everywhere but inside another full name.
- A lone first name is taken beside the person's employer or role, and as the speaker of a session
  in which they give their full name. It is also taken within eight turns after the full name,
  unless a namesake is known or the turn may mean a date, a place or a relative. A guessed acronym
  is taken only within those eight turns. Any other use is listed.
- A user name, such as schen, is taken if a record that names the person has it too.
- A number of seven or more digits is taken in any grouping, and a phone number with or without its
  country code. Shorter numbers regrouped, the same last seven digits and a card's last four are
  listed.
- A word's plural or singular is taken, unless that may be a name. Other inflections are listed, and
  so is one slip in a word of five letters or more.
- A short name is not looked for inside a hash or a UUID, where it turns up by chance.
"""

import re
from collections import defaultdict
from collections.abc import Iterable

from agidb._base.english import SELF_NAMES
from agidb._base.instants import LATEST
from agidb._context import USER
from agidb._encode.words import fold
from agidb._floors.semantic.facts.aliases import PERSON, ConceptNames
from agidb._floors.semantic.facts.timeline import NOW_KNOWN
from agidb._forgetting.full_names import NO_MATCH, FullName, NameMatch
from agidb._forgetting.name_matching import Name, NameSet
from agidb._forgetting.name_search import NameHits, Row, find_name, variants
from agidb._forgetting.plan import Cause, Plan
from agidb._forgetting.repeats import take_repeated_frames
from agidb._forgetting.short_names import ShortNameResolver, pronoun_turns
from agidb._language.name_keys import acronym, first_name, name_key
from agidb._store.forgetting import reach
from agidb._store.store import Snapshot
from agidb._store.tables import concepts

_NAMES = Cause("names the concept")
_TIED = Cause("has a short name, and is tied to the concept")
_VARIES = Cause("has another form of the concept")
_AS_A_LOGIN = r"(?:[/\\@~=(]|\b(?:user|username|login):? ){0}\b|\b{0}@"


def take_concept(snapshot: Snapshot, plan: Plan, concept: str, user: str) -> NameSet:
    """Add to the plan all that names the concept, and return the names that were looked for."""
    group = _group(snapshot, concept, user)
    spellings = {} if name_key(concept) in SELF_NAMES else {concept: Name(concept)}
    keys = set()
    for key, spelling in group.items():
        if key == USER != name_key(user):  # as a speaker it is the user, but in a text it is a word
            plan.take("episodes", _spoken_by_user(snapshot), _NAMES)
            continue
        name = spellings.setdefault(spelling, Name(spelling))
        if not name.needs_capital and not (plain := Name(key)).needs_capital:
            spellings.setdefault(key, plain)  # without an article, for one
            keys.add(key)
    type = _type(snapshot, group, user)
    # The stored spelling comes last, so that its capitals count.
    written = {name_key(one): one for one in (concept, *group.values()) if one in spellings}
    people = [person for one in written.values() if (person := FullName.of(one, type))]
    firsts = {name_key(first) for one in written.values() if (first := first_name(one))}
    firsts = (firsts | {person.first for person in people}) - {name_key(concept)}
    given = {one: name for one, name in spellings.items() if name_key(one) in firsts}
    guesses = {} if given else _guesses(snapshot, written, type)
    whole = NameSet(name for one, name in spellings.items() if one not in given)
    short = NameSet((given | guesses).values())

    hits = find_name(snapshot, whole, short, people, [*spellings, *guesses])
    kinds = NO_MATCH
    for kind in hits.kinds.values():
        kinds |= kind
    enough = (
        NameMatch.WHOLE if NameMatch.RELATIVE in kinds else NameMatch.WHOLE | NameMatch.INITIALLED
    )
    enough |= NameMatch.FIRST | NameMatch.UNSURE if given else NO_MATCH
    named = [row for row, kind in hits.kinds.items() if kind & enough]
    _take(snapshot, plan, named, _NAMES)
    plan.take("episodes", reach.mentioning(snapshot, keys), _NAMES)
    for name in guesses.values():
        resolver = ShortNameResolver(
            snapshot, hits, whole, name, keys, type_is_known=type is not None
        )
        _take(snapshot, plan, resolver.rows(), _TIED)
    if NameMatch.RELATIVE not in kinds:
        _take(snapshot, plan, _known_logins(hits, named, people), _TIED)
    certain, similar = variants(snapshot, written.values(), is_person=type == PERSON)
    _take(snapshot, plan, certain, _VARIES)
    take_repeated_frames(snapshot, plan)

    parts = [row for row, kind in hits.kinds.items() if kind != NameMatch.RELATIVE]
    if type == PERSON or (people and not type):
        similar += pronoun_turns(snapshot, plan.rows["episodes"])
    plan.doubtful = _by_table(snapshot, [*parts, *similar, *_longer(snapshot, group, user)])
    looked_for = [*spellings, *(guesses if type and NameMatch.NAMESAKE not in kinds else ())]
    plan.names = tuple({name_key(one): one for one in reversed(looked_for)}.values())[::-1]
    logins = (Name(login) for person in people for login in person.logins)
    return NameSet([*whole.names, *short.names, *logins], mask_each_word=True)


def _take(snapshot: Snapshot, plan: Plan, rows: Iterable[Row], cause: Cause) -> None:
    taken = _by_table(snapshot, rows)
    taken["episodes"] += reach.mentioning(snapshot, set(map(str, taken.pop("concept", []))))
    for table, seqs in taken.items():
        plan.take(table, seqs, cause)


def _guesses(snapshot: Snapshot, written: dict[str, str], type: str | None) -> dict[str, Name]:
    """Guess the concept's first names and acronyms, except those that a caller has set apart."""
    shorten = {PERSON: [first_name], None: [first_name, acronym]}.get(type, [acronym])
    found = {short for name in written.values() for way in shorten if (short := way(name))}
    return {
        short: Name(short, guessed=True)
        for short in sorted(found)
        if (key := name_key(short)) not in written
        and all(
            one.kind != "apart" for one in concepts.aliases(snapshot, "alias_key", [key], NOW_KNOWN)
        )
    }


def _known_logins(hits: NameHits, named: list[Row], people: list[FullName]) -> list[Row]:
    """Return the rows with a user name that also appears in a record that names the person."""

    def has(row: Row, login: str) -> bool:
        pattern = _AS_A_LOGIN.format(re.escape(login))
        return any(re.search(pattern, fold(text)) for text in hits.texts[row])

    rows = [row for row, kind in hits.kinds.items() if NameMatch.LOGIN in kind]
    logins = [login for person in people for login in person.logins] if rows else []
    known = [login for login in logins if any(has(row, login) for row in named)]
    return [row for row in rows if any(has(row, login) for login in known)]


def _longer(snapshot: Snapshot, group: dict[str, str], user: str) -> list[Row]:
    """Return the rows with a name that the concept is only guessed to be short for."""
    names = ConceptNames(snapshot, NOW_KNOWN, user)
    roots = {names.root(key) for key in group} - group.keys()
    longer = [found.name for root in roots if (found := names.concept(root))]
    if not longer:
        return []
    people = [person for one in longer if (person := FullName.of(one, None))]
    return [*find_name(snapshot, NameSet(map(Name, longer)), NameSet([]), people, longer).kinds]


def _type(snapshot: Snapshot, group: dict[str, str], user: str) -> str | None:
    """Return the concept's type, even if only restorable rows name it."""
    if found := ConceptNames(snapshot, NOW_KNOWN, user, guessing=False).concept(next(iter(group))):
        return found.type
    hidden = (type for key, _, type in reach.forgotten_names(snapshot) if key in group and type)
    return next(hidden, None)


def _by_table(snapshot: Snapshot, rows: Iterable[Row]) -> dict[str, list[int]]:
    """Group rows by table. A session or a speaker stands for its episodes."""
    found: dict[str, list[int]] = defaultdict(list)
    for root, row in rows:
        found[root].append(row)
    for label in ("session", "speaker"):
        spoken = reach.among(snapshot, "episodes", "seq", label, found.pop(label, []))
        found["episodes"] += [seq for (seq,) in spoken]
    return found


def _group(snapshot: Snapshot, concept: str, user: str) -> dict[str, str]:
    """Map each certain key of the concept to a spelling. Restorable aliases count."""
    names, hidden = (
        ConceptNames(snapshot, NOW_KNOWN, user, guessing=False),
        _hidden_aliases(snapshot),
    )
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
    """Map each key to the keys and spellings that restorable rows join it to."""
    spellings = {key: name for key, name, _ in reach.forgotten_names(snapshot)}
    joined: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for alias_key, key, alias, kind in reach.forgotten_aliases(snapshot, LATEST):
        if kind == "given":
            joined[key].append((alias_key, alias))
            joined[alias_key].append((key, spellings.get(key, key)))
    return joined


def _spoken_by_user(snapshot: Snapshot) -> list[int]:
    speakers = reach.named(snapshot, "speakers")
    own = [seq for seq, name in speakers if name.lower() == USER]
    return [seq for (seq,) in reach.among(snapshot, "episodes", "seq", "speaker", own)]
