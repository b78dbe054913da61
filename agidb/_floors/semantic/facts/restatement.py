"""Whether two objects are one value in other words, or in more of them."""

import functools

from agidb._base.english import MONTHS, WEEKDAYS, word_set
from agidb._base.patterns import lazy_pattern
from agidb._encode.words import fold
from agidb._language.paraphrase import NUMBERS

_DAYS_AND_MONTHS = frozenset(WEEKDAYS + MONTHS)
_UNITS = """second:s:sec:secs minute:min:mins hour:h:hr:hrs dollar:$:usd euro:€:eur pound:£:gbp
    kg:kilo percent:% every:each day week month year am pm km mg mb gb ms"""
_SPELLINGS = (
    NUMBERS
    | {form: name for name in _DAYS_AND_MONTHS for form in (name[:3], name + "s")}
    | {
        form: forms[0]
        for forms in (entry.split(":") for entry in _UNITS.split())
        for form in (*forms, forms[0] + "s", forms[-1] + "s")
    }
)
_SMALL_WORD = lazy_pattern(r"(?<!\S)(an?|[Tt]he|at|on|in|of|per) ")  # but not the A of "Plan A"
# Each makes another thing of a name or a date: "iPhone Pro", "next Friday".
_DISTINGUISHING = word_set(
    """after and before billion east half hundred ii iii last max million mini new next north old or
    other plus pro south thousand ultra west"""
)
_PIECE = lazy_pattern(r"[$€£%]|[^\s$€£%]+")
_AMOUNT = lazy_pattern(r"(\d[\d,.]*(?::\d\d)?)(?:st|nd|rd|th|([a-z]*))")
_CLOCK = lazy_pattern(r"\d\d?(?::\d\d)? ?[ap]m|\d\d?:\d\d")


def is_restatement(one: str, other: str) -> bool:
    """Return whether two objects name one value.

    "5 May" restates "May 5th", and "Helio" restates "Helio Labs", but "York" is not "New York".
    """
    if len(_words(one)) > len(_words(other)):
        one, other = other, one
    short, full = _words(one), _words(other)
    added = set(full).difference(short)
    if not short or not set(short) <= set(full) or not added.isdisjoint(_DISTINGUISHING):
        return False
    if times := _times(one):  # "Friday" and "Friday at 3pm", but not a second day
        kinds = {kind for kind, _ in times}
        return times == {time for time in _times(other) if time[0] in kinds}
    if _numbers(short) != _numbers(full):
        return False
    if _numbers(short):  # "$20" and "20 dollars a month"
        return added <= set(_SPELLINGS.values()) or full[: len(short)] == short
    is_described = one[:1].isupper() and other[:1].islower()  # "blue Volvo"
    keeps_order = tuple(word for word in full if word not in added) == short
    return keeps_order and (full[0] == short[0] or is_described)


@functools.lru_cache(maxsize=4096)
def _words(value: str) -> tuple[str, ...]:
    words: list[str] = []
    for piece in _PIECE.findall(fold(_SMALL_WORD.sub("", value))):
        piece = piece.rstrip(",.")
        amount = _AMOUNT.fullmatch(piece)
        if amount and (not amount[2] or amount[2] in _SPELLINGS):  # "30s", but not seat "12a"
            words += [amount[1].replace(",", "").removesuffix(":00"), amount[2]]
        else:
            words.append(piece)
    return tuple(_SPELLINGS.get(word, word) for word in words if word)


def _numbers(words: tuple[str, ...]) -> list[str]:
    return [word for word in words if any(map(str.isdigit, word))]


def _times(value: str) -> set[tuple[str, tuple[str, ...]]]:
    """Return the parts of a date or a time, each with its kind."""
    found = {("clock", _words(clock)) for clock in _CLOCK.findall(value.lower())}
    rest = _words(_CLOCK.sub("", value.lower()))
    for word in _DAYS_AND_MONTHS.intersection(rest):
        found.add(("weekday" if word.endswith("day") else "month", (word,)))
    numbers = {("year" if len(number) == 4 else "day", (number,)) for number in _numbers(rest)}
    return found and found | numbers
