"""Nouns as predicates: "my dentist", "Ana's phone number", "the gate code"."""

from agidb._language.parser import nouns
from agidb._language.parser.phrases import Phrase, pronoun
from agidb._language.word_sets import word_set

FAVORITES = word_set("favorite favourite fave fav go-to preferred")
# "My new dentist" and "my dentist" must land on one predicate.
_PRESENT = word_set("new current actual latest")
_FORMER = word_set("old former previous ex last first original late")
_ENDEARMENTS = word_set("little big older younger elder lovely dear good close wonderful amazing")
_SYNONYMS = {"mum": "mother", "mom": "mother", "dad": "father", "colour": "color"}
_IRREGULAR_PLURALS = {"children": "child", "hobbies": "hobby"}
# These stay whole, where "the gate code" divides into a thing and its attribute.
_QUALIFIERS = word_set("default main primary max maximum min minimum total")
_NOT_OWNERS = word_set("on-call daily weekly monthly annual next")
# "The plan is simple" and "the key is practice" name no setting.
_NEED_AN_OWNER = word_set(
    "code format goal key length model plan role rate target theme time type value level"
)


def is_attribute(phrase: Phrase) -> bool:
    if phrase.is_pronoun or phrase.role is not None:
        return False
    if phrase.owner is not None and phrase.mentions(FAVORITES):
        return True
    return phrase.head in nouns.ATTRIBUTES or nouns.is_relation(phrase.head)


def is_former(phrase: Phrase) -> bool:
    return len(phrase.core) > 1 and phrase.words[0] in _FORMER and phrase.head != "name"


def attribute_of(phrase: Phrase) -> tuple[Phrase, str] | None:
    """Whose attribute the phrase names, and the predicate that it makes."""
    if not is_attribute(phrase) or is_former(phrase) or phrase.determiner not in ("", "the"):
        return None
    core = [token for token in phrase.core if token.word not in _PRESENT] or phrase.core
    if nouns.is_relation(phrase.head):
        core = [token for token in core if token.word not in _ENDEARMENTS] or core
    names = [token.word for token in core]
    if "of" in names[1:-1] and phrase.owner is None and not nouns.is_occupation(phrase.head):
        link = names.index("of")
        return Phrase(core[link + 1 :], "the"), _predicate(names[:link])
    if len(names) > 1 and names[-1] in ("date", "time") and names[-2] in nouns.EVENTS:
        return Phrase(core[:-1], phrase.determiner, phrase.owner), "scheduled_for"
    if phrase.owner is not None:
        return phrase.owner, _predicate(names)
    length = 2 if " ".join(names[-2:]) in nouns.COMPOUND_ATTRIBUTES else 1
    while length < len(names) and names[-length - 1] in _QUALIFIERS:
        length += 1
    if length < len(names) and names[-length - 1] not in _NOT_OWNERS:
        return Phrase(core[:-length], "the"), _predicate(names[-length:])
    if (length == 1 and names[0] in _NEED_AN_OWNER) or phrase.is_a(nouns.PETS):
        return None
    return pronoun("we"), _predicate(names)


def predicate_of(phrase: Phrase) -> str:
    return _predicate([word for word in phrase.words if word not in _PRESENT] or phrase.words)


def _predicate(names: list[str]) -> str:
    last = names[-1]
    if nouns.singular(last) in FAVORITES:
        return "likes"  # favourites of no named kind must not supersede each other
    if nouns.is_relation(last) or last in _IRREGULAR_PLURALS:
        last = _IRREGULAR_PLURALS.get(last) or nouns.singular(last)
    spelt = ["favorite" if n in FAVORITES else _SYNONYMS.get(n, n) for n in (*names[:-1], last)]
    return "_".join(spelt).replace("-", "_")
