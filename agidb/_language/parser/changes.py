"""Verbs that replace one value with another, or begin or end a habit."""

from collections.abc import Iterator

from agidb._base import english
from agidb._base.english import word_set
from agidb._language.parser import frames, nouns
from agidb._language.parser.phrases import Phrase, attribute_of, is_attribute, predicate_of, pronoun
from agidb._language.parser.statements import Aspect, Statement, phrase_of
from agidb._language.parser.syntax import Clause

_RESCHEDULES = word_set("postpone reschedule delay push slip bring schedule book")
_SWITCHES = word_set("switch change migrate upgrade downgrade move swap port convert shift")
_ADJUSTS = word_set(
    """set reset update raise lower increase decrease reduce bump cut extend rise drop go rotate
    jump climb fall grow double upped"""
)
_RELOCATES = word_set("move relocate put keep leave park hide store")
_GIVES_UP = word_set("quit stop give_up drop ditch abandon cut_out remove retire deprecate")
_TAKES_UP = word_set("take_up start begin")
_BEGINS = word_set("start begin open close end expire happen leave arrive launch ship")
_SETTERS = (
    _RESCHEDULES | _SWITCHES | _ADJUSTS | _RELOCATES | {"rename", "rewrite", "deploy", "host"}
)

DECISION = Aspect.DECISION

_FILLER_OBJECTS = word_set("everything forward house")


