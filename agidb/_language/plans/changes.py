"""The words that move a plan, call it off, or bring it back."""

import re
from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple

from agidb._base.patterns import lazy_pattern
from agidb._language.plans.mentions import Clause, without_times
from agidb._language.plans.new_times import names_shift, names_time
from agidb._language.plans.topics import Topic, topic_of
from agidb._language.times import ascii_words, may_name_time

INDEXED_WORDS = """
    cancel canceled postpone reschedule rebook move push delay shift bump slip slide change switch
    scrap bring put call pull drop skip forward
"""
"""A search for these finds most changes that share no word with their plan."""

# Every match of `_POSTPONES` or `_MOVES` starts with one of these.
_MOVING = """
    postpone postponed postponing reschedule rescheduled rescheduling rebook rebooked rebooking
    rearranged deferred put move moved moves moving push pushed pushes pushing shift shifted shifts
    shifting bump bumped bumping slid slide slides sliding slips slipped slipping change changed
    changes changing switch switched switching swapped delayed extended brought bring bringing
    pulled
"""
LEANING_WORDS = f"{_MOVING} st nd rd th"
"""A search for these finds the texts with a move, or with a day such as "the 18th"."""

_OBJECT = r"(?:[\w'’]+ ){0,4}?"
_NOT = r"(?:\bnot|n['’]t|\b(?:wo|ca|is|are|do)nt|\bcannot|\bno longer)"
_CANCELS = lazy_pattern(
    r"(?:\b(?! )|(?=n['’]t|['’]s)|^)(?:"  # which spares most positions the alternatives
    rf"\b(?:cancel(?:l?ed|l?ing|s)?|scrap(?:ped|ping)?|axed|ditch(?:ed|ing)|abandoned|shelved"
    rf"|binned|nixed|call(?:ed|ing)? {_OBJECT}off|(?:fell|fallen) through|withdr[ae]wn?(?: from)?"
    r"|(?:pull|back|dropp?|bow)(?:ed|ing) out(?: of)?|bail(?:ed|ing)(?: on)?|skipping|on hold"
    r"|decided (?:against|not to))\b"
    r"|(?:\b(?:is|are|its)|['’]s) (?:all |now )?off\b"
    r"(?! (?:to|on|sick|work|until|next|this|by)\b)"
    rf"|{_NOT} (?:be )?(?:going(?: ahead)?(?! to (?:be|lie|get|have|miss)\b)|go|happening"
    r"|coming|doing|attending|running|flying|make(?: it)?|making it"
    r"|taking place|able to (?:go|come|make|attend))\b"
    r"(?! (?:so |too |very |that )?(?:well|great|good|badly|anywhere|much|late|fine|ok)\b)"
    r"|\b(?:scratch|scrub)(?= th| my)|(?<=['’]m )out of(?= the| my)"
    r"|\bnot on(?= any ?more| after all)|\bcan['’]?t do(?= *$| the \d)|^\s*no more\b"
    r"|\bno(?= [\w ]{3,40} after all))",
    re.I,
)
_POSTPONES = lazy_pattern(
    rf"\b(?:postpon(?:ed?|ing)|reschedul(?:ed?|ing)|rebook(?:ed|ing)?|rearranged|deferred"
    rf"|put {_OBJECT}(?:back|off)|pushed {_OBJECT}(?:back|out))\b",
    re.I,
)
_MOVES = lazy_pattern(
    r"\b(?:mov(?:e[ds]?|ing)|push(?:e[ds]|ing)?|shift(?:e[ds]|ing)?|bump(?:ed|ing)?|slid(?:es?|ing)?"
    r"|slip(?:s|ped|ping)|chang(?:e[ds]?|ing)|switch(?:ed|ing)?|swapped|delayed|extended"
    rf"|(?:brought|bring(?:ing)?|pulled) {_OBJECT}(?:forward|in))\b",
    re.I,
)
_CORRECTS = lazy_pattern(
    r"\b(?:now|instead|actually|correction|turns out|new (?:date|time)|make (?:that|it)|i meant"
    r"|rather than|wrong|not (?:on )?(?:the \d|\w+day))",
    re.I,
)
_RESTORES = lazy_pattern(
    r"\b(?:back on|on again|(?:going ahead|happening|on) after all)\b\W*$", re.I
)
_LEADS_TO = lazy_pattern(r"\b(?:to|until|till?|for)\s+(?:be\s+)?(?:on\s+)?", re.I)
_LEADS_TO_SHIFT = lazy_pattern(
    r"\b(?=by |an? |another |the |\w+ (?:hour|day|week|month)s?\b)", re.I
)
_LEADS_TO_CORRECTION = lazy_pattern(
    r"(?:^|\b(?:is|its|on|now|be|for|that|it|at)\b|['’]s|:)\s*", re.I
)
_MOVING_WORDS = frozenset(_MOVING.encode().split())
_MAY_BE_TARGET = lazy_pattern(
    r"\b(?:to|until|till?|for) (?:be )?(?:on )?(?:the )?(?:\d|following|\w+ \d|noon|twenty|thirty"
    r"|(?:\w+(?:day|th)|first|second|third|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)\b)",
    re.I,
)
_FORMER = lazy_pattern(r"\b(?:not|instead of|rather than|was|from)(?: on)?\s*$", re.I)
_EARLIER = lazy_pattern(r"\b(?:forward|earlier|sooner|up|before)\b", re.I)
_LATER = lazy_pattern(r"\b(?:push|postpon|delay|slip|slid|defer|extend|back\b|later|off\b)", re.I)
_DENIED = lazy_pattern(rf"(?:{_NOT}|\bnever|\bnearly|\balmost|\bnobody)\s+(?:\w+ ){{0,3}}$", re.I)
_HEDGED = lazy_pattern(
    r"\b(?:might|(?<!\d )may(?! \d)|maybe|perhaps|could|should|would|if|unless|whether|hope"
    r"|thinking|tempted|considering|wants? to|trying to|asked to"
    r"|how (?:do|to|can)|can (?:i|we|you)|in case)\b",
    re.I,
)
_ASIDE = lazy_pattern(r"\b(?:as|for|after|over|until|with no)\b.*", re.I | re.S)
_PASSIVE = lazy_pattern(r"(?:\b(?:is|are|was|were|been|got|being)|['’]s)\s+(?:\w+ )?$", re.I)
_PARTICIPLE = lazy_pattern(r"\w+ed\b|put|brought", re.I)
_IS_OFF = lazy_pattern(r"^(?:is|are|its|['’]s) |through$|^on hold", re.I)
# Every match of `_CANCELS` or `_RESTORES` has one of these words, which are quicker to look for.
_ENDING_WORDS = frozenset(
    b"""
    cancel canceled cancelled canceling cancelling cancels scrap scrapped scrapping axed ditched
    ditching abandoned shelved binned nixed off through withdraw withdrawn withdrew withdrewn out
    bailed bailing skipping hold decided scratch scrub not t wont cant isnt arent dont cannot no
    back again after
    """.split()
)
_CORRECTING_WORDS = frozenset(
    b"now instead actually correction turns new make meant rather wrong not".split()
)
_REACH = 120  # characters

