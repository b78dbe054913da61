"""Chooses the reading of a clause: an idiom, a change, a frame, a copula or the user's wording."""

from collections.abc import Iterator
from dataclasses import replace

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.ontology import BUILT_IN, MEASURED, Ontology
from agidb._language.parser import frames, nouns
from agidb._language.parser.changes import change_statements
from agidb._language.parser.copula import copula_statements
from agidb._language.parser.idioms import idiom_statements
from agidb._language.parser.phrases import Phrase, at, attribute_of, pronoun
from agidb._language.parser.statements import Aspect, Statement, is_gap, phrase_of
from agidb._language.parser.syntax import Clause
from agidb._language.parser.tokens import FUNCTION
from agidb._language.parser.verbs import Form, verb_of

# Only a person lives somewhere, whatever is said of a file or an office.
_OF_PEOPLE = word_set(
    """lives_in comes_from born_in works_at works_as married_to dating likes speaks eats drinks
    plays takes does drives met knows visited studies teaches collects wears grows rides"""
)
_TAKE_OBJECT_AND_LINK = word_set("be borrow join study teach trade trade_in work")
_CLASSIFIERS = word_set("band book color colour film movie novel")
_GENERIC = word_set(
    "people everyone life things kids many some most others few several half lots plenty"
)


def read(clause: Clause, ontology: Ontology) -> tuple[Clause, list[Statement]]:
    """Return the clause as understood (active, if it was passive), and its statements."""
    if clause.has_alternatives and not clause.negated:
        return clause, []
    statements = _statements(clause, ontology)
    if not statements and (active := _as_active(clause)):
        return active, _statements(active, ontology)
    return clause, statements


def roles_in(clause: Clause) -> Iterator[Statement]:
    """Yield what appositions say in passing: "my sister Ana"."""
    linked = [phrase for _, phrases in clause.links for phrase in phrases]
    for phrase in (*clause.subjects, *clause.objects, *linked):
        named = phrase if phrase.role is not None else phrase.owner
        if named and named.role and named.role.owner and (attribute := attribute_of(named.role)):
            yield Statement(attribute[0], attribute[1], Phrase(named.core))


def _statements(clause: Clause, ontology: Ontology) -> list[Statement]:
    found: list[Statement] = []
    for subject in clause.subjects:
        if _is_generic(subject, clause):
            continue
        found += (
            list(_by_user_wording(clause, subject, ontology))
            or list(idiom_statements(clause, subject))
            or list(change_statements(clause, subject))
            or list(_framed(clause, subject))
            or list(copula_statements(clause, subject) if clause.verb == "be" else ())
        )
    if len(found) == 1 and found[0].predicate in ("uses", "likes", "drinks", "eats"):
        found += [replace(found[0], object=other, negated=True) for other in clause.rejected]
    return list(map(_measured, found))


def _is_generic(subject: Phrase, clause: Clause) -> bool:
    """Return whether the clause is about things in general: "cats love fish", "a cache helps"."""
    if subject.determiner not in ("", "the", "both"):
        return True
    if not subject.is_bare:
        return False
    is_favorite = clause.verb == "be" and any(phrase.owner is not None for phrase in clause.objects)
    is_number = all(token.is_number and not token.text.isupper() for token in subject.core)
    if subject.head in _GENERIC or (is_number and not is_favorite):
        return True
    is_plural = clause.plural and len(clause.subjects) == 1 and not is_favorite
    is_activity = subject.words[0].endswith("ing") and len(subject.core) > 1 and not is_favorite
    is_particular = subject.is_a(nouns.SYSTEMS) or subject.is_a(nouns.EVENTS)
    if is_particular and clause.verb != "like":  # "tools like Jira" has no verb at all
        return False
    return is_plural or (is_activity and verb_of(subject.words[0]) is not None)


def _wordings(clause: Clause) -> Iterator[tuple[str, list[Phrase]]]:
    """Yield each way the verb governs an object: "work at" and "work as"; "be allergic to"."""
    verb = clause.verb
    if verb == "be" and clause.objects:
        first = clause.objects[0]
        if "of" in first.words[1:-1]:  # "a big fan of jazz" was read as one phrase
            yield f"be {first.head} of", _after_of(first) + clause.objects[1:]
        elif len(first.core) > 1:
            yield f"be {first.words[0]}", [Phrase(first.core[1:])]
        verb = f"be {clause.objects[-1].head}"
    elif clause.objects and clause.objects[0].words[0] == "rid":
        yield "get rid of", clause.after("of") or _after_of(clause.objects[0])
    elif clause.objects and not _is_cut_short(clause):
        yield verb, clause.objects
    if clause.verb in _TAKE_OBJECT_AND_LINK or not clause.objects:
        for position, (link, phrases) in enumerate(clause.links):
            if position == 0 or verb != "be":
                yield f"{verb} {link}", phrases
    if verb == "be raised" and clause.objects[0].head == "born":
        yield "be born in", clause.after("in")
    if clause.verb == "move" and any(p.is_a(nouns.HOMES) for p in clause.after("to", "into")):
        yield "move to", clause.after("in")  # "moved to a flat in Porto"