def change_statements(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    verb = clause.verb.partition("_")[0]
    if verb == "replace" or (verb == "swap" and clause.after("for")):
        yield from _replacement(subject, clause.objects, clause.after("with", "by", "for"))
    elif clause.verb in _GIVES_UP or clause.verb in _TAKES_UP:
        yield from _habits(clause, subject)
    if clause.verb in _BEGINS and not clause.objects and not _is_agent(subject):
        yield from _beginning(clause, subject)
    elif verb in _SETTERS:
        is_agent = _is_agent(subject)
        themes = [theme for theme in clause.objects if theme.head not in _FILLER_OBJECTS]
        if clause.verb.endswith("_off"):  # "moved off Heroku"
            themes = []
        for theme in themes or ([] if is_agent else [subject]):
            yield from _new_value(clause, verb, subject, theme)
        if not themes and is_agent and verb in _SWITCHES:
            yield from _switch(clause, verb, subject)


def _is_agent(subject: Phrase) -> bool:
    if subject.is_pronoun:
        return subject.head != "it"
    if subject.role is not None or nouns.is_relation(subject.head):
        return subject.role is not None or subject.owner is not None or not is_attribute(subject)
    is_thing = subject.mentions(nouns.EVENTS) or is_attribute(subject)
    is_thing |= subject.is_a(nouns.PASTIMES)
    return subject.head == "team" or (subject.is_bare and not is_thing)


def _replacement(user: Phrase, old: list[Phrase], new: list[Phrase]) -> Iterator[Statement]:
    if not new and user.is_name:  # "Vite replaced Webpack"
        return
    if old and new and old[0].owner is not None and old[0].is_a(nouns.ATTRIBUTES | nouns.DEVICES):
        yield Statement(old[0].owner, predicate_of(old[0]), new[0], DECISION)
    elif new and all(phrase.may_be_name or frames.habit_of(phrase) for phrase in old + new):
        predicate = frames.habit_of(new[0]) or "uses"
        yield from (Statement(user, predicate, thing, DECISION, negated=True) for thing in old)
        yield from (Statement(user, predicate, thing, DECISION) for thing in new)


def _habits(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    ends = clause.verb in _GIVES_UP
    for thing in clause.objects:
        predicate = frames.habit_of(thing)
        if predicate is None and clause.verb in ("drop", "ditch", "abandon") and thing.is_name:
            predicate = "studies" if thing.is_a(nouns.LANGUAGES) else "uses"
        is_command_line = predicate == "uses" and clause.verb in ("start", "stop", "begin")
        if predicate is not None and not is_command_line:
            yield Statement(subject, predicate, thing, Aspect.CHANGE, ends)
    if ends:
        for thing in clause.after("for", "favor", "favour"):
            if clause.objects and (predicate := frames.habit_of(thing)):
                yield Statement(subject, predicate, thing, Aspect.CHANGE)


def _beginning(clause: Clause, subject: Phrase) -> Iterator[Statement]:
    """Read "the conference starts on Monday"."""
    is_start = clause.verb not in ("close", "end", "expire", "arrive")
    if is_start and clause.times and not clause.past and subject.mentions(nouns.EVENTS):
        yield Statement(subject, "scheduled_for", Phrase([clause.times[0][1]]))


def _switch(clause: Clause, verb: str, subject: Phrase) -> Iterator[Statement]:
    """Read "switched from A to B", where only the kind of A and B tells what changed."""
    old, new = clause.after("from", "off"), clause.after("to", "onto")
    if clause.verb.endswith("_off"):
        old = clause.objects
    predicate = next(filter(None, map(frames.habit_of, new + old)), None)
    if any(map(frames.is_department, new)):  # "Marketing" is no pastime
        predicate = "member_of"
    elif predicate is None and verb in ("switch", "migrate", "upgrade"):
        is_team = any(phrase.is_a(nouns.GROUPS) for phrase in new)
        predicate = "member_of" if is_team else "uses"
    if predicate is not None:
        yield from _swap(subject, predicate, old, new)


def _swap(
    subject: Phrase, predicate: str, old: list[Phrase], new: list[Phrase]
) -> Iterator[Statement]:
    for things, negated in ((old, True), (new, False)):
        for thing in filter(frames.is_thing, things):
            yield Statement(subject, predicate, thing, DECISION, negated)


def _new_value(clause: Clause, verb: str, agent: Phrase, theme: Phrase) -> Iterator[Statement]:
    links = ("to", "until", "till", "for") if verb in _RESCHEDULES else ("to",)
    date = next((Phrase([token]) for link, token in clause.times if link in links), None)
    new = clause.after("to", "into", "onto")
    is_unowned = theme.is_bare and theme is not agent and len(theme.core) == 1
    if is_unowned and is_attribute(noun := phrase_of(nouns.singular(theme.head))):
        theme = Phrase(noun.core, owner=agent)  # "switched dentists"
    attribute = attribute_of(theme) if verb != "rename" else None
    is_put_away = theme.head == "key" and not date
    is_carried = verb in _RELOCATES and (nouns.is_relation(theme.head) or is_put_away)
    is_system = theme.is_a(nouns.SYSTEMS) and theme.head not in ("database", "ci")
    if theme.head == "number" and not any(c.isdigit() for value in new for c in value.text):
        return  # "ported my number to Mint"
    if nouns.is_relation(theme.head) and (date or (new and new[0].core[0].is_number)):
        if attribute and frames.is_occupation(theme):  # "pushed the dentist to the 18th"
            owner = theme.owner or pronoun("i")
            visit = Phrase(phrase_of(f"{theme.text} appointment").core, owner=owner)
            yield Statement(visit, "scheduled_for", date or new[0], DECISION)
    elif new and verb in _ADJUSTS and english.DOSE.fullmatch(new[0].text) and not attribute:
        if theme.owner or frames.is_medicine(theme):  # "raised my citalopram to 40 mg"
            dose = phrase_of(f"{new[0].text} of {theme.text}")
            yield Statement(theme.owner or agent, "takes", dose, DECISION)
    elif attribute and (new or date) and not is_carried and not is_system:
        yield Statement(attribute[0], attribute[1], date or new[0], DECISION)
    elif date is not None:
        if verb not in _ADJUSTS or theme.mentions(nouns.EVENTS):
            yield Statement(theme, "scheduled_for", date, DECISION)
    elif theme.is_a(nouns.JOBS) or theme.head == "companies":
        yield from _swap(agent, "works_at", [], new)
    else:
        yield from _new_setting(clause, verb, agent, theme)


def _new_setting(clause: Clause, verb: str, agent: Phrase, theme: Phrase) -> Iterator[Statement]:
    """Infer what changed about a thing from its new value, when the verb does not say."""
    old, new = clause.after("from", "off"), clause.after("to", "into", "onto")
    target = (new or clause.after("in", "on", "under", "behind", "at", "inside"))[:1]
    if not target or not frames.is_thing(theme) or theme.is_pronoun:
        return
    first = target[0].words[0]
    if verb == "rename":
        yield from _swap(theme, "name", [], target)
    elif verb == "rewrite" or (first in nouns.TECHNOLOGIES["language"] and verb in _SWITCHES):
        yield from _swap(theme, "written_in", [], target)
    elif verb in ("deploy", "host") or first in nouns.TECHNOLOGIES["cloud"]:
        yield from _swap(theme, "runs_on", [], [place for place in target if place.is_name])
    elif target[0].core[0].is_number:
        yield from _new_number(verb, theme, new)
    elif frames.is_technology(target[0]) or (verb in ("switch", "migrate") and target[0].is_name):
        if verb in _SWITCHES:
            yield from _swap(theme, "uses", old, target)
        elif verb in ("store", "keep"):
            yield Statement(agent, "uses", target[0])
    elif theme.is_a(nouns.SYSTEMS) and new and target[0].is_name:
        yield from _swap(theme, "runs_on", [], target)
    elif verb in _RELOCATES and not theme.is_bare and not _is_left_behind(verb, theme):
        aspect = Aspect.STATE if verb in ("keep", "store") else Aspect.CHANGE
        if frames.is_thing(target[0]) and (new or verb not in ("move", "relocate")):
            yield Statement(theme, "located_in", target[0], aspect)


def _new_number(verb: str, theme: Phrase, new: list[Phrase]) -> Iterator[Statement]:
    """Read "upgraded Postgres to 16" and "pushed standup back to 10"."""
    if verb in ("upgrade", "downgrade", "bump", "update") and theme.is_name:
        yield from _swap(theme, "version", [], new)
    elif verb in _RESCHEDULES and theme.mentions(nouns.EVENTS):
        yield from _swap(theme, "scheduled_for", [], [hour for hour in new if len(hour.core) == 1])


def _is_left_behind(verb: str, theme: Phrase) -> bool:
    kinds = (nouns.JOBS, nouns.ORGANIZATIONS, nouns.GROUPS, nouns.HOMES)
    is_unspecific = theme.determiner not in ("", "the") or nouns.is_relation(theme.head)
    is_place = theme.head == "office" or any(theme.is_a(kind) for kind in kinds)
    return is_unspecific or (verb == "leave" and is_place)
