"""Statements made with "be" and a noun, adjective, place or date."""

import re
from collections.abc import Iterator

from agidb._base.english import word_set
from agidb._base.patterns import lazy_pattern
from agidb._language.parser import frames, nouns
from agidb._language.parser.phrases import FAVORITES, Phrase, attribute_of, is_former, predicate_of
from agidb._language.parser.statements import Aspect, Statement, is_gap, phrase_of
from agidb._language.parser.syntax import Clause
from agidb._language.parser.tokens import CONTENT, Token
from agidb._language.parser.verbs import Form, verb_of

_AGE = lazy_pattern(r"(\d{1,3}|[a-z]+(?:-[a-z]+)?)(?:[ -]?(?:years?|yrs?)[ -]old\b ?(.*))?")
_HEADS_OF_FIRMS = word_set("ceo cfo co-founder coo cto founder president")
_FANS = word_set("fan lover enthusiast addict buff nut")
_INTENSIFIERS = word_set("big huge massive avid real total great keen")
_BOOKED = word_set("scheduled set planned booked due slated confirmed fixed held")
_PLACE_LINKS = ("in", "at", "on", "under", "behind", "inside")
_NOT_LOCATIONS = word_set(
    """agenda charge danger fire hold list love mind mood progress review risk sale schedule shape
    track trouble"""
)
_LASTING_PARTICIPLES = word_set(
    "married divorced retired engaged deprecated broken injured closed frozen blocked"
)

_PRAISE = nouns.PASSING_STATES - {"new"}
_DEGREES = word_set("too very quite pretty rather super")
_JUDGEMENTS = word_set("high low long short old slow fast expensive cheap big small broken correct")
_CONDITIONS = word_set(
    "vegan vegetarian sick ill deaf blind tall single young black white brown left-handed"
)


