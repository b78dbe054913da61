"""Recognises a cue that asks for the agenda: "what's coming up?", "anything on next month?"."""

from datetime import datetime
from typing import NamedTuple

from agidb._base.english import LEAD_INS
from agidb._base.patterns import lazy_pattern
from agidb._encode.words import terms_of
from agidb._language.plans.mentions import without_times
from agidb._language.times import find_times

_MAX_CHARACTERS = 240
_ASKS = lazy_pattern(
    r"\b(?:com(?:ing|es) up|up-?coming|forthcoming|agenda|calendar|diary|lined up|in store"
    r"|on the (?:horizon|cards|books|docket)|in the (?:pipeline|works|offing)|round the corner"
    r"|around the corner|ahead|(?:my|our) schedule|look(?:ing)? forward to|soon|approaching"
    r"|(?:coming|next(?: few| couple of)?) (?:days|weeks|months)|near future)\b"
)
_MAY_ASK = lazy_pattern(
    r"\b(?:plans|planned|scheduled|booked|appointments|deadlines|events|commitments|engagements"
    r"|(?:got|have|anything) on\W*$|next\W*$)"
)
_IS_REQUEST = lazy_pattern(
    r"\?|^\W*(?:\w+\W+){0,2}?(?:what|whats|which|any|anything|show|list|tell|give|remind|run|walk"
    r"|check|do (?:i|we)|am i|are we|have (?:i|we)|is there|how)\b"
)
_PAST = lazy_pattern(r"\b(?:did|was|were|had|happened|went)\b")
# A cue that has no other words asks about everything in its period.
_WORDS = frozenset(
    terms_of(
        """
        come upcoming forthcoming agenda calendar diary line store horizon cards books docket
        pipeline works offing round around corner ahead schedule look forward soon approach near
        future next plan appointment deadline event commitment engagement date thing stuff anything
        something everything much else get go happen due busy free available like need know remember
        forget remind reminder aware prepare ready show list tell give run rundown walk check
        overview summary summarise summarize brief catch fill see let please important big major
        special interesting exciting day week weekend month year couple rest whats im ive suppose
        mean expect await wait lie plate radar shape pack full hold keep mind track miss worth
        arrange pencil set bring take place still already currently really exactly ever want not
        """
        + " ".join(LEAD_INS)
    )
)


class AgendaCue(NamedTuple):
    start: datetime | None
    end: datetime | None
    terms: frozenset[str]
    """What else it names, as "dentist" in "any dentist visits coming up?"."""
    is_plain: bool
    """False if it may as well ask for plans with no date, as "what are my plans?" does."""


def agenda_cue(text: str, now: datetime, names: set[str], has_time: bool) -> AgendaCue | None:
    """Read a cue as a request for what is to come. `names` are the speakers that it names."""
    lower = text.lower()  # searching it is quicker than ignoring case
    if len(text) > _MAX_CHARACTERS or _PAST.search(lower):
        return None
    asks = bool(_ASKS.search(lower))
    if not (asks or has_time or _MAY_ASK.search(lower)):
        return None
    periods = find_times(text, now, "future", generous=True)
    if any(one.end and one.end <= now for one in periods):
        return None
    words = without_times(text, (0, len(text)), periods)
    terms = frozenset(terms_of(words)).difference(_WORDS, terms_of(" ".join(names)))
    if terms and not ((asks or periods) and _IS_REQUEST.search(lower)):
        return None
    if not periods:
        return AgendaCue(None, None, terms, asks)
    starts, ends = [one.start or now for one in periods], [one.end for one in periods]
    return AgendaCue(min(starts), None if None in ends else max(filter(None, ends)), terms, True)
