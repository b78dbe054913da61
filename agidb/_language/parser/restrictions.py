"""Tells a denial from a restriction: who does not take warfarin with juice still takes it."""

import re
from collections.abc import Sequence

from agidb._language.parser import words
from agidb._language.parser.phrases import Phrase, at
from agidb._language.parser.predication import Clause
from agidb._language.parser.statements import Aspect, Statement
from agidb._language.word_sets import word_set

_GIVES_UP = word_set("quit stop give_up cut_out")
_HABITS = word_set("does drinks eats plays takes")
_HELD_SOMEWHERE = word_set("lives_in studies_at works_as works_at")
# These say why, or since when, and leave the denial whole.
_EXPLAINING = word_set("because despite due including instead like since than")
_EXPLANATIONS = word_set(
    """advice all allergy effect effects health instructions life moment order orders present
    reason reasons recommendation request sake"""
)
_BOUNDS = word_set("effective from of since starting till until")
_ROUTINES = word_set("bed breakfast dark dinner exercise lunch meal meals school supper work")
_FASTS = word_set("advent lent passover ramadan")
_RECURRING = re.compile(
    r"\b(every|each|\w+days|weekends?|(morning|afternoon|evening|night)s?|noon|midnight)\b"
    r"|\d ?[ap]\.?m|\d:\d\d|^(the )?(spring|summer|autumn|winter)$"
)
_MANNERS = word_set(
    """abroad alone always everyday everywhere full-time often online only outdoors overnight
    part-time sometimes together twice well exclusively regularly frequently constantly fluently
    remotely properly heavily competitively professionally directly locally casually socially
    usually normally generally typically"""
)
_FREQUENCIES = word_set("daily weekly monthly nightly late early")
_CONDITIONS = word_set("to when whenever where while") | words.PREPOSITIONS - _EXPLAINING


def is_restricted(statement: Statement, clause: Clause, stated: Sequence[Statement]) -> bool:
    """Whether a negative clause covers only some occasions. `stated` is all that it states."""
    if statement.object is None or statement.object.is_time:
        return False
    is_habit = clause.verb in _GIVES_UP and statement.predicate in _HABITS
    is_event = statement.aspect in (Aspect.CHANGE, Aspect.DECISION) and not is_habit
    if is_event and not (clause.negated or clause.ended):
        return False  # "I sold the car in Leeds"
    is_over = (clause.past or clause.perfect) and (clause.ended or is_habit)
    if not _MANNERS.isdisjoint(clause.adverbs) and statement.aspect is not Aspect.LASTING:
        return True
    if clause.second_object and clause.second_object.determiner in ("each", "every"):
        return True
    if clause.links and any(_RECURRING.fullmatch(phrase.head) for phrase in clause.objects):
        return True  # "I don't work Fridays at Acme"
    if any(phrase.head in _FREQUENCIES for phrase in clause.objects):
        return True
    if not is_over and (clause.conditional or at(clause.rest, 0).word in _CONDITIONS):
        return not clause.purpose or bool(clause.objects or clause.links)
    used = {word for one in stated if one.object for word in one.object.text.lower().split()}
    return any(
        _limits_time(link, time.word, is_over or clause.perfect or is_event)
        for link, time in clause.times
    ) or any(
        _limits(link, phrases[0], statement, is_over)
        for link, phrases in clause.links
        if not any(phrase.head.lower() in used for phrase in phrases)
    )


def _limits_time(link: str, time: str, dates_a_change: bool) -> bool:
    if link in _BOUNDS and not _RECURRING.search(time):
        return False
    is_dated = time.startswith(("last", "this", "yesterday")) or time.endswith("ago")
    return not dates_a_change or (bool(_RECURRING.search(time)) and not is_dated)


def _limits(link: str, phrase: Phrase, statement: Statement, is_over: bool) -> bool:
    if link in _EXPLAINING or phrase.head in _EXPLANATIONS:
        return False
    if is_over and phrase.head not in _FASTS and link in ("after", "for", "as", "to"):
        return link == "after" and phrase.is_bare and phrase.head in _ROUTINES
    is_place = link in ("in", "at") and phrase.is_name
    return not (is_over and is_place and statement.predicate in _HELD_SOMEWHERE)
