"""What a change ends without naming it: "we upgraded to Python 3.12" ends the use of 3.9.

Such a change is stored beside its claim as an implied denial. That is a negated claim whose
`object` is the successor, and whose `object_key` names the class of things that it replaces ("" is
all of them). It ends earlier facts as any denial does, but is never shown as a fact itself.
"""

import functools
from collections.abc import Iterator, Sequence

from agidb._base.english import NUMBER_WORDS
from agidb._base.patterns import lazy_pattern
from agidb._language.name_keys import head_term, key_terms, name_key
from agidb._language.ontology import UNWED_PARTNERS, WED_PARTNERS
from agidb._language.parser.nouns import DEPARTMENTS
from agidb._store.tables.claims import IMPLIED, ClaimRow, NewClaim

_SENTENCE_END = lazy_pattern(r"[.!?;]\s|\n")
_SWITCH = lazy_pattern(
    r"\b((switch|migrat|upgrad|downgrad|mov|chang)(ed|ing)|transferred|swapped|replaced|instead"
    r"|standardi[sz]ed|now|nowadays|these days|going forward|from today)\b"
)
_ADDITION = lazy_pattern(
    r"\b(also|too|as well|another|additional(ly)?|in addition|alongside|both|more|extra|second)\b"
)
_VERSIONED = lazy_pattern(r"(.+) v?\d[\d.]*")
_REACH = 120  # characters either side of an object, within which its sentence is read
_MAX_CLAIMS = 256  # each is looked for in the text, so this keeps a long text linear

# One fact in two wordings, which the ontology cannot join: "email" is a verb too.
_TWINS = (
    ("drives", "car"),
    ("email", "email_address"),
    ("phone_number", "mobile_number"),
    ("works_as", "title"),
    ("scheduled_for", "deadline"),
)
_TWIN = dict(_TWINS) | {second: first for first, second in _TWINS}
_SWITCHED = ("uses", "prefers", "member_of", "is")
_GIVEN_UP = {"vegetarian": ("meat",), "vegan": ("meat", "fish", "dairy", "eggs")}
_SINGLE = (("is", "single"),)
_UNWED = (*_SINGLE, ("is", "engaged"), ("engaged_to", ""))
_PARTED = (("is", "engaged"), *((role, "") for role in UNWED_PARTNERS))
_UNMARRIED = (("is", "married"), *((role, "") for role in WED_PARTNERS))
_DIVORCED = (*_UNMARRIED, ("married_to", ""))
# What else ends with "I retired" or "we broke up", which deny every object.
_GONE_WITH_ALL = {"works_at": (("works_as", ""),), "dating": _PARTED, "married_to": _UNMARRIED}
_STATUS_ENDS = {
    **dict.fromkeys(("dating", "engaged", "engaged_to"), _SINGLE),
    **dict.fromkeys(("married", "married_to"), _UNWED),
    "divorced": _DIVORCED,
    "single": (*_PARTED, *_DIVORCED, ("dating", "")),
}


def announces_change(text: str) -> bool:
    return bool(_SWITCH.search(text.lower())) and not _ADDITION.search(text.lower())


def implied_denials(text: str, stated: Sequence[NewClaim]) -> Iterator[NewClaim]:
    # "From MySQL to Postgres" says what it ends, and so ends no other use.
    explicit = {(claim.subject_key, claim.relation) for claim in stated if claim.negated}
    for claim in stated[:_MAX_CLAIMS]:
        for relation, kind in _replaced(claim, text):
            if (claim.subject_key, relation) not in explicit:
                yield claim._replace(
                    predicate=relation,
                    relation=relation,
                    object_key=kind,
                    head=head_term(kind),
                    negated=True,
                    extractor=IMPLIED,
                )


def replaces(denial: ClaimRow, claim: ClaimRow) -> bool:
    """Return whether an implied denial ends an earlier claim of its subject and relation."""
    if claim.negated or claim.episode == denial.episode:
        return False
    if claim.object_key == name_key(denial.object):
        return False
    terms = key_terms(denial.object_key)
    ends_alike = not terms or key_terms(claim.object_key)[-len(terms) :] == terms
    return ends_alike or denial.object_key in classes_of(claim.object)


@functools.lru_cache(maxsize=4096)
def classes_of(name: str) -> tuple[str, ...]:
    """Return the keys, beside its own last words, under which a thing can be replaced."""
    if versioned := _VERSIONED.fullmatch(name.lower()):
        return (name_key(versioned[1]),)
    return ("team",) if name.lower() in DEPARTMENTS else ()


def _replaced(claim: NewClaim, text: str) -> Iterator[tuple[str, str]]:
    """Return each relation, and class of its objects, that the claim takes the place of."""
    relation, (first, *rest) = claim.relation, claim.object_key.split() or [""]
    if claim.negated:
        yield from () if claim.object else _GONE_WITH_ALL.get(relation, ())
    elif relation in _TWIN:
        yield _TWIN[relation], ""
    elif claim.object_key in _GIVEN_UP and relation == "is":
        yield from (("eats", food) for food in _GIVEN_UP[claim.object_key])
    elif relation == "eats":
        yield from (("is", diet) for diet, foods in _GIVEN_UP.items() if claim.object_key in foods)
    elif (status := claim.object_key if relation == "is" else relation) in _STATUS_ENDS:
        yield from _STATUS_ENDS[status]
    elif relation == "has" and rest and (first.isdecimal() or first in NUMBER_WORDS):
        if not _ADDITION.search(_sentence_around(claim.object, text)):
            yield relation, " ".join(rest)  # a new count of the same things
    elif relation in _SWITCHED and announces_change(_sentence_around(claim.object, text)):
        is_team = relation == "member_of"
        if classes := [one for one in classes_of(claim.object) if is_team or one != "team"]:
            yield relation, classes[0]
        elif rest and (relation == "prefers" or (is_team and rest[-1] == "team")):
            yield relation, rest[-1]  # "light mode" replaces "dark mode"


def _sentence_around(name: str, text: str) -> str:
    at = text.find(name)
    if at < 0:
        return ""
    before = _SENTENCE_END.split(text[max(at - _REACH, 0) : at])[-1]
    return (before + _SENTENCE_END.split(text[at : at + _REACH])[0]).lower()
