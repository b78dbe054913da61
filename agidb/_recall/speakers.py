"""The speakers that a cue names, by their own names or by others that they go by."""

import re
from collections import Counter
from typing import NamedTuple

from agidb._base.english import FIRST_PERSON, TITLES
from agidb._context import USER, Context
from agidb._encode.words import Word, split_words
from agidb._kernel.postings import Postings
from agidb._kernel.slots import NO_SLOT
from agidb._recall.intent import CALENDAR_WORDS
from agidb._recall.request import Request, context_scope
from agidb._store.index.term_lists import TermLists
from agidb._store.store import Snapshot
from agidb._store.tables import concepts, episodes

_ASSISTANT = "assistant"
_ROLES = frozenset({USER, _ASSISTANT, "system", "tool"})  # speakers that are also plain words
_NO_SPEAKER = 0

_MAX_OTHER_NAMES = 3
_MAX_MENTIONS_READ = 12
_MIN_LETTERS = 3  # of a short form, or of a name without its vowels
_MAX_LEAD = 32  # characters before a name
_LEAD = re.compile(
    r"\b(?:(?P<introduced>calls? me|my name is|my name['’]s|i go by)"
    r"|(?:hi|hey|hello|hiya|yo|bye|goodbye|morning|night|thanks|thank you|dear),?) +\Z"
)
_SEQUEL = re.compile(r"\b(?!['’])(?P<addressed> *(?:[!?]|$))?")
_PET_ENDING = re.compile(".?(?:y|ie)")
_UNSOUNDED = re.compile(r"(?<=.)[aeiouy]|(.)(?=\1)")


class Speakers(NamedTuple):
    named: list[int]
    """In the order in which the cue names them."""
    words: set[str]
    """The folded words that name them."""
    own: list[int]
    """The speakers that the cue's "I" stands for, if it has one."""
    assistant: list[int]


def named_speakers(
    context: Context,
    snapshot: Snapshot,
    request: Request,
    words: list[Word],
    lists: TermLists,
) -> tuple[Speakers, dict[str, str]]:
    """Return the speakers that the cue names, and their own name for each other one that it uses.

    They steer the ranking, and do not filter.
    A first name picks out everyone who has it, unless the cue gives someone's whole name.
    """
    content = {word.folded for word in words if word.term} - _ROLES
    order = [word.folded for word in words]
    said = set(order)
    asks_of_self = not said.isdisjoint(FIRST_PERSON)
    own_words = {USER, *_name_words(context.user)[:1]} if asks_of_self else set()
    found = episodes.speakers_by_first_word(snapshot, [*content, *own_words, _ASSISTANT])
    names = {seq: parts for seq, name in found if (parts := _name_words(name))[0] in content}
    whole = {parts[0] for parts in names.values() if said.issuperset(parts)}
    named = {
        seq: parts
        for seq, parts in names.items()
        if said.issuperset(parts) or (parts[0] not in whole and parts[0] not in TITLES)
    }
    naming = {part for parts in named.values() for part in parts if part.isalnum()}
    unmatched = content - naming - CALENDAR_WORDS
    others = [w for at, w in enumerate(words) if w.folded in unmatched and _may_be_name(w, at)]
    own_names = {}
    for word in others[:_MAX_OTHER_NAMES]:
        meant = _aliased(snapshot, word, request.known_at) or (
            _called(snapshot, request, word, lists)
            if word.term in lists.counts
            else _spelt_like(snapshot, word)
        )
        if meant:
            named |= {seq: [word.folded] for seq in meant}
            naming.add(word.folded)
            own_names[word.folded] = episodes.speaker_name(snapshot, meant[0])
    own = [seq for seq, name in found if context.first_person(name) == context.user]
    speakers = Speakers(
        named=sorted(named, key=lambda seq: order.index(named[seq][0])),
        words=naming,
        own=[_NO_SPEAKER, *own] if asks_of_self else [],
        assistant=[seq for seq, name in found if name.lower() == _ASSISTANT],
    )
    return speakers, own_names