def _is_cut_short(clause: Clause) -> bool:
    """Return whether the object only opens a clause, as in "know Ana is here"."""
    following = at(clause.rest, 0)
    is_gerund = clause.objects[-1].words[0].endswith("ing") and len(clause.objects[-1].core) == 1
    if is_gerund and (clause.second_object or following.kind is FUNCTION):
        return following.word not in english.CONJUNCTIONS and following.word != "when"
    return following.word in english.AUXILIARIES


def _after_of(phrase: Phrase) -> list[Phrase]:
    rest = phrase.core[phrase.words.index("of") + 1 :] if "of" in phrase.words else []
    return [Phrase(rest)] if rest else []


def _framed(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    stated: set[tuple[str, bool]] = set()
    for wording, objects in _wordings(clause):
        earlier = frozenset(stated)
        for thing in objects:
            frame = _frame_for(wording, thing, clause)
            if frame is None or (frame.predicate, frame.negated) in earlier:
                continue
            stated.add((frame.predicate, frame.negated))
            if predicate := _fitted(frame.predicate, subject):
                named = _trimmed(thing, predicate)
                yield Statement(subject, predicate, named, frame.aspect, frame.negated)


def _trimmed(thing: Phrase, predicate: str) -> Phrase:
    """Keep only the name in "a little French" and "the book Piranesi"."""
    if predicate == "speaks" and thing.is_a(nouns.LANGUAGES):
        return Phrase(thing.core[-1:])
    if thing.determiner == "the" and thing.words[0] in _CLASSIFIERS and thing.core[1:]:
        return Phrase(thing.core[1:])
    return thing


def _measured(statement: Statement) -> Statement:
    """Put what is taken last, as in "500mg of metformin": a claim is indexed by its last word."""
    thing = statement.object
    if thing is None or statement.predicate not in MEASURED:
        return statement
    if len(thing.core) > 1 and thing.words[-1] in ("daily", "nightly", "weekly"):
        thing = Phrase(thing.core[:-1])
    if not thing.core[0].is_number:
        dose = english.DOSE.search(thing.text)
        text = dose and f"{dose[0]} of {thing.text[: dose.start()].strip()}"
        thing = phrase_of(text) if text else next(iter(_after_of(thing)), thing)  # "a cup of tea"
    return replace(statement, object=thing)


def _frame_for(wording: str, thing: Phrase, clause: Clause) -> frames.Frame | None:
    candidates = frames.FRAMES.get(wording, ())
    if wording == "join" and clause.after("for", "on") and thing.is_name:
        return None  # "joined Ana for lunch"
    if (
        wording == "drive"
        and thing.is_bare
        and not is_gap(thing)
        and (clause.after("to") or clause.times)
    ):
        return None  # "drive Tom to school"
    if is_gap(thing):
        general = [frame for frame in candidates if frame.accepts(thing)]
        return next(iter(general or candidates[:1] if wording[:3] != "be " else general), None)
    return next((frame for frame in candidates if frame.accepts(thing)), None)


def _fitted(predicate: str, subject: Phrase) -> str | None:
    """Return the predicate as it applies to this subject, if it does."""
    is_somebody = subject.is_pronoun and subject.head != "it"
    is_somebody |= subject.may_be_name and (subject.is_name or subject.text.islower())
    is_somebody |= nouns.is_relation(subject.head)
    is_somebody |= subject.head in ("family", "team")
    if subject.is_name and subject.is_a(nouns.ORGANIZATIONS):
        is_somebody = False
    if not is_somebody and predicate in _OF_PEOPLE:
        return "located_in" if predicate == "lives_in" else None
    is_common_noun = subject.is_bare and nouns.looks_common(subject.head) and not is_gap(subject)
    return None if is_common_noun and not subject.mentions(nouns.SYSTEMS) else predicate


def _by_user_wording(clause: Clause, subject: Phrase, ontology: Ontology) -> Iterator[Statement]:
    """Yield statements by the wordings that the user registered, which come before all others."""
    if not ontology.is_extended:
        return
    for wording, objects in _wordings(clause):
        predicate = ontology.lookup(wording) if wording != "be" else None
        if predicate is not None and predicate not in BUILT_IN and wording not in frames.FRAMES:
            aspect = Aspect.LASTING if clause.past and not clause.ended else Aspect.STATE
            yield from (Statement(subject, predicate.name, thing, aspect) for thing in objects)


def _as_active(clause: Clause) -> Clause | None:
    """Turn "the launch was postponed to June" into "we postponed the launch to June"."""
    if clause.verb != "be" or not clause.objects:
        return None
    verb = verb_of(clause.objects[0].words[0])
    if verb is None or not verb[1] & Form.PARTICIPLE:
        return None
    agents = [] if verb[0] == "replace" else clause.after("by")
    if not agents and verb[0] in ("use", "love", "like", "know", "own", "recommend", "buy"):
        return None
    links = [link for link in clause.links if link[1] is not agents]
    is_done = not clause.past and not clause.progressive and not agents and not clause.modal
    return replace(
        clause,
        subjects=agents or [pronoun("we")],
        verb=verb[0],
        objects=clause.subjects,
        links=links,
        perfect=clause.perfect or is_done,
    )
