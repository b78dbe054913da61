"""What an English cue asks for, and which of its words only frame the request."""

import re
from typing import NamedTuple

from agidb._base.english import AUXILIARIES, MONTHS, SHORT_MONTHS, WEEKDAYS, WH_WORDS
from agidb._base.patterns import lazy_pattern
from agidb._encode.words import Word, terms_of

LIGHT_TERMS = frozenset(
    terms_of(
        "mention say tell talk discuss describe remind remember recall kind sort type"
        " use thing specific particular system tool service software platform provider"
    )
)
"""Words that a question needs, and that seldom stand in its answer."""

CALENDAR_WORDS = frozenset({*MONTHS, *SHORT_MONTHS, *WEEKDAYS})

_CHATS = r"(?:conversations?|chats?|sessions|discussions|messages)"
_SUMMARY = r"(?:summary|overview|recap|rundown)"
_FRAME = lazy_pattern(
    rf"""
    \b(?:can|could|would|will)\ you\ (?:please\ )?
        (?:give|provide|list|tell|show|remind|help|explain|walk\ me\ through)\b
    | \b(?:give\ me\ )?an?\ (?:[\w-]+,?\ ){{0,3}}{_SUMMARY}\ of\b
    | \b(?:summari[sz]e|sum\ up|please|do\ you\ (?:know|remember|recall))\b
    | \b(?:in|across|throughout|over|from|during|based\ on)\ (?:all\ )?(?:of\ )?(?:our|my|all)
        \ (?:\w+\ )?{_CHATS}\b
    | \b(?:in\ (?:chronological\ )?order(?!\ to)|the\ order\ in\ which)\b
    | \b(?:over\ time|so\ far|in\ total)\b
    | \b(?:br(?:ing|ought)\ up|(?:different\ |various\ )?aspects\ of)\b
    | (?<=\?\ )(?:mention|answer|reply|respond|list|keep|be)\b[^.?!]*[.!]?$  # the answer's form
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FRAME_SIGNS = re.compile(
    r"you|summar|overview|recap|rundown|please|conversation|chat|sessions|discussions|messages"
    r"|order|time|far|total| up|aspects|\? "
)
"""Each frame has one of these, and they are found several times sooner."""
_MAX_FRAMED = 1024  # characters; a longer cue is a text to match, more than a request

# These read words that each have a space on both sides, so only the spaces are tried as starts.
_WHEN = re.compile(" (when|how long|(what|which) (year|month|week|day|date|time)) ")
_NUMBER = re.compile(" how (many|much|old|often|far) ")
_LIST = re.compile(
    r" ((what|which)( \w+){0,3} (?!does|was|has)\w+[^\Wsui]s (do|did|does|has|have|are|were|is|was)"
    r"|(what|who|where) (are|were|has|have)|how many|both|all|every|in order|order in"
    r"|((?<=^ )|you |please )(list|name)) "
)
_ASKS_SUMMARY = re.compile(f" ({_SUMMARY}|summari[sz]e|sum up) ")
_ADVICE = re.compile(
    r" (did you (\w+ )?(say|tell|suggest|recommend|advise|give|write|explain|mention|propose)"
    r"|you (said|told|suggested|recommended|advised|gave|wrote|explained|mentioned|proposed)"
    r"|your (advice|answer|suggestions?|recommendations?)) "
)
_QUESTIONS = re.compile(" (ask(s|ed|ing)?|questions?|wonder(s|ed|ing)?) ")


class Intent(NamedTuple):
    """What a cue asks for."""

    time: bool
    number: bool
    several: bool
    """Whether its answer has parts, which may have been said far apart."""
    summary: bool
    advice: bool
    """What the assistant said."""
    question: bool
    """A question that was asked."""


def intent_of(words: list[Word]) -> Intent:
    plain = " ".join(["", *[word.folded for word in words], ""])
    summary = bool(_ASKS_SUMMARY.search(plain))
    return Intent(
        time=bool(_WHEN.search(plain)),
        number=bool(_NUMBER.search(plain)),
        several=summary or bool(_LIST.search(plain)),
        summary=summary,
        advice=bool(_ADVICE.search(plain)),
        question=bool(_QUESTIONS.search(plain)),
    )


def without_frame(text: str, placed: list[tuple[int, Word]]) -> list[tuple[int, Word]]:
    """Leave out phrases such as "could you give me a summary of", unless they are all there is."""
    if len(text) > _MAX_FRAMED or not _FRAME_SIGNS.search(text.lower()):
        return placed
    spans = [hit.span() for hit in _FRAME.finditer(text)]
    kept = [(at, word) for at, word in placed if not any(a <= at < b for a, b in spans)]
    return kept if any(word.term for _, word in kept) else placed


def asked_lane(words: list[Word], laned: list[str]) -> int | None:
    """Return which of the `laned` terms is the first after "what" or "which"."""
    is_asked = False
    for word in words:
        is_asked = is_asked or word.folded in ("what", "which")
        if is_asked and word.term in laned and word.term not in LIGHT_TERMS:
            return laned.index(word.term)
    return None


def names_the_unknown(words: list[Word], unseen: set[str]) -> bool:
    """Return whether one English question has a name among its `unseen` terms.

    A common word that no memory holds may be a paraphrase, and so may an acronym. A name is not.
    """
    if words[0].folded not in WH_WORDS or any(word.ends_sentence for word in words[:-2]):
        return False
    return any(
        word.term in unseen
        and not (word.text.islower() or word.text.isupper() or word.folded in CALENDAR_WORDS)
        and word.folded.isalpha()
        for word in words
    ) and any(word.text.islower() for word in words)


def is_question(sentence: list[Word]) -> bool:
    """Return whether it ends as a question does or, without any stop, opens as one does."""
    if sentence[-1].ends_sentence:
        return any(word.folded in ("?", "؟") for word in sentence[-3:])
    opening = [word.folded for word in sentence[:4]]
    if opening[0] in WH_WORDS:  # "what's" is folded to "what"
        return sentence[0].text[-2:] in ("'s", "’s") or not AUXILIARIES.isdisjoint(opening[1:3])
    return opening[0] in AUXILIARIES and opening[1:2] in (["i"], ["we"], ["you"])
