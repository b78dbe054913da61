"""Constructions whose meaning is not that of their verb: "can't stand", "got a job at"."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.ontology import SINGLE_ATTRIBUTES, SINGLE_ROLES
from agidb._language.parser import frames, nouns
from agidb._language.parser.changes import change_statements
from agidb._language.parser.phrases import Phrase, at, attribute_of, parse_list
from agidb._language.parser.statements import WHOEVER, Aspect, Statement, phrase_of
from agidb._language.parser.syntax import Clause
from agidb._language.parser.verbs import gerund, verb_of

Idiom = Callable[[Clause, Phrase], Iterator[Statement]]
STATE, CHANGE = Aspect.STATE, Aspect.CHANGE

_PRACTICES = word_set("smoke run swim cycle jog meditate knit paint ski surf climb hike dance bake")
_DISMISSED = word_set("fired sacked laid redundant")

_LIGHT_VERBS = word_set("get hear keep know make see stay take think try use say add start")
_NEED_A_LINK = word_set("listening going working playing living talking eating")
_ORDINAL = re.compile(r"(\d{1,3})(?:st|nd|rd|th)")
_SEVERITIES = word_set("severe mild bad serious slight terrible known real true actual")
_ALLERGIES = word_set("allergy allergies intolerance")
_FINDINGS = word_set("confirm find reveal rule_out show")
_ALLERGY_ENDS = word_set(
    """cleared disproved error false gone grow_out incorrect misdiagnosed misdiagnosis mistake
    mistaken negative outgrow rule_out ruled wrong"""
)


def idiom_statements(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for idiom in _BY_VERB.get(clause.verb, ()):
        yield from idiom(clause, subject)


def _cannot_stand(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if clause.modal == "can" and clause.negated:
        for thing in filter(frames.is_thing, clause.objects):
            yield Statement(subject, "likes", thing)


def _likes_to(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I like to swim" as "I like swimming"."""
    if clause.objects or clause.links:
        return
    for activity in clause.purpose:
        verb = verb_of(activity.words[0])
        if verb and verb[0] not in nouns.VAGUE and verb[0] not in _LIGHT_VERBS:
            text = " ".join([gerund(verb[0]), *(token.text for token in activity.core[1:])])
            negated = clause.verb == "hate"
            yield Statement(subject, "likes", phrase_of(text), Aspect.LASTING, negated)


