"""Whether a statement holds, given the tense of its clause, and from when to when."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from agidb._language.parser.predication import Clause
from agidb._language.parser.statements import Aspect, Statement
from agidb._language.times import find_times
from agidb._language.word_sets import word_set
from agidb.types.extraction import Period

_FORMERLY = word_set("previously formerly once")
_YOUTHS = word_set("baby boy child girl kid student teen teenager")
_NOT_QUITE = word_set("almost nearly hardly barely rarely seldom")
_ABILITIES = word_set("speaks plays")
_DIETS = word_set("eats drinks likes")
# "I am eating toast" is no habit, where "I am living in Oslo" is a state.
_MOMENTARY = word_set("eats drinks plays has does drives wears rides is visited met")
_SHORTEST_PAST_STATE = timedelta(days=27)


@dataclass(frozen=True, slots=True)
class Validity:
    negated: bool
    start: datetime | None = None
    end: datetime | None = None


def validity_of(statement: Statement, clause: Clause, now: datetime) -> Validity | None:
    """None if the clause does not commit the speaker to the statement, or to its negation."""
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
    if clause.past and not clause.times and any(p.is_a(_YOUTHS) for p in clause.after("as")):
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
    """A state that is over must never supersede the present one, so it needs dates."""
    if period is None or period.end is None or period.end > now:
        return Validity(negated=True) if clause.adverbs & _FORMERLY else None
    if period.start is None:
        return Validity(negated=True, start=period.end)
    if period.end - period.start < _SHORTEST_PAST_STATE:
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