def copula_statements(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    complements = clause.objects
    if complements and complements[0].words[0] in ("called", "named"):
        yield from _naming(subject, Phrase(complements[0].core[1:]), clause)
    elif (attribute := attribute_of(subject)) and (values := _values(clause, subject)):
        owner, predicate = attribute
        if predicate == "name" and owner.owner is not None:
            yield from _naming(owner, values[0], clause)
        else:
            yield from (Statement(owner, predicate, value) for value in values)
    elif not complements or complements[0].head in _BOOKED:
        yield from _time_or_place(clause, subject)
    else:
        for complement in complements:
            yield from _description(clause, subject, complement)


def time_value(times: list[tuple[str, Token]]) -> Phrase | None:
    """Return the date that a clause gives as its point: "on 5 May", not "since May"."""
    for link, token in times:
        if link in ("", "on", "at", "in", "for", "by", "to", "until") and "ago" not in token.word:
            return Phrase([token])
    return None


def _naming(subject: Phrase, name: Phrase, clause: Clause) -> Iterator[Statement]:
    names = [name] if name.core else [clause.second_object] if clause.second_object else []
    attribute = attribute_of(subject) if nouns.is_relation(subject.head) else None
    owner, predicate = attribute or (subject, "name")
    yield from (Statement(owner, predicate, found) for found in names)


def _values(clause: Clause, subject: Phrase) -> list[Phrase]:
    """Return the complements that give an attribute's value, and do not just describe it."""
    complements = clause.objects
    if nouns.is_relation(subject.head) and not subject.mentions(FAVORITES):
        return [phrase for phrase in complements if _is_personal_name(phrase, subject)]
    if complements and complements[0].head in _BOOKED:
        complements = clause.after("to", "at")
    if not complements:
        if time := time_value(clause.times):
            return [time]
        is_point = subject.head in ("address", "room", "seat", "spot", "gate", "floor", "port")
        return clause.after("at", "on") if is_point else []
    return [p for p in complements if is_gap(p) or not (_is_remark(p) or clause.adverbs & _DEGREES)]


def _is_remark(phrase: Phrase) -> bool:
    if phrase.is_name or any(token.is_number for token in phrase.core):
        return False
    verb = verb_of(phrase.head)
    is_participle = verb is not None and bool(verb[1] & Form.PARTICIPLE)
    is_judgement = _is_praise(phrase) or phrase.head in _JUDGEMENTS or "bit" in phrase.words
    return phrase.is_pronoun or is_participle or is_judgement or phrase.is_a(nouns.VAGUE)


def _is_personal_name(phrase: Phrase, subject: Phrase) -> bool:
    is_listed = phrase.head in nouns.LANGUAGES or phrase.head in nouns.IDENTITIES
    if phrase.is_name or is_listed:
        return phrase.is_bare and not is_listed
    # Where capitals are in use, a word without one is no name.
    has_capitals = subject.owner is not None and subject.owner.core[0].text[0].isupper()
    is_adjective = phrase.head.endswith(("ic", "ed", "ing", "ous", "ive", "ful", "ish", "nt"))
    is_adjective |= phrase.head in _CONDITIONS or phrase.head in _JUDGEMENTS
    return phrase.may_be_name and not has_capitals and not is_adjective


def _time_or_place(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if subject.is_pronoun or subject.is_a(nouns.JOBS):
        return
    if nouns.is_relation(subject.head) or subject.role is not None:
        return  # where somebody is changes by the hour
    is_event = subject.mentions(nouns.EVENTS) or bool(clause.objects)
    time = time_value(clause.times)
    if time is not None and (is_event or not clause.links):
        aspect = Aspect.LASTING if clause.objects else Aspect.STATE
        yield Statement(subject, "scheduled_for", time, aspect)
    is_passing = time is not None and not is_event
    if clause.objects or is_passing or (subject.is_bare and not subject.is_name):
        return
    for place in clause.after(*_PLACE_LINKS)[:1]:
        if subject.is_a(nouns.SYSTEMS) and place.head in nouns.TECHNOLOGIES["language"]:
            yield Statement(subject, "written_in", place)
            return
        is_definite = place.is_name or not place.is_bare or place.core[-1].is_number
        if is_definite and frames.is_thing(place) and place.head not in _NOT_LOCATIONS:
            yield Statement(subject, "located_in", place)


def _description(clause: Clause, subject: Phrase, complement: Phrase) -> Iterator[Statement]:
    if role := _as_role(clause, complement):
        if not subject.is_pronoun or subject.head in ("he", "she"):
            yield Statement(role[0], role[1], subject)
    elif complement.head in _FANS and len(complement.core) > 1 and "of" not in complement.words:
        liked = [token for token in complement.core[:-1] if token.word not in _INTENSIFIERS]
        if liked:
            yield Statement(subject, "likes", Phrase(liked))
    elif age := _age(subject, complement):
        yield Statement(subject, "age", phrase_of(age[1]))
        if age[2]:
            yield from _description(clause, subject, Phrase(phrase_of(age[2]).core, "a"))
    elif frames.is_occupation(complement) and not _is_praise(complement):
        yield from _job(clause, subject, complement)
    elif subject.head == "i" and complement.is_name and _is_introduction(clause, complement):
        yield Statement(subject, "name", complement)
    elif subject.owner and _identifies(complement) and not _has_a_name(subject):
        yield Statement(subject.owner, predicate_of(subject), complement)  # "my car is a Volvo"
    elif _is_worth_keeping(clause, subject, complement):
        yield Statement(subject, "is", complement)


def _job(clause: Clause, subject: Phrase, title: Phrase) -> Iterator[Statement]:
    employers = clause.after("at") or [p for p in clause.after("for", "with") if p.is_name]
    if "of" in title.words[1:-1] and title.head in _HEADS_OF_FIRMS:
        cut = title.words.index("of")
        title, employers = Phrase(title.core[:cut]), [Phrase(title.core[cut + 1 :])]
    yield Statement(subject, "works_as", title)
    for employer in filter(frames.is_employer, employers[:1]):
        yield Statement(subject, "works_at", employer)
    for origin in filter(frames.is_place, clause.after("from")[:1]):
        yield Statement(subject, "comes_from", origin)
    for unit in clause.after("for", "on", "in")[:1]:
        if title.head == "lead" or unit.is_a(nouns.GROUPS):
            yield Statement(subject, "leads" if title.head == "lead" else "member_of", unit)


def _as_role(clause: Clause, complement: Phrase) -> tuple[Phrase, str] | None:
    """Read the "my dentist" of "Dr Aho is my dentist"."""
    if complement.owner is None or complement.owner.head == "you":
        return None
    is_role = nouns.is_relation(complement.head) or complement.mentions(FAVORITES)
    is_role |= complement.head in ("hobby", "address", "number", "email", "database", "employer")
    return attribute_of(complement) if is_role and not clause.rest else None


def _age(subject: Phrase, complement: Phrase) -> re.Match[str] | None:
    if not complement.core[0].is_number or complement.text == "one":
        return None
    match = _AGE.fullmatch(complement.text.lower())
    is_alive = subject.is_pronoun or subject.is_name or nouns.is_relation(subject.head)
    return match if match and (is_alive or match[2] is not None) else None


def _has_a_name(subject: Phrase) -> bool:
    """Return whether a value would displace a name, as in "my dog is a Labrador"."""
    return is_former(subject) or nouns.is_relation(subject.head)


def _identifies(complement: Phrase) -> bool:
    is_quality = complement.head in nouns.LANGUAGES or complement.head.endswith("ian")
    is_amount = complement.core[0].word[0].isdigit()
    return is_amount or (complement.is_name and not is_quality)


def _is_praise(phrase: Phrase) -> bool:
    return phrase.mentions(_PRAISE)


def _is_introduction(clause: Clause, complement: Phrase) -> bool:
    is_people = nouns.may_describe(complement.head) or complement.head in _CONDITIONS
    return complement.is_bare and not is_people and not complement.text.isupper()


def _is_worth_keeping(clause: Clause, subject: Phrase, complement: Phrase) -> bool:
    if is_gap(complement) or complement.is_pronoun or complement.owner is not None:
        return False
    if _is_praise(complement) or complement.is_a(nouns.VAGUE) or clause.adverbs & _DEGREES:
        return False
    is_unfinished = clause.after("of", "to", "about", "with", "by", "for", "than", "like", "as")
    if is_unfinished or clause.second_object or any(t.kind is CONTENT for t in clause.rest[:1]):
        return False
    if subject.is_bare and (not subject.is_name or not _is_proper(subject)):
        return False
    first = complement.words[0]
    if first in ("more", "most", "less", "allergic", "friends") or complement.core[0].is_number:
        return False
    is_participle = first.endswith(("ed", "ing", "ier")) or _is_remark(complement)
    is_lasting = complement.head in _LASTING_PARTICIPLES
    # "The story is rich" is an opinion of something at hand.
    is_at_hand = subject.determiner == "the" and not subject.is_name
    is_at_hand &= not any(token.is_capitalized for token in complement.core)
    return is_lasting or (not is_at_hand and (bool(complement.determiner) or not is_participle))


def _is_proper(subject: Phrase) -> bool:
    """Return whether a capital marks a name, and not just the start of "Patience is a virtue"."""
    first = subject.core[0]
    if not first.opens_sentence or not first.text.istitle():
        return True
    if len(subject.core) > 1:
        return subject.core[-1].is_capitalized or subject.core[-1].is_number
    return not nouns.looks_common(first.word)