Kind = Literal["cancel", "move", "correct", "restore"]


class Change(NamedTuple):
    kind: Kind
    """A correction, "it is on Friday now", may as well be a new plan."""
    topic: Topic
    target: int | None
    """Where the new time starts in the text, if one is named."""
    way: int
    """1 for later, -1 for earlier, 0 for either."""
    is_sure: bool


def may_change(text: str) -> bool:
    """Return False for most texts with no change, without reading their times."""
    words = set(ascii_words(text))
    if words & _ENDING_WORDS and (_CANCELS.search(text) or _RESTORES.search(text)):
        return True
    has_verb = bool(words & _MOVING_WORDS)
    if has_verb and _POSTPONES.search(text):
        return True
    return _may_name_target(words) and bool(
        (has_verb and _MOVES.search(text)) or (words & _CORRECTING_WORDS and _CORRECTS.search(text))
    )


def _may_name_target(words: Collection[bytes]) -> bool:
    return may_name_time(words) or b"first" in words or b"third" in words


def may_move(text: str) -> bool:
    """Return whether a text may move a plan to a time that leans on the old one, or on a range."""
    if _MOVING_WORDS.isdisjoint(ascii_words(text)):
        return False
    if not (verb := _POSTPONES.search(text) or _MOVES.search(text)):
        return False
    reach = verb.end(), verb.end() + _REACH // 2
    leads = _LEADS_TO_SHIFT.finditer(text, *reach)
    return bool(_MAY_BE_TARGET.search(text, *reach)) or any(
        names_shift(text, lead.end()) for lead in leads
    )