def _name_words(name: str) -> list[str]:
    return [word.folded for _, word in split_words(name)]


def _may_be_name(word: Word, at: int) -> bool:
    is_marked = (at > 0 and word.text[0].isupper()) or word.text.endswith(("'s", "’s"))
    return is_marked and word.folded.isalpha()


def _aliased(snapshot: Snapshot, word: Word, known_at: int) -> list[int]:
    """Return the speakers of whom this name was given as an alias."""
    rows = concepts.aliases(snapshot, "alias_key", [word.folded], known_at)
    meant = [_name_words(row.concept_key) for row in rows if row.kind == "given"]
    if not meant:
        return []
    found = episodes.speakers_by_first_word(snapshot, [parts[0] for parts in meant])
    return [seq for seq, name in found if _name_words(name) in meant]


def _called(snapshot: Snapshot, request: Request, word: Word, lists: TermLists) -> list[int]:
    """Return the speaker who gives this as their name, or whom others greet by it.

    An assistant's "Dear Kate" is more often a draft than a greeting, so roles are left out.
    """
    store, scope = snapshot.slots, context_scope(snapshot, request)
    holders = Postings(lists.entries([word.term]), [1.0])
    rows = store.rows(holders.best(store, _MAX_MENTIONS_READ, scope))
    rows = rows[rows["speaker"] != _NO_SPEAKER]
    if not len(rows):
        return []
    name = word.text[: len(word.folded)].lower()
    places = {seq: at for at, seq in enumerate(rows["episode"].tolist())}
    greeted, addressed = [], 0
    for seq, speaker, text in list(episodes.spoken(snapshot, places)):
        if (speaker or "").lower() in _ROLES:
            continue
        uses = _uses_of(name, text.lower())
        if "introduced" in uses:
            return [int(rows["speaker"][places[seq]])]
        if "greeted" in uses:
            greeted.append(places[seq])
        else:
            addressed += "addressed" in uses
    if len(greeted) < 2 or 2 * (len(greeted) + addressed) < len(places):
        return []
    listeners = Counter[int]()
    around = store.neighbours(rows["first"][greeted], 3, scope)
    for greeter, turns in zip(rows["speaker"][greeted].tolist(), around.T, strict=True):
        listeners.update(set(store.rows(turns[turns != NO_SLOT])["speaker"].tolist()) - {greeter})
    always = [seq for seq, count in listeners.items() if 2 * count > len(greeted)]
    return always if len(always) == 1 else []


def _uses_of(name: str, text: str) -> set[str | None]:
    """Return which of "introduced", "greeted" and "addressed" a text does with a name."""
    uses, at = set[str | None](), -1
    while (at := text.find(name, at + 1)) >= 0:
        sequel = _SEQUEL.match(text, at + len(name))
        if sequel and not (at and text[at - 1].isalnum()):
            lead = _LEAD.search(text, max(at - _MAX_LEAD, 0), at)
            uses.add((lead.lastgroup or "greeted") if lead else sequel.lastgroup)
    return uses


def _spelt_like(snapshot: Snapshot, word: Word) -> list[int]:
    """Return the one speaker whose name this may be another form of."""
    found = episodes.speakers_by_initial(snapshot, word.folded[0])
    alike = [seq for seq, name in found if name not in _ROLES and _is_form_of(word.folded, name)]
    return alike if len(alike) == 1 else []


def _is_form_of(form: str, name: str) -> bool:
    """Return whether it is as Sam is to Samantha, Sammy to Sam, or Mohamad to Muhammed."""
    sounds = _UNSOUNDED.sub("", form)
    return (
        (len(form) >= _MIN_LETTERS and name.startswith(form))
        or (form.startswith(name) and bool(_PET_ENDING.fullmatch(form, len(name))))
        or (len(sounds) >= _MIN_LETTERS and sounds == _UNSOUNDED.sub("", name))
    )
