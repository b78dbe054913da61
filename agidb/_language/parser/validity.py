"""Decides whether a statement holds, from when to when, and how surely.

Tense and dates give its period. A denial may only be a restriction: who does not take warfarin with
juice still takes it. A reading may be a figure of speech: "I live in sweatpants".
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from agidb._base import english
from agidb._base.english import word_set
from agidb._base.patterns import lazy_pattern
from agidb._language.parser import nouns
from agidb._language.parser.phrases import Phrase, at
from agidb._language.parser.statements import Aspect, Statement
from agidb._language.parser.syntax import Clause
from agidb._language.parser.tokens import has_any
from agidb._language.times import find_times
from agidb.types._frozen import frozen
from agidb.types.extraction import Period

_FORMERLY = word_set("previously formerly once")
_YOUNG_AGES = word_set("baby boy child girl kid student teen teenager")
_NOT_QUITE = word_set("almost nearly hardly barely rarely seldom")
_ABILITIES = word_set("speaks plays")
_DIETS = word_set("eats drinks likes")
# "I am eating toast" is no habit, where "I am living in Oslo" is a state.
_MOMENTARY = word_set("eats drinks plays has does drives wears rides is visited met")
_MIN_PAST_STATE = timedelta(days=27)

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
_RECURRING = lazy_pattern(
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
_CONDITIONS = word_set("to when whenever where while") | english.PREPOSITIONS - _EXPLAINING

# The confidence of such a claim. It may fill a gap, but never displaces what is known.
GUESS = 0.6

_OF_A_JOB = word_set(
    """career colleague colleagues company coworker employer firm full-time hired intern job laid
    leaving left offer part-time position quit resigned role salary staff startup team"""
)
_FIRMS = nouns.ORGANIZATIONS - {"library", "museum", "studio"}
_KINDS = {
    "lives_in": nouns.PLACES | {"countryside"},
    "comes_from": nouns.PLACES,
    "works_at": nouns.ORGANIZATIONS | nouns.GROUPS,
    "drives": nouns.VEHICLES,
    "married_to": nouns.PEOPLE,
}


@frozen
class Validity:
    negated: bool
    start: datetime | None = None
    end: datetime | None = None


def validity_of(statement: Statement, clause: Clause, now: datetime) -> Validity | None:
    """Return when a statement or its negation holds, or None if the clause commits to neither."""
    if not _is_factual(statement, clause):
        return None
    is_change = statement.aspect in (Aspect.CHANGE, Aspect.DECISION)
    is_denied = clause.negated or clause.ended
    if is_denied and (is_change or statement.negated):
        return None  # "I didn't move" and "I don't hate it" settle nothing
    negated = statement.negated or is_denied
    if statement.object is not None and statement.object.is_time:
        is_over = clause.past and statement.aspect is Aspect.STATE
        return None if is_over or "originally" in clause.adverbs else Validity(negated)
    if statement.aspect is Aspect.LASTING and not clause.modal:
        return Validity(negated)
    period = _period(clause, now)
    if is_change or clause.started or (clause.ended and (clause.past or clause.perfect)):
        return _from_change(statement, clause, period, now, negated)
    if clause.past and not clause.decided:
        return None if negated else _past_state(clause, period, now)
    return _present_state(statement, clause, period, now, negated)


def _is_factual(statement: Statement, clause: Clause) -> bool:
    if not _NOT_QUITE.isdisjoint(clause.adverbs):
        return False
    if clause.past and not clause.times and any(p.is_a(_YOUNG_AGES) for p in clause.after("as")):
        return False  # "moved to Rome as a child" must not supersede the present
    if clause.decided and statement.aspect is not Aspect.DECISION:
        return statement.predicate in ("uses", "runs_on") and not clause.modal
    if clause.modal == "can":
        return statement.predicate in (_DIETS | _ABILITIES if clause.negated else _ABILITIES)
    return clause.modal in ("", "will")


def _period(clause: Clause, now: datetime) -> Period | None:
    if not clause.times:
        return None
    link, first = clause.times[0]
    if first.word.startswith(("every", "each")):
        return None
    if link == "for":  # "has lived here for three years"
        text = f"since {first.text} ago" if clause.perfect else ""
    else:
        text = " ".join(f"{link} {token.text}" for link, token in clause.times)
    looks_back = clause.past or clause.perfect or link == "since"
    periods = find_times(text, now, "past" if looks_back else "future", generous=True)
    return periods[0] if periods else None


def _from_change(
    statement: Statement, clause: Clause, period: Period | None, now: datetime, negated: bool
) -> Validity | None:
    start = period.start if period else None
    if clause.ended and period and period.end and clause.times[0][0] not in ("", "in", "on"):
        start = period.end if period.end <= now else None  # "used to ... until 2018"
    has_happened = (clause.past or clause.perfect) and not clause.modal
    if start is not None and start > now:
        return Validity(negated, start)
    if has_happened:
        # A change "today" must follow what was said this morning, so it dates from now.
        is_current = period is not None and period.end is not None and period.end > now
        return Validity(negated, None if is_current else start)
    is_announced = statement.aspect is Aspect.DECISION and (
        clause.progressive or clause.verb == "go"
    )
    is_today = any(token.word == "today" for _, token in clause.times)
    return Validity(negated) if is_announced or (is_today and not clause.modal) else None


def _past_state(clause: Clause, period: Period | None, now: datetime) -> Validity | None:
    """Date a state that is over, since without dates it would supersede the present one."""
    if period is None or period.end is None or period.end > now:
        return Validity(negated=True) if clause.adverbs & _FORMERLY else None
    if period.start is None:
        return Validity(negated=True, start=period.end)
    if period.end - period.start < _MIN_PAST_STATE:
        return None
    return Validity(False, period.start, period.end)


def _present_state(
    statement: Statement, clause: Clause, period: Period | None, now: datetime, negated: bool
) -> Validity | None:
    links = {link for link, _ in clause.times}
    if clause.perfect:
        is_ongoing = clause.progressive or links & {"since", "for"} or clause.after("since", "for")
        if not is_ongoing and "always" not in clause.adverbs:
            return None  # "I have lived in Rome" tells of the past
    elif clause.progressive and statement.predicate in _MOMENTARY and "now" not in clause.adverbs:
        return None
    is_bounded = links & {"since", "from", "until", "till", "of", "starting", "effective"}
    if period is None or not (is_bounded or clause.perfect):
        is_one_off = clause.progressive and period is not None
        return None if clause.modal == "will" or is_one_off else Validity(negated)
    start, end = period.start, period.end if links & {"until", "till", "to"} else None
    if clause.modal == "will" and (start is None or start <= now):
        return None
    return Validity(negated, start, end if end and end > (start or now) else None)


def is_restricted(statement: Statement, clause: Clause, stated: Sequence[Statement]) -> bool:
    """Return whether a denial covers only some occasions. `stated` is all the clause states."""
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


def is_guess(statement: Statement, clause: Clause) -> bool:
    """Return whether it may be a figure of speech: "in sweatpants" is worded as "in york" is."""
    thing = statement.object
    if thing is None or clause.negated or clause.ended or statement.negated:
        return False
    if statement.predicate == "name":  # "I'm Maya" is worded as "I'm Sikh" is
        return clause.subjects[0].head == "i" and clause.verb == "be" and thing in clause.objects
    if statement.predicate == "works_at" and clause.verb == "join":  # a gym is joined too
        is_ahead = clause.times and not (clause.past or clause.perfect)
        has_role = any(role.head != "member" for role in clause.after("as"))
        is_firm = thing.mentions(_FIRMS)
        return not (is_ahead or has_role or is_firm or has_any(clause.sentence, _OF_A_JOB))
    is_news = statement.aspect is Aspect.CHANGE or clause.started or clause.times
    if is_news or not clause.adverbs.isdisjoint(("now", "nowadays")):
        return False
    role = clause.subjects[0]
    if clause.verb == "be" and nouns.is_relation(role.head) and thing in clause.objects:
        is_named = nouns.is_relation(statement.predicate.split("_")[-1]) and "new" not in role.words
        return is_named and nouns.may_describe(thing.head)
    if statement.predicate not in _KINDS:
        return False
    if statement.predicate == "lives_in" and thing in clause.after("on"):  # "on Red Bull"
        return not thing.mentions(nouns.WAYS)
    is_named = thing.is_pronoun or any(token.is_capitalized for token in thing.core)
    is_firm = statement.predicate == "works_at" and thing.determiner in ("a", "an")
    return not (is_named or is_firm or thing.mentions(_KINDS[statement.predicate]))