def change_in(text: str, clause: Clause, said: datetime) -> Change | None:
    """Return what a clause does to some plan, if anything."""
    words = without_times(text, clause.span, clause.periods)
    plain, postponing, verb = set(ascii_words(words)), None, None
    if plain & _MOVING_WORDS:
        postponing = _POSTPONES.search(words)
        verb = postponing or _MOVES.search(words)
    target = _target(text, clause.span[0] + verb.start(), clause.span[1], said) if verb else None
    kind: Kind
    if verb and (postponing or target is not None):
        kind = "move"
    elif verb and re.search(r"\bto \d", words[verb.end() :]):  # "moved to 3" is some time
        return Change("move", _patient(words[: verb.start()], verb[0], ""), None, 0, is_sure=False)
    elif plain & _ENDING_WORDS and (verb := _RESTORES.search(words)):
        kind = "restore"
    elif plain & _ENDING_WORDS and (verb := _CANCELS.search(words)):
        kind = "cancel"
    elif (target := _corrected_time(text, clause, said)) is not None:
        topic = topic_of(_CORRECTS.sub("", words))
        return Change("correct", topic, target, 0, _is_sure(text, clause, words))
    else:
        return None
    before, after = words[: verb.start()], words[verb.end() : target and target - clause.span[0]]
    if _DENIED.search(before):
        return None
    way = -1 if _EARLIER.search(words, verb.start()) else int(bool(_LATER.search(words)))
    return Change(
        kind, _patient(before, verb[0], after), target, way, _is_sure(text, clause, before)
    )


def _target(text: str, start: int, end: int, said: datetime) -> int | None:
    """Return where the new time starts: after "to" or "until", or else as in "by a week"."""
    for lead in _LEADS_TO.finditer(text, start, end):
        if names_time(text, lead.end(), said) or names_shift(text, lead.end()):
            return lead.end()
    leads = (lead.end() for lead in _LEADS_TO_SHIFT.finditer(text, start, end))
    return next((at for at in leads if names_shift(text, at)), None)


def _corrected_time(text: str, clause: Clause, said: datetime) -> int | None:
    """Return where a time starts that "now", "instead" or an earlier "they moved it" marks."""
    start, end = clause.span
    if not _may_name_target(ascii_words(text[start : end + _REACH])):
        return None
    near = max(start - _REACH, 0)
    is_marked = _CORRECTS.search(text, *clause.sentence)
    if not (
        is_marked or any(one.search(text, near, start) for one in (_MOVES, _POSTPONES, _CANCELS))
    ):
        return None
    leads = (start + one.end() for one in _LEADS_TO_CORRECTION.finditer(text[start:end]))
    for at in sorted({*leads, *(one.span[0] for one in clause.periods)}):
        is_past = any(p.end and p.end <= said and p.span[0] == at for p in clause.periods)
        is_today = re.match(r"today|tonight|this ", text[at : at + 8], re.I)
        if not (is_past or is_today or _FORMER.search(text, start, at)) and names_time(
            text, at, said
        ):
            return at
    return None


def _patient(before: str, verb: str, after: str) -> Topic:
    """Return what is changed: the scan, in "the clinic moved my scan" and "my scan was moved"."""
    is_negation = re.match(_NOT, verb, re.I)
    inside = "" if is_negation or _IS_OFF.search(verb) else " ".join(verb.split()[1:-1])
    topic = topic_of(f" {inside} {_ASIDE.sub('', after)}")
    is_passive = _IS_OFF.search(verb) or (_PASSIVE.search(before) and _PARTICIPLE.match(verb))
    return topic_of(before) if is_passive or not topic.terms else topic


def _is_sure(text: str, clause: Clause, before: str) -> bool:
    is_supposed = re.match(r"\s*(?:what )?(?:if|unless)\b", text[slice(*clause.sentence)], re.I)
    return not (is_supposed or text[slice(*clause.span)].endswith("?") or _HEDGED.search(before))