def _likes_doing_with(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Keep "listening to jazz" whole: "listening" alone is not what is liked."""
    if len(clause.objects) != 1 or not clause.objects[0].head.endswith("ing"):
        return
    if clause.second_object is not None:
        link, thing = clause.second_object.determiner, clause.second_object
    elif clause.links and clause.objects[0].head in _NEED_A_LINK:
        link, (thing, *_) = clause.links[0]
    else:
        return
    if frames.is_thing(thing) and not thing.is_pronoun:
        activity = phrase_of(" ".join(filter(None, (clause.objects[0].text, link, thing.text))))
        yield Statement(subject, "likes", activity, Aspect.LASTING, clause.verb == "hate")


def _end_of_job(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if clause.verb == "be":
        has_ended = any(phrase.head in _DISMISSED for phrase in clause.objects)
        has_ended &= not clause.links and (clause.past or clause.perfect)
    elif clause.objects:
        has_ended = clause.objects[0].head in ("job", "position", "role", "company")
        has_ended &= clause.verb != "lose" or clause.objects[0].head == "job"
    else:
        has_ended = clause.verb in ("quit", "resign", "retire") and not clause.links
    if has_ended:
        employer = next(iter(clause.after("at", "with")), None)
        yield Statement(subject, "works_at", employer, CHANGE, negated=True)
        for successor in clause.after("for"):
            if successor.is_name:
                yield Statement(subject, "works_at", successor, CHANGE)


def _new_job(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    is_offer = clause.verb == "accept" and clause.objects and clause.objects[0].head == "offer"
    if not is_offer and not (clause.objects and clause.objects[0].is_a(nouns.JOBS)):
        return
    aspect = Aspect.STATE if clause.verb in ("have", "be") else CHANGE
    for employer in (clause.after("at", "with") or clause.after("from" if is_offer else "at"))[:1]:
        yield Statement(subject, "works_at", employer, aspect)
    for occupation in clause.after("as")[:1]:
        yield Statement(subject, "works_as", occupation, aspect)


def _now_at(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I'm at Shopify now". Without the adverb it would only say where I am."""
    is_news = clause.ended or clause.perfect or not {"now", "still"}.isdisjoint(clause.adverbs)
    is_somebody = subject.head in ("i", "he", "she") or subject.is_name
    if is_news and is_somebody and not clause.objects:
        for employer in clause.after("at")[:1]:
            if employer.is_name and employer.is_bare and frames.is_employer(employer):
                yield Statement(subject, "works_at", employer)


def _now_in(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I'm in Denver now". With more said, or "right now", it is likelier a trip."""
    is_settled = not {"now", "nowadays"}.isdisjoint(clause.adverbs) and not clause.rest
    is_alone = len(clause.links) == 1 and not clause.objects and not clause.times
    if is_settled and is_alone and subject.head in ("i", "we"):
        for place in clause.after("in")[:1]:
            if place.text.lower() in nouns.PLACES:
                yield Statement(subject, "lives_in", place)


def _handed_over(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "Sam handed billing over to Ines" and "Ines took over billing from Sam"."""
    is_taken = clause.verb == "take_over"
    for other in filter(frames.is_person, clause.after("from" if is_taken else "to")[:1]):
        giver, taker = (other, subject) if is_taken else (subject, other)
        for duty in filter(frames.is_thing, clause.objects[:1]):
            if is_taken or duty.is_a(nouns.SYSTEMS) or duty.is_a(nouns.GROUPS):
                yield Statement(giver, "leads", duty, CHANGE, negated=True)
                yield Statement(giver, "owns", duty, CHANGE, negated=True)
                yield Statement(taker, "leads", duty, CHANGE)


def _appointed(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "the board appointed Rita as CEO"."""
    is_ours = subject.head in ("i", "we", "board") and len(clause.links) == 1
    if is_ours and clause.objects and clause.objects[0].is_name:
        for position in clause.after("as")[:1]:
            if position.head in SINGLE_ROLES and (role := attribute_of(position)):
                yield Statement(role[0], role[1], clause.objects[0], CHANGE)


def _made(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "they made me head chef" and "Mia was made design lead"."""
    first, title = next(iter(clause.objects), None), clause.second_object
    if first and clause.verb == "be" and first.words[0] == "made" and first.core[1:]:
        first, title = subject, Phrase(first.core[1:])
    elif clause.verb == "be" or not first or first.head != "me":
        return
    if title and title.is_bare and frames.is_occupation(title) and frames.is_person(first):
        yield Statement(first, "works_as", title, CHANGE)


def _came_to_like(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for taste in clause.purpose[:1]:
        liked = Phrase(taste.core[1:])
        if taste.words[0] in ("love", "like") and liked.core and frames.is_thing(liked):
            yield Statement(subject, "likes", liked, CHANGE)


def _milestone(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I just had my 40th birthday" and "I got a raise to 68k"."""
    for thing in clause.objects[:1]:
        ordinal = _ORDINAL.fullmatch(thing.words[0])
        owners = ("i",) if subject.head == "i" else ("he", "she")
        is_own = thing.owner is not None and thing.owner.head in owners and subject.head != "we"
        if thing.head == "birthday" and ordinal and is_own and not clause.links:
            yield Statement(subject, "age", phrase_of(ordinal[1]), CHANGE)
        elif thing.head in ("raise", "rise") and clause.verb == "get":
            for amount in clause.after("to")[:1]:
                if any(c.isdigit() for c in amount.text):
                    yield Statement(subject, "salary", amount, CHANGE)


def _hosted(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "the API lives on Render"."""
    for host in clause.after("on")[:1]:
        if subject.is_a(nouns.SYSTEMS) and host.is_name:
            yield Statement(subject, "runs_on", host)


def _took_over(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for position in clause.after("as")[:1]:
        is_succession = clause.verb == "replace" and position.head in SINGLE_ROLES
        if (position.owner is not None or is_succession) and (role := attribute_of(position)):
            yield Statement(role[0], role[1], subject, CHANGE)
        elif frames.is_occupation(position):
            yield Statement(subject, "works_as", position, CHANGE)


def _prescribed(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "the doctor put me on metformin" and "switched me from A to B"."""
    if clause.objects and clause.objects[0].head == "me":
        for links, negated in ((("from", "off"), True), (("on", "to"), False)):
            for medicine in filter(frames.is_medicine, clause.after(*links)):
                yield Statement(clause.objects[0], "takes", medicine, CHANGE, negated)


def _manages(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for report in clause.objects:
        is_first_name = report.is_name and report.is_bare and report.text.istitle()
        if report.head == "me" or (is_first_name and not frames.is_technology(report)):
            yield Statement(report, "manager", subject)


def _takes_place(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if clause.objects and clause.objects[0].words == ["place"] and clause.times:
        yield Statement(subject, "scheduled_for", Phrase([clause.times[0][1]]))


def _born_on(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if clause.objects and clause.objects[0].head == "born":
        for link, date in clause.times[:1]:
            if link == "on" and not clause.links:
                yield Statement(subject, "birthday", Phrase([date]), Aspect.LASTING)


def _makes_the_move(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if clause.objects and clause.objects[0].head in ("move", "switch"):
        yield from change_statements(
            replace(clause, verb=clause.objects[0].head, objects=[]), subject
        )
        if clause.objects[0].head == "move":
            for place in filter(frames.is_place, clause.after("to")):
                yield Statement(subject, "lives_in", place, CHANGE)


def _rents(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if clause.objects and clause.objects[0].is_a(nouns.HOMES):
        for place in filter(frames.is_place, clause.after("in")):
            yield Statement(subject, "lives_in", place)


def _cancels(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for thing in clause.objects:
        if thing.is_a(nouns.EVENTS):
            yield Statement(thing, "scheduled_for", None, CHANGE, negated=True)
        elif thing.head in ("subscription", "membership") and thing.core[1:]:
            predicate = "uses" if thing.head == "subscription" else "member_of"
            yield Statement(subject, predicate, Phrase(thing.core[:-1]), CHANGE, negated=True)


def _lost_interest(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if clause.objects and clause.objects[0].head == "interest":
        for thing in clause.after("in"):
            yield Statement(subject, "likes", thing, CHANGE, negated=True)


def _doing_a_degree(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if clause.objects and clause.objects[0].head in ("phd", "degree", "masters", "mba", "msc"):
        for link, predicate in (("in", "studies"), ("at", "studies_at")):
            yield from (Statement(subject, predicate, thing) for thing in clause.after(link)[:1])


def _listens_on(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for port in clause.after("on")[:1]:
        if port.words[0] == "port" and port.core[1:]:
            yield Statement(subject, "port", Phrase(port.core[1:]))


def _left_for(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "left Acme for Globex" and "left Acme to join Globex"."""
    old = clause.objects
    new = [phrase for phrase in clause.after("for") if phrase.is_name]
    new += [Phrase(p.core[1:]) for p in clause.purpose if p.words[0] == "join" and p.core[1:]]
    if old and new and frames.is_employer(old[0]) and frames.is_employer(new[0]):
        yield Statement(subject, "works_at", old[0], CHANGE, negated=True)
        yield Statement(subject, "works_at", new[0], CHANGE)


def _allergy(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I have a nut allergy", "the test ruled out a nut allergy" and "it was a mistake"."""
    linked = clause.after("of", "from", "with", "about", "for")
    said = {clause.verb, *(word for phrase in clause.objects for word in phrase.words)}
    said.update(token.word for token in clause.rest[:5] if clause.verb == "turn_out")
    is_over = not _ALLERGY_ENDS.isdisjoint(said)
    for thing in (*clause.objects, *linked, *[subject] * is_over):
        noun = thing.words[: thing.words.index("to")] if "to" in thing.words else thing.words
        is_had = thing in clause.objects and clause.verb != "be" and not clause.after("in")
        if noun[-1] not in _ALLERGIES or not (is_over or is_had or "diagnosed" in said):
            continue
        is_finding = clause.verb in _FINDINGS or thing is subject
        patient = (subject.owner or Phrase([WHOEVER])) if is_finding else subject
        if thing.owner and thing.owner.head not in ("he", "she"):
            patient = thing.owner
        is_lasting = is_finding or is_over or "diagnosed" in said or _is_denied_ever(clause)
        aspect = Aspect.LASTING if is_lasting else STATE
        if clause.verb in ("develop", "turn_out"):
            aspect = CHANGE
        cause = [token for token in thing.core[: len(noun) - 1] if token.word not in _SEVERITIES]
        cause = cause or thing.core[len(noun) + 1 :]
        for allergen in [Phrase(cause)] if cause else clause.after("to"):
            yield Statement(patient, "allergic_to", allergen, aspect, is_over)


def _not_allergic(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I was never allergic to nuts"."""
    if clause.negated and [phrase.words for phrase in clause.objects] == [["allergic"]]:
        aspect = Aspect.LASTING if _is_denied_ever(clause) else STATE
        for allergen in filter(frames.is_thing, clause.after("to")):
            yield Statement(subject, "allergic_to", allergen, aspect)


def _is_denied_ever(clause: Clause) -> bool:
    """Return whether a denial in the past reaches the present, as "I never had it" does."""
    is_bounded = clause.times or clause.conditional or "previously" in clause.adverbs
    return clause.negated and not (is_bounded or clause.ended)


def _fear(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for thing in clause.objects:
        if thing.head in ("fear", "phobia") and "of" in thing.words[:-1]:
            feared = Phrase(thing.core[thing.words.index("of") + 1 :])
            yield Statement(
                subject, "afraid_of", feared, CHANGE if clause.verb == "develop" else STATE
            )


def _named_relation(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I have a dog called Rex" and "I have a new dentist, Dr Bell"."""
    aspect = Aspect.STATE if clause.verb == "have" else CHANGE
    for thing in clause.objects:
        cut = next((i for i, w in enumerate(thing.words) if w in ("named", "called")), 0)
        kind, name = thing.core[:cut], thing.core[cut + 1 :]
        if not cut and at(clause.rest, 0).word == ",":
            found, _ = parse_list(clause.rest, 1)
            kind, name = thing.core, found[0].core if found and found[0].is_name else []
        if kind and name and nouns.is_relation(kind[-1].word):
            role = attribute_of(Phrase(kind[-1:], owner=subject))
            yield Statement(subject, role[1] if role else kind[-1].word, Phrase(name), aspect)
        elif cut:
            yield Statement(subject, "has", Phrase(kind), aspect)


def _new_attribute(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I have a new phone number, 555 0199" and "I joined a new gym, Anytime Fitness"."""
    for thing in clause.objects[:1]:
        is_new = thing.words[0] == "new" and thing.head in SINGLE_ATTRIBUTES
        if is_new and at(clause.rest, 0).word == ",":
            found, end = parse_list(clause.rest, 1)
            attribute = attribute_of(Phrase(thing.core, owner=subject))
            if attribute and len(found) == 1 and end >= len(clause.rest) - 1:
                aspect = Aspect.STATE if clause.verb == "have" else CHANGE
                yield Statement(attribute[0], attribute[1], found[0], aspect)


def _appointment(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I have a dentist appointment on Friday"."""
    for event in clause.objects[:1]:
        is_ahead = clause.times and not (clause.past or clause.progressive or clause.negated)
        if is_ahead and event.determiner and event.is_a(nouns.EVENTS):
            owned = Phrase(event.core, owner=subject)
            owner, predicate = attribute_of(owned) or (owned, "scheduled_for")
            yield Statement(owner, predicate, Phrase([clause.times[0][1]]))


def _practice(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "I smoke" and "I took up running"."""
    is_somebody = subject.head in ("i", "he", "she") or subject.is_name
    is_habit = clause.ended or clause.started or not (clause.past or clause.progressive)
    is_alone = not clause.objects and not clause.after("on", "into")
    is_alone &= at(clause.rest, 0).word not in english.AUXILIARIES  # "Easy runs a week are plenty"
    if is_somebody and is_habit and is_alone and not frames.is_technology(subject):
        yield Statement(subject, "does", phrase_of(gerund(clause.verb)))


def _stopped_drinking(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if not clause.objects and not clause.links and (clause.ended or clause.negated):
        yield Statement(subject, "drinks", phrase_of("alcohol"))


def _call_me(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    named = clause.second_object
    if named and named.is_name and clause.verb == "call" and clause.objects[0].head == "me":
        yield Statement(clause.objects[0], "name", named, Aspect.LASTING)
    for name in clause.after("by"):
        if name.is_name and not clause.objects:
            yield Statement(subject, "name", name)


def _turned(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for age in clause.objects[:1]:
        if age.core[0].is_number and len(age.core) == 1:
            yield Statement(subject, "age", age, CHANGE)


def _became(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for state in clause.objects[:1]:
        if state.head in ("vegan", "vegetarian", "pescatarian", "citizen", "gluten-free"):
            yield Statement(subject, "is", state, CHANGE)
        elif clause.verb == "become" and state.owner and (role := attribute_of(state)):
            yield Statement(role[0], role[1], subject, CHANGE)


def _paid_back(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    if "back" in clause.adverbs or "back" in (clause.objects[0].words if clause.objects else ()):
        for creditor in clause.objects[:1]:
            name = Phrase([token for token in creditor.core if token.word != "back"])
            if name.core and (name.is_name or name.is_pronoun):
                yield Statement(subject, "owes", name, CHANGE, negated=True)


def _debt(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Part the creditor from the amount in "owes Carla 40 euros" and "lent Bob 40 euros"."""
    if not clause.objects:
        return
    first = clause.objects[0]
    amount = (i for i, t in enumerate(first.core) if t.is_number or t.word[0] in "$€£")
    cut = next(amount, len(first.core) - (first.head == "money"))
    parties = clause.after("to") or [Phrase(first.core[:cut], first.determiner, first.owner)]
    for party in parties:
        if party.core and frames.is_person(party):
            is_loan = clause.verb == "lend"
            debtor, creditor = (party, subject) if is_loan else (subject, party)
            yield Statement(debtor, "owes", creditor, CHANGE if is_loan else Aspect.STATE)


def _in_charge(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    for phrase in clause.after("in")[:1]:
        if phrase.words[0] == "charge":
            for thing in [Phrase(phrase.core[2:])] if phrase.core[2:] else clause.after("of"):
                yield Statement(subject, "leads", thing)


def _by_verb(table: dict[Idiom, str]) -> dict[str, list[Idiom]]:
    idioms: dict[str, list[Idiom]] = {}
    for idiom, verbs in table.items():
        for verb in verbs.split():
            idioms.setdefault(verb, []).append(idiom)
    return idioms


_BY_VERB = _by_verb(
    {
        _cannot_stand: "stand bear",
        _likes_to: "like love hate",
        _likes_doing_with: "like love enjoy hate",
        _end_of_job: "quit leave lose resign retire be",
        _new_job: "get start take accept land have find begin",
        _now_at: "be",
        _now_in: "be",
        _handed_over: "hand hand_over hand_off take_over",
        _appointed: "appoint elect name hire",
        _made: "make be",
        _came_to_like: "come grow",
        _milestone: "have celebrate get",
        _hosted: "live",
        _took_over: "take_over step_in replace overtake",
        _prescribed: "put switch take start",
        _listens_on: "listen run",
        _manages: "manage",
        _takes_place: "take",
        _born_on: "be",
        _makes_the_move: "make",
        _rents: "rent",
        _cancels: "cancel call_off",
        _lost_interest: "lose",
        _doing_a_degree: "do",
        _left_for: "leave quit",
        _allergy: "have get develop be go turn_out outgrow grow_out tested " + " ".join(_FINDINGS),
        _not_allergic: "be",
        _fear: "have get develop",
        _named_relation: "have get adopt hire",
        _new_attribute: "have get join find",
        _appointment: "have",
        _practice: " ".join(_PRACTICES),
        _stopped_drinking: "drink",
        _call_me: "go call",
        _turned: "turn",
        _became: "become go turn",
        _paid_back: "pay",
        _debt: "owe lend",
        _in_charge: "be",
    }
)
