"""What a clause about a plan is about, and whether two are about the same event."""

from enum import IntEnum
from typing import NamedTuple

from agidb._base import english
from agidb._encode.words import split_words, terms_of

# Nouns that many plans share. Those of one line may name the same event.
_KINDS_OF_EVENT = """
    appointment appt checkup visit consultation operation op surgery scan session
    trip flight fly holiday vacation cruise visit camping travel getaway tour
    meeting call talk meetup conference presentation review session speaking workshop demo catchup
    interview call
    exam test final assessment
    class lesson course session workshop training
    party celebration birthday barbecue bbq drinks
    wedding ceremony
    race marathon
    match game
    concert gig show festival
    dinner meal
    lunch meal
    launch release deadline
    membership subscription account contract insurance card
    order delivery
    hotel room
"""
_KINDS = [frozenset(terms_of(line)) for line in _KINDS_OF_EVENT.strip().splitlines()]
_EVENT_NOUNS = frozenset().union(*_KINDS)
_EMPTY_WORDS = """
    go get take make do need want like think know say tell ask put keep come see look try let use
    start new now not thing one whole really actually instead anymore longer unfortunately sadly
    sorry going gonna im ive its dont cant wont theyre weve u ur pls please date time day week month
    year morning afternoon evening night next last later earlier early plan event booking book
    cancel move push postpone change reschedule rebook delay happen decide end turn apparently
    remind help big little good bad bit lot am pm st nd rd th officially sure maybe
"""
_EMPTY = frozenset(
    terms_of(" ".join([_EMPTY_WORDS, *english.LEAD_INS, *english.ADVERBS, *english.WEEKDAYS]))
)


class Sameness(IntEnum):
    DIFFERENT = 0
    UNKNOWN = 1
    """They share no word, and none tells them apart."""
    PERHAPS = 2
    SAME = 3


class Topic(NamedTuple):
    terms: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    """Those of the terms that have a capital."""

    def joined(self, other: "Topic") -> "Topic":
        return Topic(self.terms | other.terms, self.names | other.names)


def topic_of(text: str) -> Topic:
    words = [
        (start, word)
        for start, word in split_words(text)
        if len(word.term) > 1 and word.term not in _EMPTY and not word.term[0].isdigit()
    ]
    names = (w.term for start, w in words if w.text[0].isupper() and (start or "'" in w.text))
    return Topic(frozenset(word.term for _, word in words), frozenset(names) - _EVENT_NOUNS)


def names_event(text: str) -> bool:
    return not _EVENT_NOUNS.isdisjoint(terms_of(text))


def with_synonyms(terms: frozenset[str]) -> frozenset[str]:
    return terms.union(*(nouns for nouns in _KINDS if nouns & terms))


def adds_to(news: Topic, plan: Topic) -> bool:
    """Return whether the news names something particular that the plan does not."""
    return bool(news.terms - plan.terms - _EVENT_NOUNS)


def _kinds_of(topic: Topic) -> set[int]:
    nouns = topic.terms & _EVENT_NOUNS
    return {at for at, kind in enumerate(_KINDS) if kind & nouns} if nouns else set()


def sameness(news: Topic, plan: Topic) -> Sameness:
    """Compare what a change is about with what a plan is about."""
    new_kinds, old_kinds = _kinds_of(news), _kinds_of(plan)
    if new_kinds and old_kinds and new_kinds.isdisjoint(old_kinds):
        return Sameness.DIFFERENT  # lunch with Ana is not Ana's wedding
    new, old = news.terms - _EVENT_NOUNS, plan.terms - _EVENT_NOUNS
    if new & old:
        has_other_names = news.names - plan.terms and plan.names - news.terms
        return Sameness.PERHAPS if has_other_names else Sameness.SAME
    if news.names and plan.names:
        return Sameness.DIFFERENT
    if not new_kinds & old_kinds:
        return Sameness.UNKNOWN
    return Sameness.PERHAPS if new and old else Sameness.SAME
